package inventory

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Sizes are a group's minimum, desired and maximum number of instances.
type Sizes struct {
	Min     int `json:"min"`
	Desired int `json:"desired"`
	Max     int `json:"max"`
}

// WithDesired sets the desired size, limited to the minimum and the maximum.
func (s Sizes) WithDesired(count int) Sizes {
	s.Desired = min(max(count, s.Min), s.Max)
	return s
}

// Group is a managed node group or an Auto Scaling group.
type Group struct {
	Ownership
	Name    string `json:"name"`
	Managed bool   `json:"managed,omitempty"`
	// AutoScalingGroup is the name of the underlying Auto Scaling group, once it exists.
	AutoScalingGroup string    `json:"autoScalingGroup,omitempty"`
	Status           string    `json:"status,omitempty"`
	Created          time.Time `json:"created"`
	Sizes            Sizes     `json:"sizes"`
	Windows          bool      `json:"windows,omitempty"`
	// Linux is set for the group of a Linux pool.
	Linux bool   `json:"linux,omitempty"`
	Role  string `json:"role,omitempty"`
	// Image is the AMI of its launch template, if that names one.
	Image  string        `json:"image,omitempty"`
	Issues []HealthIssue `json:"issues,omitempty"`
	// StaleCA is set if the user data in the launch template lacks one of the cluster's certificate authorities.
	StaleCA bool `json:"staleCA,omitempty"`

	Template TemplateRef `json:"-"`
	// LaunchTags are the user's tags in the launch template, and HopLimit is its IMDS hop limit. Both are unset without a template.
	LaunchTags Tags `json:"-"`
	HopLimit   int  `json:"-"`
	// ARN and ReleaseVersion are set only for a managed node group.
	ARN, ReleaseVersion string `json:"-"`
	// Tags are on the group itself. PropagatedTags are those that its Auto Scaling group gives to new instances.
	Tags, PropagatedTags Tags         `json:"-"`
	Options              GroupOptions `json:"-"`
	NodeTemplate         NodeTemplate `json:"-"`
	// CountOutOfSync is set if the desired size in EKS differs from that of the Auto Scaling group.
	CountOutOfSync bool `json:"-"`
	// HasAutoscalerTags is set once the Auto Scaling group has the node template tags for Cluster Autoscaler.
	HasAutoscalerTags bool `json:"-"`
	// Terminating lists the instances that the group is terminating. They can keep running for minutes.
	Terminating []string `json:"-"`
	// SettingsDigest and SourceImage record the settings and the AMI from which dormer created the group.
	SettingsDigest, SourceImage string `json:"-"`
	// eksctlName is the node group's name in eksctl, if eksctl created it.
	eksctlName string
	// ExportedPool is the pool's name, if Terraform created the group from an export.
	ExportedPool string   `json:"-"`
	Subnets      []string `json:"-"`
}

// IsUnusable reports whether the group can only be deleted.
func (g Group) IsUnusable() bool {
	return strings.HasSuffix(g.Status, "_FAILED") || strings.HasPrefix(strings.ToUpper(g.Status), "DELET")
}

// IsDeleting reports whether AWS is deleting the group.
func (g Group) IsDeleting() bool {
	return strings.HasPrefix(strings.ToUpper(g.Status), "DELET") && g.Status != "DELETE_FAILED"
}

func (g Group) String() string {
	if g.Managed {
		return "node group " + g.Name
	}
	return "Auto Scaling group " + g.Name
}

// Title is String with a capital letter.
func (g Group) Title() string { return words.Capital(g.String()) }

// GroupsOf lists the groups that dormer created for a pool, oldest first.
func (f *Facts) GroupsOf(pool string) []Group {
	return lists.Where(f.Groups, func(g Group) bool { return g.Ownership == OwnedBy(pool) })
}

// LaunchTemplate is a launch template that dormer created.
type LaunchTemplate struct {
	Ownership
	Name string
}

// TemplateRef identifies one version of a launch template.
type TemplateRef struct{ ID, Version string }

// HealthIssue is a problem that AWS reports for a group.
type HealthIssue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Fix says what the user can do about the issue.
func (i HealthIssue) Fix() string {
	switch {
	case fragment.PrivateAMI.In(i.Message):
		return "name another AMI under eks.ami or remove that setting, because this AMI has become private"
	case fragment.KMS.In(i.Message):
		return "let the role AWSServiceRoleForAutoScaling use the volume's KMS key"
	case fragment.VCPUQuota.In(i.Message):
		return issueFixes["InstanceLimitExceeded"]
	case fragment.NoCapacity.In(i.Message):
		return "list more or other types under eks.instanceTypes"
	}
	return cmp.Or(issueFixes[i.Code], "fix that in AWS")
}

