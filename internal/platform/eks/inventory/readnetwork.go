package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

// ReadNetwork reads the subnets, security groups and endpoints of the cluster's VPC.
func (r *Reader) ReadNetwork(ctx context.Context) (err error) {
	if err := r.readSubnets(ctx); err != nil {
		return err
	}
	r.SecurityGroups, err = DescribeSecurityGroups(ctx, r.API, r.Cluster)
	if err != nil {
		return err
	}
	r.Endpoints, err = describeEndpoints(ctx, r.API, r.Cluster)
	return err
}

// Anywhere is the CIDR of all IPv4 addresses.
const Anywhere = "0.0.0.0/0"

// DescribeSubnets lists the subnets that match the filters.
func DescribeSubnets(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.Subnet, error) {
	return awsapi.All[ec2types.Subnet](ctx, api.EC2.DescribeSubnets, &ec2.DescribeSubnetsInput{Filters: filters})
}

func listSecurityGroups(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.SecurityGroup, error) {
	input := &ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: new(int32(1000))}
	return awsapi.All[ec2types.SecurityGroup](ctx, api.EC2.DescribeSecurityGroups, input)
}

// DefaultRoute returns a route table's active default route, or nil.
func DefaultRoute(table ec2types.RouteTable) *ec2types.Route {
	return lists.Find(table.Routes, func(route *ec2types.Route) bool {
		return aws.ToString(route.DestinationCidrBlock) == Anywhere && route.State != ec2types.RouteStateBlackhole
	})
}

func (r *Reader) readSubnets(ctx context.Context) error {
	inVPC := Filter("vpc-id", r.Cluster.VPC)
	input := &ec2.DescribeRouteTablesInput{Filters: []ec2types.Filter{inVPC}}
	tables, err := awsapi.All[ec2types.RouteTable](ctx, r.API.EC2.DescribeRouteTables, input)
	if err != nil {
		return err
	}
	// The main route table has the empty key.
	tableOf := map[string]*ec2types.RouteTable{}
	for i, table := range tables {
		for _, link := range table.Associations {
			if link.SubnetId != nil || aws.ToBool(link.Main) {
				tableOf[aws.ToString(link.SubnetId)] = &tables[i]
			}
		}
	}
	all, err := DescribeSubnets(ctx, r.API, inVPC)
	for _, response := range all {
		table := cmp.Or(tableOf[aws.ToString(response.SubnetId)], tableOf[""], &ec2types.RouteTable{})
		out := DefaultRoute(*table)
		public := out != nil && strings.HasPrefix(aws.ToString(out.GatewayId), "igw-")
		r.Subnets = append(r.Subnets, Subnet{
			ID: aws.ToString(response.SubnetId), Zone: aws.ToString(response.AvailabilityZone), CIDR: aws.ToString(response.CidrBlock),
			Free: int(aws.ToInt32(response.AvailableIpAddressCount)), RouteTable: aws.ToString(table.RouteTableId), Public: public,
			// An internet gateway serves only instances with a public address.
			Isolated: out == nil || public && !aws.ToBool(response.MapPublicIpOnLaunch),
		})
	}
	slices.SortFunc(r.Subnets, func(a, b Subnet) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

// DescribeSecurityGroups lists the security groups in the cluster's VPC that match the filters.
func DescribeSecurityGroups(ctx context.Context, api *awsapi.Client, c Cluster, filters ...ec2types.Filter) ([]SecurityGroup, error) {
	all, err := listSecurityGroups(ctx, api, append(filters, Filter("vpc-id", c.VPC))...)
	securityGroups := lists.Map(all, c.NewSecurityGroup)
	slices.SortFunc(securityGroups, func(a, b SecurityGroup) int { return cmp.Compare(a.ID, b.ID) })
	return securityGroups, err
}

// NewSecurityGroup converts a security group from EC2's response.
func (c Cluster) NewSecurityGroup(response ec2types.SecurityGroup) SecurityGroup {
	tags := EC2Tags(response.Tags)
	sg := SecurityGroup{Ownership: c.OwnershipOf(tags), ID: aws.ToString(response.GroupId), Name: aws.ToString(response.GroupName), Tags: tags}
	_, sg.Tagged = tags[c.KubernetesTag()]
	for _, p := range response.IpPermissions {
		for _, source := range slices.Concat(
			lists.Distinct(p.UserIdGroupPairs, func(pair ec2types.UserIdGroupPair) string { return aws.ToString(pair.GroupId) }),
			lists.Distinct(p.IpRanges, func(r ec2types.IpRange) string { return aws.ToString(r.CidrIp) }),
			lists.Distinct(p.PrefixListIds, func(list ec2types.PrefixListId) string { return aws.ToString(list.PrefixListId) }),
		) {
			sg.Ingress = append(sg.Ingress, newIngressRule(p.IpProtocol, p.FromPort, p.ToPort, source))
		}
	}
	return sg
}

func newIngressRule(protocol *string, from, to *int32, source string) IngressRule {
	if aws.ToString(protocol) == AnyProtocol {
		return IngressRule{Protocol: AnyProtocol, Source: source}
	}
	return IngressRule{aws.ToString(protocol), int(aws.ToInt32(from)), int(aws.ToInt32(to)), source}
}

// OwnRule is a rule that dormer added to a security group.
type OwnRule struct {
	Ownership
	IngressRule
	ID, SecurityGroup string
}

func describeOwnRules(ctx context.Context, api *awsapi.Client, c Cluster) ([]OwnRule, error) {
	input := &ec2.DescribeSecurityGroupRulesInput{Filters: []ec2types.Filter{Filter("tag:"+ClusterTag, c.ARN)}}
	all, err := awsapi.All[ec2types.SecurityGroupRule](ctx, api.EC2.DescribeSecurityGroupRules, input)
	var rules []OwnRule
	for _, response := range all {
		source := aws.ToString(response.CidrIpv4)
		if response.ReferencedGroupInfo != nil {
			source = LastPart(aws.ToString(response.ReferencedGroupInfo.GroupId))
		}
		if ownership := c.OwnershipOf(EC2Tags(response.Tags)); ownership.Own && !aws.ToBool(response.IsEgress) {
			rule := newIngressRule(response.IpProtocol, response.FromPort, response.ToPort, source)
			rules = append(rules, OwnRule{ownership, rule, aws.ToString(response.SecurityGroupRuleId), aws.ToString(response.GroupId)})
		}
	}
	slices.SortFunc(rules, func(a, b OwnRule) int { return cmp.Compare(a.ID, b.ID) })
	return rules, err
}

// describeEndpoints leaves out failed endpoints, unless dormer created them.
func describeEndpoints(ctx context.Context, api *awsapi.Client, c Cluster) ([]Endpoint, error) {
	all, err := ListEndpoints(ctx, api, c)
	var endpoints []Endpoint
	for _, response := range all {
		tags := EC2Tags(response.Tags)
		_, service, _ := strings.Cut(aws.ToString(response.ServiceName), "."+c.Region+".")
		endpoint := Endpoint{
			Ownership: c.OwnershipOf(tags), ID: aws.ToString(response.VpcEndpointId),
			Service: service, Pending: IsState(response, "pending"), Exported: tags[ExportTag] == c.ARN, GuardDuty: tags[GuardDutyTag] == "true",
		}
		if IsState(response, "available", "pending") {
			endpoint.RouteTables = response.RouteTableIds
			endpoint.PrivateDNS = aws.ToBool(response.PrivateDnsEnabled) && response.VpcEndpointType == ec2types.VpcEndpointTypeInterface
			endpoint.SecurityGroups = lists.Distinct(response.Groups, func(g ec2types.SecurityGroupIdentifier) string {
				return aws.ToString(g.GroupId)
			})
		} else if !endpoint.Own || IsState(response, "deleted") {
			continue
		}
		endpoints = append(endpoints, endpoint)
	}
	slices.SortFunc(endpoints, func(a, b Endpoint) int { return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.ID, b.ID)) })
	return endpoints, err
}

