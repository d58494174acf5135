package resource

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
)

// ManagedGroup is a managed node group to create. AMIType is empty if the launch template names the AMI.
type ManagedGroup struct {
	Cluster, Name, Role, Release string
	AMIType                      ekstypes.AMITypes
	Capacity                     ekstypes.CapacityTypes
	Subnets, Types               []string
	Sizes                        inventory.Sizes
	Template                     inventory.TemplateRef
	Taints                       []corev1.Taint
	Labels, Tags                 inventory.Tags
	Options                      inventory.GroupOptions
}

// Create starts the creation of the node group.
func (g ManagedGroup) Create(ctx context.Context, run Run) error {
	input := &ekssdk.CreateNodegroupInput{
		ClusterName: &g.Cluster, NodegroupName: &g.Name, NodeRole: &g.Role,
		Subnets: g.Subnets, AmiType: g.AMIType, ReleaseVersion: optional(g.Release),
		InstanceTypes: g.Types, CapacityType: g.Capacity, ScalingConfig: ScalingConfig(g.Sizes), UpdateConfig: updateConfig(g.Options),
		LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Id: &g.Template.ID, Version: &g.Template.Version}, Labels: g.Labels, Tags: g.Tags,
	}
	for _, taint := range g.Taints {
		input.Taints = append(input.Taints,
			ekstypes.Taint{Key: &taint.Key, Value: optional(taint.Value), Effect: inventory.TaintEffects[taint.Effect]})
	}
	return ensureCreated(ctx, run, run.AWS.EKS.CreateNodegroup, input)
}

// HCL writes the node group as Terraform.
func (g ManagedGroup) HCL(f *terraform.File, name string) *terraform.Block {
	b := f.Resource("aws_eks_node_group", name).Text("cluster_name", g.Cluster).Text("node_group_name", g.Name).Text("node_role_arn", g.Role).
		Text("ami_type", string(g.AMIType)).Text("release_version", g.Release).Text("capacity_type", string(g.Capacity)).
		Texts("instance_types", g.Types).Texts("subnet_ids", g.Subnets)
	b.Block("scaling_config").Number("min_size", g.Sizes.Min).Number("desired_size", g.Sizes.Desired).Number("max_size", g.Sizes.Max)
	b.Block("launch_template").Text("id", g.Template.ID).Text("version", g.Template.Version)
	if g.Options.MaxUnavailable > 0 {
		b.Block("update_config").Number("max_unavailable", g.Options.MaxUnavailable)
	} else if g.Options.MaxUnavailablePercent > 0 {
		b.Block("update_config").Number("max_unavailable_percentage", g.Options.MaxUnavailablePercent)
	}
	for _, taint := range g.Taints {
		b.Block("taint").Text("key", taint.Key).Text("value", taint.Value).Text("effect", string(inventory.TaintEffects[taint.Effect]))
	}
	return b.Map("labels", g.Labels).Map("tags", g.Tags)
}

const spotStrategy = "price-capacity-optimized"

// AutoScalingGroup is a self-managed Auto Scaling group to create.
type AutoScalingGroup struct {
	Name           string
	Subnets, Types []string
	Spot           bool
	Sizes          inventory.Sizes
	Template       inventory.TemplateRef
	Tags           inventory.Tags
	// PropagatedTags are the tags that an export propagates to new instances, because the launch template lacks them.
	PropagatedTags inventory.Tags
	Options        inventory.GroupOptions
}

func (g AutoScalingGroup) isMixed() bool { return g.Spot || len(g.Types) > 1 }

// Create creates the Auto Scaling group.
func (g AutoScalingGroup) Create(ctx context.Context, run Run) error {
	size := ScalingConfig(g.Sizes)
	template := &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: &g.Template.ID, Version: &g.Template.Version}
	input := &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, MinSize: size.MinSize, DesiredCapacity: size.DesiredSize, MaxSize: size.MaxSize,
		VPCZoneIdentifier: new(strings.Join(g.Subnets, ",")), Tags: toScalingTags(g.Tags),
		LaunchTemplate: template, CapacityRebalance: &g.Options.CapacityRebalance,
	}
	if g.isMixed() {
		mixed := &scalingtypes.MixedInstancesPolicy{LaunchTemplate: &scalingtypes.LaunchTemplate{LaunchTemplateSpecification: template}}
		for _, name := range g.Types {
			mixed.LaunchTemplate.Overrides = append(mixed.LaunchTemplate.Overrides, scalingtypes.LaunchTemplateOverrides{InstanceType: &name})
		}
		if g.Spot {
			mixed.InstancesDistribution = &scalingtypes.InstancesDistribution{
				OnDemandPercentageAboveBaseCapacity: new(int32(0)), SpotAllocationStrategy: new(spotStrategy),
			}
		}
		input.LaunchTemplate = nil
		input.MixedInstancesPolicy = mixed
	}
	return ensureCreated(ctx, run, run.AWS.Scaling.CreateAutoScalingGroup, input)
}

// HCL writes the Auto Scaling group as Terraform.
func (g AutoScalingGroup) HCL(f *terraform.File, name string) *terraform.Block {
	b := f.Resource("aws_autoscaling_group", name).Text("name", g.Name).
		Number("min_size", g.Sizes.Min).Number("desired_capacity", g.Sizes.Desired).Number("max_size", g.Sizes.Max).
		Texts("vpc_zone_identifier", g.Subnets).
		Texts("suspended_processes", g.Options.Suspended)
	if g.Options.CapacityRebalance {
		b.Bool("capacity_rebalance", true)
	}
	if g.isMixed() {
		mixed := b.Block("mixed_instances_policy")
		template := mixed.Block("launch_template")
		template.Block("launch_template_specification").Text("launch_template_id", g.Template.ID).Text("version", g.Template.Version)
		for _, name := range g.Types {
			template.Block("override").Text("instance_type", name)
		}
		if g.Spot {
			mixed.Block("instances_distribution").Number("on_demand_percentage_above_base_capacity", 0).
				Text("spot_allocation_strategy", spotStrategy)
		}
	} else {
		b.Block("launch_template").Text("id", g.Template.ID).Text("version", g.Template.Version)
	}
	for _, key := range slices.Sorted(maps.Keys(g.Tags)) {
		_, propagate := g.PropagatedTags[key]
		b.Block("tag").Text("key", key).Expression("value", terraform.Quote(g.Tags[key])).Bool("propagate_at_launch", propagate)
	}
	return b
}

// ScalingConfig converts sizes for an EKS request.
func ScalingConfig(s inventory.Sizes) *ekstypes.NodegroupScalingConfig {
	return &ekstypes.NodegroupScalingConfig{MinSize: new(int32(s.Min)), DesiredSize: new(int32(s.Desired)), MaxSize: new(int32(s.Max))}
}

func updateConfig(o inventory.GroupOptions) *ekstypes.NodegroupUpdateConfig {
	switch {
	case o.MaxUnavailable > 0:
		return &ekstypes.NodegroupUpdateConfig{MaxUnavailable: new(int32(o.MaxUnavailable))}
	case o.MaxUnavailablePercent > 0:
		return &ekstypes.NodegroupUpdateConfig{MaxUnavailablePercentage: new(int32(o.MaxUnavailablePercent))}
	}
	return nil
}
