package calico

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
)

var statuses = cluster.Kind{APIVersion: cluster.CalicoInstallations.APIVersion, Kind: "TigeraStatus", Resource: "tigerastatuses"}

// operatorWait waits until the operator's objects match its configuration, after a change or after its reversal.
type operatorWait struct {
	kinds store
	// rollout is nil for a step that restarts nothing.
	rollout *steps.Rollout
	// inheritedDNS is set only for the step that changes calico-node's DNS policy, and components only for the endpoint's.
	inheritedDNS corev1.DNSPolicy
	components   []component
}

func (cal *Provider) newOperatorWait(s *snapshot.Snapshot, step *plan.Step, patch steps.ReversiblePatch) operatorWait {
	result := operatorWait{kinds: cal.kinds}
	if cal.linuxAgent != nil && restartsLinux(step) {
		result.rollout = new(steps.NewRollout(linuxAgentRef, s.PodsOf(cal.linuxAgent.UID)))
	}
	switch patch.Entry {
	case dnsStep:
		result.inheritedDNS = cal.inheritedDNSPolicy()
	case endpointStep:
		result.components = cal.restartingComponents(s, patch.Resumed)
	}
	return result
}

func (s operatorWait) access() []cluster.Access {
	access := cluster.DaemonSets.Named(namespace, "").Access("get")
	for _, component := range s.components {
		access = append(access, component.ref.Access("get")...)
	}
	return access
}

func (s operatorWait) Do(ctx context.Context, run *plan.Run) error {
	// The operator adds these defaults once Windows is on, and refuses the whole Installation for them once it is off.
	err := run.Client.Unset(ctx, installationRef, windowsNodesPath, func(live *cluster.Object) bool {
		now, err := snapshot.Decode[installation](live)
		return err == nil && !now.Is.isOnWindows() && isOperatorDefault(live, windowsNodesPath)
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
		if missing := now.pendingWork(linux.Is.Spec.Template.Spec, s.inheritedDNS, windows.Object != nil); missing != "" {
			return wait.For("the operator to " + missing + degradedReasons(ctx, run.Client)), nil
		}
		return wait.Done, nil
	})
	if err != nil || s.rollout == nil {
		return err
	}
	// These come first, since calico-kube-controllers is down meanwhile.
	for _, component := range s.components {
		if err := component.await(ctx, run, endpoint); err != nil {
			return err
		}
	}
	return s.rollout.Do(ctx, run)
}

// lacksMoreThanServiceCIDR reports whether the operator would refuse Windows for another reason.
// A missing ConfigMap is not one: the operator then still updates Linux, and only Windows has to wait.
func (s state) lacksMoreThanServiceCIDR() bool {
	return s.endpoint.Object != nil && endpointIn(s.endpoint.Is.Data) == "" || slices.ContainsFunc(s.pools(), pool.isWrong)
}

// isRefused reports whether the operator does nothing for calico-node until later steps have given it what Windows needs.
func (s state) isRefused() bool {
	return s.installation.Is.isOnWindows() && (len(s.installation.Is.Spec.ServiceCIDRs) == 0 || s.lacksMoreThanServiceCIDR())
}

// pendingWork names the first thing that the operator has yet to do, or is empty. linux is calico-node's pod.
func (s state) pendingWork(linux corev1.PodSpec, inheritedDNS corev1.DNSPolicy, runsOnWindows bool) string {
	is, endpoint := s.installation.Is, endpointIn(s.endpoint.Is.Data)
	for _, live := range s.ipPools {
		if desired, listed := is.entryOf(live.Is); listed && live.Is.encapsulation() != desired.encapsulation() {
			return fmt.Sprintf("move the pool %s to %s", desired.CIDR, desired.encapsulation())
		}
	}
	switch {
	case s.isRefused():
	case (network.Variable("CALICO_NETWORKING_BACKEND", linux.Containers...) == "bird") != is.usesBGP():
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

// endpointOf is the API server's host:port in a pod's environment, or empty.
func endpointOf(pod corev1.PodSpec) string {
	return endpointIn(map[string]string{
		hostKey: network.Variable(hostKey, pod.Containers...), portKey: network.Variable(portKey, pod.Containers...),
	})
}

// degradedReasons quotes the operator's Degraded conditions. They only add detail to a wait, so an error in reading them is ignored.
func degradedReasons(ctx context.Context, client *cluster.Client) string {
	var all []snapshot.Typed[struct {
		Status struct{ Conditions []metav1.Condition }
	}]
	_ = list(ctx, client, statuses, &all)
	var reasons string
	for _, status := range all {
		for _, condition := range status.Is.Status.Conditions {
			if condition.Type == "Degraded" && condition.Status == metav1.ConditionTrue {
				reasons += fmt.Sprintf(" (%s: %.300s)", status.Ref, condition.Message)
			}
		}
	}
	return reasons
}
