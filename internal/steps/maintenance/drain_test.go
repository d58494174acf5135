package maintenance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	testclock "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/plan/plantest"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

const forever = 24 * time.Hour

// drainedPod says how the cluster treats the eviction of a pod.
type drainedPod struct {
	name string
	// of names its ReplicaSet or Job, which by default is its alone.
	of                            string
	bare, emptyDir, runsOnce, job bool
	// held is how long a disruption budget refuses.
	held time.Duration
	// hangs leaves the pod terminating.
	hangs   bool
	refusal error
	// replacedOn is the node of the pod that replaces it, "nowhere" or empty for no such pod. That is ready after starts.
	replacedOn string
	starts     time.Duration
}

func (d drainedPod) object(name, node string, ready corev1.ConditionStatus) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}, Spec: corev1.PodSpec{NodeName: node},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
	if d.of == "" {
		d.of = d.name
	}
	if !d.bare {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: d.of, Controller: new(true)}}
	}
	if d.job {
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "batch/v1", Kind: "Job", Name: d.of, UID: types.UID(d.of), Controller: new(true)},
		}
	}
	if d.runsOnce {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	if d.emptyDir {
		pod.Spec.Volumes = []corev1.Volume{{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	return pod
}

func nodeRunning(t *testing.T, pods ...drainedPod) *fake.Clientset {
	var objects []runtime.Object
	for _, pod := range pods {
		objects = append(objects, pod.object(pod.name, "win-1", corev1.ConditionTrue))
	}
	client, start := fake.NewSimpleClientset(objects...), time.Now()
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		name, resource := action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction).Name, action.GetResource()
		pod := pods[slices.IndexFunc(pods, func(pod drainedPod) bool { return pod.name == name })]
		switch {
		case pod.refusal != nil:
			return true, nil, pod.refusal
		case time.Since(start) < pod.held:
			return true, nil, apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		case pod.hangs:
			terminating := pod.object(name, "win-1", corev1.ConditionTrue)
			terminating.DeletionTimestamp = new(metav1.Now())
			return true, nil, client.Tracker().Update(resource, terminating, "shop")
		case pod.replacedOn == "nowhere":
			_ = client.Tracker().Add(pod.object(name+"-next", "", corev1.ConditionFalse))
		case pod.replacedOn != "":
			_ = client.Tracker().Add(pod.object(name+"-next", pod.replacedOn, corev1.ConditionFalse))
			timer := time.AfterFunc(pod.starts, func() {
				_ = client.Tracker().Update(resource, pod.object(name+"-next", pod.replacedOn, corev1.ConditionTrue), "shop")
			})
			t.Cleanup(func() { timer.Stop() })
		}
		return true, nil, client.Tracker().Delete(resource, "shop", name)
	})
	return client
}

func nodeThatIs(ready corev1.ConditionStatus) *corev1.Node {
	status := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "win-1"}, Status: status}
}

func drainOf(ready corev1.ConditionStatus) plan.ActionFunc {
	return func(ctx context.Context, run *plan.Run) error {
		node, err := run.Client.CoreV1().Nodes().Create(ctx, nodeThatIs(ready), metav1.CreateOptions{})
		if err != nil {
			return err
		}
		return drain(ctx, run, &snapshot.Snapshot{}, node)
	}
}

