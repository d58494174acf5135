package kubeadm

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// planNetwork sets up the pod network on Windows, and then the add-ons that run on it.
func (k *Cluster) planNetwork(b steps.Input, p *plan.Plan, members []member) {
	if k.endpoint == "" {
		p.Block("Nothing in the cluster says where nodes reach the API server.", "Set kubeadm.apiEndpoint.")
		return
	}
	hns := k.network.Plan(b, p, network.Cluster{
		APIEndpoint: k.endpoint, ServiceCIDR: k.serviceCIDR, PodCIDR: k.podCIDR,
		OnAzure: network.IsOnAzure(b.Snapshot), Pools: networkPools(b, members),
	})
	k.addons.Plan(b, p, addon.Cluster{APIEndpoint: k.endpoint, HNS: hns})
	if k.advertised != "" && k.advertised != k.endpoint {
		p.Note(fmt.Sprintf("kubeadm gives a new kubelet the address in %s, which is %s. The hosts must reach that as well as %s.", clusterInfo, k.advertised, k.endpoint))
	}
}

// networkPools counts each pool's nodes, and its hosts that have yet to join.
func networkPools(b steps.Input, members []member) (pools []network.Pool) {
	for _, pool := range b.Config.Pools {
		nodes := b.NodesOf(pool.Name)
		joining := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.pool.Name != pool.Name || m.node != nil })
		pools = append(pools, network.Pool{Pool: pool, Nodes: nodes, MaxNodes: len(nodes) + len(joining), Grows: len(joining) > 0})
	}
	return pools
}

// checkAdapters has the pod network check the adapters of the hosts that have yet to join.
func (k *Cluster) checkAdapters(p *plan.Plan, asked []member, answers []answer) {
	for i, response := range answers {
		if asked[i].node == nil && response.Identity != nil {
			k.network.CheckAdapters(p, asked[i].Host.Address, response.NodeIP, response.Identity.Adapters)
		}
	}
}
