package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// groupStep creates the templates, writes the pool at a size, and sees the rollout through.
func (k *Cluster) groupStep(id string, r rollout, before json.RawMessage, templates []*cluster.Object) *plan.Step {
	step, g := creation(id, templates), r.group
	create, difference := step.Action, plan.Change{Object: g.title(), Before: asYAML(before), After: asYAML(g.render(r.to))}
	if difference.Before != difference.After {
		step.Changes = append(step.Changes, difference)
	}
	for _, m := range r.surplus {
		step.Changes = append(step.Changes, plan.Change{Object: m.Ref.String()})
	}
	step.Access = append(step.Access, g.access()...)
	k.follow(step, r, before == nil || len(templates) > 0, func(ctx context.Context, run *plan.Run) error {
		if err := create.Do(ctx, run); err != nil {
			return err
		}
		outdated, err := k.prepare(ctx, r)
		if err != nil {
			return err
		}
		if err := k.enterRange(ctx, run, r, outdated); err != nil {
			return err
		}
		if err := g.write(ctx, run, r.to); err != nil {
			return err
		}
		return k.awaitPool(ctx, run, r, r.to, outdated)
	})
	return step
}

// follow completes a step whose action sees a rollout through, and takes the hooks off once that has succeeded.
func (k *Cluster) follow(step *plan.Step, r rollout, creates bool, roll plan.ActionFunc) {
	step.OnManagement, step.Tracking = true, plan.WhileRunning
	step.Impact.Effect, step.Does = r.effect(creates), r.does(groupOf(k.groups, k.Name, r.pool.Name).Is.surge())
	drains := r.replaces || slices.ContainsFunc(k.membersOf(r.pool.Name), isHeld)
	if drains || r.shrinks() || slices.ContainsFunc(r.current, hasOwnAnnotation) {
		step.Access = append(step.Access, k.machineAccess()...)
	}
	if drains {
		step.WorkloadAccess = append(maintenance.EvictionAccess(), cluster.Nodes.Named("", "").Access("get", "update")...)
		step.WorkloadAccess = append(step.WorkloadAccess, r.verifyAccess...)
	}
	if _, inTopology := r.group.(topologyGroup); inTopology {
		step.WorkloadAccess = append(step.WorkloadAccess, cluster.Nodes.Named("", "").Access("get", "patch")...)
	}
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		err := roll(ctx, run)
		switch {
		case err == nil:
			return k.releaseAll(ctx, r.pool.Name)
		case len(r.outdated) > 0:
			// The hooks stay. Without them Cluster API would go on, and evict what dormer has held back.
			return fmt.Errorf("%w\nThe old machines of pool %s that are left keep running. "+
				"Cluster API deletes none of them until the next apply has drained it", err, r.pool.Name)
		}
		return err
	})
}

// enterRange brings an autoscaled pool's size into its range, which neither Cluster API nor the autoscaler does.
func (k *Cluster) enterRange(ctx context.Context, run *plan.Run, r rollout, outdated []poolMachine) error {
	known := groupOf(k.groups, k.Name, r.pool.Name)
	if !r.to.autoscaled || known.Object == nil {
		return nil
	}
	live, err := get[liveDeployment](ctx, run.Client, known.Ref)
	nearest := r.to.nearest(live.Is.Spec.Replicas)
	if err != nil || nearest == live.Is.Spec.Replicas {
		return err
	}
	fixed := size{least: nearest, most: nearest}
	if err := r.group.write(ctx, run, fixed); err != nil {
		return err
	}
	return k.awaitPool(ctx, run, r, fixed, outdated)
}

// creation is a step that creates objects on the management cluster, in order.
func creation(id string, objects []*cluster.Object) *plan.Step {
	step := &plan.Step{ID: id, OnManagement: true, Impact: plan.Impact{Effect: plan.Adds}}
	for _, object := range objects {
		step.Changes = append(step.Changes, plan.Change{Object: object.Ref.String(), After: cluster.YAML(object.JSON)})
		step.Access = append(step.Access, object.Ref.Access("get", "create", "patch")...)
	}
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		for _, object := range objects {
			if err := run.Client.Apply(ctx, object); err != nil {
				return err
			}
		}
		return nil
	})
	return step
}

// deletion is a step that deletes objects on the management cluster, last first. There must be some, and none that a tool has taken over.
func deletion(id, description string, objects []*cluster.Object) *plan.Step {
	step := &plan.Step{ID: id, Description: description, OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes}}
	steps.Delete(plan.New(), step, objects)
	return step
}
