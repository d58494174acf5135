package pool

import (
	"cmp"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
)

// SubnetsFor takes those that the pool names. Otherwise it prefers the Linux nodes' to the cluster's own, and private ones to public ones.
func SubnetsFor(inv *inventory.Inventory, spec config.EKSPool) []inventory.Subnet {
	if len(spec.Subnets) > 0 {
		return inv.SubnetsByID(spec.Subnets)
	}
	linux, own := inv.LinuxSubnets(), inv.SubnetsByID(inv.Cluster.Subnets)
	if inv.Cluster.Tags[inventory.CreatedForTag] != "" || inv.Cluster.Tags[inventory.ExportTag] != "" {
		// All its subnets were meant for nodes, wherever those happen to run.
		linux = nil
	}
	among := func(subnets []inventory.Subnet, fits func(inventory.Subnet) bool) []inventory.Subnet {
		return slices.DeleteFunc(slices.Clone(subnets), func(s inventory.Subnet) bool {
			return !fits(s) || len(spec.Zones) > 0 && !slices.Contains(spec.Zones, s.Zone)
		})
	}
	public, private := func(s inventory.Subnet) bool { return s.Public && !s.Isolated }, func(s inventory.Subnet) bool { return !s.Public }
	choices := [][]inventory.Subnet{
		among(linux, private), among(own, func(s inventory.Subnet) bool { return !s.Public && !s.Isolated }),
		among(linux, public), among(own, public), among(own, private), among(own, func(inventory.Subnet) bool { return true }),
	}
	if spec.PublicSubnets {
		choices = append([][]inventory.Subnet{among(own, public)}, choices...)
	}
	return *cmp.Or(pick.First(choices, func(subnets []inventory.Subnet) bool { return len(subnets) > 0 }), new([]inventory.Subnet))
}

// chooseSubnets gives the subnets of the group that stays, if there is one, and otherwise those for a new group.
func (p Pool) chooseSubnets() (subnets []inventory.Subnet, placed bool) {
	staying, _ := p.currentGroup()
	if staying == nil {
		staying = p.exportedGroup()
	}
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
	usable := slices.DeleteFunc(slices.Clone(subnets), func(s inventory.Subnet) bool { return len(p.inv.TypesMissingIn(s.Zone, p.EKS)) > 0 })
	if len(usable) == 0 || len(p.EKS.Zones) > 0 {
		// refuseZones says why these will not do.
		return subnets, false
	}
	return usable, false
}

// withMoreZones adds a subnet for each zone in which the pool has had a group, since its pods' volumes lie there,
// and then the cluster's own subnets of the remaining zones. The Linux nodes may be in few zones only by chance.
func (p Pool) withMoreZones(chosen []inventory.Subnet) []inventory.Subnet {
	// A subnet with less room than this is likely meant for the control plane alone.
	const room = 32
	model := chosen[0]
	add := func(candidates []inventory.Subnet, suits func(inventory.Subnet) bool) {
		covered := inventory.ZonesOf(chosen)
		for _, s := range candidates {
			allowed := len(p.EKS.Zones) == 0 || slices.Contains(p.EKS.Zones, s.Zone)
			if allowed && s.Public == model.Public && suits(s) && !slices.Contains(covered, s.Zone) {
				chosen = append(chosen, s)
			}
		}
	}
	for _, g := range slices.Backward(p.inv.AllGroupsOf(p.Name)) {
		add(p.inv.SubnetsOfGroup(g), func(inventory.Subnet) bool { return true })
	}
	add(p.inv.SubnetsByID(p.inv.Cluster.Subnets), func(s inventory.Subnet) bool { return !s.Public && !s.Isolated && s.Free >= room })
	// In the VPC's order, as every other choice is.
	return p.inv.SubnetsByID(inventory.SubnetIDs(chosen))
}
