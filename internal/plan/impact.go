package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

// Effect is the most severe thing that a step does.
type Effect string

// A planner says whether a step adds, changes or deletes things. Only AssessImpact sets Restarts and Outage.
const (
	Adds     Effect = "adds"
	Changes  Effect = "changes"
	Restarts Effect = "restarts"
	Outage   Effect = "outage"
	Deletes  Effect = "deletes"
)

// severity orders the effects on workloads.
var severity = map[Effect]int{Restarts: 1, Outage: 2}

// Impact is a step's effect and the workloads that it affects.
type Impact struct {
	Effect Effect `json:"effect"`
	// Pods is the number of pods that the step terminates.
	Pods      int               `json:"pods,omitempty"`
	Workloads []impact.Workload `json:"workloads,omitempty"`
	// Consent lists the flags without which the step is refused.
	Consent []string `json:"consent,omitempty"`
}

// On returns what the step does to a workload. The result is zero for a workload that is not affected.
func (i Impact) On(workload cluster.Ref) impact.Workload { return i.on(impact.ObjectOf(workload)) }

func (i Impact) on(workload impact.Object) impact.Workload {
	return lists.First(i.Workloads, func(w impact.Workload) bool { return w.Object == workload })
}

// Forecast predicts the impact of one more step with these operations, after the steps that the plan has so far.
func (p *Plan) Forecast(s *snapshot.Snapshot, next ...impact.Operation) []impact.Workload {
	return impact.Assess(s, append(p.operationsByStep(), next)...).Steps[len(p.Steps)]
}

// Operations lists what all steps do to nodes and pods, in order.
func (p *Plan) Operations() []impact.Operation { return slices.Concat(p.operationsByStep()...) }

func (p *Plan) operationsByStep() [][]impact.Operation {
	return lists.Map(p.Steps, func(step *Step) []impact.Operation { return step.Does })
}

// AssessImpact completes each step's Impact from its operations, and blocks a drain that could never finish.
// Call it once, when the steps are final.
func (p *Plan) AssessImpact(s *snapshot.Snapshot) {
	forecast := impact.Assess(s, p.operationsByStep()...)
	blocked := map[impact.Object]bool{}
	for i, step := range p.Steps {
		step.setImpact(forecast.Steps[i])
		for _, w := range step.Impact.Workloads {
			if w.Blocked == "" || blocked[w.Object] {
				continue
			}
			blocked[w.Object] = true
			p.Block(fmt.Sprintf("%s could never evict the pods of %s: %s.", step.ID, w.Object, w.Blocked),
				"No flag makes a drain bypass a disruption budget. "+
					"Give the workload more replicas or another node, change the budget, or delete the workload.")
		}
	}
	for _, uncertainty := range forecast.Uncertainties {
		p.Note(uncertainty)
	}
	for _, kind := range forecast.Unread {
		p.Block(fmt.Sprintf("You lack permission to list %s across the cluster, so dormer cannot tell what the steps would do to workloads.",
			kind.Resource),
			"Ask for that permission. The role dormer:read in deploy/roles.yaml has it.")
	}
	p.RemovedNodes = p.leavingNodes()
	p.assessed = true
}

func (p *Plan) leavingNodes() map[string]types.UID {
	uids := map[string]types.UID{}
	for _, operation := range p.Operations() {
		nodes, _ := operation.(impact.RemoveNodes)
		for _, node := range nodes {
			uids[node.Name] = node.UID
		}
	}
	return uids
}

func (s *Step) setImpact(workloads []impact.Workload) {
	i := &s.Impact
	i.Effect = cmp.Or(i.Effect, Changes)
	i.Workloads = workloads
	edits := slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Before != "" })
	joins := slices.ContainsFunc(s.Does, func(o impact.Operation) bool {
		_, isJoin := o.(impact.Join)
		return isJoin
	})
	if i.Effect == Adds && edits && !joins {
		i.Effect = Changes
	}
	for _, w := range workloads {
		i.Pods += w.Pods
	}
	for _, h := range Harms {
		if slices.ContainsFunc(workloads, func(w impact.Workload) bool { return h.Reason(w) != "" }) {
			i.Consent = append(i.Consent, h.Flag)
		}
	}
	switch {
	case i.Effect == Deletes:
	case slices.Contains(i.Consent, AllowOutageFlag):
		i.Effect = Outage
	case i.Pods > 0:
		i.Effect = Restarts
	}
}

// worseThan says how the impact exceeds the approved one, or returns "". A milder impact is accepted, because pods come and go.
func (i Impact) worseThan(approved Impact) string {
	if severity[i.Effect] > severity[approved.Effect] || (i.Effect == Deletes) != (approved.Effect == Deletes) {
		return fmt.Sprintf("its impact was %q and is now %q", approved.Effect, i.Effect)
	}
	for _, w := range i.Workloads {
		for _, h := range Harms {
			// A plan that the first release saved names no workloads, so its label covers the whole step.
			labelled := h.Flag == AllowOutageFlag && approved.Effect == Outage && approved.Workloads == nil
			if h.Reason(w) != "" && h.Reason(approved.on(w.Object)) == "" && !labelled {
				return fmt.Sprintf("it now needs %s for %s: %s", h.Flag, w.Object, h.Reason(w))
			}
		}
	}
	return ""
}
