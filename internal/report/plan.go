package report

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

// Cluster says which cluster a report is about.
type Cluster struct {
	ID         string `json:"id"`
	Server     string `json:"server"`
	Kubernetes string `json:"kubernetes"`
}

// ClusterOf identifies a snapshot's cluster.
func ClusterOf(s *snapshot.Snapshot) Cluster { return Cluster{s.ID(), s.Server, s.GitVersion} }

func (c Cluster) String() string {
	// A cluster that has been deleted has no version.
	if c.Kubernetes == "" {
		return c.Server
	}
	return fmt.Sprintf("%s (Kubernetes %s)", c.Server, c.Kubernetes)
}

// Plan is a plan as it is shown.
type Plan struct {
	Cluster  Cluster           `json:"cluster"`
	Versions map[string]string `json:"versions"`
	Steps    []*plan.Step      `json:"steps"`
	// Later counts the steps that --until leaves out.
	Later    int            `json:"later,omitempty"`
	Notes    []string       `json:"notes"`
	Blockers []plan.Blocker `json:"blockers"`
}

// NewPlan describes a plan.
func NewPlan(c Cluster, p *plan.Plan) Plan {
	return Plan{c, p.Versions, orEmpty(p.Steps), p.Postponed(), orEmpty(p.Notes), orEmpty(p.Blockers)}
}

// Plan shows each step. Unless full is set, a new object is named but not printed. The blockers are printed later, as the command's
// error.
func (p *Printer) Plan(shown Plan, full bool) {
	p.styled(bold, "Cluster "+shown.Cluster.String())
	folded := false
	for _, step := range shown.Steps {
		label := impactLabel(step.Impact)
		p.write("\n" + p.paint(bold, step.ID) + "  " + p.paint(label.style, "["+label.text+"]") + "\n")
		p.paragraph(plain, "    ", step.Description+".")
		if step.Reason != "" {
			p.paragraph(faint, "    ", step.Reason)
		}
		p.workloads(step.Impact)
		for _, input := range step.Inputs {
			if full || input.From != "" || input.Name == "node" {
				p.paragraph(plain, "    ", input.Name+": "+input.DisplayValue())
			}
		}
		for _, change := range step.Changes {
			folded = p.change(change, full) || folded
		}
	}
	p.Notes(shown.Notes)
	p.Line("")
	switch {
	case len(shown.Steps) > 0:
		p.paragraph(bold, "", summary(shown))
	case shown.Later > 0:
		p.Line(fmt.Sprintf("Nothing to do up to that step. --until leaves %d for later.", shown.Later))
	case len(shown.Blockers) == 0:
		p.Line("Nothing to do.")
	}
	if folded {
		p.styled(faint, "--full also prints the content of new objects.")
	}
}

// change prints one change, and reports whether it left out the content.
func (p *Printer) change(change plan.Change, full bool) (folded bool) {
	const indent, long = "    ", 8
	lines := strings.Count(change.After, "\n")
	switch {
	case change.Before == "" && change.After == "":
		p.styled(red, indent+"- "+change.Object)
		return false
	case change.Before == "" && lines >= long && !full:
		p.styled(green, fmt.Sprintf("%s+ %s (%d lines)", indent, change.Object, lines))
		return true
	}
	if change.Before == "" && lines >= long {
		p.styled(green, indent+"+ "+change.Object)
	} else {
		p.Line(indent + "~ " + change.Object)
	}
	before, after := endLine(change.Before), endLine(change.After)
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	for i, hunk := range diff.Hunks {
		if i > 0 {
			p.styled(faint, indent+"    ...")
		}
		for _, line := range hunk.Lines {
			mark := map[udiff.OpKind]cell{udiff.Delete: {red, "- "}, udiff.Insert: {green, "+ "}, udiff.Equal: {faint, "  "}}[line.Kind]
			p.styled(mark.style, indent+"  "+mark.text+strings.TrimRight(line.Content, "\r\n"))
		}
	}
	return false
}

func endLine(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}