func (i HealthIssue) String() string { return i.Code + ": " + words.OneLine(i.Message) }

var issueFixes = map[string]string{
	"NodeCreationFailure":           "run `dormer check` to find out why the instances did not join",
	"AccessDenied":                  "run `dormer check` to check aws-auth and EKS's own roles",
	"InsufficientFreeAddresses":     "name subnets with free IP addresses under eks.subnets",
	"InstanceLimitExceeded":         "request a higher vCPU quota for the account, or lower eks.size",
	"Ec2SubnetInvalidConfiguration": "name private subnets under eks.subnets",
}

// GroupOptions are the settings of a group that can change in place, other than its sizes and tags.
type GroupOptions struct {
	// A managed node group has at most one of these.
	MaxUnavailable, MaxUnavailablePercent int
	// Suspended lists all suspended Auto Scaling processes. Configured lists those that the configuration asked to suspend.
	Suspended, Configured []string
	CapacityRebalance     bool
}

func (o GroupOptions) String() string {
	return words.If(o.MaxUnavailable > 0, fmt.Sprintf("maxUnavailable: %d\n", o.MaxUnavailable)) +
		words.If(o.MaxUnavailablePercent > 0, fmt.Sprintf("maxUnavailablePercentage: %d\n", o.MaxUnavailablePercent)) +
		words.If(len(o.Suspended) > 0, "suspended: "+strings.Join(o.Suspended, ", ")+"\n") +
		words.If(o.CapacityRebalance, "capacityRebalance: true\n")
}

func optionsOfManaged(response *ekstypes.Nodegroup) GroupOptions {
	limit := cmp.Or(response.UpdateConfig, &ekstypes.NodegroupUpdateConfig{})
	return GroupOptions{
		MaxUnavailable: int(aws.ToInt32(limit.MaxUnavailable)), MaxUnavailablePercent: int(aws.ToInt32(limit.MaxUnavailablePercentage)),
	}
}

func optionsOfScaling(response scalingtypes.AutoScalingGroup) GroupOptions {
	return GroupOptions{
		Suspended: lists.Distinct(response.SuspendedProcesses, func(p scalingtypes.SuspendedProcess) string {
			return aws.ToString(p.ProcessName)
		}),
		Configured: strings.Fields(scalingTags(response)[SuspendedTag]), CapacityRebalance: aws.ToBool(response.CapacityRebalance),
	}
}

// These are the tag keys, and their prefixes, that Cluster Autoscaler reads.
const (
	AutoscalerTag   = "k8s.io/cluster-autoscaler/"
	NodeTemplateTag = AutoscalerTag + "node-template/"
	AddressesTag    = NodeTemplateTag + "resources/" + AddressResource
)

// TaintEffects maps the taint effects of Kubernetes to their names in the EKS API.
var TaintEffects = map[corev1.TaintEffect]ekstypes.TaintEffect{
	corev1.TaintEffectNoSchedule: ekstypes.TaintEffectNoSchedule, corev1.TaintEffectNoExecute: ekstypes.TaintEffectNoExecute,
	corev1.TaintEffectPreferNoSchedule: ekstypes.TaintEffectPreferNoSchedule,
}

// NodeTemplate describes the nodes that a group would launch, as Cluster Autoscaler sees them.
type NodeTemplate struct {
	// Known is false for an Auto Scaling group without autoscaler tags, whose labels and taints are only in its user data.
	Known  bool
	Labels map[string]string
	Taints []string
	// Types is empty for a self-managed Auto Scaling group.
	Types   []string
	Spot    bool
	Release windows.Release
}

func nodeTemplateFromTags(tags Tags) NodeTemplate {
	node := NodeTemplate{Known: tags[AutoscalerTag+"enabled"] != "", Labels: map[string]string{}}
	for key, value := range tags {
		if label, is := strings.CutPrefix(key, NodeTemplateTag+"label/"); is {
			node.Labels[label] = value
		} else if taint, is := strings.CutPrefix(key, NodeTemplateTag+"taint/"); is {
			node.Taints = append(node.Taints, taint+"="+value)
		}
	}
	node.Release, _ = windows.ReleaseOf(node.Labels[corev1.LabelWindowsBuild])
	return node
}

func nodeTemplateOfManaged(response *ekstypes.Nodegroup) NodeTemplate {
	node := NodeTemplate{
		Known: true, Labels: response.Labels, Types: response.InstanceTypes, Spot: response.CapacityType == ekstypes.CapacityTypesSpot,
	}
	for _, taint := range response.Taints {
		for effect, inEKS := range TaintEffects {
			if taint.Effect == inEKS {
				node.Taints = append(node.Taints, aws.ToString(taint.Key)+"="+aws.ToString(taint.Value)+":"+string(effect))
			}
		}
	}
	return node
}
