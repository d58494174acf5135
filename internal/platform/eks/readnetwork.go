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

func (r *reader) readNetwork(ctx context.Context) (err error) {
	if err := r.readSubnets(ctx); err != nil {
		return err
	}
	r.Firewalls, err = describeFirewalls(ctx, r.api, r.Cluster)
	if err != nil {
		return err
	}
	r.Endpoints, err = describeEndpoints(ctx, r.api, r.Cluster)
	return err
}

const everywhere = "0.0.0.0/0"

func describeTables(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.RouteTable, error) {
	return awsapi.All(ctx, api.EC2.DescribeRouteTables, &ec2.DescribeRouteTablesInput{Filters: filters}, func(page *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return page.RouteTables })
}

func describeSubnets(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.Subnet, error) {
	return awsapi.All(ctx, api.EC2.DescribeSubnets, &ec2.DescribeSubnetsInput{Filters: filters}, func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
}

func describeSecurityGroups(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.SecurityGroup, error) {
	return awsapi.All(ctx, api.EC2.DescribeSecurityGroups, &ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: new(int32(1000))},
		func(page *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return page.SecurityGroups })
}

// routeOut is a table's working default route, or nil.
func routeOut(table ec2types.RouteTable) *ec2types.Route {
	return first(table.Routes, func(route ec2types.Route) bool {
		return aws.ToString(route.DestinationCidrBlock) == everywhere && route.State != ec2types.RouteStateBlackhole
	})
}

