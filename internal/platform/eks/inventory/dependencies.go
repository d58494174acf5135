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
	"dormer.dev/dormer/internal/platform/eks/pick"
)

// VPCDependency is a network interface or an instance, either of which keeps its subnet from being deleted.
type VPCDependency struct {
	ID, description string
	SecurityGroups  []string
	detached        bool
	// Instance is set for one, and group to its Auto Scaling group.
	Instance, Group string
	OfCluster       bool
	// Managed is set for an instance that only its service can end.
	Managed bool
}

// LoadBalancer names the load balancer that the interface belongs to, or is empty. All but classic ones are described as KIND/NAME/ID.
func (t VPCDependency) LoadBalancer() string {
	rest, found := strings.CutPrefix(t.description, "ELB ")
	parts := strings.Split(rest, "/")
	return pick.If(found, parts[min(1, len(parts)-1)])
}

// IsLeaked reports whether the VPC CNI left it behind, as it does when a node ends abruptly.
func (t VPCDependency) IsLeaked() bool {
	return t.detached && strings.HasPrefix(t.description, "aws-K8S-")
}

func (t VPCDependency) String() string {
	if t.Instance != "" {
		return "the instance " + t.Instance
	}
	return fmt.Sprintf("the network interface %s (%s)", t.ID, t.description)
}

func DescribeDependencies(ctx context.Context, api *awsapi.Client, c Cluster) (dependencies []VPCDependency, err error) {
	instances, err := DescribeInstances(ctx, api, Filter("vpc-id", c.VPC))
	if err != nil {
		return nil, err
	}
	for _, response := range instances {
		if response.State == nil || response.State.Name != ec2types.InstanceStateNameShuttingDown {
			tags := EC2Tags(response.Tags)
			dependencies = append(dependencies, VPCDependency{
				Instance: aws.ToString(response.InstanceId), Group: tags[autoScalingGroupTag], OfCluster: tags[c.KubernetesTag()] != "",
				Managed: response.Operator != nil && aws.ToBool(response.Operator.Managed),
			})
		}
	}
	interfaces, err := DescribeInterfaces(ctx, api, c)
	return append(dependencies, interfaces...), err
}

func DescribeInterfaces(ctx context.Context, api *awsapi.Client, c Cluster) (dependencies []VPCDependency, err error) {
	input := &ec2.DescribeNetworkInterfacesInput{Filters: []ec2types.Filter{Filter("vpc-id", c.VPC)}, IncludeManagedResources: new(true)}
	all, err := awsapi.All(ctx, api.EC2.DescribeNetworkInterfaces, input,
		func(page *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface {
			return page.NetworkInterfaces
		})
	for _, response := range all {
		dependencies = append(dependencies, VPCDependency{
			ID: aws.ToString(response.NetworkInterfaceId), description: aws.ToString(response.Description), detached: response.Status == ec2types.NetworkInterfaceStatusAvailable,
			SecurityGroups: pick.Distinct(response.Groups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) }),
		})
	}
	return dependencies, err
}

// loadBalancerControllerTag names the cluster on what the AWS Load Balancer Controller makes.
const loadBalancerControllerTag = "elbv2.k8s.aws/cluster"

func (c Cluster) IsCreatedByKubernetes(sg SecurityGroup) bool {
	return sg.Tags[c.KubernetesTag()] == "owned" || sg.Tags[loadBalancerControllerTag] == c.Name
}

// GuardDutyTag marks the endpoint and the security group that GuardDuty's runtime monitoring puts in the VPC of each cluster.
const GuardDutyTag = "GuardDutyManaged"

func (c Cluster) IsCreatedByGuardDuty(sg SecurityGroup) bool {
	return sg.Tags[GuardDutyTag] == "true" || sg.Name == "GuardDutyManagedSecurityGroup-"+c.VPC
}

const (
	// autoModeTag names the cluster on what EKS Auto Mode makes.
	autoModeTag = "eks:eks-cluster-name"
	// maxTagged is how many load balancers one call gives the tags of.
	maxTagged = 20
)

// DescribeLoadBalancers names the Application and Network Load Balancers in the cluster's VPC that a controller has tagged for it.
func DescribeLoadBalancers(ctx context.Context, api *awsapi.Client, c Cluster) (names []string, err error) {
	all, err := awsapi.All(ctx, api.ELB.DescribeLoadBalancers, &elb.DescribeLoadBalancersInput{},
		func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancer { return page.LoadBalancers })
	if err != nil {
		return nil, err
	}
	nameOf := map[string]string{}
	var arns []string
	for _, response := range all {
		if aws.ToString(response.VpcId) == c.VPC {
			arn := aws.ToString(response.LoadBalancerArn)
			arns, nameOf[arn] = append(arns, arn), aws.ToString(response.LoadBalancerName)
		}
	}
	for some := range slices.Chunk(arns, maxTagged) {
		out, err := api.ELB.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: some})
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
