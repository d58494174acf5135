package change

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

// performance is what an action showed, and how long it took.
type performance struct {
	err   error
	took  time.Duration
	notes []string

	mutex sync.Mutex
	said  []string
}

func (*performance) Started(*plan.Step)      {}
func (*performance) Ended(*plan.Step, error) {}

func (p *performance) Progress(_, message string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.said = append(p.said, message)
}

// perform runs an action as the only step of a plan. The executor has no client of its own, so it takes no lock.
func perform(ctx context.Context, client kubernetes.Interface, timeout time.Duration, action plan.Action) *performance {
	p, steps, start := &performance{}, &plan.Plan{}, time.Now()
	steps.Add(&plan.Step{ID: "step", Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		run.Client = &cluster.Client{Interface: client}
		p.err = action.Do(ctx, run)
		return nil
	})})
	executor := plan.Executor{Observer: p, Timeout: timeout, Confirm: func(context.Context, *plan.Plan) error { return nil }}
	results, err := executor.Execute(ctx, steps, func(context.Context) (*plan.Plan, error) { return steps, nil })
	if err != nil {
		return &performance{err: err}
	}
	p.took, p.notes = time.Since(start), results[0].Notes
	return p
}

// expect allows the action to end somewhat late, since it polls. An empty failure means success.
func (p *performance) expect(t *testing.T, ends, late time.Duration, failure string) {
	t.Helper()
	if (p.err == nil) != (failure == "") || p.err != nil && !strings.Contains(p.err.Error(), failure) {
		t.Errorf("the error is %v, want %q", p.err, failure)
	}
	if p.took < ends || p.took > ends+late {
		t.Errorf("it ended after %s, want %s", p.took, ends)
	}
}
