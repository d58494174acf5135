package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const (
	// mappingEntry is the kind of ledger entry for a mapping that dormer added to aws-auth for the user's own role.
	mappingEntry plan.StepKind = "aws-auth"
	// keepAccessStep stays unfinished while EKS may have removed a role's mapping from aws-auth.
	keepAccessStep plan.StepKind = "keep-access"
	whyMapped                    = "kube-proxy on Windows authenticates as its node. " +
		"If the role were mapped for Linux, the node would be Ready but have no Services and no DNS."
	useDedicatedRole = "Remove eks.role so that dormer creates a role, or name a role that only Windows nodes use."
)

var editsRoles = snapshot.AWSAuth.Access("get", "create", "patch")

// mappingsField names the role mappings of aws-auth in a plan.
var mappingsField = snapshot.AWSAuth.String() + ", data." + inventory.RolesKey

func refuseRoleMap(p *plan.Plan, unreadable error) {
	p.Block(words.Sentence(unreadable.Error()),
		"dormer does not edit a ConfigMap that it cannot parse. Fix it: "+snapshot.AWSAuth.Kubectl("edit"))
}

// planAccess maps the pool's role for Windows nodes. It runs before the node group is created, because EKS might otherwise map it as Linux.
func (pl AccessPlanner) planAccess(p *plan.Plan, np Pool) {
	if np.IsLinux() {
		// EKS maps the role of a managed Linux node group correctly by itself.
		return
	}
	name := np.roleName()
	arn := pl.inv.Cluster.RoleARN(name)
	id := accessStep.ID(np.Name)
	roles, err := pl.inv.RoleMap()
	if err != nil && (pl.inv.Cluster.AuthMode == inventory.AuthConfigMap || np.EKS.Role != "") {
		refuseRoleMap(p, err)
		return
	}
	p.Satisfied(id)
	linux := pl.inv.LinuxNodesWithRole(name)
	if len(linux) > 0 {
		p.Block(fmt.Sprintf("Pool %s: the Linux node %s has the role %s too, and a role can be mapped for only one operating system.",
			np.Name, linux[0].Node, name), useDedicatedRole)
		return
	}
	if np.EKS.Role != "" && pl.inv.AccessEntries[name] == nil && roles.Find(arn) != nil && !roles.MapsAsWindows(arn) {
		p.Block(fmt.Sprintf("Pool %s: aws-auth already maps %s, but not as a Windows node.", np.Name, arn), useDedicatedRole)
		return
	}
	step := &plan.Step{ID: id, Description: "Let the nodes of pool " + np.Name + " join the cluster as Windows nodes", Reason: whyMapped}
	switch owner := pl.inv.AWSAuthOwner(); {
	case pl.inv.Cluster.AuthMode != inventory.AuthConfigMap:
		pl.planEntry(p, np, step)
	case roles.MapsAsWindows(arn):
	case owner != "":
		RequireTerraformChange(p,
			fmt.Sprintf("%s has no mapping for the role of pool %s, and %s.", snapshot.AWSAuth, np.Name, owner), fmt.Sprintf(
				"# Add this entry to the list that becomes mapRoles.\n{\n  rolearn  = %q\n  username = %q\n"+
					"  groups   = [\"system:bootstrappers\", \"system:nodes\", %q]\n}", arn, inventory.NodeUser, inventory.KubeProxyGroup))
	default:
		step.Reason += " The other mappings are not changed."
		step.Changes = []plan.Change{{Object: mappingsField, After: inventory.WindowsMapping(arn)}}
		step.Access = editsRoles
		pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run resource.Run) error {
			if np.EKS.Role != "" {
				change := plan.ExternalChange{Step: mappingEntry.ID(name), Object: mappingPrefix + arn + mappingSuffix}
				if err := run.Ledger.RecordExternal(ctx, change); err != nil {
					return err
				}
			}
			return resource.MapRole(ctx, run.Client, arn)
		})
	}
}

// refuseLinuxMapping blocks a new node group whose role EKS would map as Linux, if dormer may not correct that.
func refuseLinuxMapping(p *plan.Plan, r rollout) {
	if !r.inv.NeedsStockImage() || !r.isNew || !r.isManaged() || r.isStock() || r.IsLinux() {
		return
	}
	p.Block(fmt.Sprintf("Pool %s: for a managed node group with a custom AMI, EKS maps the role as Linux, "+
		"and its nodes lose Services and DNS. dormer cannot correct that, because %s %s.", r.Name, snapshot.AWSAuth, r.inv.AWSAuthOwner()),
		"Remove the AMI ID, reservedMemory and maxPods, so that EKS chooses the AMI. Or set eks.group to "+config.SelfManaged+
			", or turn on the authentication mode API_AND_CONFIG_MAP.")
}

