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

const VPCCNIAddOn = "vpc-cni"

const KubeProxyAddOn = "kube-proxy"

const (
	VPCCNIImage     = "amazon-k8s-cni"
	AddressResource = snapshot.AddressResource
	IPAMKey         = "enable-windows-ipam"
	PrefixKey       = "enable-windows-prefix-delegation"
	RestoreWebhook  = "EKS installs it with the control plane. Restore it from a backup, or ask AWS Support to."
)

var AWSNode = cluster.DaemonSets.Named(metav1.NamespaceSystem, "aws-node")

var (
	Webhook          = cluster.MutatingWebhooks.Named("", "vpc-resource-mutating-webhook")
	LegacyDeployment = cluster.Deployments.Named(metav1.NamespaceSystem, "vpc-resource-controller")
)

func HasPodAddresses(node *corev1.Node) bool {
	offered := node.Status.Allocatable[AddressResource]
	return !offered.IsZero()
}

// CNISetting is a setting of the VPC CNI, by its names in the add-on's values and in the ConfigMap.
type CNISetting struct{ AddOnValue, ConfigMapKey string }

var (
	WindowsIPAM      = CNISetting{"enableWindowsIpam", IPAMKey}
	PrefixDelegation = CNISetting{"enableWindowsPrefixDelegation", PrefixKey}
)

// IsOn reads a switch as the VPC CNI does.
func IsOn(text string) bool {
	on, _ := strconv.ParseBool(text)
	return on
}

// IsOnIn takes a ConfigMap as the rules see it, or nil.
func (t CNISetting) IsOnIn(configMap *corev1.ConfigMap) bool {
	return configMap != nil && IsOn(configMap.Data[t.ConfigMapKey])
}

func (inv *Inventory) IsOn(t CNISetting) bool {
	return inv.VPCCNI != nil && IsOn(DataOf(inv.VPCCNI, t.ConfigMapKey))
}

func (inv *Inventory) CNISettings() []CNISetting {
	if inv.Settings.PrefixDelegation {
		return []CNISetting{WindowsIPAM, PrefixDelegation}
	}
	return []CNISetting{WindowsIPAM}
}

func (inv *Inventory) UsesPrefixes() bool {
	return inv.Settings.PrefixDelegation || inv.IsOn(PrefixDelegation)
}

type AddOn struct {
	Version string `json:"version"`
	IPAM    bool   `json:"windowsIPAM"`

	Status, Values, Role string `json:"-"`
	Tags                 Tags   `json:"-"`
	PodIdentity          bool   `json:"-"`
}

// AddOnValues is the top level of an add-on's configuration.
type AddOnValues map[string]json.RawMessage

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

func ValueIsOn(text, name string) bool {
	parsed, _ := ParseValues(text)
	return IsOn(strings.Trim(string(parsed[name]), `"`))
}

// DescribeAddOn returns nil where the cluster has no such add-on.
func DescribeAddOn(ctx context.Context, api *awsapi.Client, cluster, name string) (*AddOn, error) {
	out, err := api.EKS.DescribeAddon(ctx, &ekssdk.DescribeAddonInput{ClusterName: &cluster, AddonName: &name})
	if awsapi.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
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
	out, err := r.API.EKS.DescribeAddonConfiguration(ctx, &ekssdk.DescribeAddonConfigurationInput{AddonName: new(VPCCNIAddOn), AddonVersion: &r.AddOn.Version})
	if err == nil {
		r.AddOnSchema = aws.ToString(out.ConfigurationSchema)
	}
	return err
}
