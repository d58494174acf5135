package report

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// impactLabel is the text in brackets after a step's ID.
func impactLabel(i plan.Impact) cell {
	label := cell{red, string(i.Effect)}
	switch {
	case i.Effect == plan.Adds:
		label.style = green
	case i.Effect == plan.Changes:
		label.style = yellow
	case i.Effect == plan.Restarts:
		label = cell{yellow, "restarts " + words.Count(i.Pods, "pod")}
	case i.Pods > 0:
		label.text += ", " + words.Count(i.Pods, "pod")
	}
	for _, harm := range plan.Harms {
		if slices.Contains(i.Consent, harm.Flag) && harm.Label != string(i.Effect) {
			label = cell{red, label.text + ", " + harm.Label}
		}
	}
	return label
}

// workloads names the workloads that a step harms, those whose only pod it restarts, and those whose work it interrupts.
func (p *Printer) workloads(i plan.Impact) {
	var single, interrupted []string
	for _, w := range i.Workloads {
		for _, harm := range plan.Harms {
			if reason := harm.Reason(w); reason != "" {
				p.paragraph(red, "    "+harm.Name+": ", fmt.Sprintf("%s: %s.", w.Object, reason))
			}
		}
		switch {
		case w.Pods == 0 || w.Outage+w.Stranded != "":
		case w.Interrupted:
			interrupted = append(interrupted, w.Object.String())
		case w.Ready > 0 && w.ReadyAtWorst == 0:
			single = append(single, w.Object.String())
		}
	}
	if len(single) > 0 {
		p.paragraph(yellow, "    restart: ", "Down until a new pod is ready: "+strings.Join(single, ", ")+".")
	}
	if len(interrupted) > 0 {
		p.paragraph(yellow, "    restart: ",
			"Work in progress ends, and starts again if its controller retries: "+strings.Join(interrupted, ", ")+".")
	}
}

func summary(shown Plan) string {
	var parts []string
	p := &plan.Plan{Steps: shown.Steps}
	for _, kind := range []struct {
		effect plan.Effect
		phrase string
	}{
		{plan.Adds, "adding"}, {plan.Changes, "changing"}, {plan.Restarts, "restarting pods"},
		{plan.Outage, "with an outage"}, {plan.Deletes, "deleting"},
	} {
		if n := len(p.IDs(kind.effect)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.phrase))
		}
	}
	text := fmt.Sprintf("%s: %s.", words.Count(len(shown.Steps), "step"), strings.Join(parts, ", "))
	if shown.Later > 0 {
		text += fmt.Sprintf(" --until leaves %d for later.", shown.Later)
	}
	for _, harm := range plan.Harms {
		if p.NeedsConsent(harm.Flag) {
			text += fmt.Sprintf(" %s needs %s.", harm.Subject, harm.Flag)
		}
	}
	return text
}
