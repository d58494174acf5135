package maintenance

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/plan/plantest"
	"dormer.dev/dormer/internal/snapshot"
)

func TestADrainOfANodeThatHasChangedSinceThePlan(t *testing.T) {
	const timeout, keepsB = 10 * time.Minute, "the pod b -n shop is the only ready pod"
	up, down := nodeThatIs(corev1.ConditionTrue), nodeThatIs(corev1.ConditionUnknown)
	replicas, hanging := []drainedPod{{name: "a", of: "web"}, {name: "b", of: "web"}}, []drainedPod{{name: "a", hangs: true}}
	for name, test := range map[string]struct {
		planned, now *corev1.Node
		pods         []drainedPod
		ends         time.Duration
		failure      string
	}{
		"it is Ready again, so a replica is kept": {planned: down, now: up, pods: replicas, ends: timeout, failure: keepsB},
		"it is Ready again, so its pods must end": {
			planned: down, now: up, pods: hanging, ends: timeout, failure: "to terminate: a -n shop",
		},
		"it has just gone down, and its pods still run":  {planned: up, now: down, pods: replicas, ends: timeout, failure: keepsB},
		"it has gone down, so no kubelet will confirm":   {planned: up, now: down, pods: hanging},
		"it is still down, so no replica is worth a try": {planned: down, now: down, pods: replicas},
		"it has been deleted":                            {planned: up, pods: hanging},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := nodeRunning(t, test.pods...)
				if test.now != nil {
					if err := client.Tracker().Add(test.now); err != nil {
						t.Fatal(err)
					}
				}
				got := plantest.Run(t.Context(), client, timeout, plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
					return drain(ctx, run, &snapshot.Snapshot{}, test.planned)
				}))
				got.Expect(t, test.ends, 7*time.Second, test.failure)
			})
		})
	}
}

func TestANodeThatHasBeenDeletedNeedsNoStep(t *testing.T) {
	node, seen := nodeThatIs(corev1.ConditionTrue), &snapshot.Snapshot{}
	evicting := NodeMetadata{Taints: []corev1.Taint{{Key: "team", Effect: corev1.TaintEffectNoExecute}}}
	for name, action := range map[string]plan.Action{
		"a drain": plan.ActionFunc(func(ctx context.Context, run *plan.Run) error { return Drain(ctx, run, seen, node) }),
		"a label": relabel{snapshot: seen, node: node, desired: NodeMetadata{Labels: map[string]string{"team": "a"}}},
		"a taint": relabel{snapshot: seen, node: node, desired: evicting},
	} {
		if err := plantest.Run(t.Context(), nodeRunning(t), time.Minute, action).Err; err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
