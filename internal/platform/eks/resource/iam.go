package resource

import (
	"context"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
)

// Role is a role that one of AWS's services assumes, with policies of Amazon's.
type Role struct {
	Cluster                              inventory.Cluster
	Name, Service, Description, Boundary string
	Policies                             []string
	Tags                                 inventory.Tags
}

func (r Role) trust() string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"` + r.Service + `"},"Action":"sts:AssumeRole"}]}`
}

// Create makes the role unless it was found, and attaches the policies that it lacks.
func (r Role) Create(ctx context.Context, run *plan.Run, api *awsapi.Client, found *inventory.Role, lacking []string) (err error) {
	if found == nil {
		err = ensureCreated(ctx, run, api.IAM.CreateRole, &iam.CreateRoleInput{
			RoleName: &r.Name, AssumeRolePolicyDocument: new(r.trust()), Description: &r.Description, PermissionsBoundary: optional(r.Boundary), Tags: toIAMTags(r.Tags),
		})
	}
	for _, policy := range lacking {
		if err == nil {
			err = AttachPolicy(ctx, run, api, r.Name, r.Cluster.PolicyARN(policy))
		}
	}
	return err
}

// HCL returns the role, and its attachments, for which whatever uses the role must wait.
func (r Role) HCL(f *terraform.File, name string) (role *terraform.Block, attachments []*terraform.Block) {
	role = f.Resource("aws_iam_role", name).Text("name", r.Name).Text("description", r.Description).Text("permissions_boundary", r.Boundary).
		JSON("assume_role_policy", r.trust()).Map("tags", r.Tags)
	for _, policy := range r.Policies {
		attachments = append(attachments, AttachmentHCL(f, name, role.Ref("name"), r.Cluster.PolicyARN(policy)))
	}
	return role, attachments
}

func AttachmentHCL(f *terraform.File, name, role, policy string) *terraform.Block {
	return f.Resource("aws_iam_role_policy_attachment", name, inventory.LastPart(policy)).Text("role", role).Text("policy_arn", policy)
}

func DeleteRole(ctx context.Context, run *plan.Run, api *awsapi.Client, found *inventory.Role) error {
	name := inventory.LastPart(found.ARN)
	for _, policy := range found.Policies {
		if err := DetachPolicy(ctx, run, api, name, policy); err != nil {
			return err
		}
	}
	return ensureDeleted(ctx, run, "the role "+name, api.IAM.DeleteRole, &iam.DeleteRoleInput{RoleName: &name})
}

type InstanceProfile struct {
	Name, Role string
	Tags       inventory.Tags
}

func (p InstanceProfile) Create(ctx context.Context, run *plan.Run, api *awsapi.Client, found *inventory.InstanceProfile) error {
	if found == nil {
		if err := ensureCreated(ctx, run, api.IAM.CreateInstanceProfile, &iam.CreateInstanceProfileInput{InstanceProfileName: &p.Name, Tags: toIAMTags(p.Tags)}); err != nil {
			return err
		}
	}
	return ensureCreated(ctx, run, api.IAM.AddRoleToInstanceProfile, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &p.Name, RoleName: &p.Role})
}

func (p InstanceProfile) HCL(f *terraform.File, name string) *terraform.Block {
	return f.Resource("aws_iam_instance_profile", name).Text("name", p.Name).Text("role", p.Role).Map("tags", p.Tags)
}

// AccessEntry admits a role's instances as Windows nodes.
type AccessEntry struct {
	Cluster, Role string
	Tags          inventory.Tags
}

func (e AccessEntry) Create(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	return ensureCreated(ctx, run, api.EKS.CreateAccessEntry, &ekssdk.CreateAccessEntryInput{ClusterName: &e.Cluster, PrincipalArn: &e.Role, Type: new(inventory.WindowsEntryType), Tags: e.Tags})
}

func (e AccessEntry) HCL(f *terraform.File, name string) *terraform.Block {
	return f.Resource("aws_eks_access_entry", name).Comment("Mapped as Linux, a Windows node is Ready and has no Services and no DNS.").
		Text("cluster_name", e.Cluster).Text("principal_arn", e.Role).Text("type", inventory.WindowsEntryType).Map("tags", e.Tags)
}

// AttachPolicy attaches a managed policy to a role.
func AttachPolicy(ctx context.Context, run *plan.Run, api *awsapi.Client, role, arn string) error {
	return ensureCreated(ctx, run, api.IAM.AttachRolePolicy, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
}

// DetachPolicy detaches a managed policy from a role.
func DetachPolicy(ctx context.Context, run *plan.Run, api *awsapi.Client, role, arn string) error {
	return ensureDeleted(ctx, run, role, api.IAM.DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
}

// Delete takes the role, if there is one, out of the profile and deletes the profile.
func (p InstanceProfile) Delete(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	if p.Role != "" {
		input := &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &p.Name, RoleName: &p.Role}
		if err := ensureDeleted(ctx, run, p.Name, api.IAM.RemoveRoleFromInstanceProfile, input); err != nil {
			return err
		}
	}
	return ensureDeleted(ctx, run, p.Name, api.IAM.DeleteInstanceProfile, &iam.DeleteInstanceProfileInput{InstanceProfileName: &p.Name})
}

func SetBoundary(ctx context.Context, run *plan.Run, api *awsapi.Client, r *inventory.Role, boundary string) error {
	input := &iam.PutRolePermissionsBoundaryInput{RoleName: new(inventory.LastPart(r.ARN)), PermissionsBoundary: &boundary}
	_, err := retryUntilVisible(ctx, run, api.IAM.PutRolePermissionsBoundary, input)
	return err
}

func DeleteAccessEntry(ctx context.Context, run *plan.Run, api *awsapi.Client, c inventory.Cluster, e *inventory.AccessEntry) error {
	return ensureDeleted(ctx, run, "the access entry", api.EKS.DeleteAccessEntry, &ekssdk.DeleteAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &e.Principal})
}
