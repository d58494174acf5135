package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
)

// VPCCNIAddOn is the name of the EKS add-on for the VPC CNI.
const VPCCNIAddOn = "vpc-cni"

// KubeProxyAddOn is the name of the EKS add-on for kube-proxy.
const KubeProxyAddOn = "kube-proxy"

// RestoreWebhook is the fix for a missing Webhook.
const RestoreWebhook = "EKS installs it with the control plane. Restore it from a backup, or ask AWS Support to."

// These are the names that the VPC CNI uses.
const (
	VPCCNIImage     = "amazon-k8s-cni"
	AddressResource = snapshot.AddressResource
	IPAMKey         = "enable-windows-ipam"
	PrefixKey       = "enable-windows-prefix-delegation"
)

// AWSNode is the DaemonSet of the VPC CNI.
var AWSNode = cluster.DaemonSets.Named(metav1.NamespaceSystem, "aws-node")

// Webhook makes Windows pods request an IP address. LegacyDeployment is the controller that used to run in the cluster.
var (
	Webhook          = cluster.MutatingWebhooks.Named("", "vpc-resource-mutating-webhook")
	LegacyDeployment = cluster.Deployments.Named(metav1.NamespaceSystem, "vpc-resource-controller")
)

// HasPodAddresses reports whether the node has allocatable IP addresses for Windows pods.
func HasPodAddresses(node *corev1.Node) bool {
	offered := node.Status.Allocatable[AddressResource]
	return !offered.IsZero()
}

// CNISetting is a setting of the VPC CNI, with its names in the add-on's values and in the ConfigMap.
type CNISetting struct{ AddOnValue, ConfigMapKey string }

// These are the settings for Windows nodes.
var (
	WindowsIPAM      = CNISetting{"enableWindowsIpam", IPAMKey}
	PrefixDelegation = CNISetting{"enableWindowsPrefixDelegation", PrefixKey}
)

// IsOn parses a boolean as the VPC CNI does.
func IsOn(text string) bool {
	on, _ := strconv.ParseBool(text)
	return on
}

// IsOnIn reports whether the setting is on in a ConfigMap, which may be nil.
func (t CNISetting) IsOnIn(configMap *corev1.ConfigMap) bool {
	return configMap != nil && IsOn(configMap.Data[t.ConfigMapKey])
}

// IsOn reports whether the setting is on in the cluster's ConfigMap.
func (inv *Inventory) IsOn(t CNISetting) bool {
	return inv.VPCCNI != nil && IsOn(DataOf(inv.VPCCNI, t.ConfigMapKey))
}

// CNISettings lists the settings that the configuration needs to be on.
func (inv *Inventory) CNISettings() []CNISetting {
	if inv.Settings.PrefixDelegation {
		return []CNISetting{WindowsIPAM, PrefixDelegation}
	}
	return []CNISetting{WindowsIPAM}
}

// UsesPrefixes reports whether prefix delegation is on, or is about to be turned on.
func (inv *Inventory) UsesPrefixes() bool {
	return inv.Settings.PrefixDelegation || inv.IsOn(PrefixDelegation)
}

// AddOn is an installed EKS add-on.
type AddOn struct {
	Version string `json:"version"`
	IPAM    bool   `json:"windowsIPAM"`

	Status, Values, Role string `json:"-"`
	Tags                 Tags   `json:"-"`
	PodIdentity          bool   `json:"-"`
}

// AddOnValues is the top level of an add-on's configuration.
type AddOnValues map[string]json.RawMessage

// ParseValues parses an add-on's configuration values, which are JSON or YAML.
func ParseValues(text string) (AddOnValues, error) {
	parsed := AddOnValues{}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil && string(data) != "null" {
		err = json.Unmarshal(data, &parsed)
	}
	if err != nil {
		return nil, fmt.Errorf("the values of the add-on %s cannot be read: %w", VPCCNIAddOn, err)
	}
	return parsed, nil
}

// ValueIsOn reports whether a top-level value is true.
func ValueIsOn(text, name string) bool {
	parsed, _ := ParseValues(text)
	return IsOn(strings.Trim(string(parsed[name]), `"`))
}

// DescribeAddOn reads an add-on. It returns nil if the cluster does not have it.
func DescribeAddOn(ctx context.Context, api *awsapi.Client, cluster, name string) (*AddOn, error) {
	out, err := api.EKS.DescribeAddon(ctx, &ekssdk.DescribeAddonInput{ClusterName: &cluster, AddonName: &name})
	if err != nil {
		return nil, awsapi.IgnoreMissing(err)
	}
	found := &AddOn{
		Version: aws.ToString(out.Addon.AddonVersion), Status: string(out.Addon.Status),
		Values: aws.ToString(out.Addon.ConfigurationValues), Role: aws.ToString(out.Addon.ServiceAccountRoleArn),
		Tags: out.Addon.Tags, PodIdentity: len(out.Addon.PodIdentityAssociations) > 0,
	}
	found.IPAM = ValueIsOn(found.Values, WindowsIPAM.AddOnValue)
	return found, nil
}

func (r *Reader) readAddOn(ctx context.Context) (err error) {
	r.AddOn, err = DescribeAddOn(ctx, r.API, r.Cluster.Name, VPCCNIAddOn)
	return err
}

func (r *Reader) readAddOnAndSchema(ctx context.Context) error {
	if err := r.readAddOn(ctx); err != nil || r.AddOn == nil {
		return err
	}
	input := &ekssdk.DescribeAddonConfigurationInput{AddonName: new(VPCCNIAddOn), AddonVersion: &r.AddOn.Version}
	out, err := r.API.EKS.DescribeAddonConfiguration(ctx, input)
	if err == nil {
		r.AddOnSchema = aws.ToString(out.ConfigurationSchema)
	}
	return err
}
