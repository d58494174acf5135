package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const (
	// itemEntry is the ledger's name for an item of aws-auth that dormer added for a role of the user's.
	itemEntry plan.StepKind = "aws-auth"
	// keepStep is unfinished for a role while EKS may have dropped its item.
	keepStep         plan.StepKind = "keep-access"
	whyMapped                      = "A Windows node's kube-proxy signs in as the node. Mapped as Linux, the node would be Ready with no Services and no DNS."
	useDedicatedRole               = "Leave eks.role out for a role of dormer's own, or name one that only Windows nodes use."
)

var editsRoles = snapshot.AWSAuth.Access("get", "create", "patch")

func refuseRoleMap(p *plan.Plan, unreadable error) {
	p.Block(words.Sentence(unreadable.Error()), "dormer does not touch a map that it cannot read. Mend it: "+snapshot.AWSAuth.Kubectl("edit"))
}

// planAccess maps the pool's role as that of Windows nodes. It comes before the group, for which EKS might map it as Linux.
func (pl AccessPlanner) planAccess(p *plan.Plan, np Pool) {
	if np.IsLinux() {
		// EKS maps the role of a managed Linux group rightly by itself.
		return
	}
	name := np.roleName()
	arn, id := pl.inv.Cluster.RoleARN(name), accessStep.ID(np.Name)
	roles, err := pl.inv.RoleMap()
	if err != nil && (pl.inv.Cluster.AuthMode == inventory.AuthConfigMap || np.EKS.Role != "") {
		refuseRoleMap(p, err)
		return
	}
	p.Satisfied(id)
	if linux := pl.inv.InstancesWhere(func(i inventory.Instance) bool { return inventory.IsLinuxNode(i) && pl.inv.RoleOf(i) == name }); len(linux) > 0 {
		p.Block(fmt.Sprintf("Pool %s: the Linux node %s has the role %s too, and a role is mapped for one system only.", np.Name, linux[0].Node, name), useDedicatedRole)
		return
	} else if np.EKS.Role != "" && pl.inv.AccessEntries[name] == nil && roles.Find(arn) != nil && !roles.MapsAsWindows(arn) {
		p.Block(fmt.Sprintf("Pool %s: aws-auth maps %s already, and not as a Windows node.", np.Name, arn), useDedicatedRole)
		return
	}
	step := &plan.Step{ID: id, Description: "Let the nodes of pool " + np.Name + " into the cluster as Windows nodes", Reason: whyMapped}
	switch owner := pl.inv.AWSAuthOwner(); {
	case pl.inv.Cluster.AuthMode != inventory.AuthConfigMap:
		pl.planEntry(p, np, step)
	case roles.MapsAsWindows(arn):
	case owner != "":
		RequireTerraformChange(p, fmt.Sprintf("%s has no item for the role of pool %s, and %s.", snapshot.AWSAuth, np.Name, owner), fmt.Sprintf(
			"# One more item in the list that becomes mapRoles.\n{\n  rolearn  = %q\n  username = %q\n  groups   = [\"system:bootstrappers\", \"system:nodes\", %q]\n}", arn, inventory.NodeUser, inventory.KubeProxyGroup))
	default:
		step.Reason += " Every other item stays as it is."
		step.Changes, step.Access = []plan.Change{{Object: snapshot.AWSAuth.String() + ", data." + inventory.RolesKey, After: inventory.WindowsMapping(arn)}}, editsRoles
		pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run, _ *awsapi.Client) error {
			if np.EKS.Role != "" {
				if err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: itemEntry.ID(name), Object: mappingPrefix + arn + mappingSuffix}); err != nil {
					return err
				}
			}
			return resource.MapRole(ctx, run.Client, arn)
		})
	}
}

// refuseLinuxMapping blocks a new group for which EKS would map the role as Linux, where dormer may not correct that.
func refuseLinuxMapping(p *plan.Plan, r rollout) {
	owner := r.inv.AWSAuthOwner()
	if r.inv.Cluster.AuthMode != inventory.AuthConfigMap || owner == "" || !r.isNew || !r.isManaged() || r.isStock() || r.IsLinux() {
		return
	}
	p.Block(fmt.Sprintf("Pool %s: for a managed group with a named image, EKS maps the role as Linux, and its nodes lose Services and DNS. "+
		"dormer cannot correct that, since %s %s.", r.Name, snapshot.AWSAuth, owner),
		"Leave out the image ID, reservedMemory and maxPods, so that EKS picks the image. Or set eks.group to "+config.SelfManaged+
			", or turn on the authentication mode API_AND_CONFIG_MAP.")
}

func restoreMapping(ctx context.Context, run *plan.Run, inv *inventory.Inventory, role string) error {
	if err := resource.MapRole(ctx, run.Client, inv.Cluster.RoleARN(role)); err != nil {
		return err
	}
	return run.Ledger.Finish(ctx, keepStep.ID(role))
}

