package guard

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// PoolChange is what a plan means for the nodes of one Windows pool.
type PoolChange struct {
	Pool config.Pool
	// Nodes are those that the pool has now.
	Nodes []*corev1.Node
	// Grows is set if the pool gets more nodes, or an autoscaler gets room for more.
	Grows bool
	// Replaced is set if new nodes replace the existing ones.
	Replaced bool
	// Maintained is set if the pool's nodes are upgraded, replaced or scaled down.
	Maintained bool
	Autoscaled bool
	// External is set if another tool makes these changes instead of the plan's steps.
	External bool
}

// RefuseUnpinned refuses a plan that would let a Linux workload be scheduled on Windows nodes, and notes the workloads that already can be.
// partial is set under --until. Such a run does not leave the cluster ready, so only its own steps count.
func RefuseUnpinned(in steps.Input, p *plan.Plan, poolChanges []PoolChange, partial bool) {
	s := in.Snapshot
	finder := newUnpinnedFinder(in)
	var workloads []*unpinned
	for _, workload := range s.Workloads() {
		if found := finder.check(workload); found != nil && !found.isPinnable() {
			workloads = append(workloads, found)
		}
	}
	maintenance := slices.ContainsFunc(poolChanges, func(change PoolChange) bool { return len(change.Nodes) > 0 && change.Maintained })
	var exposures []exposure
	var refused []*unpinned
	admitsMore := false
	for _, change := range poolChanges {
		// Nodes that join without a step must not block other work, but the plan must not report the cluster as ready for them either.
		expectsNodes := len(change.Nodes) == 0 && !maintenance || change.Autoscaled && len(p.Steps) == 0
		var transitions []transition
		switch {
		case partial && change.External:
		case change.Grows || expectsNodes && !partial:
			transitions = []transition{{after: placement.FutureNodes(s, change.Pool)}}
		case change.Replaced && len(change.Nodes) > 0:
			transitions = []transition{{before: withPermanentTaints(change.Nodes...), after: placement.FutureNodes(s, change.Pool)}}
		default:
			transitions = relabellings(p, change.Nodes)
		}
		admitsMore = admitsMore || slices.ContainsFunc(transitions, transition.mayAdmitMore)
		exposed := lists.Where(workloads, func(w *unpinned) bool {
			return slices.ContainsFunc(transitions, func(c transition) bool { return w.canScheduleOn(s, c.after) && !w.canScheduleOn(s, c.before) })
		})
		refused = append(refused, exposed...)
		// A DaemonSet that apply cannot pin has a refusal of its own.
		exposed = slices.DeleteFunc(exposed, func(w *unpinned) bool { return w.blocker != nil })
		if len(exposed) > 0 {
			exposures = append(exposures, exposure{change.Pool, exposed})
		}
	}
	unread := s.Require(snapshot.WorkloadKinds()...)
	switch {
	case unread == nil:
	case admitsMore:
		p.Block("dormer cannot tell whether a Linux workload could be scheduled on Windows, because "+
			strings.ReplaceAll(unread.Error(), "\n  ", bullet),
			"Ask for those permissions. The ClusterRole dormer:read in deploy/roles.yaml has them.")
	default:
		p.Note("You may not list every kind of workload, so dormer cannot tell whether one could be scheduled on Windows. " +
			"It adds no node until you have those permissions.")
	}
	var noted, listed []*unpinned
	for _, w := range workloads {
		switch {
		case !slices.Contains(refused, w):
			noted = append(noted, w)
		case w.blocker != nil:
			p.Blockers = append(p.Blockers, *w.blocker)
		default:
			listed = append(listed, w)
		}
	}
	noteUnpinned(p, noted)
	if len(listed) > 0 {
		p.Block(refusal(in, exposures, listed))
	}
}

// exposure is a pool and the workloads that the plan would allow on it.
type exposure struct {
	pool      config.Pool
	workloads []*unpinned
}

// transition contains nodes before and after a change. It harms only workloads that could not be scheduled on the nodes before.
type transition struct{ before, after []*corev1.Node }

// mayAdmitMore reports whether nodes are added or lose a taint. Nothing more can be checked without reading the workloads.
func (t transition) mayAdmitMore() bool {
	if len(t.before) == 0 {
		return true
	}
	return slices.ContainsFunc(t.before[0].Spec.Taints, func(taint corev1.Taint) bool {
		return !slices.ContainsFunc(t.after[0].Spec.Taints, func(kept corev1.Taint) bool { return kept.ToString() == taint.ToString() })
	})
}

// relabellings lists the changes that the plan makes to the labels and taints of the nodes.
func relabellings(p *plan.Plan, nodes []*corev1.Node) []transition {
	var all []transition
	for _, operation := range p.Operations() {
		relabel, ok := operation.(impact.Relabel)
		if !ok {
			continue
		}
		if node := lists.First(nodes, func(node *corev1.Node) bool { return node.Name == relabel.Node.Name }); node != nil {
			all = append(all, transition{before: withPermanentTaints(node), after: withPermanentTaints(relabel.Node)})
		}
	}
	return all
}

// withPermanentTaints returns copies of the nodes without their transient taints, which include dormer's own.
func withPermanentTaints(nodes ...*corev1.Node) []*corev1.Node {
	var all []*corev1.Node
	for _, node := range nodes {
		node = placement.WithoutTransientTaints(node)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "dormer.dev/") })
		all = append(all, node)
	}
	return all
}