func TestWhenADrainEnds(t *testing.T) {
	const (
		timeout    = 10 * time.Minute
		aIsBlocked = "a disruption budget blocks the eviction of the pod a -n shop"
		bIsBlocked = "a disruption budget blocks the eviction of the pod b -n shop"
		bIsLast    = "the pod b -n shop is the only ready pod of ReplicaSet shop/web"
		gaveUp     = "waiting for the pods of win-1 to terminate: a -n shop"
	)
	twoBudgets := apierrors.NewInternalError(errors.New("this pod has more than one PodDisruptionBudget"))
	replicas := func(node string, starts time.Duration) []drainedPod {
		return []drainedPod{{name: "a", of: "web", replacedOn: node, starts: starts}, {name: "b", of: "web"}}
	}
	for name, test := range map[string]struct {
		pods     []drainedPod
		nodeDown bool
		ends     time.Duration
		failure  string
		messages []string
	}{
		"nothing blocks": {pods: []drainedPod{{name: "a"}, {name: "b"}}},
		"a budget allows it later": {
			pods: []drainedPod{{name: "a", held: 9 * time.Minute}}, ends: 9 * time.Minute, messages: []string{aIsBlocked},
		},
		"a budget blocks": {
			pods: []drainedPod{{name: "a", held: forever}, {name: "b"}}, ends: timeout, messages: []string{aIsBlocked},
			failure: "win-1 stays cordoned, because " + aIsBlocked + ". Give that workload more ready pods or change its PodDisruptionBudget",
		},
		"each pod that goes restarts the clock": {
			pods: []drainedPod{{name: "a", held: time.Minute}, {name: "b", held: forever}}, ends: timeout + time.Minute,
			messages: []string{aIsBlocked, bIsBlocked}, failure: "because " + bIsBlocked,
		},
		"a pod does not end": {pods: []drainedPod{{name: "a", hangs: true}, {name: "b"}}, ends: timeout, failure: gaveUp},
		"a budget allows it later, and its pod does not end": {
			pods: []drainedPod{{name: "a", held: time.Minute, hangs: true}}, ends: timeout, messages: []string{aIsBlocked}, failure: gaveUp,
		},
		"an eviction fails":               {pods: []drainedPod{{name: "a", refusal: twoBudgets}}, failure: "more than one PodDisruptionBudget"},
		"no kubelet will confirm the end": {pods: []drainedPod{{name: "a", hangs: true}}, nodeDown: true},

		"the last ready replica waits for the first": {
			pods: replicas("win-2", 4*time.Minute), ends: 4 * time.Minute, messages: []string{bIsLast},
		},
		"the first never gets ready": {
			pods: replicas("win-2", forever), ends: timeout, messages: []string{bIsLast}, failure: "because " + bIsLast,
		},
		"the first comes back to the same node": {
			pods: replicas("win-1", time.Second), ends: timeout, messages: []string{bIsLast}, failure: "because " + bIsLast,
		},
		"pods that run to completion do not wait": {
			pods: []drainedPod{{name: "a", of: "flow", runsOnce: true}, {name: "b", of: "flow", runsOnce: true}},
		},
		"a single replica does not wait": {pods: []drainedPod{{name: "a", replacedOn: "win-2", starts: forever}}},
		"a replacement finds no node after all": {
			pods: []drainedPod{{name: "a", replacedOn: "nowhere"}}, ends: timeout, failure: "win-1 is drained, but was not removed",
		},
		"a bare pod has come since the plan": {
			pods: []drainedPod{{name: "a", refusal: twoBudgets}, {name: "b", bare: true}}, failure: "pass --force",
		},
		"an emptyDir has come since the plan": {pods: []drainedPod{{name: "a", emptyDir: true}}, failure: "pass --delete-emptydir-data"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				action := drainOf(corev1.ConditionTrue)
				if test.nodeDown {
					action = drainOf(corev1.ConditionUnknown)
				}
				got := plantest.Run(t.Context(), nodeRunning(t, test.pods...), timeout, action)
				got.Expect(t, test.ends, 7*time.Second, test.failure)
				messages := slices.DeleteFunc(got.Messages, func(line string) bool { return strings.HasPrefix(line, "waiting for ") })
				if !slices.Equal(messages, test.messages) {
					t.Errorf("the messages are %q, want %q", messages, test.messages)
				}
			})
		})
	}
}