func (r *reader) readSubnets(ctx context.Context) error {
	inVPC := filter("vpc-id", r.Cluster.VPC)
	tables, err := describeTables(ctx, r.api, inVPC)
	if err != nil {
		return err
	}
	// The main table stands under the empty name.
	tableOf := map[string]*ec2types.RouteTable{}
	for i, table := range tables {
		for _, link := range table.Associations {
			if link.SubnetId != nil || aws.ToBool(link.Main) {
				tableOf[aws.ToString(link.SubnetId)] = &tables[i]
			}
		}
	}
	all, err := describeSubnets(ctx, r.api, inVPC)
	for _, said := range all {
		table := cmp.Or(tableOf[aws.ToString(said.SubnetId)], tableOf[""], &ec2types.RouteTable{})
		out := routeOut(*table)
		public := out != nil && strings.HasPrefix(aws.ToString(out.GatewayId), "igw-")
		r.Subnets = append(r.Subnets, subnet{
			ID: aws.ToString(said.SubnetId), Zone: aws.ToString(said.AvailabilityZone), CIDR: aws.ToString(said.CidrBlock),
			Free: int(aws.ToInt32(said.AvailableIpAddressCount)), Table: aws.ToString(table.RouteTableId), public: public,
			// An internet gateway serves only instances with a public address.
			Isolated: out == nil || public && !aws.ToBool(said.MapPublicIpOnLaunch),
		})
	}
	slices.SortFunc(r.Subnets, func(a, b subnet) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

func describeFirewalls(ctx context.Context, api *awsapi.Client, c clusterFacts, filters ...ec2types.Filter) ([]firewall, error) {
	all, err := describeSecurityGroups(ctx, api, append(filters, filter("vpc-id", c.VPC))...)
	var firewalls []firewall
	for _, said := range all {
		firewalls = append(firewalls, newFirewall(c, said))
	}
	slices.SortFunc(firewalls, func(a, b firewall) int { return cmp.Compare(a.ID, b.ID) })
	return firewalls, err
}

func newFirewall(c clusterFacts, said ec2types.SecurityGroup) firewall {
	tagged := ec2Tags(said.Tags)
	wall := firewall{mark: c.markOf(tagged), ID: aws.ToString(said.GroupId), name: aws.ToString(said.GroupName), tags: tagged}
	_, wall.Tagged = tagged[c.tag()]
	for _, p := range said.IpPermissions {
		for _, source := range slices.Concat(
			distinct(p.UserIdGroupPairs, func(pair ec2types.UserIdGroupPair) string { return aws.ToString(pair.GroupId) }),
			distinct(p.IpRanges, func(r ec2types.IpRange) string { return aws.ToString(r.CidrIp) }),
			distinct(p.PrefixListIds, func(list ec2types.PrefixListId) string { return aws.ToString(list.PrefixListId) }),
		) {
			wall.Ingress = append(wall.Ingress, newOpening(p.IpProtocol, p.FromPort, p.ToPort, source))
		}
	}
	return wall
}

func newOpening(protocol *string, from, to *int32, source string) opening {
	if aws.ToString(protocol) == anyProtocol {
		return opening{Protocol: anyProtocol, Source: source}
	}
	return opening{aws.ToString(protocol), int(aws.ToInt32(from)), int(aws.ToInt32(to)), source}
}

// ownRule is a rule that dormer added to a security group.
type ownRule struct {
	mark
	opening
	id, firewall string
}

func describeOwnRules(ctx context.Context, api *awsapi.Client, c clusterFacts) ([]ownRule, error) {
	input := &ec2.DescribeSecurityGroupRulesInput{Filters: []ec2types.Filter{filter("tag:"+clusterTag, c.ARN)}}
	all, err := awsapi.All(ctx, api.EC2.DescribeSecurityGroupRules, input,
		func(page *ec2.DescribeSecurityGroupRulesOutput) []ec2types.SecurityGroupRule {
			return page.SecurityGroupRules
		})
	var rules []ownRule
	for _, said := range all {
		source := aws.ToString(said.CidrIpv4)
		if said.ReferencedGroupInfo != nil {
			source = lastPart(aws.ToString(said.ReferencedGroupInfo.GroupId))
		}
		if marked := c.markOf(ec2Tags(said.Tags)); marked.Own && !aws.ToBool(said.IsEgress) {
			rules = append(rules, ownRule{marked, newOpening(said.IpProtocol, said.FromPort, said.ToPort, source), aws.ToString(said.SecurityGroupRuleId), aws.ToString(said.GroupId)})
		}
	}
	slices.SortFunc(rules, func(a, b ownRule) int { return cmp.Compare(a.id, b.id) })
	return rules, err
}

// describeEndpoints leaves out those that will never serve.
func describeEndpoints(ctx context.Context, api *awsapi.Client, c clusterFacts) ([]endpoint, error) {
	all, err := listEndpoints(ctx, api, c)
	var endpoints []endpoint
	for _, said := range all {
		_, service, _ := strings.Cut(aws.ToString(said.ServiceName), "."+c.Region+".")
		one := endpoint{mark: c.markOf(ec2Tags(said.Tags)), ID: aws.ToString(said.VpcEndpointId), Service: service, pending: isState(said, "pending"), exported: ec2Tags(said.Tags)[exportTag] == c.ARN}
		one.guardDuty = ec2Tags(said.Tags)[guardDutyTag] == "true"
		if isState(said, "available", "pending") {
			one.Tables = said.RouteTableIds
			one.PrivateDNS = aws.ToBool(said.PrivateDnsEnabled) && said.VpcEndpointType == ec2types.VpcEndpointTypeInterface
			one.Firewalls = distinct(said.Groups, func(g ec2types.SecurityGroupIdentifier) string { return aws.ToString(g.GroupId) })
		} else if !one.Own || isState(said, "deleted") {
			continue
		}
		endpoints = append(endpoints, one)
	}
	slices.SortFunc(endpoints, func(a, b endpoint) int { return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.ID, b.ID)) })
	return endpoints, err
}

func listEndpoints(ctx context.Context, api *awsapi.Client, c clusterFacts) ([]ec2types.VpcEndpoint, error) {
	input := &ec2.DescribeVpcEndpointsInput{Filters: []ec2types.Filter{filter("vpc-id", c.VPC)}}
	return awsapi.All(ctx, api.EC2.DescribeVpcEndpoints, input, func(page *ec2.DescribeVpcEndpointsOutput) []ec2types.VpcEndpoint { return page.VpcEndpoints })
}

// isState ignores case: EC2 answers in lower case, and the SDK's constants have capitals.
func isState(e ec2types.VpcEndpoint, states ...string) bool {
	return slices.Contains(states, strings.ToLower(string(e.State)))
}
