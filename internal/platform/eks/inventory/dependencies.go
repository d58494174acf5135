package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// VPCDependency is a network interface or an instance, either of which keeps its subnet from being deleted.
type VPCDependency struct {
	ID, description string
	SecurityGroups  []string
	detached        bool
	// Instance is the instance ID, and Group is its Auto Scaling group. Both are empty for a network interface.
	Instance, Group string
	OfCluster       bool
	// Managed is set for an instance that only the AWS service that manages it can terminate.
	Managed bool
}

// LoadBalancer returns the name of the load balancer that owns the interface, or "". EC2 describes the interface as
// "ELB KIND/NAME/ID", or as "ELB NAME" for a Classic Load Balancer.
func (d VPCDependency) LoadBalancer() string {
	rest, found := strings.CutPrefix(d.description, "ELB ")
	parts := strings.Split(rest, "/")
	return words.If(found, parts[min(1, len(parts)-1)])
}

// IsLeaked reports whether the VPC CNI left the interface behind, as it does when a node is terminated abruptly.
func (d VPCDependency) IsLeaked() bool {
	return d.detached && strings.HasPrefix(d.description, "aws-K8S-")
}

func (d VPCDependency) String() string {
	if d.Instance != "" {
		return "the instance " + d.Instance
	}
	return fmt.Sprintf("the network interface %s (%s)", d.ID, d.description)
}

// DescribeDependencies lists the instances and network interfaces in the cluster's VPC.
func DescribeDependencies(ctx context.Context, api *awsapi.Client, c Cluster) ([]VPCDependency, error) {
	instances, err := DescribeLiveInstances(ctx, api, c)
	if err != nil {
		return nil, err
	}
	interfaces, err := DescribeInterfaces(ctx, api, c)
	return append(instances, interfaces...), err
}

// DescribeLiveInstances lists the instances in the cluster's VPC that are neither terminated nor shutting down.
func DescribeLiveInstances(ctx context.Context, api *awsapi.Client, c Cluster) (dependencies []VPCDependency, err error) {
	instances, err := describeInstances(ctx, api, c)
	for _, response := range instances {
		if response.State == nil || response.State.Name != ec2types.InstanceStateNameShuttingDown {
			tags := EC2Tags(response.Tags)
			dependencies = append(dependencies, VPCDependency{
				Instance: aws.ToString(response.InstanceId), Group: tags[autoScalingGroupTag], OfCluster: tags[c.KubernetesTag()] != "",
				Managed: response.Operator != nil && aws.ToBool(response.Operator.Managed),
			})
		}
	}
	return dependencies, err
}

// DescribeInterfaces lists the network interfaces in the cluster's VPC.
func DescribeInterfaces(ctx context.Context, api *awsapi.Client, c Cluster) (dependencies []VPCDependency, err error) {
	input := &ec2.DescribeNetworkInterfacesInput{Filters: []ec2types.Filter{Filter("vpc-id", c.VPC)}, IncludeManagedResources: new(true)}
	all, err := awsapi.All[ec2types.NetworkInterface](ctx, api.EC2.DescribeNetworkInterfaces, input)
	for _, response := range all {
		dependencies = append(dependencies, VPCDependency{
			ID: aws.ToString(response.NetworkInterfaceId), description: aws.ToString(response.Description),
			detached:       response.Status == ec2types.NetworkInterfaceStatusAvailable,
			SecurityGroups: lists.Distinct(response.Groups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) }),
		})
	}
	return dependencies, err
}

// loadBalancerControllerTag has the cluster's name on the resources of the AWS Load Balancer Controller.
const loadBalancerControllerTag = "elbv2.k8s.aws/cluster"

// IsCreatedByKubernetes reports whether a controller in the cluster created the security group.
func (c Cluster) IsCreatedByKubernetes(sg SecurityGroup) bool {
	return sg.Tags[c.KubernetesTag()] == "owned" || sg.Tags[loadBalancerControllerTag] == c.Name
}

// GuardDutyTag marks the endpoint and the security group that GuardDuty's runtime monitoring puts in the VPC of each cluster.
const GuardDutyTag = "GuardDutyManaged"

// IsCreatedByGuardDuty reports whether GuardDuty created the security group.
func (c Cluster) IsCreatedByGuardDuty(sg SecurityGroup) bool {
	return sg.Tags[GuardDutyTag] == "true" || sg.Name == "GuardDutyManagedSecurityGroup-"+c.VPC
}

const (
	// autoModeTag has the cluster's name on the resources of EKS Auto Mode.
	autoModeTag = "eks:eks-cluster-name"
	// maxTagged is the number of load balancers that one DescribeTags call accepts.
	maxTagged = 20
)

// DescribeLoadBalancers names the Application and Network Load Balancers in the cluster's VPC that a controller has tagged for it.
func DescribeLoadBalancers(ctx context.Context, api *awsapi.Client, c Cluster) (names []string, err error) {
	all, err := awsapi.All[elbtypes.LoadBalancer](ctx, api.ELB.DescribeLoadBalancers, &elb.DescribeLoadBalancersInput{})
	if err != nil {
		return nil, err
	}
	nameOf := map[string]string{}
	var arns []string
	for _, response := range all {
		if aws.ToString(response.VpcId) == c.VPC {
			arn := aws.ToString(response.LoadBalancerArn)
			arns = append(arns, arn)
			nameOf[arn] = aws.ToString(response.LoadBalancerName)
		}
	}
	for batch := range slices.Chunk(arns, maxTagged) {
		out, err := api.ELB.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: batch})
		if err != nil {
			return nil, err
		}
		for _, response := range out.TagDescriptions {
			tags := tagMap(response.Tags, func(tag elbtypes.Tag) (_, _ *string) { return tag.Key, tag.Value })
			if tags[loadBalancerControllerTag] == c.Name || tags[autoModeTag] == c.Name || tags[c.KubernetesTag()] == "owned" {
				names = append(names, nameOf[aws.ToString(response.ResourceArn)])
			}
		}
	}
	return names, nil
}