func TestADrainFailsNoJob(t *testing.T) {
	const timeout = 10 * time.Minute
	ignoresEvictions := &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action: batchv1.PodFailurePolicyActionIgnore, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
			{Type: corev1.DisruptionTarget},
		},
	}}}
	for name, test := range map[string]struct {
		retries        int32
		policy         *batchv1.PodFailurePolicy
		deleted, force bool
		runs, ends     time.Duration
		evictions      int
		failure        string
	}{
		"it finishes": {runs: 3 * time.Minute, ends: 3 * time.Minute},
		"it runs on": {
			runs: forever, ends: timeout, failure: "would fail its Job, which has no retry left. Let it finish or pass --force",
		},
		"one retry for two pods":   {retries: 1, runs: time.Minute, ends: time.Minute, evictions: 1},
		"a retry for each pod":     {retries: 2, runs: forever, evictions: 2},
		"evictions do not count":   {policy: ignoresEvictions, runs: forever, evictions: 2},
		"the Job has been deleted": {deleted: true, runs: forever, evictions: 2},
		"the user has consented":   {force: true, runs: forever, evictions: 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pods := []drainedPod{{name: "a", of: "report", job: true}, {name: "b", of: "report", job: true}}
				client := nodeRunning(t, pods...)
				if !test.deleted {
					_ = client.Tracker().Add(&batchv1.Job{
						ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "report"},
						Spec:       batchv1.JobSpec{BackoffLimit: &test.retries, PodFailurePolicy: test.policy},
					})
				}
				defer time.AfterFunc(test.runs, func() {
					for _, pod := range pods {
						finished := pod.object(pod.name, "win-1", corev1.ConditionFalse)
						finished.Status.Phase = corev1.PodSucceeded
						_ = client.Tracker().Update(corev1.SchemeGroupVersion.WithResource("pods"), finished, "shop")
					}
				}).Stop()
				got := plantest.Run(t.Context(), client, timeout, plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
					run.Consent.Force = test.force
					return drainOf(corev1.ConditionTrue)(ctx, run)
				}))
				got.Expect(t, test.ends, 7*time.Second, test.failure)
				evictions := slices.DeleteFunc(client.Actions(), func(a clienttesting.Action) bool { return a.GetSubresource() != "eviction" })
				if len(evictions) != test.evictions {
					t.Errorf("it evicted %d pods, want %d", len(evictions), test.evictions)
				}
			})
		})
	}
}

func TestAReplicaThatGetsReadyDuringADrainIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, in := drainedPod{name: "a", of: "web"}, drainedPod{name: "b", of: "web"}
		client, lists := nodeRunning(t, a, in), 0
		client.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			lists++
			ready := corev1.ConditionTrue
			if lists == 1 {
				ready = corev1.ConditionFalse
			}
			_ = client.Tracker().Update(action.GetResource(), in.object("b", "win-1", ready), "shop")
			return false, nil, nil
		})
		got := plantest.Run(t.Context(), client, time.Minute, drainOf(corev1.ConditionTrue))
		got.Expect(t, time.Minute, 7*time.Second, "the pod b -n shop is the only ready pod")
	})
}

func TestAnInterruptedDrainBlamesNoBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("interrupted"))
		defer cancel()
		got := plantest.Run(ctx, nodeRunning(t, drainedPod{name: "a", held: forever}), 10*time.Minute, drainOf(corev1.ConditionTrue))
		got.Expect(t, time.Minute, 5*time.Second, "interrupted")
	})
}

func TestADrainGivesUpByTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := testclock.NewFakeClock(time.Now())
		time.AfterFunc(5*time.Minute, func() { clock.Step(3 * time.Minute) })
		client := nodeRunning(t, drainedPod{name: "a", held: forever})
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		got := plantest.Run(wait.WithClock(ctx, clock), client, 2*time.Minute, drainOf(corev1.ConditionTrue))
		got.Expect(t, 5*time.Minute, 2*time.Second, "a disruption budget blocks the eviction of the pod a -n shop")
	})
}
