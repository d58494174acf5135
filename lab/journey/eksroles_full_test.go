//go:build full

package journey

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/lab/aws"
)

// A manual pool has a role and a security group, and no instance to wait for.
func TestEKSRemovesPoliciesAndRules(t *testing.T) {
	w, ctx := startEKS(t, aws.Options{}), t.Context()
	w.AWS.AddKey("alias/disks")
	w.pool("group: manual, kmsKey: alias/lost, policies: [NoSuchPolicy]", "")
	w.refuses(`no KMS key "alias/lost"`, "IAM has no policy arn:aws:iam::aws:policy/NoSuchPolicy")
	w.pool("group: manual, kmsKey: alias/disks, policies: [AmazonS3FullAccess]", "")
	w.dormer(0, applyQuickly)
	roles := w.inventoryOf("role")
	role := roles[slices.IndexFunc(roles, func(name string) bool { return strings.HasPrefix(name, "dormer-") })]
	atRest := func(w *world) { w.changesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do") }) }

	w.part("only a policy that the file has listed is detached, wherever a run is killed", func(w *world) {
		w.attach(role, "AmazonSQSFullAccess")
		w.pool("group: manual, policies: [AmazonSQSFullAccess, CloudWatchAgentServerPolicy]", "")
		equal(w, "the writes", w.killEach(applyQuickly, ""), []string{"iam:DetachRolePolicy", "iam:TagRole", "iam:AttachRolePolicy"})
		atRest(w)
		w.attach(role, "AmazonS3FullAccess")
		w.pool("group: manual", "")
		w.dormer(0, applyQuickly).says("--policy-arn arn:aws:iam::aws:policy/AmazonS3FullAccess")
		equal(w, "policies", w.inventoryOf("role-policy "+role),
			[]string{"AmazonEC2ContainerRegistryPullOnly", "AmazonEKSWorkerNodePolicy", "AmazonS3FullAccess"})
		atRest(w)
	})
	w.part("a boundary that is added later is set", func(w *world) {
		const boundary = "arn:aws:iam::aws:policy/PowerUserAccess"
		w.pool("group: manual", "permissionsBoundary: '"+boundary+"'")
		w.dormer(0, applyQuickly)
		found := try(w.iam().GetRole(ctx, &iam.GetRoleInput{RoleName: &role})).ok(w).Role
		equal(w, "the boundary", *found.PermissionsBoundary.PermissionsBoundaryArn, boundary)
		atRest(w)
	})
	w.part("a rule for Linux nodes is deleted once the cluster security group allows them", func(w *world) {
		forLinux := func() int {
			rules := try(w.ec2().DescribeSecurityGroupRules(ctx, &ec2.DescribeSecurityGroupRulesInput{})).ok(w).SecurityGroupRules
			return len(slices.DeleteFunc(rules, func(r ec2types.SecurityGroupRule) bool {
				return r.Description == nil || *r.Description != "Linux nodes"
			}))
		}
		equal(w, "rules before", forLinux(), 1)
		w.admit(w.AWS.VPC.ClusterGroup, w.AWS.VPC.LinuxGroup)
		equal(w, "steps", w.steps(""), []string{"security-group/win changes"})
		w.dormer(0, applyQuickly)
		equal(w, "rules after", forLinux(), 0)
		atRest(w)
	})
}
