package guard

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// bullet starts an item of a list in a refusal.
const bullet = "\n  - "

// String names the workload, and says which tool manages it and why it needs a decision.
func (w unpinned) String() string {
	text := w.Ref.String()
	if owner, managed := (&cluster.Object{Meta: *w.Meta}).ManagingTool(); managed {
		text += " (managed by " + owner.String() + ")"
	}
	if w.byOldPods {
		text += " (only its pods from an earlier template)"
	}
	if w.uncertainty != "" {
		text += " needs a decision: " + w.uncertainty
	}
	return text
}

func names(workloads []*unpinned) string {
	return words.List(lists.Map(workloads, func(w *unpinned) string { return w.Ref.String() }))
}

// noteUnpinned notes the workloads that can already be scheduled on Windows, whatever the plan does.
func noteUnpinned(p *plan.Plan, workloads []*unpinned) {
	var linux []*unpinned
	for _, w := range workloads {
		switch {
		case w.blocker != nil:
			p.Note(w.blocker.Problem + " dormer adds no node until it is pinned.\n" + w.blocker.Fix)
		case w.uncertainty != "":
			p.Notef("%s. It could be scheduled on Windows, and dormer adds no node until you decide. %s", w, placement.HowToDecide)
		default:
			linux = append(linux, w)
		}
	}
	if len(linux) > 0 {
		p.Notef("%s could be scheduled on Windows, and dormer adds no node until that is fixed. "+
			"`dormer pin` adds the nodeSelector %s: linux in manifests and charts.", names(linux), corev1.LabelOSStable)
	}
}

// refusal lists every workload, and then the fixes, easiest first.
func refusal(in steps.Input, exposures []exposure, workloads []*unpinned) (problem, fix string) {
	var pools, remedies []string
	for _, e := range exposures {
		pools = append(pools, "pool "+e.pool.Name)
		if advice := e.taintAdvice(in); advice != "" {
			remedies = append(remedies, advice)
		}
	}
	problem = fmt.Sprintf("%s could be scheduled on the Windows nodes of %s, where a Linux pod cannot start:",
		words.Count(len(workloads), "workload"), words.List(pools))
	for _, w := range workloads {
		problem += bullet + w.String()
	}
	has := func(test func(w *unpinned) bool) bool { return slices.ContainsFunc(workloads, test) }
	if has(func(w *unpinned) bool { return w.uncertainty == "" && !w.byOldPods }) {
		pin := "Give each Linux workload the nodeSelector " + corev1.LabelOSStable + ": linux at its source, and deploy it. " +
			"`dormer pin --write FOLDER` does that for manifests, and `dormer pin --chart CHART` for a chart."
		if has(func(w *unpinned) bool { return w.Ref.Type == cluster.Jobs || w.Ref.Type == cluster.Pods }) {
			pin += " A Job or a Pod cannot be edited, so create it again, or wait until it has finished."
		}
		remedies = append(remedies, pin)
	}
	if has(func(w *unpinned) bool { return w.byOldPods }) {
		remedies = append(remedies, "For pods from an earlier template, let the rollout or the Job finish, or delete those that are Pending.")
	}
	if has(func(w *unpinned) bool { return w.uncertainty != "" }) {
		remedies = append(remedies, "dormer does not guess the operating system of a workload that needs a decision. "+placement.HowToDecide)
	}
	isDNS := func(w *unpinned) bool { return isClusterDNS(in.Snapshot, w.Workload) }
	if example := lists.First(workloads, func(w *unpinned) bool { return !isDNS(w) }); example != nil {
		remedies = append(remedies, leaveAloneAdvice(in.Config, example.Ref))
	}
	if has(isDNS) {
		remedies = append(remedies, "CoreDNS does not run on Windows, so leaveAlone does not cover it.")
	}
	return problem, strings.Join(remedies, "\n")
}

// taintAdvice recommends the default taint. It returns "" unless that taint would keep some of the workloads off the pool.
func (e exposure) taintAdvice(in steps.Input) string {
	taint := config.Pool{Taints: []string{config.DefaultTaint}}.NodeTaints()[0]
	tainted := e.pool
	if slices.ContainsFunc(e.pool.NodeTaints(), func(other corev1.Taint) bool { return other.MatchTaint(&taint) }) {
		return ""
	}
	tainted.Taints = append(slices.Clone(e.pool.Taints), config.DefaultTaint)
	nodes := placement.FutureNodes(in.Snapshot, tainted)
	stopped := lists.Where(e.workloads, func(w *unpinned) bool { return !w.canScheduleOn(in.Snapshot, nodes) })
	if len(stopped) == 0 {
		return ""
	}
	effect := "A taint keeps " + names(stopped) + " off"
	if len(stopped) == len(e.workloads) && len(stopped) > 1 {
		effect = "A taint keeps all of them off"
	}
	how := fmt.Sprintf("Give the pool this line:\n  taints: [%s]", strings.Join(tainted.Taints, ", "))
	switch in.Config.Origin {
	case config.EksctlFlags:
		how = "Add this flag:\n  --node-taints=" + strings.Join(tainted.Taints, ",")
	case config.EksctlFile:
		var all []string
		for _, one := range tainted.NodeTaints() {
			all = append(all, fmt.Sprintf("{key: %q, value: %q, effect: %s}", one.Key, one.Value, one.Effect))
		}
		how = "Give the group in the ClusterConfig this line:\n  taints: [" + strings.Join(all, ", ") + "]"
	}
	return fmt.Sprintf("%s pool %s. Windows pods then need its toleration, which the RuntimeClass %s or `dormer pin` adds. %s",
		effect, e.pool.Name, in.Owners.ClassesOf(in.Snapshot, e.pool.Windows)[0], how)
}

func leaveAloneAdvice(c *config.Config, example cluster.Ref) string {
	entries := append(slices.Clone(c.LeaveAlone), example.Type.Kind+"/"+example.Key())
	how := "list it under leaveAlone, where namespace/* covers a namespace:\n  leaveAlone: [" + strings.Join(entries, ", ") + "]"
	switch c.Origin {
	case config.EksctlFlags:
		how = "name it in this flag, where namespace/* covers a namespace:\n  --leave-alone=" + words.Shell(strings.Join(entries, ","))
	case config.EksctlFile:
		how = fmt.Sprintf("name it under the ClusterConfig's metadata, where namespace/* covers a namespace:\n  annotations: {%s: %q}",
			placement.LeaveAloneAnnotation, strings.Join(entries, ","))
	}
	return "If a workload runs on Windows too, or you accept that its pods can fail there, " + how
}
