package resource

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// ControlPlane is an EKS cluster to create. The pod network and DNS are added later as add-ons. The creator becomes its administrator.
type ControlPlane struct {
	Name, Role              string
	Spec                    config.NewEKS
	Subnets, SecurityGroups []string
	Tags                    inventory.Tags
}

func (c ControlPlane) String() string {
	public := "from anywhere"
	if c.Spec.Private {
		public = "none"
	} else if len(c.Spec.PublicAPIFrom) > 0 {
		public = "from " + strings.Join(c.Spec.PublicAPIFrom, ", ")
	}
	text := fmt.Sprintf("version: %s\nsubnets: %s\nserviceCIDR: %s\n"+
		"privateEndpoint: on\npublicEndpoint: %s\nadministrator: your AWS identity\n",
		c.Spec.Version, strings.Join(c.Subnets, ", "), cmp.Or(c.Spec.ServiceCIDR, "chosen by EKS"), public)
	if c.Spec.AuthenticationMode != config.AuthByAPIAndConfigMap {
		text += "authenticationMode: " + c.Spec.AuthenticationMode + "\n"
	}
	if c.Spec.SupportType != "" {
		text += "supportType: " + c.Spec.SupportType + "\n"
	}
	if len(c.Spec.Logs) > 0 {
		text += "logs: " + strings.Join(c.Spec.Logs, ", ") + "\n"
	}
	return text
}

// Create starts the creation of the cluster.
func (c ControlPlane) Create(ctx context.Context, run Run) error {
	mode := ekstypes.AuthenticationMode(c.Spec.AuthenticationMode)
	input := &ekssdk.CreateClusterInput{
		Name: &c.Name, Version: &c.Spec.Version, RoleArn: &c.Role, BootstrapSelfManagedAddons: new(false), Tags: c.Tags,
		AccessConfig: &ekstypes.CreateAccessConfigRequest{
			AuthenticationMode: mode, BootstrapClusterCreatorAdminPermissions: new(true),
		},
		KubernetesNetworkConfig: &ekstypes.KubernetesNetworkConfigRequest{
			IpFamily: ekstypes.IpFamilyIpv4, ServiceIpv4Cidr: optional(c.Spec.ServiceCIDR),
		},
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{
			SubnetIds: c.Subnets, SecurityGroupIds: c.SecurityGroups, EndpointPrivateAccess: new(true),
			EndpointPublicAccess: new(!c.Spec.Private), PublicAccessCidrs: c.Spec.PublicAPIFrom,
		},
	}
	if c.Spec.SupportType != "" {
		input.UpgradePolicy = &ekstypes.UpgradePolicyRequest{SupportType: ekstypes.SupportType(c.Spec.SupportType)}
	}
	if len(c.Spec.Logs) > 0 {
		kinds := lists.Map(c.Spec.Logs, func(kind string) ekstypes.LogType { return ekstypes.LogType(kind) })
		input.Logging = &ekstypes.Logging{ClusterLogging: []ekstypes.LogSetup{{Enabled: new(true), Types: kinds}}}
	}
	return ensureCreated(ctx, run, run.AWS.EKS.CreateCluster, input)
}

// HCL writes the cluster as Terraform.
func (c ControlPlane) HCL(f *terraform.File) *terraform.Block {
	b := f.Resource("aws_eks_cluster", "this").Text("name", c.Name).Text("version", c.Spec.Version).Text("role_arn", c.Role).
		Bool("bootstrap_self_managed_addons", false)
	b.Texts("enabled_cluster_log_types", c.Spec.Logs)
	b.Block("access_config").Text("authentication_mode", c.Spec.AuthenticationMode).Bool("bootstrap_cluster_creator_admin_permissions", true)
	b.Block("kubernetes_network_config").Text("ip_family", string(ekstypes.IpFamilyIpv4)).Text("service_ipv4_cidr", c.Spec.ServiceCIDR)
	b.Block("vpc_config").Bool("endpoint_private_access", true).Bool("endpoint_public_access", !c.Spec.Private).
		Texts("public_access_cidrs", c.Spec.PublicAPIFrom).Texts("security_group_ids", c.SecurityGroups).Texts("subnet_ids", c.Subnets)
	if c.Spec.SupportType != "" {
		b.Block("upgrade_policy").Text("support_type", c.Spec.SupportType)
	}
	return b.Map("tags", c.Tags)
}

