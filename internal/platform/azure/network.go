package azure

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// usableNetworks keeps the networks that protect the VMs' secrets. dormer does not log in to the VMs, so it can install no programs there.
func usableNetworks(all network.List) network.List {
	return all.Where(func(info network.Info) bool { return info.BlocksWireServer && len(info.Host.Downloads) == 0 })
}

// networkForNewCluster is the first usable network that dormer can install.
func networkForNewCluster(all network.List) network.Info {
	return usableNetworks(all).Where(func(info network.Info) bool { return info.Installer != nil })[0].Info()
}

// software is what runs on the Windows machines beside what their image has.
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
func (k *Cluster) planNetwork(b steps.Input, p *plan.Plan) {
	edits := len(p.Patches)
	c := addon.Cluster{APIEndpoint: k.object.Is.endpoint(), HNS: k.network.Plan(b, p, k.forNetwork(b))}
	if len(k.windowsClasses) > 0 {
		c.SyncedPoolLabel = syncedLabel
	}
	usesClass := func(pool config.Pool) bool { return !pool.Azure.Standalone }
	c.LabelsAfterProviderID = k.object.Is.Spec.Topology != nil && slices.ContainsFunc(b.Config.Pools, usesClass)
	k.addons.Plan(b, p, c)
	if len(k.reapplied) > 0 && len(p.Patches) > edits {
		p.Note(fmt.Sprintf("The ClusterResourceSet %s writes its objects again whenever its source changes. "+
			"If %s comes from there, make the same changes in that source.", words.List(k.reapplied), k.network.Info().Name))
	}
}

func (k *Cluster) forNetwork(b steps.Input) network.Cluster {
	c := network.Cluster{APIEndpoint: k.object.Is.endpoint(), ServiceCIDR: k.serviceCIDR, OnAzure: true, Pools: k.networkPools(b)}
	// dormer goes on to the Windows side of its own cluster as soon as the first control plane node is up.
	if k.isOwn(k.object.Object) {
		joined := slices.DeleteFunc(b.Snapshot.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
			_, controls := node.Labels["node-role.kubernetes.io/control-plane"]
			return !controls
		})
		c.PendingLinuxNodes = max(0, k.controlPlane.Is.Spec.Replicas-len(joined))
	}
	return c
}

// networkPools tells the network how large each pool may get, and in which subnet.
func (k *Cluster) networkPools(b steps.Input) (pools []network.Pool) {
	for _, pool := range b.Config.Pools {
		most := sizeOf(pool).most
		pools = append(pools, network.Pool{
			Pool: pool, Nodes: k.nodesOf(b.Snapshot, pool.Name), MaxNodes: most, Grows: most > k.largestSize(pool), Subnet: k.subnetOf(pool),
		})
	}
	return pools
}

// largestSize is the most machines that the pool may have as the cluster stands.
func (k *Cluster) largestSize(pool config.Pool) int {
	group := groupOf(k.groups, k.Name, pool.Name)
	if group.Object == nil {
		return 0
	}
	autoscaled, _ := strconv.Atoi(group.Meta.Annotations[maxSizeAnnotation])
	return max(group.Is.Spec.Replicas, autoscaled)
}

// subnetOf gives the ranges of all subnets for nodes if the pool names none.
func (k *Cluster) subnetOf(pool config.Pool) (ranges []netip.Prefix) {
	for _, subnet := range k.azure.Is.Spec.NetworkSpec.Subnets {
		if subnet.Name != pool.Azure.Subnet && (pool.Azure.Subnet != "" || !slices.Contains(k.nodeSubnets(), subnet.Name)) {
			continue
		}
		for _, text := range subnet.CIDRBlocks {
			if cidr, err := netip.ParsePrefix(text); err == nil {
				ranges = append(ranges, cidr)
			}
		}
	}
	return ranges
}

// refuseForNetwork lets a creation finish that has begun, since its Linux side no longer follows the file.
func (c *Creation) refuseForNetwork(p *plan.Plan, file *config.Config) {
	if slices.ContainsFunc(c.present, func(o *cluster.Object) bool { return o.Ref == c.ref() }) {
		return
	}
	var pools []network.Pool
	for _, pool := range file.Pools {
		pools = append(pools, network.Pool{Pool: pool, MaxNodes: sizeOf(pool).most})
	}
	c.network.Installer.Validate(p, c.PodCIDR, c.ControlPlane.Size+c.Linux.Size, pools)
}
