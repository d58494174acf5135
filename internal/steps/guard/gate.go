package guard

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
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
	// Replaced is set if new nodes take the place of those that it has.
	Replaced bool
	// Maintained is set if its nodes are upgraded, replaced or made fewer.
	Maintained bool
	Autoscaled bool
	// External is set where another tool does all that, and no step of the plan.
	External bool
}

// RefuseUnpinned refuses a plan that would let a Linux workload onto Windows nodes, and otherwise notes those that can land there already.
// partial is set under --until. Such a run does not leave the cluster ready, so only its own steps count.
func RefuseUnpinned(b steps.Input, p *plan.Plan, intakes []PoolChange, partial bool) {
	s, finder := b.Snapshot, newStrayFinder(b)
	var strays []*stray
	for _, workload := range s.Workloads() {
		if found := finder.judge(workload); found != nil && !found.isPinnable() {
			strays = append(strays, found)
		}
	}
	maintenance := slices.ContainsFunc(intakes, func(in PoolChange) bool { return len(in.Nodes) > 0 && in.Maintained })
	var exposures []exposure
	var refused []*stray
	opens := false
	for _, in := range intakes {
		// Nodes that come with no step must not hold up other work, but the cluster is not reported as ready for them.
		awaited := len(in.Nodes) == 0 && !maintenance || in.Autoscaled && len(p.Steps) == 0
		var changes []transition
		switch {
		case partial && in.External:
		case in.Grows || awaited && !partial:
			changes = []transition{{after: placement.FutureNodes(b.Snapshot, in.Pool)}}
		case in.Replaced && len(in.Nodes) > 0:
			changes = []transition{{before: settled(in.Nodes...), after: placement.FutureNodes(b.Snapshot, in.Pool)}}
		default:
			changes = relabellings(p, in.Nodes)
		}
		opens = opens || slices.ContainsFunc(changes, transition.mayOpen)
		exposed := slices.DeleteFunc(slices.Clone(strays), func(w *stray) bool {
			return !slices.ContainsFunc(changes, func(c transition) bool { return w.landsOn(s, c.after) && !w.landsOn(s, c.before) })
		})
		refused = append(refused, exposed...)
		// A DaemonSet that apply cannot pin has a refusal of its own.
		exposed = slices.DeleteFunc(exposed, func(w *stray) bool { return w.obstacle != nil })
		if len(exposed) > 0 {
			exposures = append(exposures, exposure{in.Pool, exposed})
		}
	}
	unread := s.Require(snapshot.WorkloadKinds()...)
	switch {
	case unread == nil:
	case opens:
		p.Block("dormer cannot tell whether a Linux workload could land on Windows, because "+strings.ReplaceAll(unread.Error(), "\n  ", bullet),
			"Ask for those permissions. The ClusterRole dormer:read in deploy/roles.yaml has them.")
	default:
		p.Note("You may not list every kind of workload, so dormer cannot tell whether one could land on Windows. It adds no node until it can.")
	}
	var noted, listed []*stray
	for _, w := range strays {
		switch {
		case !slices.Contains(refused, w):
			noted = append(noted, w)
		case w.obstacle != nil:
			p.Blockers = append(p.Blockers, *w.obstacle)
		default:
			listed = append(listed, w)
		}
	}
	note(p, noted)
	if len(listed) > 0 {
		p.Block(refusal(b, exposures, listed))
	}
}

// exposure is a pool, and the workloads that the plan would let onto it.
type exposure struct {
	pool   config.Pool
	strays []*stray
}

// transition holds nodes as they are, and what takes their place. It does new harm only to workloads that could not land before.
type transition struct{ before, after []*corev1.Node }

// mayOpen reports whether nodes are added or lose a taint, which is all that can be judged without seeing the workloads.
func (t transition) mayOpen() bool {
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
	for _, step := range p.Steps {
		for _, operation := range step.Does {
			relabel, ok := operation.(impact.Relabel)
			if !ok {
				continue
			}
			if i := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == relabel.Node.Name }); i >= 0 {
				all = append(all, transition{before: settled(nodes[i]), after: settled(relabel.Node)})
			}
		}
	}
	return all
}

// settled gives the nodes without the taints that come and go, dormer's own among them.
func settled(nodes ...*corev1.Node) []*corev1.Node {
	var all []*corev1.Node
	for _, node := range nodes {
		node = placement.WithoutTransientTaints(node)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "dormer.dev/") })
		all = append(all, node)
	}
	return all
}
