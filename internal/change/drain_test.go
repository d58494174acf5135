package change

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	testclock "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/wait"
)

const forever = 24 * time.Hour

// drainedPod says how the cluster treats the eviction of a pod.
type drainedPod struct {
	name string
	// held is how long a disruption budget refuses.
	held time.Duration
	// hangs leaves the pod terminating.
	hangs   bool
	refusal error
}

func nodeRunning(pods ...drainedPod) *fake.Clientset {
	var objects []runtime.Object
	for _, pod := range pods {
		objects = append(objects, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: pod.name}})
	}
	client, start := fake.NewSimpleClientset(objects...), time.Now()
	client.Resources = []*metav1.APIResourceList{{
		GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "pods/eviction", Kind: "Eviction", Group: "policy", Version: "v1"}},
	}}
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		meta := action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction).ObjectMeta
		switch pod := pods[slices.IndexFunc(pods, func(pod drainedPod) bool { return pod.name == meta.Name })]; {
		case pod.refusal != nil:
			return true, nil, pod.refusal
		case time.Since(start) < pod.held:
			return true, nil, apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		case pod.hangs:
			meta.DeletionTimestamp = new(metav1.Now())
			return true, nil, client.Tracker().Update(action.GetResource(), &corev1.Pod{ObjectMeta: meta}, meta.Namespace)
		}
		return true, nil, client.Tracker().Delete(action.GetResource(), meta.Namespace, meta.Name)
	})
	return client
}

func evictionFrom(ready corev1.ConditionStatus) eviction {
	status := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}
	return eviction{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "win-1"}, Status: status}}
}

func TestWhenADrainEnds(t *testing.T) {
	const (
		timeout = 10 * time.Minute
		aIsHeld = "a disruption budget holds back the pod a -n shop"
		bIsHeld = "a disruption budget holds back the pod b -n shop"
		gaveUp  = "gave up after 10m0s waiting for the pods of win-1 to end"
	)
	twoBudgets := apierrors.NewInternalError(errors.New("this pod has more than one PodDisruptionBudget"))
	for name, test := range map[string]struct {
		pods     []drainedPod
		nodeDown bool
		ends     time.Duration
		failure  string
		said     []string
	}{
		"nothing holds":  {pods: []drainedPod{{name: "a"}, {name: "b"}}},
		"a budget lifts": {pods: []drainedPod{{name: "a", held: 9 * time.Minute}}, ends: 9 * time.Minute, said: []string{aIsHeld}},
		"a budget holds": {
			pods: []drainedPod{{name: "a", held: forever}, {name: "b"}}, ends: timeout, said: []string{aIsHeld},
			failure: "win-1 stays cordoned, because " + aIsHeld + ". Scale that workload down or change its PodDisruptionBudget",
		},
		"one of two budgets holds": {
			pods: []drainedPod{{name: "a", held: time.Minute}, {name: "b", held: forever}}, ends: timeout,
			said: []string{aIsHeld, bIsHeld}, failure: "because " + bIsHeld,
		},
		"a pod does not end": {
			pods: []drainedPod{{name: "a", hangs: true}, {name: "b"}}, ends: timeout, failure: gaveUp + "; still terminating: a -n shop",
		},
		"a budget lifts, and its pod does not end": {
			pods: []drainedPod{{name: "a", held: time.Minute, hangs: true}}, ends: timeout,
			said: []string{aIsHeld}, failure: gaveUp + "; still terminating: a -n shop",
		},
		"an eviction fails": {pods: []drainedPod{{name: "a", refusal: twoBudgets}}, failure: "more than one PodDisruptionBudget"},
		"an eviction fails beside a budget that lifts": {
			pods: []drainedPod{{name: "a", held: time.Minute}, {name: "b", refusal: twoBudgets}}, ends: time.Minute,
			said: []string{aIsHeld}, failure: "more than one PodDisruptionBudget",
		},
		"an eviction fails beside a pod that does not end": {
			pods: []drainedPod{{name: "a", hangs: true}, {name: "b", refusal: twoBudgets}}, ends: timeout,
			failure: "more than one PodDisruptionBudget",
		},
		"no kubelet will confirm the end": {pods: []drainedPod{{name: "a", hangs: true}}, nodeDown: true, ends: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				action := evictionFrom(corev1.ConditionTrue)
				if test.nodeDown {
					action = evictionFrom(corev1.ConditionUnknown)
				}
				got := perform(t.Context(), nodeRunning(test.pods...), timeout, action)
				// A refused eviction is tried again every 5 seconds.
				got.expect(t, test.ends, 5*time.Second, test.failure)
				slices.Sort(got.said)
				if !slices.Equal(got.said, test.said) {
					t.Errorf("it said %q, want %q", got.said, test.said)
				}
			})
		})
	}
}

func TestAnInterruptedDrainBlamesNoBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("interrupted"))
		defer cancel()
		got := perform(ctx, nodeRunning(drainedPod{name: "a", held: forever}), 10*time.Minute, evictionFrom(corev1.ConditionTrue))
		got.expect(t, time.Minute, 5*time.Second, "interrupted")
	})
}

func TestADrainGivesUpByTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := testclock.NewFakeClock(time.Now())
		time.AfterFunc(5*time.Minute, func() { clock.Step(2 * time.Minute) })
		client := nodeRunning(drainedPod{name: "a", held: forever})
		// A wait that misses the step would otherwise never end.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		got := perform(wait.WithClock(ctx, clock), client, 2*time.Minute, evictionFrom(corev1.ConditionTrue))
		got.expect(t, 5*time.Minute, time.Second, "a disruption budget holds back the pod a -n shop")
	})
}
