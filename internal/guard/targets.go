package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

// targets lists the nodes of all pools, as they are and as they will be.
func targets(b change.Basis) []*corev1.Node {
	nodes := b.TargetNodes()
	for _, pool := range b.Config.Pools {
		nodes = append(nodes, futureNodes(b, pool)...)
	}
	return nodes
}

// futureNodes lists the forms that a node of the pool can have once the plan is carried out.
// A workload may select by labels that the file does not set, such as a zone, so those are foreseen too.
func futureNodes(b change.Basis, pool config.Pool) []*corev1.Node {
	nodes := []*corev1.Node{placement.FutureNode(pool, "")}
	add := func(name string, labelSets ...map[string]string) {
		node := placement.FutureNode(pool, name)
		labels := map[string]string{}
		for _, set := range append(labelSets, node.Labels) {
			maps.Copy(labels, set)
		}
		node.Labels = labels
		nodes = append(nodes, node)
	}
	for _, host := range pool.Hosts {
		if host.NodeName != "" {
			add(host.NodeName)
		}
	}
	for _, node := range b.NodesOf(pool.Name) {
		add(node.Name, node.Labels)
	}
	for _, zone := range zoneLabels(b.Snapshot) {
		for _, machine := range machineLabels(b, pool) {
			add("", zone, machine)
		}
	}
	return nodes
}

// zoneLabels lists the different sets of topology labels that a cloud provider has given to nodes.
func zoneLabels(s *snapshot.Snapshot) []map[string]string {
	var sets []map[string]string
	for i := range s.Nodes {
		if s.Nodes[i].Spec.ProviderID == "" {
			continue
		}
		set := maps.Clone(s.Nodes[i].Labels)
		maps.DeleteFunc(set, func(key, _ string) bool {
			return !strings.HasPrefix(key, "topology.") && !strings.HasPrefix(key, "failure-domain.")
		})
		if !slices.ContainsFunc(sets, func(known map[string]string) bool { return maps.Equal(known, set) }) {
			sets = append(sets, set)
		}
	}
	return sets
}

// machineLabels lists what a cloud provider will say of each type of machine in the pool.
func machineLabels(b change.Basis, pool config.Pool) []map[string]string {
	ofType := func(name string) map[string]string {
		return map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelInstanceType: name}
	}
	if b.Config.Azure.Cluster != "" {
		return []map[string]string{ofType(cmp.Or(pool.Azure.VMSize, config.DefaultVMSize))}
	}
	if !b.Snapshot.IsEKS() {
		return []map[string]string{nil}
	}
	var sets []map[string]string
	spec, capacity := pool.EKS.WithDefaults(), "ON_DEMAND"
	if spec.Spot {
		capacity = "SPOT"
	}
	for _, name := range spec.InstanceTypes {
		set := ofType(name)
		if spec.Group == config.Managed {
			// The group's name is made later. It matters only to a workload that asks for any managed group.
			set["eks.amazonaws.com/capacityType"], set["eks.amazonaws.com/nodegroup"] = capacity, "dormer-"+pool.Name
		}
		sets = append(sets, set)
	}
	return sets
}
