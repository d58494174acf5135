package guard

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

// Intake is what a plan means for the nodes of one Windows pool.
type Intake struct {
	Pool config.Pool
	// Nodes are those that the pool has now.
	Nodes []*corev1.Node
	// Grows is set if the pool gets more nodes, or an autoscaler gets room for more.
	Grows bool
	// Changes is set if its nodes are replaced, or get other labels or taints.
	Changes bool
	// Maintained is set if its nodes are upgraded, replaced or made fewer.
	Maintained bool
	Autoscaled bool
	// External is set where another tool does all that, and no step of the plan.
	External bool
}

// Gate refuses a plan that would let a Linux workload onto Windows nodes, and otherwise notes those that can land there already.
// partial is set under --until. Such a run does not leave the cluster ready, so only its own steps count.
func Gate(b change.Basis, p *plan.Plan, intakes []Intake, partial bool) {
	s, finder := b.Snapshot, newStrayFinder(b)
	var strays []*stray
	for _, workload := range s.Workloads() {
		if found := finder.judge(workload); found != nil && !found.isPinnable() {
			strays = append(strays, found)
		}
	}
	maintenance := slices.ContainsFunc(intakes, func(in Intake) bool { return len(in.Nodes) > 0 && in.Maintained })
	var exposures []exposure
	for _, in := range intakes {
		// Nodes that come with no step must not hold up other work, but the cluster is not reported as ready for them.
		awaited := len(in.Nodes) == 0 && !maintenance || in.Autoscaled && len(p.Steps) == 0
		switch {
		case partial && in.External:
		case in.Grows || awaited && !partial:
			exposures = append(exposures, expose(b, in.Pool, strays, nil))
		case in.Changes && len(in.Nodes) > 0:
			// Replacing nodes does no new harm, unless they lose a taint or gain a label on the way.
			if opened := expose(b, in.Pool, strays, in.Nodes); len(opened.strays) > 0 {
				exposures = append(exposures, opened)
			}
		}
	}
	unread := s.Require(snapshot.WorkloadKinds()...)
	switch {
	case unread == nil:
	case len(exposures) > 0 || slices.ContainsFunc(intakes, Intake.losesTaint):
		p.Block("dormer cannot tell whether a Linux workload could land on Windows, because "+strings.ReplaceAll(unread.Error(), "\n  ", bullet),
			"Ask for those permissions. The ClusterRole dormer:read in deploy/roles.yaml has them.")
	default:
		p.Note("You may not list every kind of workload, so dormer cannot tell whether one could land on Windows. It adds no node until it can.")
	}
	exposures = slices.DeleteFunc(exposures, func(e exposure) bool { return len(e.strays) == 0 })
	refused := func(w *stray) bool {
		return slices.ContainsFunc(exposures, func(e exposure) bool { return slices.Contains(e.strays, w) })
	}
	note(p, slices.DeleteFunc(slices.Clone(strays), refused))
	if len(exposures) > 0 {
		p.Block(refusal(b, exposures, slices.DeleteFunc(strays, func(w *stray) bool { return !refused(w) })))
	}
}

// losesTaint reports whether nodes that change have a taint that their pool does not.
func (in Intake) losesTaint() bool {
	wanted := in.Pool.NodeTaints()
	return in.Changes && slices.ContainsFunc(in.Nodes, func(node *corev1.Node) bool {
		return slices.ContainsFunc(placement.Settled(node).Spec.Taints, func(taint corev1.Taint) bool {
			return !slices.ContainsFunc(wanted, func(other corev1.Taint) bool { return other.ToString() == taint.ToString() })
		})
	})
}

// exposure is a pool, and the workloads that the plan would let onto it.
type exposure struct {
	pool   config.Pool
	strays []*stray
}

// expose leaves out the workloads that one of the present nodes takes already.
func expose(b change.Basis, pool config.Pool, strays []*stray, present []*corev1.Node) exposure {
	var before []*corev1.Node
	for _, node := range present {
		before = append(before, placement.Settled(node))
	}
	after := futureNodes(b, pool)
	return exposure{pool, slices.DeleteFunc(slices.Clone(strays), func(w *stray) bool {
		return !w.landsOn(b.Snapshot, after) || w.landsOn(b.Snapshot, before)
	})}
}

// HasStep reports whether the plan holds one of the steps.
func HasStep(p *plan.Plan, ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return p.Step(id) != nil })
}
