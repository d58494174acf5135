package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/words"
)

const (
	cniPolicy = "AmazonEKS_CNI_Policy"
	ssmPolicy = "AmazonSSMManagedInstanceCore"
)

// roleChanges lists the changes that a pool's role and instance profile need.
type roleChanges struct {
	policyChanges
	addRoleToProfile, setBoundary bool
}

func (pl RolePlanner) planRole(p *plan.Plan, np Pool) {
	name, work := np.roleName(), roleChanges{}
	found := pl.inv.Roles[name]
	profile := pl.inv.Profiles[np.resourceName]
	if np.EKS.Role != "" {
		refuseRole(p, np)
	} else {
		work.policyChanges = np.policyChanges()
		// A role must get its boundary before it gains permissions. If it gains none, PlanBoundaries sets the boundary later.
		work.setBoundary = found != nil && pl.inv.LacksBoundary(found) && len(work.attach) > 0
		found = np.ownRole()
		noteOtherPolicies(p, name, work.others)
	}
	if np.EKS.Role == "" && !found.Own || profile != nil && !profile.Own {
		p.Block(fmt.Sprintf("IAM has a role or an instance profile %s without dormer's tags for this cluster.", np.resourceName),
			"Delete it, or give the pool another name.")
	}
	groupRoles := lists.Distinct(pl.inv.GroupsOf(np.Name), func(g inventory.Group) string { return g.Role })
	for _, other := range append(groupRoles, profile.RoleName()) {
		if other != "" && other != name {
			p.Block(fmt.Sprintf("Pool %s has the role %s, and the file now gives it %s.", np.Name, other, name),
				"A role cannot change under running nodes. Add a pool with the new role, and remove this one afterwards.")
		}
	}
	// EKS creates the instance profile of a managed node group itself.
	work.addRoleToProfile = !np.isManaged() && profile.RoleName() == ""

	step := &plan.Step{ID: "role/" + np.Name, Description: "Set up the IAM role of pool " + np.Name}
	if len(work.attach) == 0 && !work.addRoleToProfile {
		step.Description = "Update the role of pool " + np.Name + " to match the file"
		step.Housekeeping = true
	}
	if len(work.attach)+len(work.detach) > 0 {
		step.Changes = []plan.Change{
			{Object: "IAM role " + name, Before: strings.Join(work.detach, "\n"), After: strings.Join(work.attach, "\n")},
		}
	}
	if len(work.adopted) > 0 || len(step.Changes) == 0 && np.EKS.Role == "" && work.record != found.Tags[policiesTag] {
		step.Changes = append(step.Changes,
			plan.Change{Object: "Tag " + policiesTag + " of " + name, Before: found.Tags[policiesTag], After: work.record})
	}
	if work.setBoundary {
		step.Reason = boundaryReason
		step.Changes = append(step.Changes, boundaryChange(pl.inv, found))
	}
	if work.addRoleToProfile {
		step.Changes = append(step.Changes, plan.Change{Object: "Instance profile " + np.resourceName, After: "role " + name})
	}
	if len(work.adopted) > 0 {
		step.Reason = strings.TrimSpace(
			fmt.Sprintf("%s The role already has %s. From now on, dormer detaches such a policy when you remove it from the file.",
				step.Reason, words.List(work.adopted)))
	}
	effect := plan.Adds
	if len(work.detach) > 0 {
		effect = plan.Deletes
		step.Reason = strings.TrimSpace(step.Reason + " Whatever runs with the role loses what a detached policy grants.")
	}
	if slices.Contains(work.detach, ssmPolicy) {
		step.Reason += " If something else attaches " + ssmPolicy + " to every role, set eks.ssm to true."
	}
	p.Satisfied(step.ID)
	if len(step.Changes) > 0 {
		pl.aws.Then(p, effect, step, func(ctx context.Context, run resource.Run) error {
			return setUpRole(ctx, run, np, work)
		})
	}
}

// refuseRole validates the user's own role, which dormer never changes.
func refuseRole(p *plan.Plan, np Pool) {
	name := np.roleName()
	found := np.inv.Roles[name]
	if found == nil || inventory.WithoutPath(found.ARN) != inventory.WithoutPath(np.EKS.Role) {
		p.Block(fmt.Sprintf("Pool %s: the cluster's account has no role %s.", np.Name, np.EKS.Role),
			"Correct eks.role, or remove it so that dormer creates a role.")
		return
	}
	missing := np.missingPolicies(found)
	if len(missing) > 0 && found.HasCustomPolicies() {
		p.Notef("The role %s lacks %s. Its custom policies must grant the same permissions.", name, words.List(missing))
	} else if len(missing) > 0 {
		p.Block(fmt.Sprintf("Pool %s: the role %s lacks %s.", np.Name, name, words.List(missing)), np.inv.Cluster.AttachCommands(name, missing))
	}
}

