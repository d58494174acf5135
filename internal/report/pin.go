package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/words"
)

// PinOutcome says what `pin` did with a workload.
type PinOutcome string

// The outcomes.
const (
	Pinned    PinOutcome = "pinned"
	Already   PinOutcome = "already-pinned"
	LeftAlone PinOutcome = "left-alone"
	Conflict  PinOutcome = "conflict"
	Unreached PinOutcome = "unreached"
)

// Pin is the result of `pin`.
type Pin struct {
	Workloads []PinnedWorkload `json:"workloads"`
	Files     []PinnedFile     `json:"files"`
	Written   bool             `json:"written"`
	Chart     *PinnedChart     `json:"chart,omitempty"`
	Notes     []string         `json:"notes"`
}

// PinnedWorkload is one workload of the input.
type PinnedWorkload struct {
	Object   Object          `json:"object"`
	Source   manifest.Source `json:"source"`
	Outcome  PinOutcome      `json:"outcome"`
	OS       corev1.OSName   `json:"os,omitempty"`
	Presumed bool            `json:"presumed,omitempty"`
	// ByName is set if only a name justifies the edit. Reason then gives that name.
	ByName bool   `json:"byName,omitempty"`
	Reason string `json:"reason,omitempty"`

	name string
}

// PinnedFile is an edit.
type PinnedFile struct {
	File string `json:"file"`
	Diff string `json:"diff"`
}

// PinnedChart is the values for a chart.
type PinnedChart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Values  string `json:"values"`
}

// NewPin sums up a result.
func NewPin(result *pin.Result) Pin {
	shown := Pin{Workloads: []PinnedWorkload{}, Files: []PinnedFile{}, Notes: orEmpty(result.Notes)}
	for _, w := range result.Workloads {
		one := PinnedWorkload{
			Object: objectOf(w.Ref), Source: w.Source, Outcome: Already, OS: w.OS, Presumed: w.Presumed, Reason: w.Reason, name: w.Ref.String(),
		}
		switch {
		case w.SkipReason != "":
			one.Outcome, one.Reason = Unreached, w.SkipReason
		case w.NeedsDecision:
			one.Outcome = Conflict
		case w.OS == "":
			one.Outcome = LeftAlone
		case w.IsNeeded():
			one.Outcome, one.ByName, one.Reason = Pinned, len(w.ByName) > 0, cmp.Or(w.OverriddenHint, strings.Join(w.ByName, ", and "))
		}
		shown.Workloads = append(shown.Workloads, one)
	}
	for _, file := range result.Files {
		shown.Files = append(shown.Files, PinnedFile{file.Path, file.Diff()})
	}
	return shown
}

// With lists the workloads that have one of the outcomes.
func (p Pin) With(outcomes ...PinOutcome) []PinnedWorkload {
	return lists.Where(p.Workloads, func(w PinnedWorkload) bool { return slices.Contains(outcomes, w.Outcome) })
}

// Raw writes data for another program, unchanged. Control characters are escaped only on a terminal.
func (p *Printer) Raw(text string) {
	if p.terminal != nil {
		text = escapeControls(text)
	}
	p.write(text)
}

// Diffs writes the edits as a patch.
func (p *Printer) Diffs(files []PinnedFile) {
	for _, file := range files {
		for line := range strings.Lines(file.Diff) {
			if p.terminal == nil {
				p.write(line)
			} else {
				p.styled(map[byte]style{'+': green, '-': red, '@': faint}[line[0]], strings.TrimRight(line, "\r\n"))
			}
		}
	}
}

// PinSummary lists the workloads that the user should review, and counts the rest. next is the next thing to do.
func (p *Printer) PinSummary(shown Pin, next string) {
	list := func(s style, title string, workloads []PinnedWorkload) {
		if len(workloads) > 0 {
			p.paragraph(s, "", title)
		}
		for _, w := range workloads {
			where := w.Source.String()
			if shown.Chart != nil {
				// The line number refers to the rendered output, not to the template.
				where = w.Source.File
			}
			p.paragraph(plain, "  ", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", w.name, where, w.Reason), ": "))
		}
	}
	pinned := shown.With(Pinned)
	list(bold, "Only presumed to be for Linux (--images asks the registry, and --os states it):",
		lists.Where(pinned, func(w PinnedWorkload) bool { return w.Presumed }))
	list(bold, "Decided by a name alone (--images asks the registry):",
		lists.Where(pinned, func(w PinnedWorkload) bool { return w.ByName }))
	list(yellow, "Pinned to Linux as --os says, despite a sign of Windows:",
		lists.Where(pinned, func(w PinnedWorkload) bool { return !w.ByName && w.Reason != "" }))
	list(bold, "Left alone:", shown.With(LeftAlone))
	list(yellow, "Needs a decision, and was not edited:", shown.With(Conflict))
	if len(shown.With(Conflict)) > 0 {
		p.paragraph(plain, "To decide: ", placement.HowToDecide+
			" Or pass --images to ask the registries, or --os for all workloads that select no OS. Where two fields disagree, correct one.")
	}
	list(yellow, "Not pinned:", shown.With(Unreached))
	for _, note := range shown.Notes {
		p.paragraph(plain, "Note: ", note)
	}
	forWindows := len(lists.Where(pinned, func(w PinnedWorkload) bool { return w.OS == corev1.Windows }))
	var parts []string
	for _, part := range []struct {
		count int
		what  string
	}{
		{len(pinned) - forWindows, "for Linux"}, {forWindows, "for Windows"}, {len(shown.With(Already)), "pinned already"},
		{len(shown.With(LeftAlone)), "left alone"}, {len(shown.With(Conflict)), "to decide"}, {len(shown.With(Unreached)), "not pinned"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	counts := strings.TrimSuffix(words.Count(len(shown.Workloads), "workload")+": "+strings.Join(parts, ", "), ": ")
	p.paragraph(bold, "", strings.TrimSpace(counts+". "+next))
}
