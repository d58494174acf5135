package kubeadm

import (
	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// planNetwork sets up the pod network on Windows, and then the add-ons that run on it.
func (c *Cluster) planNetwork(in steps.Input, p *plan.Plan, hosts []poolHost) {
	if c.endpoint == "" {
		p.Block("dormer could not find the address at which nodes reach the API server.", "Set kubeadm.apiEndpoint.")
		return
	}
	hns := c.network.Plan(in, p, network.Cluster{
		APIEndpoint: c.endpoint, ServiceCIDR: c.serviceCIDR, PodCIDR: c.podCIDR,
		OnAzure: network.IsOnAzure(in.Snapshot), Pools: networkPools(in, hosts),
	})
	c.addons.Plan(in, p, addon.Cluster{APIEndpoint: c.endpoint, HNS: hns})
	if c.advertised != "" && c.advertised != c.endpoint {
		p.Notef("kubeadm gives a new kubelet the address in %s, which is %s. The hosts must reach that as well as %s.",
			clusterInfo, c.advertised, c.endpoint)
	}
}

// networkPools counts each pool's nodes, and its hosts that have not joined yet.
func networkPools(in steps.Input, hosts []poolHost) (pools []network.Pool) {
	for _, pool := range in.Config.Pools {
		nodes := in.NodesOf(pool.Name)
		joining := lists.Where(hosts, func(h poolHost) bool { return h.pool.Name == pool.Name && h.node == nil })
		pools = append(pools, network.Pool{Pool: pool, Nodes: nodes, MaxNodes: len(nodes) + len(joining), Grows: len(joining) > 0})
	}
	return pools
}

// checkAdapters lets the pod network validate the network adapters of the hosts that have not joined yet.
func (c *Cluster) checkAdapters(p *plan.Plan, asked []poolHost, responses []hostResponse) {
	for i, response := range responses {
		if asked[i].node == nil && response.Identity != nil {
			c.network.CheckAdapters(p, asked[i].Host.Address, response.NodeIP, response.Identity.Adapters)
		}
	}
}
