package report

import (
	"errors"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/verify"
)

func TestUntrustedTextCannotControlATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\rb\u009b\u202e"
	var out strings.Builder
	p := NewPrinter(&out)
	step := &plan.Step{ID: hostile, Description: hostile, Changes: []plan.Change{{Object: hostile, Before: hostile, After: hostile + "c"}}}
	p.Plan(Plan{Steps: []*plan.Step{step}, Notes: []string{hostile}}, true)
	p.Matrix(&verify.Result{Cells: []*verify.Cell{{Node: hostile, Check: verify.Logs, Outcome: verify.Fail, Evidence: hostile}}})
	p.Status(Status{Nodes: []NodeStatus{{Name: hostile, Reason: hostile, Kubelet: hostile}}})
	p.Error(errors.New(hostile))
	JSON(p, hostile)
	progress := NewProgress(p)
	progress.Started(step)
	progress.Progress(step.ID, hostile)
	progress.Ended(step, nil)
	if got := out.String(); strings.ContainsAny(got, "\x1b\r\u009b\u202e") || !strings.Contains(got, `a\u001b[2J\u000db\u009b\u202e`) {
		t.Fatalf("%q", got)
	}
}

func TestAPartlyDoneSavedPlanNeedsANewPlan(t *testing.T) {
	const again, replan = "Run the same command again", "make a new plan"
	for _, c := range []struct {
		saved bool
		first plan.Status
		want  string
	}{{false, plan.Done, again}, {true, plan.Failed, again}, {true, plan.Done, replan}} {
		var out strings.Builder
		NewPrinter(&out).Outcome(Outcome{FromSavedPlan: c.saved, Results: []*plan.Result{{Status: c.first}, {Status: plan.NotStarted}}})
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("%+v: %s", c, &out)
		}
	}
}
