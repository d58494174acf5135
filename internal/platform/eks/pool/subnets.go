package pool

import (
	"cmp"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

// SubnetsFor returns the subnets that the pool names.
// Otherwise it prefers the Linux nodes' subnets to the cluster's, and private subnets to public ones.
func SubnetsFor(inv *inventory.Inventory, spec config.EKSPool) []inventory.Subnet {
	if len(spec.Subnets) > 0 {
		return inv.SubnetsByID(spec.Subnets)
	}
	linux := inAllowedZones(spec, inv.LinuxSubnets())
	own := inAllowedZones(spec, inv.SubnetsByID(inv.Cluster.Subnets))
	if inv.Cluster.Tags[inventory.CreatedForTag] != "" || inv.Cluster.Tags[inventory.ExportTag] != "" {
		// dormer created all of this cluster's subnets for nodes, so it does not matter where the Linux nodes are.
		linux = nil
	}
	public := func(s inventory.Subnet) bool { return s.Public && !s.Isolated }
	private := func(s inventory.Subnet) bool { return !s.Public }
	choices := [][]inventory.Subnet{
		lists.Where(linux, private), lists.Where(own, func(s inventory.Subnet) bool { return !s.Public && !s.Isolated }),
		lists.Where(linux, public), lists.Where(own, public), lists.Where(own, private),
	}
	if spec.PublicSubnets {
		choices = slices.Insert(choices, 0, lists.Where(own, public))
	}
	for _, subnets := range choices {
		if len(subnets) > 0 {
			return subnets
		}
	}
	return own
}

func inAllowedZones(spec config.EKSPool, subnets []inventory.Subnet) []inventory.Subnet {
	return lists.Where(subnets, func(s inventory.Subnet) bool { return len(spec.Zones) == 0 || slices.Contains(spec.Zones, s.Zone) })
}

// chooseSubnets returns the subnets of the group that is kept, if there is one, and otherwise those for a new group.
func (p Pool) chooseSubnets() (subnets []inventory.Subnet, hasGroup bool) {
	staying, _ := p.currentGroup()
	staying = cmp.Or(staying, p.exportedGroup())
	if staying != nil {
		if found := p.inv.SubnetsOfGroup(*staying); len(found) > 0 && len(found) == len(staying.Subnets) {
			return found, true
		}
	}
	subnets = SubnetsFor(p.inv, p.EKS)
	if len(p.EKS.Subnets) > 0 || len(subnets) == 0 {
		return subnets, false
	}
	if !p.IsManual() {
		subnets = p.withMoreZones(subnets)
	}
	usable := lists.Where(subnets, func(s inventory.Subnet) bool { return len(p.inv.TypesMissingIn(s.Zone, p.EKS)) == 0 })
	if len(usable) == 0 || len(p.EKS.Zones) > 0 {
		// refuseZones reports why these cannot be used.
		return subnets, false
	}
	return usable, false
}

// withMoreZones adds a subnet for each zone in which the pool has had a group, because its pods' volumes are there.
// Then it adds the cluster's subnets in the remaining zones, because the Linux nodes may be in few zones only by chance.
func (p Pool) withMoreZones(chosen []inventory.Subnet) []inventory.Subnet {
	// A subnet with fewer free addresses than this is probably meant only for the control plane.
	const minFree = 32
	add := func(candidates []inventory.Subnet) {
		covered := inventory.ZonesOf(chosen)
		for _, s := range inAllowedZones(p.EKS, candidates) {
			if s.Public == chosen[0].Public && !slices.Contains(covered, s.Zone) {
				chosen = append(chosen, s)
			}
		}
	}
	for _, g := range slices.Backward(p.inv.AllGroupsOf(p.Name)) {
		add(p.inv.SubnetsOfGroup(g))
	}
	suitable := func(s inventory.Subnet) bool { return !s.Public && !s.Isolated && s.Free >= minFree }
	add(lists.Where(p.inv.SubnetsByID(p.inv.Cluster.Subnets), suitable))
	// The result is in the VPC's order, like every other choice of subnets.
	return p.inv.SubnetsByID(inventory.SubnetIDs(chosen))
}
