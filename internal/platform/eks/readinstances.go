package eks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
)

const (
	scalingTag = "aws:autoscaling:groupName"
	// mostFilterValues is EC2's limit for one call.
	mostFilterValues = 200
)

var unterminated = filter("instance-state-name", "pending", "running", "stopping", "stopped", "shutting-down")

func describeInstances(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.Instance, error) {
	// EC2 can hide what another service manages, such as the nodes of Auto Mode.
	input := &ec2.DescribeInstancesInput{Filters: append(filters, unterminated), MaxResults: new(int32(1000)), IncludeManagedResources: new(true)}
	return awsapi.All(ctx, api.EC2.DescribeInstances, input, func(page *ec2.DescribeInstancesOutput) (all []ec2types.Instance) {
		for _, reservation := range page.Reservations {
			all = append(all, reservation.Instances...)
		}
		return all
	})
}

// readInstances keeps the nodes, and every Windows instance of the VPC, which may be meant to be one.
func (r *reader) readInstances(ctx context.Context) error {
	nodes := map[string]string{}
	for i := range r.seen.Nodes {
		nodes[instanceOf(&r.seen.Nodes[i])] = r.seen.Nodes[i].Name
	}
	all, err := describeInstances(ctx, r.api, filter("vpc-id", r.Cluster.VPC))
	for _, said := range all {
		id, tagged := aws.ToString(said.InstanceId), ec2Tags(said.Tags)
		one := instance{
			ID: id, Node: nodes[id], Windows: strings.EqualFold(string(said.Platform), "windows") || r.seen.IsWindows(nodes[id]),
			Running: said.State != nil && said.State.Name == ec2types.InstanceStateNameRunning, Launched: aws.ToTime(said.LaunchTime),
			ending: said.State != nil && said.State.Name == ec2types.InstanceStateNameShuttingDown,
			Image:  aws.ToString(said.ImageId), Subnet: aws.ToString(said.SubnetId), Group: tagged[scalingTag], tags: tagged, volume: rootVolume(said),
			hops:      int(aws.ToInt32(cmp.Or(said.MetadataOptions, &ec2types.InstanceMetadataOptionsResponse{}).HttpPutResponseHopLimit)),
			Firewalls: distinct(said.SecurityGroups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) }),
		}
		_, one.Tagged = tagged[r.Cluster.tag()]
		if said.IamInstanceProfile != nil {
			one.Profile = lastPart(aws.ToString(said.IamInstanceProfile.Arn))
		}
		if one.Windows || one.Node != "" {
			r.Instances = append(r.Instances, one)
		}
	}
	slices.SortFunc(r.Instances, func(a, b instance) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

// readImages asks by a filter, since naming an image that has gone private fails the whole call.
func (r *reader) readImages(ctx context.Context, more ...string) error {
	ids := slices.Concat(more, distinct(r.Groups, func(g group) string { return cmp.Or(g.Image, g.release) }),
		distinct(r.instances(func(i instance) bool { return i.Windows }), func(i instance) string { return i.Image }))
	r.Images = map[string]image{}
	for some := range slices.Chunk(distinct(ids, same), mostFilterValues) {
		input := &ec2.DescribeImagesInput{Filters: []ec2types.Filter{filter("image-id", some...)}, IncludeDeprecated: new(true)}
		all, err := awsapi.All(ctx, r.api.EC2.DescribeImages, input, func(page *ec2.DescribeImagesOutput) []ec2types.Image { return page.Images })
		if err != nil {
			return err
		}
		for _, said := range all {
			one := image{Name: aws.ToString(said.Name), Windows: strings.EqualFold(string(said.Platform), "windows"), device: aws.ToString(said.RootDeviceName)}
			one.Published = publication(said)
			for _, disk := range said.BlockDeviceMappings {
				if aws.ToString(disk.DeviceName) == one.device && disk.Ebs != nil {
					one.size = int(aws.ToInt32(disk.Ebs.VolumeSize))
				}
			}
			r.Images[aws.ToString(said.ImageId)] = one
		}
	}
	return nil
}

// readUserData reads that of one Windows instance in each group, and of each that stands alone.
// Then it forgets the instances that have nothing to do with the cluster.
func (r *reader) readUserData(ctx context.Context) error {
	meant := func(i instance) bool {
		return i.Node != "" || i.Running && (i.Tagged || strings.Contains(r.Images[i.Image].Name, "EKS_Optimized"))
	}
	r.Instances = r.instances(meant)
	kin := func(i instance) string { return cmp.Or(i.Group, i.ID) + " " + i.Image }
	newest := map[string]instance{}
	for _, i := range r.Instances {
		if i.Windows && !i.Launched.Before(newest[kin(i)].Launched) {
			newest[kin(i)] = i
		}
	}
	read, err := byName(ctx, distinct(r.Instances, func(i instance) string { return newest[kin(i)].ID }), func(ctx context.Context, id string) (*bootstrap, error) {
		out, err := r.api.EC2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &id, Attribute: ec2types.InstanceAttributeNameUserData})
		if err != nil {
			return nil, err
		}
		text := decodeUserData(cmp.Or(out.UserData, &ec2types.AttributeValue{}).Value)
		said := parseBootstrap(text)
		said.StaleCA = lacksAuthority(text, r.Cluster.CA)
		return said, nil
	})
	for i, one := range r.Instances {
		r.Instances[i].Bootstrap = read[newest[kin(one)].ID]
	}
	r.Instances = r.instances(func(i instance) bool {
		return i.Node != "" || i.Tagged || i.Bootstrap != nil && i.Bootstrap.Cluster == r.Cluster.Name
	})
	return err
}
