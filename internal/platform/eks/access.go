package eks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const (
	// itemPrefix starts the ledger's name for an item of aws-auth that dormer added for a role of the user's.
	itemPrefix = "aws-auth/"
	// keepStep is unfinished for a role while EKS may have dropped its item.
	keepStep  = "keep-access/"
	whyMapped = "A Windows node's kube-proxy signs in as the node. Mapped as Linux, the node would be Ready with no Services and no DNS."
	dedicate  = "Leave eks.role out for a role of dormer's own, or name one that only Windows nodes use."
)

var editsRoles = snapshot.AWSAuth.Access("get", "create", "patch")

func (k *Cluster) roleMap() (*roleMap, error) {
	if k.awsAuth == nil {
		return parseRoles("")
	}
	return parseRoles(dataOf(k.awsAuth, rolesKey))
}

func refuseRoleMap(p *plan.Plan, unreadable error) {
	p.Block(words.Sentence(unreadable.Error()), "dormer does not touch a map that it cannot read. Mend it: "+snapshot.AWSAuth.Kubectl("edit"))
}

// awsAuthOwner names who else writes aws-auth, or is empty.
func (k *Cluster) awsAuthOwner() string {
	if k.settings.Elsewhere(config.AWSAuth) {
		return "is managed elsewhere"
	} else if k.awsAuth == nil {
		return ""
	} else if owner, owned := ownerOf(k.awsAuth, rolesPath); owned {
		return "belongs to " + owner.String()
	}
	return ""
}

// writesRoles reports whether the mapping is in aws-auth, and dormer's to keep there.
func (k *Cluster) writesRoles() bool {
	return k.Cluster.AuthMode == byConfigMap && k.awsAuthOwner() == ""
}

// planAccess maps the pool's role as that of Windows nodes. It comes before the group, for which EKS might map it as Linux.
func (k *Cluster) planAccess(p *plan.Plan, one pool) {
	if one.isLinux() {
		// EKS maps the role of a managed Linux group rightly by itself.
		return
	}
	name := one.roleName()
	arn, id := k.Cluster.roleARN(name), "access/"+one.Name
	roles, err := k.roleMap()
	if err != nil && (k.Cluster.AuthMode == byConfigMap || one.EKS.Role != "") {
		refuseRoleMap(p, err)
		return
	}
	p.Satisfied(id)
	if linux := k.instances(func(i instance) bool { return isLinuxNode(i) && k.roleOf(i) == name }); len(linux) > 0 {
		p.Block(fmt.Sprintf("Pool %s: the Linux node %s has the role %s too, and a role is mapped for one system only.", one.Name, linux[0].Node, name), dedicate)
		return
	} else if one.EKS.Role != "" && k.Entries[name] == nil && roles.of(arn) != nil && !roles.admitsWindows(arn) {
		p.Block(fmt.Sprintf("Pool %s: aws-auth maps %s already, and not as a Windows node.", one.Name, arn), dedicate)
		return
	}
	step := &plan.Step{ID: id, Description: "Let the nodes of pool " + one.Name + " into the cluster as Windows nodes", Reason: whyMapped}
	switch owner := k.awsAuthOwner(); {
	case k.Cluster.AuthMode != byConfigMap:
		k.planEntry(p, one, step)
	case roles.admitsWindows(arn):
	case owner != "":
		handOver(p, fmt.Sprintf("%s has no item for the role of pool %s, and %s.", snapshot.AWSAuth, one.Name, owner), fmt.Sprintf(
			"# One more item in the list that becomes mapRoles.\n{\n  rolearn  = %q\n  username = %q\n  groups   = [\"system:bootstrappers\", \"system:nodes\", %q]\n}", arn, nodeUser, proxyGroup))
	default:
		step.Reason += " Every other item stays as it is."
		step.Changes, step.Access = []plan.Change{{Object: snapshot.AWSAuth.String() + ", data." + rolesKey, After: windowsItem(arn)}}, editsRoles
		then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run) error {
			if one.EKS.Role != "" {
				if err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: itemPrefix + name, Object: "the item for " + arn + " in aws-auth"}); err != nil {
					return err
				}
			}
			return mapRole(ctx, run.Client, arn)
		})
	}
}

