package plan

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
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
	// Outage allows an outage in any step. OutageIn allows one only in the steps that it names.
	Outage   bool
	OutageIn []string
	// Force allows workloads to be stranded.
	Force              bool
	DeleteEmptyDirData bool
}

// Harm is one kind of harm that needs consent.
type Harm struct {
	Flag string
	// Reason says why a workload is harmed in this way. It returns "" if the workload is not.
	Reason func(impact.Workload) string
	// Name is printed before a reason, and Label in a step's label. Subject begins the sentence "... needs Flag".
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
		return fmt.Sprintf("Pick a maintenance window and pass %s. To consent to these steps only: %[1]s=%s",
			AllowOutageFlag, strings.Join(steps, ","))
	},
}, {
	Flag: ForceFlag, Reason: func(w impact.Workload) string { return w.Stranded },
	Name: "stranded", Label: "strands workloads", Subject: "Stranding a workload",
	given:   func(c Consent, _ string) bool { return c.Force },
	heading: "The plan strands workloads, which could not be scheduled again or would lose their volumes:",
	advice: func([]string) string {
		return "For each workload, add a node that fits it, move its data, or delete it. To continue anyway, pass " + ForceFlag + "."
	},
}, {
	Flag: EmptyDirFlag, Reason: func(w impact.Workload) string { return w.DataLoss },
	Name: "data loss", Label: "deletes emptyDir data", Subject: "Deleting emptyDir data",
	given:   func(c Consent, _ string) bool { return c.DeleteEmptyDirData },
	heading: "The plan evicts pods that have local data:",
	advice: func([]string) string {
		return "To allow deleting that data, pass " + EmptyDirFlag + ", as for kubectl drain."
	},
}}

// NeedsConsent reports whether a step needs the consent of that flag.
func (p *Plan) NeedsConsent(flag string) bool {
	return slices.ContainsFunc(p.Steps, func(step *Step) bool { return slices.Contains(step.Impact.Consent, flag) })
}

// missingConsent returns a blocker for each kind of harm that the user has not agreed to. Each blocker names all affected workloads.
func (p *Plan) missingConsent(consent Consent) []Blocker {
	var blockers []Blocker
	for _, h := range Harms {
		problem := h.heading
		named := map[impact.Object]bool{}
		var steps []string
		refused := false
		for _, step := range p.Steps {
			if !slices.Contains(step.Impact.Consent, h.Flag) {
				continue
			}
			// The advice also names the steps that already have consent, so that it can replace the flag that the user passed.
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

// unknownSteps returns a sentence about the steps that have consent but are not in the plan, or "". They may be misspelled.
func (p *Plan) unknownSteps(h Harm, consent Consent) string {
	unknown := lists.Where(consent.OutageIn, func(id string) bool { return p.Step(id) == nil })
	if h.Flag != AllowOutageFlag || len(unknown) == 0 {
		return ""
	}
	return fmt.Sprintf("The plan has no step called %s; %s takes full step names. ", words.List(unknown), h.Flag)
}

// RefusalWithout returns a *RefusedError if anything blocks the plan or if it needs more consent. The error lists all reasons.
func (p *Plan) RefusalWithout(consent Consent) error {
	if blockers := slices.Concat(p.Blockers, p.missingConsent(consent)); len(blockers) > 0 {
		return &RefusedError{blockers}
	}
	return nil
}
