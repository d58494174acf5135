package resource

import (
	"context"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
)

// Role is an IAM role for an AWS service to assume, with managed policies.
type Role struct {
	Cluster                              inventory.Cluster
	Name, Service, Description, Boundary string
	Policies                             []string
	Tags                                 inventory.Tags
}

func (r Role) trust() string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"` + r.Service + `"},"Action":"sts:AssumeRole"}]}`
}

// Create creates the role unless it was found, and attaches the missing policies.
func (r Role) Create(ctx context.Context, run Run, found *inventory.Role, missing []string) (err error) {
	if found == nil {
		err = ensureCreated(ctx, run, run.AWS.IAM.CreateRole, &iam.CreateRoleInput{
			RoleName: &r.Name, AssumeRolePolicyDocument: new(r.trust()), Description: &r.Description,
			PermissionsBoundary: optional(r.Boundary), Tags: toIAMTags(r.Tags),
		})
	}
	for _, policy := range missing {
		if err == nil {
			err = AttachPolicy(ctx, run, r.Name, r.Cluster.PolicyARN(policy))
		}
	}
	return err
}

// HCL returns the role and its policy attachments. Whatever uses the role must depend on the attachments.
func (r Role) HCL(f *terraform.File, name string) (role *terraform.Block, attachments []*terraform.Block) {
	role = f.Resource("aws_iam_role", name).Text("name", r.Name).Text("description", r.Description).Text("permissions_boundary", r.Boundary).
		JSON("assume_role_policy", r.trust()).Map("tags", r.Tags)
	for _, policy := range r.Policies {
		attachments = append(attachments, AttachmentHCL(f, name, role.Ref("name"), r.Cluster.PolicyARN(policy)))
	}
	return role, attachments
}

// AttachmentHCL writes a policy attachment as Terraform.
func AttachmentHCL(f *terraform.File, name, role, policy string) *terraform.Block {
	return f.Resource("aws_iam_role_policy_attachment", name, inventory.LastPart(policy)).Text("role", role).Text("policy_arn", policy)
}

// DeleteRole detaches a role's policies and deletes it.
func DeleteRole(ctx context.Context, run Run, found *inventory.Role) error {
	name := inventory.LastPart(found.ARN)
	for _, policy := range found.Policies {
		if err := DetachPolicy(ctx, run, name, policy); err != nil {
			return err
		}
	}
	return ensureDeleted(ctx, run, "the role "+name, run.AWS.IAM.DeleteRole, &iam.DeleteRoleInput{RoleName: &name})
}

// InstanceProfile is an IAM instance profile with one role.
type InstanceProfile struct {
	Name, Role string
	Tags       inventory.Tags
}

// Create creates the profile unless it was found, and adds the role.
func (p InstanceProfile) Create(ctx context.Context, run Run, found *inventory.InstanceProfile) error {
	if found == nil {
		input := &iam.CreateInstanceProfileInput{InstanceProfileName: &p.Name, Tags: toIAMTags(p.Tags)}
		if err := ensureCreated(ctx, run, run.AWS.IAM.CreateInstanceProfile, input); err != nil {
			return err
		}
	}
	input := &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &p.Name, RoleName: &p.Role}
	return ensureCreated(ctx, run, run.AWS.IAM.AddRoleToInstanceProfile, input)
}

// HCL writes the profile as Terraform.
func (p InstanceProfile) HCL(f *terraform.File, name string) *terraform.Block {
	return f.Resource("aws_iam_instance_profile", name).Text("name", p.Name).Text("role", p.Role).Map("tags", p.Tags)
}

// AccessEntry lets the instances with a role join as Windows nodes.
type AccessEntry struct {
	Cluster, Role string
	Tags          inventory.Tags
}

// Create creates the access entry.
func (e AccessEntry) Create(ctx context.Context, run Run) error {
	input := &ekssdk.CreateAccessEntryInput{
		ClusterName: &e.Cluster, PrincipalArn: &e.Role, Type: new(inventory.WindowsEntryType), Tags: e.Tags,
	}
	return ensureCreated(ctx, run, run.AWS.EKS.CreateAccessEntry, input)
}

// HCL writes the access entry as Terraform.
func (e AccessEntry) HCL(f *terraform.File, name string) *terraform.Block {
	return f.Resource("aws_eks_access_entry", name).
		Comment("If the role were mapped for Linux, a Windows node would be Ready but have no Services and no DNS.").
		Text("cluster_name", e.Cluster).Text("principal_arn", e.Role).Text("type", inventory.WindowsEntryType).Map("tags", e.Tags)
}

// AttachPolicy attaches a managed policy to a role.
func AttachPolicy(ctx context.Context, run Run, role, arn string) error {
	return ensureCreated(ctx, run, run.AWS.IAM.AttachRolePolicy, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
}

// DetachPolicy detaches a managed policy from a role.
func DetachPolicy(ctx context.Context, run Run, role, arn string) error {
	return ensureDeleted(ctx, run, role, run.AWS.IAM.DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
}

// Delete removes the role from the profile, if it has one, and deletes the profile.
func (p InstanceProfile) Delete(ctx context.Context, run Run) error {
	if p.Role != "" {
		input := &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &p.Name, RoleName: &p.Role}
		if err := ensureDeleted(ctx, run, p.Name, run.AWS.IAM.RemoveRoleFromInstanceProfile, input); err != nil {
			return err
		}
	}
	return ensureDeleted(ctx, run, p.Name, run.AWS.IAM.DeleteInstanceProfile, &iam.DeleteInstanceProfileInput{InstanceProfileName: &p.Name})
}

// SetBoundary sets a role's permissions boundary.
func SetBoundary(ctx context.Context, run Run, r *inventory.Role, boundary string) error {
	input := &iam.PutRolePermissionsBoundaryInput{RoleName: new(inventory.LastPart(r.ARN)), PermissionsBoundary: &boundary}
	_, err := retryUntilVisible(ctx, run, run.AWS.IAM.PutRolePermissionsBoundary, input)
	return err
}

// DeleteAccessEntry deletes an access entry of the cluster.
func DeleteAccessEntry(ctx context.Context, run Run, c inventory.Cluster, e *inventory.AccessEntry) error {
	input := &ekssdk.DeleteAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &e.Principal}
	return ensureDeleted(ctx, run, "the access entry", run.AWS.EKS.DeleteAccessEntry, input)
}
