package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
)

// FutureNodes lists the forms that a node of the pool can have once the configuration is applied.
// A workload may select labels that the configuration does not set, such as a zone, so those are predicted too.
func FutureNodes(s *snapshot.Snapshot, pool config.Pool) []*corev1.Node {
	nodes := []*corev1.Node{FutureNode(pool, "")}
	add := func(name string, more map[string]string) {
		node := FutureNode(pool, name)
		node.Labels = labels.Merge(more, node.Labels)
		nodes = append(nodes, node)
	}
	for _, host := range pool.Hosts {
		if host.NodeName != "" {
			add(host.NodeName, nil)
		}
	}
	for _, node := range s.NodesOf(corev1.Windows) {
		if node.Labels[config.PoolLabel] == pool.Name {
			add(node.Name, node.Labels)
		}
	}
	for _, set := range CloudLabels(s, pool) {
		add("", set)
	}
	return nodes
}

// CloudLabels lists the sets of labels that a cloud provider may give a node of the pool: one for each zone and type of machine.
func CloudLabels(s *snapshot.Snapshot, pool config.Pool) (sets []map[string]string) {
	machines := machineLabels(s, pool)
	for _, zone := range zoneLabels(s) {
		for _, machine := range machines {
			sets = append(sets, labels.Merge(zone, machine))
		}
	}
	return sets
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

// machineLabels lists the labels that a cloud provider will set for each type of machine in the pool.
func machineLabels(s *snapshot.Snapshot, pool config.Pool) []map[string]string {
	ofType := func(name string) map[string]string {
		return map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelInstanceType: name}
	}
	onAzure := slices.ContainsFunc(s.Nodes, func(node corev1.Node) bool { return strings.HasPrefix(node.Spec.ProviderID, "azure://") })
	if onAzure && len(pool.Hosts) == 0 {
		return []map[string]string{ofType(cmp.Or(pool.Azure.VMSize, config.DefaultVMSize))}
	}
	if !s.IsEKS() {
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
			// The real name of the group is not known yet. The label matters only to a workload that selects any managed group.
			set["eks.amazonaws.com/capacityType"], set["eks.amazonaws.com/nodegroup"] = capacity, "dormer-"+pool.Name
		}
		sets = append(sets, set)
	}
	return sets
}