// missingPolicies lists the policies that a role lacks for the pool's nodes to join, and for eks.ssm.
func (p Pool) missingPolicies(role *inventory.Role) []string {
	missing := role.MissingNodePolicies()
	if p.EKS.SSM && !role.HasPolicy(ssmPolicy) {
		missing = append(missing, ssmPolicy)
	}
	return missing
}

// morePolicies lists the policies beyond those of every node. On Linux, aws-node uses the node's role.
func (p Pool) morePolicies() []string {
	if p.IsLinux() {
		return append([]string{cniPolicy}, p.EKS.Policies...)
	}
	return p.EKS.Policies
}

func (p Pool) nodeRole() resource.Role {
	service, what := "ec2.amazonaws.com", "Windows"
	if p.inv.Cluster.Partition() == "aws-cn" {
		service += ".cn"
	}
	if p.IsLinux() {
		what = "Linux"
	}
	policies := append([]string{inventory.WorkerPolicy, inventory.PullPolicy}, p.morePolicies()...)
	if p.EKS.SSM {
		policies = append(policies, ssmPolicy)
	}
	policies = lists.Distinct(policies, p.inv.Cluster.PolicyARN)
	return resource.Role{
		Cluster: p.inv.Cluster, Name: p.resourceName, Service: service, Description: what + " nodes of " + p.inv.Cluster.ARN,
		Boundary: p.inv.Settings.PermissionsBoundary, Policies: policies, Tags: p.tags,
	}
}

func setUpRole(ctx context.Context, run resource.Run, np Pool, work roleChanges) (err error) {
	name := np.roleName()
	if work.setBoundary {
		err = resource.SetBoundary(ctx, run, np.inv.Roles[name], np.inv.Settings.PermissionsBoundary)
	}
	if err == nil && np.EKS.Role == "" {
		err = setPolicies(ctx, run, np, work.policyChanges)
	}
	if err == nil && work.addRoleToProfile {
		err = resource.InstanceProfile{Name: np.resourceName, Role: name, Tags: np.tags}.Create(ctx, run, np.inv.Profiles[np.resourceName])
	}
	return err
}

// RemoveRole deletes the role and the instance profile that dormer created for a pool.
func (pl RolePlanner) RemoveRole(p *plan.Plan, pool string) {
	name := pl.inv.Cluster.NameFor(pool)
	ours := inventory.OwnedBy(pool)
	found := cmp.Or(pl.inv.Roles[name], &inventory.Role{})
	profile := cmp.Or(pl.inv.Profiles[name], &inventory.InstanceProfile{})
	step := &plan.Step{ID: "delete/role/" + pool, Description: "Delete the IAM resources of pool " + pool}
	if profile.Ownership == ours {
		step.AddDeletion("Instance profile " + name)
	}
	if found.Ownership == ours {
		step.AddDeletion("IAM role " + name)
	}
	if found.Ownership == ours && found.Inline {
		p.Block(fmt.Sprintf("The role %s has inline policies, which dormer did not add and which would be lost.", name),
			"Delete them first: aws iam list-role-policies --role-name "+name)
	}
	if len(step.Changes) == 0 {
		return
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) (err error) {
		if profile.Ownership == ours {
			err = resource.InstanceProfile{Name: name, Role: profile.Role}.Delete(ctx, run)
		}
		if err != nil || found.Ownership != ours {
			return err
		}
		return resource.DeleteRole(ctx, run, found)
	})
}

// policiesTag records the policies that a role has because the configuration lists them.
// It has a short digest of each ARN, because a tag is limited to 256 characters and cannot contain a comma, which a policy's name can.
const policiesTag = "dormer.dev/policies"

func policyDigest(arn string) string { return fmt.Sprintf("%.8s", cluster.Digest([]byte(arn))) }

// policyChanges lists the changes that make the policies of a pool's own role match the configuration.
type policyChanges struct {
	// attach and detach have ARNs, or the names of AWS managed policies.
	attach, detach []string
	// others has the ARNs that the configuration does not list and that dormer has no record of attaching.
	others []string
	// adopted names the listed policies that are already attached but not yet recorded.
	adopted []string
	// record is the value of policiesTag once the work is done.
	record string
}

// ownRole returns the role that dormer creates for a pool. If it does not exist yet, it has no policies.
func (p Pool) ownRole() *inventory.Role {
	return cmp.Or(p.inv.Roles[p.resourceName], &inventory.Role{Ownership: inventory.Ownership{Own: true}})
}

