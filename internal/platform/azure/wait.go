package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// These list the conditions of v1beta1 and v1beta2 in the order in which they become true.
var (
	machineConditions    = []string{"BootstrapReady", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady"}
	deploymentConditions = []string{"MachineSetReady", "MachinesReady", "Available"}
	clusterConditions    = []string{"InfrastructureReady", "ControlPlaneInitialized", "ControlPlaneReady", "ControlPlaneAvailable"}
)

// firstUnmet describes the first condition that is not true. It returns "" if there is none.
func firstUnmet(conditions []condition, order []string) string {
	for _, wanted := range order {
		for _, c := range conditions {
			if c.Type == wanted && c.Status != "True" {
				return fmt.Sprintf("%s is %s: %s", c.Type, c.Status, words.OneLine(strings.TrimSuffix(c.Reason+", "+c.Message, ", ")))
			}
		}
	}
	return ""
}

func describeMachine(machine poolMachine) string {
	status := machine.Is.Status
	phase := fmt.Sprintf("Machine %s is %s", machine.Ref.Name, cmp.Or(status.Phase, "new"))
	return strings.TrimSuffix(phase+"; "+firstUnmet(status.Conditions, machineConditions), "; ")
}

func (m *Management) listMachines(ctx context.Context, deployment string) ([]poolMachine, error) {
	return list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name+","+deploymentNameLabel+"="+deployment)
}

// progress records the stages that a wait has seen. Each new stage restarts the timeout, because a VM takes minutes for each.
// It also records, by name, when each Machine was first seen booting.
type progress map[string]time.Time

func (seen progress) at(stage, waitingFor string) wait.State {
	_, known := seen[stage]
	seen[stage] = time.Time{}
	return wait.State{For: waitingFor, PausesTimeout: !known}
}

// bootAllowance is added to the timeout while Azure creates a VM. Windows reports that it is ready only after its user data has run, which
// includes pulling the prePull images, running the pool's commands and joining the cluster.
const bootAllowance = 20 * time.Minute

// isBooting reports whether a Machine is still provisioning, has not failed, and is within bootAllowance.
func (seen progress) isBooting(m poolMachine, now time.Time) bool {
	status := m.Is.Status
	failed := func(c condition) bool { return c.Status == "False" && strings.Contains(c.Reason, "Failed") }
	if status.Phase != "Provisioning" || status.FailureMessage != "" || slices.ContainsFunc(status.Conditions, failed) {
		return false
	}
	if _, known := seen[m.Ref.Name]; !known {
		seen[m.Ref.Name] = now
	}
	return now.Sub(seen[m.Ref.Name]) < bootAllowance
}

// nodeCheck returns the reason why a Machine's node is not ready, or "" if it is ready.
type nodeCheck func(ctx context.Context, machine poolMachine) (string, error)

// deploymentStatus is the state of a MachineDeployment at one poll. It has no Machines until Cluster API has observed the change.
type deploymentStatus struct {
	state      wait.State
	deployment liveDeployment
	machines   []poolMachine
	// unready lists the Machines that are being deleted, have no node, or fail the check.
	unready []poolMachine
}

// pollDeployment's state is wait.Done once the MachineDeployment has its size, and all of its Machines are up to date and pass the check.
func (m *Management) pollDeployment(
	ctx context.Context, selector string, s size, whyNotReady nodeCheck, seen progress,
) (polled deploymentStatus, err error) {
	deployments, err := list[liveDeployment](ctx, m.Client, m.deployments, m.Namespace, clusterNameLabel+"="+m.Name+","+selector)
	if err != nil || len(deployments) == 0 {
		return deploymentStatus{state: wait.For("Cluster API to create the MachineDeployment")}, err
	}
	deployment := deployments[0]
	status := deployment.Is.Status
	wanted := deployment.Is.Spec.Replicas
	if status.ObservedGeneration < deployment.Meta.Generation || wanted < s.minSize || wanted > s.maxSize {
		return deploymentStatus{state: wait.For("Cluster API to observe the change to " + deployment.Ref.String())}, nil
	}
	polled.deployment = deployment.Is
	polled.machines, err = m.listMachines(ctx, deployment.Ref.Name)
	if err != nil {
		return polled, err
	}
	var problems, phases []string
	for _, machine := range polled.machines {
		problem := describeMachine(machine)
		phases = append(phases, machine.Is.Status.Phase)
		if !isDeleting(machine) && hasNode(machine) {
			problem, err = whyNotReady(ctx, machine)
			if err != nil {
				return polled, err
			}
		}
		if problem != "" {
			problems = append(problems, strings.TrimSuffix(problem+"; "+machine.Is.Status.FailureMessage, "; "))
			polled.unready = append(polled.unready, machine)
		}
	}
	all := len(polled.machines)
	ready := all - len(problems)
	current := max(status.UpdatedReplicas, status.UpToDateReplicas)
	if all == wanted && ready == wanted && current == wanted && status.Replicas == wanted {
		return polled, nil
	}
	slices.Sort(phases)
	counts := fmt.Sprintf("%s (%d of %s, %d up to date, %d ready)", deployment.Ref, all, words.Count(wanted, "machine"), current, ready)
	cause := cmp.Or(append(problems, firstUnmet(status.Conditions, deploymentConditions))...)
	polled.state = seen.at(fmt.Sprint(counts, phases), strings.TrimSuffix(counts+": "+cause, ": "))
	for _, machine := range polled.machines {
		if seen.isBooting(machine, wait.Clock(ctx).Now()) {
			polled.state.PausesTimeout = true
		}
	}
	return polled, nil
}

// nodeReadyCheck checks that the node is Ready. If labels is set, it also adds them to a node that registered without its pool's labels. A
// worker class may not set them, and kube-proxy is scheduled only on nodes that have them.
func nodeReadyCheck(workload *cluster.Client, labels map[string]string) nodeCheck {
	return func(ctx context.Context, machine poolMachine) (string, error) {
		nodes := workload.CoreV1().Nodes()
		node, err := nodes.Get(ctx, machine.Is.Status.NodeRef.Name, metav1.GetOptions{})
		if err == nil && labels != nil && node.Labels[config.PoolLabel] == "" {
			patch := cluster.Nest([]string{"metadata", "labels"}, cluster.JSON(labels))
			_, err = nodes.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		switch {
		case apierrors.IsNotFound(err):
			return describeMachine(machine), nil
		case err != nil || snapshot.NotReady(node) == "":
			return "", err
		}
		return fmt.Sprintf("%s; its node %s is not Ready: %s", describeMachine(machine), node.Name, snapshot.NotReady(node)), nil
	}
}

// currentNodes returns a picker that lists the pools' nodes when the step runs, not when it is planned.
func (c *Cluster) currentNodes(pools []config.Pool) steps.NodePicker {
	return func(ctx context.Context, _ *plan.Run) ([]string, error) {
		deployments, err := list[liveDeployment](ctx, c.Client, c.deployments, c.Namespace, config.PoolLabel)
		if err != nil {
			return nil, err
		}
		var nodes []string
		for _, pool := range pools {
			deployment := findDeployment(deployments, c.Name, pool.Name)
			if deployment.Object == nil {
				continue
			}
			machines, err := c.listMachines(ctx, deployment.Ref.Name)
			if err != nil {
				return nil, err
			}
			for _, machine := range machines {
				if name := machine.Is.Status.NodeRef.Name; name != "" && !isDeleting(machine) {
					nodes = append(nodes, name)
				}
			}
		}
		return nodes, nil
	}
}
