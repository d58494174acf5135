package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

const (
	workerPolicy = "AmazonEKSWorkerNodePolicy"
	pullPolicy   = "AmazonEC2ContainerRegistryPullOnly"
	cniPolicy    = "AmazonEKS_CNI_Policy"
	ssmPolicy    = "AmazonSSMManagedInstanceCore"
)

// lacksForNodes lists the policies that a node's role needs and has no equal of.
func (r *role) lacksForNodes() (lacking []string) {
	if r.has("AdministratorAccess") {
		return nil
	}
	if !r.has(workerPolicy) {
		lacking = append(lacking, workerPolicy)
	}
	if !r.has(pullPolicy, "AmazonEC2ContainerRegistryReadOnly", "AmazonEC2ContainerRegistryPowerUser", "AmazonEC2ContainerRegistryFullAccess") {
		lacking = append(lacking, pullPolicy)
	}
	return lacking
}

func (c clusterFacts) attachCommands(role string, policies []string) string {
	var commands []string
	for _, name := range policies {
		commands = append(commands, "aws iam attach-role-policy --role-name "+words.Shell(role)+" --policy-arn "+words.Shell(c.policy(name)))
	}
	return strings.Join(commands, "\n")
}

// roleARNOf is the ARN with its path, which EKS wants everywhere but in aws-auth.
func (k *Cluster) roleARNOf(name string) string {
	if found := k.Roles[name]; found != nil {
		return found.ARN
	}
	return k.Cluster.roleARN(name)
}

// roleWork is what a pool's role and profile lack.
type roleWork struct {
	policyWork
	fillProfile, setBoundary bool
}

