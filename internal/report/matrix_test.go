package report

import (
	"strings"
	"testing"

	"dormer.dev/dormer/internal/verify"
)

func TestWhatWasNotVerifiedIsNotShownAsPassed(t *testing.T) {
	passed := &verify.Cell{Node: "win", Check: verify.Logs, Outcome: verify.Pass}
	unsupported := &verify.Cell{Node: "win", Check: verify.WindowsToOwnService, Outcome: verify.Unsupported}
	blocked := &verify.Cell{Node: "win", Check: verify.SecretVolume, Outcome: verify.NotTried, Blocked: true}
	denied := &verify.Cell{Node: "win", Check: verify.WindowsToAPIServer, Outcome: verify.NotTried, Blocked: true, Denied: true}
	limited := &verify.Result{Passed: true, Cells: []*verify.Cell{passed, denied}}
	skipping := &verify.Result{Passed: true, Cells: []*verify.Cell{passed, {Node: "win", Check: verify.SecretVolume, Outcome: verify.Skipped}}}
	all := &verify.Result{Cells: []*verify.Cell{passed, unsupported, blocked}}
	for want, show := range map[string]func(*Printer){
		"pass, and the platform does not support 1.": func(p *Printer) { p.Matrix(&verify.Result{Passed: true, Cells: all.Cells[:2]}) },
		`tests="3" errors="1" skipped="1"`:           func(p *Printer) { p.JUnit(all, false) },
		`tests="3" skipped="2"`:                      func(p *Printer) { p.JUnit(all, true) },
		"1 pass, 0 fail, 1 not tried.":               func(p *Printer) { p.Matrix(limited) },
		`tests="2" skipped="1"`:                      func(p *Printer) { p.JUnit(limited, false) },
		"1 pass, 0 fail, 0 not tried, 1 skipped.":    func(p *Printer) { p.Matrix(skipping) },
		"skipped on win: secret-volume":              func(p *Printer) { p.Matrix(skipping) },
		"<skipped":                                   func(p *Printer) { p.JUnit(skipping, false) },
	} {
		var out strings.Builder
		show(NewPrinter(&out))
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
