package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
)

// Instance is an EC2 instance.
type Instance struct {
	ID string `json:"id"`
	// Node is empty if the instance has not joined the cluster.
	Node           string    `json:"node,omitempty"`
	Windows        bool      `json:"windows,omitempty"`
	Running        bool      `json:"running"`
	Launched       time.Time `json:"launched"`
	Image          string    `json:"image"`
	Subnet         string    `json:"subnet"`
	SecurityGroups []string  `json:"securityGroups"`
	Profile        string    `json:"profile,omitempty"`
	Tagged         bool      `json:"clusterTag,omitempty"`
	// Group is its Auto Scaling group.
	Group string `json:"group,omitempty"`
	// Bootstrap is nil if the user data was not read.
	Bootstrap *Bootstrap `json:"bootstrap,omitempty"`

	Terminating bool `json:"-"`
	Tags        Tags `json:"-"`
	// RootVolume is the ID of the root volume. Any other volume belongs to a pod.
	RootVolume string `json:"-"`
	// HopLimit is the IMDS hop limit.
	HopLimit int `json:"-"`
}

// InstanceID returns the ID of a node's EC2 instance, or "".
func InstanceID(node *corev1.Node) string {
	if id := LastPart(node.Spec.ProviderID); strings.HasPrefix(id, "i-") {
		return id
	}
	return ""
}

// IsLinuxNode reports whether the instance runs Linux and has joined the cluster.
func IsLinuxNode(i Instance) bool { return !i.Windows && i.Node != "" }

// InstancesWhere lists the instances that match.
func (f *Facts) InstancesWhere(match func(Instance) bool) []Instance {
	return lists.Where(f.Instances, match)
}

// InstancesOf lists the instances of a group.
func (f *Facts) InstancesOf(g Group) []Instance {
	return f.InstancesWhere(func(i Instance) bool { return i.Group != "" && i.Group == g.AutoScalingGroup })
}

// SubnetsOf lists the subnets of the instances.
func (f *Facts) SubnetsOf(instances []Instance) []Subnet {
	return f.SubnetsByID(lists.Distinct(instances, func(i Instance) string { return i.Subnet }))
}

// InstanceIDs returns the instances' IDs, sorted.
func InstanceIDs(instances []Instance) []string {
	return lists.Distinct(instances, func(i Instance) string { return i.ID })
}

// LinuxNodesWithRole lists the instances of the Linux nodes that have a role.
func (f *Facts) LinuxNodesWithRole(name string) []Instance {
	return f.InstancesWhere(func(i Instance) bool { return IsLinuxNode(i) && f.RoleOf(i) == name })
}

// RoleOf returns the name of an instance's role, or "".
func (f *Facts) RoleOf(i Instance) string { return f.Profiles[i.Profile].RoleName() }

const (
	autoScalingGroupTag = "aws:autoscaling:groupName"
	// maxFilterValues is EC2's limit for one call.
	maxFilterValues = 200
)

var notTerminated = Filter("instance-state-name", "pending", "running", "stopping", "stopped", "shutting-down")

// describeInstances lists the instances in the cluster's VPC that are not terminated.
func describeInstances(ctx context.Context, api *awsapi.Client, c Cluster) ([]ec2types.Instance, error) {
	// EC2 can hide what another service manages, such as the nodes of Auto Mode.
	input := &ec2.DescribeInstancesInput{
		Filters: []ec2types.Filter{Filter("vpc-id", c.VPC), notTerminated}, MaxResults: new(int32(1000)), IncludeManagedResources: new(true),
	}
	reservations, err := awsapi.All[ec2types.Reservation](ctx, api.EC2.DescribeInstances, input)
	var all []ec2types.Instance
	for _, reservation := range reservations {
		all = append(all, reservation.Instances...)
	}
	return all, err
}

