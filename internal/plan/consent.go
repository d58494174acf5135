package plan

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/words"
)

// The flags by which a user consents to each kind of harm.
const (
	AllowOutageFlag = "--allow-outage"
	ForceFlag       = "--force"
	EmptyDirFlag    = "--delete-emptydir-data"
)

// Consent is the harm that the user has agreed to.
type Consent struct {
	// Outage allows one in any step, and OutageIn in the steps named.
	Outage   bool
	OutageIn []string
	// Force allows workloads to be stranded.
	Force              bool
	DeleteEmptyDirData bool
}

// Harm is one kind of harm that needs consent.
type Harm struct {
	Flag string
	// Reason says why a workload suffers it, and is empty if the workload does not.
	Reason func(impact.Workload) string
	// Name stands before a reason, Label stands in a step's label, and Subject begins the sentence "... needs Flag".
	Name, Label, Subject string

	given   func(c Consent, step string) bool
	heading string
	advice  func(steps []string) string
}

// Harms lists every kind, in the order in which plans and refusals name them.
var Harms = []Harm{{
	Flag: AllowOutageFlag, Reason: func(w impact.Workload) string { return w.Outage },
	Name: "outage", Label: string(Outage), Subject: "An outage",
	given:   func(c Consent, step string) bool { return c.Outage || slices.Contains(c.OutageIn, step) },
	heading: "The plan causes an outage:",
	advice: func(steps []string) string {
		return fmt.Sprintf("Pick a maintenance window and pass %s. To consent to these steps only: %[1]s=%s", AllowOutageFlag, strings.Join(steps, ","))
	},
}, {
	Flag: ForceFlag, Reason: func(w impact.Workload) string { return w.Stranded },
	Name: "stranded", Label: "strands workloads", Subject: "Stranding a workload",
	given:   func(c Consent, _ string) bool { return c.Force },
	heading: "The plan strands workloads, which could not be scheduled again or would lose their volumes:",
	advice: func([]string) string {
		return "Give each a node that takes it, move its data, or delete it. To go on all the same, pass " + ForceFlag + "."
	},
}, {
	Flag: EmptyDirFlag, Reason: func(w impact.Workload) string { return w.DataLoss },
	Name: "data loss", Label: "deletes emptyDir data", Subject: "Deleting emptyDir data",
	given:   func(c Consent, _ string) bool { return c.DeleteEmptyDirData },
	heading: "The plan evicts pods that have local data:",
	advice:  func([]string) string { return "If that data may go, pass " + EmptyDirFlag + ", as for kubectl drain." },
}}

// NeedsConsent reports whether a step needs the consent of that flag.
func (p *Plan) NeedsConsent(flag string) bool {
	return slices.ContainsFunc(p.Steps, func(step *Step) bool { return slices.Contains(step.Impact.Consent, flag) })
}

// missingConsent has a blocker for each kind of harm that the plan does without consent. Each names all the workloads.
func (p *Plan) missingConsent(consent Consent) []Blocker {
	var blockers []Blocker
	for _, h := range Harms {
		problem, named := h.heading, map[impact.Object]bool{}
		var steps []string
		refused := false
		for _, step := range p.Steps {
			if !slices.Contains(step.Impact.Consent, h.Flag) {
				continue
			}
			// The advice names the steps that have consent too, so that it can take the place of the flag that was passed.
			steps = append(steps, step.ID)
			if h.given(consent, step.ID) {
				continue
			}
			refused = true
			for _, w := range step.Impact.Workloads {
				if h.Reason(w) != "" && !named[w.Object] {
					named[w.Object] = true
					problem += fmt.Sprintf("\n- %s, in %s: %s.", w.Object, step.ID, h.Reason(w))
				}
			}
		}
		if refused {
			blockers = append(blockers, Blocker{Problem: problem, Fix: p.unknownSteps(h, consent) + h.advice(steps)})
		}
	}
	return blockers
}

// unknownSteps is a sentence on the steps that have consent and are not in the plan, or empty. They may be misspelt.
func (p *Plan) unknownSteps(h Harm, consent Consent) string {
	unknown := slices.DeleteFunc(slices.Clone(consent.OutageIn), func(id string) bool { return p.Step(id) != nil })
	if h.Flag != AllowOutageFlag || len(unknown) == 0 {
		return ""
	}
	return fmt.Sprintf("The plan has no step called %s; %s takes whole names. ", words.List(unknown), h.Flag)
}

// RefusalWithout is a *RefusedError if anything blocks the plan, or it needs more consent. It gives all the reasons at once.
func (p *Plan) RefusalWithout(consent Consent) error {
	if blockers := slices.Concat(p.Blockers, p.missingConsent(consent)); len(blockers) > 0 {
		return &RefusedError{blockers}
	}
	return nil
}
