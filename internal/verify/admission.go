package verify

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// submit creates a probe pod.
// It sets resource limits only after a refusal that mentions them, since a throttled probe is slow and could fail on a healthy network.
func (s *session) submit(ctx context.Context, p *probe) error {
	p.sent = p.pod
	p.limits = s.programOn(p.node).limits()
	pods := s.Client.CoreV1().Pods(s.namespace)
	err := s.create(ctx, "a probe pod", func(ctx context.Context) error {
		_, refusal := pods.Create(ctx, p.sent, metav1.CreateOptions{})
		if !concernsLimits(refusal) {
			return refusal
		}
		limited := p.sent.DeepCopy()
		for i := range limited.Spec.Containers {
			limited.Spec.Containers[i].Resources.Limits = p.limits
		}
		err := cluster.Created(pods.Create(ctx, limited, metav1.CreateOptions{}))
		// The pod without limits lacked only quota, which may become free.
		if err != nil && cluster.LacksQuota(refusal) {
			return refusal
		}
		return err
	})
	if wait.IsTimeout(err) || isRefusal(err) {
		return &refusedError{err}
	}
	return err
}

// refusedError means that the cluster does not admit a probe pod, or has no room for it.
type refusedError struct{ error }

func (e *refusedError) Unwrap() error { return e.error }

// isRefusal covers RBAC, quotas and the policy engines, each of which has its own status.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// createOptional is create for an object that only one check needs. It returns a refusal at once, as text.
func (s *session) createOptional(ctx context.Context, what string, send func(context.Context) error) (refusal string, err error) {
	err = s.create(ctx, what, func(ctx context.Context) error {
		err := send(ctx)
		if isRefusal(err) {
			refusal = words.OneLine(err.Error())
			err = nil
		}
		return err
	})
	return refusal, err
}

var limitWord = regexp.MustCompile(`(?i)\blimits?\b`)

// concernsLimits searches the error's text, since each policy engine words its refusal differently.
func concernsLimits(err error) bool {
	return isRefusal(err) && limitWord.MatchString(err.Error())
}

// altered begins the evidence for a probe pod that admission has changed.
const altered = "the cluster gave the probe pod "

func (p *probe) isOwn(container string) bool {
	return slices.ContainsFunc(p.sent.Spec.Containers, func(c corev1.Container) bool { return c.Name == container })
}

// interceptor names a container that admission added and that may redirect the pod's connections, or is empty.
func (p *probe) interceptor() string {
	for _, c := range slices.Concat(p.pod.Spec.Containers, p.pod.Spec.InitContainers) {
		security := c.SecurityContext
		reroutes := security != nil && security.Capabilities != nil && slices.Contains(security.Capabilities.Add, "NET_ADMIN")
		if !p.isOwn(c.Name) && (reroutes || check.Mentions(c.Name+" "+path.Base(c.Image), "proxy", "envoy", "mesh", "dataplane", "kuma")) {
			return c.Name
		}
	}
	return ""
}

// explained adds to a failure what admission did to the pod.
func (p *probe) explained(failure string) string {
	for _, key := range slices.Sorted(maps.Keys(p.pod.Spec.NodeSelector)) {
		if value := p.pod.Spec.NodeSelector[key]; p.node.Labels[key] != value {
			return fmt.Sprintf("%sthe node selector %s=%s, which the node does not meet", altered, key, value)
		}
	}
	for _, status := range slices.Concat(p.pod.Status.InitContainerStatuses, p.pod.Status.ContainerStatuses) {
		if !p.isOwn(status.Name) && snapshot.ContainerTrouble(status) != "" {
			return fmt.Sprintf("%sthe container %s, which does not run: %s", altered, status.Name, failure)
		}
	}
	var low []string
	for _, name := range slices.Sorted(maps.Keys(p.limits)) {
		if limit, set := p.pod.Spec.Containers[0].Resources.Limits[name]; set && limit.Cmp(p.limits[name]) < 0 {
			low = append(low, fmt.Sprintf("%s %s", name, &limit))
		}
	}
	if len(low) > 0 {
		return fmt.Sprintf("%s (the namespace limits it to %s, which may be too little)", failure, words.List(low))
	}
	return failure
}

func wasAltered(evidence string) bool { return strings.Contains(evidence, altered) }

// policies names the NetworkPolicies that select the probes. Without the right to list them there are none to name.
func (s *session) policies(ctx context.Context) (names []string) {
	list, err := s.Client.NetworkingV1().NetworkPolicies(s.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for _, policy := range list.Items {
		if selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector); err == nil && selector.Matches(labels.Set(s.labels())) {
			names = append(names, s.namespace+"/"+policy.Name)
		}
	}
	return names
}
