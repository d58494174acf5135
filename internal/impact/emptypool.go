package impact

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
)

// EmptyPool changes or removes a pool that has no nodes now, for example under an autoscaler.
// Workloads may still depend on its future nodes. Those nodes may never exist, so the model moves no pod to them.
type EmptyPool struct {
	// After is nil if the pool is removed.
	Before, After *config.Pool
}

func (e EmptyPool) apply(m *model) {
	for _, object := range m.futureNodesOf(*e.Before) {
		m.nodes = append(m.nodes, &node{Node: object, original: object, gone: true, changedIn: m.step()})
	}
	if e.After != nil {
		for _, object := range m.futureNodesOf(*e.After) {
			m.futureNodes = append(m.futureNodes, &node{Node: object, changedIn: -1})
		}
	}
}

// futureNodesOf returns one node of the pool for each zone and machine type.
func (m *model) futureNodesOf(pool config.Pool) []*corev1.Node {
	var templates []*corev1.Node
	for _, labels := range placement.CloudLabels(m.s, pool) {
		templates = append(templates, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	}
	nodes := NewNodes(pool, pool.Name, max(len(templates), 1), templates)
	for _, node := range nodes {
		node.Name = "a new node of pool " + pool.Name
	}
	return nodes
}
