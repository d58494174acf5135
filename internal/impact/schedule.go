package impact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// obstacle is what keeps a pod off a node. A higher value means that the node passed more checks.
type obstacle int

const (
	otherOS obstacle = iota
	notSelected
	tainted
	otherBuild
	volumeElsewhere
	// The following obstacles are temporary, since pods come and go.
	underPressure
	noRoom
	otherPods
	noObstacle
)

// podToSchedule is a pod together with the data that is computed once for all nodes.
type podToSchedule struct {
	*pod
	m       *model
	next    *corev1.PodSpec
	fit     func(*corev1.Node) placement.Fit
	volumes []*corev1.PersistentVolume
}

func (m *model) toSchedule(p *pod) *podToSchedule {
	spec := m.replacementSpec(p)
	fit := placement.Fitter(m.s, snapshot.Workload{Ref: p.workload.ref, Pod: spec})
	return &podToSchedule{pod: p, m: m, next: spec, fit: fit, volumes: m.volumesOf(p)}
}

func (m *model) volumesOf(p *pod) (volumes []*corev1.PersistentVolume) {
	for _, claim := range p.Claims {
		m.dependOn(cluster.PersistentVolumes)
		if volume := m.s.Volumes[cluster.PersistentVolumeClaims.Named(p.namespace, claim)]; volume != nil {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func reaches(volume *corev1.PersistentVolume, n *corev1.Node) bool {
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return true
	}
	matches, _ := scheduling.MatchNodeSelectorTerms(n, volume.Spec.NodeAffinity.Required)
	return matches
}

// firstUnreachable returns nil if the node reaches all the volumes.
func firstUnreachable(volumes []*corev1.PersistentVolume, n *corev1.Node) *corev1.PersistentVolume {
	return lists.First(volumes, func(volume *corev1.PersistentVolume) bool { return !reaches(volume, n) })
}

// permanentObstacle returns what keeps the pod off the node, regardless of the node's other pods.
func (a *podToSchedule) permanentObstacle(n *corev1.Node) obstacle {
	if !a.m.images.RunsOn(a.workload.ref, snapshot.OS(n)) && (a.origin == nil || !a.healthy || snapshot.OS(a.origin.Node) != snapshot.OS(n)) {
		return otherOS
	}
	switch fit := a.fit(n); {
	case !fit.Selected:
		return notSelected
	case fit.Taint != nil:
		return tainted
	case a.buildMismatch(n) != "":
		return otherBuild
	case firstUnreachable(a.volumes, n) != nil:
		return volumeElsewhere
	}
	return noObstacle
}

// buildMismatch says why the pod's images do not run on the node's Windows build. It returns "" for the build that the pod already runs on.
func (a *podToSchedule) buildMismatch(n *corev1.Node) string {
	if a.origin != nil && a.origin.Labels[corev1.LabelWindowsBuild] == n.Labels[corev1.LabelWindowsBuild] {
		return ""
	}
	why, _ := a.m.images.Mismatch(a.workload.ref, n)
	return why
}

func (a *podToSchedule) obstacleOn(n *node, others *podConstraints) obstacle {
	switch lasting := a.permanentObstacle(n.Node); {
	case lasting != noObstacle:
		return lasting
	case a.pressure(n) != "":
		return underPressure
	case a.shortage(n) != "":
		return noRoom
	case others.conflict(n) != "":
		return otherPods
	}
	return noObstacle
}

// pressure is the key of a taint by which a condition of the node keeps the pod off, or empty. A DaemonSet's pods tolerate them.
func (a *podToSchedule) pressure(n *node) string {
	for _, taint := range n.pressures {
		if !a.workload.isDaemon() && !placement.Tolerates(a.next.Tolerations, taint) {
			return taint.Key
		}
	}
	return ""
}

// shortage names what the node has too little of, or is empty.
func (a *podToSchedule) shortage(n *node) string {
	allocatable := n.Status.Allocatable
	if limit, limited := allocatable[corev1.ResourcePods]; limited && int64(len(n.pods)) >= limit.Value() {
		return "room for another pod"
	}
	for _, name := range slices.Sorted(maps.Keys(a.Requests)) {
		free, listed := allocatable[name]
		if !listed && (n.original == nil || len(allocatable) == 0) {
			continue
		}
		free = free.DeepCopy()
		for _, other := range n.pods {
			free.Sub(other.Requests[name])
		}
		if wanted := a.Requests[name]; !wanted.IsZero() && wanted.Cmp(free) > 0 {
			return fmt.Sprintf("%s of %s free", wanted.String(), name)
		}
	}
	for _, port := range a.HostPorts {
		taken := func(other corev1.ContainerPort) bool {
			return other.HostPort == port.HostPort && other.Protocol == port.Protocol
		}
		if slices.ContainsFunc(n.pods, func(other *pod) bool { return slices.ContainsFunc(other.HostPorts, taken) }) {
			return fmt.Sprintf("the host port %d free", port.HostPort)
		}
	}
	return ""
}

// candidates lists the nodes that accept pods.
// For a pod that was pending before the plan, it lists only nodes that a step has made available.
func (m *model) candidates(p *pod) []*node {
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n *node) bool {
		if p.workload.isDaemon() {
			return n != p.origin || n.gone
		}
		return n.gone || n.down || n.cordoned || p.evictedIn < 0 && !p.starting && !n.newlyAvailable
	})
}

