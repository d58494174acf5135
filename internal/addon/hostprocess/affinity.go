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

// conflictsOn lists the other DaemonSets that would run the program on any of the nodes.
func (d Daemon) conflictsOn(s *snapshot.Snapshot, nodes []*corev1.Node) (conflicts []cluster.Ref) {
	for _, other := range s.Workloads() {
		fits := func(node *corev1.Node) bool { return placement.FitOn(s, other, node).Schedulable() }
		if other.Ref.Type == cluster.DaemonSets && other.Ref != d.Ref() && other.Runs(d.Program) &&
			placement.IntentOf(s, other) == placement.ForWindows && slices.ContainsFunc(nodes, fits) {
			conflicts = append(conflicts, other.Ref)
		}
	}
	return conflicts
}

// syncedLabel returns SyncedPoolLabel, or nothing if another DaemonSet serves the nodes that have only that label.
func (d Daemon) syncedLabel(in steps.Input) string {
	if d.SyncedPoolLabel == "" {
		return ""
	}
	var nodes []*corev1.Node
	for _, pool := range in.Config.Pools {
		node := placement.FutureNode(pool, "")
		delete(node.Labels, config.PoolLabel)
		node.Labels[d.SyncedPoolLabel] = pool.Name
		nodes = append(nodes, node)
	}
	if len(d.conflictsOn(in.Snapshot, nodes)) > 0 {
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
