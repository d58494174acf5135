package pool

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

const nodeGroupLabel = "eks.amazonaws.com/nodegroup"

// predictNodes predicts the nodes that are added when a group scales to a size.
// They resemble the pool's current nodes, as far as the configuration allows.
func (r rollout) predictNodes(size int) []impact.Operation {
	inZones := lists.Where(r.nodes, func(node *corev1.Node) bool {
		return slices.Contains(inventory.ZonesOf(r.subnets), node.Labels[corev1.LabelTopologyZone])
	})
	similar := inZones
	if len(inZones) == 0 {
		similar = r.nodes
	}
	nodes := impact.NewNodes(r.Pool.Pool, r.group.Name, size-len(r.nodesOf(r.group)), similar)
	for i, node := range nodes {
		node.Labels[config.GroupLabel], node.Labels[nodeGroupLabel] = r.group.Name, r.group.Name
		if len(inZones) == 0 && len(r.subnets) > 0 {
			moveToZone(node, r.subnets[i%len(r.subnets)].Zone)
		}
		if !slices.Contains(r.EKS.InstanceTypes, node.Labels[corev1.LabelInstanceTypeStable]) {
			setInstanceType(r.inv, node, r.EKS.InstanceTypes[0])
		}
		limitAllocatable(node, r.Pool)
	}
	return []impact.Operation{nodes.WithDaemonSetsOf(r.inv.Snapshot, similar)}
}

// limitAllocatable lowers a node's allocatable pods and memory to what the pool's kubelet will offer.
func limitAllocatable(node *corev1.Node, np Pool) {
	allocatable := node.Status.Allocatable
	if allocatable == nil {
		return
	}
	if np.EKS.MaxPods > 0 {
		allocatable[corev1.ResourcePods] = *apiresource.NewQuantity(int64(np.EKS.MaxPods), apiresource.DecimalSI)
	}
	kind := np.inv.InstanceTypes[node.Labels[corev1.LabelInstanceTypeStable]]
	if kind == nil || kind.Capacity.Memory().IsZero() || np.reservedMemory() == "" {
		return
	}
	memory := kind.Capacity.Memory().DeepCopy()
	memory.Sub(apiresource.MustParse(np.reservedMemory()))
	if memory.Cmp(*allocatable.Memory()) < 0 {
		allocatable[corev1.ResourceMemory] = memory
	}
}

// moveToZone also sets the zone labels of storage drivers.
func moveToZone(node *corev1.Node, zone string) {
	node.Labels[corev1.LabelTopologyZone] = zone
	for key := range node.Labels {
		if strings.HasSuffix(key, "/zone") {
			node.Labels[key] = zone
		}
	}
}

// setInstanceType gives a node the size of an instance type.
func setInstanceType(inv *inventory.Inventory, node *corev1.Node, name string) {
	node.Labels[corev1.LabelInstanceTypeStable] = name
	node.Status.Allocatable = nil
	if known := inv.InstanceTypes[name]; known != nil {
		node.Status.Allocatable = known.Capacity.DeepCopy()
	}
}

// EmptyPoolImpact returns the impact of deleting a group whose pool has no nodes.
// listed is the pool in the configuration, or only its name.
// after is the pool that replaces the group, or nil.
func EmptyPoolImpact(inv *inventory.Inventory, g inventory.Group, listed config.Pool, after *config.Pool) []impact.Operation {
	before := listed
	before.Windows = cmp.Or(g.NodeTemplate.Release, listed.Windows)
	if len(inv.NodesOfPool(g.Pool)) > 0 || before.Windows == 0 && !g.Linux {
		return nil
	}
	if g.NodeTemplate.Known {
		before.Labels = g.NodeTemplate.Labels
		before.Taints = g.NodeTemplate.Taints
	}
	if len(g.NodeTemplate.Types) > 0 {
		before.EKS.InstanceTypes = g.NodeTemplate.Types
		before.EKS.Spot = g.NodeTemplate.Spot
	}
	return []impact.Operation{impact.EmptyPool{Before: &before, After: after}}
}
