package guard

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	testclock "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// twoPins is a plan that pins the DaemonSets first and second, in a cluster that holds nothing else.
type twoPins struct {
	client *fake.Clientset
	// first is as it was before its pin.
	first *appsv1.DaemonSet
	plan  *plan.Plan
}

func newTwoPins(first metav1.ObjectMeta) twoPins {
	first.Namespace, first.Name = "default", "first"
	known := &snapshot.Snapshot{DaemonSets: []appsv1.DaemonSet{
		{ObjectMeta: first}, {ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "second"}},
	}}
	pins := twoPins{client: fake.NewSimpleClientset(), first: &known.DaemonSets[0], plan: &plan.Plan{}}
	for _, set := range known.DaemonSets {
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
		pin := func(context.Context, *plan.Run) error { return pins.client.Tracker().Add(&set) }
		ref := cluster.DaemonSets.Named(set.Namespace, set.Name)
		pins.plan.Then(&plan.Step{ID: pinStep.ID(ref.Key()), Target: plan.Target{Object: ref}, Action: plan.ActionFunc(pin)})
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "win-1", Labels: map[string]string{corev1.LabelOSStable: "windows"}}}
	watchPins(known, pins.plan.Steps, []*corev1.Node{node})
	return pins
}

func (p twoPins) run(ctx context.Context) error {
	// The timeout is shorter than either watch, and must not end one.
	run := &plan.Run{Client: &cluster.Client{Interface: p.client}, Wait: wait.Waiter{Timeout: time.Second, Say: func(string) {}}}
	for _, step := range p.plan.Steps {
		if err := step.Action.Do(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

func TestPinsAreWatched(t *testing.T) {
	helm := metav1.ObjectMeta{Annotations: map[string]string{"meta.helm.sh/release-name": "agent"}}
	argo := metav1.ObjectMeta{Labels: map[string]string{"argocd.argoproj.io/instance": "agent"}}
	const undone = "default/first was reverted immediately, by "
	for name, test := range map[string]struct {
		first            metav1.ObjectMeta
		undoAt, deleteAt time.Duration
		ends             time.Duration
		failure          string
	}{
		"no owner":                 {ends: 2 * time.Second},
		"Helm does not reconcile":  {first: helm, ends: 2 * time.Second},
		"Argo CD does":             {first: argo, ends: 10 * time.Second},
		"a DaemonSet that is gone": {deleteAt: time.Second, ends: 2 * time.Second},
		"something undoes a pin":   {undoAt: time.Second, ends: time.Second, failure: undone + "a controller or an admission webhook"},
		"Argo CD undoes a pin":     {first: argo, undoAt: 9 * time.Second, ends: 9 * time.Second, failure: undone + "Argo CD"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pins, start := newTwoPins(test.first), time.Now()
				sets := pins.client.AppsV1().DaemonSets("default")
				go func() {
					time.Sleep(max(test.undoAt, test.deleteAt))
					var err error
					if test.undoAt > 0 {
						_, err = sets.Update(t.Context(), pins.first, metav1.UpdateOptions{})
					} else if test.deleteAt > 0 {
						err = sets.Delete(t.Context(), "first", metav1.DeleteOptions{})
					}
					if err != nil {
						t.Error(err)
					}
				}()
				err := pins.run(t.Context())
				if (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
					t.Errorf("the error is %v, want %q", err, test.failure)
				}
				// The interval between polls is about a quarter of the time so far.
				if took := time.Since(start); took < test.ends || took > test.ends*13/10 {
					t.Errorf("it ended after %s, want %s", took, test.ends)
				}
			})
		})
	}
}

func TestTheWatchEndsByTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, start := testclock.NewFakeClock(time.Now()), time.Now()
		time.AfterFunc(time.Minute, func() { clock.Step(2*time.Second - time.Nanosecond) })
		time.AfterFunc(2*time.Minute, func() { clock.Step(time.Nanosecond) })
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		err := newTwoPins(metav1.ObjectMeta{}).run(wait.WithClock(ctx, clock))
		if err != nil || time.Since(start).Truncate(time.Minute) != 2*time.Minute {
			t.Errorf("it ended after %s, error %v", time.Since(start), err)
		}
	})
}
