package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// policiesTag is a role's record of the policies that it has because the file lists them. It holds a short digest
// of each ARN, since a tag has 256 characters and takes no comma, which a policy's name may have.
const policiesTag = "dormer.dev/policies"

func policyDigest(arn string) string { return fmt.Sprintf("%.8s", cluster.Digest([]byte(arn))) }

// policyWork is what brings the policies of a pool's own role in line with the file.
type policyWork struct {
	// attach and detach hold ARNs, or the names of Amazon's policies.
	attach, detach []string
	// others holds the ARNs that the file does not ask for, and that dormer has no record of attaching.
	others []string
	// adopted names the file's policies that the role has already, and its record lacks.
	adopted []string
	// record is the value of policiesTag once the work is done.
	record string
}

// ownRole is the role that dormer makes for a pool. One that is still to be made has no policy.
func (k *Cluster) ownRole(one pool) *role {
	return cmp.Or(k.Roles[one.own], &role{mark: mark{Own: true}})
}

func (k *Cluster) policyWork(one pool) (work policyWork) {
	c, found := k.Cluster, k.ownRole(one)
	wanted, recorded := k.nodeRole(one).policies, strings.Fields(found.tags[policiesTag])
	staying := &role{}
	for _, arn := range found.Policies {
		switch {
		case slices.Contains(wanted, arn):
		// eks.ssm is a switch for logins, so that policy goes when it is off, whoever attached it.
		case slices.Contains(recorded, policyDigest(arn)), arn == c.policy(ssmPolicy):
			work.detach = append(work.detach, strings.TrimPrefix(arn, c.iamARN("aws", "policy/")))
			continue
		default:
			work.others = append(work.others, arn)
		}
		staying.Policies = append(staying.Policies, arn)
	}
	work.attach = staying.lacksForNodes()
	if one.EKS.SSM && !staying.has(ssmPolicy) {
		work.attach = append(work.attach, ssmPolicy)
	}
	for _, policy := range one.morePolicies() {
		if arn := c.policy(policy); !slices.Contains(staying.Policies, arn) && !slices.Contains(distinct(work.attach, c.policy), arn) {
			work.attach = append(work.attach, policy)
		}
	}
	work.record = strings.Join(distinct(one.EKS.Policies, func(policy string) string { return policyDigest(c.policy(policy)) }), " ")
	work.adopted = distinct(one.EKS.Policies, func(policy string) string {
		arn := c.policy(policy)
		return when(slices.Contains(found.Policies, arn) && !slices.Contains(recorded, policyDigest(arn)), lastPart(arn))
	})
	return work
}

func (k *Cluster) noteOtherPolicies(p *plan.Plan, name string, others []string) {
	for _, arn := range others {
		p.Note(fmt.Sprintf("The role %s has %s, which the file does not list. dormer has no record of attaching it, and leaves it. "+
			"If it is to go: aws iam detach-role-policy --role-name %[1]s --policy-arn %[3]s", name, lastPart(arn), words.Shell(arn)))
	}
}

// setPolicies makes the role unless it was found. The record gains a policy before that is attached, and
// loses one after it is detached, so that a run that is cut off leaves no policy of dormer's without a record.
func (k *Cluster) setPolicies(ctx context.Context, run *plan.Run, one pool, work policyWork) error {
	wanted, found := k.nodeRole(one), k.Roles[one.own]
	if found == nil {
		if work.record != "" {
			wanted.tags = wanted.tags.with(tags{policiesTag: work.record})
		}
		return wanted.create(ctx, run, k.api, nil, work.attach)
	}
	// What gives a node its basic rights must be there before another policy that gave them goes.
	basic := slices.DeleteFunc(slices.Clone(work.attach), func(policy string) bool { return policy != workerPolicy && policy != pullPolicy })
	if err := wanted.create(ctx, run, k.api, found, basic); err != nil {
		return err
	}
	for _, policy := range work.detach {
		input := &iam.DetachRolePolicyInput{RoleName: &one.own, PolicyArn: new(k.Cluster.policy(policy))}
		if err := discard(ctx, run, one.own, k.api.IAM.DetachRolePolicy, input); err != nil {
			return err
		}
	}
	if work.record != found.tags[policiesTag] {
		if _, err := k.api.IAM.TagRole(ctx, &iam.TagRoleInput{RoleName: &one.own, Tags: tags{policiesTag: work.record}.forIAM()}); err != nil {
			return err
		}
	}
	rest := slices.DeleteFunc(slices.Clone(work.attach), func(policy string) bool { return slices.Contains(basic, policy) })
	return wanted.create(ctx, run, k.api, found, rest)
}

const boundaryReason = "From then on the role can do only what the boundary allows."

// lacksBoundary is false where the file names no boundary: one that someone else has set stays.
func (k *Cluster) lacksBoundary(r *role) bool {
	return k.settings.PermissionsBoundary != "" && r.boundary != k.settings.PermissionsBoundary
}

// planBoundaries comes after the work on nodes, so that an older IAM policy, which may not set a boundary, keeps no pool from scaling.
func (k *Cluster) planBoundaries(p *plan.Plan, pools []pool) {
	for _, one := range pools {
		step := &plan.Step{ID: "boundary/" + one.Name, Description: "Set the permissions boundary of the role of pool " + one.Name, Reason: boundaryReason}
		p.Satisfied(step.ID)
		found := k.Roles[one.own]
		if one.EKS.Role != "" || found == nil || !found.Own || !k.lacksBoundary(found) || len(k.policyWork(one).attach) > 0 {
			continue
		}
		step.Changes, step.Housekeeping = []plan.Change{k.boundaryChange(found)}, true
		then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run) error { return k.setBoundary(ctx, run, found) })
	}
}

func (k *Cluster) boundaryChange(r *role) plan.Change {
	return plan.Change{Object: "Permissions boundary of " + lastPart(r.ARN), Before: cmp.Or(r.boundary, "none"), After: k.settings.PermissionsBoundary}
}

func (k *Cluster) setBoundary(ctx context.Context, run *plan.Run, r *role) error {
	input := &iam.PutRolePermissionsBoundaryInput{RoleName: new(lastPart(r.ARN)), PermissionsBoundary: &k.settings.PermissionsBoundary}
	_, err := obtain(ctx, run, k.api.IAM.PutRolePermissionsBoundary, input)
	return err
}
