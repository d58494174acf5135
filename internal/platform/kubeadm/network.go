package kubeadm

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/network/flannel"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
)

const supported = "Flannel with the vxlan backend, and to Calico under the Tigera operator"

// hasNoNetwork takes each Linux kubelet's own word for it.
func hasNoNetwork(s *snapshot.Snapshot) bool {
	nodes := s.NodesOf(corev1.Linux)
	for _, node := range nodes {
		if !strings.Contains(snapshot.NotReady(node), "NetworkPluginNotReady") {
			return false
		}
	}
	return len(nodes) > 0
}

// usesCalico also holds while the operator has yet to start it.
func (k *Cluster) usesCalico() bool {
	other := network.BesidesFlannel(k.snapshot)
	return other == network.Calico || other == "" && k.flannel == nil && k.calico.IsOperated()
}

// hostSide is what the pod network asks of a host.
type hostSide struct {
	port        int
	hnsNetworks []string
	downloads   []windows.Download
	leftovers   host.Leftovers
}

// calicoLeftovers are made by calico-node's start script, and by the kubelet for that pod's volumes.
var calicoLeftovers = host.Leftovers{
	Folders:       []string{`C:\var\run\calico`, `C:\var\lib\calico`, `C:\var\log\calico`},
	FirewallRules: []string{"OverlayTraffic4789UDP"},
	RegistryKeys:  []string{`HKLM:\Software\Tigera\Calico`},
}

func (k *Cluster) hostSide() hostSide {
	if k.usesCalico() {
		// Calico's own pods install its programs.
		return hostSide{calico.Port, calico.HNSNetworks, nil, calicoLeftovers}
	}
	return hostSide{flannel.Port, []string{flannel.HNSNetworks}, windows.FlannelDownloads(), host.Leftovers{}}
}

// podAddresses is how many pods a node of the pool has addresses for, or zero if that is not known.
func (k *Cluster) podAddresses(pool config.Pool) int {
	if k.usesCalico() {
		return k.calico.MaxPods(pool)
	}
	// The first and the last address, the gateway's, and kube-proxy's source VIP.
	const reserved = 4
	var own, all []int
	for _, node := range k.snapshot.Nodes {
		cidr, err := netip.ParsePrefix(node.Spec.PodCIDR)
		if err != nil || !cidr.Addr().Is4() {
			continue
		}
		addresses := max(1<<min(32-cidr.Bits(), 30)-reserved, 0)
		all = append(all, addresses)
		if node.Labels[config.PoolLabel] == pool.Name {
			own = append(own, addresses)
		}
	}
	if len(own) > 0 {
		return slices.Min(own)
	}
	// The controller manager gives all nodes CIDRs of one size.
	return slices.Max(append(all, 0))
}

// refuseMaxPods is for Flannel. Calico's plan has its own.
func (k *Cluster) refuseMaxPods(p *plan.Plan, pools []config.Pool) {
	for _, pool := range pools {
		if addresses := k.podAddresses(pool); addresses > 0 && pool.MaxPods > addresses {
			p.Block(fmt.Sprintf("Pool %s has maxPods %d, and a node's pod CIDR has addresses for %d pods. The others would never start.",
				pool.Name, pool.MaxPods, addresses), "Lower maxPods or leave it out. The controller manager's --node-cidr-mask-size sets the size for new nodes.")
		}
	}
}

// calicoPools counts each pool's nodes, and its hosts that have yet to join.
func (k *Cluster) calicoPools(b steps.Input) (pools []calico.Pool) {
	members := k.members(b)
	for _, pool := range b.Config.Pools {
		nodes := b.NodesOf(pool.Name)
		joining := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.pool.Name != pool.Name || m.node != nil })
		pools = append(pools, calico.Pool{Pool: pool, Nodes: nodes, MaxNodes: len(nodes) + len(joining), Grows: len(joining) > 0})
	}
	return pools
}

// judgeAdapters has Calico judge the adapters of the hosts that have yet to join.
func (k *Cluster) judgeAdapters(p *plan.Plan, asked []member, answers []answer) {
	for i, said := range answers {
		if asked[i].node != nil || said.Identity == nil || !k.usesCalico() {
			continue
		}
		var adapters []calico.Adapter
		for _, adapter := range said.Identity.Adapters {
			adapters = append(adapters, calico.Adapter(adapter))
		}
		k.calico.InspectHost(p, asked[i].Host.Address, said.NodeIP, adapters)
	}
}

func (k *Cluster) planNetwork(b steps.Input, p *plan.Plan) {
	s := b.Snapshot
	services, err := netip.ParsePrefix(k.serviceCIDR)
	withoutRange := slices.IndexFunc(s.Nodes, func(node corev1.Node) bool { return node.Spec.PodCIDR == "" && snapshot.OS(&node) == corev1.Linux })
	switch other := network.BesidesFlannel(s); {
	case k.endpoint == "":
		p.Block("Nothing in the cluster says where nodes reach the API server.", "Set kubeadm.apiEndpoint.")
	case k.usesCalico():
		k.calico.Plan(b, p, calico.Cluster{APIEndpoint: k.endpoint, ServiceCIDR: k.serviceCIDR, Azure: calico.IsOnAzure(s), Pools: k.calicoPools(b)})
	case other != "":
		p.Block("The cluster's pod network is "+other+".", network.WayForward(other, supported))
	case k.flannel == nil && !hasNoNetwork(s):
		p.Block("No DaemonSet runs Flannel, and dormer cannot tell what the nodes' pod network is. It installs Flannel only where no node has one.", network.WayForward("", supported))
	case k.flannel == nil && !b.Config.Network.InstallFlannel:
		p.Block("The cluster has no pod network yet.", "Install Flannel with the vxlan backend, or let dormer do it: set network.installFlannel to true.")
	case err != nil || !services.Addr().Is4():
		p.Block(fmt.Sprintf("The cluster's Service range is %q, and Windows overlays need one IPv4 range.", k.serviceCIDR), "Windows nodes cannot join an IPv6 or dual-stack Flannel cluster.")
	case withoutRange >= 0:
		p.Block(fmt.Sprintf("Node %s has no pod range, so the cluster does not hand them out, and Flannel needs that.", s.Nodes[withoutRange].Name),
			"Run the controller manager with --allocate-node-cidrs and --cluster-cidr, as kubeadm init --pod-network-cidr does.")
	default:
		k.refuseMaxPods(p, b.Config.Pools)
		flannel.Plan(b, p, flannel.Cluster{APIEndpoint: k.endpoint, ServiceCIDR: k.serviceCIDR, PodCIDR: k.podCIDR}, k.flannel)
	}
	if k.advertised != "" && k.advertised != k.endpoint {
		p.Note(fmt.Sprintf("kubeadm gives a new kubelet the address in %s, which is %s. The hosts must reach that as well as %s.", clusterInfo, k.advertised, k.endpoint))
	}
}
