package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
)

// EKS and eksctl put a node group's name in these tags.
const (
	NodeGroupTag = "eks:nodegroup-name"
	eksctlTag    = "alpha.eksctl.io/nodegroup-name"
)

// ReadGroups reads the cluster's managed node groups and Auto Scaling groups.
func (r *Reader) ReadGroups(ctx context.Context) error {
	names, err := awsapi.All[string](ctx, r.API.EKS.ListNodegroups, &ekssdk.ListNodegroupsInput{ClusterName: &r.Cluster.Name})
	// A missing cluster is not an error, because Auto Scaling groups can outlive it.
	if awsapi.IgnoreMissing(err) != nil {
		return err
	}
	groups, err := forEach(ctx, names, func(ctx context.Context, name string) (*Group, error) {
		return DescribeManaged(ctx, r.API, r.Cluster, name)
	})
	if err != nil {
		return err
	}
	input := &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []scalingtypes.Filter{{Name: new("tag-key"), Values: []string{r.Cluster.KubernetesTag()}}},
	}
	scaling, err := awsapi.All[scalingtypes.AutoScalingGroup](ctx, r.API.Scaling.DescribeAutoScalingGroups, input)
	if err != nil {
		return err
	}
	for _, response := range scaling {
		if scalingTags(response)[NodeGroupTag] == "" {
			groups = append(groups, selfManaged(r.Cluster, response))
		}
	}
	groups = lists.Without(groups, nil)
	r.AllGroups, err = forEach(ctx, groups, func(ctx context.Context, g *Group) (Group, error) {
		return WithTemplateDetails(ctx, r.API, r.Cluster, g)
	})
	r.Groups = lists.Where(r.AllGroups, func(g Group) bool { return g.Own || g.Windows })
	slices.SortFunc(r.Groups, func(a, b Group) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return err
}

// DescribeManaged reads a managed node group. It returns nil if there is none.
func DescribeManaged(ctx context.Context, api *awsapi.Client, c Cluster, name string) (*Group, error) {
	out, err := api.EKS.DescribeNodegroup(ctx, &ekssdk.DescribeNodegroupInput{ClusterName: &c.Name, NodegroupName: &name})
	if err != nil {
		return nil, awsapi.IgnoreMissing(err)
	}
	response := out.Nodegroup
	g := &Group{
		Ownership: c.OwnershipOf(response.Tags), Name: name, Managed: true, Status: string(response.Status),
		Created: aws.ToTime(response.CreatedAt), Role: LastPart(aws.ToString(response.NodeRole)),
		Windows: strings.HasPrefix(string(response.AmiType), "WINDOWS"), Linux: response.Tags[LinuxTag] != "",
		SettingsDigest: response.Tags[SettingsTag], SourceImage: response.Tags[ImageTag],
		eksctlName: response.Tags[eksctlTag], ExportedPool: c.exportedPool(response.Tags),
		Subnets: response.Subnets, NodeTemplate: nodeTemplateOfManaged(response),
		ARN: aws.ToString(response.NodegroupArn), ReleaseVersion: aws.ToString(response.ReleaseVersion),
		Tags: response.Tags, Options: optionsOfManaged(response),
	}
	if s := response.ScalingConfig; s != nil {
		g.Sizes = newSizes(s.MinSize, s.DesiredSize, s.MaxSize)
	}
	if t := response.LaunchTemplate; t != nil {
		g.Template = TemplateRef{aws.ToString(t.Id), aws.ToString(t.Version)}
	}
	if response.Health != nil {
		for _, i := range response.Health.Issues {
			g.Issues = append(g.Issues, HealthIssue{string(i.Code), aws.ToString(i.Message)})
		}
	}
	if response.Resources == nil || len(response.Resources.AutoScalingGroups) == 0 {
		return g, nil
	}
	g.AutoScalingGroup = aws.ToString(response.Resources.AutoScalingGroups[0].Name)
	if !g.Own {
		return g, nil
	}
	// Cluster Autoscaler sets the desired size on the Auto Scaling group, and EKS learns of it later.
	underlying, err := DescribeSelfManaged(ctx, api, c, g.AutoScalingGroup)
	if underlying != nil {
		g.CountOutOfSync = g.Sizes.Desired != underlying.Sizes.Desired
		g.Sizes.Desired = underlying.Sizes.Desired
		g.Terminating = underlying.Terminating
		g.HasAutoscalerTags = underlying.HasAutoscalerTags
		g.NodeTemplate.Release = underlying.NodeTemplate.Release
		g.PropagatedTags = underlying.PropagatedTags
	}
	return g, err
}

func newSizes(minSize, desired, maxSize *int32) Sizes {
	return Sizes{int(aws.ToInt32(minSize)), int(aws.ToInt32(desired)), int(aws.ToInt32(maxSize))}
}

