package eks

import (
	"cmp"
	"context"
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/terraform"
)

// layout is the network that dormer makes for a cluster. A private one has no gateway and no public subnet.
type layout struct {
	vpc             *ownVPC
	subnets         []*ownSubnet
	internet        *internetGateway
	nat             *natGateway
	public, private *routeTable
}

// newLayout gives each zone an eighth of the range for private subnets, and one from the upper half for public ones.
func newLayout(name string, spec config.NewEKS, own tags) *layout {
	const mostZones = 4
	l := &layout{vpc: &ownVPC{cidr: spec.VPCCIDR, tags: own.named(name)}}
	add := func(kind, roleTag string, first int) *routeTable {
		table := &routeTable{vpc: l.vpc, name: kind, tags: own.named(name + "-" + kind)}
		for i, zone := range spec.Zones {
			s := &ownSubnet{vpc: l.vpc, name: kind + "-" + zone, zone: zone, cidr: eighth(spec.VPCCIDR, first+i), public: first > 0}
			s.tags = own.named(name + "-" + s.name).with(tags{roleTag: "1"})
			table.subnets = append(table.subnets, s)
		}
		l.subnets = append(l.subnets, table.subnets...)
		return table
	}
	l.private = add("private", "kubernetes.io/role/internal-elb", 0)
	if spec.Private {
		return l
	}
	l.public = add("public", "kubernetes.io/role/elb", mostZones)
	l.internet, l.nat = &internetGateway{vpc: l.vpc, tags: own.named(name)}, &natGateway{subnet: l.public.subnets[0], tags: own.named(name)}
	l.public.internet, l.private.nat = l.internet, l.nat
	return l
}

func eighth(cidr string, n int) string {
	whole := netip.MustParsePrefix(cidr)
	bits, address := whole.Bits()+3, whole.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+uint32(n)<<(32-bits))
	return netip.PrefixFrom(netip.AddrFrom4(address), bits).String()
}

// zonesWithoutEKS are the IDs of those in which EKS places no control plane.
var zonesWithoutEKS = []string{"use1-az3", "usw1-az2", "cac1-az3"}

func usableZones(ctx context.Context, api *awsapi.Client) ([]string, error) {
	out, err := api.EC2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return nil, err
	}
	return distinct(out.AvailabilityZones, func(zone ec2types.AvailabilityZone) string {
		if zone.State != ec2types.AvailabilityZoneStateAvailable || cmp.Or(aws.ToString(zone.ZoneType), "availability-zone") != "availability-zone" || slices.Contains(zonesWithoutEKS, aws.ToString(zone.ZoneId)) {
			return ""
		}
		return aws.ToString(zone.ZoneName)
	}), nil
}

// recognise marks what exists, and lists what exists and is no part of the layout, as after a change to the file.
func (l *layout) recognise(found *foundation) (strays []string) {
	for _, vpc := range found.vpcs[:min(1, len(found.vpcs))] {
		l.vpc.id, l.vpc.hostnames = aws.ToString(vpc.VpcId), found.hostnames
		if aws.ToString(vpc.CidrBlock) != l.vpc.cidr {
			strays = append(strays, l.vpc.id)
		}
	}
	for _, said := range found.subnets {
		s := first(l.subnets, func(s *ownSubnet) bool {
			return s.cidr == aws.ToString(said.CidrBlock) && s.zone == aws.ToString(said.AvailabilityZone)
		})
		if s == nil {
			strays = append(strays, aws.ToString(said.SubnetId))
		} else {
			(*s).id, (*s).givesAddresses = aws.ToString(said.SubnetId), aws.ToBool(said.MapPublicIpOnLaunch)
		}
	}
	for _, table := range l.tables() {
		table.recognise(found.tables)
	}
	if l.internet == nil {
		return append(strays, distinct(found.gateways, func(g ec2types.InternetGateway) string { return aws.ToString(g.InternetGatewayId) })...)
	}
	for _, said := range found.gateways {
		if !l.internet.attached {
			l.internet.id, l.internet.attached = aws.ToString(said.InternetGatewayId), len(said.Attachments) > 0
		}
	}
	for _, said := range found.addresses {
		l.nat.address = aws.ToString(said.AllocationId)
	}
	for _, said := range found.nats {
		if said.State != ec2types.NatGatewayStateDeleting {
			l.nat.id, l.nat.available = aws.ToString(said.NatGatewayId), said.State == ec2types.NatGatewayStateAvailable
		}
	}
	return strays
}

func (t *routeTable) recognise(found []ec2types.RouteTable) {
	for _, said := range found {
		if ec2Tags(said.Tags)["Name"] == t.tags["Name"] && !t.routed && len(t.linked) == 0 {
			t.id, t.routed = aws.ToString(said.RouteTableId), routeOut(said) != nil
			t.linked = distinct(said.Associations, func(link ec2types.RouteTableAssociation) string { return aws.ToString(link.SubnetId) })
		}
	}
}

func (l *layout) tables() []*routeTable {
	if l.public == nil {
		return []*routeTable{l.private}
	}
	return []*routeTable{l.public, l.private}
}

// foresee describes the subnets as they will be read. One without an ID goes by its name.
func (l *layout) foresee() (subnets []subnet) {
	// AWS keeps five addresses of each subnet.
	const kept = 5
	for _, table := range l.tables() {
		for _, s := range table.subnets {
			subnets = append(subnets, subnet{
				ID: cmp.Or(s.id, s.name), Zone: s.zone, CIDR: s.cidr, Free: 1<<(32-netip.MustParsePrefix(s.cidr).Bits()) - kept,
				Isolated: !table.leadsOut(), Table: cmp.Or(table.id, table.name), public: s.public,
			})
		}
	}
	return subnets
}

// hcl returns what instances must wait for.
func (l *layout) hcl(f *terraform.File) (ways []*terraform.Block) {
	l.vpc.hcl(f)
	for _, s := range l.subnets {
		s.hcl(f)
	}
	if l.internet != nil {
		internet := l.internet.hcl(f)
		l.nat.hcl(f).After(internet)
	}
	for _, table := range l.tables() {
		ways = append(ways, table.hcl(f)...)
	}
	return ways
}
