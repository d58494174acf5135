package azure

import (
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

func (k *Cluster) forCalico(b steps.Input) calico.Cluster {
	c := calico.Cluster{APIEndpoint: k.object.Is.endpoint(), ServiceCIDR: k.serviceCIDR, Azure: true, Pools: k.calicoPools(b)}
	// dormer goes on to the Windows side of its own cluster as soon as the first control plane node is up.
	if k.isOwn(k.object.Object) {
		joined := slices.DeleteFunc(b.Snapshot.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
			_, controls := node.Labels["node-role.kubernetes.io/control-plane"]
			return !controls
		})
		c.ComingLinux = max(0, k.controlPlane.Is.Spec.Replicas-len(joined))
	}
	return c
}

// calicoPools tells Calico how large each pool may get, and in which subnet.
func (k *Cluster) calicoPools(b steps.Input) (pools []calico.Pool) {
	for _, pool := range b.Config.Pools {
		most := sizeOf(pool).most
		pools = append(pools, calico.Pool{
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

// refuseForCalico lets a creation finish that has begun, since its Linux side no longer follows the file.
func (c *Creation) refuseForCalico(p *plan.Plan, file *config.Config) {
	if slices.ContainsFunc(c.present, func(o *cluster.Object) bool { return o.Ref == c.ref() }) {
		return
	}
	var pools []calico.Pool
	for _, pool := range file.Pools {
		pools = append(pools, calico.Pool{Pool: pool, MaxNodes: sizeOf(pool).most})
	}
	calico.NewCluster{PodCIDR: c.PodCIDR}.Refuse(p, c.ControlPlane.Size+c.Linux.Size, pools)
}
