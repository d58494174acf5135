package steps

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	testclock "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan/plantest"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// rolloutStage is the status of a DaemonSet of three pods from some time on. Before the first, its controller has not seen the change.
type rolloutStage struct {
	from               time.Duration
	updated, available int32
}

func rollingOut(spec appsv1.DaemonSetSpec, stages []rolloutStage) *fake.Clientset {
	client, start := fake.NewSimpleClientset(), time.Now()
	client.PrependReactor("get", "daemonsets", func(clienttesting.Action) (bool, runtime.Object, error) {
		status := appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: 3, UpdatedNumberScheduled: 3, NumberAvailable: 3}
		for _, stage := range stages {
			if time.Since(start) >= stage.from {
				status.ObservedGeneration, status.UpdatedNumberScheduled, status.NumberAvailable = 2, stage.updated, stage.available
			}
		}
		return true, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Spec: spec, Status: status}, nil
	})
	return client
}

func agentRollout(oneWasUnready bool) Rollout {
	return NewRollout(cluster.DaemonSets.Named("default", "agent"), []snapshot.Pod{{Ready: true}, {Ready: true}, {Ready: !oneWasUnready}})
}

func TestWhenARolloutEnds(t *testing.T) {
	const second, minute = time.Second, time.Minute
	stuck := []rolloutStage{{0, 1, 2}}
	for name, test := range map[string]struct {
		spec          appsv1.DaemonSetSpec
		oneWasUnready bool
		stages        []rolloutStage
		// timeout is 10 minutes unless it is set.
		timeout time.Duration

		ends          time.Duration
		failure, note string
	}{
		"the status is from before the change": {stages: []rolloutStage{{minute, 3, 3}}, ends: minute},
		"the controller is down":               {ends: 10 * minute, failure: "waiting for the controller to see"},
		"the last pod is not available yet":    {stages: []rolloutStage{{0, 3, 2}, {minute, 3, 3}}, ends: minute},
		"each updated pod restarts the timeout": {
			stages: []rolloutStage{{0, 0, 3}, {9 * minute, 1, 2}, {18 * minute, 2, 2}, {27 * minute, 3, 3}}, ends: 27 * minute,
		},
		"a pod that comes and goes does not": {
			stages: []rolloutStage{{0, 1, 2}, {3 * minute, 0, 2}, {6 * minute, 1, 2}}, ends: 10 * minute, failure: "gave up",
		},
		"a stall with pods that were all ready": {
			stages: stuck, ends: 10 * minute, failure: "to roll out (1 of 3 pods updated, 2 available)",
		},
		"a stall with a pod that was never ready": {
			oneWasUnready: true, stages: stuck, ends: 20 * second,
			note: "had 1 pod not ready before the change, and its rollout has stalled at 1 of 3 pods updated, 2 available.",
		},
		"a stall counts from the last move": {
			oneWasUnready: true, stages: []rolloutStage{{0, 1, 2}, {15 * second, 2, 2}}, ends: 35 * second, note: "2 of 3 pods updated",
		},
		"a stall with more pods down than before": {
			oneWasUnready: true, stages: []rolloutStage{{0, 1, 1}}, ends: 10 * minute, failure: "1 available",
		},
		"a stall fits into a short timeout": {
			oneWasUnready: true, stages: stuck, timeout: 12 * second, ends: 6 * second, note: "not ready before",
		},
		"minReadySeconds is not a stall": {
			spec: appsv1.DaemonSetSpec{MinReadySeconds: 60}, oneWasUnready: true, stages: stuck, ends: 80 * second, note: "not ready before",
		},
		"OnDelete waits only for the controller": {
			spec:   appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}},
			stages: []rolloutStage{{minute, 0, 3}}, ends: minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := plantest.Run(t.Context(), rollingOut(test.spec, test.stages), cmp.Or(test.timeout, 10*minute), agentRollout(test.oneWasUnready))
				// Polls are 2 seconds apart, so both the last change and the end of a timer are noticed late.
				got.Expect(t, test.ends, 4*second, test.failure)
				if notes := strings.Join(got.Notes, "\n"); (notes == "") != (test.note == "") || !strings.Contains(notes, test.note) {
					t.Errorf("the notes are %q, want %q", notes, test.note)
				}
			})
		})
	}
}

func TestARolloutOfADeletedDaemonSetIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plantest.Run(t.Context(), fake.NewSimpleClientset(), time.Minute, agentRollout(false)).Expect(t, 0, 0, "")
	})
}

func TestAStallIsMeasuredOnTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := testclock.NewFakeClock(time.Now())
		time.AfterFunc(time.Minute, func() { clock.Step(20 * time.Second) })
		time.AfterFunc(2*time.Minute, func() { clock.Step(time.Nanosecond) })
		client := rollingOut(appsv1.DaemonSetSpec{}, []rolloutStage{{0, 1, 2}})
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		plantest.Run(wait.WithClock(ctx, clock), client, time.Hour, agentRollout(true)).Expect(t, 2*time.Minute, 2*time.Second, "")
	})
}
