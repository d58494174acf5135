package aws

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	anywhere = "0.0.0.0/0"
	// networking is the part of EC2 that seldom changes, and so is refreshed separately.
	networking service = "ec2 network"
)

var networkAction = regexp.MustCompile(`Vpc$|Subnet|Route|Gateway|Address`)

// network has the account's VPCs and their parts, by ID.
type network struct {
	vpcs    map[string]netip.Prefix
	subnets map[string]subnet
	tables  map[string]routeTable
	// gateways maps each internet gateway to its VPC, and addresses maps each Elastic IP to its association. A value can be "".
	gateways, addresses map[string]string
	// natSubnets leaves out the deleted NAT gateways.
	natSubnets map[string]string
}

type subnet struct {
	vpc, zone string
	// mapsPublic is MapPublicIpOnLaunch. forBalancers is set if the subnet is tagged for public load balancers.
	mapsPublic, forBalancers bool
}

type routeTable struct {
	// defaultTarget is the target of the default route.
	id, vpc, defaultTarget string
	main                   bool
	// associations maps each subnet to its association ID.
	associations map[string]string
}

func readNetwork(s *batch) network {
	n := network{
		vpcs: map[string]netip.Prefix{}, subnets: map[string]subnet{}, tables: map[string]routeTable{},
		gateways: map[string]string{}, addresses: map[string]string{}, natSubnets: map[string]string{},
	}
	for _, e := range s.do(ec2, "DescribeVpcs").All("vpcSet/item") {
		n.vpcs[e.Get("vpcId")], _ = netip.ParsePrefix(e.Get("cidrBlock"))
	}
	for _, e := range s.do(ec2, "DescribeSubnets").All("subnetSet/item") {
		n.subnets[e.Get("subnetId")] = subnet{
			vpc: e.Get("vpcId"), zone: e.Get("availabilityZone"), mapsPublic: e.Get("mapPublicIpOnLaunch") == "true",
			forBalancers: slices.Contains(e.Texts("tagSet/item/key"), "kubernetes.io/role/elb"),
		}
	}
	for _, e := range s.do(ec2, "DescribeRouteTables").All("routeTableSet/item") {
		t := routeTable{
			id: e.Get("routeTableId"), vpc: e.Get("vpcId"), associations: map[string]string{},
			main: slices.Contains(e.Texts("associationSet/item/main"), "true"),
		}
		for _, route := range e.All("routeSet/item") {
			if route.Get("destinationCidrBlock") == anywhere {
				t.defaultTarget = cmp.Or(route.Get("natGatewayId"), route.Get("gatewayId"))
			}
		}
		for _, association := range e.All("associationSet/item") {
			if id := association.Get("subnetId"); id != "" {
				t.associations[id] = association.Get("routeTableAssociationId")
			}
		}
		n.tables[t.id] = t
	}
	for _, e := range s.do(ec2, "DescribeInternetGateways").All("internetGatewaySet/item") {
		n.gateways[e.Get("internetGatewayId")] = e.Get("attachmentSet/item/vpcId")
	}
	for _, e := range s.do(ec2, "DescribeAddresses").All("addressesSet/item") {
		n.addresses[e.Get("allocationId")] = e.Get("associationId")
	}
	for _, e := range s.do(ec2, "DescribeNatGateways").All("natGatewaySet/item") {
		if e.Get("state") != natDeleted {
			n.natSubnets[e.Get("natGatewayId")] = e.Get("subnetId")
		}
	}
	return n
}

// tableOf returns a subnet's route table, which is the VPC's main table if the subnet has no association.
func (n *network) tableOf(subnet string) (found routeTable) {
	for _, t := range n.tables {
		if t.associations[subnet] != "" {
			return t
		}
		if t.main && t.vpc == n.subnets[subnet].vpc {
			found = t
		}
	}
	return found
}

func (n *network) isPublic(subnet string) bool {
	t := n.tableOf(subnet)
	return t.defaultTarget != "" && n.gateways[t.defaultTarget] == t.vpc
}

// routesOut reports whether the instances of a subnet reach the internet.
func (n *network) routesOut(subnet string, natWorks func(string) bool) bool {
	if out := n.tableOf(subnet).defaultTarget; natWorks(out) {
		return n.isPublic(n.natSubnets[out])
	}
	return n.isPublic(subnet) && n.subnets[subnet].mapsPublic
}

func (n *network) hasGateway(vpc string) bool { return slices.Contains(sorted(n.gateways), vpc) }

func (n *network) onePerZone(subnets []string) []string {
	zones := map[string]string{}
	for _, id := range subnets {
		zones[n.subnets[id].zone] = id
	}
	return sorted(zones)
}