// refuseLinuxItem blocks a new group for which EKS would map the role as Linux, where dormer may not correct that.
func (k *Cluster) refuseLinuxItem(p *plan.Plan, c course) {
	owner := k.awsAuthOwner()
	if k.Cluster.AuthMode != byConfigMap || owner == "" || !c.isNew || !c.isManaged() || c.isStock() || c.isLinux() {
		return
	}
	p.Block(fmt.Sprintf("Pool %s: for a managed group with a named image, EKS maps the role as Linux, and its nodes lose Services and DNS. "+
		"dormer cannot correct that, since %s %s.", c.Name, snapshot.AWSAuth, owner),
		"Leave out the image ID, reservedMemory and maxPods, so that EKS picks the image. Or set eks.group to "+config.SelfManaged+
			", or turn on the authentication mode API_AND_CONFIG_MAP.")
}

func (k *Cluster) putItemBack(ctx context.Context, run *plan.Run, role string) error {
	if err := mapRole(ctx, run.Client, k.Cluster.roleARN(role)); err != nil {
		return err
	}
	return run.Ledger.Finish(ctx, keepStep+role)
}

// planLostItems mends what EKS dropped from aws-auth after a run that deleted a group was cut off.
func (k *Cluster) planLostItems(b steps.Input, p *plan.Plan) {
	for _, id := range b.Ledger.Unfinished {
		if role, lost := strings.CutPrefix(id, keepStep); lost {
			step := &plan.Step{ID: id, Description: "See that aws-auth still maps the role " + role, Reason: "EKS drops a role's item with its last managed group.", Access: editsRoles}
			then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run) error { return k.putItemBack(ctx, run, role) })
		}
	}
}

// planRelease finishes a write to aws-auth that was cut off before dormer had taken itself out of managedFields.
// The items are right by then, so no other step would.
func (k *Cluster) planRelease(p *plan.Plan) {
	isDormer := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.Manager }
	if k.awsAuth == nil || !slices.ContainsFunc(k.awsAuth.Meta.ManagedFields, isDormer) {
		return
	}
	step := &plan.Step{
		ID: "release/aws-auth", Description: "Take dormer out of the managedFields of " + snapshot.AWSAuth.String(),
		Reason: "An earlier run was cut off. Until this is done, a server-side apply of the ConfigMap can conflict with dormer.",
		Access: snapshot.AWSAuth.Access("get", "patch"),
	}
	then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run) error { return run.Client.Disown(ctx, snapshot.AWSAuth) })
}

func (k *Cluster) planEntry(p *plan.Plan, one pool, step *plan.Step) {
	name := one.roleName()
	arn, old := k.roleARNOf(name), k.Entries[name]
	shown := plan.Change{Object: "Access entry " + arn, After: "type " + windowsEntry}
	switch {
	case old == nil:
	case old.Type == windowsEntry && k.Roles[name] != nil && !old.outlived(k.Roles[name]):
		return
	case one.EKS.Role != "" && !old.Own && old.Type != windowsEntry:
		p.Block(fmt.Sprintf("Pool %s: %s has an access entry of type %s, and an entry's type cannot change.", one.Name, name, old.Type), dedicate)
		return
	case one.EKS.Role != "" && !old.Own:
		p.Block(fmt.Sprintf("Pool %s: the access entry of %s was made for an earlier role of that name, and admits no one.", one.Name, name), k.Cluster.recreateEntry(old.Principal))
		return
	default:
		shown.Before = "type " + old.Type + ", made for another role or system"
	}
	step.Changes = []plan.Change{shown}
	then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run) error {
		if old != nil {
			if err := k.deleteEntry(ctx, run, old); err != nil {
				return err
			}
		}
		return accessEntry{k.Cluster.Name, arn, one.tags}.create(ctx, run, k.api)
	})
}

func (c clusterFacts) recreateEntry(principal string) string {
	return c.eksCLI("delete-access-entry") + " --principal-arn " + words.Shell(principal) + "\n" + c.createEntry(principal)
}

func (c clusterFacts) createEntry(principal string) string {
	return c.eksCLI("create-access-entry") + " --principal-arn " + words.Shell(principal) + " --type " + windowsEntry
}