// schedule binds a pod to the emptiest node that takes it, and reports whether there was one.
func (m *model) schedule(p *pod) bool {
	if m.lacksClass(p) || p.waitsFor() != nil {
		return false
	}
	a := m.toSchedule(p)
	others := a.podConstraints()
	nodes := m.candidates(p)
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Compare(len(x.pods), len(y.pods)) })
	for _, n := range nodes {
		if a.obstacleOn(n, others) == noObstacle {
			bind(p, n)
			return true
		}
	}
	return false
}

func everyPod(*pod) bool { return true }

// retry schedules pending pods until no more find a node. Scheduling one pod may unblock the next, as in a StatefulSet.
func (m *model) retry(wanted func(*pod) bool) {
	for before := -1; before != len(m.pending); {
		before = len(m.pending)
		m.pending = slices.DeleteFunc(m.pending, func(p *pod) bool {
			if !wanted(p) || p.mayReturnTo != nil && p.mayReturnTo.cordoned && !p.mayReturnTo.gone {
				return false
			}
			p.mayReturnTo = nil
			return m.schedule(p)
		})
	}
}

func (m *model) lacksClass(p *pod) bool {
	name := ptr.Deref(p.RuntimeClass, "")
	_, changed := m.classChanged[name]
	return changed && m.classes[name] == nil
}

// ordinal is a pod's place in its StatefulSet, or 0.
func (p *pod) ordinal() int {
	n, _ := strconv.Atoi(strings.TrimPrefix(p.name, p.workload.ref.Name+"-"))
	return n
}

// waitsFor finds the pod before p in a StatefulSet that keeps p from being created, or nil.
func (p *pod) waitsFor() *pod {
	if !p.workload.ordered || p.evictedIn < 0 {
		return nil
	}
	return lists.First(p.workload.pods, func(other *pod) bool { return other.ordinal() < p.ordinal() && !other.isReady() })
}

// whyPending explains the obstacle on the node that comes closest.
func (m *model) whyPending(p *pod) string {
	before := p.waitsFor()
	switch {
	case before == nil:
		return m.explain(p, m.candidates(p))
	case before.node == nil:
		return m.whyPending(before)
	}
	return fmt.Sprintf("a StatefulSet creates %s only once %s is ready", p.name, before.name)
}

func (m *model) explain(p *pod, nodes []*node) string {
	a := m.toSchedule(p)
	others := a.podConstraints()
	closest := otherOS
	var best *node
	for _, n := range nodes {
		if found := a.obstacleOn(n, others); found > closest {
			best, closest = n, found
		}
	}
	switch closest {
	case otherOS:
		return "no other " + m.images.OSOf(p.workload.ref) + " node accepts pods"
	case notSelected:
		return a.whyNotSelected(best.Node)
	case tainted:
		return "it does not tolerate the taint " + a.fit(best.Node).Taint.ToString()
	case otherBuild:
		return a.buildMismatch(best.Node)
	case volumeElsewhere:
		return "no other node that it fits can reach its PersistentVolume " + firstUnreachable(a.volumes, best.Node).Name
	case underPressure:
		return fmt.Sprintf("the node %s, which it fits, has the taint %s", best.Name, a.pressure(best))
	case noRoom:
		return "no other node has " + a.shortage(best)
	case otherPods:
		return others.conflict(best)
	}
	if m.lacksClass(p) {
		return "its RuntimeClass " + *p.RuntimeClass + " is deleted"
	}
	return "no other node accepts it"
}

func (a *podToSchedule) whyNotSelected(n *corev1.Node) string {
	if class := a.m.classes[ptr.Deref(a.RuntimeClass, "")]; class != nil && class.Scheduling != nil {
		if pairs := placement.MissingLabels(class.Scheduling.NodeSelector, n); pairs != nil {
			return fmt.Sprintf("its RuntimeClass %s selects %s", class.Name, words.List(pairs))
		}
	}
	if pairs := placement.MissingLabels(a.next.NodeSelector, n); pairs != nil {
		return "its nodeSelector asks for " + words.List(pairs)
	}
	if a.next.NodeName != "" {
		return "it is bound to the node " + a.next.NodeName
	}
	return "its node affinity matches no other node"
}