// AwaitCluster waits until the cluster is active, or until it no longer exists if gone is set.
func AwaitCluster(ctx context.Context, run Run, name string, gone bool) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := inventory.DescribeAnyCluster(ctx, run.AWS, name)
		switch {
		case inventory.IsMissingCluster(err) && gone:
			return wait.Done, nil
		case inventory.IsMissingCluster(err):
			return wait.For("EKS to list the cluster"), nil
		case err != nil || live.Status == "ACTIVE" && !gone:
			return wait.Done, err
		case live.Status == "FAILED" && !gone:
			return wait.Done, fmt.Errorf("EKS failed to create %s. Delete it with `dormer remove --delete-cluster %[1]s`, and apply again", name)
		default:
			// EKS takes ten minutes or more and always finishes, so the timeout is paused.
			return wait.State{For: "the control plane, which is " + live.Status, PausesTimeout: true}, nil
		}
	})
}

// DeleteCluster deletes the control plane, and waits until it is gone.
func DeleteCluster(ctx context.Context, run Run, c inventory.Cluster) error {
	if c.Status != "DELETING" {
		if err := ensureDeleted(ctx, run, "the cluster", run.AWS.EKS.DeleteCluster, &ekssdk.DeleteClusterInput{Name: &c.Name}); err != nil {
			return err
		}
	}
	return AwaitCluster(ctx, run, c.Name, true)
}

func awaitUpdate(ctx context.Context, run Run, c inventory.Cluster, what string, input *ekssdk.DescribeUpdateInput) error {
	input.Name = &c.Name
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		out, err := run.AWS.EKS.DescribeUpdate(ctx, input)
		if err != nil || out.Update.Status == ekstypes.UpdateStatusSuccessful {
			return wait.Done, err
		}
		if out.Update.Status == ekstypes.UpdateStatusInProgress {
			// EKS always finishes an update, and takes longer for more nodes, so the timeout is paused.
			return wait.State{For: "EKS to update " + what, PausesTimeout: true}, nil
		}
		reasons := lists.Distinct(out.Update.Errors, func(e ekstypes.ErrorDetail) string {
			return string(e.ErrorCode) + ": " + aws.ToString(e.ErrorMessage)
		})
		return wait.Done, fmt.Errorf("EKS's update of %s ended as %s (%s). Fix that, and run the command again",
			what, out.Update.Status, strings.Join(reasons, "; "))
	})
}

// LogGroup receives the control plane's logs. It is created before the cluster, because EKS would otherwise create one that never expires.
type LogGroup struct {
	Name string
	Days int
	Tags inventory.Tags
}

// Change describes the log group in a plan.
func (g LogGroup) Change() plan.Change {
	return plan.Change{
		Object: "Log group " + g.Name,
		After:  "retention: " + words.Count(g.Days, "day") + ", also for what an earlier cluster of this name logged",
	}
}

// Create creates the log group unless it exists, and sets its retention.
func (g LogGroup) Create(ctx context.Context, run Run) error {
	group := &logs.CreateLogGroupInput{LogGroupName: &g.Name, Tags: g.Tags}
	if err := ensureCreated(ctx, run, run.AWS.Logs.CreateLogGroup, group); err != nil {
		return err
	}
	input := &logs.PutRetentionPolicyInput{LogGroupName: &g.Name, RetentionInDays: new(int32(g.Days))}
	return ensureCreated(ctx, run, run.AWS.Logs.PutRetentionPolicy, input)
}

// HCL writes the log group as Terraform.
func (g LogGroup) HCL(f *terraform.File) *terraform.Block {
	return f.Resource("aws_cloudwatch_log_group", "control_plane").Text("name", g.Name).Number("retention_in_days", g.Days).Map("tags", g.Tags)
}
