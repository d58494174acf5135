package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/wait"
)

// Remove undoes Plan in reverse order. It deletes the machines first, so that no pin is removed while a Windows node exists.
func (c *Cluster) Remove(in steps.Input, p *plan.Plan, target plan.Removal) error {
	if len(target.Hosts) > 0 {
		return errors.New("--host: Cluster API would replace the machine; lower the pool's size and run `dormer apply` instead. " +
			"To choose which Machine is deleted, annotate it with cluster.x-k8s.io/delete-machine first")
	}
	names := c.Pools(in.Config)
	for _, name := range target.Pools {
		if _, listed := in.Config.Pool(name); !listed && !slices.Contains(names, name) {
			return platform.UnknownPool(name)
		}
	}
	slices.Sort(names)
	names = lists.Where(slices.Compact(names), func(name string) bool { return target.All || slices.Contains(target.Pools, name) })
	var nodes []*corev1.Node
	for _, name := range names {
		nodes = append(nodes, c.nodesOf(in.Snapshot, name)...)
	}
	maintenance.PlanDrain(in, p, nodes)
	for _, name := range names {
		pool, listed := in.Config.Pool(name)
		pool.Name = name
		c.removePool(p, name, append(c.emptyPoolImpact(in.Snapshot, pool, nil), impact.RemoveNodes(c.nodesOf(in.Snapshot, name))))
		if listed && !target.All {
			p.Notef("Remove pool %s from the file too, or the next apply adds it again.", name)
		}
	}
	if !target.All {
		return nil
	}
	c.network.RemoveAll(in, p, target.Restore)
	in.CleanUp(p, target.Restore, nil, nil)
	if c.isOwn(c.object.Object) {
		p.Notef("The cluster itself stays. `dormer remove --delete-cluster %s` deletes it.", c.Name)
	}
	return nil
}

func (c *Cluster) removePool(p *plan.Plan, name string, does []impact.Operation) {
	live := c.deploymentOf(name)
	step := &plan.Step{
		ID: poolKind.PartID(name, deletePart), Target: plan.Target{Pool: name}, Description: "Delete the machines of pool " + name,
		Reason: "Cluster API deletes each VM, its disk and its node.",
		Impact: plan.Impact{Effect: plan.Deletes}, OnManagement: true, Tracking: plan.WhileRunning, Does: does,
	}
	c.requireMachines(p, config.Pool{Name: name}, nil, false)
	stored, inTopology := c.entryOf(name)
	standalone := live.Object != nil && c.isOwn(live.Object)
	if inTopology {
		d := topologyDeployment{Cluster: c, pool: config.Pool{Name: name}}
		step.Changes = []plan.Change{{Object: d.title(), Before: cluster.YAML(stored.raw)}}
		step.Access = d.access()
		if owner, owned := c.object.Owner(); owned {
			p.Block(fmt.Sprintf("%s manages %s, and would add pool %s again.", owner, c.ref(), name),
				"Remove the pool's entry from the topology in the Cluster's source.")
		}
	} else if standalone {
		step.AddDeletion(live.Ref.String())
		step.Access = live.Ref.Access("delete")
		refuseDeletionIfManaged(p, live.Object)
	}
	hasHooks := slices.ContainsFunc(c.machinesOf(name), hasDrainHook)
	if hasHooks {
		step.Access = append(step.Access, c.machineAccess()...)
	}
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) (err error) {
		if hasHooks {
			if err := c.removeAnnotations(ctx, name); err != nil {
				return err
			}
		}
		if inTopology {
			err = c.removeEntry(ctx, run, name)
		} else if standalone {
			err = run.Client.Delete(ctx, live.Ref, live.Meta.UID)
		}
		if err == nil {
			err = c.waitForDeletion(ctx, run.Wait, c.deploymentName(name))
		}
		if err != nil {
			return err
		}
		return errors.Join(
			run.Ledger.Delete(ctx, entryKind.ID(name)), run.Ledger.Finish(ctx, poolKind.ID(name), poolKind.PartID(name, scalePart)))
	})
	p.Then(step)
	if templates := steps.SkipManaged(p, c.templatesOf(name)); len(templates) > 0 {
		p.Then(deleteObjects(poolKind.PartID(name, clearPart), step.Target, "Delete the templates of pool "+name, templates))
	}
}

func (c *Cluster) waitForDeletion(ctx context.Context, waiter wait.Waiter, deployment string) error {
	seen := progress{}
	ref := c.deployments.Named(c.Namespace, deployment)
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := c.Client.Get(ctx, ref)
		machines, listErr := c.listMachines(ctx, deployment)
		switch {
		case err != nil || listErr != nil:
			return wait.Done, errors.Join(err, listErr)
		case live != nil && live.Meta.Labels[config.PoolLabel] == "":
			// This MachineDeployment has the same name, but does not belong to the pool.
			return wait.Done, nil
		case len(machines) > 0:
			return seen.at(fmt.Sprint(len(machines)), "the machines to be deleted: "+describeMachine(machines[0])), nil
		case live != nil:
			return wait.For(ref.String() + " to be deleted"), nil
		}
		return wait.Done, nil
	})
}
