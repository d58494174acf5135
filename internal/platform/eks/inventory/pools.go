package inventory

import (
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/platform/eks/pick"
)

// linuxPools lists those of the file, as pools with no Windows release. A new cluster has at least one.
func linuxPools(c *config.Config) (pools []config.Pool) {
	for _, p := range c.EKS.LinuxPools {
		pools = append(pools, config.Pool{Name: p.Name, Labels: p.Labels, Taints: p.Taints, EKS: p.Machines()})
	}
	if len(pools) == 0 && c.EKS.New != nil {
		return []config.Pool{{Name: config.DefaultLinuxPool}}
	}
	return pools
}

// AllPools lists the configuration's Linux pools, and then its Windows pools.
func AllPools(c *config.Config) []config.Pool { return slices.Concat(linuxPools(c), c.Pools) }

func PoolSpecs(c *config.Config) (specs []config.EKSPool) {
	for _, listed := range AllPools(c) {
		specs = append(specs, listed.EKS.WithDefaults())
	}
	return specs
}

// PoolNames lists the pools of the file, and all of which anything is left. The security group is made first and deleted last.
func (inv *Inventory) PoolNames(c *config.Config) []string {
	names := slices.Concat(pick.Distinct(AllPools(c), func(p config.Pool) string { return p.Name }),
		pick.Distinct(inv.SecurityGroups, func(sg SecurityGroup) string { return sg.Pool }), pick.Distinct(inv.Groups, func(g Group) string { return g.Pool }),
		pick.Distinct(inv.Templates, func(t LaunchTemplate) string { return t.Pool }))
	for _, node := range ownership.PoolNodes(inv.Snapshot) {
		names = append(names, node.Labels[config.PoolLabel])
	}
	return pick.Unique(names)
}

// IsLinuxPool goes by the file, and for a pool that has left it, by its security group.
func (inv *Inventory) IsLinuxPool(c *config.Config, name string) bool {
	sg := inv.OwnSecurityGroup(name)
	return sg != nil && sg.Tags[LinuxTag] != "" || slices.ContainsFunc(linuxPools(c), func(p config.Pool) bool { return p.Name == name })
}

// AllGroupsOf lists the groups that dormer or an export made for a pool, oldest first.
func (inv *Inventory) AllGroupsOf(pool string) []Group {
	groups := slices.DeleteFunc(slices.Clone(inv.AllGroups), func(g Group) bool { return g.Ownership != OwnedBy(pool) && g.ExportedPool != pool })
	slices.SortStableFunc(groups, func(a, b Group) int { return a.Created.Compare(b.Created) })
	return groups
}

const ByTerraform = "Terraform"

// ExportedSecurityGroup finds the security group that Terraform made for a pool from an export.
func (inv *Inventory) ExportedSecurityGroup(pool string) *SecurityGroup {
	return pick.First(inv.SecurityGroups, func(sg SecurityGroup) bool { return inv.Cluster.exportedPool(sg.Tags) == pool })
}

// ManagerOf names the tool that has made a pool of that name, or is empty where the pool is dormer's to make.
func (inv *Inventory) ManagerOf(pool string) string {
	switch {
	case inv.OwnSecurityGroup(pool) != nil:
		return ""
	case inv.ExportedSecurityGroup(pool) != nil:
		return ByTerraform
	case pick.First(inv.AllGroups, func(g Group) bool { return g.eksctlName == pool }) != nil:
		return "eksctl"
	case pick.First(inv.AllGroups, func(g Group) bool { return g.Managed && !g.Own && g.Name == pool }) != nil:
		return "another tool"
	}
	return ""
}

// The hop limits for answers of the instance metadata service. A pod outside the host's network is two hops away.
const (
	HopLimitHostOnly = 1
	HopLimitPods     = 2
)

// KeepHopLimits takes eksctl's default out of the configuration where a pool's group has another limit, which then stays.
// It changes the configuration itself, since a saved plan holds that and cannot tell a default from a stated value.
func (inv *Inventory) KeepHopLimits(c *config.Config) {
	differs := func(pool string) bool {
		oldest := pick.First(inv.AllGroupsOf(pool), func(g Group) bool { return g.HopLimit > 0 })
		return oldest != nil && oldest.HopLimit != HopLimitPods
	}
	for i, p := range c.Pools {
		if p.EKS.PodIMDSUnstated && differs(p.Name) {
			c.Pools[i].EKS.DisablePodIMDS = nil
		}
	}
	for i, p := range c.EKS.LinuxPools {
		if p.PodIMDSUnstated && differs(p.Name) {
			c.EKS.LinuxPools[i].DisablePodIMDS = nil
		}
	}
}

func (inv *Inventory) LinuxSubnets() []Subnet {
	return inv.SubnetsByID(pick.Distinct(inv.InstancesWhere(IsLinuxNode), func(i Instance) string { return i.Subnet }))
}

// SubnetsOfGroup finds a group's subnets, also where an export knows them only by zone and range.
func (inv *Inventory) SubnetsOfGroup(g Group) []Subnet {
	return slices.DeleteFunc(slices.Clone(inv.Subnets), func(s Subnet) bool {
		return !slices.Contains(g.Subnets, s.ID) && !slices.ContainsFunc(inv.ExportedSubnets, func(live Subnet) bool {
			return live.Zone == s.Zone && live.CIDR == s.CIDR && slices.Contains(g.Subnets, live.ID)
		})
	})
}

// TypesMissingIn lists the instance types for whose lack a pool cannot use a zone.
// EKS wants each type of a managed group in each zone. Auto Scaling needs only one.
func (inv *Inventory) TypesMissingIn(zone string, spec config.EKSPool) []string {
	missing := slices.DeleteFunc(slices.Clone(spec.InstanceTypes), func(name string) bool {
		return len(inv.OfferedZones[name]) == 0 || slices.Contains(inv.OfferedZones[name], zone)
	})
	if spec.Group == config.SelfManaged && len(missing) < len(spec.InstanceTypes) {
		return nil
	}
	return missing
}
