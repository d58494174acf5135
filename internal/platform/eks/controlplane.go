package eks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
)

// controlPlane starts without a network or DNS, which come as add-ons. Whoever creates it is its administrator.
type controlPlane struct {
	name, role         string
	spec               config.NewEKS
	subnets, firewalls []string
	tags               tags
}

func (c controlPlane) String() string {
	public := "from anywhere"
	if c.spec.Private {
		public = "none"
	} else if len(c.spec.PublicAPIFrom) > 0 {
		public = "from " + strings.Join(c.spec.PublicAPIFrom, ", ")
	}
	text := fmt.Sprintf("version: %s\nsubnets: %s\nserviceCIDR: %s\nprivateEndpoint: on\npublicEndpoint: %s\nadministrator: your AWS identity\n",
		c.spec.Version, strings.Join(c.subnets, ", "), cmp.Or(c.spec.ServiceCIDR, "chosen by EKS"), public)
	if c.spec.AuthenticationMode != config.AuthByAPIAndConfigMap {
		text += "authenticationMode: " + c.spec.AuthenticationMode + "\n"
	}
	if c.spec.SupportType != "" {
		text += "supportType: " + c.spec.SupportType + "\n"
	}
	if len(c.spec.Logs) > 0 {
		text += "logs: " + strings.Join(c.spec.Logs, ", ") + "\n"
	}
	return text
}

func enabledLogs(logging *ekstypes.Logging) (kinds []string) {
	for _, setup := range cmp.Or(logging, &ekstypes.Logging{}).ClusterLogging {
		if aws.ToBool(setup.Enabled) {
			kinds = append(kinds, distinct(setup.Types, func(kind ekstypes.LogType) string { return string(kind) })...)
		}
	}
	return kinds
}

func (c controlPlane) create(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	mode := ekstypes.AuthenticationMode(c.spec.AuthenticationMode)
	input := &ekssdk.CreateClusterInput{
		Name: &c.name, Version: &c.spec.Version, RoleArn: &c.role, BootstrapSelfManagedAddons: new(false), Tags: c.tags,
		AccessConfig:            &ekstypes.CreateAccessConfigRequest{AuthenticationMode: mode, BootstrapClusterCreatorAdminPermissions: new(true)},
		KubernetesNetworkConfig: &ekstypes.KubernetesNetworkConfigRequest{IpFamily: ekstypes.IpFamilyIpv4, ServiceIpv4Cidr: optional(c.spec.ServiceCIDR)},
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{
			SubnetIds: c.subnets, SecurityGroupIds: c.firewalls, EndpointPrivateAccess: new(true), EndpointPublicAccess: new(!c.spec.Private), PublicAccessCidrs: c.spec.PublicAPIFrom,
		},
	}
	if c.spec.SupportType != "" {
		input.UpgradePolicy = &ekstypes.UpgradePolicyRequest{SupportType: ekstypes.SupportType(c.spec.SupportType)}
	}
	if len(c.spec.Logs) > 0 {
		setup := ekstypes.LogSetup{Enabled: new(true)}
		for _, kind := range c.spec.Logs {
			setup.Types = append(setup.Types, ekstypes.LogType(kind))
		}
		input.Logging = &ekstypes.Logging{ClusterLogging: []ekstypes.LogSetup{setup}}
	}
	return create(ctx, run, api.EKS.CreateCluster, input)
}

func (c controlPlane) hcl(f *terraform.File) *terraform.Block {
	b := f.Resource("aws_eks_cluster", "this").Text("name", c.name).Text("version", c.spec.Version).Text("role_arn", c.role).Bool("bootstrap_self_managed_addons", false)
	b.Texts("enabled_cluster_log_types", c.spec.Logs)
	b.Block("access_config").Text("authentication_mode", c.spec.AuthenticationMode).Bool("bootstrap_cluster_creator_admin_permissions", true)
	b.Block("kubernetes_network_config").Text("ip_family", string(ekstypes.IpFamilyIpv4)).Text("service_ipv4_cidr", c.spec.ServiceCIDR)
	b.Block("vpc_config").Bool("endpoint_private_access", true).Bool("endpoint_public_access", !c.spec.Private).
		Texts("public_access_cidrs", c.spec.PublicAPIFrom).Texts("security_group_ids", c.firewalls).Texts("subnet_ids", c.subnets)
	if c.spec.SupportType != "" {
		b.Block("upgrade_policy").Text("support_type", c.spec.SupportType)
	}
	return b.Map("tags", c.tags)
}

// awaitCluster waits until the cluster is active, or with gone set, until there is none.
func awaitCluster(ctx context.Context, run *plan.Run, api *awsapi.Client, name string, gone bool) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		switch live, err := describeAnyCluster(ctx, api, name); {
		case isMissingCluster(err) && gone:
			return wait.Done, nil
		case isMissingCluster(err):
			return wait.For("EKS to list the cluster"), nil
		case err != nil || live.Status == "ACTIVE" && !gone:
			return wait.Done, err
		case live.Status == "FAILED" && !gone:
			return wait.Done, fmt.Errorf("EKS failed to create %s. Delete it with `dormer remove --delete-cluster %[1]s`, and apply again", name)
		default:
			// EKS takes ten minutes or more, and always ends.
			return wait.State{For: "the control plane, which is " + live.Status, PausesTimeout: true}, nil
		}
	})
}

// newAddOn is installed at EKS's default version for the cluster.
type newAddOn struct {
	cluster, name string
	// values is JSON, or empty.
	values string
}

func (a newAddOn) create(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	if live, err := describeAddOn(ctx, api, a.cluster, a.name); live != nil || err != nil {
		return err
	}
	return create(ctx, run, api.EKS.CreateAddon, &ekssdk.CreateAddonInput{ClusterName: &a.cluster, AddonName: &a.name, ConfigurationValues: optional(a.values)})
}

func (a newAddOn) await(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		switch live, err := describeAddOn(ctx, api, a.cluster, a.name); {
		case err != nil || live == nil:
			return wait.For("EKS to list the add-on " + a.name), err
		case strings.HasSuffix(live.status, "_FAILED"):
			return wait.Done, fmt.Errorf("the add-on %s is %s. Delete it, and apply again: aws eks delete-addon --region %s --cluster-name %s --addon-name %[1]s", a.name, live.status, api.Region, a.cluster)
		case live.status != "ACTIVE":
			return wait.For("the add-on " + a.name + ", which is " + live.status), nil
		}
		return wait.Done, nil
	})
}

func (a newAddOn) hcl(f *terraform.File) *terraform.Block {
	b := f.Resource("aws_eks_addon", strings.ReplaceAll(a.name, "-", "_")).Text("cluster_name", a.cluster).Text("addon_name", a.name)
	if a.values != "" {
		b.JSON("configuration_values", a.values)
	}
	return b
}
