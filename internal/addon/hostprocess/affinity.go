package hostprocess

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// rivalsOn lists the other DaemonSets that would run the program on any of the nodes.
func (d Daemon) rivalsOn(s *snapshot.Snapshot, nodes []*corev1.Node) (rivals []cluster.Ref) {
	for _, other := range s.Workloads() {
		lands := func(node *corev1.Node) bool { return placement.FitOn(s, other, node).Schedulable() }
		if other.Ref.Type == cluster.DaemonSets && other.Ref != d.Ref() && other.Runs(d.Program) &&
			placement.IntentOf(s, other) == placement.ForWindows && slices.ContainsFunc(nodes, lands) {
			rivals = append(rivals, other.Ref)
		}
	}
	return rivals
}

// syncedLabel is the second label of the pools' nodes. It is empty if another DaemonSet serves the nodes that have only that one.
func (d Daemon) syncedLabel(b steps.Input) string {
	if d.SyncedPoolLabel == "" {
		return ""
	}
	var nodes []*corev1.Node
	for _, pool := range b.Config.Pools {
		node := placement.FutureNode(pool, "")
		delete(node.Labels, config.PoolLabel)
		node.Labels[d.SyncedPoolLabel] = pool.Name
		nodes = append(nodes, node)
	}
	if len(d.rivalsOn(b.Snapshot, nodes)) > 0 {
		return ""
	}
	return d.SyncedPoolLabel
}

// affinity keeps the pods on the pools' nodes, since only those have the binaries.
func (d Daemon) affinity() *corev1.Affinity {
	has := func(label string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: label, Operator: corev1.NodeSelectorOpExists}}}
	}
	affinity := placement.Require(has(config.PoolLabel))
	if d.SyncedPoolLabel != "" {
		either := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		either.NodeSelectorTerms = append(either.NodeSelectorTerms, has(d.SyncedPoolLabel))
	}
	return affinity
}
