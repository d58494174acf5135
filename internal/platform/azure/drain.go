package azure

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/wait"
)

// annotateMachines ensures that Cluster API deletes no Machine that dormer has not drained, because Cluster API's own drain evicts all
// pods of a node at once. The surplus Machines are already drained, and get deleteAnnotation. Those that the new templates make outdated
// get drainHook.
// It returns the outdated Machines. They can differ from the plan's, since an autoscaler or a health check may have added or deleted some.
func (c *Cluster) annotateMachines(ctx context.Context, r rollout) (outdated []poolMachine, err error) {
	known := c.deploymentOf(r.pool.Name)
	if known.Object == nil {
		return nil, nil
	}
	live, err := get[liveDeployment](ctx, c.Client, known.Ref)
	if err != nil {
		return nil, err
	}
	machines, err := c.listMachines(ctx, known.Ref.Name)
	if err != nil {
		return nil, err
	}
	machines = slices.DeleteFunc(machines, isDeleting)
	surplus := lists.Where(machines, func(m poolMachine) bool { return among(r.surplus, m) })
	if min(live.Is.Spec.Replicas, len(machines))-len(surplus) > r.to.maxSize {
		return nil, fmt.Errorf("pool %s has grown since the plan was made, so Cluster API would delete a machine that is not drained; "+
			"run the command again", r.pool.Name)
	}
	for _, m := range machines {
		if among(surplus, m) {
			err = c.annotate(ctx, m, deleteAnnotation, cluster.Manager)
		} else if r.replaces {
			err = c.annotate(ctx, m, drainHook, live.Is.Spec.Template.Spec.templateKey())
		}
		if err != nil {
			return nil, err
		}
	}
	return lists.Where(machines, func(m poolMachine) bool { return r.replaces && !among(surplus, m) && !among(r.current, m) }), nil
}

// runRollout drains each Machine that has the drain hook when Cluster API starts to delete it. It returns once the pool has the size and
// the add-ons run on its nodes. outdated is the result of annotateMachines.
func (c *Cluster) runRollout(ctx context.Context, run *plan.Run, r rollout, s size, outdated []poolMachine) error {
	onWorkload := *run
	onWorkload.Client = c.workload
	verified := r.verify == nil
	for {
		next, newMachines, err := c.waitForNextDrain(ctx, run.Wait, r, s, outdated)
		switch {
		case err != nil || next.Object == nil:
			return err
		case !verified && len(newMachines) > 0:
			// A node can be Ready and have kube-proxy while its pods cannot reach anything.
			// The probes take time, so the loop polls again before it drains.
			verified = true
			err = r.verify(ctx, &onWorkload, []string{newMachines[0].Is.Status.NodeRef.Name})
		default:
			err = c.drain(ctx, &onWorkload, r, next)
		}
		if err != nil {
			return err
		}
	}
}

// waitForNextDrain returns the next Machine to drain, and the new Machines, once those can run pods. It returns no Machine once the
// rollout is complete. Each poll checks everything again, because a new Machine may be deleted, or its node may go down, during the wait.
func (c *Cluster) waitForNextDrain(
	ctx context.Context, waiter wait.Waiter, r rollout, s size, outdated []poolMachine,
) (next poolMachine, usable []poolMachine, err error) {
	seen := progress{}
	whyNotReady := nodeReadyCheck(c.workload, r.pool.NodeLabels())
	err = waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		polled, err := c.pollDeployment(ctx, config.PoolLabel+"="+r.pool.Name, s, whyNotReady, seen)
		if entry, inTopology := r.deployment.(topologyDeployment); inTopology && err == nil {
			err = entry.requireTaints(ctx, polled.newMachines(r.surplus))
		}
		if err != nil {
			return wait.Done, err
		}
		next, usable = polled.nextToDrain(r.surplus)
		isGone := func(m poolMachine) bool { return !among(polled.machines, m) }
		switch {
		case next.Object != nil:
		case polled.state != wait.Done:
			return polled.state, nil
		case len(outdated) > 0 && !slices.ContainsFunc(outdated, isGone):
			// Right after the write, the status may still say that all Machines are up to date, and the hooks would be removed too soon.
			return wait.For("Cluster API to start replacing the machines of pool " + r.pool.Name), nil
		default:
			usable = polled.machines
		}
		// Cluster API does not wait for the add-ons, so dormer does.
		for _, m := range usable {
			state, err := c.addons.Status(ctx, c.workload, m.Is.Status.NodeRef.Name)
			if err != nil || state != wait.Done {
				return seen.at(state.For, state.For), err
			}
		}
		return wait.Done, nil
	})
	return next, usable, err
}

// newMachines lists the Machines that remain after the rollout.
func (polled deploymentStatus) newMachines(surplus []poolMachine) []poolMachine {
	return lists.Where(polled.machines, func(m poolMachine) bool { return !hasDrainHook(m) && !isDeleting(m) && !among(surplus, m) })
}

// nextToDrain returns a Machine that waits at the drain hook, and the new Machines that will run its pods.
// It returns none until the new Machines are Ready.
func (polled deploymentStatus) nextToDrain(surplus []poolMachine) (next poolMachine, newMachines []poolMachine) {
	waiting := lists.Where(polled.machines, func(m poolMachine) bool { return hasDrainHook(m) && isDeleting(m) })
	newMachines = polled.newMachines(surplus)
	if len(waiting) == 0 || slices.ContainsFunc(newMachines, func(m poolMachine) bool { return among(polled.unready, m) }) {
		return poolMachine{}, nil
	}
	// Cluster API deletes an old Machine at once if its node is briefly not Ready, and only then adds the replacement.
	isOutdated := waiting[0].Meta.Annotations[drainHook] != polled.deployment.Spec.Template.Spec.templateKey()
	if isOutdated && len(polled.machines) < polled.deployment.Spec.Replicas+polled.deployment.surge() {
		return poolMachine{}, nil
	}
	return waiting[0], newMachines
}

// drain drains a Machine's node, if it has one, and then removes the hook so that Cluster API can delete the Machine.
func (c *Cluster) drain(ctx context.Context, onWorkload *plan.Run, r rollout, m poolMachine) error {
	if name := m.Is.Status.NodeRef.Name; name != "" {
		node, err := c.workload.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			onWorkload.Say("draining " + name)
			err = maintenance.Drain(ctx, onWorkload, r.snapshot, node)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return c.removeDrainHook(ctx, m)
}
