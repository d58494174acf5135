// Package wait polls until something shows, and says meanwhile what is missing.
package wait

import (
	"context"
	"fmt"
	"time"
)

const (
	firstInterval = 25 * time.Millisecond
	maxInterval   = 2 * time.Second
	// quietTime keeps what passes at once out of the log.
	quietTime = time.Second
	// maxPausedTime ends even a wait that is making progress.
	maxPausedTime = 2 * time.Hour
)

// State is the answer of one look. The zero State means done.
type State struct {
	// For is what is still missing.
	For string
	// PausesTimeout stops the clock, for work that is slow but under way.
	PausesTimeout bool
}

// Done ends a wait.
var Done State

// For is the State of something still missing.
func For(what string) State { return State{For: what} }

// TimeoutError says what did not show in time.
type TimeoutError struct {
	For   string
	After time.Duration
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("gave up after %s waiting for %s", e.After, e.For)
}

// Waiter holds what all waits of one piece of work share.
type Waiter struct {
	Timeout time.Duration
	// Say shows a line of progress.
	Say func(string)
	// Transient picks the errors after which to look again. It may be nil.
	Transient func(error) bool
}

// Until looks until look is done or fails, or the time is up.
func (w Waiter) Until(ctx context.Context, poll func(context.Context) (State, error)) error {
	clock := Clock(ctx)
	start := clock.Now()
	progressed, reported, reportedAt := start, "", time.Now()
	for pause := firstInterval; ; pause = min(pause*5/4, maxInterval) {
		// Read first, so that the last look begins after the time is up, however long a look takes.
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
