package report

import (
	"encoding/xml"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/verify"
)

// JUnit writes the matrix with a suite for each node. A check that was not tried is an error, because it has not passed. It counts as
// skipped if it was denied, or if allowPartial accepts the gap.
func (p *Printer) JUnit(result *verify.Result, allowPartial bool) {
	suites := junit.Testsuites{Name: "dormer verify"}
	for i, cells := range lists.GroupBy(result.Cells, func(c *verify.Cell) string { return c.Node }) {
		suite := junit.Testsuite{Name: cells[0].Node, ID: i, Time: "0"}
		for _, c := range cells {
			test := junit.Testcase{Name: string(c.Check), Classname: c.Node}
			why := &junit.Result{Message: c.Evidence}
			if c.Cause != nil {
				why.Type, why.Data = c.Cause.Rule, escapeControls(c.Cause.Message+"\nFix: "+c.Cause.Fix)
			}
			switch {
			case c.Outcome == verify.Fail:
				test.Failure = why
			case c.IsGap() && allowPartial, c.Denied, c.Outcome == verify.Unsupported, c.Outcome == verify.Skipped:
				test.Skipped = why
			case c.Outcome != verify.Pass:
				test.Error = why
			}
			suite.AddTestcase(test)
		}
		suites.AddSuite(suite)
	}
	p.write(xml.Header)
	if p.err == nil {
		p.err = suites.WriteXML(p.out)
	}
}
