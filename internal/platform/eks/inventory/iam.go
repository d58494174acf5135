package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
)

// ControllerPolicy lets the cluster role assign IP addresses to Windows pods.
const ControllerPolicy = "AmazonEKSVPCResourceController"

// Every node role needs these policies, or equivalent ones.
const (
	WorkerPolicy = "AmazonEKSWorkerNodePolicy"
	PullPolicy   = "AmazonEC2ContainerRegistryPullOnly"
)

// Role is an IAM role.
type Role struct {
	Ownership
	// ARN includes the role's path.
	ARN      string    `json:"arn"`
	Created  time.Time `json:"created"`
	Policies []string  `json:"policies,omitempty"`
	Inline   bool      `json:"inlinePolicies,omitempty"`

	Boundary string `json:"-"`
	Tags     Tags   `json:"-"`
}

// HasPolicy reports whether a policy with one of the names is attached.
func (r *Role) HasPolicy(policies ...string) bool {
	return slices.ContainsFunc(r.Policies, func(arn string) bool { return slices.Contains(policies, LastPart(arn)) })
}

// HasCustomPolicies reports whether the role has inline or customer managed policies, which may grant anything.
func (r *Role) HasCustomPolicies() bool {
	return r.Inline || slices.ContainsFunc(r.Policies, func(arn string) bool { return !strings.Contains(arn, ":aws:policy/") })
}

// MissingNodePolicies lists the policies that a node role needs, and for which this role has no equivalent.
func (r *Role) MissingNodePolicies() (missing []string) {
	if r.HasPolicy("AdministratorAccess") {
		return nil
	}
	if !r.HasPolicy(WorkerPolicy) {
		missing = append(missing, WorkerPolicy)
	}
	if !r.HasPolicy(PullPolicy, "AmazonEC2ContainerRegistryReadOnly",
		"AmazonEC2ContainerRegistryPowerUser", "AmazonEC2ContainerRegistryFullAccess") {
		missing = append(missing, PullPolicy)
	}
	return missing
}

// InstanceProfile is an IAM instance profile.
type InstanceProfile struct {
	Ownership
	// Role is the name of the profile's role, or "".
	Role string `json:"role"`

	Tags Tags `json:"-"`
}

// RoleName returns "" for a profile that does not exist.
func (p *InstanceProfile) RoleName() string { return cmp.Or(p, &InstanceProfile{}).Role }

// WindowsEntryType is the type of access entry that Windows nodes need.
const WindowsEntryType = "EC2_WINDOWS"

// AccessEntry is an EKS access entry for an IAM role.
type AccessEntry struct {
	Ownership
	Principal string    `json:"principal"`
	Type      string    `json:"type"`
	Created   time.Time `json:"created"`

	Exported bool   `json:"-"`
	ARN      string `json:"-"`
	Tags     Tags   `json:"-"`
}

// Predates reports whether the entry was created for an earlier role with this name. It allows for clock skew between EKS and IAM.
func (e *AccessEntry) Predates(r *Role) bool {
	const skew = 2 * time.Second
	return r != nil && r.Created.After(e.Created.Add(skew))
}

// RoleARNOf returns a role's ARN with its path, which EKS needs everywhere except in aws-auth.
func (inv *Inventory) RoleARNOf(name string) string {
	if found := inv.Roles[name]; found != nil {
		return found.ARN
	}
	return inv.Cluster.RoleARN(name)
}

// LacksBoundary reports whether the role lacks the configuration's permissions boundary.
// If the configuration has none, any boundary is accepted.
func (inv *Inventory) LacksBoundary(r *Role) bool {
	return inv.Settings.PermissionsBoundary != "" && r.Boundary != inv.Settings.PermissionsBoundary
}

// readRoles reads the instance profiles of all instances, and the roles of the cluster and of the Windows instances.
// more names further profiles and roles, which need not exist.
func (r *Reader) readRoles(ctx context.Context, more ...string) (err error) {
	profiles := lists.Distinct(r.Instances, func(i Instance) string { return i.Profile })
	r.Profiles, err = byName(ctx, append(profiles, more...), r.describeProfile)
	if err != nil {
		return err
	}
	names := slices.Concat(more, []string{LastPart(r.Cluster.Role)},
		lists.Distinct(r.InstancesWhere(func(i Instance) bool { return i.Windows }), r.RoleOf))
	r.Roles, err = byName(ctx, names, r.describeRole)
	return err
}

func (r *Reader) describeProfile(ctx context.Context, name string) (*InstanceProfile, error) {
	out, err := r.API.IAM.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return nil, err
	}
	tags := iamTags(out.InstanceProfile.Tags)
	found := &InstanceProfile{Ownership: r.Cluster.OwnershipOf(tags), Tags: tags}
	for _, role := range out.InstanceProfile.Roles {
		found.Role = aws.ToString(role.RoleName)
	}
	return found, nil
}

func (r *Reader) describeRole(ctx context.Context, name string) (*Role, error) {
	out, err := r.API.IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return nil, err
	}
	tags := iamTags(out.Role.Tags)
	found := &Role{
		Ownership: r.Cluster.OwnershipOf(tags), ARN: aws.ToString(out.Role.Arn), Created: aws.ToTime(out.Role.CreateDate), Tags: tags,
	}
	if boundary := out.Role.PermissionsBoundary; boundary != nil {
		found.Boundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	input := &iam.ListAttachedRolePoliciesInput{RoleName: &name}
	attached, err := awsapi.All[iamtypes.AttachedPolicy](ctx, r.API.IAM.ListAttachedRolePolicies, input)
	if err != nil {
		return nil, err
	}
	found.Policies = lists.Distinct(attached, func(p iamtypes.AttachedPolicy) string { return aws.ToString(p.PolicyArn) })
	inline, err := awsapi.All[string](ctx, r.API.IAM.ListRolePolicies, &iam.ListRolePoliciesInput{RoleName: &name})
	found.Inline = len(inline) > 0
	return found, err
}

// readEntries reads the access entries of the roles that were read, or of every role if all is set.
func (r *Reader) readEntries(ctx context.Context, all bool) error {
	if r.Cluster.AuthMode == AuthConfigMap || r.Cluster.Status == "DELETING" || r.Cluster.Endpoint == "" {
		return nil
	}
	principals, err := awsapi.All[string](ctx, r.API.EKS.ListAccessEntries, &ekssdk.ListAccessEntriesInput{ClusterName: &r.Cluster.Name})
	if err != nil {
		return err
	}
	principals = slices.DeleteFunc(principals, func(arn string) bool {
		return WithoutPath(arn) != r.Cluster.RoleARN(LastPart(arn)) || !all && r.Roles[LastPart(arn)] == nil
	})
	found, err := byName(ctx, principals, func(ctx context.Context, arn string) (*AccessEntry, error) {
		out, err := r.API.EKS.DescribeAccessEntry(ctx, &ekssdk.DescribeAccessEntryInput{ClusterName: &r.Cluster.Name, PrincipalArn: &arn})
		if err != nil {
			return nil, err
		}
		response := out.AccessEntry
		return &AccessEntry{
			Ownership: r.Cluster.OwnershipOf(response.Tags), Principal: arn,
			Type: aws.ToString(response.Type), Created: aws.ToTime(response.CreatedAt),
			Exported: response.Tags[ExportTag] != "", ARN: aws.ToString(response.AccessEntryArn), Tags: response.Tags,
		}, nil
	})
	r.AccessEntries = map[string]*AccessEntry{}
	for _, arn := range slices.Sorted(maps.Keys(found)) {
		r.AccessEntries[LastPart(arn)] = found[arn]
	}
	return err
}
