package calico

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

var (
	statuses     = cluster.Kind{APIVersion: cluster.CalicoInstallations.APIVersion, Kind: "TigeraStatus", Resource: "tigerastatuses"}
	settleAccess = cluster.DaemonSets.Named(namespace, "").Access("get")
)

// settle waits until what the operator makes agrees with what it is told, whichever way that changed.
type settle struct {
	// rollout is nil for a step that restarts nothing.
	rollout *change.Rollout
}

func newSettle(s *snapshot.Snapshot, step *plan.Step) settle {
	agent := s.DaemonSet(namespace, linuxAgentRef.Name)
	if agent == nil || !restartsLinux(step) {
		return settle{}
	}
	rollout := change.NewRollout(linuxAgentRef, s.PodsOf(agent.UID))
	return settle{&rollout}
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
	err = run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		var linux, windows snapshot.Typed[appsv1.DaemonSet]
		now, err := readState(ctx, run.Client)
		if err := errors.Join(err, get(ctx, run.Client, linuxAgentRef, &linux), get(ctx, run.Client, windowsAgentRef, &windows)); err != nil {
			return wait.Done, err
		}
		if missing := now.notYetDone(&linux.Is, windows.Object != nil); missing != "" {
			return wait.For("the operator to " + missing + complaints(ctx, run.Client)), nil
		}
		return wait.Done, nil
	})
	if err != nil || s.rollout == nil {
		return err
	}
	return s.rollout.Do(ctx, run)
}

// notYetDone names the first thing that the operator still owes, or is empty.
func (s state) notYetDone(linux *appsv1.DaemonSet, runsOnWindows bool) string {
	is := s.installation.Is
	for _, wanted := range is.Spec.CalicoNetwork.IPPools {
		encapsulation := cmp.Or(wanted.Encapsulation, "IPIP")
		if slices.ContainsFunc(s.ipPools, func(p snapshot.Typed[ipPool]) bool {
			return p.Is.Spec.CIDR == wanted.CIDR && p.Is.encapsulation() != encapsulation
		}) {
			return fmt.Sprintf("move the pool %s to %s", wanted.CIDR, encapsulation)
		}
	}
	switch data := s.endpoint.Is.Data; {
	case is.isOnWindows() && (endpointIn(data) == "" || len(is.Spec.ServiceCIDRs) == 0 || slices.ContainsFunc(s.pools(), pool.isWrong)):
		// It does nothing until later steps have given it these.
	case (variable(linux, "CALICO_NETWORKING_BACKEND") == "bird") != is.usesBGP():
		return "give calico-node its BGP setting"
	case s.endpoint.Object != nil && (variable(linux, hostKey) != data[hostKey] || variable(linux, portKey) != data[portKey]) && (endpointIn(data) != "" || len(data) == 0):
		return "give calico-node the API server's address"
	case is.isOnWindows() && s.ipam.Is.Spec.StrictAffinity && !runsOnWindows:
		return "create " + windowsAgentRef.String()
	}
	return ""
}

func variable(set *appsv1.DaemonSet, name string) string {
	for _, container := range set.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == name && isAgent(container) {
				return variable.Value
			}
		}
	}
	return ""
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
