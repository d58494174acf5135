package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/cluster"
)

// Status is how a step ended.
type Status string

// The statuses of a step.
const (
	Done       Status = "done"
	Failed     Status = "failed"
	NotStarted Status = "not-started"
)

// Result is the outcome of a step.
type Result struct {
	ID     string   `json:"id"`
	Status Status   `json:"status"`
	Error  string   `json:"error,omitempty"`
	Notes  []string `json:"notes,omitempty"`

	outputs map[string]string
	err     error
}

// Observer follows a run. Its methods are called from several goroutines.
type Observer interface {
	Started(step *Step)
	// Progress gets an empty step for a message about the whole run.
	Progress(step, message string)
	Ended(step *Step, err error)
}

// Executor runs plans. All writes of `apply` and `remove` go through it.
type Executor struct {
	// Client is nil while the cluster is not reachable. Each step must then be OnManagement or call only a cloud.
	Client *cluster.Client
	// Management may be nil.
	Management *Management
	Observer   Observer
	// Confirm returns an error unless the user agrees to the plan.
	Confirm func(ctx context.Context, p *Plan) error
	Consent Consent
	// Parallel limits the steps that run at once.
	Parallel int
	// Timeout limits each wait.
	Timeout time.Duration
}

// Execute runs an approved plan. Under the lock it calls replan, and stops unless that returns the same plan.
// An empty or refused plan writes nothing.
func (e *Executor) Execute(ctx context.Context, approved *Plan, replan func(context.Context) (*Plan, error)) ([]*Result, error) {
	if err := e.preflight(ctx, approved); err != nil || len(approved.Steps) == 0 {
		return nil, err
	}
	if err := e.Confirm(ctx, approved); err != nil {
		return nil, err
	}
	var results []*Result
	err := e.withLocks(ctx, func(ctx context.Context) error {
		now, err := replan(ctx)
		if err != nil {
			return err
		}
		if err := now.RefusalWithout(e.Consent); err != nil {
			return err
		}
		if err := approved.CheckUnchanged(now); err != nil {
			return err
		}
		// replan does not inspect hosts again, so the failures that the first inspection found are copied.
		for _, step := range approved.Steps {
			if step.failure != nil {
				now.Fail(step.ID, step.failure)
			}
		}
		results, err = e.runAll(ctx, systemLedger(e.Client), now)
		return err
	})
	if apierrors.IsUnauthorized(err) {
		err = fmt.Errorf("%w\nThe cluster no longer accepts your credentials; log in again, and repeat the command", err)
	}
	return results, err
}

// preflight checks everything that can be checked before the first write.
func (e *Executor) preflight(ctx context.Context, p *Plan) error {
	if !p.assessed && slices.ContainsFunc(p.Steps, func(step *Step) bool { return step.Does != nil }) {
		return errors.New("nothing was changed, because the plan's impact was not assessed; this is a bug in dormer")
	}
	if err := p.RefusalWithout(e.Consent); err != nil || len(p.Steps) == 0 {
		return err
	}
	return e.requireAccess(ctx, p)
}

// runAll starts each step once the steps that it needs are done.
// After a failure it starts no more, unless the failed step is Isolated, and lets the running steps finish.
func (e *Executor) runAll(ctx context.Context, ledger *Ledger, p *Plan) ([]*Result, error) {
	results := make([]*Result, len(p.Steps))
	byID := map[string]*Result{}
	for i, step := range p.Steps {
		results[i] = &Result{ID: step.ID, Status: NotStarted}
		byID[step.ID] = results[i]
	}
	unfinished := map[*Ledger][]string{}
	for _, step := range slices.Concat(p.Steps, p.postponed) {
		if step.Tracking == UntilDone {
			stepLedger := e.ledgerOf(step, ledger)
			unfinished[stepLedger] = append(unfinished[stepLedger], step.ID)
		}
	}
	for stepLedger, steps := range unfinished {
		if err := stepLedger.Begin(ctx, steps...); err != nil {
			return results, err
		}
	}

	ended := make(chan *Result)
	waiting := slices.Clone(p.Steps)
	var failures []error
	var evictions sync.Mutex
	halted := false
	for running := 0; ; running-- {
		waiting = slices.DeleteFunc(waiting, func(step *Step) bool {
			blocked := slices.ContainsFunc(step.Needs, func(id string) bool { return byID[id].Status != Done })
			if blocked || running >= max(e.Parallel, 1) || halted || ctx.Err() != nil {
				return false
			}
			running++
			run := e.newRun(e.ledgerOf(step, ledger), step, byID)
			run.Evictions = &evictions
			go func() {
				run.result.err = e.runOne(ctx, run)
				ended <- run.result
			}()
			return true
		})
		if running == 0 {
			break
		}
		result := <-ended
		result.Status = Done
		if result.err != nil {
			result.Status, result.Error = Failed, result.err.Error()
			failures = append(failures, fmt.Errorf("%s: %w", result.ID, result.err))
			halted = halted || !p.Step(result.ID).Isolated
		}
	}
	if ctx.Err() != nil && (len(waiting) > 0 || len(failures) > 0) {
		return results, context.Cause(ctx)
	}
	slices.SortFunc(failures, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return results, errors.Join(failures...)
}

func (e *Executor) runOne(ctx context.Context, run *Run) (err error) {
	step := run.Step
	e.Observer.Started(step)
	defer func() { e.Observer.Ended(step, err) }()
	if step.Tracking == WhileRunning {
		if err := run.Ledger.Begin(ctx, step.ID); err != nil {
			return err
		}
	}
	if err := step.Action.Do(ctx, run); err != nil || step.Tracking == Untracked {
		return err
	}
	return run.Ledger.Finish(ctx, step.ID)
}
