package pool

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

var deletesNodes = cluster.Nodes.Named("", "").Access("get", "list", "delete")

// DeleteGroupStep returns the step that deletes a group. It also drains the nodes that no step of p drains.
func (pl GroupPlanner) DeleteGroupStep(p *plan.Plan, g inventory.Group, reason string) *plan.Step {
	nodes := inventory.NodesOfGroup(pl.inv.NodesOfPool(g.Pool), g.Name)
	names := snapshot.Names(nodes)
	drained := lists.Where(names, func(name string) bool { return maintenance.HasDrain(p, name) })
	step := &plan.Step{
		ID: DeleteStep.ID(g.Name), Target: plan.Target{Pool: g.Pool},
		Description: "Delete " + g.String() + " with its instances",
		Reason:      reason, Impact: plan.Impact{Effect: plan.Deletes}, Access: deletesNodes,
		Changes: []plan.Change{{Object: g.Title()}, {Object: "Launch template " + g.Name}},
		Does:    []impact.Operation{impact.Cordon(names), impact.Drain(names), impact.RemoveNodes(nodes)},
	}
	if len(drained) < len(nodes) {
		step.Access = slices.Concat(step.Access, maintenance.EvictionAccess(), cluster.Nodes.Named("", "").Access("update"))
	}
	restoresMapping := mayLoseMapping(pl.inv, g) && pl.inv.AWSAuthOwner() == ""
	if restoresMapping {
		step.Access = slices.Concat(step.Access, editsRoles)
	}
	step.Action = pl.aws.Bind(func(ctx context.Context, run resource.Run) error {
		if !restoresMapping {
			return pl.deleteGroup(ctx, run, g, drained)
		}
		if err := run.Ledger.Begin(ctx, keepAccessStep.ID(g.Role)); err != nil {
			return err
		}
		if err := pl.deleteGroup(ctx, run, g, drained); err != nil {
			return err
		}
		return restoreMapping(ctx, run, pl.inv, g.Role)
	})
	return step
}

// emptyGroup drains the group's nodes, except for those that are already drained, and returns them all.
// It lists them again after each drain, because an autoscaler may add a node to this same group for the evicted pods.
func emptyGroup(ctx context.Context, run *plan.Run, seen *snapshot.Snapshot, g inventory.Group, drained []string) ([]corev1.Node, error) {
	for drained = slices.Clone(drained); ; {
		nodes, err := listNodes(ctx, run.Client, config.GroupLabel+"="+g.Name)
		next := lists.Find(nodes, func(node *corev1.Node) bool { return !slices.Contains(drained, node.Name) })
		if next == nil {
			return nodes, err
		}
		if err := maintenance.Drain(ctx, run, seen, next); err != nil {
			return nil, err
		}
		drained = append(drained, next.Name)
	}
}

func (pl GroupPlanner) deleteGroup(ctx context.Context, run resource.Run, g inventory.Group, drained []string) error {
	nodes, err := emptyGroup(ctx, run.Run, pl.inv.Snapshot, g, drained)
	if err == nil {
		err = resource.LiveGroup{Group: g, Cluster: pl.inv.Cluster}.Delete(ctx, run)
	}
	for _, node := range nodes {
		if err == nil {
			err = run.Client.Delete(ctx, cluster.Nodes.Named("", node.Name), node.UID)
		}
	}
	if err != nil || !hasTemplate(pl.inv, g) {
		return err
	}
	return resource.DeleteTemplate(ctx, run, g.Name)
}

// RemoveTemplates deletes the pool's launch templates that have no group, except for keep, whose group is about to be created.
func (pl GroupPlanner) RemoveTemplates(p *plan.Plan, pool, keep string) {
	for _, t := range pl.inv.Templates {
		if t.Pool == pool && t.Name != keep && groupNamed(pl.inv.Groups, t.Name) == nil {
			step := &plan.Step{
				ID: DeleteStep.ID(t.Name), Housekeeping: true, Description: "Delete an unused launch template",
				Changes: []plan.Change{{Object: "Launch template " + t.Name}},
			}
			pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
				return resource.DeleteTemplate(ctx, run, t.Name)
			})
		}
	}
}

// RemoveNode removes a drained node, unless it is deleted with its group.
// If the instance is running and dormer did not launch it, it plans nothing and returns the instance.
func (pl GroupPlanner) RemoveNode(p *plan.Plan, node *corev1.Node, drained string, wholePool bool) *inventory.Instance {
	instance := lists.Find(pl.inv.Instances, func(i *inventory.Instance) bool { return i.Node == node.Name })
	g := lists.Find(pl.inv.Groups, func(g *inventory.Group) bool { return g.Own && g.Name == node.Labels[config.GroupLabel] })
	switch {
	case g != nil && wholePool:
	case g != nil && instance != nil && instance.Group == g.AutoScalingGroup:
		p.Add(&plan.Step{
			ID: DeleteStep.ID(node.Name), Target: plan.Target{Object: cluster.Nodes.Named("", node.Name), Pool: g.Pool},
			Needs: []string{drained}, Description: "Terminate the instance " + instance.ID + ", and delete its Node",
			Reason: "Its Auto Scaling group launches a replacement. For fewer nodes, lower eks.size and apply.",
			Impact: plan.Impact{Effect: plan.Deletes}, Access: deletesNodes,
			Does: []impact.Operation{impact.RemoveNodes{node}, impact.Replacement(pl.inv.Snapshot, node)},
			Action: pl.aws.Bind(func(ctx context.Context, run resource.Run) error {
				return terminate(ctx, run, pl.inv, []inventory.Instance{*instance}, false)
			}),
		})
	case instance != nil && !instance.Terminating && !wholePool:
		return instance
	default:
		p.Add(steps.DeleteNode(node, drained))
	}
	return nil
}

// DeleteOnceTerminated keeps each Node while its instance exists, because a kubelet whose Node
// is deleted registers again without the cordon. These steps come last, so that their failure stops no other step.
func (pl GroupPlanner) DeleteOnceTerminated(p *plan.Plan, instances []inventory.Instance, drained map[string]string) {
	ids := inventory.InstanceIDs(instances)
	others := p.Leaves()
	for _, instance := range instances {
		step := steps.DeleteNode(pl.inv.Snapshot.Node(instance.Node), drained[instance.Node])
		step.Needs = lists.SortedSet(slices.Concat(step.Needs, others))
		step.Description += ", if its instance is terminated"
		step.Reason = "dormer did not launch " + instance.ID +
			", and does not terminate it. While it exists, the Node stays cordoned and the run stops here. " +
			"After the drain, run: " + pl.inv.Cluster.TerminateCommand(instance.ID)
		deleteNode := step.Action
		step.Action = pl.aws.Bind(func(ctx context.Context, run resource.Run) error {
			all, err := inventory.DescribeLiveInstances(ctx, run.AWS, pl.inv.Cluster)
			if err != nil {
				return err
			}
			left := lists.Distinct(all, func(i inventory.VPCDependency) string { return words.If(slices.Contains(ids, i.Instance), i.Instance) })
			if slices.Contains(left, instance.ID) {
				return fmt.Errorf("%s is drained and stays cordoned, because dormer did not launch its instance. "+
					"EKS deletes the Node once you have run: %s",
					instance.Node, pl.inv.Cluster.TerminateCommand(left...))
			}
			return deleteNode.Do(ctx, run.Run)
		})
		p.Add(step)
	}
}