func (p Pool) policyChanges() (work policyChanges) {
	c, found := p.inv.Cluster, p.ownRole()
	desired := p.nodeRole().Policies
	recorded := strings.Fields(found.Tags[policiesTag])
	staying := &inventory.Role{}
	for _, arn := range found.Policies {
		switch {
		case slices.Contains(desired, arn):
		// eks.ssm controls who can log in, so its policy is detached when it is off, whoever attached it.
		case slices.Contains(recorded, policyDigest(arn)), arn == c.PolicyARN(ssmPolicy):
			work.detach = append(work.detach, strings.TrimPrefix(arn, c.IAMARN("aws", "policy/")))
			continue
		default:
			work.others = append(work.others, arn)
		}
		staying.Policies = append(staying.Policies, arn)
	}
	work.attach = p.missingPolicies(staying)
	for _, policy := range p.morePolicies() {
		arn := c.PolicyARN(policy)
		if !slices.Contains(staying.Policies, arn) && !slices.Contains(lists.Distinct(work.attach, c.PolicyARN), arn) {
			work.attach = append(work.attach, policy)
		}
	}
	work.record = strings.Join(lists.Distinct(p.EKS.Policies, func(policy string) string { return policyDigest(c.PolicyARN(policy)) }), " ")
	work.adopted = lists.Distinct(p.EKS.Policies, func(policy string) string {
		arn := c.PolicyARN(policy)
		return words.If(slices.Contains(found.Policies, arn) && !slices.Contains(recorded, policyDigest(arn)), inventory.LastPart(arn))
	})
	return work
}

func noteOtherPolicies(p *plan.Plan, name string, others []string) {
	for _, arn := range others {
		p.Notef("The role %s has %s, which the file does not list. dormer has no record of attaching it, and does not detach it. "+
			"To detach it: aws iam detach-role-policy --role-name %[1]s --policy-arn %[3]s", name, inventory.LastPart(arn), words.Shell(arn))
	}
}

// setPolicies creates the role if necessary, and attaches and detaches policies.
// A policy is recorded before it is attached, and stays recorded until it is detached, so that an interrupted run leaves none unrecorded.
func setPolicies(ctx context.Context, run resource.Run, np Pool, work policyChanges) error {
	desired := np.nodeRole()
	found := np.inv.Roles[np.resourceName]
	if found == nil {
		if work.record != "" {
			desired.Tags = desired.Tags.With(inventory.Tags{policiesTag: work.record})
		}
		return desired.Create(ctx, run, nil, work.attach)
	}
	// The policies that every node needs are attached before any policy that may have granted the same is detached.
	rest := lists.Without(work.attach, inventory.WorkerPolicy, inventory.PullPolicy)
	if err := desired.Create(ctx, run, found, lists.Without(work.attach, rest...)); err != nil {
		return err
	}
	for _, policy := range work.detach {
		if err := resource.DetachPolicy(ctx, run, np.resourceName, np.inv.Cluster.PolicyARN(policy)); err != nil {
			return err
		}
	}
	if work.record != found.Tags[policiesTag] {
		if err := resource.TagRole(ctx, run, np.resourceName, inventory.Tags{policiesTag: work.record}); err != nil {
			return err
		}
	}
	return desired.Create(ctx, run, found, rest)
}

const boundaryReason = "From then on the role can do only what the boundary allows."

// PlanBoundaries sets the roles' permissions boundary.
// It comes after the work on nodes, so that an older IAM policy that does not allow it cannot stop a pool from scaling.
func (pl RolePlanner) PlanBoundaries(p *plan.Plan, pools []Pool) {
	for _, np := range pools {
		step := &plan.Step{ID: "boundary/" + np.Name, Description: "Set the permissions boundary of the role of pool " + np.Name}
		p.Satisfied(step.ID)
		found := pl.inv.Roles[np.resourceName]
		if np.EKS.Role != "" || found == nil || !found.Own || !pl.inv.LacksBoundary(found) || len(np.policyChanges().attach) > 0 {
			continue
		}
		step.Housekeeping = true
		pl.PlanBoundary(p, step, found)
	}
}

// PlanBoundary adds step as the one that gives a role the configuration's permissions boundary.
func (pl RolePlanner) PlanBoundary(p *plan.Plan, step *plan.Step, r *inventory.Role) {
	step.Reason = boundaryReason
	step.Changes = []plan.Change{boundaryChange(pl.inv, r)}
	pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, run resource.Run) error {
		return resource.SetBoundary(ctx, run, r, pl.inv.Settings.PermissionsBoundary)
	})
}

func boundaryChange(inv *inventory.Inventory, r *inventory.Role) plan.Change {
	return plan.Change{
		Object: "Permissions boundary of " + inventory.LastPart(r.ARN),
		Before: cmp.Or(r.Boundary, "none"), After: inv.Settings.PermissionsBoundary,
	}
}
