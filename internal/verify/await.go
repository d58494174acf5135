package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

const (
	// failureGracePeriod is how long a pod may report a problem before it counts as failed.
	failureGracePeriod = 30 * time.Second
	// slowStartGracePeriod is for problems that a healthy node also shows.
	// PowerShell starts slowly on a new machine, and EKS waits 30 seconds before it reuses a freed IP address.
	slowStartGracePeriod = 2 * time.Minute
)

func gracePeriodFor(trouble string) time.Duration {
	if check.Mentions(trouble, "Readiness probe failed", "PrivateIPv4Address") {
		return slowStartGracePeriod
	}
	return failureGracePeriod
}

// probe is a probe pod and its state.
type probe struct {
	node *corev1.Node
	// sent is the pod as dormer made it, and pod as it was last seen.
	sent, pod *corev1.Pod
	// limits are the minimum resource limits that each container needs.
	limits corev1.ResourceList
	// failure is why the pod did not get as far as it should.
	failure string

	done         bool
	troubleSince time.Time
}

func isReady(p *probe) bool { return snapshot.Summarize(p.pod).Ready }

// hasRun reports whether all client containers have ended. It ignores a client's own server, which never ends.
func hasRun(p *probe) bool {
	return !slices.ContainsFunc(p.sent.Spec.Containers, func(c corev1.Container) bool {
		return c.Name != serverName && endOf(p.pod, c.Name) == nil
	})
}

func endOf(pod *corev1.Pod, container string) *corev1.ContainerStateTerminated {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			return status.State.Terminated
		}
	}
	return nil
}

// runPods creates the pods and waits until each has succeeded or failed.
// An image pull pauses the timeout, since a Windows image can take 20 minutes.
func (s *session) runPods(ctx context.Context, probes []*probe, succeeded func(*probe) bool, what string) error {
	for _, p := range probes {
		if err := s.submit(ctx, p); err != nil {
			return err
		}
	}
	err := s.wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		now := wait.Clock(ctx).Now()
		pods, events, err := s.readPods(ctx)
		if err != nil {
			return wait.Done, err
		}
		var waiting, pulling []string
		for _, p := range probes {
			if p.done {
				continue
			}
			event := events[p.pod.Name]
			p.update(pods[p.pod.Name], event, succeeded, now, s.wait.Timeout)
			if p.done {
				continue
			}
			waiting = append(waiting, p.node.Name)
			if event.Reason == "Pulling" {
				pulling = append(pulling, fmt.Sprintf("%s (%d min)", p.node.Name, int(time.Since(p.pod.CreationTimestamp.Time).Minutes())))
			}
		}
		switch {
		case len(pulling) > 0:
			return wait.State{For: "the probe image to be pulled on " + words.List(pulling), PausesTimeout: true}, nil
		case len(waiting) > 0:
			slices.Sort(waiting)
			return wait.For(what + " on " + words.List(slices.Compact(waiting))), nil
		}
		return wait.Done, nil
	})
	timeout, timedOut := errors.AsType[*wait.TimeoutError](err)
	if err != nil && !timedOut {
		return err
	}
	for _, p := range probes {
		if !p.done {
			p.failure = cmp.Or(p.failure, fmt.Sprintf("the pod was still %s after %s", cmp.Or(p.pod.Status.Phase, corev1.PodPending), timeout.After))
		}
		if p.failure != "" {
			p.failure = p.explained(p.failure)
		}
	}
	return nil
}

func (p *probe) update(pod *corev1.Pod, event corev1.Event, succeeded func(*probe) bool, now time.Time, timeout time.Duration) {
	if pod == nil {
		p.done, p.failure = true, "someone deleted the pod"
		return
	}
	p.pod = pod
	summary := snapshot.Summarize(p.withoutEndedClients())
	p.failure = summary.Trouble
	if p.failure == "" && event.Type == corev1.EventTypeWarning {
		p.failure = event.Reason + ": " + event.Message
	}
	switch {
	case succeeded(p):
		p.done, p.failure = true, ""
	case summary.Finished:
		p.done, p.failure = true, cmp.Or(p.failure, "the pod exited immediately")
	case p.failure == "":
		p.troubleSince = time.Time{}
	case p.troubleSince.IsZero():
		p.troubleSince = now
	default:
		p.done = now.Sub(p.troubleSince) > min(gracePeriodFor(p.failure), timeout) && event.Reason != "Pulling"
	}
}

// withoutEndedClients returns the pod without the status of client containers that have ended.
// A failed request does not mean that the pod has failed, and the other containers may need more time.
func (p *probe) withoutEndedClients() *corev1.Pod {
	pod := p.pod.DeepCopy()
	pod.Status.ContainerStatuses = slices.DeleteFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name != serverName && p.isOwn(status.Name) && status.State.Terminated != nil
	})
	return pod
}

// readPods reads the session's pods, and the kubelet's latest event for each.
func (s *session) readPods(ctx context.Context) (map[string]*corev1.Pod, map[string]corev1.Event, error) {
	core := s.Client.CoreV1()
	podList, err := core.Pods(s.namespace).List(ctx, metav1.ListOptions{LabelSelector: s.selector()})
	if err != nil {
		return nil, nil, err
	}
	eventList, err := core.Events(s.namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.kind=Pod,source=kubelet"})
	if err != nil {
		return nil, nil, err
	}
	pods := map[string]*corev1.Pod{}
	events := map[string]corev1.Event{}
	for i := range podList.Items {
		pods[podList.Items[i].Name] = &podList.Items[i]
	}
	// Timestamps have a resolution of one second. Within a second the list's order decides, because an event's name ends in its time.
	for _, event := range eventList.Items {
		if name := event.InvolvedObject.Name; !event.LastTimestamp.Time.Before(events[name].LastTimestamp.Time) {
			events[name] = event
		}
	}
	return pods, events, nil
}
