// Package resource creates, changes and deletes AWS resources. Each kind has its API calls and its Terraform side by side.
// Its functions get their client from the step that runs them: see Run.
package resource

import (
	"context"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
)

// Run is a running step, with its AWS client. Only a Binder makes one, when the step starts.
type Run struct {
	*plan.Run
	AWS *awsapi.Client
}

// Action is the work of a step in AWS.
type Action func(ctx context.Context, run Run) error

// Binder connects actions to an AWS account. Planners hold a Binder in place of a client, so they cannot call AWS.
type Binder struct{ bind func(Action) plan.ActionFunc }

// NewBinder returns the binder for the client's account.
func NewBinder(api *awsapi.Client) Binder {
	return Binder{func(do Action) plan.ActionFunc {
		return func(ctx context.Context, run *plan.Run) error { return awsapi.Explain(do(ctx, Run{run, api})) }
	}}
}

// Bind returns the action of a step. Its errors name the AWS call that failed.
func (b Binder) Bind(do Action) plan.ActionFunc { return b.bind(do) }

// Then adds a step with this effect and action after all steps so far.
func (b Binder) Then(p *plan.Plan, effect plan.Effect, step *plan.Step, do Action) {
	step.Impact.Effect = effect
	step.Action = b.Bind(do)
	p.Then(step)
}
