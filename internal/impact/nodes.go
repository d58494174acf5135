package impact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Join adds nodes that become Ready. A resource that a node does not list as allocatable counts as unlimited.
type Join []*corev1.Node

func (nodes Join) apply(m *model) {
	for _, object := range nodes {
		if n := m.byName[object.Name]; n != nil && !n.gone {
			n.down = false
			n.newlyAvailable = true
			continue
		}
		m.addNode(object).newlyAvailable = true
	}
	m.retry(everyPod)
}

// NewNodes returns count nodes of a pool as they will register, with names that start with prefix.
// Each copies its capacity and the platform's labels, such as the zone, from one of the nodes in templates, which may be empty.
func NewNodes(pool config.Pool, prefix string, count int, templates []*corev1.Node) Join {
	var nodes Join
	for i := range count {
		node := placement.FutureNode(pool, fmt.Sprintf("%s-%d", prefix, i+1))
		if pool.Windows == 0 {
			node.Labels[corev1.LabelOSStable] = string(corev1.Linux)
			node.Labels[placement.BetaOSLabel] = string(corev1.Linux)
			delete(node.Labels, corev1.LabelWindowsBuild)
		}
		if len(templates) > 0 {
			old := templates[i%len(templates)]
			node.Status.Allocatable = old.Status.Allocatable.DeepCopy()
			for key, value := range old.Labels {
				if _, set := node.Labels[key]; isPlatformLabel(key) && (!set || strings.HasSuffix(key, "/arch")) {
					node.Labels[key] = value
				}
			}
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// WithDaemonSetsOf subtracts from each node's allocatable resources what DaemonSets request on its template, because the model starts no
// DaemonSet pods on new nodes. Call it last, once the nodes have their own capacity.
func (nodes Join) WithDaemonSetsOf(s *snapshot.Snapshot, templates []*corev1.Node) Join {
	if len(templates) == 0 {
		return nodes
	}
	for i, node := range nodes {
		for _, pod := range s.PodsOn(templates[i%len(templates)].Name) {
			if pod.ControllerKind == cluster.DaemonSets.Kind && !pod.Demands.Terminating {
				subtractPod(node.Status.Allocatable, pod.Demands.Requests)
			}
		}
	}
	return nodes
}

func subtractPod(allocatable, requests corev1.ResourceList) {
	for name, room := range allocatable {
		room.Sub(requests[name])
		if name == corev1.ResourcePods {
			room.Set(room.Value() - 1)
		}
		allocatable[name] = room
	}
}

// isPlatformLabel reports whether a label is one of Kubernetes, a cloud or a storage driver. Others came from a file or were set by hand.
func isPlatformLabel(key string) bool {
	return platformLabel.MatchString(key) && !strings.HasPrefix(key, "node-role.") && !strings.HasPrefix(key, "node-restriction.")
}

var platformLabel = regexp.MustCompile(`^[^/]*\b(kubernetes\.io|k8s\.io|amazonaws|aws|azure|csi)\b[^/]*/`)

// Replacement returns the node that a group launches to replace one that it has lost.
func Replacement(s *snapshot.Snapshot, old *corev1.Node) Join {
	node := old.DeepCopy()
	node.Name = "the replacement of " + old.Name
	node.Spec.Unschedulable = false
	node.Labels[corev1.LabelHostname] = node.Name
	return Join{node}.WithDaemonSetsOf(s, []*corev1.Node{old})
}

// Cordon stops new pods from going to the nodes.
type Cordon []string

func (names Cordon) apply(m *model) {
	for _, n := range m.named(names) {
		if !n.cordoned {
			n.cordoned, n.cordonedIn = true, m.step()
		}
	}
}

// Uncordon makes the nodes schedulable and Ready.
type Uncordon []string

func (names Uncordon) apply(m *model) {
	for _, n := range m.named(names) {
		n.cordoned = false
		n.unavailableBefore = false
		n.down = false
		n.newlyAvailable = true
	}
	m.retry(everyPod)
}

// Resize changes a node's allocatable resources for the pods that are scheduled from now on. Other resources stay as they are.
type Resize struct {
	Node        string
	Allocatable corev1.ResourceList
}

func (r Resize) apply(m *model) {
	for _, n := range m.named([]string{r.Node}) {
		allocatable := corev1.ResourceList{}
		maps.Copy(allocatable, n.Status.Allocatable)
		maps.Copy(allocatable, r.Allocatable)
		n.Node = n.DeepCopy()
		n.Status.Allocatable = allocatable
	}
}

// RemoveNodes removes nodes from the cluster permanently. They must have been drained.
type RemoveNodes []*corev1.Node

func (nodes RemoveNodes) apply(m *model) {
	for _, object := range nodes {
		n := m.byName[object.Name]
		n.gone, n.changedIn = true, m.step()
		for _, p := range slices.Clone(n.pods) {
			forget(p)
		}
		m.strandHostData(n)
	}
	// A removed node no longer counts as an empty topology domain, so pods with a spread constraint may now fit.
	m.retry(func(p *pod) bool { return p.mayReturnTo != nil || len(p.Spread) > 0 })
}

// strandHostData reports the workloads that have written to the node's own disk. They start elsewhere, without that data.
func (m *model) strandHostData(n *node) {
	for _, w := range m.workloads {
		for _, p := range w.pods {
			if p.origin != n || p.evictedIn < 0 || w.isDaemon() {
				continue
			}
			paths := slices.Clone(p.HostPaths)
			for _, volume := range m.volumesOf(p) {
				if volume.Spec.HostPath != nil {
					paths = append(paths, volume.Spec.HostPath.Path)
				}
			}
			if len(paths) > 0 {
				m.strand(p.evictedIn, w, fmt.Sprintf("what it wrote to the hostPath %s stays on %s", words.List(paths), n.Name))
			}
		}
	}
}

// SetClass creates or changes a RuntimeClass.
type SetClass struct{ Class *nodev1.RuntimeClass }

func (set SetClass) apply(m *model) {
	m.classes[set.Class.Name] = set.Class
	m.classChanged[set.Class.Name] = m.step()
}

// DeleteClass deletes the RuntimeClass of that name.
type DeleteClass string

func (name DeleteClass) apply(m *model) {
	m.classes[string(name)] = nil
	m.classChanged[string(name)] = m.step()
}

// named returns the nodes with these names, and skips those that the model does not have.
func (m *model) named(names []string) (nodes []*node) {
	for _, name := range names {
		if n := m.byName[name]; n != nil && !n.gone {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
