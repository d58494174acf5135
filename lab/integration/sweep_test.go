package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/controlplane"
)

// sweep is a job that is interrupted at each of its writes.
type sweep struct {
	// The starting state comes from these files in testdata, followed by the job before, if it is set.
	files       []string
	before      job
	controllers controllers

	do job
	// undo returns to the starting state from any point. It is nil for work that cannot be undone.
	undo job
	// fails is part of the error of a job that is meant to fail, and so always has steps left.
	fails string

	// writes are parts of requests that do must send. They reveal a fixture that no longer triggers an action.
	writes []string
	// replaced names the fields that had a value before dormer set them.
	replaced []string

	// atRest has the states in which a job was found to have nothing left to do.
	atRest map[restingJob]bool
}

type restingJob struct{ job, state string }

// reversed returns a sweep that interrupts the undo of the finished job. Doing the job again must then restore the end state.
func (s sweep) reversed(writes ...string) sweep {
	s.before, s.do, s.undo, s.writes = s.do, s.undo, s.do, writes
	return s
}

func (s sweep) run(t *testing.T) {
	t.Helper()
	s.atRest = map[restingJob]bool{}
	startWith(t, s.files...)
	must(t, s.controllers.act(t.Context()))
	if s.before != nil {
		must(t, s.attempt(t, s.before, &wire{}))
	}
	start, startState := takeCheckpoint(t), readState(t)

	undisturbed := &wire{}
	endState := s.finish(t, "the undisturbed run", undisturbed)
	end := takeCheckpoint(t)
	for _, part := range s.writes {
		if !slices.ContainsFunc(undisturbed.writes, func(write string) bool { return matches(write, part) }) {
			t.Fatalf("no write is like %q:\n%s", part, strings.Join(undisturbed.writes, "\n"))
		}
	}

	start.restore(t)
	twice := s.finish(t, "the run with each write sent twice", &wire{fault: sentTwice})
	sameState(t, "after each write was sent twice", twice, endState, s.replaced)

	start.restore(t)
	s.interruptEachWrite(t, start, startState, endState)
	// The test may go on to look at the end state.
	end.restore(t)
}

func (s sweep) interruptEachWrite(t *testing.T, start checkpoint, startState, endState state) {
	t.Helper()
	// Each run starts from identical objects, so all can use the same plan.
	session := asOperator(t)
	p, err := s.do(session)
	must(t, err)
	// dormer stores state only in the cluster, so two interruptions that leave the same cluster need only one check.
	checked, cuts := map[string]bool{}, 0
	for n := 1; ; n++ {
		for _, how := range []fault{killedBefore, killedAfter} {
			start.restore(t)
			cut := &wire{fault: how, at: n, controllers: s.controllers}
			session.rewire(t, cut)
			// A killed run's error does not matter. The loop ends with a run that is not interrupted.
			_, _ = session.execute(p)
			must(t, cut.broken)
			if !cut.killed {
				t.Logf("%d cuts left %d different states", cuts, len(checked))
				return
			}
			cuts++
			left := toJSON(t, readState(t))
			if !checked[left] {
				checked[left] = true
				s.checkRecovery(t, fmt.Sprintf("write %d (%s) was %s", n, cut.writes[n-1], how), startState, endState)
			}
		}
	}
}

// matches compares a write with a method and a part of a path, such as "PATCH daemonsets/agent".
func matches(write, like string) bool {
	method, part, _ := strings.Cut(like, " ")
	return strings.HasPrefix(write, method+" ") && strings.Contains(write, part)
}

func (s sweep) checkRecovery(t *testing.T, cut string, start, end state) {
	t.Helper()
	expireLocks(t)
	left := takeCheckpoint(t)
	what := "the next run after " + cut
	sameState(t, what, s.finish(t, what, &wire{}), end, s.replaced)
	if s.undo == nil {
		return
	}
	left.restore(t)
	what = "undoing after " + cut
	sameState(t, what, s.complete(t, what, "undo", s.undo, &wire{}), start, s.replaced)
}

// expireLocks saves the next run from watching a killed run's lock for 30 seconds.
func expireLocks(t *testing.T) {
	t.Helper()
	for key := range takeCheckpoint(t) {
		object := objectAt(key)
		if isLock(object) {
			must(t, patch(t.Context(), object, "spec: {renewTime: '2020-01-01T00:00:00.000000Z'}"))
		}
	}
}

// attempt plans and executes a job. The plan sees the cluster before the controllers catch up with a killed run.
func (s sweep) attempt(t *testing.T, work job, w *wire) error {
	t.Helper()
	w.controllers = s.controllers
	session := newSession(t, controlplane.Operator, w)
	p, err := work(session)
	if err != nil {
		return err
	}
	must(t, s.controllers.act(t.Context()))
	_, err = session.execute(p)
	must(t, w.broken)
	return err
}

// finish runs do to its end, and returns the state that it leaves.
func (s sweep) finish(t *testing.T, what string, w *wire) state {
	t.Helper()
	if s.fails == "" {
		return s.complete(t, what, "do", s.do, w)
	}
	err := s.attempt(t, s.do, w)
	if err == nil || !strings.Contains(err.Error(), s.fails) {
		t.Fatalf("%s: got the error %v, want one with %q", what, err, s.fails)
	}
	return readState(t)
}

// complete runs a job, after which there must be nothing left to plan.
func (s sweep) complete(t *testing.T, what, name string, work job, w *wire) state {
	t.Helper()
	if err := s.attempt(t, work, w); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	now := readState(t)
	resting := restingJob{name, toJSON(t, now)}
	if s.atRest[resting] {
		return now
	}
	further, err := work(asOperator(t))
	must(t, err)
	if len(further.Steps) > 0 || further.Refusal() != nil {
		t.Fatalf("%s left a further plan: steps %v, blockers %v", what, further.IDs(), further.Blockers)
	}
	s.atRest[resting] = true
	return now
}