func (k *Cluster) deleteEntry(ctx context.Context, run *plan.Run, e *entry) error {
	return discard(ctx, run, "the access entry", k.api.EKS.DeleteAccessEntry, &ekssdk.DeleteAccessEntryInput{ClusterName: &k.Cluster.Name, PrincipalArn: &e.Principal})
}

// removeAccess unmaps the roles that dormer made for the pools, and those of the user's that it mapped and nothing needs any more.
func (k *Cluster) removeAccess(b steps.Input, p *plan.Plan, leaving []string) {
	mapped := map[string]bool{}
	for _, pool := range leaving {
		name := k.Cluster.nameFor(pool)
		mapped[name] = k.Roles[name] == nil || k.Roles[name].Own
	}
	for name, e := range k.Entries {
		stays := !slices.Contains(leaving, e.Pool) && slices.Contains(k.poolNames(b.Config), e.Pool)
		mapped[name] = mapped[name] || e.Own && !stays && (k.Roles[name] == nil || !k.Roles[name].Own)
	}
	for _, change := range b.Ledger.External {
		if name, isItem := strings.CutPrefix(change.Step, itemPrefix); isItem {
			mapped[name] = true
		}
	}
	needed := k.rolesInUse(b.Config, leaving)
	for _, name := range slices.Sorted(maps.Keys(mapped)) {
		if mapped[name] && !slices.Contains(needed, name) {
			k.removeMapping(b, p, name, slices.ContainsFunc(leaving, func(pool string) bool { return k.Cluster.nameFor(pool) == name }))
		}
	}
}

// rolesInUse names the roles of the pools, groups and nodes that stay.
func (k *Cluster) rolesInUse(c *config.Config, leaving []string) (names []string) {
	for _, one := range k.pools(c) {
		if !slices.Contains(leaving, one.Name) {
			names = append(names, one.roleName())
		}
	}
	for _, p := range k.Profiles {
		if p.Own && !slices.Contains(leaving, p.Pool) {
			names = append(names, p.Role)
		}
	}
	for _, g := range k.Groups {
		if !slices.Contains(leaving, g.Pool) {
			names = append(names, g.Role)
		}
	}
	for _, i := range k.Instances {
		if node := k.seen.Node(i.Node); node != nil && !slices.Contains(leaving, node.Labels[config.PoolLabel]) {
			names = append(names, k.roleOf(i))
		}
	}
	return names
}

func (k *Cluster) removeMapping(b steps.Input, p *plan.Plan, name string, ownRole bool) {
	arn, e := k.Cluster.roleARN(name), k.Entries[name]
	step := &plan.Step{ID: "delete/access/" + name, Description: "Take the role " + name + " out of the cluster"}
	if e != nil && (e.Own || ownRole) {
		step.Changes = append(step.Changes, plan.Change{Object: "Access entry " + e.Principal})
	} else {
		e = nil
	}
	_, entered := b.Ledger.ExternalChangeOf(itemPrefix + name)
	roles, err := k.roleMap()
	unmap := (ownRole || entered) && err == nil && (roles.of(arn) != nil || b.Ledger.IsUnfinished(keepStep+name))
	if owner := k.awsAuthOwner(); unmap && owner != "" {
		p.Note(fmt.Sprintf("%s %s, so take the item for %s out there.", snapshot.AWSAuth, owner, arn))
		unmap = false
	} else if unmap {
		step.Changes, step.Access = append(step.Changes, plan.Change{Object: snapshot.AWSAuth.String() + ", data." + rolesKey, Before: windowsItem(arn)}), editsRoles
	} else if err != nil && k.Cluster.AuthMode == byConfigMap {
		refuseRoleMap(p, err)
	}
	if len(step.Changes) == 0 && !entered {
		return
	}
	then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) (err error) {
		if e != nil {
			err = k.deleteEntry(ctx, run, e)
		}
		if err == nil && unmap {
			err = unmapRole(ctx, run.Client, arn)
		}
		if err != nil {
			return err
		}
		return run.Ledger.Delete(ctx, itemPrefix+name)
	})
}
