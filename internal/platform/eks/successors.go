package eks

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
)

const nodeGroupLabel = "eks.amazonaws.com/nodegroup"

// joining foresees the nodes that bring a pool's group to a size. They are like the pool's present ones, as far as the file allows.
func (k *Cluster) joining(c course, size int) []impact.Operation {
	inZones := slices.DeleteFunc(slices.Clone(c.nodes), func(node *corev1.Node) bool {
		return !slices.ContainsFunc(c.subnets, func(s subnet) bool { return s.Zone == node.Labels[corev1.LabelTopologyZone] })
	})
	like := inZones
	if len(inZones) == 0 {
		like = c.nodes
	}
	nodes := impact.NewNodes(c.Pool, c.group.Name, size-len(nodesOf(c.nodes, c.group.Name)), like)
	for i, node := range nodes {
		node.Labels[config.GroupLabel], node.Labels[nodeGroupLabel] = c.group.Name, c.group.Name
		if len(inZones) == 0 && len(c.subnets) > 0 {
			moveToZone(node, c.subnets[i%len(c.subnets)].Zone)
		}
		if !slices.Contains(c.EKS.InstanceTypes, node.Labels[corev1.LabelInstanceTypeStable]) {
			k.retype(node, c.EKS.InstanceTypes[0])
		}
		k.limit(node, c.pool)
	}
	return []impact.Operation{nodes.WithDaemonSetsOf(k.seen, like)}
}

// limit leaves a node no more for pods than the pool's kubelet will.
func (k *Cluster) limit(node *corev1.Node, one pool) {
	room := node.Status.Allocatable
	if room == nil {
		return
	}
	if one.EKS.MaxPods > 0 {
		room[corev1.ResourcePods] = *resource.NewQuantity(int64(one.EKS.MaxPods), resource.DecimalSI)
	}
	kind := k.types[node.Labels[corev1.LabelInstanceTypeStable]]
	if kind == nil || kind.capacity.Memory().IsZero() || one.reserve() == "" {
		return
	}
	memory := kind.capacity.Memory().DeepCopy()
	memory.Sub(resource.MustParse(one.reserve()))
	if memory.Cmp(*room.Memory()) < 0 {
		room[corev1.ResourceMemory] = memory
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

// retype gives a node the size of an instance type.
func (k *Cluster) retype(node *corev1.Node, name string) {
	node.Labels[corev1.LabelInstanceTypeStable], node.Status.Allocatable = name, nil
	if known := k.types[name]; known != nil {
		node.Status.Allocatable = known.capacity.DeepCopy()
	}
}
