package report

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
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
	p.block(result, "LINUX CHECK", verify.LinuxChecks)
	p.block(result, "WINDOWS CHECK", verify.WindowsChecks)
	p.block(result, "FROM OUTSIDE", []verify.Check{verify.LoadBalancer})
	p.serverCoreImages(result)
	p.problems(result)
	passed, failed, notTried := result.Count(verify.Pass), result.Count(verify.Fail), result.Count(verify.NotTried)
	skipped, unsupported := result.Count(verify.Skipped), result.Count(verify.Unsupported)
	counts := fmt.Sprintf("%d pass, %d fail, %d not tried", passed, failed, notTried)
	if skipped > 0 {
		counts += fmt.Sprintf(", %d skipped", skipped)
	}
	switch {
	case failed > 0:
		p.styled(red, counts+".")
	case notTried > 0, skipped > 0:
		p.styled(yellow, counts+".")
	case unsupported > 0:
		p.styled(green, fmt.Sprintf("%d checks pass, and the platform does not support %d.", passed, unsupported))
	default:
		p.styled(green, fmt.Sprintf("All %d checks pass.", len(result.Cells)))
	}
}

// serverCoreImages names the images that were chosen by a node's build.
func (p *Printer) serverCoreImages(result *verify.Result) {
	setups := lists.Where(result.Setups, func(s verify.Setup) bool { return s.Probe == config.PowerShellProbe })
	for _, same := range lists.GroupBy(setups, func(s verify.Setup) string { return s.Image }) {
		nodes := lists.Map(same, func(s verify.Setup) string { return s.Node })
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

// problem is what the cells that are shown together share: a cause or, if no cause is known, the evidence.
type problem struct {
	cause    verify.Cause
	evidence string
}

func problemOf(c *verify.Cell) problem {
	if c.Cause != nil {
		return problem{cause: *c.Cause}
	}
	return problem{evidence: c.Evidence}
}

func (p *Printer) problems(result *verify.Result) {
	notPassed := lists.Where(result.Cells, func(c *verify.Cell) bool { return c.Outcome != verify.Pass })
	for _, same := range lists.GroupBy(notPassed, problemOf) {
		nodes := lists.Unique(lists.Map(same, func(c *verify.Cell) string { return c.Node }))
		checks := lists.Unique(lists.Map(same, func(c *verify.Cell) string { return string(c.Check) }))
		first := same[0]
		p.paragraph(bold, "", fmt.Sprintf("%s on %s: %s", outcomes[first.Outcome].text, words.List(nodes), words.List(checks)))
		p.paragraph(faint, "  seen:  ", first.Evidence)
		if first.Cause != nil {
			p.cause(*first.Cause)
		}
		p.Line("")
	}
}
