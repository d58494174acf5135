package guard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// runtimeClasses adds a class for each release, which tolerates the taints of the file's pools and no other file's.
func runtimeClasses(b change.Basis, p *plan.Plan) {
	for _, release := range windows.Releases {
		var taints []corev1.Taint
		used := false
		for _, pool := range b.Config.Pools {
			if pool.Windows == release {
				used, taints = true, append(taints, pool.NodeTaints()...)
			}
		}
		if !used {
			continue
		}
		p.Satisfied(classStep(release.RuntimeClass()))
		for _, name := range b.ClassesOf(release) {
			runtimeClass(b, p, name, release, taints)
		}
	}
}

func classStep(name string) string { return "runtimeclass/" + name }

func runtimeClass(b change.Basis, p *plan.Plan, name string, release windows.Release, taints []corev1.Taint) {
	live := b.Snapshot.RuntimeClass(name)
	wanted := placement.RuntimeClass(release, slices.Concat(taints, stillTolerated(b, live, release)))
	wanted.Name = name
	class := b.Recorded(cluster.Own(cluster.RuntimeClasses, wanted), release)
	switch own := b.Snapshot.OwnObject(class.Ref); {
	case live == nil:
	case own == nil && name == release.RuntimeClass():
		p.Note(fmt.Sprintf("%s is not dormer's, and is left as it is. It should tolerate the pools' taints.", class.Ref))
		return
	case own == nil || !b.Owners.Owns(own):
		p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this file.", class.Ref), "Rename or delete it.")
		return
	default:
		refuseOldExport(p, own, class, untolerated(live, taints))
	}
	step := &plan.Step{
		ID: classStep(name), Description: "Set up " + class.Ref.String(),
		Reason: fmt.Sprintf("Pods that use this RuntimeClass select Windows Server %d nodes and tolerate the pools' taints.", release),
	}
	if !slices.Contains(b.ClassesOf(release), release.RuntimeClass()) {
		step.Reason += fmt.Sprintf(" Name it in place of %s, which is not this file's.", release.RuntimeClass())
	}
	b.Ensure(p, step, class)
}

// refuseOldExport blocks the plan where a tool applies the class from an export, and going on without a new one would do harm.
func refuseOldExport(p *plan.Plan, live, wanted *cluster.Object, untolerated []string) {
	tool, taken := live.TakenOver()
	if !taken {
		return
	}
	var problem string
	switch pools := change.Unrecorded(live, wanted); {
	case len(untolerated) > 0:
		problem = fmt.Sprintf("It does not tolerate %s, so new pods that use it would stay Pending.", words.List(untolerated))
	case len(pools) > 0:
		problem = fmt.Sprintf("It does not record %s as this file's, so another file could remove those nodes.", words.List(pools))
	default:
		return
	}
	p.Blockers = append(p.Blockers, plan.Blocker{
		Problem: fmt.Sprintf("%s is managed by %s, which would undo a change. %s", live.Ref, tool, problem),
		Fix:     tool.HowToRefresh() + " Then run this command again.", Owned: true,
	})
}

// untolerated lists the taints that would keep the class's pods off a node.
func untolerated(class *nodev1.RuntimeClass, taints []corev1.Taint) (names []string) {
	var tolerations []corev1.Toleration
	if class.Scheduling != nil {
		tolerations = class.Scheduling.Tolerations
	}
	for _, taint := range taints {
		tolerated := scheduling.TolerationsTolerateTaint(klog.Background(), tolerations, &taint, true)
		if !tolerated && taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.Contains(names, taint.ToString()) {
			names = append(names, taint.ToString())
		}
	}
	return names
}

// stillTolerated lists the taints that the class tolerates and the file's nodes carry.
// A taint that leaves the file stays on the nodes, so its toleration must too.
func stillTolerated(b change.Basis, class *nodev1.RuntimeClass, release windows.Release) []corev1.Taint {
	if class == nil || class.Scheduling == nil {
		return nil
	}
	var taints []corev1.Taint
	nodes := b.OwnNodes()
	for _, toleration := range class.Scheduling.Tolerations {
		for _, node := range nodes {
			if i := slices.Index(placement.Tolerate(node.Spec.Taints), toleration); i >= 0 && node.Labels[corev1.LabelWindowsBuild] == release.Build() {
				taints = append(taints, node.Spec.Taints[i])
			}
		}
	}
	return taints
}
