package impact

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/lists"
)

// domain is the nodes that share the value of a label.
type domain struct{ key, value string }

// podConstraints says where a pod may be scheduled, given its pod affinity, anti-affinity and topology spread constraints.
type podConstraints struct {
	forbidden map[domain]bool
	required  []requirement
}

// requirement lists the values of a node's label that one rule of a pod allows.
type requirement struct {
	rule, key string
	allows    func(value string) bool
}

func antiAffinityTerms(affinity *corev1.Affinity) []corev1.PodAffinityTerm {
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return nil
	}
	return affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

func affinityTerms(affinity *corev1.Affinity) []corev1.PodAffinityTerm {
	if affinity == nil || affinity.PodAffinity == nil {
		return nil
	}
	return affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

func (a *podToSchedule) podConstraints() *podConstraints {
	found := &podConstraints{forbidden: map[domain]bool{}}
	forbid := func(key string, n *node) {
		if value, labelled := n.Labels[key]; labelled {
			found.forbidden[domain{key, value}] = true
		}
	}
	for _, term := range antiAffinityTerms(a.Affinity) {
		for _, other := range a.m.selectedBy(a.pod, term) {
			forbid(term.TopologyKey, other.node)
		}
	}
	for _, other := range a.m.withAntiAffinity {
		for _, term := range antiAffinityTerms(other.Affinity) {
			if other != a.pod && other.node != nil && a.m.selects(other, term, a.pod) {
				forbid(term.TopologyKey, other.node)
			}
		}
	}
	for _, term := range affinityTerms(a.Affinity) {
		found.required = append(found.required, a.affinityRequirement(term))
	}
	for _, constraint := range a.Spread {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			found.required = append(found.required, a.spreadRequirement(constraint))
		}
	}
	return found
}

// conflict says which rule keeps the pod off the node, or is empty.
func (found *podConstraints) conflict(n *node) string {
	for place := range found.forbidden {
		if value, labelled := n.Labels[place.key]; labelled && value == place.value {
			return "pod anti-affinity keeps it off every other node"
		}
	}
	for _, r := range found.required {
		if value, labelled := n.Labels[r.key]; !labelled || !r.allows(value) {
			return "its " + r.rule + " on " + r.key + " allows no other node"
		}
	}
	return ""
}

func (m *model) covers(owner *pod, term corev1.PodAffinityTerm, namespace string) bool {
	if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
		return namespace == owner.namespace
	}
	object := m.s.Namespace(namespace)
	return slices.Contains(term.Namespaces, namespace) ||
		object != nil && selectorOf(term.NamespaceSelector).Matches(labels.Set(object.Labels))
}

func (m *model) selects(owner *pod, term corev1.PodAffinityTerm, other *pod) bool {
	return m.covers(owner, term, other.namespace) && selectorOf(term.LabelSelector).Matches(labels.Set(other.Labels))
}

// selectedBy lists the other pods on nodes that a term of the owner's selects.
func (m *model) selectedBy(owner *pod, term corev1.PodAffinityTerm) (selected []*pod) {
	selector := selectorOf(term.LabelSelector)
	for namespace, pods := range m.pods {
		if !m.covers(owner, term, namespace) {
			continue
		}
		for _, other := range pods {
			if other != owner && other.node != nil && selector.Matches(labels.Set(other.Labels)) {
				selected = append(selected, other)
			}
		}
	}
	return selected
}

func (a *podToSchedule) affinityRequirement(term corev1.PodAffinityTerm) requirement {
	values := map[string]bool{}
	for _, other := range a.m.selectedBy(a.pod, term) {
		values[other.node.Labels[term.TopologyKey]] = true
	}
	// The first pod of a group with affinity to itself may be scheduled anywhere.
	first := len(values) == 0 && a.m.selects(a.pod, term, a.pod)
	return requirement{"pod affinity", term.TopologyKey, func(value string) bool { return first || values[value] }}
}

// spreadRequirement counts pods as the scheduler does. By default a cordoned node is still a topology domain, which keeps the minimum low.
func (a *podToSchedule) spreadRequirement(constraint corev1.TopologySpreadConstraint) requirement {
	selector := selectorOf(constraint.LabelSelector)
	counted := func(other *pod) bool {
		differs := slices.ContainsFunc(constraint.MatchLabelKeys, func(key string) bool { return other.Labels[key] != a.Labels[key] })
		return other != a.pod && other.namespace == a.namespace && !differs && selector.Matches(labels.Set(other.Labels))
	}
	bySelector := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	byTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	counts := map[string]int{}
	for _, n := range a.m.nodes {
		value, labelled := n.Labels[constraint.TopologyKey]
		fit := a.fit(n.Node)
		if labelled && !n.gone && (fit.Selected || !bySelector) && (fit.Taint == nil && !n.cordoned && !n.down || !byTaints) {
			counts[value] += len(lists.Where(n.pods, counted))
		}
	}
	fewest := 0
	if len(counts) >= int(ptr.Deref(constraint.MinDomains, 1)) {
		fewest = slices.Min(slices.Collect(maps.Values(counts)))
	}
	if selector.Matches(labels.Set(a.Labels)) {
		fewest--
	}
	return requirement{"topology spread", constraint.TopologyKey, func(value string) bool {
		return counts[value]-fewest <= int(constraint.MaxSkew)
	}}
}