func restoreMapping(ctx context.Context, run resource.Run, inv *inventory.Inventory, role string) error {
	if err := resource.MapRole(ctx, run.Client, inv.Cluster.RoleARN(role)); err != nil {
		return err
	}
	return run.Ledger.Finish(ctx, keepAccessStep.ID(role))
}

// PlanLostMappings restores the mappings that EKS removed from aws-auth during an interrupted deletion of a node group.
func (pl AccessPlanner) PlanLostMappings(in steps.Input, p *plan.Plan) {
	for _, role := range in.Ledger.UnfinishedSubjects(keepAccessStep) {
		step := &plan.Step{
			ID: keepAccessStep.ID(role), Description: "Make sure that aws-auth still maps the role " + role,
			Reason: "EKS removes a role's mapping when its last managed node group is deleted.", Access: editsRoles,
		}
		pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, run resource.Run) error {
			return restoreMapping(ctx, run, pl.inv, role)
		})
	}
}

// PlanDisown finishes a write to aws-auth that was interrupted before dormer had removed itself from managedFields.
// The mappings are correct by then, so no other step would do it.
func (pl AccessPlanner) PlanDisown(p *plan.Plan) {
	isDormer := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.Manager }
	if pl.inv.AWSAuth == nil || !slices.ContainsFunc(pl.inv.AWSAuth.Meta.ManagedFields, isDormer) {
		return
	}
	step := &plan.Step{
		ID: "release/aws-auth", Description: "Remove dormer from the managedFields of " + snapshot.AWSAuth.String(),
		Reason: "An earlier run was interrupted. Until this is done, a server-side apply of the ConfigMap can conflict with dormer.",
		Access: snapshot.AWSAuth.Access("get", "patch"),
	}
	pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, run resource.Run) error {
		return run.Client.Disown(ctx, snapshot.AWSAuth)
	})
}

func (pl AccessPlanner) planEntry(p *plan.Plan, np Pool, step *plan.Step) {
	name := np.roleName()
	arn := pl.inv.RoleARNOf(name)
	old := pl.inv.AccessEntries[name]
	shown := plan.Change{Object: "Access entry " + arn, After: "type " + inventory.WindowsEntryType}
	switch {
	case old == nil:
	case old.Type == inventory.WindowsEntryType && pl.inv.Roles[name] != nil && !old.Predates(pl.inv.Roles[name]):
		return
	case np.EKS.Role != "" && !old.Own && old.Type != inventory.WindowsEntryType:
		p.Block(fmt.Sprintf("Pool %s: %s has an access entry of type %s, and an entry's type cannot change.", np.Name, name, old.Type),
			useDedicatedRole)
		return
	case np.EKS.Role != "" && !old.Own:
		p.Block(fmt.Sprintf("Pool %s: the access entry of %s was created for an earlier role with that name, and no longer works.",
			np.Name, name), pl.inv.Cluster.RecreateEntryCommand(old.Principal))
		return
	default:
		shown.Before = "type " + old.Type + ", made for another role or system"
	}
	step.Changes = []plan.Change{shown}
	pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run resource.Run) error {
		if old != nil {
			if err := resource.DeleteAccessEntry(ctx, run, pl.inv.Cluster, old); err != nil {
				return err
			}
		}
		return resource.AccessEntry{Cluster: pl.inv.Cluster.Name, Role: arn, Tags: np.tags}.Create(ctx, run)
	})
}

// RemoveAccess unmaps the roles that dormer created for the pools.
// It also unmaps the user's roles that it mapped and nothing needs any more.
func (pl AccessPlanner) RemoveAccess(in steps.Input, p *plan.Plan, leaving []string) {
	mapped := map[string]bool{}
	ownRoles := lists.Map(leaving, pl.inv.Cluster.NameFor)
	for _, name := range ownRoles {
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
			pl.removeMapping(in, p, name, slices.Contains(ownRoles, name))
		}
	}
}

// rolesInUse names the roles of the pools, groups and nodes that stay.
func (pl AccessPlanner) rolesInUse(c *config.Config, leaving []string) (names []string) {
	add := func(pool, role string) {
		if !slices.Contains(leaving, pool) {
			names = append(names, role)
		}
	}
	for _, np := range List(pl.inv, c) {
		add(np.Name, np.roleName())
	}
	for _, p := range pl.inv.Profiles {
		if p.Own {
			add(p.Pool, p.Role)
		}
	}
	for _, g := range pl.inv.Groups {
		add(g.Pool, g.Role)
	}
	for _, i := range pl.inv.Instances {
		if node := pl.inv.Snapshot.Node(i.Node); node != nil {
			add(node.Labels[config.PoolLabel], pl.inv.RoleOf(i))
		}
	}
	return names
}

