package impact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// findStranded checks the cluster as it is after the whole plan, since a later step may restore what an earlier step removed.
func (m *model) findStranded() {
	for _, p := range m.pending {
		if p.evictedIn >= 0 && p.mayReturnTo == nil {
			m.strand(p.evictedIn, p.workload, m.whyPending(p))
		}
	}
	m.findCompetingWorkloads()
	changed := lists.Where(m.nodes, func(n *node) bool { return n.changedIn >= 0 && n.original != nil })
	if len(changed)+len(m.classChanged) == 0 {
		return
	}
	for _, w := range m.workloads {
		if !w.own && !w.isBare() && !w.isStatic() && m.whyStranded(w) == "" {
			m.findUnschedulable(w, changed)
		}
	}
	if len(changed) == 0 {
		return
	}
	m.findLostVolumes(changed)
	if denied := m.s.DeniedWorkloads(); len(denied) > 0 {
		m.addUncertainty("You may not list " + words.List(denied) + ", so those that have no pod now were not checked for a node that fits them.")
	}
}

// findCompetingWorkloads reports the workloads whose pods took the resources that a pending pod needs.
// The real scheduler may leave those pods pending instead.
func (m *model) findCompetingWorkloads() {
	seen := map[*workload]bool{}
	for _, p := range m.pending {
		if p.evictedIn < 0 || seen[p.workload] {
			continue
		}
		seen[p.workload] = true
		a := m.toSchedule(p)
		for _, n := range m.candidates(p) {
			if a.permanentObstacle(n.Node) != noObstacle || a.shortage(n) == "" {
				continue
			}
			for _, competitor := range n.pods {
				competes := (len(competitor.Requests) > 0 || len(p.Requests) == 0) && len(p.HostPorts) == 0
				if competitor.evictedIn >= 0 && competitor.workload != p.workload && competes {
					m.strand(competitor.evictedIn, competitor.workload,
						"the remaining nodes do not have enough resources for both it and "+p.workload.ref.String())
				}
			}
		}
	}
}

func (m *model) strand(step int, w *workload, why string) {
	effect := m.effectIn(step, w)
	effect.Stranded = cmp.Or(effect.Stranded, why)
}

// whyStranded is the first reason, which is the one that a refusal gives, or empty.
func (m *model) whyStranded(w *workload) string {
	for _, effects := range m.effects {
		if effect := effects[w]; effect != nil && effect.Stranded != "" {
			return effect.Stranded
		}
	}
	return ""
}

// findUnschedulable reports a workload whose next pod could be scheduled before the plan, but not after it.
// The workload may still be running under a new NoSchedule taint, or may have no pod at the moment, like a CronJob.
func (m *model) findUnschedulable(w *workload, changed []*node) {
	pods := w.pods
	if len(pods) == 0 && w.template != nil {
		pods = []*pod{{Demands: snapshot.NewDemands(&corev1.Pod{Spec: *w.template}), workload: w, namespace: w.ref.Namespace, evictedIn: -1}}
	}
	for _, p := range pods {
		step, candidate := m.lastLoss(p, changed)
		if step < 0 {
			continue
		}
		moved := *p
		moved.origin = cmp.Or(p.origin, candidate)
		candidates := slices.DeleteFunc(slices.Clone(m.nodes), func(n *node) bool {
			// A node that is temporarily cordoned or down still counts for the pods that are on it.
			return n.gone || (n.unavailableBefore || n.down) && n != p.node && (n.changedIn < 0 || n.original == nil)
		})
		candidates = append(candidates, m.futureNodes...)
		a := m.toSchedule(&moved)
		fitting := lists.First(candidates, func(n *node) bool { return a.permanentObstacle(n.Node) == noObstacle })
		if fitting != nil && m.lacksClass(p) {
			step = m.classChanged[*p.RuntimeClass]
		}
		if fitting == nil || m.lacksClass(p) {
			m.strand(step, w, m.explain(&moved, candidates))
			return
		}
		m.noteUnknownImages(&moved, fitting)
	}
}

// lastLoss finds the last step that changed a node that the pod fitted before the plan, or else that changed its RuntimeClass.
// It returns -1 if there is none.
func (m *model) lastLoss(p *pod, changed []*node) (step int, candidate *node) {
	class := ptr.Deref(p.RuntimeClass, "")
	classStep, classChanged := m.classChanged[class]
	spec := p.workload.template
	if !p.workload.isDaemon() || spec == nil {
		spec = placement.WithClass(p.spec(), m.s.RuntimeClass(class))
	}
	fit := placement.Fitter(m.s, snapshot.Workload{Ref: p.workload.ref, Pod: spec})
	fitted := func(n *node) bool {
		runs := n.original != nil && (n == p.origin || m.images.RunsOn(p.workload.ref, snapshot.OS(n.original)))
		return runs && fit(n.original).Schedulable() && firstUnreachable(m.volumesOf(p), n.original) == nil
	}
	step = -1
	for _, n := range changed {
		// Removing a node does not strand a DaemonSet.
		if n.changedIn > step && (!n.gone || !p.workload.isDaemon()) && fitted(n) {
			step, candidate = n.changedIn, n
		}
	}
	if step < 0 && classChanged {
		if kept := lists.First(m.nodes, func(n *node) bool { return !n.gone && fitted(n) }); kept != nil {
			return classStep, kept
		}
	}
	return step, candidate
}

func (m *model) noteUnknownImages(p *pod, candidate *node) {
	if p.origin.Labels[corev1.LabelWindowsBuild] == candidate.Labels[corev1.LabelWindowsBuild] {
		return
	}
	if _, unknown := m.images.Mismatch(p.workload.ref, candidate.Node); len(unknown) > 0 {
		m.addUncertainty(fmt.Sprintf("dormer cannot tell whether %s, of %s, runs on the Windows version of the remaining nodes. "+
			"Run `dormer check --images` to find out.",
			words.List(unknown), p.workload.ref))
	}
}

// findLostVolumes reports the PersistentVolumeClaims whose volumes only removed nodes can reach, unless a workload's reason already names
// the volume. Any other reason is not enough: a workload can get another node later, but its data would be lost.
func (m *model) findLostVolumes(changed []*node) {
	if slices.ContainsFunc(changed, func(n *node) bool { return n.gone }) {
		m.dependOn(cluster.PersistentVolumes)
	}
	for _, claim := range slices.SortedFunc(maps.Keys(m.s.Volumes), func(a, b cluster.Ref) int { return cmp.Compare(a.Key(), b.Key()) }) {
		volume := m.s.Volumes[claim]
		reached := lists.First(changed, func(n *node) bool { return reaches(volume, n.original) })
		stillReaches := func(n *node) bool { return !n.gone && reaches(volume, n.Node) }
		if reached == nil || slices.ContainsFunc(slices.Concat(m.nodes, m.futureNodes), stillReaches) {
			continue
		}
		named := slices.ContainsFunc(m.pods[claim.Namespace], func(p *pod) bool {
			return slices.Contains(p.Claims, claim.Name) && strings.HasSuffix(m.whyStranded(p.workload), "PersistentVolume "+volume.Name)
		})
		if !named {
			m.strand(reached.changedIn, m.workloadOf(claim),
				fmt.Sprintf("no node but %s can reach its PersistentVolume %s", reached.Name, volume.Name))
		}
	}
}
