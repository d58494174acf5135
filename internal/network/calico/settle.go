package calico

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
)

var statuses = cluster.Kind{APIVersion: cluster.CalicoInstallations.APIVersion, Kind: "TigeraStatus", Resource: "tigerastatuses"}

// settle waits until what the operator makes agrees with what it is told, whichever way that changed.
type settle struct {
	kinds store
	// rollout is nil for a step that restarts nothing.
	rollout *steps.Rollout
	// inheritedDNS is set only for the step that changes calico-node's DNS policy, and followers only for the endpoint's.
	inheritedDNS corev1.DNSPolicy
	followers    []follower
}

func (f *Provider) newSettle(s *snapshot.Snapshot, step *plan.Step, alteration steps.ReversiblePatch) settle {
	result := settle{kinds: f.kinds}
	if agent := s.DaemonSet(namespace, linuxAgentRef.Name); agent != nil && restartsLinux(step) {
		result.rollout = new(steps.NewRollout(linuxAgentRef, s.PodsOf(agent.UID)))
	}
	switch alteration.Entry {
	case dnsStep:
		result.inheritedDNS = inheritedDNSPolicy(s)
	case endpointStep:
		result.followers = f.followers(s, alteration.Resumed)
	}
	return result
}

func (s settle) access() []cluster.Access {
	access := cluster.DaemonSets.Named(namespace, "").Access("get")
	for _, follower := range s.followers {
		access = append(access, follower.ref.Access("get")...)
	}
	return access
}

func (s settle) Do(ctx context.Context, run *plan.Run) error {
	// The operator adds these defaults once Windows is on, and refuses the whole Installation for them once it is off.
	err := run.Client.Unset(ctx, installationRef, windowsNodesPath, func(live *cluster.Object) bool {
		now, err := snapshot.Decode[installation](live)
		return err == nil && !now.Is.isOnWindows() && isOperators(live, windowsNodesPath)
	})
	if err != nil {
		return err
	}
	var endpoint string
	err = run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		var linux, windows snapshot.Typed[appsv1.DaemonSet]
		now, err := readState(ctx, run.Client, s.kinds)
		if err := errors.Join(err, get(ctx, run.Client, linuxAgentRef, &linux), get(ctx, run.Client, windowsAgentRef, &windows)); err != nil {
			return wait.Done, err
		}
		if !now.isRefused() {
			endpoint = endpointIn(now.endpoint.Is.Data)
		}
		if missing := now.notYetDone(linux.Is.Spec.Template.Spec, s.inheritedDNS, windows.Object != nil); missing != "" {
			return wait.For("the operator to " + missing + complaints(ctx, run.Client)), nil
		}
		return wait.Done, nil
	})
	if err != nil || s.rollout == nil {
		return err
	}
	// These come first, since calico-kube-controllers is down meanwhile.
	for _, follower := range s.followers {
		if err := follower.await(ctx, run, endpoint); err != nil {
			return err
		}
	}
	return s.rollout.Do(ctx, run)
}

// lacksMoreThanServiceRange reports whether the operator would refuse Windows for another cause.
// A missing ConfigMap is none: the operator then gives Linux the address that it has, and only waits with Windows.
func (s state) lacksMoreThanServiceRange() bool {
	return s.endpoint.Object != nil && endpointIn(s.endpoint.Is.Data) == "" || slices.ContainsFunc(s.pools(), pool.isWrong)
}

// isRefused reports whether the operator does nothing for calico-node until later steps have given it what Windows needs.
func (s state) isRefused() bool {
	return s.installation.Is.isOnWindows() && (len(s.installation.Is.Spec.ServiceCIDRs) == 0 || s.lacksMoreThanServiceRange())
}

// notYetDone names the first thing that the operator still owes, or is empty. linux is calico-node's pod.
func (s state) notYetDone(linux corev1.PodSpec, inheritedDNS corev1.DNSPolicy, runsOnWindows bool) string {
	is, endpoint := s.installation.Is, endpointIn(s.endpoint.Is.Data)
	for _, live := range s.ipPools {
		if wanted, listed := is.entryOf(live.Is); listed && live.Is.encapsulation() != wanted.encapsulation() {
			return fmt.Sprintf("move the pool %s to %s", wanted.CIDR, wanted.encapsulation())
		}
	}
	switch {
	case s.isRefused():
	case (variable(linux, "CALICO_NETWORKING_BACKEND") == "bird") != is.usesBGP():
		return "give calico-node its BGP setting"
	case inheritedDNS != "" && linux.DNSPolicy != cmp.Or(is.dnsPolicy(), inheritedDNS):
		return "give calico-node its DNS policy"
	case endpoint != "" && endpointOf(linux) != endpoint:
		return "give calico-node the API server's address"
	case is.isOnWindows() && endpoint != "" && s.ipam.Is.Spec.StrictAffinity && !runsOnWindows:
		return "create " + windowsAgentRef.String()
	}
	return ""
}

// variable takes the first container that sets it.
func variable(pod corev1.PodSpec, name string) string {
	for _, container := range pod.Containers {
		for _, variable := range container.Env {
			if variable.Name == name {
				return variable.Value
			}
		}
	}
	return ""
}

// endpointOf is the API server's host:port as a pod is told it, or empty.
func endpointOf(pod corev1.PodSpec) string {
	return endpointIn(map[string]string{hostKey: variable(pod, hostKey), portKey: variable(pod, portKey)})
}

// complaints is the operator's own word on why it is behind. It only adds to a wait, so it is empty if it cannot be read.
func complaints(ctx context.Context, client *cluster.Client) string {
	var all []snapshot.Typed[struct {
		Status struct{ Conditions []metav1.Condition }
	}]
	_ = list(ctx, client, statuses, &all)
	var said []string
	for _, status := range all {
		for _, condition := range status.Is.Status.Conditions {
			if condition.Type == "Degraded" && condition.Status == metav1.ConditionTrue {
				said = append(said, fmt.Sprintf(" (%s: %.300s)", status.Ref, condition.Message))
			}
		}
	}
	return strings.Join(said, "")
}
