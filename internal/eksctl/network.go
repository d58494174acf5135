package eksctl

import (
	"cmp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

// subnet is an entry of vpc.subnets. Its name is its zone, or any word.
type subnet struct {
	from           value
	name, id, zone string
	public         bool
}

func (t *translation) readSubnets(v value) {
	for _, topology := range []string{"private", "public"} {
		for _, entry := range v.field(topology).entries() {
			s := subnet{
				from: entry, name: entry.Key, id: entry.field("id").text(), zone: entry.field("az").text(), public: topology == "public",
			}
			if config.IsZone(s.name) {
				s.zone = cmp.Or(s.zone, s.name)
			}
			// The CIDR is accepted and ignored, because the ID already identifies the subnet.
			entry.field("cidr")
			entry.finish()
			t.subnets = append(t.subnets, s)
		}
	}
	v.finish()
}

func (t *translation) newNetwork(root value, created *config.NewEKS) {
	vpc := root.field("vpc")
	id := vpc.field("id")
	cidr := vpc.fieldFor("cidr", "eks.new.vpcCIDR")
	zones := root.fieldFor("availabilityZones", "eks.new.zones")
	for _, s := range t.subnets {
		if s.id == "" {
			s.from.fail("has no id; set the ID of an existing subnet, or remove vpc.subnets so that dormer creates a VPC")
		} else if !slices.Contains(created.Subnets, s.id) {
			created.Subnets = append(created.Subnets, s.id)
			t.origins["eks.new.subnets"] = s.from
			t.origins[config.Item("eks.new.subnets", len(created.Subnets)-1)] = s.from.field("id")
		}
	}
	if len(t.subnets) == 0 {
		created.VPCCIDR, created.Zones = cidr.text(), zones.texts()
		id.refuse("list the VPC's subnets under vpc.subnets")
	} else {
		zones.refuse("remove it, because the subnets decide the zones")
		if !id.isBlank() {
			t.note("dormer uses the VPC of the subnets, and does not compare it with this ID.", id)
		}
	}

	nat := vpc.field("nat")
	// As in eksctl, this has no effect on an existing VPC.
	if gateway := nat.field("gateway"); t.isolated || len(t.subnets) > 0 {
		gateway.only("Disable", "Single")
	} else {
		gateway.only("Single")
	}
	nat.finish()
	t.endpoint(vpc, root.field("privateCluster"), created)
	vpc.field("manageSharedNodeSecurityGroupRules").only("true")
	vpc.finishRefusing("securityGroup sharedNodeSecurityGroup hostnameType ipv6Cidr ipv6Pool extraIPv6CIDRs autoAllocateIPv6 " +
		"controlPlaneSubnetIDs controlPlaneOnPrivateSubnets controlPlaneSecurityGroupIDs controlPlaneEgressMode")

	network := root.field("kubernetesNetworkConfig")
	if family := network.field("ipFamily"); strings.EqualFold(family.Text, "IPv6") {
		family.fail("EKS has no Windows nodes for an IPv6 cluster; use IPv4")
	} else {
		family.only("IPv4")
	}
	created.ServiceCIDR = network.fieldFor("serviceIPv4CIDR", "eks.new.serviceCIDR").text()
	network.finishRefusing("serviceIPv6CIDR")
}

// endpoint reads who may reach the API server.
func (t *translation) endpoint(vpc, private value, created *config.NewEKS) {
	endpoints := vpc.field("clusterEndpoints")
	publicAccess, privateAccess := endpoints.field("publicAccess"), endpoints.field("privateAccess")
	public := publicAccess.boolean(!t.isolated)
	switch {
	case public && t.isolated:
		publicAccess.fail("a privateCluster has no public endpoint; remove it")
	case !public && !privateAccess.boolean(t.isolated):
		privateAccess.fail("must be true, or the cluster has no endpoint at all")
	case !public && !t.isolated && len(t.subnets) == 0:
		publicAccess.fail("in a VPC that dormer creates, a cluster with no public endpoint also has no route to the internet; " +
			"set privateCluster.enabled, or list existing subnets")
	case public && !privateAccess.boolean(true):
		t.note("the private endpoint is on as well, so that the nodes' traffic stays in the VPC.", privateAccess)
	}
	endpoints.finish()

	extraCIDRs := vpc.fieldFor("extraCIDRs", "eks.new.apiFrom")
	created.Private = !public
	created.APIFrom = extraCIDRs.texts()
	if created.Private && len(created.APIFrom) == 0 {
		extraCIDRs.fail("is missing; list the CIDR of your bastion host, so that it can reach the private cluster")
	}
	cidrs := vpc.fieldFor("publicAccessCIDRs", "eks.new.publicAPIFrom").texts()
	if !slices.Equal(cidrs, []string{"0.0.0.0/0"}) {
		created.PublicAPIFrom = cidrs
	}
	private.field("skipEndpointCreation")
	private.finishRefusing("additionalEndpointServices")
}

// chooseSubnets uses the subnets that the group names, or else those of vpc.subnets.
// Without either, it records only public or private, and the planner finds the subnets.
func (g *group) chooseSubnets() {
	spec := &g.spec
	private := g.field("privateNetworking")
	named := g.setting("subnets", "subnets")
	zones := g.setting("availabilityZones", "zones")
	public := !private.boolean(false)
	if public && g.isolated {
		private.fail("must be true in a privateCluster")
	}
	listed := lists.Where(g.subnets, func(s subnet) bool { return s.public == public })
	for _, entry := range named.items() {
		name := entry.text()
		if s, found := lists.Lookup(listed, func(s subnet) bool { return s.name == name && s.id != "" }); found {
			name = s.id
		} else if !strings.HasPrefix(name, "subnet-") {
			entry.fail("is neither a subnet's ID nor the name of one with an id under vpc.subnets." + topology(public))
		}
		spec.Subnets = lists.AppendNew(spec.Subnets, name)
	}
	if len(spec.Subnets) > 0 {
		zones.refuse("remove it, because the group's subnets decide its zones")
		return
	}

	spec.PublicSubnets, spec.Zones = public, zones.texts()
	if len(listed) == 0 && len(g.subnets) > 0 && g.New {
		private.fail("asks for " + topology(public) + " subnets, but the cluster has none; list some, or change this setting")
	}
	if slices.ContainsFunc(listed, func(s subnet) bool { return s.id == "" || s.zone == "" && len(spec.Zones) > 0 }) || len(listed) == 0 {
		return
	}
	for _, zone := range spec.Zones {
		if !slices.ContainsFunc(listed, func(s subnet) bool { return s.zone == zone }) {
			zones.fail("vpc.subnets." + topology(public) + " has no subnet in " + zone)
		}
	}
	for _, s := range listed {
		if (len(spec.Zones) == 0 || slices.Contains(spec.Zones, s.zone)) && !slices.Contains(spec.Subnets, s.id) {
			g.origins[config.Item(g.machines+".subnets", len(spec.Subnets))] = s.from.field("id")
			spec.Subnets = append(spec.Subnets, s.id)
		}
	}
	spec.PublicSubnets, spec.Zones = false, nil
}

func topology(public bool) string {
	if public {
		return "public"
	}
	return "private"
}
