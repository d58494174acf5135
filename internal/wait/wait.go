// Package wait polls until a condition is met, and meanwhile reports what it is waiting for.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	firstInterval = 25 * time.Millisecond
	maxInterval   = 2 * time.Second
	// quietTime keeps short waits out of the log.
	quietTime = time.Second
	// maxPausedTime is how long a wait can keep pausing its timeout.
	maxPausedTime = 2 * time.Hour
)

// State is the result of one poll. The zero State means done.
type State struct {
	// For says what the wait is still waiting for.
	For string
	// PausesTimeout restarts the timeout, for work that is slow but making progress.
	PausesTimeout bool
}

// Done ends a wait.
var Done State

// For returns the State of a wait that is still waiting for something.
func For(what string) State { return State{For: what} }

// TimeoutError says what did not happen in time.
type TimeoutError struct {
	For   string
	After time.Duration
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("gave up after %s waiting for %s", e.After, e.For)
}

// IsTimeout reports whether err is or wraps a *TimeoutError.
func IsTimeout(err error) bool {
	_, timedOut := errors.AsType[*TimeoutError](err)
	return timedOut
}

// Waiter contains the settings that all waits of one step share.
type Waiter struct {
	Timeout time.Duration
	// Say shows a line of progress.
	Say func(string)
	// Transient selects the errors after which to poll again. It may be nil.
	Transient func(error) bool
}

// Until calls poll until it returns Done or an error, or until the timeout.
func (w Waiter) Until(ctx context.Context, poll func(context.Context) (State, error)) error {
	clock := Clock(ctx)
	start := clock.Now()
	progressed := start
	reported := ""
	reportedAt := time.Now()
	for pause := firstInterval; ; pause = min(pause*5/4, maxInterval) {
		// The clock is read first, so that the last poll starts after the timeout, however long a poll takes.
		now := clock.Now()
		state, err := poll(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && w.Transient != nil && w.Transient(err):
			state = For(fmt.Sprintf("an answer (%v)", err))
		case err != nil:
			return err
		case state == Done:
			return nil
		}
		if state.For != reported && time.Since(reportedAt) >= quietTime {
			reported, reportedAt = state.For, time.Now()
			w.Say("waiting for " + reported)
		}
		if state.PausesTimeout && now.Sub(start) < maxPausedTime {
			progressed = clock.Now()
		}
		if now.Sub(progressed) > w.Timeout {
			return &TimeoutError{For: state.For, After: now.Sub(start).Round(time.Second)}
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep pauses, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