// PlanLostMappings mends what EKS dropped from aws-auth after a run that deleted a group was cut off.
func (pl AccessPlanner) PlanLostMappings(in steps.Input, p *plan.Plan) {
	for _, role := range in.Ledger.UnfinishedSubjects(keepStep) {
		step := &plan.Step{ID: keepStep.ID(role), Description: "See that aws-auth still maps the role " + role, Reason: "EKS drops a role's item with its last managed group.", Access: editsRoles}
		pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run, _ *awsapi.Client) error {
			return restoreMapping(ctx, run, pl.inv, role)
		})
	}
}

// PlanRelease finishes a write to aws-auth that was cut off before dormer had taken itself out of managedFields.
// The items are right by then, so no other step would.
func (pl AccessPlanner) PlanRelease(p *plan.Plan) {
	isDormer := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.Manager }
	if pl.inv.AWSAuth == nil || !slices.ContainsFunc(pl.inv.AWSAuth.Meta.ManagedFields, isDormer) {
		return
	}
	step := &plan.Step{
		ID: "release/aws-auth", Description: "Take dormer out of the managedFields of " + snapshot.AWSAuth.String(),
		Reason: "An earlier run was cut off. Until this is done, a server-side apply of the ConfigMap can conflict with dormer.",
		Access: snapshot.AWSAuth.Access("get", "patch"),
	}
	pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run, _ *awsapi.Client) error {
		return run.Client.Disown(ctx, snapshot.AWSAuth)
	})
}

func (pl AccessPlanner) planEntry(p *plan.Plan, np Pool, step *plan.Step) {
	name := np.roleName()
	arn, old := pl.inv.RoleARNOf(name), pl.inv.AccessEntries[name]
	shown := plan.Change{Object: "Access entry " + arn, After: "type " + inventory.WindowsEntryType}
	switch {
	case old == nil:
	case old.Type == inventory.WindowsEntryType && pl.inv.Roles[name] != nil && !old.Predates(pl.inv.Roles[name]):
		return
	case np.EKS.Role != "" && !old.Own && old.Type != inventory.WindowsEntryType:
		p.Block(fmt.Sprintf("Pool %s: %s has an access entry of type %s, and an entry's type cannot change.", np.Name, name, old.Type), useDedicatedRole)
		return
	case np.EKS.Role != "" && !old.Own:
		p.Block(fmt.Sprintf("Pool %s: the access entry of %s was made for an earlier role of that name, and admits no one.", np.Name, name), pl.inv.Cluster.RecreateEntryCommand(old.Principal))
		return
	default:
		shown.Before = "type " + old.Type + ", made for another role or system"
	}
	step.Changes = []plan.Change{shown}
	pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
		if old != nil {
			if err := resource.DeleteAccessEntry(ctx, run, api, pl.inv.Cluster, old); err != nil {
				return err
			}
		}
		return resource.AccessEntry{Cluster: pl.inv.Cluster.Name, Role: arn, Tags: np.tags}.Create(ctx, run, api)
	})
}

// RemoveAccess unmaps the roles that dormer made for the pools, and those of the user's that it mapped and nothing needs any more.
func (pl AccessPlanner) RemoveAccess(in steps.Input, p *plan.Plan, leaving []string) {
	mapped := map[string]bool{}
	for _, pool := range leaving {
		name := pl.inv.Cluster.NameFor(pool)
		mapped[name] = pl.inv.Roles[name] == nil || pl.inv.Roles[name].Own
	}
	for name, e := range pl.inv.AccessEntries {
		stays := !slices.Contains(leaving, e.Pool) && slices.Contains(pl.inv.PoolNames(in.Config), e.Pool)
		mapped[name] = mapped[name] || e.Own && !stays && (pl.inv.Roles[name] == nil || !pl.inv.Roles[name].Own)
	}
	for _, change := range in.Ledger.External {
		if name, isMapping := MappedRole(change); isMapping {
			mapped[name] = true
		}
	}
	needed := pl.rolesInUse(in.Config, leaving)
	for _, name := range slices.Sorted(maps.Keys(mapped)) {
		if mapped[name] && !slices.Contains(needed, name) {
			pl.removeMapping(in, p, name, slices.ContainsFunc(leaving, func(pool string) bool { return pl.inv.Cluster.NameFor(pool) == name }))
		}
	}
}

// rolesInUse names the roles of the pools, groups and nodes that stay.
func (pl AccessPlanner) rolesInUse(c *config.Config, leaving []string) (names []string) {
	for _, np := range List(pl.inv, c) {
		if !slices.Contains(leaving, np.Name) {
			names = append(names, np.roleName())
		}
	}
	for _, p := range pl.inv.Profiles {
		if p.Own && !slices.Contains(leaving, p.Pool) {
			names = append(names, p.Role)
		}
	}
	for _, g := range pl.inv.Groups {
		if !slices.Contains(leaving, g.Pool) {
			names = append(names, g.Role)
		}
	}
	for _, i := range pl.inv.Instances {
		if node := pl.inv.Snapshot.Node(i.Node); node != nil && !slices.Contains(leaving, node.Labels[config.PoolLabel]) {
			names = append(names, pl.inv.RoleOf(i))
		}
	}
	return names
}

