package guard

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// class is one of the file's RuntimeClasses. It tolerates the taints of the file's pools of its release, and no other file's.
type class struct {
	name    string
	release windows.Release
	taints  []corev1.Taint
	// live is nil until the class exists.
	live *nodev1.RuntimeClass
}

func classesOf(b steps.Input) (classes []class) {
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
		for _, name := range b.Owners.ClassesOf(release) {
			classes = append(classes, class{name, release, taints, b.Snapshot.RuntimeClass(name)})
		}
	}
	return classes
}

func classStep(name string) string { return "runtimeclass/" + name }

// object is the class while the nodes are as given. A taint that has left the file stays tolerated for as long as one of them has it.
func (c class) object(b steps.Input, nodes []*corev1.Node) *cluster.Object {
	wanted := placement.RuntimeClass(c.release, c.taints)
	wanted.Name = c.name
	if c.live != nil && c.live.Scheduling != nil {
		needed := wanted.Scheduling.Tolerations
		carried := slices.Clone(needed)
		for _, node := range nodes {
			if node.Labels[corev1.LabelWindowsBuild] == c.release.Build() {
				carried = append(carried, placement.Tolerate(node.Spec.Taints)...)
			}
		}
		// Those that stay keep their order, so that no step merely reorders them.
		kept := slices.DeleteFunc(slices.Clone(c.live.Scheduling.Tolerations), func(t corev1.Toleration) bool { return !slices.Contains(carried, t) })
		added := slices.DeleteFunc(needed, func(t corev1.Toleration) bool { return slices.Contains(kept, t) })
		wanted.Scheduling.Tolerations = slices.Concat(kept, added)
	}
	return b.Owners.WithRecord(cluster.Own(cluster.RuntimeClasses, wanted), c.release)
}

func runtimeClasses(b steps.Input, p *plan.Plan) {
	for _, c := range classesOf(b) {
		c.plan(b, p)
	}
}

func (c class) plan(b steps.Input, p *plan.Plan) {
	plain, wanted := c.release.RuntimeClass(), c.object(b, b.OwnNodes())
	p.Satisfied(classStep(plain))
	switch own := b.Snapshot.OwnObject(wanted.Ref); {
	case c.live == nil:
	case own == nil && c.name == plain:
		p.Note(fmt.Sprintf("%s is not dormer's, and is left as it is. It should tolerate the pools' taints.", wanted.Ref))
		return
	case own == nil || !b.Owners.Owns(own):
		p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this file.", wanted.Ref), "Rename or delete it.")
		return
	default:
		refuseOldExport(p, own, wanted, untolerated(c.live, c.taints))
	}
	step := &plan.Step{
		ID: classStep(c.name), Target: plan.Target{Object: wanted.Ref}, Description: "Set up " + wanted.Ref.String(),
		Reason: fmt.Sprintf("Pods that use this RuntimeClass select Windows Server %d nodes and tolerate the pools' taints.", c.release),
	}
	if !slices.Contains(b.Owners.ClassesOf(c.release), plain) {
		step.Reason += fmt.Sprintf(" Name it in place of %s, which is not this file's.", plain)
	}
	b.Ensure(p, step, wanted)
}

// PruneRuntimeClasses ends a plan with the steps that take a toleration out of a RuntimeClass, once the plan has left no node with that taint.
func PruneRuntimeClasses(b steps.Input, p *plan.Plan) {
	before := b.OwnNodes()
	after := nodesAfter(p, before)
	for _, c := range classesOf(b) {
		id, during, trimmed := classStep(c.name)+"/trim", c.object(b, before), c.object(b, after)
		p.Satisfied(id)
		own := b.Snapshot.OwnObject(trimmed.Ref)
		if own == nil || during.HasContentOf(trimmed) {
			continue
		}
		if _, taken := own.AdoptedBy(); taken {
			// Once the nodes have changed, the next plan asks for a new export.
			continue
		}
		step := &plan.Step{
			ID: id, Target: plan.Target{Object: trimmed.Ref}, Description: "Take the tolerations that no node needs out of " + trimmed.Ref.String(),
			Reason: "Their taints have left the file, and the steps above leave no node with them.",
		}
		// An export is applied before those steps, so it keeps the tolerations.
		exported := p.Objects
		b.Ensure(p, step, trimmed)
		p.Objects = exported
		if len(step.Changes) > 0 {
			step.Changes[0].Before = cluster.YAML(during.JSON)
		}
	}
}

// nodesAfter is what the plan's steps leave of the nodes.
func nodesAfter(p *plan.Plan, nodes []*corev1.Node) []*corev1.Node {
	byName := map[string]*corev1.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	for _, step := range p.Steps {
		for _, operation := range step.Does {
			switch operation := operation.(type) {
			case impact.Relabel:
				byName[operation.Node.Name] = operation.Node
			case impact.RemoveNodes:
				for _, node := range operation {
					delete(byName, node.Name)
				}
			}
		}
	}
	return slices.Collect(maps.Values(byName))
}

// refuseOldExport blocks the plan where a tool applies the class from an export, and going on without a new one would do harm.
func refuseOldExport(p *plan.Plan, live, wanted *cluster.Object, untolerated []string) {
	tool, taken := live.AdoptedBy()
	if !taken {
		return
	}
	var problem string
	switch pools := ownership.UnrecordedPools(live, wanted); {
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
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !placement.Tolerates(tolerations, taint) && !slices.Contains(names, taint.ToString()) {
			names = append(names, taint.ToString())
		}
	}
	return names
}
