package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testclock "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/wait"
)

var (
	readyPod = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: "True"}}}
	// withoutImage is trouble that shows in the status, and noSandbox is trouble that only an event shows.
	withoutImage = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
		Name: serverName, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}},
	}}}
	noSandbox = warningEvent("FailedCreatePodSandBox", "no network")
	pullEvent = corev1.Event{Type: corev1.EventTypeNormal, Reason: "Pulling"}
)

func warningEvent(reason, message string) corev1.Event {
	return corev1.Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message}
}

func TestWhenAProbeIsDone(t *testing.T) {
	const second, minute = time.Second, time.Minute
	slowStart := warningEvent("Unhealthy", "Readiness probe failed")
	for name, test := range map[string]struct {
		stages []podStage
		// timeout is 10 minutes unless it is set.
		timeout time.Duration
		ends    time.Duration
		failure string
	}{
		"it gets ready":         {stages: []podStage{{from: 9 * minute, status: readyPod}}, ends: 9 * minute},
		"it stays Pending":      {ends: 10 * minute, failure: "the pod was still Pending after 10m"},
		"it ends":               {stages: []podStage{{status: corev1.PodStatus{Phase: corev1.PodFailed}}}, failure: "the pod exited immediately"},
		"it is deleted":         {stages: []podStage{{from: minute, gone: true}}, ends: minute, failure: "someone deleted the pod"},
		"trouble in its status": {stages: []podStage{{status: withoutImage}}, ends: 30 * second, failure: "ErrImagePull"},
		"trouble in an event":   {stages: []podStage{{event: noSandbox}}, ends: 30 * second, failure: "FailedCreatePodSandBox: no network"},
		"trouble that passes":   {stages: []podStage{{event: noSandbox}, {from: 28 * second, status: readyPod}}, ends: 28 * second},
		"a problem that comes back restarts the timer": {
			stages: []podStage{{event: noSandbox}, {from: 20 * second}, {from: minute, event: noSandbox}}, ends: 90 * second, failure: "no network",
		},
		"trouble under a short timeout": {
			stages: []podStage{{status: withoutImage}}, timeout: 10 * second, ends: 10 * second, failure: "ErrImagePull",
		},
		"a server that starts slowly": {
			stages: []podStage{{event: slowStart}, {from: 110 * second, event: slowStart, status: readyPod}}, ends: 110 * second,
		},
		"a server that never answers": {stages: []podStage{{event: slowStart}}, ends: 2 * minute, failure: "Readiness probe failed"},
		"EKS has no address": {
			stages: []podStage{{event: warningEvent("FailedCreatePodSandBox", "no label vpc.amazonaws.com/PrivateIPv4Address")}},
			ends:   2 * minute, failure: "PrivateIPv4Address",
		},
		"a pull outlasts the timeout": {stages: []podStage{{event: pullEvent}, {from: 25 * minute, status: readyPod}}, ends: 25 * minute},
		"a second pull outlasts the first one's trouble": {
			stages: []podStage{{status: withoutImage, event: pullEvent}, {from: 5 * minute, status: readyPod}}, ends: 5 * minute,
		},
		"it stays Pending after a pull": {
			stages: []podStage{{event: pullEvent}, {from: 5 * minute}}, ends: 15 * minute, failure: "still Pending",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &podServer{stages: test.stages}
				s, p := server.open(t, cmp.Or(test.timeout, 10*minute))
				must(t, s.runPods(t.Context(), []*probe{p}, isReady, "probe servers"))
				server.expectEnd(t, test.ends)
				if (p.failure == "") != (test.failure == "") || !strings.Contains(p.failure, test.failure) {
					t.Errorf("the failure is %q, want %q", p.failure, test.failure)
				}
			})
		})
	}
}

func TestALongPullIsReportedEachMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &podServer{stages: []podStage{{event: pullEvent}, {from: 90 * time.Second, status: readyPod}}}
		s, p := server.open(t, time.Minute)
		var message []string
		s.wait.Say = func(line string) { message = append(message, line) }
		must(t, s.runPods(t.Context(), []*probe{p}, isReady, "probe servers"))
		const line = "waiting for the probe image to be pulled on win-1"
		if !slices.Equal(message, []string{line + " (0 min)", line + " (1 min)"}) {
			t.Errorf("it said %q", message)
		}
	})
}

func TestTroubleIsTimedOnTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, server := testclock.NewFakeClock(time.Now()), &podServer{stages: []podStage{{event: noSandbox}}}
		s, p := server.open(t, time.Hour)
		time.AfterFunc(time.Minute, func() { clock.Step(30 * time.Second) })
		time.AfterFunc(2*time.Minute, func() { clock.Step(time.Nanosecond) })
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		must(t, s.runPods(wait.WithClock(ctx, clock), []*probe{p}, isReady, "probe servers"))
		server.expectEnd(t, 2*time.Minute)
	})
}

func TestHowLongARefusedProbeIsSentAgain(t *testing.T) {
	const fullQuota = "exceeded quota: share, requested: pods=1, used: pods=5, limited: pods=5"
	for name, test := range map[string]struct {
		refusal          string
		refusedFor, ends time.Duration
		failure          string
	}{
		"a quota makes room":      {fullQuota, 25 * time.Second, 25 * time.Second, ""},
		"a quota stays full":      {fullQuota, time.Hour, 30 * time.Second, "waiting for room in the quota of namespace probes"},
		"a service account comes": {`serviceaccount "default" not found`, 25 * time.Second, 25 * time.Second, ""},
		"a policy forbids it":     {"no probes here", time.Hour, 0, "no probes here"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				refusal := apierrors.NewForbidden(corev1.Resource("pods"), "probe", errors.New(test.refusal))
				server := &podServer{refusal: refusal, refusedFor: test.refusedFor}
				s, p := server.open(t, 10*time.Minute)
				err := s.submit(t.Context(), p)
				server.expectEnd(t, test.ends)
				if (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
					t.Errorf("the error is %v, want %q", err, test.failure)
				}
			})
		})
	}
}

func TestHowLongTheLastRoundsClientsAreAwaited(t *testing.T) {
	for name, test := range map[string]struct {
		phase         corev1.PodPhase
		stages        []podStage
		timeout, ends time.Duration
	}{
		"it has ended":                 {phase: corev1.PodSucceeded, timeout: time.Hour},
		"it goes":                      {stages: []podStage{{from: 15 * time.Second, gone: true}}, timeout: time.Hour, ends: 15 * time.Second},
		"its node is silent":           {timeout: time.Hour, ends: 30 * time.Second},
		"so it is, in a short timeout": {timeout: 20 * time.Second, ends: 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &podServer{stages: test.stages}
				s, p := server.open(t, test.timeout)
				p.pod.Status.Phase, s.clients = test.phase, []*probe{p}
				must(t, s.deleteClients(t.Context()))
				server.expectEnd(t, test.ends)
				if !server.deleted {
					t.Error("the pod was not deleted")
				}
			})
		})
	}
}

func TestClientsAreAwaitedOnTheContextsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, server := testclock.NewFakeClock(time.Now()), &podServer{}
		s, p := server.open(t, time.Hour)
		s.clients = []*probe{p}
		time.AfterFunc(time.Minute, func() { clock.Step(31 * time.Second) })
		// The deadline ends the test if the wait ignores the fake clock.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		must(t, s.deleteClients(wait.WithClock(ctx, clock)))
		server.expectEnd(t, time.Minute)
	})
}

func TestHowLongTheNetworksPodsAreAwaited(t *testing.T) {
	for name, test := range map[string]struct {
		stages    []podStage
		age, ends time.Duration
	}{
		"it starts":                 {stages: []podStage{{from: time.Minute, status: readyPod}}, ends: time.Minute},
		"it never does":             {ends: 2 * time.Minute},
		"it has had some time":      {age: 90 * time.Second, ends: 30 * time.Second},
		"it has been down for long": {age: time.Hour},
		"it is in trouble":          {stages: []podStage{{status: withoutImage}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &podServer{stages: test.stages}
				s, p := server.open(t, 10*time.Minute)
				server.pod.CreationTimestamp, server.pod.Spec.HostNetwork = metav1.NewTime(time.Now().Add(-test.age)), true
				server.pod.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: "kube-proxy", Controller: new(true)}}
				must(t, s.awaitDaemons(t.Context(), []attempt{{from: p.node}}))
				server.expectEnd(t, test.ends)
			})
		})
	}
}
