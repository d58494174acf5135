package eks

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
	nodes := impact.Successors(c.Pool, c.group.Name, size-len(nodesOf(c.nodes, c.group.Name)), like)
	for i, node := range nodes {
		node.Labels[config.GroupLabel], node.Labels[nodeGroupLabel] = c.group.Name, c.group.Name
		if len(inZones) == 0 && len(c.subnets) > 0 {
			moveToZone(node, c.subnets[i%len(c.subnets)].Zone)
		}
		if !slices.Contains(c.EKS.InstanceTypes, node.Labels[corev1.LabelInstanceTypeStable]) {
			k.retype(node, c.EKS.InstanceTypes[0])
		}
	}
	return []impact.Operation{nodes}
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

// retype gives a node the size of an instance type. What the system reserves is not known, so pods get a little less.
func (k *Cluster) retype(node *corev1.Node, name string) {
	node.Labels[corev1.LabelInstanceTypeStable], node.Status.Allocatable = name, nil
	if known := k.types[name]; known != nil {
		node.Status.Allocatable = known.capacity.DeepCopy()
	}
}
