package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Sizes are a group's bounds, and the number of instances that it aims at.
type Sizes struct {
	Min     int `json:"min"`
	Desired int `json:"desired"`
	Max     int `json:"max"`
}

// WithDesired aims at the count, as far as the bounds allow.
func (s Sizes) WithDesired(count int) Sizes {
	s.Desired = min(max(count, s.Min), s.Max)
	return s
}

// Group is a managed node group or an Auto Scaling group.
type Group struct {
	Ownership
	Name    string `json:"name"`
	Managed bool   `json:"managed,omitempty"`
	// AutoScalingGroup names its Auto Scaling group, once it has one.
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
	// StaleCA is set where its template's user data lacks one of the cluster's certificate authorities.
	StaleCA bool `json:"staleCA,omitempty"`

	Template TemplateRef `json:"-"`
	// LaunchTags are the file's tags as its template holds them, and hops its limit for instance metadata. Both are unset without a template.
	LaunchTags Tags `json:"-"`
	HopLimit   int  `json:"-"`
	// ARN and version, which is EKS's name for its image, are those of a managed group.
	ARN, ReleaseVersion string `json:"-"`
	// Tags are its own, and passedOn those that its Auto Scaling group gives new instances.
	Tags, PropagatedTags Tags         `json:"-"`
	Options              GroupOptions `json:"-"`
	NodeTemplate         NodeTemplate `json:"-"`
	// CountOutOfSync is set where EKS's count is not that of the Auto Scaling group.
	CountOutOfSync bool `json:"-"`
	// HasAutoscalerTags is set once its Auto Scaling group has the tags for an autoscaler.
	HasAutoscalerTags bool `json:"-"`
	// Terminating lists the instances that it is ending, which can run on for minutes.
	Terminating []string `json:"-"`
	// SettingsDigest and release are what dormer made it from.
	SettingsDigest, SourceImage string `json:"-"`
	// eksctlName is set where eksctl made it.
	eksctlName string
	// ExportedPool is set where Terraform made it from an export.
	ExportedPool string   `json:"-"`
	Subnets      []string `json:"-"`
}

// IsUnusable reports whether the group can only be deleted.
func (g Group) IsUnusable() bool {
	return strings.HasSuffix(g.Status, "_FAILED") || strings.HasPrefix(strings.ToUpper(g.Status), "DELET")
}

// IsDeleting reports whether AWS is deleting it.
func (g Group) IsDeleting() bool {
	return strings.HasPrefix(strings.ToUpper(g.Status), "DELET") && g.Status != "DELETE_FAILED"
}

func (g Group) String() string {
	if g.Managed {
		return "node group " + g.Name
	}
	return "Auto Scaling group " + g.Name
}

func (g Group) Title() string { return words.Capital(g.String()) }

// GroupsOf lists the groups that dormer made for a pool, oldest first.
func (f *Facts) GroupsOf(pool string) []Group {
	return slices.DeleteFunc(slices.Clone(f.Groups), func(g Group) bool { return !g.Own || g.Pool != pool })
}

type LaunchTemplate struct {
	Ownership
	Name string
}

type TemplateRef struct{ ID, Version string }

type HealthIssue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (i HealthIssue) Fix() string {
	switch {
	case fragment.PrivateAMI.In(i.Message):
		return "the AMI has gone private, so name another under eks.ami, or leave that out"
	case fragment.KMS.In(i.Message):
		return "let the role AWSServiceRoleForAutoScaling use the volume's key"
	case fragment.VCPUQuota.In(i.Message):
		return issueFixes["InstanceLimitExceeded"]
	case fragment.NoCapacity.In(i.Message):
		return "list more or other types under eks.instanceTypes"
	}
	return cmp.Or(issueFixes[i.Code], "mend that in AWS")
}

func (i HealthIssue) String() string { return i.Code + ": " + words.OneLine(i.Message) }

var issueFixes = map[string]string{
	"NodeCreationFailure":           "`dormer check` looks for why the instances did not join",
	"AccessDenied":                  "see that aws-auth and EKS's own roles are whole, with `dormer check`",
	"InsufficientFreeAddresses":     "name subnets with room under eks.subnets",
	"InstanceLimitExceeded":         "have the account's vCPU quota raised, or lower the size",
	"Ec2SubnetInvalidConfiguration": "name private subnets under eks.subnets",
}

// GroupOptions holds the settings of a group that change in place, beside its sizes and tags.
type GroupOptions struct {
	// A managed group has at most one of these.
	MaxUnavailable, MaxUnavailablePercent int
	// Suspended lists all processes that do not run, and listed those that the file has named.
	Suspended, Configured []string
	CapacityRebalance     bool
}

func (t GroupOptions) String() string {
	return pick.If(t.MaxUnavailable > 0, fmt.Sprintf("maxUnavailable: %d\n", t.MaxUnavailable)) +
		pick.If(t.MaxUnavailablePercent > 0, fmt.Sprintf("maxUnavailablePercentage: %d\n", t.MaxUnavailablePercent)) +
		pick.If(len(t.Suspended) > 0, "suspended: "+strings.Join(t.Suspended, ", ")+"\n") + pick.If(t.CapacityRebalance, "capacityRebalance: true\n")
}

func optionsOfManaged(response *ekstypes.Nodegroup) GroupOptions {
	limit := cmp.Or(response.UpdateConfig, &ekstypes.NodegroupUpdateConfig{})
	return GroupOptions{MaxUnavailable: int(aws.ToInt32(limit.MaxUnavailable)), MaxUnavailablePercent: int(aws.ToInt32(limit.MaxUnavailablePercentage))}
}

func optionsOfScaling(response scalingtypes.AutoScalingGroup) GroupOptions {
	return GroupOptions{
		Suspended:  pick.Distinct(response.SuspendedProcesses, func(p scalingtypes.SuspendedProcess) string { return aws.ToString(p.ProcessName) }),
		Configured: strings.Fields(scalingTags(response)[SuspendedTag]), CapacityRebalance: aws.ToBool(response.CapacityRebalance),
	}
}

const (
	AutoscalerTag   = "k8s.io/cluster-autoscaler/"
	NodeTemplateTag = AutoscalerTag + "node-template/"
	AddressesTag    = NodeTemplateTag + "resources/" + AddressResource
)

var TaintEffects = map[corev1.TaintEffect]ekstypes.TaintEffect{
	corev1.TaintEffectNoSchedule: ekstypes.TaintEffectNoSchedule, corev1.TaintEffectNoExecute: ekstypes.TaintEffectNoExecute,
	corev1.TaintEffectPreferNoSchedule: ekstypes.TaintEffectPreferNoSchedule,
}

// NodeTemplate is what a group says of the nodes that it would launch, as an autoscaler reads it.
type NodeTemplate struct {
	// Known is false for a self-managed group without an autoscaler. It has its labels and taints only in its user data.
	Known  bool
	Labels map[string]string
	Taints []string
	// Types is empty for a self-managed group.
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
	node := NodeTemplate{Known: true, Labels: response.Labels, Types: response.InstanceTypes, Spot: response.CapacityType == ekstypes.CapacityTypesSpot}
	for _, taint := range response.Taints {
		for effect, inEKS := range TaintEffects {
			if taint.Effect == inEKS {
				node.Taints = append(node.Taints, aws.ToString(taint.Key)+"="+aws.ToString(taint.Value)+":"+string(effect))
			}
		}
	}
	return node
}
