package eksctl

import (
	"cmp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
)

// subnet is an entry of vpc.subnets. Its name is its zone, or any word.
type subnet struct {
	from           *config.Value
	name, id, zone string
	public         bool
}

func (t *translation) readSubnets(v *config.Value) {
	for _, topology := range []string{"private", "public"} {
		for _, entry := range t.entries(t.field(v, topology)) {
			s := subnet{
				from: entry, name: entry.Key, id: t.text(t.field(entry, "id")), zone: t.text(t.field(entry, "az")), public: topology == "public",
			}
			if config.IsZone(s.name) {
				s.zone = cmp.Or(s.zone, s.name)
			}
			// The CIDR is accepted and ignored, because the ID already identifies the subnet.
			t.field(entry, "cidr")
			t.finish(entry, "")
			t.subnets = append(t.subnets, s)
		}
	}
	t.finish(v, "")
}

func (t *translation) newNetwork(root *config.Value, created *config.NewEKS) {
	vpc := t.field(root, "vpc")
	id := t.field(vpc, "id")
	cidr := t.fieldFor(vpc, "cidr", "eks.new.vpcCIDR")
	zones := t.fieldFor(root, "availabilityZones", "eks.new.zones")
	for _, s := range t.subnets {
		if s.id == "" {
			t.fail(s.from, "has no id; set the ID of an existing subnet, or remove vpc.subnets so that dormer creates a VPC")
		} else if !slices.Contains(created.Subnets, s.id) {
			created.Subnets = append(created.Subnets, s.id)
			t.origins["eks.new.subnets"] = s.from
			t.origins[item("eks.new.subnets", len(created.Subnets)-1)] = t.field(s.from, "id")
		}
	}
	if len(t.subnets) == 0 {
		created.VPCCIDR, created.Zones = t.text(cidr), t.texts(zones)
		t.refuse(id, "list the VPC's subnets under vpc.subnets")
	} else {
		t.refuse(zones, "remove it, because the subnets decide the zones")
		if !isBlank(id) {
			t.note("dormer uses the VPC of the subnets, and does not compare it with this ID.", id)
		}
	}

	nat := t.field(vpc, "nat")
	// As in eksctl, this has no effect on an existing VPC.
	if gateway := t.field(nat, "gateway"); t.isolated || len(t.subnets) > 0 {
		t.only(gateway, "Disable", "Single")
	} else {
		t.only(gateway, "Single")
	}
	t.finish(nat, "")
	t.endpoint(vpc, t.field(root, "privateCluster"), created)
	t.only(t.field(vpc, "manageSharedNodeSecurityGroupRules"), "true")
	t.finish(vpc, "securityGroup sharedNodeSecurityGroup hostnameType ipv6Cidr ipv6Pool extraIPv6CIDRs autoAllocateIPv6 "+
		"controlPlaneSubnetIDs controlPlaneOnPrivateSubnets controlPlaneSecurityGroupIDs controlPlaneEgressMode")

	network := t.field(root, "kubernetesNetworkConfig")
	if family := t.field(network, "ipFamily"); strings.EqualFold(family.Text, "IPv6") {
		t.fail(family, "EKS has no Windows nodes for an IPv6 cluster; use IPv4")
	} else {
		t.only(family, "IPv4")
	}
	created.ServiceCIDR = t.text(t.fieldFor(network, "serviceIPv4CIDR", "eks.new.serviceCIDR"))
	t.finish(network, "serviceIPv6CIDR")
}

// endpoint reads who may reach the API server.
func (t *translation) endpoint(vpc, private *config.Value, created *config.NewEKS) {
	endpoints := t.field(vpc, "clusterEndpoints")
	publicAccess, privateAccess := t.field(endpoints, "publicAccess"), t.field(endpoints, "privateAccess")
	public := t.boolean(publicAccess, !t.isolated)
	switch {
	case public && t.isolated:
		t.fail(publicAccess, "a privateCluster has no public endpoint; remove it")
	case !public && !t.boolean(privateAccess, t.isolated):
		t.fail(privateAccess, "must be true, or the cluster has no endpoint at all")
	case !public && !t.isolated && len(t.subnets) == 0:
		t.fail(publicAccess, "in a VPC that dormer creates, a cluster with no public endpoint also has no route to the internet; "+
			"set privateCluster.enabled, or list existing subnets")
	case public && !t.boolean(privateAccess, true):
		t.note("the private endpoint is on as well, so that the nodes' traffic stays in the VPC.", privateAccess)
	}
	t.finish(endpoints, "")

	extraCIDRs := t.fieldFor(vpc, "extraCIDRs", "eks.new.apiFrom")
	created.Private = !public
	created.APIFrom = t.texts(extraCIDRs)
	if created.Private && len(created.APIFrom) == 0 {
		t.fail(extraCIDRs, "is missing; list the CIDR of your bastion host, so that it can reach the private cluster")
	}
	cidrs := t.texts(t.fieldFor(vpc, "publicAccessCIDRs", "eks.new.publicAPIFrom"))
	if !slices.Equal(cidrs, []string{"0.0.0.0/0"}) {
		created.PublicAPIFrom = cidrs
	}
	t.field(private, "skipEndpointCreation")
	t.finish(private, "additionalEndpointServices")
}

// chooseSubnets uses the subnets that the group names, or else those of vpc.subnets.
// Without either, it records only public or private, and the planner finds the subnets.
func (g *group) chooseSubnets() {
	spec := &g.spec
	private := g.field(g.from, "privateNetworking")
	named := g.fieldFor(g.from, "subnets", g.machines+".subnets")
	zones := g.fieldFor(g.from, "availabilityZones", g.machines+".zones")
	public := !g.boolean(private, false)
	if public && g.isolated {
		g.fail(private, "must be true in a privateCluster")
	}
	for _, entry := range g.items(named) {
		name := g.text(entry)
		if i := slices.IndexFunc(g.subnets, func(s subnet) bool { return s.name == name && s.public == public && s.id != "" }); i >= 0 {
			name = g.subnets[i].id
		} else if !strings.HasPrefix(name, "subnet-") {
			g.fail(entry, "is neither a subnet's ID nor the name of one with an id under vpc.subnets."+topology(public))
		}
		spec.Subnets = distinct(append(spec.Subnets, name))
	}
	if len(spec.Subnets) > 0 {
		g.refuse(zones, "remove it, because the group's subnets decide its zones")
		return
	}

	spec.PublicSubnets, spec.Zones = public, g.texts(zones)
	listed := slices.DeleteFunc(slices.Clone(g.subnets), func(s subnet) bool { return s.public != public })
	if len(listed) == 0 && len(g.subnets) > 0 && g.New {
		g.fail(private, "asks for "+topology(public)+" subnets, but the cluster has none; list some, or change this setting")
	}
	if slices.ContainsFunc(listed, func(s subnet) bool { return s.id == "" || s.zone == "" && len(spec.Zones) > 0 }) || len(listed) == 0 {
		return
	}
	for _, zone := range spec.Zones {
		if !slices.ContainsFunc(listed, func(s subnet) bool { return s.zone == zone }) {
			g.fail(zones, "vpc.subnets."+topology(public)+" has no subnet in "+zone)
		}
	}
	for _, s := range listed {
		if (len(spec.Zones) == 0 || slices.Contains(spec.Zones, s.zone)) && !slices.Contains(spec.Subnets, s.id) {
			g.origins[item(g.machines+".subnets", len(spec.Subnets))] = g.field(s.from, "id")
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
