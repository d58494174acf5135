// Package plantest runs a single action for a test.
package plantest

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
)

// Outcome is an action's result, its messages and its duration.
type Outcome struct {
	Err   error
	Took  time.Duration
	Notes []string

	mutex    sync.Mutex
	Messages []string
}

func (*Outcome) Started(*plan.Step)      {}
func (*Outcome) Ended(*plan.Step, error) {}

func (p *Outcome) Progress(_, message string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.Messages = append(p.Messages, message)
}

// Run runs an action as the only step of a plan. The executor has no client of its own, so it takes no lock.
func Run(ctx context.Context, client kubernetes.Interface, timeout time.Duration, action plan.Action) *Outcome {
	p := &Outcome{}
	steps := &plan.Plan{}
	start := time.Now()
	steps.Add(&plan.Step{ID: "step", Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		run.Client = &cluster.Client{Interface: client}
		p.Err = action.Do(ctx, run)
		return nil
	})})
	executor := plan.Executor{Observer: p, Timeout: timeout, Confirm: func(context.Context, *plan.Plan) error { return nil }}
	results, err := executor.Execute(ctx, steps, func(context.Context) (*plan.Plan, error) { return steps, nil })
	if err != nil {
		return &Outcome{Err: err}
	}
	p.Took = time.Since(start)
	p.Notes = results[0].Notes
	return p
}

// Expect checks the error and the duration. The action may end up to late after ends, since it polls. An empty failure means success.
func (p *Outcome) Expect(t *testing.T, ends, late time.Duration, failure string) {
	t.Helper()
	if (p.Err == nil) != (failure == "") || p.Err != nil && !strings.Contains(p.Err.Error(), failure) {
		t.Errorf("the error is %v, want %q", p.Err, failure)
	}
	if p.Took < ends || p.Took > ends+late {
		t.Errorf("it ended after %s, want %s", p.Took, ends)
	}
}
