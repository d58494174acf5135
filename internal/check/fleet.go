package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

// namesNodes lists the keys that tell every node from every other.
var namesNodes = []string{corev1.LabelHostname, metav1.ObjectNameField, config.HostLabel}

// Controllers put these taints on a node that is leaving.
var leavingTaints = []string{
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption",
	"node.cloudprovider.kubernetes.io/shutdown", corev1.TaintNodeOutOfService,
}

// lasting is the node without the taints of its coming and going. To tolerate those is no fix, and they guard nothing for long.
func lasting(node *corev1.Node) *corev1.Node {
	node = placement.WithoutTransientTaints(node)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		arriving := strings.HasSuffix(t.Key, "/uninitialized") || strings.HasSuffix(t.Key, "/agent-not-ready") || t.Key == "karpenter.sh/unregistered"
		return arriving || slices.Contains(leavingTaints, t.Key)
	})
	return node
}

func isTainted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
}

// fleet sorts nodes into those that no workload can tell apart but by name, so
// that the work does not grow with workloads times nodes.
type fleet struct {
	nodes []*corev1.Node
	sorts [][]*corev1.Node
	// shapes has one node for each sort, with the most that any of the sort can allocate.
	shapes []*corev1.Node
	named  map[string][]*corev1.Node
}

// askedLabels lists the labels by which a workload or a RuntimeClass picks nodes.
func askedLabels(s *snapshot.Snapshot, workloads []snapshot.Workload) map[string]bool {
	asked := map[string]bool{corev1.LabelWindowsBuild: true}
	for _, workload := range workloads {
		for _, key := range placement.LabelKeys(workload.Pod) {
			asked[key] = !slices.Contains(namesNodes, key)
		}
	}
	for _, class := range s.RuntimeClasses {
		if class.Scheduling != nil {
			for key := range class.Scheduling.NodeSelector {
				asked[key] = !slices.Contains(namesNodes, key)
			}
		}
	}
	return asked
}

func newFleet(nodes []*corev1.Node, asked map[string]bool) *fleet {
	f, index := &fleet{named: map[string][]*corev1.Node{}}, map[string]int{}
	for _, node := range nodes {
		node = lasting(node)
		labels := map[string]string{}
		for key, value := range node.Labels {
			if asked[key] {
				labels[key] = value
			} else if slices.Contains(namesNodes, key) {
				labels[key] = ""
				f.named[value] = append(f.named[value], node)
			}
		}
		f.nodes, f.named[node.Name] = append(f.nodes, node), append(f.named[node.Name], node)
		key := fmt.Sprint(labels, placement.Tolerate(node.Spec.Taints), buildOf(node))
		i, known := index[key]
		if !known {
			shape := *node
			shape.Status.Allocatable = corev1.ResourceList{}
			i, index[key] = len(f.sorts), len(f.sorts)
			f.sorts, f.shapes = append(f.sorts, nil), append(f.shapes, &shape)
		}
		f.sorts[i] = append(f.sorts[i], node)
		for name, amount := range node.Status.Allocatable {
			if most := f.shapes[i].Status.Allocatable; amount.Cmp(most[name]) >= 0 {
				most[name] = amount
			}
		}
	}
	return f
}

// candidates lists the nodes that stand for the whole fleet before a workload: those that it names, and one other of each sort.
func (f *fleet) candidates(s *snapshot.Snapshot, w *Subject) []*corev1.Node {
	var names []string
	for _, r := range placement.Requirements(w.Pod) {
		if slices.Contains(namesNodes, r.Key) {
			names = append(names, r.Values...)
		}
	}
	if class := s.ClassOf(w.Pod); class != nil && class.Scheduling != nil && class.Scheduling.NodeSelector[corev1.LabelHostname] != "" {
		names = append(names, class.Scheduling.NodeSelector[corev1.LabelHostname])
	}
	if w.Pod.NodeName != "" {
		names = []string{w.Pod.NodeName}
	}
	if names == nil {
		return f.shapes
	}
	var nodes []*corev1.Node
	taken := map[*corev1.Node]bool{}
	for _, name := range names {
		for _, node := range f.named[name] {
			if !taken[node] {
				nodes, taken[node] = append(nodes, node), true
			}
		}
	}
	for _, sort := range f.sorts {
		if i := slices.IndexFunc(sort, func(node *corev1.Node) bool { return !taken[node] }); i >= 0 {
			nodes = append(nodes, sort[i])
		}
	}
	return nodes
}

// takers lists the candidates that would take a workload's pods.
func (f *fleet) takers(s *snapshot.Snapshot, w *Subject) []*corev1.Node {
	var nodes []*corev1.Node
	fitOn := placement.Fitter(s, w.Workload)
	for _, node := range f.candidates(s, w) {
		if fitOn(node).Schedulable() {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
