package impact

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Drain evicts the pods of cordoned nodes as dormer does.
// It respects disruption budgets, and evicts a workload's last ready pod only after a replacement is ready, if there can be one.
type Drain []string

func (names Drain) apply(m *model) {
	for _, n := range m.named(names) {
		m.repeatOutages(n, everyPod)
		for _, p := range inOrderOfEviction(n.pods) {
			if p.workload.isDaemon() || p.workload.isStatic() {
				continue
			}
			effect := m.effectOn(p.workload)
			effect.Blocked = cmp.Or(effect.Blocked, m.evictionRefusal(p))
			m.evict(p, ignoresCordon(m.replacementSpec(p)))
		}
	}
}

// repeatOutages reports an outage again if moving a pod caused one in an earlier step.
// The real scheduler may have sent that pod to this node instead of the one that the model chose.
// evicted selects the pods that this step would evict.
func (m *model) repeatOutages(n *node, evicted func(*pod) bool) {
	for _, effects := range m.effects[:m.step()] {
		for w, earlier := range effects {
			mayBeHere := func(p *pod) bool {
				moved := p.evictedIn >= 0 && p.node != nil && p.node != n && (!n.cordoned || n.cordonedIn > p.evictedIn)
				// One that tolerates the cordon may have gone to any node.
				moved = moved || p.mayReturnTo != nil
				return moved && !n.down && evicted(p) && m.toSchedule(p).permanentObstacle(n.Node) == noObstacle
			}
			if earlier.Outage != "" && !w.isDaemon() && slices.ContainsFunc(w.pods, mayBeHere) {
				effect := m.effectOn(w)
				effect.Outage = cmp.Or(effect.Outage, "an earlier step may move its pod to this node, and moving it again is another outage")
			}
		}
	}
}

// inOrderOfEviction puts unready pods first, and then the smallest.
// The real order is unknown, so this assumes a bad one: small pods spread over the nodes and leave the least room for large pods.
func inOrderOfEviction(pods []*pod) []*pod {
	return slices.SortedStableFunc(slices.Values(pods), func(a, b *pod) int {
		switch {
		case !a.isReady() && b.isReady():
			return -1
		case a.isReady() && !b.isReady():
			return 1
		}
		return cmp.Or(a.Requests.Memory().Cmp(*b.Requests.Memory()),
			a.Requests.Cpu().Cmp(*b.Requests.Cpu()), cmp.Compare(a.ordinal(), b.ordinal()))
	})
}

func ignoresCordon(spec *corev1.PodSpec) bool {
	return placement.Tolerates(spec.Tolerations, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// evict ends a pod and schedules its replacement. One that may return to the same node does not count as moved.
func (m *model) evict(p *pod, mayReturn bool) {
	w := p.workload
	from := p.node
	wasReady := p.isReady()
	effect := m.effectOn(w)
	effect.Pods++
	if len(p.EmptyDirs) > 0 && !w.isDaemon() {
		effect.DataLoss = "the data in its emptyDir " + words.List(p.EmptyDirs) + " is deleted"
	}
	effect.Interrupted = effect.Interrupted || p.RunsOnce || snapshot.IsBatch(w.ref.Type.Kind)
	if retries, limited := m.retries[p.controller]; limited {
		m.retries[p.controller]--
		if retries <= 0 {
			effect.Stranded = "the eviction would fail the Job permanently, since it allows no more retries; let it finish first"
		}
	}
	unbind(p)
	p.evictedIn = m.step()
	p.starting = false
	left := w.ready()
	effect.ReadyAtWorst = min(effect.ReadyAtWorst, left)
	switch {
	case w.isBare():
		effect.Stranded = "no controller would create it again"
		forget(p)
	case mayReturn:
		p.mayReturnTo = from
		m.pending = append(m.pending, p)
	case !m.schedule(p):
		m.pending = append(m.pending, p)
	}
	if wasReady && left == 0 && w.serves() {
		effect.Outage = cmp.Or(effect.Outage, m.outageOf(p))
	}
}

// outageOf describes the outage from evicting a workload's last ready pod. It returns "" if a single replica only moves.
func (m *model) outageOf(p *pod) string {
	const none = "it would have no ready pod"
	switch budgets := m.budgetsOf(p); {
	case p.mayReturnTo != nil:
		return none + ", since it tolerates the cordon and its new pods may return to the same node"
	case p.node == nil:
		return none + ", since " + m.whyPending(p)
	case p.workload.replicas > 1:
		return none + " while the only ready one of its " + words.Count(p.workload.replicas, "replica") + " moves"
	case len(budgets) > 0:
		return fmt.Sprintf("%s while its only replica moves, and it has the %s", none, budgets[0].ref)
	}
	return ""
}

// Relabel replaces a node's labels and taints. Before it sets a new NoExecute taint, dormer evicts the pods that do not tolerate it.
// Kubernetes then evicts any that are left, regardless of disruption budgets.
type Relabel struct{ Node *corev1.Node }

func (r Relabel) apply(m *model) {
	n := m.byName[r.Node.Name]
	before, after := n.Node, placement.WithoutTransientTaints(r.Node)
	evicting := placement.NewNoExecute(before, after)
	m.repeatOutages(n, func(p *pod) bool { return !placement.Tolerates(m.replacementSpec(p).Tolerations, evicting...) })
	n.Node = after
	n.changedIn = m.step()
	n.newlyAvailable = true
	ended := map[*workload]int{}
	for _, p := range inOrderOfEviction(n.pods) {
		w := p.workload
		// The DaemonSet controller ends a pod whose node it no longer selects.
		unselected := w.isDaemon() && m.fit(p, before).Selected && !m.fit(p, n.Node).Selected
		if w.own || w.isStatic() || placement.Tolerates(p.Tolerations, evicting...) && !unselected {
			continue
		}
		effect := m.effectOn(w)
		if refusal := m.evictionRefusal(p); refusal != "" {
			effect.Outage = cmp.Or(effect.Outage, "Kubernetes would evict its pods although "+refusal)
		}
		if p.isReady() {
			ended[w]++
		}
		successor := m.replacementSpec(p)
		m.evict(p, !w.isDaemon() && ignoresCordon(successor) && !placement.Tolerates(successor.Tolerations, evicting...))
	}
	for w, pods := range ended {
		if effect := m.effectOn(w); effect.Outage != "" {
			effect.ReadyAtWorst = max(min(effect.ReadyAtWorst, effect.Ready-pods), 0)
		}
	}
	m.retry(everyPod)
}

// replacementSpec returns the spec of the pod that would replace p.
// It starts from the running pod, which shows what admission adds to the template.
// Only the RuntimeClass is merged again, since a step may have changed it.
func (m *model) replacementSpec(p *pod) *corev1.PodSpec {
	if w := p.workload; w.isDaemon() && w.template != nil {
		return w.template
	}
	return placement.WithClass(p.spec(), m.classes[ptr.Deref(p.RuntimeClass, "")])
}

func (p *pod) spec() *corev1.PodSpec {
	spec := &corev1.PodSpec{NodeSelector: p.NodeSelector, Affinity: p.Affinity, Tolerations: placement.PermanentTolerations(p.Tolerations)}
	if template := p.workload.template; template != nil {
		spec.NodeName = template.NodeName
	}
	return spec
}

func (m *model) fit(p *pod, n *corev1.Node) placement.Fit {
	return placement.FitOn(m.s, snapshot.Workload{Ref: p.workload.ref, Pod: m.replacementSpec(p)}, n)
}
