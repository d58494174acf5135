package resource

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

// propagationTimeout bounds the wait for one service to hear of what another has made.
const propagationTimeout = 2 * time.Minute

// retry makes a call again for as long as it fails in a way that passes, and then fails with its last error.
func retry(ctx context.Context, waiter wait.Waiter, waitingFor string, retriable func(error) bool, call func() error) error {
	var last error
	err := waiter.Until(ctx, func(context.Context) (wait.State, error) {
		last = call()
		if last != nil && retriable(last) {
			return wait.For(waitingFor), wait.Sleep(ctx, 200*time.Millisecond)
		}
		return wait.Done, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", err.Error(), awsapi.Explain(last))
	}
	return cmp.Or(err, last)
}

// retryUntilVisible makes a call that names what was made just before.
func retryUntilVisible[In, Out, Option any](ctx context.Context, run *plan.Run, call func(context.Context, *In, ...Option) (*Out, error), input *In) (out *Out, err error) {
	waiter := run.Wait
	waiter.Timeout = min(waiter.Timeout, propagationTimeout)
	err = retry(ctx, waiter, "AWS to know of what was just created", awsapi.IsEarly, func() (err error) {
		out, err = call(ctx, input)
		return err
	})
	return out, err
}

// ensureCreated is obtain for a thing that is found by its name. That it exists already is no error.
func ensureCreated[In, Out, Option any](ctx context.Context, run *plan.Run, call func(context.Context, *In, ...Option) (*Out, error), input *In) error {
	if _, err := retryUntilVisible(ctx, run, call, input); !awsapi.Exists(err) {
		return err
	}
	return nil
}

// retryWhileBusy makes a call as soon as AWS has finished what it is doing to the same thing.
func retryWhileBusy[In, Out, Option any](ctx context.Context, run *plan.Run, what string, call func(context.Context, *In, ...Option) (*Out, error), input *In) (out *Out, err error) {
	err = retry(ctx, run.Wait, what+" to be free", awsapi.IsBusy, func() (err error) {
		out, err = call(ctx, input)
		return err
	})
	return out, err
}

// ensureDeleted makes a call that deletes, once nothing uses the thing. That it is gone already is no error.
func ensureDeleted[In, Out, Option any](ctx context.Context, run *plan.Run, what string, call func(context.Context, *In, ...Option) (*Out, error), input *In) error {
	if _, err := retryWhileBusy(ctx, run, what, call, input); !awsapi.IsMissing(err) {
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

// SlowWaiter is for what AWS takes its time over: a Windows instance starts in 5 to 15 minutes.
func SlowWaiter(run *plan.Run) wait.Waiter {
	waiter := run.Wait
	waiter.Timeout *= 2
	return waiter
}
