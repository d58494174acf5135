package azure

import (
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// usableNetworks returns the networks that keep pods from reading the VMs' secrets, and need no programs on the host.
// dormer does not log in to the VMs, so it cannot install programs there.
func usableNetworks(all network.List) network.List {
	return all.Where(func(info network.Info) bool { return info.BlocksWireServer && len(info.Host.Downloads) == 0 })
}

// networkForNewCluster is the first usable network that dormer can install.
func networkForNewCluster(all network.List) network.Info {
	return usableNetworks(all).Where(func(info network.Info) bool { return info.Installer != nil })[0].Info()
}

// software is what runs on the Windows machines in addition to the programs in their image.
type software struct {
	network network.Selection
	addons  addon.List
}

func newSoftware(selected network.Selection, addons addon.List) software {
	return software{selected, addons.For(addon.Environment{Cloud: addon.Azure, Network: selected.Info().Name})}
}

// machineArtifacts lists what a new machine of the pool fetches.
func (s software) machineArtifacts(site artifact.Site, pool config.Pool) artifact.Set {
	if own, err := version.ParseSemantic(pool.Azure.Version); err == nil {
		site.Kubernetes = own
	}
	return artifact.Join(s.addons.Artifacts(site), s.network.Artifacts(site).OnWindows(), artifact.PrePull(site.Config, pool))
}

// planNetwork sets up the pod network on Windows, and then the add-ons that run on it.
func (c *Cluster) planNetwork(in steps.Input, p *plan.Plan) {
	edits := len(p.Patches)
	facts := addon.Cluster{APIEndpoint: c.object.Is.endpoint(), HNS: c.network.Plan(in, p, c.forNetwork(in))}
	if len(c.windowsClasses) > 0 {
		facts.SyncedPoolLabel = syncedLabel
	}
	usesClass := func(pool config.Pool) bool { return !pool.Azure.Standalone }
	facts.LabelsAfterProviderID = c.object.Is.Spec.Topology != nil && slices.ContainsFunc(in.Config.Pools, usesClass)
	c.addons.Plan(in, p, facts)
	if len(c.reconciledSets) > 0 && len(p.Patches) > edits {
		p.Notef("The ClusterResourceSet %s applies its objects again whenever its source changes. "+
			"If %s comes from there, make the same changes in that source.", words.List(c.reconciledSets), c.network.Info().Name)
	}
}

func (c *Cluster) forNetwork(in steps.Input) network.Cluster {
	facts := network.Cluster{APIEndpoint: c.object.Is.endpoint(), ServiceCIDR: c.serviceCIDR, OnAzure: true, Pools: c.networkPools(in)}
	// In a cluster that it creates, dormer starts on the Windows pools as soon as the first control plane node is up.
	if c.isOwn(c.object.Object) {
		joined := lists.Where(in.Snapshot.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
			return metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/control-plane")
		})
		facts.PendingLinuxNodes = max(0, c.controlPlane.Is.Spec.Replicas-len(joined))
	}
	return facts
}

// networkPools tells the network each pool's max size and subnet.
func (c *Cluster) networkPools(in steps.Input) (pools []network.Pool) {
	for _, pool := range in.Config.Pools {
		maxSize := sizeOf(pool).maxSize
		pools = append(pools, network.Pool{
			Pool: pool, Nodes: c.nodesOf(in.Snapshot, pool.Name), MaxNodes: maxSize,
			Grows: maxSize > c.currentMaxSize(pool), Subnet: c.subnetCIDRs(pool),
		})
	}
	return pools
}

// currentMaxSize returns the pool's current replicas, or the autoscaler's max size if that is larger.
func (c *Cluster) currentMaxSize(pool config.Pool) int {
	deployment := c.deploymentOf(pool.Name)
	if deployment.Object == nil {
		return 0
	}
	// Without an autoscaler the annotation is missing, which gives 0.
	autoscaled, _ := strconv.Atoi(deployment.Meta.Annotations[maxSizeAnnotation])
	return max(deployment.Is.Spec.Replicas, autoscaled)
}

// subnetCIDRs returns the CIDRs of the pool's subnet, or those of all node subnets if the pool names none.
func (c *Cluster) subnetCIDRs(pool config.Pool) (cidrs []netip.Prefix) {
	for _, subnet := range c.azureCluster.Is.Spec.NetworkSpec.Subnets {
		if subnet.Name != pool.Azure.Subnet && (pool.Azure.Subnet != "" || !slices.Contains(c.nodeSubnets(), subnet.Name)) {
			continue
		}
		for _, text := range subnet.CIDRBlocks {
			if cidr, err := netip.ParsePrefix(text); err == nil {
				cidrs = append(cidrs, cidr)
			}
		}
	}
	return cidrs
}

// validateNetwork checks that the pod CIDR has room for all nodes. It skips a Cluster that already exists, because changes to the
// configuration no longer apply to it.
func (c *newCluster) validateNetwork(p *plan.Plan, cfg *config.Config) {
	if findObject(c.existing, c.ref()) != nil {
		return
	}
	pools := lists.Map(cfg.Pools, func(pool config.Pool) network.Pool { return network.Pool{Pool: pool, MaxNodes: sizeOf(pool).maxSize} })
	c.network.Installer.Validate(p, c.PodCIDR, c.ControlPlane.Size+c.Linux.Size, pools)
}
