package resource

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/wait"
)

// propagationTimeout limits the wait until a new resource is visible to other AWS services.
const propagationTimeout = 2 * time.Minute

// retry repeats a call while its error is retriable. After the timeout it returns the last error.
func retry[In, Out, Options any](
	ctx context.Context, waiter wait.Waiter, waitingFor string, retriable func(error) bool, call awsapi.Call[In, Out, Options], input *In,
) (out *Out, last error) {
	err := waiter.Until(ctx, func(context.Context) (wait.State, error) {
		out, last = call(ctx, input)
		if last != nil && retriable(last) {
			return wait.For(waitingFor), wait.Sleep(ctx, 200*time.Millisecond)
		}
		return wait.Done, nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s: %w", err.Error(), awsapi.Explain(last))
	}
	return out, cmp.Or(err, last)
}

// retryUntilVisible makes a call that refers to a resource which was just created, and may not be visible yet.
func retryUntilVisible[In, Out, Options any](ctx context.Context, run Run, call awsapi.Call[In, Out, Options], input *In) (*Out, error) {
	waiter := run.Wait
	waiter.Timeout = min(waiter.Timeout, propagationTimeout)
	return retry(ctx, waiter, "a new resource to become visible in AWS", awsapi.IsNotYetVisible, call, input)
}

// ensureCreated is retryUntilVisible for a call that creates a named resource. It is not an error if the resource already exists.
func ensureCreated[In, Out, Options any](ctx context.Context, run Run, call awsapi.Call[In, Out, Options], input *In) error {
	_, err := retryUntilVisible(ctx, run, call, input)
	if awsapi.Exists(err) {
		return nil
	}
	return err
}

// retryWhileBusy makes a call as soon as the resource is no longer in use or being updated.
func retryWhileBusy[In, Out, Options any](
	ctx context.Context, run Run, what string, call awsapi.Call[In, Out, Options], input *In,
) (*Out, error) {
	return retry(ctx, run.Wait, what+" to be free", awsapi.IsBusy, call, input)
}

// ensureDeleted makes a call that deletes a resource, as soon as nothing uses it. It is not an error if the resource is already gone.
func ensureDeleted[In, Out, Options any](ctx context.Context, run Run, what string, call awsapi.Call[In, Out, Options], input *In) error {
	_, err := retryWhileBusy(ctx, run, what, call, input)
	return awsapi.IgnoreMissing(err)
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// SlowWaiter doubles the timeout, because a Windows instance takes 5 to 15 minutes to start.
func SlowWaiter(run Run) wait.Waiter {
	waiter := run.Wait
	waiter.Timeout *= 2
	return waiter
}
