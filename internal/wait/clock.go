package wait

import (
	"context"

	"k8s.io/utils/clock"
)

type clockKey struct{}

// WithClock makes the waits under ctx measure their timeouts on another clock.
// They still poll in real time, so no wait times out on a stopped clock.
func WithClock(ctx context.Context, c clock.WithDelayedExecution) context.Context {
	return context.WithValue(ctx, clockKey{}, c)
}

// Clock returns the clock on which timeouts are measured under ctx.
func Clock(ctx context.Context) clock.WithDelayedExecution {
	if c, ok := ctx.Value(clockKey{}).(clock.WithDelayedExecution); ok {
		return c
	}
	return clock.RealClock{}
}