// DescribeSelfManaged reads an Auto Scaling group. It returns nil if there is none.
func DescribeSelfManaged(ctx context.Context, api *awsapi.Client, c Cluster, name string) (*Group, error) {
	input := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	found, err := awsapi.All[scalingtypes.AutoScalingGroup](ctx, api.Scaling.DescribeAutoScalingGroups, input)
	if len(found) == 0 {
		return nil, err
	}
	return selfManaged(c, found[0]), nil
}

func scalingTags(response scalingtypes.AutoScalingGroup) Tags {
	return tagMap(response.Tags, func(tag scalingtypes.TagDescription) (_, _ *string) { return tag.Key, tag.Value })
}

func selfManaged(c Cluster, response scalingtypes.AutoScalingGroup) *Group {
	name := aws.ToString(response.AutoScalingGroupName)
	tags := scalingTags(response)
	g := &Group{
		Ownership: c.OwnershipOf(tags), Name: name, AutoScalingGroup: name,
		Status: aws.ToString(response.Status), Created: aws.ToTime(response.CreatedTime),
		Sizes:          newSizes(response.MinSize, response.DesiredCapacity, response.MaxSize),
		SettingsDigest: tags[SettingsTag], SourceImage: tags[ImageTag],
		NodeTemplate: nodeTemplateFromTags(tags), Tags: tags, PropagatedTags: Tags{}, Options: optionsOfScaling(response),
		HasAutoscalerTags: tags[AddressesTag] != "", eksctlName: tags[eksctlTag],
		ExportedPool: c.exportedPool(tags), Subnets: strings.Split(aws.ToString(response.VPCZoneIdentifier), ","),
	}
	for _, tag := range response.Tags {
		if aws.ToBool(tag.PropagateAtLaunch) {
			g.PropagatedTags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	for _, i := range response.Instances {
		if strings.HasPrefix(string(i.LifecycleState), "Terminat") {
			g.Terminating = append(g.Terminating, aws.ToString(i.InstanceId))
		}
	}
	template := response.LaunchTemplate
	if mixed := response.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		template = mixed.LaunchTemplate.LaunchTemplateSpecification
	}
	if template != nil {
		g.Template = TemplateRef{aws.ToString(template.LaunchTemplateId), aws.ToString(template.Version)}
	}
	return g
}

// WithTemplateDetails returns the group with the details from its launch template. The user data shows whether it runs Windows.
func WithTemplateDetails(ctx context.Context, api *awsapi.Client, c Cluster, g *Group) (Group, error) {
	if g.Template.ID == "" {
		return *g, nil
	}
	out, err := api.EC2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &g.Template.ID, Versions: []string{cmp.Or(g.Template.Version, "$Default")},
	})
	if err != nil {
		return *g, awsapi.IgnoreMissing(err)
	}
	for _, version := range out.LaunchTemplateVersions {
		if data := version.LaunchTemplateData; data != nil {
			g.setTemplateDetails(data, c.CA)
		}
	}
	return *g, nil
}

func (g *Group) setTemplateDetails(data *ec2types.ResponseLaunchTemplateData, cas string) {
	text := decodeUserData(data.UserData)
	g.Windows = g.Windows || parseBootstrap(text).PowerShell
	g.StaleCA = lacksCA(text, cas)
	if id := aws.ToString(data.ImageId); strings.HasPrefix(id, "ami-") {
		g.Image = id
	}
	if data.MetadataOptions != nil {
		g.HopLimit = int(aws.ToInt32(data.MetadataOptions.HttpPutResponseHopLimit))
	}
	for _, specification := range data.TagSpecifications {
		// The volumes have exactly the pool's tags.
		if specification.ResourceType == ec2types.ResourceTypeVolume {
			g.LaunchTags = EC2Tags(specification.Tags).UserTags()
		}
	}
}

func (r *Reader) readGroupsAndTemplates(ctx context.Context) error {
	if err := r.ReadGroups(ctx); err != nil {
		return err
	}
	input := &ec2.DescribeLaunchTemplatesInput{Filters: []ec2types.Filter{Filter("tag:"+ClusterTag, r.Cluster.ARN)}}
	all, err := awsapi.All[ec2types.LaunchTemplate](ctx, r.API.EC2.DescribeLaunchTemplates, input)
	for _, response := range all {
		if ownership := r.Cluster.OwnershipOf(EC2Tags(response.Tags)); ownership.Own {
			r.Templates = append(r.Templates, LaunchTemplate{ownership, aws.ToString(response.LaunchTemplateName)})
		}
	}
	slices.SortFunc(r.Templates, func(a, b LaunchTemplate) int { return strings.Compare(a.Name, b.Name) })
	return err
}
