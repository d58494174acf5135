package eks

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
)

const (
	nodeGroupTag = "eks:nodegroup-name"
	eksctlTag    = "alpha.eksctl.io/nodegroup-name"
)

// readGroups keeps the groups that are dormer's or run Windows.
func (r *reader) readGroups(ctx context.Context) error {
	names, err := awsapi.All(ctx, r.api.EKS.ListNodegroups, &ekssdk.ListNodegroupsInput{ClusterName: &r.Cluster.Name},
		func(page *ekssdk.ListNodegroupsOutput) []string { return page.Nodegroups })
	// What is left of a cluster that was deleted is read too.
	if err != nil && !awsapi.IsMissing(err) {
		return err
	}
	managed, err := forEach(ctx, names, func(ctx context.Context, name string) (*group, error) {
		return describeManaged(ctx, r.api, r.Cluster, name)
	})
	if err != nil {
		return err
	}
	scaling, err := describeScaling(ctx, r.api, &autoscaling.DescribeAutoScalingGroupsInput{Filters: []scalingtypes.Filter{{Name: new("tag-key"), Values: []string{r.Cluster.tag()}}}})
	if err != nil {
		return err
	}
	for _, said := range scaling {
		if scalingTags(said)[nodeGroupTag] == "" {
			managed = append(managed, new(selfManaged(r.Cluster, said)))
		}
	}
	all, err := forEach(ctx, slices.DeleteFunc(managed, func(g *group) bool { return g == nil }), r.addTemplate)
	r.allGroups = slices.Clone(all)
	r.Groups = slices.DeleteFunc(all, func(g group) bool { return !g.Own && !g.Windows })
	slices.SortFunc(r.Groups, func(a, b group) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return err
}

// describeManaged returns nil for a group that is gone.
func describeManaged(ctx context.Context, api *awsapi.Client, c clusterFacts, name string) (*group, error) {
	out, err := api.EKS.DescribeNodegroup(ctx, &ekssdk.DescribeNodegroupInput{ClusterName: &c.Name, NodegroupName: &name})
	if awsapi.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	said := out.Nodegroup
	g := &group{
		mark: c.markOf(said.Tags), Name: name, Managed: true, Status: string(said.Status), Created: aws.ToTime(said.CreatedAt), Role: lastPart(aws.ToString(said.NodeRole)),
		Windows: strings.HasPrefix(string(said.AmiType), "WINDOWS"), Linux: said.Tags[linuxTag] != "", settings: said.Tags[settingsTag], release: said.Tags[releaseTag],
		eksctlName: said.Tags[eksctlTag], exportedPool: c.exportedPool(said.Tags), subnets: said.Subnets, shape: shapeOfManaged(said),
		arn: aws.ToString(said.NodegroupArn), version: aws.ToString(said.ReleaseVersion), tags: said.Tags, tuning: tuningOfManaged(said),
	}
	if s := said.ScalingConfig; s != nil {
		g.Sizes = newSizes(s.MinSize, s.DesiredSize, s.MaxSize)
	}
	if t := said.LaunchTemplate; t != nil {
		g.template = templateRef{aws.ToString(t.Id), aws.ToString(t.Version)}
	}
	if said.Health != nil {
		for _, i := range said.Health.Issues {
			g.Issues = append(g.Issues, issue{string(i.Code), aws.ToString(i.Message)})
		}
	}
	if said.Resources == nil || len(said.Resources.AutoScalingGroups) == 0 {
		return g, nil
	}
	g.Scaling = aws.ToString(said.Resources.AutoScalingGroups[0].Name)
	if !g.Own {
		return g, nil
	}
	// An autoscaler sets the count there, and EKS learns of it later.
	behind, err := describeSelfManaged(ctx, api, c, g.Scaling)
	if behind != nil {
		g.lagging, g.Sizes.Wanted, g.leaving = g.Sizes.Wanted != behind.Sizes.Wanted, behind.Sizes.Wanted, behind.leaving
		g.hinted, g.shape.release, g.passedOn = behind.hinted, behind.shape.release, behind.passedOn
	}
	return g, err
}

func newSizes(least, wanted, most *int32) sizes {
	return sizes{int(aws.ToInt32(least)), int(aws.ToInt32(wanted)), int(aws.ToInt32(most))}
}

func describeScaling(ctx context.Context, api *awsapi.Client, input *autoscaling.DescribeAutoScalingGroupsInput) ([]scalingtypes.AutoScalingGroup, error) {
	return awsapi.All(ctx, api.Scaling.DescribeAutoScalingGroups, input,
		func(page *autoscaling.DescribeAutoScalingGroupsOutput) []scalingtypes.AutoScalingGroup {
			return page.AutoScalingGroups
		})
}

// describeSelfManaged returns nil for a group that is gone.
func describeSelfManaged(ctx context.Context, api *awsapi.Client, c clusterFacts, name string) (*group, error) {
	found, err := describeScaling(ctx, api, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	if len(found) == 0 {
		return nil, err
	}
	return new(selfManaged(c, found[0])), nil
}

func scalingTags(said scalingtypes.AutoScalingGroup) tags {
	return tagsOf(said.Tags, func(tag scalingtypes.TagDescription) (_, _ *string) { return tag.Key, tag.Value })
}

func selfManaged(c clusterFacts, said scalingtypes.AutoScalingGroup) group {
	name, tagged := aws.ToString(said.AutoScalingGroupName), scalingTags(said)
	g := group{
		mark: c.markOf(tagged), Name: name, Scaling: name, Status: aws.ToString(said.Status), Created: aws.ToTime(said.CreatedTime),
		Sizes: newSizes(said.MinSize, said.DesiredCapacity, said.MaxSize), settings: tagged[settingsTag], release: tagged[releaseTag],
		shape: shapeInTags(tagged), tags: tagged, passedOn: tags{}, tuning: tuningOfScaling(said),
		hinted: tagged[addressesTag] != "", eksctlName: tagged[eksctlTag], exportedPool: c.exportedPool(tagged), subnets: strings.Split(aws.ToString(said.VPCZoneIdentifier), ","),
	}
	for _, tag := range said.Tags {
		if aws.ToBool(tag.PropagateAtLaunch) {
			g.passedOn[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	for _, i := range said.Instances {
		if strings.HasPrefix(string(i.LifecycleState), "Terminat") {
			g.leaving = append(g.leaving, aws.ToString(i.InstanceId))
		}
	}
	template := said.LaunchTemplate
	if mixed := said.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		template = mixed.LaunchTemplate.LaunchTemplateSpecification
	}
	if template != nil {
		g.template = templateRef{aws.ToString(template.LaunchTemplateId), aws.ToString(template.Version)}
	}
	return g
}

// addTemplate learns what a group launches, and from its user data, whether it runs Windows.
func (r *reader) addTemplate(ctx context.Context, g *group) (group, error) {
	if g.template.id == "" {
		return *g, nil
	}
	out, err := r.api.EC2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &g.template.id, Versions: []string{cmp.Or(g.template.version, "$Default")},
	})
	if awsapi.IsMissing(err) {
		return *g, nil
	} else if err != nil {
		return *g, err
	}
	for _, version := range out.LaunchTemplateVersions {
		if data := version.LaunchTemplateData; data != nil {
			g.takeTemplate(data, r.Cluster.CA)
		}
	}
	return *g, nil
}

func (g *group) takeTemplate(data *ec2types.ResponseLaunchTemplateData, authorities string) {
	text := decodeUserData(data.UserData)
	g.Windows, g.StaleCA = g.Windows || parseBootstrap(text).PowerShell, lacksAuthority(text, authorities)
	if id := aws.ToString(data.ImageId); strings.HasPrefix(id, "ami-") {
		g.Image = id
	}
	if data.MetadataOptions != nil {
		g.hops = int(aws.ToInt32(data.MetadataOptions.HttpPutResponseHopLimit))
	}
	for _, specification := range data.TagSpecifications {
		// Volumes get the pool's tags and no others.
		if specification.ResourceType == ec2types.ResourceTypeVolume {
			g.launchTags = ec2Tags(specification.Tags).users()
		}
	}
}