func (c *Cloud) hasDNS(vpc string) (bool, error) {
	s := &batch{call: c.moto.call}
	on := func(attribute string) bool {
		return s.do(ec2, "DescribeVpcAttribute", "VpcId", vpc, "Attribute", attribute).Get(attribute+"/value") == "true"
	}
	both := on("enableDnsSupport") && on("enableDnsHostnames")
	return both, s.err
}

// checkNetwork rejects the requests that EC2 rejects and moto accepts.
func (c *Cloud) checkNetwork(r *request) error {
	if !isWrite(r.action) || !networkAction.MatchString(r.action) || strings.HasPrefix(r.action, "Create") && r.action != "CreateRoute" {
		return nil
	}
	if err := c.refresh(); err != nil {
		return err
	}
	snapshot := c.snapshot.Load()
	vpc := r.form.Get("VpcId")
	subnet := r.form.Get("SubnetId")
	table := r.form.Get("RouteTableId")
	switch r.action {
	case "AttachInternetGateway":
		if snapshot.hasGateway(vpc) {
			return refuse("Resource.AlreadyAssociated", "Network %s already has an internet gateway attached", vpc)
		}
	case "DetachInternetGateway":
		if c.hasPublicAddresses(vpc) {
			return refuse("DependencyViolation",
				"Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", vpc)
		}
	case "ReleaseAddress":
		if id := r.form.Get("AllocationId"); snapshot.addresses[id] != "" {
			return refuse("InvalidIPAddress.InUse", "Address %s is in use.", id)
		}
		return c.checkStaleAddress(r.form.Get("AllocationId"))
	case "AssociateRouteTable":
		if t := snapshot.tableOf(subnet); t.associations[subnet] != "" && t.id != table {
			return refuse("Resource.AlreadyAssociated", "the specified association for route table %s conflicts with an existing association", table)
		}
	case "CreateRoute":
		return snapshot.checkRoute(r.form)
	case "DeleteRouteTable":
		if snapshot.tables[table].main {
			return dependencyViolation(table)
		}
	case "DeleteSubnet":
		return c.checkNoInterface("subnet-id", subnet)
	case "DeleteVpc":
		groups, err := c.moto.call(ec2, params("DescribeSecurityGroups", "Filter.1.Name", "vpc-id", "Filter.1.Value.1", vpc))
		if len(groups.All("securityGroupInfo/item")) > 1 || snapshot.hasGateway(vpc) ||
			slices.ContainsFunc(snapshot.endpoints, func(e endpoint) bool { return e.vpc == vpc }) {
			return dependencyViolation(vpc)
		}
		return err
	}
	return nil
}

func dependencyViolation(id string) error {
	return refuse("DependencyViolation", "The resource '%s' has dependencies and cannot be deleted.", id)
}

func (n *network) checkRoute(form url.Values) error {
	table, found := n.tables[form.Get("RouteTableId")]
	gateway, nat := form.Get("GatewayId"), form.Get("NatGatewayId")
	switch vpc, exists := n.gateways[gateway]; {
	case !found:
		return nil
	case nat != "" && n.natSubnets[nat] == "":
		return refuse("InvalidNatGatewayID.NotFound", "The natGateway ID '%s' does not exist", nat)
	case exists && vpc != table.vpc, nat != "" && n.subnets[n.natSubnets[nat]].vpc != table.vpc:
		return refuse("InvalidParameterValue", "route table %s and network gateway %s belong to different networks", table.id, gateway+nat)
	case table.defaultTarget != "" && form.Get("DestinationCidrBlock") == anywhere && table.defaultTarget != gateway+nat:
		return refuse("RouteAlreadyExists", "The route identified by %s already exists.", anywhere)
	}
	return nil
}

func (c *Cloud) hasPublicAddresses(vpc string) bool {
	snapshot := c.snapshot.Load()
	return slices.ContainsFunc(sorted(snapshot.natSubnets), func(id string) bool { return snapshot.subnets[id].vpc == vpc }) ||
		slices.ContainsFunc(sorted(snapshot.instances), func(i instance) bool {
			return snapshot.subnets[i.subnet].vpc == vpc && snapshot.subnets[i.subnet].mapsPublic
		}) ||
		vpc == c.VPC.ID && slices.ContainsFunc(sorted(c.balancers), func(b *balancer) bool { return b.public })
}

// deleteSubnet also deletes the subnet's route table association, which moto would keep.
func (c *Cloud) deleteSubnet(form url.Values) (*element, error) {
	s, id := &batch{call: c.moto.call}, form.Get("SubnetId")
	if association := c.snapshot.Load().tableOf(id).associations[id]; association != "" {
		s.do(ec2, "DisassociateRouteTable", "AssociationId", association)
	}
	answer := s.send(ec2, form)
	return answer, s.err
}
