package resource

import (
	"cmp"
	"encoding/binary"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
)

// Layout is the network that dormer creates for a cluster. A private one has no gateway and no public subnet.
type Layout struct {
	VPC             *vpc
	Subnets         []*subnet
	Internet        *internetGateway
	NAT             *natGateway
	Public, Private *routeTable
}

// NewLayout gives each zone one eighth of the CIDR as a private subnet, and one eighth from the upper half as a public subnet.
func NewLayout(name string, spec config.NewEKS, own inventory.Tags) *Layout {
	const maxZones = 4
	l := &Layout{VPC: &vpc{cidr: spec.VPCCIDR, tags: own.Named(name)}}
	add := func(kind, roleTag string, first int) *routeTable {
		table := &routeTable{vpc: l.VPC, name: kind, tags: own.Named(name + "-" + kind)}
		for i, zone := range spec.Zones {
			s := &subnet{vpc: l.VPC, name: kind + "-" + zone, zone: zone, cidr: eighth(spec.VPCCIDR, first+i), public: first > 0}
			s.tags = own.Named(name + "-" + s.name).With(inventory.Tags{roleTag: "1"})
			table.subnets = append(table.subnets, s)
		}
		l.Subnets = append(l.Subnets, table.subnets...)
		return table
	}
	l.Private = add("private", "kubernetes.io/role/internal-elb", 0)
	if spec.Private {
		return l
	}
	l.Public = add("public", "kubernetes.io/role/elb", maxZones)
	l.Internet = &internetGateway{vpc: l.VPC, tags: own.Named(name)}
	l.NAT = &natGateway{subnet: l.Public.subnets[0], tags: own.Named(name)}
	l.Public.internet = l.Internet
	l.Private.nat = l.NAT
	return l
}

func eighth(cidr string, n int) string {
	whole := netip.MustParsePrefix(cidr)
	bits := whole.Bits() + 3
	address := whole.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+uint32(n)<<(32-bits))
	return netip.PrefixFrom(netip.AddrFrom4(address), bits).String()
}

// RecordExisting records the IDs of the resources that exist.
// It returns those that are not part of the layout, as after a change to the configuration.
func (l *Layout) RecordExisting(found *inventory.CreatedResources) (unlisted []string) {
	if len(found.VPCs) > 0 {
		vpc := found.VPCs[0]
		l.VPC.ID = aws.ToString(vpc.VpcId)
		l.VPC.hostnames = found.Hostnames
		if aws.ToString(vpc.CidrBlock) != l.VPC.cidr {
			unlisted = append(unlisted, l.VPC.ID)
		}
	}
	for _, response := range found.Subnets {
		s := lists.First(l.Subnets, func(s *subnet) bool {
			return s.cidr == aws.ToString(response.CidrBlock) && s.zone == aws.ToString(response.AvailabilityZone)
		})
		if s == nil {
			unlisted = append(unlisted, aws.ToString(response.SubnetId))
		} else {
			s.id = aws.ToString(response.SubnetId)
			s.mapsPublicIP = aws.ToBool(response.MapPublicIpOnLaunch)
		}
	}
	for _, table := range l.tables() {
		table.recordExisting(found.RouteTables)
	}
	if l.Internet == nil {
		return append(unlisted,
			lists.Distinct(found.Gateways, func(g ec2types.InternetGateway) string { return aws.ToString(g.InternetGatewayId) })...)
	}
	for _, response := range found.Gateways {
		if !l.Internet.attached {
			l.Internet.id = aws.ToString(response.InternetGatewayId)
			l.Internet.attached = len(response.Attachments) > 0
		}
	}
	for _, response := range found.Addresses {
		l.NAT.address = aws.ToString(response.AllocationId)
	}
	for _, response := range found.NATs {
		if response.State != ec2types.NatGatewayStateDeleting {
			l.NAT.id = aws.ToString(response.NatGatewayId)
			l.NAT.available = response.State == ec2types.NatGatewayStateAvailable
		}
	}
	return unlisted
}

func (t *routeTable) recordExisting(found []ec2types.RouteTable) {
	for _, response := range found {
		if inventory.EC2Tags(response.Tags)["Name"] == t.tags["Name"] && !t.routed && len(t.associated) == 0 {
			t.id = aws.ToString(response.RouteTableId)
			t.routed = inventory.DefaultRoute(response) != nil
			t.associated = lists.Distinct(response.Associations, func(association ec2types.RouteTableAssociation) string {
				return aws.ToString(association.SubnetId)
			})
		}
	}
}

func (l *Layout) tables() []*routeTable {
	if l.Public == nil {
		return []*routeTable{l.Private}
	}
	return []*routeTable{l.Public, l.Private}
}

// Predict describes the subnets as they will be read later. A subnet that does not exist yet has its name as its ID.
func (l *Layout) Predict() (subnets []inventory.Subnet) {
	// AWS reserves five addresses in each subnet.
	const reserved = 5
	for _, table := range l.tables() {
		for _, s := range table.subnets {
			subnets = append(subnets, inventory.Subnet{
				ID: cmp.Or(s.id, s.name), Zone: s.zone, CIDR: s.cidr, Free: 1<<(32-netip.MustParsePrefix(s.cidr).Bits()) - reserved,
				Isolated: !table.hasGateway(), RouteTable: cmp.Or(table.id, table.name), Public: s.public,
			})
		}
	}
	return subnets
}

// HCL writes the network as Terraform, and returns the resources that instances must depend on.
func (l *Layout) HCL(f *terraform.File) (routes []*terraform.Block) {
	l.VPC.hcl(f)
	for _, s := range l.Subnets {
		s.hcl(f)
	}
	if l.Internet != nil {
		internet := l.Internet.hcl(f)
		l.NAT.hcl(f).After(internet)
	}
	for _, table := range l.tables() {
		routes = append(routes, table.hcl(f)...)
	}
	return routes
}