// ListEndpoints lists the VPC endpoints in the cluster's VPC, whatever their state.
func ListEndpoints(ctx context.Context, api *awsapi.Client, c Cluster) ([]ec2types.VpcEndpoint, error) {
	input := &ec2.DescribeVpcEndpointsInput{Filters: []ec2types.Filter{Filter("vpc-id", c.VPC)}}
	return awsapi.All[ec2types.VpcEndpoint](ctx, api.EC2.DescribeVpcEndpoints, input)
}

// IsState reports whether an endpoint is in one of the states.
// It ignores case, because EC2 answers in lower case and the SDK's constants do not.
func IsState(e ec2types.VpcEndpoint, states ...string) bool {
	return slices.Contains(states, strings.ToLower(string(e.State)))
}

// ReadVPC reads the VPC's DNS attributes and CIDRs, and the security group rules that dormer added.
func (r *Reader) ReadVPC(ctx context.Context) (err error) {
	for _, name := range []ec2types.VpcAttributeName{ec2types.VpcAttributeNameEnableDnsSupport, ec2types.VpcAttributeNameEnableDnsHostnames} {
		out, err := r.API.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &r.Cluster.VPC, Attribute: name})
		if err != nil {
			return err
		}
		if response := cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames); response != nil && !aws.ToBool(response.Value) {
			r.DisabledDNSAttributes = append(r.DisabledDNSAttributes, string(name))
		}
	}
	if r.Settings.Endpoints == config.CreateEndpoints {
		out, err := r.API.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{r.Cluster.VPC}})
		if err != nil {
			return err
		}
		for _, vpc := range out.Vpcs {
			r.VPCCIDRs = lists.Distinct(vpc.CidrBlockAssociationSet, func(block ec2types.VpcCidrBlockAssociation) string {
				return aws.ToString(block.CidrBlock)
			})
		}
	}
	r.OwnRules, err = describeOwnRules(ctx, r.API, r.Cluster)
	return err
}
