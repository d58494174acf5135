package report

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// nodesAcross keeps a matrix within a terminal's width.
const nodesAcross = 4

var outcomes = map[verify.Outcome]cell{
	verify.Pass: {green, "pass"}, verify.Fail: {red, "FAIL"},
	verify.NotTried: {yellow, "not tried"}, verify.Unsupported: {yellow, "unsupported"},
	verify.Skipped: {yellow, "skipped"},
}

// Matrix shows each check on each node, and each cause once.
func (p *Printer) Matrix(result *verify.Result) {
	p.block(result, "CONTROL", verify.LinuxChecks)
	p.block(result, "CHECK", verify.WindowsChecks)
	p.block(result, "FROM OUTSIDE", []verify.Check{verify.LoadBalancer})
	p.serverCoreImages(result)
	p.problems(result)
	counts := fmt.Sprintf("%d pass, %d fail, %d not tried.",
		result.Count(verify.Pass), result.Count(verify.Fail), result.Count(verify.NotTried))
	if skipped := result.Count(verify.Skipped); skipped > 0 {
		counts = fmt.Sprintf("%s, %d skipped.", strings.TrimSuffix(counts, "."), skipped)
	}
	switch {
	case result.Count(verify.Fail) > 0:
		p.styled(red, counts)
	case result.Count(verify.NotTried) > 0, result.Count(verify.Skipped) > 0:
		p.styled(yellow, counts)
	case result.Count(verify.Unsupported) > 0:
		p.styled(green, fmt.Sprintf("%d checks pass, and the platform does not support %d.",
			result.Count(verify.Pass), result.Count(verify.Unsupported)))
	default:
		p.styled(green, fmt.Sprintf("All %d checks pass.", len(result.Cells)))
	}
}

// serverCoreImages names the images that were chosen by a node's build.
func (p *Printer) serverCoreImages(result *verify.Result) {
	setups := slices.DeleteFunc(slices.Clone(result.Setups), func(s verify.Setup) bool { return s.Probe != config.PowerShellProbe })
	for _, same := range groups(setups, func(s verify.Setup) string { return s.Image }) {
		var nodes []string
		for _, setup := range same {
			nodes = append(nodes, setup.Node)
		}
		p.paragraph(faint, "", fmt.Sprintf("PowerShell probe on %s: %s", words.List(nodes), same[0].Image))
	}
	if len(setups) > 0 {
		p.Line("")
	}
}

func (p *Printer) block(result *verify.Result, title string, checks []verify.Check) {
	var nodes []string
	for _, c := range result.Cells {
		if c.Check == checks[0] {
			nodes = append(nodes, c.Node)
		}
	}
	for some := range slices.Chunk(nodes, nodesAcross) {
		rows := [][]cell{cells(bold, append([]string{fmt.Sprintf("%-26s", title)}, some...)...)}
		for _, check := range checks {
			row := cells(plain, string(check))
			for _, node := range some {
				row = append(row, outcomes[result.Cell(node, check).Outcome])
			}
			rows = append(rows, row)
		}
		p.table(rows)
		p.Line("")
	}
}

// problem groups the cells that share a cause or, if no cause is known, the same evidence.
type problem struct {
	first         *verify.Cell
	checks, nodes []string
}

func (t *problem) covers(c *verify.Cell) bool {
	if t.first.Cause == nil || c.Cause == nil {
		return t.first.Cause == c.Cause && t.first.Evidence == c.Evidence
	}
	return *t.first.Cause == *c.Cause
}

func (p *Printer) problems(result *verify.Result) {
	var problems []*problem
	for _, c := range result.Cells {
		if c.Outcome == verify.Pass {
			continue
		}
		i := slices.IndexFunc(problems, func(t *problem) bool { return t.covers(c) })
		if i < 0 {
			i = len(problems)
			problems = append(problems, &problem{first: c})
		}
		t := problems[i]
		t.checks = withItem(t.checks, string(c.Check))
		t.nodes = withItem(t.nodes, c.Node)
	}
	for _, t := range problems {
		p.paragraph(bold, "", fmt.Sprintf("%s on %s: %s", outcomes[t.first.Outcome].text, words.List(t.nodes), words.List(t.checks)))
		p.paragraph(faint, "  seen:  ", t.first.Evidence)
		if t.first.Cause != nil {
			p.cause(*t.first.Cause)
		}
		p.Line("")
	}
}

func withItem(items []string, item string) []string {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
