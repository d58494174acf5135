package eks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

// inAWS is an action whose errors name the call that failed.
func inAWS(do plan.ActionFunc) plan.ActionFunc {
	return func(ctx context.Context, run *plan.Run) error { return awsapi.Explain(do(ctx, run)) }
}

// then adds a step that calls AWS after all steps so far.
func then(p *plan.Plan, effect plan.Effect, step *plan.Step, do plan.ActionFunc) {
	step.Impact.Effect, step.Action = effect, inAWS(do)
	p.Then(step)
}

// longestDelay bounds the wait for one service to hear of what another has made.
const longestDelay = 2 * time.Minute

// persist makes a call again for as long as it fails in a way that passes, and then fails with its last error.
func persist(ctx context.Context, waiter wait.Waiter, waitingFor string, passes func(error) bool, call func() error) error {
	var last error
	err := waiter.Until(ctx, func(context.Context) (wait.State, error) {
		last = call()
		if last != nil && passes(last) {
			return wait.For(waitingFor), wait.Sleep(ctx, 200*time.Millisecond)
		}
		return wait.Done, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", err.Error(), awsapi.Explain(last))
	}
	return cmp.Or(err, last)
}

// obtain makes a call that names what was made just before.
func obtain[In, Out, Option any](ctx context.Context, run *plan.Run, call func(context.Context, *In, ...Option) (*Out, error), input *In) (out *Out, err error) {
	waiter := run.Wait
	waiter.Timeout = min(waiter.Timeout, longestDelay)
	err = persist(ctx, waiter, "AWS to know of what was just created", awsapi.IsEarly, func() (err error) {
		out, err = call(ctx, input)
		return err
	})
	return out, err
}

// create is obtain for a thing that is found by its name. That it exists already is no error.
func create[In, Out, Option any](ctx context.Context, run *plan.Run, call func(context.Context, *In, ...Option) (*Out, error), input *In) error {
	if _, err := obtain(ctx, run, call, input); !awsapi.Exists(err) {
		return err
	}
	return nil
}

// update makes a call as soon as AWS has finished what it is doing to the same thing.
func update[In, Out, Option any](ctx context.Context, run *plan.Run, what string, call func(context.Context, *In, ...Option) (*Out, error), input *In) (out *Out, err error) {
	err = persist(ctx, run.Wait, what+" to be free", awsapi.IsBusy, func() (err error) {
		out, err = call(ctx, input)
		return err
	})
	return out, err
}

// discard makes a call that deletes, once nothing uses the thing. That it is gone already is no error.
func discard[In, Out, Option any](ctx context.Context, run *plan.Run, what string, call func(context.Context, *In, ...Option) (*Out, error), input *In) error {
	if _, err := update(ctx, run, what, call, input); !awsapi.IsMissing(err) {
		return err
	}
	return nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
