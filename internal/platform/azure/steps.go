package azure

import (
	"context"
	"encoding/json"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
)

// groupStep creates the templates, writes the pool at a size, and waits for its nodes.
func (k *Cluster) groupStep(id string, pool config.Pool, g group, s size, before json.RawMessage, templates []*cluster.Object) *plan.Step {
	step := creation(id, templates)
	create, difference := step.Action, plan.Change{Object: g.title(), Before: asYAML(before), After: asYAML(g.render(s))}
	if difference.Before != difference.After {
		step.Changes = append(step.Changes, difference)
	}
	step.Tracking, step.Access = plan.WhileRunning, append(step.Access, g.access()...)
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		if err := create.Do(ctx, run); err != nil {
			return err
		}
		if err := k.enterRange(ctx, run, pool, g, s); err != nil {
			return err
		}
		if err := g.write(ctx, run, s); err != nil {
			return err
		}
		return k.awaitPool(ctx, run, pool, s)
	})
	return step
}

// enterRange brings an autoscaled pool's size into its range, which neither Cluster API nor the autoscaler does.
func (k *Cluster) enterRange(ctx context.Context, run *plan.Run, pool config.Pool, g group, s size) error {
	known := groupOf(k.groups, k.Name, pool.Name)
	if !s.autoscaled || known.Object == nil {
		return nil
	}
	live, err := get[liveDeployment](ctx, run.Client, known.Ref)
	nearest := min(max(live.Is.Spec.Replicas, s.least), s.most)
	if err != nil || nearest == live.Is.Spec.Replicas {
		return err
	}
	fixed := size{least: nearest, most: nearest}
	if err := g.write(ctx, run, fixed); err != nil {
		return err
	}
	return k.awaitPool(ctx, run, pool, fixed)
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
	change.Delete(plan.New(), step, objects)
	return step
}
