package eks

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/wait"
)

// deleteGroupStep also drains those of the group's nodes that no step of p does.
func (k *Cluster) deleteGroupStep(p *plan.Plan, g group, reason string) *plan.Step {
	nodes := nodesOf(k.nodesIn(g.Pool), g.Name)
	drained := slices.DeleteFunc(snapshot.Names(nodes), func(name string) bool { return p.Step("drain/"+name) == nil })
	step := &plan.Step{
		ID: "delete/" + g.Name, Description: "Delete " + g.String() + " with its instances", Reason: reason, Impact: plan.Impact{Effect: plan.Deletes}, Access: deletesNodes,
		Changes: []plan.Change{{Object: g.title()}, {Object: "Launch template " + g.Name}},
		Does:    []impact.Operation{impact.Cordon(snapshot.Names(nodes)), impact.Drain(snapshot.Names(nodes)), impact.RemoveNodes(nodes)},
	}
	if len(drained) < len(nodes) {
		step.Access = slices.Concat(step.Access, maintenance.EvictionAccess(), cluster.Nodes.Named("", "").Access("update"))
	}
	keeps := k.mayLoseItem(g) && k.awsAuthOwner() == ""
	if keeps {
		step.Access = slices.Concat(step.Access, editsRoles)
	}
	step.Action = inAWS(func(ctx context.Context, run *plan.Run) error {
		if !keeps {
			return k.deleteGroup(ctx, run, g, drained)
		}
		if err := run.Ledger.Begin(ctx, keepStep+g.Role); err != nil {
			return err
		}
		if err := k.deleteGroup(ctx, run, g, drained); err != nil {
			return err
		}
		return k.putItemBack(ctx, run, g.Role)
	})
	return step
}

// mayLoseItem reports whether others may need the item of the group's role in aws-auth, which EKS takes out with the role's last managed group.
func (k *Cluster) mayLoseItem(g group) bool {
	roles, err := k.roleMap()
	needed := k.Cluster.AuthMode == byConfigMap || k.Entries[g.Role] == nil || k.Roles[g.Role] != nil && !k.Roles[g.Role].Own
	return g.Managed && needed && err == nil && roles.admitsWindows(k.Cluster.roleARN(g.Role))
}

// refuseLostRoles blocks a plan that would lock nodes out of the cluster, where dormer may not put their role back into aws-auth.
func (k *Cluster) refuseLostRoles(b steps.Input, p *plan.Plan, leaving []string) {
	owner, inUse := k.awsAuthOwner(), k.rolesInUse(b.Config, leaving)
	if owner == "" {
		return
	}
	goes := func(g group) bool { return p.Step("delete/"+g.Name) != nil }
	for _, role := range distinct(k.Groups, func(g group) string { return when(goes(g) && k.mayLoseItem(g), g.Role) }) {
		gets := func(step string, fits func(pool) bool) bool {
			return slices.ContainsFunc(k.pools(b.Config), func(one pool) bool { return fits(one) && one.roleName() == role && p.Step(step+one.Name) != nil })
		}
		hasEntry := k.Cluster.AuthMode != byConfigMap && (k.Entries[role] != nil || gets("access/", func(pool) bool { return true }))
		keepsGroup := slices.ContainsFunc(k.allGroups, func(g group) bool { return g.Managed && g.Role == role && !goes(g) })
		getsGroup := gets(groupStep, pool.isManaged)
		if slices.Contains(inUse, role) && !hasEntry && !keepsGroup && !getsGroup {
			p.Block(fmt.Sprintf("EKS takes the role %s out of aws-auth with its last managed group, and other nodes need it. dormer cannot put it back, since %s %s.",
				role, snapshot.AWSAuth, owner),
				"Keep a managed group with that role, or give those nodes another role. Or turn on the authentication mode API_AND_CONFIG_MAP, and then run:\n"+
					k.Cluster.createEntry(k.roleARNOf(role)))
		}
	}
}

// emptyGroup drains the group's nodes, but for those that are drained, and returns them all.
// It lists them again after each drain, since an autoscaler may answer the evicted pods with a node of this very group.
func (k *Cluster) emptyGroup(ctx context.Context, run *plan.Run, g group, drained []string) ([]corev1.Node, error) {
	for drained = slices.Clone(drained); ; {
		nodes, err := listNodes(ctx, run.Client, config.GroupLabel+"="+g.Name)
		next := first(nodes, func(node corev1.Node) bool { return !slices.Contains(drained, node.Name) })
		if next == nil {
			return nodes, err
		}
		if err := maintenance.Drain(ctx, run, k.seen, next); err != nil {
			return nil, err
		}
		drained = append(drained, next.Name)
	}
}

func (k *Cluster) deleteGroup(ctx context.Context, run *plan.Run, g group, drained []string) error {
	nodes, err := k.emptyGroup(ctx, run, g, drained)
	switch {
	case err != nil || g.isGoing():
	case g.Managed:
		err = discard(ctx, run, g.String(), k.api.EKS.DeleteNodegroup, &ekssdk.DeleteNodegroupInput{ClusterName: &k.Cluster.Name, NodegroupName: &g.Name})
	default:
		err = discard(ctx, run, g.String(), k.api.Scaling.DeleteAutoScalingGroup, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &g.Name, ForceDelete: new(true)})
	}
	if err != nil {
		return err
	}
	err = slowly(run).Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := k.reread(ctx, g)
		if live != nil && live.Status == "DELETE_FAILED" {
			return wait.Done, fmt.Errorf("EKS could not delete %s: %v. Fix that, and run the command again", g, live.Issues)
		} else if live != nil {
			return wait.For(g.String() + " to go"), err
		}
		return wait.Done, err
	})
	for _, node := range nodes {
		if err == nil {
			err = run.Client.Delete(ctx, cluster.Nodes.Named("", node.Name), node.UID)
		}
	}
	if err != nil || !slices.Contains(k.templates, template{g.mark, g.Name}) {
		return err
	}
	return k.deleteTemplate(ctx, run, g.Name)
}

func (k *Cluster) deleteTemplate(ctx context.Context, run *plan.Run, name string) error {
	return discard(ctx, run, name, k.api.EC2.DeleteLaunchTemplate, &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: &name})
}

// removeTemplates deletes those of a pool that a run left without a group, but for one that is about to get it.
func (k *Cluster) removeTemplates(p *plan.Plan, pool, keep string) {
	for _, t := range k.templates {
		if t.Pool == pool && t.name != keep && first(k.Groups, func(g group) bool { return g.Name == t.name }) == nil {
			step := &plan.Step{ID: "delete/" + t.name, Description: "Delete a launch template that no group uses", Changes: []plan.Change{{Object: "Launch template " + t.name}}}
			then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error { return k.deleteTemplate(ctx, run, t.name) })
		}
	}
}
