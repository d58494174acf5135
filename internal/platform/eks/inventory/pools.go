package inventory

import (
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
)

// linuxPools returns the configuration's Linux pools as pools without a Windows release. A new cluster has at least one.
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

// PoolSpecs returns the EKS settings of all pools, with their defaults.
func PoolSpecs(c *config.Config) []config.EKSPool {
	return lists.Map(AllPools(c), func(p config.Pool) config.EKSPool { return p.EKS.WithDefaults() })
}

// PoolNames lists the pools of the configuration, and all pools that still have a resource.
// A pool's security group is created first and deleted last.
func (inv *Inventory) PoolNames(c *config.Config) []string {
	names := slices.Concat(lists.Distinct(AllPools(c), func(p config.Pool) string { return p.Name }),
		lists.Distinct(inv.SecurityGroups, func(sg SecurityGroup) string { return sg.Pool }),
		lists.Distinct(inv.Groups, func(g Group) string { return g.Pool }),
		lists.Distinct(inv.Templates, func(t LaunchTemplate) string { return t.Pool }))
	for _, node := range ownership.PoolNodes(inv.Snapshot) {
		names = append(names, node.Labels[config.PoolLabel])
	}
	return lists.SortedSet(names)
}

// IsLinuxPool decides by the configuration, or by the security group's tag for a pool that is no longer listed.
func (inv *Inventory) IsLinuxPool(c *config.Config, name string) bool {
	sg := inv.OwnSecurityGroup(name)
	return sg != nil && sg.Tags[LinuxTag] != "" || slices.ContainsFunc(linuxPools(c), func(p config.Pool) bool { return p.Name == name })
}

// AllGroupsOf lists the groups that dormer or an export created for a pool, oldest first.
func (inv *Inventory) AllGroupsOf(pool string) []Group {
	groups := lists.Where(inv.AllGroups, func(g Group) bool { return g.Ownership == OwnedBy(pool) || g.ExportedPool == pool })
	slices.SortStableFunc(groups, func(a, b Group) int { return a.Created.Compare(b.Created) })
	return groups
}

// ByTerraform is what ManagerOf returns for a pool that was created from an export.
const ByTerraform = "Terraform"

// ExportedSecurityGroup finds the security group that Terraform created for a pool from an export.
func (inv *Inventory) ExportedSecurityGroup(pool string) *SecurityGroup {
	return lists.Find(inv.SecurityGroups, func(sg *SecurityGroup) bool { return inv.Cluster.exportedPool(sg.Tags) == pool })
}

// ManagerOf names the other tool that created a pool with this name. It returns "" if dormer manages the pool.
func (inv *Inventory) ManagerOf(pool string) string {
	switch {
	case inv.OwnSecurityGroup(pool) != nil:
		return ""
	case inv.ExportedSecurityGroup(pool) != nil:
		return ByTerraform
	case slices.ContainsFunc(inv.AllGroups, func(g Group) bool { return g.eksctlName == pool }):
		return "eksctl"
	case slices.ContainsFunc(inv.AllGroups, func(g Group) bool { return g.Managed && !g.Own && g.Name == pool }):
		return "another tool"
	}
	return ""
}

// These are the IMDS hop limits. A pod without hostNetwork is two hops away.
const (
	HopLimitHostOnly = 1
	HopLimitPods     = 2
)

// HopLimitOf returns the hop limit of a pool's oldest group that has one, or 0.
func (inv *Inventory) HopLimitOf(pool string) int {
	return lists.First(inv.AllGroupsOf(pool), func(g Group) bool { return g.HopLimit > 0 }).HopLimit
}

// KeepHopLimits removes eksctl's default from the configuration if a pool's group has another hop limit, so that the group is kept.
// It changes the configuration itself, because a saved plan stores that and cannot tell a default from an explicit value.
func (inv *Inventory) KeepHopLimits(c *config.Config) {
	differs := func(pool string) bool {
		limit := inv.HopLimitOf(pool)
		return limit > 0 && limit != HopLimitPods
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

// LinuxSubnets lists the subnets that have a Linux node.
func (inv *Inventory) LinuxSubnets() []Subnet { return inv.SubnetsOf(inv.InstancesWhere(IsLinuxNode)) }

// SubnetsOfGroup finds a group's subnets, even if an export knows them only by zone and CIDR.
func (inv *Inventory) SubnetsOfGroup(g Group) []Subnet {
	return lists.Where(inv.Subnets, func(s Subnet) bool {
		return slices.Contains(g.Subnets, s.ID) || slices.ContainsFunc(inv.ExportedSubnets, func(live Subnet) bool {
			return live.Zone == s.Zone && live.CIDR == s.CIDR && slices.Contains(g.Subnets, live.ID)
		})
	})
}

// TypesMissingIn lists the instance types that a zone does not offer, if that keeps a pool from using it.
// A managed node group needs all of its types in each zone. An Auto Scaling group needs only one.
func (inv *Inventory) TypesMissingIn(zone string, spec config.EKSPool) []string {
	missing := lists.Where(spec.InstanceTypes, func(name string) bool {
		return len(inv.OfferedZones[name]) > 0 && !slices.Contains(inv.OfferedZones[name], zone)
	})
	if spec.Group == config.SelfManaged && len(missing) < len(spec.InstanceTypes) {
		return nil
	}
	return missing
}
