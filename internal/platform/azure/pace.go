package azure

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network/kubeproxy"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

// prepare sees to it that Cluster API deletes no machine which dormer has not drained: its own drain evicts all pods of a node at once.
// The surplus is drained already and is marked to go first. The machines that another recipe makes outdated get the hook.
func (k *Cluster) prepare(ctx context.Context, r rollout) error {
	known := groupOf(k.groups, k.Name, r.pool.Name)
	if known.Object == nil {
		return nil
	}
	live, err := get[liveDeployment](ctx, k.Client, known.Ref)
	if err != nil {
		return err
	}
	members, err := k.machinesOf(ctx, known.Ref.Name)
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, isDeleting)
	surplus := where(members, func(m poolMachine) bool { return among(r.surplus, m) })
	if min(live.Is.Spec.Replicas, len(members))-len(surplus) > r.to.most {
		return fmt.Errorf("pool %s has grown since the plan was made, so Cluster API would delete a machine that is not drained; "+
			"run the command again", r.pool.Name)
	}
	for _, m := range members {
		if among(surplus, m) {
			err = k.annotate(ctx, m, deleteMark, cluster.Manager)
		} else if r.replaces {
			err = k.annotate(ctx, m, drainHook, live.Is.Spec.Template.Spec.recipe())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitPool drains each held machine when Cluster API comes to it. It returns once the pool has the size, and its nodes have kube-proxy.
func (k *Cluster) awaitPool(ctx context.Context, run *plan.Run, r rollout, s size) error {
	onWorkload := *run
	onWorkload.Client = k.workload
	for {
		due, usable, err := k.awaitTurn(ctx, run.Wait, r, s)
		if err != nil {
			return err
		}
		// Cluster API knows nothing of kube-proxy.
		for _, m := range usable {
			if err := kubeproxy.Await(ctx, &onWorkload, m.Is.Status.NodeRef.Name); err != nil {
				return err
			}
		}
		if due.Object == nil {
			return nil
		}
		if err := k.drain(ctx, &onWorkload, r, due); err != nil {
			return err
		}
	}
}

// awaitTurn returns a Machine that waits for its drain once the new ones are Ready, or none once the rollout is complete.
func (k *Cluster) awaitTurn(ctx context.Context, waiter wait.Waiter, r rollout, s size) (due poolMachine, usable []poolMachine, err error) {
	seen, lacks := progress{}, readyIn(k.workload, r.pool.NodeLabels())
	err = waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		look, err := k.lookAtGroup(ctx, config.PoolLabel+"="+r.pool.Name, s, lacks, seen)
		if err != nil {
			return wait.Done, err
		}
		// Right after the write, the status may still say that all is up to date, and the hooks would come off too soon.
		gone := func(m poolMachine) bool { return !among(look.members, m) }
		if look.state == wait.Done && r.replaces && len(r.outdated) > 0 && !slices.ContainsFunc(r.outdated, gone) {
			return wait.For("Cluster API to start replacing the machines of pool " + r.pool.Name), nil
		}
		fresh := where(look.members, func(m poolMachine) bool { return !isHeld(m) && !isDeleting(m) && !among(r.surplus, m) })
		waiting := where(look.members, func(m poolMachine) bool { return isHeld(m) && isDeleting(m) })
		if len(waiting) > 0 && !slices.ContainsFunc(fresh, func(m poolMachine) bool { return among(look.troubled, m) }) {
			due, usable = waiting[0], fresh
			return wait.Done, nil
		}
		usable = look.members
		return look.state, nil
	})
	return due, usable, err
}

// drain empties a Machine's node, if it has one, and lets Cluster API go on.
func (k *Cluster) drain(ctx context.Context, onWorkload *plan.Run, r rollout, m poolMachine) error {
	if name := m.Is.Status.NodeRef.Name; name != "" {
		node, err := k.workload.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			onWorkload.Say("draining " + name)
			err = change.Empty(ctx, onWorkload, r.seen, node)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return k.release(ctx, m)
}
