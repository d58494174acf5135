package resource

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
)

// This file has the resources of a new cluster's network. Each gets its ID when it is found, created or written as Terraform.
// Missing describes a resource unless it is complete, and Create does only what is still missing.

type vpc struct {
	ID, cidr  string
	hostnames bool
	tags      inventory.Tags
}

func (v *vpc) Missing() []plan.Change {
	return changeUnless(v.hostnames, "VPC "+v.tags["Name"], v.cidr+", with DNS hostnames")
}

func (v *vpc) Create(ctx context.Context, run Run) error {
	if v.ID == "" {
		input := &ec2.CreateVpcInput{CidrBlock: &v.cidr, TagSpecifications: tagSpecifications(v.tags, ec2types.ResourceTypeVpc)}
		out, err := run.AWS.EC2.CreateVpc(ctx, input)
		if err != nil {
			return err
		}
		v.ID = aws.ToString(out.Vpc.VpcId)
	}
	input := &ec2.ModifyVpcAttributeInput{VpcId: &v.ID, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)}}
	return ensureCreated(ctx, run, run.AWS.EC2.ModifyVpcAttribute, input)
}

func (v *vpc) hcl(f *terraform.File) {
	v.ID = f.Resource("aws_vpc", "this").Text("cidr_block", v.cidr).Bool("enable_dns_hostnames", true).Map("tags", v.tags).Ref("id")
}

type subnet struct {
	vpc                  *vpc
	id, name, zone, cidr string
	// mapsPublicIP is set once a public subnet gives its instances public addresses.
	public, mapsPublicIP bool
	tags                 inventory.Tags
}

func (s *subnet) Missing() []plan.Change {
	return changeUnless(s.id != "" && s.public == s.mapsPublicIP, "Subnet "+s.name, s.cidr)
}

func (s *subnet) Create(ctx context.Context, run Run) error {
	if s.id == "" {
		input := &ec2.CreateSubnetInput{
			VpcId: &s.vpc.ID, AvailabilityZone: &s.zone, CidrBlock: &s.cidr,
			TagSpecifications: tagSpecifications(s.tags, ec2types.ResourceTypeSubnet),
		}
		out, err := retryUntilVisible(ctx, run, run.AWS.EC2.CreateSubnet, input)
		if err != nil {
			return err
		}
		s.id = aws.ToString(out.Subnet.SubnetId)
	}
	if s.public == s.mapsPublicIP {
		return nil
	}
	input := &ec2.ModifySubnetAttributeInput{SubnetId: &s.id, MapPublicIpOnLaunch: &ec2types.AttributeBooleanValue{Value: &s.public}}
	return ensureCreated(ctx, run, run.AWS.EC2.ModifySubnetAttribute, input)
}

func (s *subnet) hcl(f *terraform.File) {
	s.id = f.Resource("aws_subnet", s.name).Text("vpc_id", s.vpc.ID).Text("availability_zone", s.zone).Text("cidr_block", s.cidr).
		Bool("map_public_ip_on_launch", s.public).Map("tags", s.tags).Ref("id")
}

type internetGateway struct {
	vpc      *vpc
	id       string
	attached bool
	tags     inventory.Tags
}

func (g *internetGateway) Missing() []plan.Change {
	return changeUnless(g.attached, "Internet gateway "+g.tags["Name"], "for the public subnets")
}

func (g *internetGateway) Create(ctx context.Context, run Run) error {
	if g.id == "" {
		input := &ec2.CreateInternetGatewayInput{TagSpecifications: tagSpecifications(g.tags, ec2types.ResourceTypeInternetGateway)}
		out, err := run.AWS.EC2.CreateInternetGateway(ctx, input)
		if err != nil {
			return err
		}
		g.id = aws.ToString(out.InternetGateway.InternetGatewayId)
	}
	input := &ec2.AttachInternetGatewayInput{InternetGatewayId: &g.id, VpcId: &g.vpc.ID}
	return ensureCreated(ctx, run, run.AWS.EC2.AttachInternetGateway, input)
}

func (g *internetGateway) hcl(f *terraform.File) *terraform.Block {
	b := f.Resource("aws_internet_gateway", "this").Text("vpc_id", g.vpc.ID).Map("tags", g.tags)
	g.id = b.Ref("id")
	return b
}

// natGateway includes its Elastic IP address.
type natGateway struct {
	subnet      *subnet
	id, address string
	available   bool
	tags        inventory.Tags
}

func (n *natGateway) Missing() []plan.Change {
	return changeUnless(n.available, "NAT gateway "+n.tags["Name"], "in "+n.subnet.name+", with an Elastic IP address")
}

