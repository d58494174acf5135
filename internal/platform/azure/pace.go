package azure

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/wait"
)

// prepare sees to it that Cluster API deletes no machine which dormer has not drained: its own drain evicts all pods of a node at once.
// The surplus is drained already and is marked to go first. The machines that another recipe makes outdated get the hook.
// It returns the outdated ones, which need not be the plan's: an autoscaler or a health check may have added or deleted some.
func (k *Cluster) prepare(ctx context.Context, r rollout) (outdated []poolMachine, err error) {
	known := groupOf(k.groups, k.Name, r.pool.Name)
	if known.Object == nil {
		return nil, nil
	}
	live, err := get[liveDeployment](ctx, k.Client, known.Ref)
	if err != nil {
		return nil, err
	}
	members, err := k.machinesOf(ctx, known.Ref.Name)
	if err != nil {
		return nil, err
	}
	members = slices.DeleteFunc(members, isDeleting)
	surplus := where(members, func(m poolMachine) bool { return among(r.surplus, m) })
	if min(live.Is.Spec.Replicas, len(members))-len(surplus) > r.to.most {
		return nil, fmt.Errorf("pool %s has grown since the plan was made, so Cluster API would delete a machine that is not drained; "+
			"run the command again", r.pool.Name)
	}
	for _, m := range members {
		if among(surplus, m) {
			err = k.annotate(ctx, m, deleteMark, cluster.Manager)
		} else if r.replaces {
			err = k.annotate(ctx, m, drainHook, live.Is.Spec.Template.Spec.recipe())
		}
		if err != nil {
			return nil, err
		}
	}
	return where(members, func(m poolMachine) bool { return r.replaces && !among(surplus, m) && !among(r.current, m) }), nil
}

// awaitPool drains each held machine when Cluster API comes to it. It returns once the pool has the size, and its nodes have kube-proxy.
// outdated is what prepare returned.
func (k *Cluster) awaitPool(ctx context.Context, run *plan.Run, r rollout, s size, outdated []poolMachine) error {
	onWorkload := *run
	onWorkload.Client = k.workload
	verified := r.verify == nil
	for {
		due, fresh, err := k.awaitTurn(ctx, run.Wait, r, s, outdated)
		switch {
		case err != nil || due.Object == nil:
			return err
		case !verified && len(fresh) > 0:
			// A node can be Ready and have kube-proxy while its pods reach nothing. The probes take time, so another look follows.
			verified = true
			err = r.verify(ctx, &onWorkload, []string{fresh[0].Is.Status.NodeRef.Name})
		default:
			err = k.drain(ctx, &onWorkload, r, due)
		}
		if err != nil {
			return err
		}
	}
}

// awaitTurn returns a Machine that waits for its drain and the new ones once those can take pods, or no Machine once the rollout is complete.
// Each look judges everything again, since a new machine may be deleted, or its node go down, while another is awaited.
func (k *Cluster) awaitTurn(
	ctx context.Context, waiter wait.Waiter, r rollout, s size, outdated []poolMachine,
) (due poolMachine, usable []poolMachine, err error) {
	seen, lacks := progress{}, readyIn(k.workload, r.pool.NodeLabels())
	err = waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		look, err := k.lookAtGroup(ctx, config.PoolLabel+"="+r.pool.Name, s, lacks, seen)
		if entry, inTopology := r.group.(topologyGroup); inTopology && err == nil {
			err = entry.requireTaints(ctx, look.fresh(r.surplus))
		}
		if err != nil {
			return wait.Done, err
		}
		due, usable = look.nextToDrain(r.surplus)
		gone := func(m poolMachine) bool { return !among(look.members, m) }
		switch {
		case due.Object != nil:
		case look.state != wait.Done:
			return look.state, nil
		case len(outdated) > 0 && !slices.ContainsFunc(outdated, gone):
			// Right after the write, the status may still say that all is up to date, and the hooks would come off too soon.
			return wait.For("Cluster API to start replacing the machines of pool " + r.pool.Name), nil
		default:
			usable = look.members
		}
		// Cluster API knows nothing of the add-ons.
		for _, m := range usable {
			state, err := k.addons.Status(ctx, k.workload, m.Is.Status.NodeRef.Name)
			if err != nil || state != wait.Done {
				return seen.at(state.For, state.For), err
			}
		}
		return wait.Done, nil
	})
	return due, usable, err
}

// fresh lists the members that are to stay.
func (look groupLook) fresh(surplus []poolMachine) []poolMachine {
	return where(look.members, func(m poolMachine) bool { return !isHeld(m) && !isDeleting(m) && !among(surplus, m) })
}

// nextToDrain gives a Machine that waits at the hook, and the new ones that take its pods. It gives none until those are Ready.
func (look groupLook) nextToDrain(surplus []poolMachine) (due poolMachine, fresh []poolMachine) {
	waiting := where(look.members, func(m poolMachine) bool { return isHeld(m) && isDeleting(m) })
	fresh = look.fresh(surplus)
	if len(waiting) == 0 || slices.ContainsFunc(fresh, func(m poolMachine) bool { return among(look.troubled, m) }) {
		return poolMachine{}, nil
	}
	// Cluster API deletes an old machine at once if its node is not Ready for a moment, and only then adds the successor.
	isOutdated := waiting[0].Meta.Annotations[drainHook] != look.group.Spec.Template.Spec.recipe()
	if isOutdated && len(look.members) < look.group.Spec.Replicas+look.group.surge() {
		return poolMachine{}, nil
	}
	return waiting[0], fresh
}

// drain empties a Machine's node, if it has one, and lets Cluster API go on.
func (k *Cluster) drain(ctx context.Context, onWorkload *plan.Run, r rollout, m poolMachine) error {
	if name := m.Is.Status.NodeRef.Name; name != "" {
		node, err := k.workload.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			onWorkload.Say("draining " + name)
			err = maintenance.Drain(ctx, onWorkload, r.seen, node)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return k.release(ctx, m)
}
