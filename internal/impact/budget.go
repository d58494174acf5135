package impact

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// budget is a PodDisruptionBudget with the pods that it selects.
type budget struct {
	*policyv1.PodDisruptionBudget
	ref  cluster.Ref
	pods []*pod
	// needed is how many of them must stay ready.
	needed int
}

func (b *budget) ready() int { return countReady(b.pods) }

func (m *model) budgetsOf(p *pod) []*budget {
	m.dependOn(snapshot.DisruptionBudgets)
	all, known := m.budgets[p.namespace]
	if !known {
		for i := range m.s.Budgets {
			if object := &m.s.Budgets[i]; object.Namespace == p.namespace {
				all = append(all, m.newBudget(object))
			}
		}
		m.budgets[p.namespace] = all
	}
	return lists.Where(all, func(b *budget) bool { return slices.Contains(b.pods, p) })
}

// newBudget counts as the disruption controller does: a percentage is of the replicas that are asked for, rounded up.
func (m *model) newBudget(object *policyv1.PodDisruptionBudget) *budget {
	b := &budget{PodDisruptionBudget: object, ref: snapshot.DisruptionBudgets.Named(object.Namespace, object.Name)}
	selector := selectorOf(object.Spec.Selector)
	expected := 0
	counted := map[*workload]bool{}
	for _, p := range m.pods[object.Namespace] {
		if !selector.Matches(labels.Set(p.Labels)) {
			continue
		}
		b.pods = append(b.pods, p)
		if !counted[p.workload] && !p.workload.isBare() {
			expected += p.workload.replicas
			counted[p.workload] = true
		}
	}
	if limit := object.Spec.MaxUnavailable; limit != nil {
		b.needed = max(expected-scaledValue(limit, expected), 0)
	} else {
		b.needed = scaledValue(object.Spec.MinAvailable, expected)
	}
	return b
}

// scaledValue resolves a count or a percentage, which the API server has validated. nil gives 0.
func scaledValue(value *intstr.IntOrString, total int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, total, true)
	return n
}

// selectorOf matches nothing for a selector that is nil or invalid.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// evictionRefusal says why the API server would refuse to evict a pod, even once every pod that can become ready is ready.
// It returns "" if the eviction is allowed.
func (m *model) evictionRefusal(p *pod) string {
	budgets := m.budgetsOf(p)
	if len(budgets) == 0 || p.starting && !p.healthy {
		return ""
	}
	b := budgets[0]
	if len(budgets) > 1 {
		return fmt.Sprintf("both %s and %s select its pods, and Kubernetes evicts no pod that has two budgets", b.ref, budgets[1].ref)
	}
	if !p.isReady() {
		always := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if always || b.needed > 0 && b.ready() >= b.needed {
			return ""
		}
	}
	condition := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition)
	switch {
	case condition != nil && condition.Reason == policyv1.SyncFailedReason:
		return fmt.Sprintf("Kubernetes cannot evaluate %s (%s)", b.ref, words.OneLine(condition.Message))
	case b.ready() > b.needed:
		return ""
	case !p.isReady():
		return fmt.Sprintf("%s needs %s and has %d, so it protects a pod that is not ready too",
			b.ref, words.Count(b.needed, "ready pod"), b.ready())
	}
	return b.shortfall(b.ready()-1) + m.whyShort(b)
}

func (b *budget) shortfall(ready int) string {
	return fmt.Sprintf("%s needs %s, and %d would be left", b.ref, words.Count(b.needed, "ready pod"), ready)
}

// whyShort returns a clause about the budget's pods that cannot be scheduled, or "".
func (m *model) whyShort(b *budget) string {
	for _, p := range b.pods {
		if p.node == nil && p.evictedIn >= 0 && p.mayReturnTo == nil && !p.workload.isBare() {
			return " (" + m.whyPending(p) + ")"
		}
	}
	return ""
}