func (pl AccessPlanner) removeMapping(in steps.Input, p *plan.Plan, name string, ownRole bool) {
	arn := pl.inv.Cluster.RoleARN(name)
	e := pl.inv.AccessEntries[name]
	step := &plan.Step{ID: "delete/access/" + name, Description: "Revoke cluster access for the role " + name}
	if e != nil && (e.Own || ownRole) {
		step.AddDeletion("Access entry " + e.Principal)
	} else {
		e = nil
	}
	_, recorded := in.Ledger.ExternalChangeOf(mappingEntry.ID(name))
	roles, err := pl.inv.RoleMap()
	unmap := (ownRole || recorded) && err == nil && (roles.Find(arn) != nil || in.Ledger.IsUnfinished(keepAccessStep.ID(name)))
	if owner := pl.inv.AWSAuthOwner(); unmap && owner != "" {
		p.Notef("%s %s, so remove the mapping for %s there.", snapshot.AWSAuth, owner, arn)
		unmap = false
	} else if unmap {
		step.Changes = append(step.Changes, plan.Change{Object: mappingsField, Before: inventory.WindowsMapping(arn)})
		step.Access = editsRoles
	} else if err != nil && pl.inv.Cluster.AuthMode == inventory.AuthConfigMap {
		refuseRoleMap(p, err)
	}
	if len(step.Changes) == 0 && !recorded {
		return
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) (err error) {
		if e != nil {
			err = resource.DeleteAccessEntry(ctx, run, pl.inv.Cluster, e)
		}
		if err == nil && unmap {
			err = resource.UnmapRole(ctx, run.Client, arn)
		}
		if err != nil {
			return err
		}
		return run.Ledger.Delete(ctx, mappingEntry.ID(name))
	})
}

// These enclose the role's ARN in the object of a ledger entry. They are part of the stored format.
const mappingPrefix, mappingSuffix = "the item for ", " in aws-auth"

// MappedRole returns the role's name if the ledger entry records a mapping that dormer added to aws-auth.
func MappedRole(change plan.ExternalChange) (name string, isMapping bool) {
	name = inventory.LastPart(strings.TrimSuffix(strings.TrimPrefix(change.Object, mappingPrefix), mappingSuffix))
	return name, change.Step == mappingEntry.ID(name)
}

// mayLoseMapping reports whether deleting the group may remove a mapping that other nodes need.
// EKS removes it from aws-auth with the role's last managed node group.
func mayLoseMapping(inv *inventory.Inventory, g inventory.Group) bool {
	roles, err := inv.RoleMap()
	isUsersRole := inv.Roles[g.Role] != nil && !inv.Roles[g.Role].Own
	needed := inv.Cluster.AuthMode == inventory.AuthConfigMap || inv.AccessEntries[g.Role] == nil || isUsersRole
	return g.Managed && needed && err == nil && roles.MapsAsWindows(inv.Cluster.RoleARN(g.Role))
}

// RefuseLostRoles blocks a plan that would lock nodes out of the cluster, if dormer may not restore their role's mapping in aws-auth.
func (pl AccessPlanner) RefuseLostRoles(in steps.Input, p *plan.Plan, leaving []string) {
	owner := pl.inv.AWSAuthOwner()
	if owner == "" {
		return
	}
	inUse := pl.rolesInUse(in.Config, leaving)
	isDeleted := func(g inventory.Group) bool { return p.Step(DeleteStep.ID(g.Name)) != nil }
	atRisk := lists.Distinct(pl.inv.Groups, func(g inventory.Group) string {
		return words.If(isDeleted(g) && mayLoseMapping(pl.inv, g), g.Role)
	})
	for _, role := range atRisk {
		pools := lists.Where(List(pl.inv, in.Config), func(np Pool) bool { return np.roleName() == role })
		getsEntry := slices.ContainsFunc(pools, func(np Pool) bool { return p.HasStep(accessStep.ID(np.Name)) })
		hasEntry := pl.inv.Cluster.AuthMode != inventory.AuthConfigMap && (pl.inv.AccessEntries[role] != nil || getsEntry)
		keepsGroup := slices.ContainsFunc(pl.inv.AllGroups, func(g inventory.Group) bool { return g.Managed && g.Role == role && !isDeleted(g) })
		getsGroup := slices.ContainsFunc(pools, func(np Pool) bool { return np.isManaged() && p.HasStep(groupStep.ID(np.Name)) })
		if slices.Contains(inUse, role) && !hasEntry && !keepsGroup && !getsGroup {
			p.Block(fmt.Sprintf("EKS removes the role %s from aws-auth with its last managed node group, and other nodes need it. "+
				"dormer cannot restore it, because %s %s.", role, snapshot.AWSAuth, owner),
				"Keep a managed node group with that role, or give those nodes another role. "+
					"Or turn on the authentication mode API_AND_CONFIG_MAP, and then run:\n"+
					pl.inv.Cluster.CreateEntryCommand(pl.inv.RoleARNOf(role)))
		}
	}
}
