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

// poolKind is the kind of the step that creates or replaces a pool's machines. The pool's other steps are parts of it.
const poolKind plan.StepKind = "pool"

const (
	scalePart  = "size"
	clearPart  = "clear"
	deletePart = "delete"
)

// poolsInLedger lists the pools that have an unfinished step or a recorded topology entry.
// The ledger may be the last trace of a pool whose objects are gone.
func (c *Cluster) poolsInLedger() []string {
	names := c.ledger.UnfinishedSubjects(poolKind)
	for _, change := range c.ledger.External {
		if name, isEntry := entryKind.SubjectOf(change.Step); isEntry {
			names = append(names, name)
		}
	}
	return names
}

// rolloutStep returns a step that creates the templates, writes the pool at a size, and runs the rollout to its end.
func (c *Cluster) rolloutStep(id string, r rollout, before json.RawMessage, templates []*cluster.Object) *plan.Step {
	step := createObjects(id, templates)
	create := step.Action
	d := r.deployment
	difference := plan.Change{Object: d.title(), Before: asYAML(before), After: asYAML(d.render(r.to))}
	if difference.Before != difference.After {
		step.Changes = append(step.Changes, difference)
	}
	for _, m := range r.surplus {
		step.AddDeletion(m.Ref.String())
	}
	step.Access = append(step.Access, d.access()...)
	c.attachRollout(step, r, before == nil || len(templates) > 0, func(ctx context.Context, run *plan.Run) error {
		if err := create.Do(ctx, run); err != nil {
			return err
		}
		outdated, err := c.annotateMachines(ctx, r)
		if err != nil {
			return err
		}
		if err := c.scaleIntoLimits(ctx, run, r, outdated); err != nil {
			return err
		}
		if err := d.write(ctx, run, r.to); err != nil {
			return err
		}
		return c.runRollout(ctx, run, r, r.to, outdated)
	})
	return step
}

// attachRollout gives a step the target, impact, permissions and action of a rollout. The step removes the drain hooks once action has
// succeeded.
func (c *Cluster) attachRollout(step *plan.Step, r rollout, creates bool, action plan.ActionFunc) {
	step.Target.Pool = r.pool.Name
	step.OnManagement = true
	step.Tracking = plan.WhileRunning
	step.Impact.Effect = r.effect(creates)
	step.Does = r.operations(c.deploymentOf(r.pool.Name).Is.surge())
	drains := r.replaces || slices.ContainsFunc(c.machinesOf(r.pool.Name), hasDrainHook)
	if drains || r.shrinks() || slices.ContainsFunc(r.current, hasOwnAnnotation) {
		step.Access = append(step.Access, c.machineAccess()...)
	}
	if drains {
		step.WorkloadAccess = append(maintenance.EvictionAccess(), cluster.Nodes.Named("", "").Access("get", "update")...)
		step.WorkloadAccess = append(step.WorkloadAccess, r.verifyAccess...)
	}
	if _, inTopology := r.deployment.(topologyDeployment); inTopology {
		step.WorkloadAccess = append(step.WorkloadAccess, cluster.Nodes.Named("", "").Access("get", "patch")...)
	}
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		err := action(ctx, run)
		switch {
		case err == nil:
			return c.removeAnnotations(ctx, r.pool.Name)
		case len(r.outdated) > 0:
			// The hooks stay. Without them, Cluster API would continue and evict the pods that dormer could not move safely.
			return fmt.Errorf("%w\nThe remaining old machines of pool %s keep running. "+
				"Cluster API deletes none of them until the next apply has drained it", err, r.pool.Name)
		}
		return err
	})
}

// scaleIntoLimits scales an autoscaled pool to between its min and max size, which neither Cluster API nor the autoscaler does.
func (c *Cluster) scaleIntoLimits(ctx context.Context, run *plan.Run, r rollout, outdated []poolMachine) error {
	known := c.deploymentOf(r.pool.Name)
	if !r.to.autoscaled || known.Object == nil {
		return nil
	}
	live, err := get[liveDeployment](ctx, run.Client, known.Ref)
	replicas := r.to.clamp(live.Is.Spec.Replicas)
	if err != nil || replicas == live.Is.Spec.Replicas {
		return err
	}
	fixed := size{minSize: replicas, maxSize: replicas}
	if err := r.deployment.write(ctx, run, fixed); err != nil {
		return err
	}
	return c.runRollout(ctx, run, r, fixed, outdated)
}

// createObjects returns a step that creates objects on the management cluster, in order.
func createObjects(id string, objects []*cluster.Object) *plan.Step {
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

// deleteObjects returns a step that deletes objects on the management cluster, in reverse order.
// The list must not be empty, and must not contain an object that another tool manages.
func deleteObjects(id string, target plan.Target, description string, objects []*cluster.Object) *plan.Step {
	step := &plan.Step{ID: id, Target: target, Description: description, OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes}}
	steps.Delete(plan.New(), step, objects)
	return step
}
