package wait

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	testclock "k8s.io/utils/clock/testing"
)

func newWaiter() Waiter {
	return Waiter{Timeout: 10 * time.Minute, Say: func(string) {}, Transient: func(err error) bool { return errors.Is(err, io.EOF) }}
}

func neverDone(context.Context) (State, error) { return For("a node"), nil }

func TestWhenAWaitEnds(t *testing.T) {
	pulling := State{For: "a pull", PausesTimeout: true}
	for name, test := range map[string]struct {
		// Polls return first and firstErr until change, and then after.
		first, after State
		firstErr     error
		change       time.Duration

		ends      time.Duration
		gaveUpFor string
	}{
		"it happens in time":        {first: For("a node"), change: 9 * time.Minute, ends: 9 * time.Minute},
		"it never happens":          {after: For("a node"), ends: 10 * time.Minute, gaveUpFor: "a node"},
		"slow work outlasts it":     {first: pulling, change: 20 * time.Minute, ends: 20 * time.Minute},
		"slow work that never ends": {after: pulling, ends: 2*time.Hour + 10*time.Minute, gaveUpFor: "a pull"},
		"the timeout starts again after slow work": {
			first: pulling, change: 20 * time.Minute, after: For("a pod"), ends: 30 * time.Minute, gaveUpFor: "a pod",
		},
		"another thing to wait for is no progress": {
			first: For("a node"), change: 5 * time.Minute, after: For("a pod"), ends: 10 * time.Minute, gaveUpFor: "a pod",
		},
		"a transient error passes": {firstErr: io.EOF, change: 9 * time.Minute, ends: 9 * time.Minute},
		"a transient error stays":  {firstErr: io.EOF, change: time.Hour, ends: 10 * time.Minute, gaveUpFor: "an answer (EOF)"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				err := newWaiter().Until(t.Context(), func(context.Context) (State, error) {
					if time.Since(start) < test.change {
						return test.first, test.firstErr
					}
					return test.after, nil
				})
				took := time.Since(start)
				// A wait notices progress and the time only when it polls, which is every 2 seconds.
				if (took - test.ends).Abs() > 2*time.Second {
					t.Errorf("it ended after %s, want %s", took, test.ends)
				}
				if test.gaveUpFor == "" && err == nil {
					return
				}
				timeout, ok := errors.AsType[*TimeoutError](err)
				if !ok || *timeout != (TimeoutError{For: test.gaveUpFor, After: took.Round(time.Second)}) {
					t.Errorf("the error is %v, want a timeout for %q", err, test.gaveUpFor)
				}
			})
		})
	}
}

func TestOtherErrorsEndAWaitAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, strict := time.Now(), newWaiter()
		strict.Transient = nil
		for failure, waiter := range map[error]Waiter{io.ErrClosedPipe: newWaiter(), io.EOF: strict} {
			err := waiter.Until(t.Context(), func(context.Context) (State, error) { return For("a node"), failure })
			if !errors.Is(err, failure) || time.Since(start) != 0 {
				t.Errorf("%v gives %v after %s", failure, err, time.Since(start))
			}
		}
	})
}

func TestACancelledWaitGivesTheCauseAtOnce(t *testing.T) {
	interrupted := errors.New("interrupted")
	for name, poll := range map[string]func(context.Context) (State, error){
		"between polls": neverDone,
		"during a poll": func(ctx context.Context) (State, error) {
			<-ctx.Done()
			return Done, ctx.Err()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, interrupted)
			defer cancel()
			err := newWaiter().Until(ctx, poll)
			if !errors.Is(err, interrupted) || time.Since(start) != time.Minute {
				t.Errorf("%s: %v after %s", name, err, time.Since(start))
			}
		})
	}
}

func TestOneSlowAnswerDoesNotEndAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks := 0
		err := newWaiter().Until(t.Context(), func(context.Context) (State, error) {
			looks++
			if looks > 1 {
				return Done, nil
			}
			time.Sleep(time.Hour)
			return For("a node"), nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestPollsAreFrequentAtFirstAndThenEveryTwoSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses []time.Duration
		last := time.Now()
		_ = newWaiter().Until(t.Context(), func(ctx context.Context) (State, error) {
			pauses, last = append(pauses, time.Since(last)), time.Now()
			return neverDone(ctx)
		})
		if pauses[0] != 0 || pauses[1] != 25*time.Millisecond || !slices.IsSorted(pauses) || slices.Max(pauses) != 2*time.Second {
			t.Errorf("the pauses are %v", slices.Compact(pauses))
		}
	})
}

func TestOnlyLongWaitsAreReportedAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reported []string
		start, waiter := time.Now(), newWaiter()
		waiter.Say = func(line string) { reported = append(reported, line) }
		_ = waiter.Until(t.Context(), func(context.Context) (State, error) {
			switch elapsed := time.Since(start); {
			case elapsed < time.Second:
				return For("a moment"), nil
			case elapsed < time.Minute:
				return For("a node"), nil
			}
			return For("a pod"), nil
		})
		if !slices.Equal(reported, []string{"waiting for a node", "waiting for a pod"}) {
			t.Errorf("it said %q", reported)
		}
	})
}

func TestOnlyTheContextsClockEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, ended := testclock.NewFakeClock(time.Now()), make(chan error, 1)
		reported, waiter := make(chan string, 1), newWaiter()
		waiter.Say = func(line string) { reported <- line }
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
		defer cancel()
		go func() { ended <- waiter.Until(WithClock(ctx, clock), neverDone) }()

		// Whoever steps the clock needs this line first.
		<-reported
		clock.Step(10 * time.Minute)
		time.Sleep(time.Hour)
		if len(ended) > 0 {
			t.Fatalf("it ended before the time was up: %v", <-ended)
		}
		clock.Step(time.Second)
		err := <-ended
		if err == nil || err.Error() != "gave up after 10m1s waiting for a node" {
			t.Errorf("the error is %v", err)
		}
	})
}
