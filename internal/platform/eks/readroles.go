package eks

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"dormer.dev/dormer/internal/awsapi"
)

// readRoles reads the profiles of all instances, and the roles of the cluster and of what runs Windows.
// more names further profiles and roles, which may not exist.
func (r *reader) readRoles(ctx context.Context, more ...string) (err error) {
	r.Profiles, err = byName(ctx, append(distinct(r.Instances, func(i instance) string { return i.Profile }), more...), r.describeProfile)
	if err != nil {
		return err
	}
	names := slices.Concat(more, []string{lastPart(r.Cluster.Role)}, distinct(r.instances(func(i instance) bool { return i.Windows }), r.roleOf))
	r.Roles, err = byName(ctx, names, r.describeRole)
	return err
}

func (r *reader) describeProfile(ctx context.Context, name string) (*profile, error) {
	out, err := r.api.IAM.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return nil, err
	}
	tagged := iamTags(out.InstanceProfile.Tags)
	found := &profile{mark: r.Cluster.markOf(tagged), tags: tagged}
	for _, only := range out.InstanceProfile.Roles {
		found.Role = aws.ToString(only.RoleName)
	}
	return found, nil
}

func (r *reader) describeRole(ctx context.Context, name string) (*role, error) {
	out, err := r.api.IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return nil, err
	}
	found := &role{mark: r.Cluster.markOf(iamTags(out.Role.Tags)), ARN: aws.ToString(out.Role.Arn), Created: aws.ToTime(out.Role.CreateDate), tags: iamTags(out.Role.Tags)}
	if boundary := out.Role.PermissionsBoundary; boundary != nil {
		found.boundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	attached, err := awsapi.All(ctx, r.api.IAM.ListAttachedRolePolicies, &iam.ListAttachedRolePoliciesInput{RoleName: &name},
		func(page *iam.ListAttachedRolePoliciesOutput) []iamtypes.AttachedPolicy { return page.AttachedPolicies })
	if err != nil {
		return nil, err
	}
	found.Policies = distinct(attached, func(p iamtypes.AttachedPolicy) string { return aws.ToString(p.PolicyArn) })
	inline, err := awsapi.All(ctx, r.api.IAM.ListRolePolicies, &iam.ListRolePoliciesInput{RoleName: &name},
		func(page *iam.ListRolePoliciesOutput) []string { return page.PolicyNames })
	found.Inline = len(inline) > 0
	return found, err
}

// readEntries reads the access entries of the roles that were read, or with all set, those of every role.
func (r *reader) readEntries(ctx context.Context, all bool) error {
	if r.Cluster.AuthMode == byConfigMap || r.Cluster.Status == "DELETING" || r.Cluster.Endpoint == "" {
		return nil
	}
	principals, err := awsapi.All(ctx, r.api.EKS.ListAccessEntries, &ekssdk.ListAccessEntriesInput{ClusterName: &r.Cluster.Name},
		func(page *ekssdk.ListAccessEntriesOutput) []string { return page.AccessEntries })
	if err != nil {
		return err
	}
	principals = slices.DeleteFunc(principals, func(arn string) bool {
		return withoutPath(arn) != r.Cluster.roleARN(lastPart(arn)) || !all && r.Roles[lastPart(arn)] == nil
	})
	found, err := byName(ctx, principals, func(ctx context.Context, arn string) (*entry, error) {
		out, err := r.api.EKS.DescribeAccessEntry(ctx, &ekssdk.DescribeAccessEntryInput{ClusterName: &r.Cluster.Name, PrincipalArn: &arn})
		if err != nil {
			return nil, err
		}
		said := out.AccessEntry
		return &entry{
			mark: r.Cluster.markOf(said.Tags), Principal: arn, Type: aws.ToString(said.Type), Created: aws.ToTime(said.CreatedAt),
			exported: said.Tags[exportTag] != "", arn: aws.ToString(said.AccessEntryArn), tags: said.Tags,
		}, nil
	})
	r.Entries = map[string]*entry{}
	for _, arn := range slices.Sorted(maps.Keys(found)) {
		r.Entries[lastPart(arn)] = found[arn]
	}
	return err
}

// roleARN is that of a role in the cluster's account, without its path.
func (c clusterFacts) roleARN(name string) string { return c.iamARN(c.account(), "role/"+name) }
