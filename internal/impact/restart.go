package impact

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Restart replaces the pods of a DaemonSet according to its update strategy. The DaemonSet controller ignores disruption budgets.
type Restart struct {
	DaemonSet cluster.Ref
	// Only, if set, is the only OS on which the new pods run.
	Only corev1.OSName
	// Together deletes all pods at once, whatever the strategy.
	Together bool
	// Interrupts, if set, says what stops for other workloads meanwhile. That is an outage, however many pods stay ready.
	Interrupts string
	// PodNetworkOutage, if set, says what a node's pods on the pod network lose while its pod restarts. That is an outage if there are any.
	PodNetworkOutage string
	// Rolling is set if the step itself turns the strategy OnDelete into a rolling update.
	Rolling bool
}

func (r Restart) apply(m *model) {
	w := m.workloadOf(r.DaemonSet)
	set := m.s.DaemonSet(r.DaemonSet.Namespace, r.DaemonSet.Name)
	if r.Interrupts != "" {
		m.effectOn(w).Outage = r.Interrupts
	}
	if set == nil || len(w.pods) == 0 || set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && !r.Together && !r.Rolling {
		return
	}
	effect := m.effectOn(w)
	budgets := m.budgetsOf(w.pods[0])
	if r.PodNetworkOutage != "" {
		if affected := podNetworkWorkloadsBeside(w); len(affected) > 0 {
			effect.Outage = r.PodNetworkOutage + ", which affects " + words.List(affected)
		}
	}
	for _, p := range slices.Clone(w.pods) {
		if p.node == nil {
			continue
		}
		onOtherOS := r.Only != "" && snapshot.OS(p.node.Node) != r.Only
		if !onOtherOS {
			effect.Pods++
		}
		// A NoSchedule taint that was added after a pod started lets the pod keep running, but blocks its replacement.
		taint := m.fit(p, p.node.Node).Taint
		if taint != nil && p.isReady() && !w.own {
			effect.Stranded = fmt.Sprintf("its pod on %s would not come back, since it does not tolerate the taint %s",
				p.node.Name, taint.ToString())
		}
		if onOtherOS || taint != nil && !w.own {
			forget(p)
		}
	}
	atOnce := len(w.pods)
	if !r.Together {
		atOnce = maxUnavailable(set, len(w.pods))
	}
	// Pods that are not ready count towards maxUnavailable.
	effect.ReadyAtWorst = min(effect.ReadyAtWorst, w.ready(), max(len(w.pods)-atOnce, 0))
	if effect.ReadyAtWorst < effect.Ready {
		effect.Outage = cmp.Or(effect.Outage, r.outage(w, effect, budgets, atOnce))
	}
}

// podNetworkWorkloadsBeside names the workloads that use the pod network on the nodes where the DaemonSet runs.
func podNetworkWorkloadsBeside(daemon *workload) []string {
	var names []string
	for _, own := range daemon.pods {
		if own.node == nil || own.node.down {
			continue
		}
		for _, p := range own.node.pods {
			if !p.HostNetwork && p.workload != daemon {
				names = append(names, p.workload.ref.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r Restart) outage(w *workload, effect *Workload, budgets []*budget, atOnce int) string {
	pace := "its update strategy restarts " + words.Count(min(atOnce, effect.Pods), "pod") + " at once"
	if effect.ReadyAtWorst == 0 && (effect.Pods > 1 || len(w.pods) == 0 || len(budgets) > 0) {
		return "it would have no ready pod, since " + pace
	}
	for _, b := range budgets {
		if left := b.ready() - (w.ready() - effect.ReadyAtWorst); left < b.needed {
			return b.shortfall(left) + ", since " + pace
		}
	}
	return ""
}

// maxUnavailable is 0 where the new pod starts beside the old one.
func maxUnavailable(set *appsv1.DaemonSet, pods int) int {
	rolling := cmp.Or(set.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
	if scaledValue(rolling.MaxSurge, pods) > 0 {
		return 0
	}
	return max(scaledValue(rolling.MaxUnavailable, pods), 1)
}