func (n *natGateway) Create(ctx context.Context, run Run) error {
	if n.address == "" {
		input := &ec2.AllocateAddressInput{
			Domain: ec2types.DomainTypeVpc, TagSpecifications: tagSpecifications(n.tags, ec2types.ResourceTypeElasticIp),
		}
		out, err := run.AWS.EC2.AllocateAddress(ctx, input)
		if err != nil {
			return err
		}
		n.address = aws.ToString(out.AllocationId)
	}
	if n.id == "" {
		input := &ec2.CreateNatGatewayInput{
			SubnetId: &n.subnet.id, AllocationId: &n.address, TagSpecifications: tagSpecifications(n.tags, ec2types.ResourceTypeNatgateway),
		}
		out, err := retryUntilVisible(ctx, run, run.AWS.EC2.CreateNatGateway, input)
		if err != nil {
			return err
		}
		n.id = aws.ToString(out.NatGateway.NatGatewayId)
	}
	return awaitNAT(ctx, run, n.id, ec2types.NatGatewayStateAvailable)
}

func awaitNAT(ctx context.Context, run Run, id string, target ec2types.NatGatewayState) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		all, err := inventory.DescribeNATs(ctx, run.AWS, inventory.Filter("nat-gateway-id", id))
		live := ec2types.NatGateway{State: ec2types.NatGatewayStateDeleted}
		if len(all) > 0 {
			live = all[0]
		}
		switch {
		case err != nil || live.State == target:
			return wait.Done, err
		case live.State == ec2types.NatGatewayStateFailed:
			return wait.Done, fmt.Errorf("the NAT gateway %s failed: %s. Fix that, and run the command again", id, aws.ToString(live.FailureMessage))
		}
		return wait.For(fmt.Sprintf("the NAT gateway %s to be %s", id, target)), nil
	})
}

func (n *natGateway) hcl(f *terraform.File) *terraform.Block {
	address := f.Resource("aws_eip", "nat").Text("domain", string(ec2types.DomainTypeVpc)).Map("tags", n.tags)
	b := f.Resource("aws_nat_gateway", "this").Comment("All zones share this NAT gateway, which is billed by the hour.").
		Text("subnet_id", n.subnet.id).Text("allocation_id", address.Ref("id")).Map("tags", n.tags)
	n.id = b.Ref("id")
	return b
}

// routeTable routes to the internet through one of its gateways. With neither, it has no default route.
type routeTable struct {
	vpc      *vpc
	internet *internetGateway
	nat      *natGateway
	subnets  []*subnet
	id, name string
	routed   bool
	// associated lists the subnets that are already associated with it.
	associated []string
	tags       inventory.Tags
}

func (t *routeTable) hasGateway() bool { return t.internet != nil || t.nat != nil }

func (t *routeTable) Missing() []plan.Change {
	direction := "no route out"
	if t.internet != nil {
		direction = "out through the internet gateway"
	} else if t.nat != nil {
		direction = "out through the NAT gateway"
	}
	unassociated := slices.ContainsFunc(t.subnets, func(s *subnet) bool { return !slices.Contains(t.associated, s.id) })
	return changeUnless(t.id != "" && !unassociated && (t.routed || !t.hasGateway()), "Route table "+t.name, direction)
}

func (t *routeTable) Create(ctx context.Context, run Run) (err error) {
	if t.id == "" {
		input := &ec2.CreateRouteTableInput{VpcId: &t.vpc.ID, TagSpecifications: tagSpecifications(t.tags, ec2types.ResourceTypeRouteTable)}
		out, err := retryUntilVisible(ctx, run, run.AWS.EC2.CreateRouteTable, input)
		if err != nil {
			return err
		}
		t.id = aws.ToString(out.RouteTable.RouteTableId)
	}
	if internet, nat := t.gateways(); t.hasGateway() && !t.routed {
		err = ensureCreated(ctx, run, run.AWS.EC2.CreateRoute, &ec2.CreateRouteInput{
			RouteTableId: &t.id, DestinationCidrBlock: new(inventory.Anywhere), GatewayId: optional(internet), NatGatewayId: optional(nat),
		})
	}
	for _, s := range t.subnets {
		if err == nil && !slices.Contains(t.associated, s.id) {
			err = ensureCreated(ctx, run, run.AWS.EC2.AssociateRouteTable, &ec2.AssociateRouteTableInput{RouteTableId: &t.id, SubnetId: &s.id})
		}
	}
	return err
}

func (t *routeTable) gateways() (internet, nat string) {
	if t.internet != nil {
		internet = t.internet.id
	} else if t.nat != nil {
		nat = t.nat.id
	}
	return internet, nat
}

// hcl returns the route and the associations, which instances must depend on.
func (t *routeTable) hcl(f *terraform.File) (routes []*terraform.Block) {
	t.id = f.Resource("aws_route_table", t.name).Text("vpc_id", t.vpc.ID).Map("tags", t.tags).Ref("id")
	if internet, nat := t.gateways(); t.hasGateway() {
		routes = append(routes, f.Resource("aws_route", t.name).Text("route_table_id", t.id).Text("destination_cidr_block", inventory.Anywhere).
			Text("gateway_id", internet).Text("nat_gateway_id", nat))
	}
	for _, s := range t.subnets {
		routes = append(routes, f.Resource("aws_route_table_association", s.name).Text("route_table_id", t.id).Text("subnet_id", s.id))
	}
	return routes
}

func changeUnless(done bool, object, after string) []plan.Change {
	if done {
		return nil
	}
	return []plan.Change{{Object: object, After: after}}
}
