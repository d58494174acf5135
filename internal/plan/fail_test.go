package plan

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestAStepMarkedAsFailedFailsAloneAfterReplanning(t *testing.T) {
	var ran []string
	build := func(context.Context) (*Plan, error) {
		p := New()
		for _, id := range []string{"first", "failing", "last"} {
			p.Add(&Step{ID: id, Action: ActionFunc(func(context.Context, *Run) error { ran = append(ran, id); return nil })})
		}
		return p, nil
	}
	approved, _ := build(t.Context())
	cause := errors.New("no route")
	approved.Fail("failing", cause)
	executor := Executor{Observer: silentObserver{}, Parallel: 1, Confirm: func(context.Context, *Plan) error { return nil }}
	results, err := executor.Execute(t.Context(), approved, build)
	if !errors.Is(err, cause) || !slices.Equal(ran, []string{"first", "last"}) ||
		!slices.Equal(statuses(results), []Status{Done, Failed, Done}) {
		t.Errorf("%v ran, with %v and %v", ran, statuses(results), err)
	}
}
