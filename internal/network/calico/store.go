package calico

import (
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
)

// store has the kinds of the API group in which Calico keeps its objects.
// They are CRDs, so they answer whether or not Calico's API server does.
type store struct{ ipPools, ipam, blocks, felix, peers, tiers, policies cluster.Kind }

var (
	v1Store = storeWith(cluster.CalicoIPAMConfigs)
	v3Store = storeWith(snapshot.InCalicoV3(cluster.CalicoIPAMConfigs))
)

func storeWith(ipam cluster.Kind) store {
	kind := func(name, resource string) cluster.Kind {
		return cluster.Kind{APIVersion: ipam.APIVersion, Kind: name, Resource: resource}
	}
	return store{
		ipam: ipam, ipPools: kind("IPPool", "ippools"), blocks: kind("IPAMBlock", "ipamblocks"),
		felix: kind("FelixConfiguration", "felixconfigurations"),
		peers: kind("BGPPeer", "bgppeers"), tiers: kind("Tier", "tiers"), policies: kind("GlobalNetworkPolicy", "globalnetworkpolicies"),
	}
}

func storeOf(s *snapshot.Snapshot) store {
	if s.CalicoUsesV3() {
		return v3Store
	}
	return v1Store
}

func (s store) ipamRef() cluster.Ref  { return s.ipam.Named("", "default") }
func (s store) felixRef() cluster.Ref { return s.felix.Named("", "default") }
func (s store) tierRef() cluster.Ref  { return s.tiers.Named("", tierName) }

// policyRef starts with the tier's name, which Calico requires of a stored policy before 3.32.
func (s store) policyRef() cluster.Ref { return s.policies.Named("", tierName+".deny-wireserver") }
