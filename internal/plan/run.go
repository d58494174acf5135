package plan

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/wait"
)

// Run gives an action its clients and its context in the plan.
type Run struct {
	Client *cluster.Client
	Ledger *Ledger
	Wait   wait.Waiter
	Step   *Step
	// Consent is checked for harm that has arisen since the plan was made.
	Consent Consent
	// Evictions is held by a step while it decides on evictions and makes them.
	Evictions *sync.Mutex

	executor *Executor
	result   *Result
	inputs   []Input
}

func (e *Executor) newRun(ledger *Ledger, step *Step, results map[string]*Result) *Run {
	run := &Run{
		Client: e.Client, Ledger: ledger, Step: step, Consent: e.Consent,
		executor: e, result: results[step.ID], inputs: slices.Clone(step.Inputs),
	}
	if step.OnManagement {
		run.Client = e.Management.Client
	}
	run.result.outputs = map[string]string{}
	run.Wait = wait.Waiter{Timeout: e.Timeout, Say: run.Say, Transient: cluster.IsTransient}
	for i, input := range run.inputs {
		if input.From != "" {
			run.inputs[i].Value = results[input.From].outputs[input.Name]
		}
	}
	return run
}

// Say shows a line of progress.
func (r *Run) Say(message string) { r.executor.Observer.Progress(r.Step.ID, message) }

// Note keeps a message for the summary at the end.
func (r *Run) Note(note string) { r.result.Notes = append(r.result.Notes, note) }

// Output passes a value to the steps that name this step in an Input.
func (r *Run) Output(name, value string) { r.result.outputs[name] = value }

// Inputs lists the values of the step's inputs of that name.
func (r *Run) Inputs(name string) []string {
	var values []string
	for _, input := range r.inputs {
		if input.Name == name {
			values = append(values, input.Value)
		}
	}
	return values
}

// Stage is work that can be planned only when the run reaches it, such as work on a cluster that does not exist yet.
// If it restarts or deletes anything, the user is asked again.
type Stage func(ctx context.Context, run *Run) (*Plan, error)

// Do plans the stage and runs it.
func (s Stage) Do(ctx context.Context, run *Run) error {
	p, err := s(ctx, run)
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}
	executor := *run.executor
	if p.WorkloadClient != nil {
		executor.Client = p.WorkloadClient
	}
	if err := executor.preflight(ctx, p); err != nil {
		return err
	}
	if len(p.IDs(Adds, Changes)) < len(p.Steps) {
		if err := executor.Confirm(ctx, p); err != nil {
			return err
		}
	}
	var results []*Result
	if p.WorkloadClient == nil {
		results, err = executor.runAll(ctx, run.Ledger, p)
	} else if len(p.Steps) > 0 {
		err = holdLock(ctx, p.WorkloadClient, LockRef, executor.say, func(ctx context.Context) (err error) {
			results, err = executor.runAll(ctx, systemLedger(p.WorkloadClient), p)
			return err
		})
	}
	run.result.Notes = append(run.result.Notes, p.Notes...)
	for _, result := range results {
		run.result.Notes = append(run.result.Notes, result.Notes...)
	}
	return err
}