// readInstances reads the instances of the nodes, and all other Windows instances in the VPC, which may have failed to join.
func (r *Reader) readInstances(ctx context.Context) error {
	nodes := map[string]string{}
	for _, node := range r.Snapshot.Nodes {
		nodes[InstanceID(&node)] = node.Name
	}
	all, err := describeInstances(ctx, r.API, r.Cluster)
	for _, response := range all {
		id := aws.ToString(response.InstanceId)
		tags := EC2Tags(response.Tags)
		state := cmp.Or(response.State, &ec2types.InstanceState{}).Name
		instance := Instance{
			ID: id, Node: nodes[id], Windows: strings.EqualFold(string(response.Platform), "windows") || r.Snapshot.IsWindows(nodes[id]),
			Running: state == ec2types.InstanceStateNameRunning, Launched: aws.ToTime(response.LaunchTime),
			Terminating: state == ec2types.InstanceStateNameShuttingDown,
			Image:       aws.ToString(response.ImageId), Subnet: aws.ToString(response.SubnetId),
			Group: tags[autoScalingGroupTag], Tags: tags, RootVolume: rootVolume(response),
			HopLimit:       int(aws.ToInt32(cmp.Or(response.MetadataOptions, &ec2types.InstanceMetadataOptionsResponse{}).HttpPutResponseHopLimit)),
			SecurityGroups: lists.Distinct(response.SecurityGroups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) }),
		}
		_, instance.Tagged = tags[r.Cluster.KubernetesTag()]
		if response.IamInstanceProfile != nil {
			instance.Profile = LastPart(aws.ToString(response.IamInstanceProfile.Arn))
		}
		if instance.Windows || instance.Node != "" {
			r.Instances = append(r.Instances, instance)
		}
	}
	slices.SortFunc(r.Instances, func(a, b Instance) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

func rootVolume(response ec2types.Instance) string {
	for _, disk := range response.BlockDeviceMappings {
		if disk.Ebs != nil && aws.ToString(disk.DeviceName) == aws.ToString(response.RootDeviceName) {
			return aws.ToString(disk.Ebs.VolumeId)
		}
	}
	return ""
}

// readUserData reads the user data of one Windows instance in each group, and of each standalone instance.
// Then it drops the instances that are unrelated to the cluster.
func (r *Reader) readUserData(ctx context.Context) error {
	mayBelong := func(i Instance) bool {
		return i.Node != "" || i.Running && (i.Tagged || strings.Contains(r.Images[i.Image].Name, "EKS_Optimized"))
	}
	r.Instances = r.InstancesWhere(mayBelong)
	launchKey := func(i Instance) string { return cmp.Or(i.Group, i.ID) + " " + i.Image }
	newest := map[string]Instance{}
	for _, i := range r.Instances {
		if i.Windows && !i.Launched.Before(newest[launchKey(i)].Launched) {
			newest[launchKey(i)] = i
		}
	}
	ids := lists.Distinct(r.Instances, func(i Instance) string { return newest[launchKey(i)].ID })
	read, err := byName(ctx, ids, func(ctx context.Context, id string) (*Bootstrap, error) {
		input := &ec2.DescribeInstanceAttributeInput{InstanceId: &id, Attribute: ec2types.InstanceAttributeNameUserData}
		out, err := r.API.EC2.DescribeInstanceAttribute(ctx, input)
		if err != nil {
			return nil, err
		}
		text := decodeUserData(cmp.Or(out.UserData, &ec2types.AttributeValue{}).Value)
		summary := parseBootstrap(text)
		summary.StaleCA = lacksCA(text, r.Cluster.CA)
		return summary, nil
	})
	for i, item := range r.Instances {
		r.Instances[i].Bootstrap = read[newest[launchKey(item)].ID]
	}
	r.Instances = r.InstancesWhere(func(i Instance) bool {
		return i.Node != "" || i.Tagged || i.Bootstrap != nil && i.Bootstrap.Cluster == r.Cluster.Name
	})
	return err
}