func (pl AccessPlanner) removeMapping(in steps.Input, p *plan.Plan, name string, ownRole bool) {
	arn, e := pl.inv.Cluster.RoleARN(name), pl.inv.AccessEntries[name]
	step := &plan.Step{ID: "delete/access/" + name, Description: "Take the role " + name + " out of the cluster"}
	if e != nil && (e.Own || ownRole) {
		step.Changes = append(step.Changes, plan.Change{Object: "Access entry " + e.Principal})
	} else {
		e = nil
	}
	_, entered := in.Ledger.ExternalChangeOf(itemEntry.ID(name))
	roles, err := pl.inv.RoleMap()
	unmap := (ownRole || entered) && err == nil && (roles.Find(arn) != nil || in.Ledger.IsUnfinished(keepStep.ID(name)))
	if owner := pl.inv.AWSAuthOwner(); unmap && owner != "" {
		p.Note(fmt.Sprintf("%s %s, so take the item for %s out there.", snapshot.AWSAuth, owner, arn))
		unmap = false
	} else if unmap {
		step.Changes, step.Access = append(step.Changes, plan.Change{Object: snapshot.AWSAuth.String() + ", data." + inventory.RolesKey, Before: inventory.WindowsMapping(arn)}), editsRoles
	} else if err != nil && pl.inv.Cluster.AuthMode == inventory.AuthConfigMap {
		refuseRoleMap(p, err)
	}
	if len(step.Changes) == 0 && !entered {
		return
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run, api *awsapi.Client) (err error) {
		if e != nil {
			err = resource.DeleteAccessEntry(ctx, run, api, pl.inv.Cluster, e)
		}
		if err == nil && unmap {
			err = resource.UnmapRole(ctx, run.Client, arn)
		}
		if err != nil {
			return err
		}
		return run.Ledger.Delete(ctx, itemEntry.ID(name))
	})
}

// These enclose the role's ARN in the object of a ledger entry. They are part of the stored format.
const mappingPrefix, mappingSuffix = "the item for ", " in aws-auth"

// MappedRole returns the role's name if the ledger entry records a mapping that dormer added to aws-auth.
func MappedRole(change plan.ExternalChange) (name string, isMapping bool) {
	name = inventory.LastPart(strings.TrimSuffix(strings.TrimPrefix(change.Object, mappingPrefix), mappingSuffix))
	return name, change.Step == itemEntry.ID(name)
}

// mayLoseMapping reports whether others may need the item of the group's role in aws-auth, which EKS takes out with the role's last managed group.
func mayLoseMapping(inv *inventory.Inventory, g inventory.Group) bool {
	roles, err := inv.RoleMap()
	needed := inv.Cluster.AuthMode == inventory.AuthConfigMap || inv.AccessEntries[g.Role] == nil || inv.Roles[g.Role] != nil && !inv.Roles[g.Role].Own
	return g.Managed && needed && err == nil && roles.MapsAsWindows(inv.Cluster.RoleARN(g.Role))
}

// RefuseLostRoles blocks a plan that would lock nodes out of the cluster, where dormer may not put their role back into aws-auth.
func (pl AccessPlanner) RefuseLostRoles(in steps.Input, p *plan.Plan, leaving []string) {
	owner, inUse := pl.inv.AWSAuthOwner(), pl.rolesInUse(in.Config, leaving)
	if owner == "" {
		return
	}
	goes := func(g inventory.Group) bool { return p.Step(DeleteStep.ID(g.Name)) != nil }
	for _, role := range pick.Distinct(pl.inv.Groups, func(g inventory.Group) string { return pick.If(goes(g) && mayLoseMapping(pl.inv, g), g.Role) }) {
		gets := func(kind plan.StepKind, fits func(Pool) bool) bool {
			return slices.ContainsFunc(List(pl.inv, in.Config), func(np Pool) bool { return fits(np) && np.roleName() == role && p.HasStep(kind.ID(np.Name)) })
		}
		hasEntry := pl.inv.Cluster.AuthMode != inventory.AuthConfigMap && (pl.inv.AccessEntries[role] != nil || gets(accessStep, func(Pool) bool { return true }))
		keepsGroup := slices.ContainsFunc(pl.inv.AllGroups, func(g inventory.Group) bool { return g.Managed && g.Role == role && !goes(g) })
		getsGroup := gets(groupStep, Pool.isManaged)
		if slices.Contains(inUse, role) && !hasEntry && !keepsGroup && !getsGroup {
			p.Block(fmt.Sprintf("EKS takes the role %s out of aws-auth with its last managed group, and other nodes need it. dormer cannot put it back, since %s %s.",
				role, snapshot.AWSAuth, owner),
				"Keep a managed group with that role, or give those nodes another role. Or turn on the authentication mode API_AND_CONFIG_MAP, and then run:\n"+
					pl.inv.Cluster.CreateEntryCommand(pl.inv.RoleARNOf(role)))
		}
	}
}
