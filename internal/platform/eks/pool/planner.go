// Package pool plans the node pools of an EKS cluster: their groups, roles, security groups and VPC endpoints.
// It also exports them as Terraform. It decides from an inventory alone, and only the steps that it plans call AWS.
package pool

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/words"
)

// Planner plans the steps that create, change and delete pools. Each of its parts plans one kind of resource.
type Planner struct {
	planner
	Access         AccessPlanner
	Endpoints      EndpointPlanner
	Groups         GroupPlanner
	Roles          RolePlanner
	SecurityGroups SecurityGroupPlanner
}

type planner struct {
	inv    *inventory.Inventory
	aws    resource.Binder
	addons addon.List
}

// NewPlanner returns the planner for a cluster. addons are those that run on its Windows nodes.
func NewPlanner(inv *inventory.Inventory, aws resource.Binder, addons addon.List) *Planner {
	pl := planner{inv, aws, addons}
	return &Planner{pl, AccessPlanner(pl), EndpointPlanner(pl), GroupPlanner(pl), RolePlanner(pl), SecurityGroupPlanner(pl)}
}

// AccessPlanner plans the access entries and the aws-auth entries with which nodes authenticate.
type AccessPlanner planner

// EndpointPlanner plans the VPC endpoints that nodes without internet access need.
type EndpointPlanner planner

// GroupPlanner plans managed node groups and Auto Scaling groups, with their launch templates and instances.
type GroupPlanner planner

// RolePlanner plans IAM roles and instance profiles.
type RolePlanner planner

// SecurityGroupPlanner plans security groups and their rules.
type SecurityGroupPlanner planner

// PlanPools prepares each pool's network and identity, and then plans its nodes.
func (pl *Planner) PlanPools(in steps.Input, p *plan.Plan, pools []Pool) {
	var own, external []Pool
	for _, np := range pools {
		if pl.inv.ManagerOf(np.Name) == "" {
			own = append(own, np)
		} else {
			external = append(external, np)
		}
	}
	pl.Endpoints.planEndpoints(in, p, own)
	own = slices.DeleteFunc(own, func(np Pool) bool { return refusePool(p, np) })
	for _, np := range own {
		pl.SecurityGroups.planSecurityGroup(p, np)
		pl.Roles.planRole(p, np)
		pl.Access.planAccess(p, np)
	}
	for _, np := range external {
		pl.planExternal(p, np)
	}
	pl.Groups.planGroups(in, p, own, external)
}

// planExternal plans a pool that another tool created. It changes nothing in AWS.
func (pl *Planner) planExternal(p *plan.Plan, np Pool) {
	p.Satisfied(groupStep.ID(np.Name), scaleStep.ID(np.Name))
	manager := pl.inv.ManagerOf(np.Name)
	if manager != inventory.ByTerraform {
		p.Notef("%s created the node group %s, so dormer does not change it. `dormer check` checks it.",
			words.Capital(manager), np.Name)
		return
	}
	if np.isExportStale() {
		p.Notef("Terraform created pool %s, and the file or the cluster has changed since. "+
			"Run `dormer export terraform` again, and apply that.", np.Name)
	}
	if pl.inv.Cluster.AuthMode == inventory.AuthConfigMap {
		// An export never includes aws-auth, because Terraform can only own the whole ConfigMap.
		pl.Access.planAccess(p, np)
	}
}

// NoteVersionSkew notes the nodes that stay older than the control plane because no step replaces them.
func (pl *Planner) NoteVersionSkew(in steps.Input, p *plan.Plan, pools []Pool) {
	for _, np := range pools {
		switch nodes := in.NodesOf(np.Name); {
		case np.IsManual() || pl.inv.ManagerOf(np.Name) != "":
			skew.NoteKubelets(in.Snapshot, in.Config, p, nodes,
				"dormer does not replace the instances of pool "+np.Name+": give them an AMI for Kubernetes "+pl.inv.Cluster.Version+".")
		case np.EKS.OwnAMI() && p.Step(groupStep.ID(np.Name)) == nil:
			skew.NoteKubelets(in.Snapshot, in.Config, p, nodes,
				"The kubelet is part of the AMI: name one for Kubernetes "+pl.inv.Cluster.Version+" in eks.ami of pool "+np.Name+".")
		}
	}
}

// PoolChanges says what the plan's steps, or an export, do to the nodes of each Windows pool. It leaves out the pools of other tools.
func (pl *Planner) PoolChanges(in steps.Input, p *plan.Plan) []guard.PoolChange {
	var changes []guard.PoolChange
	for _, np := range List(pl.inv, in.Config) {
		if np.IsLinux() {
			continue
		}
		change := guard.PoolChange{Pool: np.Pool, Nodes: pl.inv.NodesOfPool(np.Name), Autoscaled: np.autoscaled}
		switch pl.inv.ManagerOf(np.Name) {
		case "":
			r := pl.Groups.newRollout(in, np)
			launches := p.HasStep(groupStep.ID(np.Name), scaleStep.ID(np.Name))
			change.Grows = launches && r.grows()
			change.Replaced = launches && r.replacesNodes()
			change.Maintained = r.replacesNodes() || p.HasStep(shrinkStep.ID(np.Name))
		case inventory.ByTerraform:
			change.External = true
			change.Grows = !np.IsManual() && !np.autoscaled && np.Sizes.Desired > len(change.Nodes)
			change.Replaced = np.exportReplaces()
			change.Maintained = change.Replaced
		default:
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

// RefuseRemoval blocks the removal of a pool whose role or security group is used by instances that dormer did not launch.
func (pl *Planner) RefuseRemoval(p *plan.Plan, pool string) {
	own := pl.inv.OwnSecurityGroup(pool)
	groups := lists.Distinct(pl.inv.GroupsOf(pool), func(g inventory.Group) string { return g.AutoScalingGroup })
	foreign := pl.inv.InstancesWhere(func(i inventory.Instance) bool {
		uses := own != nil && slices.Contains(i.SecurityGroups, own.ID) || pl.inv.RoleOf(i) == pl.inv.Cluster.NameFor(pool)
		return uses && !i.Terminating && !slices.Contains(groups, i.Group)
	})
	if ids := inventory.InstanceIDs(foreign); len(ids) > 0 {
		p.Block(fmt.Sprintf("The role or security group of pool %s is in use by %s, which dormer did not launch.", pool, words.List(ids)),
			"Drain each with `dormer remove --host INSTANCE`, and then terminate them:\n"+pl.inv.Cluster.TerminateCommand(ids...))
	}
}

// RequireTerraformChange blocks the plan until the user has made a change in the tool that
// manages the resource, which would otherwise undo it.
func RequireTerraformChange(p *plan.Plan, problem, terraform string) {
	p.Blockers = append(p.Blockers,
		plan.Blocker{Problem: problem, Fix: "Make the change there, and run dormer again. In Terraform:\n\n" + terraform, Owned: true})
}
