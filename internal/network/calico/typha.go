package calico

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// typhaReplicas is the number of Typha pods that the operator runs for that many uncordoned nodes, Linux or Windows.
func typhaReplicas(nodes int) int {
	switch {
	case nodes <= 2:
		return 1
	case nodes <= 4:
		return 2
	}
	return max(3, nodes/200+2)
}

// typhaShortage is empty if each Typha has a Linux node. It takes counts of uncordoned nodes.
func typhaShortage(linux, windows int) (problem, fix string) {
	needed := linux
	for windows > 0 && typhaReplicas(needed+windows) > needed {
		needed++
	}
	if needed == linux {
		return "", ""
	}
	problem = fmt.Sprintf("With %s, Calico needs %d uncordoned Linux nodes for Typha, but there would be %d. "+
		"With fewer, the operator stops applying settings, upgrades and certificates on Linux.",
		words.Count(windows, "Windows node"), needed, linux)
	return problem, fmt.Sprintf("Add or uncordon %s, or have fewer Windows nodes. Control plane nodes count.",
		words.Count(needed-linux, "Linux node"))
}

func countUncordoned(nodes []*corev1.Node) int {
	return len(lists.Where(nodes, func(node *corev1.Node) bool { return !node.Spec.Unschedulable }))
}

// maxWindowsNodes counts the Windows nodes with each pool at its largest.
func maxWindowsNodes(s *snapshot.Snapshot, pools []network.Pool) int {
	count := countUncordoned(s.NodesOf(corev1.Windows))
	for _, pool := range pools {
		count += pool.MaxNodes - countUncordoned(pool.Nodes)
	}
	return count
}

// NoteSurge warns if one more node makes Typha scale up. It does not block the plan, since the operator recovers by itself.
func (*Provider) NoteSurge(s *snapshot.Snapshot, p *plan.Plan, c network.Cluster, pool string) {
	linux, windows := countUncordoned(s.NodesOf(corev1.Linux))+c.PendingLinuxNodes, maxWindowsNodes(s, c.Pools)
	if typhaReplicas(linux+windows) <= linux && typhaReplicas(linux+windows+1) > linux {
		p.Notef("While pool %s has an extra node for its rolling update, "+
			"Calico may need more Typha pods than there are uncordoned Linux nodes. "+
			"The operator is then Degraded and applies nothing on Linux until an old node is drained; traffic goes on. "+
			"One more Linux node avoids that.", pool)
	}
}

func tooFewLinuxNodes(in *check.Input) {
	found, exists := needsInstallation(in)
	if !exists || !in.Sees(cluster.Nodes, "") {
		return
	}
	linux, windows := countUncordoned(in.NodesOf(corev1.Linux)), countUncordoned(in.Windows)
	if problem, fix := typhaShortage(linux, windows); problem != "" {
		message := fmt.Sprintf("The operator needs %s for Typha, one for each replica, but the cluster has %d uncordoned.",
			words.Count(typhaReplicas(linux+windows), "Linux node"), linux)
		prerequisite(in, found.Object, message, fix)
	}
}