func (k *Cluster) planRole(p *plan.Plan, one pool) {
	name, work := one.roleName(), roleWork{}
	found, profile := k.Roles[name], k.Profiles[one.own]
	if one.EKS.Role != "" {
		k.refuseRole(p, one)
	} else {
		work.policyWork = k.policyWork(one)
		// A role must not gain rights outside its boundary. Where it gains none, planBoundaries sets that.
		work.setBoundary = found != nil && k.lacksBoundary(found) && len(work.attach) > 0
		found = k.ownRole(one)
		k.noteOtherPolicies(p, name, work.others)
	}
	if one.EKS.Role == "" && !found.Own || profile != nil && !profile.Own {
		p.Block(fmt.Sprintf("IAM has a role or an instance profile %s without dormer's tags for this cluster.", one.own), "Delete it, or give the pool another name.")
	}
	for _, other := range append(distinct(k.groupsOf(one.Name), func(g group) string { return g.Role }), profile.role()) {
		if other != "" && other != name {
			p.Block(fmt.Sprintf("Pool %s has the role %s, and the file now gives it %s.", one.Name, other, name), "A role cannot change under running nodes. Add a pool with the new role, and remove this one afterwards.")
		}
	}
	// EKS makes a managed group's profile itself.
	work.fillProfile = !one.isManaged() && profile.role() == ""

	step := &plan.Step{ID: "role/" + one.Name, Description: "Give pool " + one.Name + " its identity in AWS"}
	if len(work.attach) == 0 && !work.fillProfile {
		step.Description, step.Housekeeping = "Bring the role of pool "+one.Name+" in line with the file", true
	}
	if len(work.attach)+len(work.detach) > 0 {
		step.Changes = append(step.Changes, plan.Change{Object: "IAM role " + name, Before: strings.Join(work.detach, "\n"), After: strings.Join(work.attach, "\n")})
	}
	if len(work.adopted) > 0 || len(step.Changes) == 0 && one.EKS.Role == "" && work.record != found.tags[policiesTag] {
		step.Changes = append(step.Changes, plan.Change{Object: "Tag " + policiesTag + " of " + name, Before: found.tags[policiesTag], After: work.record})
	}
	if work.setBoundary {
		step.Reason = boundaryReason
		step.Changes = append(step.Changes, k.boundaryChange(found))
	}
	if work.fillProfile {
		step.Changes = append(step.Changes, plan.Change{Object: "Instance profile " + one.own, After: "role " + name})
	}
	if len(work.adopted) > 0 {
		step.Reason = strings.TrimSpace(fmt.Sprintf("%s The role has %s already. From now on, such a policy is detached when it leaves the file.",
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
		then(p, effect, step, func(ctx context.Context, run *plan.Run) error { return k.setUpRole(ctx, run, one, work) })
	}
}

// refuseRole judges a role of the user's own, which dormer never changes.
func (k *Cluster) refuseRole(p *plan.Plan, one pool) {
	name := one.roleName()
	found := k.Roles[name]
	if found == nil || withoutPath(found.ARN) != withoutPath(one.EKS.Role) {
		p.Block(fmt.Sprintf("Pool %s: the cluster's account has no role %s.", one.Name, one.EKS.Role), "Correct eks.role, or leave it out for a role of dormer's own.")
		return
	}
	lacking := found.lacksForNodes()
	if one.EKS.SSM && !found.has(ssmPolicy) {
		lacking = append(lacking, ssmPolicy)
	}
	if len(lacking) > 0 && found.isTailored() {
		p.Note(fmt.Sprintf("The role %s lacks %s. Its own policies must grant the same.", name, words.List(lacking)))
	} else if len(lacking) > 0 {
		p.Block(fmt.Sprintf("Pool %s: the role %s lacks %s.", one.Name, name, words.List(lacking)), k.Cluster.attachCommands(name, lacking))
	}
}

// morePolicies lists those that not every node has. On Linux, aws-node works with its node's role.
func (p pool) morePolicies() []string {
	if p.isLinux() {
		return append([]string{cniPolicy}, p.EKS.Policies...)
	}
	return p.EKS.Policies
}

func (k *Cluster) nodeRole(one pool) iamRole {
	service, what := "ec2.amazonaws.com", "Windows"
	if k.Cluster.partition() == "aws-cn" {
		service += ".cn"
	}
	if one.isLinux() {
		what = "Linux"
	}
	policies := append([]string{workerPolicy, pullPolicy}, one.morePolicies()...)
	if one.EKS.SSM {
		policies = append(policies, ssmPolicy)
	}
	policies = distinct(policies, k.Cluster.policy)
	return iamRole{of: k.Cluster, name: one.own, service: service, description: what + " nodes of " + k.Cluster.ARN, boundary: k.settings.PermissionsBoundary, policies: policies, tags: one.tags}
}

func (k *Cluster) setUpRole(ctx context.Context, run *plan.Run, one pool, work roleWork) (err error) {
	name := one.roleName()
	if work.setBoundary {
		err = k.setBoundary(ctx, run, k.Roles[name])
	}
	if err == nil && one.EKS.Role == "" {
		err = k.setPolicies(ctx, run, one, work.policyWork)
	}
	if err == nil && work.fillProfile {
		err = instanceProfile{one.own, name, one.tags}.create(ctx, run, k.api, k.Profiles[one.own])
	}
	return err
}

func (k *Cluster) removeRole(p *plan.Plan, pool string) {
	name, api, ours := k.Cluster.nameFor(pool), k.api.IAM, mark{true, pool}
	found, profile := cmp.Or(k.Roles[name], &role{}), cmp.Or(k.Profiles[name], &profile{})
	step := &plan.Step{ID: "delete/role/" + pool, Description: "Delete the identity of pool " + pool + " in AWS"}
	if profile.mark == ours {
		step.Changes = append(step.Changes, plan.Change{Object: "Instance profile " + name})
	}
	if found.mark == ours {
		step.Changes = append(step.Changes, plan.Change{Object: "IAM role " + name})
	}
	if found.mark == ours && found.Inline {
		p.Block(fmt.Sprintf("The role %s has inline policies, which dormer did not write and would lose.", name), "Delete them first: aws iam list-role-policies --role-name "+name)
	}
	if len(step.Changes) == 0 {
		return
	}
	then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) (err error) {
		if profile.mark == ours && profile.Role != "" {
			err = discard(ctx, run, name, api.RemoveRoleFromInstanceProfile, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &name, RoleName: &profile.Role})
		}
		if err == nil && profile.mark == ours {
			err = discard(ctx, run, name, api.DeleteInstanceProfile, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name})
		}
		if err != nil || found.mark != ours {
			return err
		}
		return deleteRole(ctx, run, k.api, found)
	})
}
