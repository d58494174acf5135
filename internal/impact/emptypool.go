package impact

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
)

// EmptyPool changes or ends a pool that has no node now, as under an autoscaler. Workloads still count on the nodes that it would get.
// Nothing says that those will come, so no pod is moved there.
type EmptyPool struct {
	// After is nil if the pool ends.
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

// futureNodesOf gives a node of the pool for each zone and type of machine.
func (m *model) futureNodesOf(pool config.Pool) []*corev1.Node {
	var models []*corev1.Node
	for _, labels := range placement.CloudLabels(m.s, pool) {
		models = append(models, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	}
	nodes := NewNodes(pool, pool.Name, max(len(models), 1), models)
	for _, node := range nodes {
		node.Name = "a new node of pool " + pool.Name
	}
	return nodes
}
