package guard

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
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

func classesOf(in steps.Input) (classes []class) {
	for _, release := range windows.Releases {
		pools := lists.Where(in.Config.Pools, func(pool config.Pool) bool { return pool.Windows == release })
		if len(pools) == 0 {
			continue
		}
		taints := slices.Concat(lists.Map(pools, config.Pool.NodeTaints)...)
		for _, name := range in.Owners.ClassesOf(in.Snapshot, release) {
			classes = append(classes, class{name, release, taints, in.Snapshot.RuntimeClass(name)})
		}
	}
	return classes
}

func classStep(name string) string { return "runtimeclass/" + name }

// object returns the RuntimeClass for the given nodes. A taint that is no longer in the file stays tolerated while one of the nodes has it.
func (c class) object(in steps.Input, nodes []*corev1.Node) *cluster.Object {
	desired := placement.RuntimeClass(c.release, c.taints)
	desired.Name = c.name
	if c.live != nil && c.live.Scheduling != nil {
		needed := desired.Scheduling.Tolerations
		stillNeeded := slices.Clone(needed)
		for _, node := range nodes {
			if node.Labels[corev1.LabelWindowsBuild] == c.release.Build() {
				stillNeeded = append(stillNeeded, placement.Tolerate(node.Spec.Taints)...)
			}
		}
		// Existing tolerations keep their order, so that no step only reorders them.
		kept := lists.Where(c.live.Scheduling.Tolerations, func(t corev1.Toleration) bool { return slices.Contains(stillNeeded, t) })
		desired.Scheduling.Tolerations = slices.Concat(kept, lists.Without(needed, kept...))
	}
	return in.Owners.WithRecord(in.Snapshot, in.Config, cluster.Own(cluster.RuntimeClasses, desired), c.release)
}

func (c class) plan(in steps.Input, p *plan.Plan) {
	plain := c.release.RuntimeClass()
	desired := c.object(in, in.OwnNodes())
	p.Satisfied(classStep(plain))
	switch own := in.Snapshot.OwnObject(desired.Ref); {
	case c.live == nil:
	case own == nil && c.name == plain:
		p.Notef("%s was not created by dormer, so dormer does not change it. It should tolerate the pools' taints.", desired.Ref)
		return
	case own == nil || !in.Owners.Owns(own):
		p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this file.", desired.Ref), "Rename or delete it.")
		return
	default:
		refuseOldExport(p, own, desired, untolerated(c.live, c.taints))
	}
	step := &plan.Step{
		ID: classStep(c.name), Target: plan.Target{Object: desired.Ref}, Description: "Set up " + desired.Ref.String(),
		Reason: fmt.Sprintf("Pods that use this RuntimeClass select Windows Server %d nodes and tolerate the pools' taints.", c.release),
	}
	if !slices.Contains(in.Owners.ClassesOf(in.Snapshot, c.release), plain) {
		step.Reason += fmt.Sprintf(" Use it instead of %s, which does not belong to this file.", plain)
	}
	in.Ensure(p, step, desired)
}

// PruneRuntimeClasses ends a plan with steps that remove tolerations from RuntimeClasses, once no node has the taint any more.
func PruneRuntimeClasses(in steps.Input, p *plan.Plan) {
	before := in.OwnNodes()
	after := nodesAfter(p, before)
	for _, c := range classesOf(in) {
		id := classStep(c.name) + "/trim"
		during := c.object(in, before)
		trimmed := c.object(in, after)
		p.Satisfied(id)
		own := in.Snapshot.OwnObject(trimmed.Ref)
		if own == nil || during.HasContentOf(trimmed) {
			continue
		}
		if _, adopted := own.AdoptedBy(); adopted {
			// Once the nodes have changed, the next plan asks for a new export.
			continue
		}
		step := &plan.Step{
			ID: id, Target: plan.Target{Object: trimmed.Ref}, Description: "Remove unused tolerations from " + trimmed.Ref.String(),
			Reason: "Their taints are no longer in the file, and no node has them after the steps above.",
		}
		// An export is applied before those steps, so it keeps the tolerations.
		exported := p.Objects
		in.Ensure(p, step, trimmed)
		p.Objects = exported
		if len(step.Changes) > 0 {
			step.Changes[0].Before = cluster.YAML(during.JSON)
		}
	}
}

// nodesAfter returns the nodes as they will be after the plan's steps.
func nodesAfter(p *plan.Plan, nodes []*corev1.Node) []*corev1.Node {
	byName := map[string]*corev1.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	for _, operation := range p.Operations() {
		switch operation := operation.(type) {
		case impact.Relabel:
			byName[operation.Node.Name] = operation.Node
		case impact.RemoveNodes:
			for _, node := range operation {
				delete(byName, node.Name)
			}
		}
	}
	return slices.Collect(maps.Values(byName))
}

// refuseOldExport blocks the plan if a tool applies the RuntimeClass from an export, and continuing without a new export would cause harm.
func refuseOldExport(p *plan.Plan, live, desired *cluster.Object, untolerated []string) {
	tool, adopted := live.AdoptedBy()
	if !adopted {
		return
	}
	var problem string
	switch pools := ownership.UnrecordedPools(live, desired); {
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
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !placement.Tolerates(tolerations, taint) {
			names = lists.AppendNew(names, taint.ToString())
		}
	}
	return names
}
