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

// In the order in which they come true, in both versions.
var (
	machineConditions = []string{"BootstrapReady", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady"}
	groupConditions   = []string{"MachineSetReady", "MachinesReady", "Available"}
	clusterConditions = []string{"InfrastructureReady", "ControlPlaneInitialized", "ControlPlaneReady", "ControlPlaneAvailable"}
)

// firstUnmet shows the first of the conditions that does not hold, or is empty.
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

func describe(member poolMachine) string {
	status := member.Is.Status
	return strings.TrimSuffix(fmt.Sprintf("Machine %s is %s; %s", member.Ref.Name, cmp.Or(status.Phase, "new"), firstUnmet(status.Conditions, machineConditions)), "; ")
}

func (m *Management) machinesOf(ctx context.Context, group string) ([]poolMachine, error) {
	return list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name+","+deploymentNameLabel+"="+group)
}

// progress restarts a wait's clock at each stage that was not seen before. A VM takes minutes for each.
// It also holds when each Machine was first seen to boot.
type progress map[string]time.Time

func (seen progress) at(stage, waitingFor string) wait.State {
	_, known := seen[stage]
	seen[stage] = time.Time{}
	return wait.State{For: waitingFor, PausesTimeout: !known}
}

// bootAllowance is added to the timeout while Azure makes a VM. Windows reports that it is ready only after
// its user data has run, which includes the images of prePull, the pool's commands and the join.
const bootAllowance = 20 * time.Minute

// isBooting reports whether a Machine is within that allowance, and has not failed.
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

// nodeCheck says what a Machine's node still lacks, or is empty.
type nodeCheck func(ctx context.Context, member poolMachine) (string, error)

// awaitGroup returns once a MachineDeployment has its size, in machines of its present templates that pass the check.
func (m *Management) awaitGroup(ctx context.Context, waiter wait.Waiter, selector string, s size, lacks nodeCheck) error {
	seen := progress{}
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		look, err := m.lookAtGroup(ctx, selector, s, lacks, seen)
		return look.state, err
	})
}

// groupLook is one look at a MachineDeployment. It has no members until Cluster API has seen the change.
type groupLook struct {
	state wait.State
	group liveDeployment
	// troubled lists the members that are being deleted, have no node, or fail the check.
	members, troubled []poolMachine
}

func (m *Management) lookAtGroup(ctx context.Context, selector string, s size, lacks nodeCheck, seen progress) (look groupLook, err error) {
	groups, err := list[liveDeployment](ctx, m.Client, m.deployments, m.Namespace, clusterNameLabel+"="+m.Name+","+selector)
	if err != nil || len(groups) == 0 {
		return groupLook{state: wait.For("Cluster API to make the MachineDeployment")}, err
	}
	group, status := groups[0], groups[0].Is.Status
	wanted := group.Is.Spec.Replicas
	if status.ObservedGeneration < group.Meta.Generation || wanted < s.least || wanted > s.most {
		return groupLook{state: wait.For("Cluster API to see the change to " + group.Ref.String())}, nil
	}
	look.group = group.Is
	look.members, err = m.machinesOf(ctx, group.Ref.Name)
	if err != nil {
		return look, err
	}
	var troubles, phases []string
	for _, member := range look.members {
		trouble := describe(member)
		phases = append(phases, member.Is.Status.Phase)
		if !isDeleting(member) && member.Is.Status.NodeRef.Name != "" {
			trouble, err = lacks(ctx, member)
			if err != nil {
				return look, err
			}
		}
		if trouble != "" {
			troubles = append(troubles, strings.TrimSuffix(trouble+"; "+member.Is.Status.FailureMessage, "; "))
			look.troubled = append(look.troubled, member)
		}
	}
	all := len(look.members)
	ready, current := all-len(troubles), max(status.UpdatedReplicas, status.UpToDateReplicas)
	if all == wanted && ready == wanted && current == wanted && status.Replicas == wanted {
		return look, nil
	}
	slices.Sort(phases)
	counts := fmt.Sprintf("%s (%d of %s, %d up to date, %d ready)", group.Ref, all, words.Count(wanted, "machine"), current, ready)
	cause := cmp.Or(append(troubles, firstUnmet(status.Conditions, groupConditions))...)
	look.state = seen.at(fmt.Sprint(counts, phases), strings.TrimSuffix(counts+": "+cause, ": "))
	for _, member := range look.members {
		if seen.isBooting(member, wait.Clock(ctx).Now()) {
			look.state.PausesTimeout = true
		}
	}
	return look, nil
}

// readyIn wants the node Ready. It gives labels, if any, to one that registered without its pool's:
// a worker class need not know them, and without them no kube-proxy comes.
func readyIn(workload *cluster.Client, labels map[string]string) nodeCheck {
	return func(ctx context.Context, member poolMachine) (string, error) {
		nodes := workload.CoreV1().Nodes()
		node, err := nodes.Get(ctx, member.Is.Status.NodeRef.Name, metav1.GetOptions{})
		if err == nil && labels != nil && node.Labels[config.PoolLabel] == "" {
			_, err = nodes.Patch(ctx, node.Name, types.MergePatchType, cluster.Nest([]string{"metadata", "labels"}, cluster.JSON(labels)), metav1.PatchOptions{})
		}
		switch {
		case apierrors.IsNotFound(err):
			return describe(member), nil
		case err != nil || snapshot.NotReady(node) == "":
			return "", err
		}
		return fmt.Sprintf("%s; its node %s is not Ready: %s", describe(member), node.Name, snapshot.NotReady(node)), nil
	}
}

// presentNodes names the pools' nodes as they are when it is called.
func (k *Cluster) presentNodes(pools []config.Pool) steps.NodePicker {
	return func(ctx context.Context, _ *plan.Run) ([]string, error) {
		groups, err := list[liveDeployment](ctx, k.Client, k.deployments, k.Namespace, config.PoolLabel)
		if err != nil {
			return nil, err
		}
		var nodes []string
		for _, pool := range pools {
			group := groupOf(groups, k.Name, pool.Name)
			if group.Object == nil {
				continue
			}
			members, err := k.machinesOf(ctx, group.Ref.Name)
			if err != nil {
				return nil, err
			}
			for _, member := range members {
				if name := member.Is.Status.NodeRef.Name; name != "" && member.Meta.DeletionTimestamp == nil {
					nodes = append(nodes, name)
				}
			}
		}
		return nodes, nil
	}
}
