package eks

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"golang.org/x/sync/errgroup"

	"dormer.dev/dormer/internal/awsapi"
)

// foundation is all that carries foundationTag for one cluster, which need not exist.
type foundation struct {
	// vpcs has the one in use first. A call whose answer was lost, or a second run, can have made another.
	vpcs      []ec2types.Vpc
	hostnames bool
	subnets   []ec2types.Subnet
	gateways  []ec2types.InternetGateway
	addresses []ec2types.Address
	// nats leaves out those that failed or are gone.
	nats      []ec2types.NatGateway
	tables    []ec2types.RouteTable
	firewalls []ec2types.SecurityGroup
	// role has the name of the cluster's, and may be someone else's.
	role *role
}

// clusterRoleName and apiFirewallName hold what no pool's name can.
func (c clusterFacts) clusterRoleName() string { return c.nameFor("control_plane") }
func (c clusterFacts) apiFirewallName() string { return c.nameFor("api_access") }

// identify gives the facts that follow from a cluster's name alone.
func identify(ctx context.Context, api *awsapi.Client, name string) (clusterFacts, error) {
	partition, account, err := api.Caller(ctx)
	return clusterFacts{Name: name, Region: api.Region, ARN: "arn:" + partition + ":eks:" + api.Region + ":" + account + ":cluster/" + name}, err
}

func readFoundation(ctx context.Context, api *awsapi.Client, c clusterFacts) (*foundation, error) {
	f, ours := &foundation{}, []ec2types.Filter{filter("tag:"+foundationTag, c.ARN)}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		f.vpcs, err = awsapi.All(ctx, api.EC2.DescribeVpcs, &ec2.DescribeVpcsInput{Filters: ours}, func(page *ec2.DescribeVpcsOutput) []ec2types.Vpc { return page.Vpcs })
		return err
	})
	reading.Go(func() (err error) {
		f.subnets, err = describeSubnets(ctx, api, ours...)
		return err
	})
	reading.Go(func() (err error) {
		f.gateways, err = awsapi.All(ctx, api.EC2.DescribeInternetGateways, &ec2.DescribeInternetGatewaysInput{Filters: ours},
			func(page *ec2.DescribeInternetGatewaysOutput) []ec2types.InternetGateway {
				return page.InternetGateways
			})
		return err
	})
	reading.Go(func() error {
		out, err := api.EC2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: ours})
		if err == nil {
			f.addresses = out.Addresses
		}
		return err
	})
	reading.Go(func() (err error) {
		f.nats, err = describeNATs(ctx, api, ours...)
		f.nats = slices.DeleteFunc(f.nats, func(n ec2types.NatGateway) bool {
			return n.State == ec2types.NatGatewayStateFailed || n.State == ec2types.NatGatewayStateDeleted
		})
		return err
	})
	reading.Go(func() (err error) {
		f.tables, err = describeTables(ctx, api, ours...)
		return err
	})
	reading.Go(func() (err error) {
		f.firewalls, err = describeSecurityGroups(ctx, api, ours...)
		return err
	})
	reading.Go(func() (err error) {
		f.role, err = newReader(api, c, nil).describeRole(ctx, c.clusterRoleName())
		if awsapi.IsMissing(err) {
			return nil
		}
		return err
	})
	if err := reading.Wait(); err != nil || len(f.vpcs) == 0 {
		return f, err
	}
	unused := func(vpc ec2types.Vpc) int {
		if slices.ContainsFunc(f.subnets, func(s ec2types.Subnet) bool { return aws.ToString(s.VpcId) == aws.ToString(vpc.VpcId) }) {
			return 0
		}
		return 1
	}
	slices.SortFunc(f.vpcs, func(a, b ec2types.Vpc) int {
		return cmp.Or(cmp.Compare(unused(a), unused(b)), cmp.Compare(aws.ToString(a.VpcId), aws.ToString(b.VpcId)))
	})
	out, err := api.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: f.vpcs[0].VpcId, Attribute: ec2types.VpcAttributeNameEnableDnsHostnames})
	f.hostnames = err == nil && out.EnableDnsHostnames != nil && aws.ToBool(out.EnableDnsHostnames.Value)
	return f, err
}

func describeNATs(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.NatGateway, error) {
	return awsapi.All(ctx, api.EC2.DescribeNatGateways, &ec2.DescribeNatGatewaysInput{Filter: filters}, func(page *ec2.DescribeNatGatewaysOutput) []ec2types.NatGateway { return page.NatGateways })
}
