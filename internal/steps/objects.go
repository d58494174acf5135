package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// Ensure makes step create or update dormer's own objects, and adds it to the plan unless they are up to date.
// It skips an object that another tool has adopted, and a shared object that follows another file. The action is applyObjects.
func (in Input) Ensure(p *plan.Plan, step *plan.Step, objects ...*cluster.Object) {
	in.EnsureDaemon(p, step, &impact.Restart{}, objects...)
}

// EnsureDaemon is Ensure for objects that include a DaemonSet.
// restart says what a change does to its pods, and is nil if they keep running.
func (in Input) EnsureDaemon(p *plan.Plan, step *plan.Step, restart *impact.Restart, objects ...*cluster.Object) {
	action := applyObjects{after: step.Action}
	step.Impact.Effect = plan.Adds
	for _, object := range objects {
		difference := plan.Change{Object: object.Ref.String(), After: cluster.YAML(object.JSON)}
		live := in.Snapshot.OwnObject(object.Ref)
		if live != nil && ownership.IsShared(object.Ref) && in.Owners.SharedBy() != "" {
			if !live.HasContentOf(object) {
				p.Notef("%s is shared by the pools of all files, and uses the settings of the oldest file (owner %s). "+
					"This file asks for other settings, which take effect only if that file has them too.", object.Ref, in.Owners.SharedBy())
			}
			continue
		}
		p.Objects = append(p.Objects, object)
		if live != nil {
			if isManagedByTool(p, live, object) || live.Satisfies(object) {
				continue
			}
			difference.Before = cluster.YAML(live.Project(object))
		}
		if object.Ref.Type == cluster.DaemonSets {
			in.assessDaemonSet(p, step, &action, object.Ref, restart)
		}
		if class, err := snapshot.Decode[nodev1.RuntimeClass](object); err == nil && object.Ref.Type == cluster.RuntimeClasses {
			step.Does = append(step.Does, impact.SetClass{Class: &class.Is})
		}
		step.Changes = append(step.Changes, difference)
		step.Access = append(step.Access, object.Ref.Access("get", "create", "patch")...)
		action.objects = append(action.objects, object)
	}
	if len(action.objects) > 0 || in.Ledger.IsUnfinished(step.ID) {
		step.Action = action
		p.Then(step)
	} else {
		p.Satisfied(step.ID)
	}
}

// isManagedByTool reports whether a tool has adopted the object. It adds a note if the tool's copy is out of date.
func isManagedByTool(p *plan.Plan, live, desired *cluster.Object) bool {
	tool, adopted := live.AdoptedBy()
	if adopted && !live.HasContentOf(desired) {
		p.Notef("%s is out of date. dormer does not change it, because %s manages it. %s", live.Ref, tool, tool.HowToRefresh())
	}
	return adopted
}

func (in Input) assessDaemonSet(p *plan.Plan, step *plan.Step, action *applyObjects, ref cluster.Ref, restart *impact.Restart) {
	live := in.Snapshot.DaemonSet(ref.Namespace, ref.Name)
	if live == nil {
		// Nodes that have joined already need its pods before they are verified.
		if nodes := ownership.PoolNodes(in.Snapshot); len(nodes) > 0 {
			down := lists.Where(nodes, snapshot.IsNotReady)
			action.rollouts = append(action.rollouts, Rollout{daemonSet: ref, unready: int32(len(down))})
		}
		return
	}
	if in.Snapshot.OwnObject(ref) == nil {
		p.Block(fmt.Sprintf("%s exists, and dormer did not create it.", ref), "Rename or delete it.")
	}
	if pods := in.Snapshot.PodsOf(live.UID); len(pods) > 0 && restart != nil {
		restart.DaemonSet = ref
		step.Does = append(step.Does, *restart)
		action.rollouts = append(action.rollouts, NewRollout(ref, pods))
	}
}

type applyObjects struct {
	objects  []*cluster.Object
	rollouts []Rollout
	after    plan.Action
}

func (a applyObjects) Do(ctx context.Context, run *plan.Run) error {
	for _, object := range a.objects {
		if err := run.Client.Apply(ctx, object); err != nil {
			return err
		}
		differs, err := run.Client.RecordAdmitted(ctx, object)
		if err != nil {
			return err
		}
		if differs {
			run.Note(object.Ref.String() +
				" differs from what dormer wrote: a webhook changed it, or someone added to it. dormer keeps that change.")
		}
	}
	for _, rollout := range a.rollouts {
		if err := rollout.Do(ctx, run); err != nil {
			return err
		}
	}
	if a.after == nil {
		return nil
	}
	return a.after.Do(ctx, run)
}

// Delete makes step delete dormer's own objects in reverse order, and adds it to the plan if there are any.
// It skips objects that a tool would create again.
func Delete(p *plan.Plan, step *plan.Step, objects []*cluster.Object) {
	objects = SkipManaged(p, objects)
	slices.Reverse(objects)
	for _, object := range objects {
		step.AddDeletion(object.Ref.String())
		step.Access = append(step.Access, object.Ref.Access("get", "delete")...)
		if object.Ref.Type == cluster.RuntimeClasses {
			step.Does = append(step.Does, impact.DeleteClass(object.Ref.Name))
		}
	}
	if len(objects) > 0 {
		step.Action = deleteObjects(objects)
		p.Then(step)
	}
}

// SkipManaged returns the objects that dormer can delete, and says where to delete the others.
func SkipManaged(p *plan.Plan, objects []*cluster.Object) (deletable []*cluster.Object) {
	var tools []cluster.Owner
	names := map[cluster.Owner][]string{}
	for _, object := range objects {
		tool, adopted := object.AdoptedBy()
		if !adopted {
			deletable = append(deletable, object)
			continue
		}
		tools = lists.AppendNew(tools, tool)
		names[tool] = append(names[tool], object.Ref.String())
	}
	for _, tool := range tools {
		p.Notef("dormer does not delete what %s manages, because that tool would create it again. "+
			"When this run is done, delete these from its source: %s.",
			tool, strings.Join(names[tool], ", "))
	}
	return deletable
}

type deleteObjects []*cluster.Object

func (objects deleteObjects) Do(ctx context.Context, run *plan.Run) error {
	for _, object := range objects {
		if err := run.Client.Delete(ctx, object.Ref, object.Meta.UID); err != nil {
			return err
		}
	}
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		for _, object := range objects {
			if live, err := run.Client.Get(ctx, object.Ref); err != nil || live != nil && live.Meta.UID == object.Meta.UID {
				return wait.For(object.Ref.String() + " to be deleted"), err
			}
		}
		return wait.Done, nil
	})
}

// DeleteNode returns the step that deletes a Node.
func DeleteNode(node *corev1.Node, needs string) *plan.Step {
	object := cluster.Wrap(cluster.Nodes, node)
	return &plan.Step{
		ID: "delete/" + node.Name, Target: plan.Target{Object: object.Ref}, Needs: []string{needs},
		Description: "Delete " + object.Ref.String(), Does: []impact.Operation{impact.RemoveNodes{node}},
		Impact: plan.Impact{Effect: plan.Deletes}, Access: object.Ref.Access("get", "delete"), Action: deleteObjects{object},
	}
}
