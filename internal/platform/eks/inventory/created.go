package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// CreatedResources is everything that has CreatedForTag for one cluster. The cluster itself need not exist.
type CreatedResources struct {
	// VPCs starts with the VPC that is in use. A call whose response was lost, or a second run, may have created another.
	VPCs      []ec2types.Vpc
	Hostnames bool
	Subnets   []ec2types.Subnet
	Gateways  []ec2types.InternetGateway
	Addresses []ec2types.Address
	// NATs leaves out the NAT gateways that failed or were deleted.
	NATs           []ec2types.NatGateway
	RouteTables    []ec2types.RouteTable
	SecurityGroups []ec2types.SecurityGroup
	// Role is the role with the name that dormer would use. Someone else may have created it.
	Role *Role
}

// ReadCreatedResources finds the network and the role that dormer has created for a cluster.
func ReadCreatedResources(ctx context.Context, api *awsapi.Client, c Cluster) (*CreatedResources, error) {
	f := &CreatedResources{}
	ours := []ec2types.Filter{Filter("tag:"+CreatedForTag, c.ARN)}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		f.VPCs, err = awsapi.All[ec2types.Vpc](ctx, api.EC2.DescribeVpcs, &ec2.DescribeVpcsInput{Filters: ours})
		return err
	})
	reading.Go(func() (err error) {
		f.Subnets, err = DescribeSubnets(ctx, api, ours...)
		return err
	})
	reading.Go(func() (err error) {
		input := &ec2.DescribeInternetGatewaysInput{Filters: ours}
		f.Gateways, err = awsapi.All[ec2types.InternetGateway](ctx, api.EC2.DescribeInternetGateways, input)
		return err
	})
	reading.Go(func() error {
		out, err := api.EC2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: ours})
		if err == nil {
			f.Addresses = out.Addresses
		}
		return err
	})
	reading.Go(func() (err error) {
		f.NATs, err = DescribeNATs(ctx, api, ours...)
		f.NATs = slices.DeleteFunc(f.NATs, func(n ec2types.NatGateway) bool {
			return n.State == ec2types.NatGatewayStateFailed || n.State == ec2types.NatGatewayStateDeleted
		})
		return err
	})
	reading.Go(func() (err error) {
		f.RouteTables, err = awsapi.All[ec2types.RouteTable](ctx, api.EC2.DescribeRouteTables, &ec2.DescribeRouteTablesInput{Filters: ours})
		return err
	})
	reading.Go(func() (err error) {
		f.SecurityGroups, err = listSecurityGroups(ctx, api, ours...)
		return err
	})
	reading.Go(func() (err error) {
		f.Role, err = NewReader(api, c, nil, config.EKS{}).describeRole(ctx, c.ClusterRoleName())
		return awsapi.IgnoreMissing(err)
	})
	if err := reading.Wait(); err != nil || len(f.VPCs) == 0 {
		return f, err
	}
	unused := func(vpc ec2types.Vpc) int {
		if slices.ContainsFunc(f.Subnets, func(s ec2types.Subnet) bool { return aws.ToString(s.VpcId) == aws.ToString(vpc.VpcId) }) {
			return 0
		}
		return 1
	}
	slices.SortFunc(f.VPCs, func(a, b ec2types.Vpc) int {
		return cmp.Or(cmp.Compare(unused(a), unused(b)), cmp.Compare(aws.ToString(a.VpcId), aws.ToString(b.VpcId)))
	})
	input := &ec2.DescribeVpcAttributeInput{VpcId: f.VPCs[0].VpcId, Attribute: ec2types.VpcAttributeNameEnableDnsHostnames}
	out, err := api.EC2.DescribeVpcAttribute(ctx, input)
	f.Hostnames = err == nil && out.EnableDnsHostnames != nil && aws.ToBool(out.EnableDnsHostnames.Value)
	return f, err
}

// DescribeNATs lists the NAT gateways that match the filters.
func DescribeNATs(ctx context.Context, api *awsapi.Client, filters ...ec2types.Filter) ([]ec2types.NatGateway, error) {
	return awsapi.All[ec2types.NatGateway](ctx, api.EC2.DescribeNatGateways, &ec2.DescribeNatGatewaysInput{Filter: filters})
}

// ZonesWithoutEKS has the IDs of the Availability Zones in which EKS cannot place a control plane.
var ZonesWithoutEKS = []string{"use1-az3", "usw1-az2", "cac1-az3"}

// UsableZones lists the Availability Zones of the region that a cluster can use.
func UsableZones(ctx context.Context, api *awsapi.Client) ([]string, error) {
	out, err := api.EC2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return nil, err
	}
	return lists.Distinct(out.AvailabilityZones, func(zone ec2types.AvailabilityZone) string {
		available := zone.State == ec2types.AvailabilityZoneStateAvailable
		ordinary := cmp.Or(aws.ToString(zone.ZoneType), "availability-zone") == "availability-zone"
		hasEKS := !slices.Contains(ZonesWithoutEKS, aws.ToString(zone.ZoneId))
		return words.If(available && ordinary && hasEKS, aws.ToString(zone.ZoneName))
	}), nil
}

// OfferedVersions are the minor releases at which EKS creates a cluster today, newest first.
type OfferedVersions struct {
	Standard, Extended []string
	Default            string
}

// DescribeVersions asks EKS which Kubernetes versions it offers.
func DescribeVersions(ctx context.Context, api *awsapi.Client) (OfferedVersions, error) {
	all, err := awsapi.All[ekstypes.ClusterVersionInformation](ctx, api.EKS.DescribeClusterVersions, &ekssdk.DescribeClusterVersionsInput{})
	if err != nil {
		return OfferedVersions{}, awsapi.Explain(err)
	}
	minor := func(response ekstypes.ClusterVersionInformation) int {
		parsed, err := version.ParseGeneric(aws.ToString(response.ClusterVersion))
		if err != nil {
			return 0
		}
		return int(parsed.Minor())
	}
	slices.SortFunc(all, func(a, b ekstypes.ClusterVersionInformation) int { return minor(b) - minor(a) })
	var offered OfferedVersions
	for _, response := range all {
		switch release := aws.ToString(response.ClusterVersion); {
		case minor(response) == 0:
		case response.VersionStatus == ekstypes.VersionStatusExtendedSupport:
			offered.Extended = append(offered.Extended, release)
		case response.VersionStatus == ekstypes.VersionStatusStandardSupport:
			offered.Standard = append(offered.Standard, release)
			if response.DefaultVersion {
				offered.Default = release
			}
		}
	}
	if len(offered.Standard) == 0 {
		return offered, fmt.Errorf("EKS lists no version in standard support in %s", api.Region)
	}
	return offered, nil
}
