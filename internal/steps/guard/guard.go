// Package guard keeps Linux workloads off Windows nodes, and lets Windows workloads be scheduled on them.
package guard

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const pinStep plan.StepKind = "pin"

var podSpecPath = []string{"spec", "template", "spec"}

// Plan adds the pins, one after another, and then the RuntimeClasses and the admission warning.
// RefuseUnpinned handles the workloads that Plan does not pin.
func Plan(in steps.Input, p *plan.Plan) {
	s := in.Snapshot
	finder := newUnpinnedFinder(in)
	pools := in.TargetNodes()
	var pins []*plan.Step
	for i := range s.DaemonSets {
		set := &s.DaemonSets[i]
		workload := snapshot.DaemonSetWorkload(set)
		id := pinStep.ID(workload.Ref.Key())
		edit, recorded := in.Ledger.EditOf(id)
		p.Satisfied(id)
		switch found := finder.check(workload); {
		case set.DeletionTimestamp != nil || placement.IsListed(in.Config.LeaveAlone, workload.Ref):
		case found != nil && found.isPinnable():
			pins = append(pins, pin(in, p, id, set, found.pin))
		case found != nil && found.blocker != nil && found.blocker.Owned:
			p.Patches = append(p.Patches, plan.Patch{Edit: found.pin, Instructions: found.blocker.Fix, Owned: true})
		case recorded && in.Ledger.IsUnfinished(id) && edit.IsAppliedTo(cluster.Wrap(cluster.DaemonSets, set)):
			step := &plan.Step{
				ID: id, Description: "Finish pinning " + workload.Ref.String() + " to Linux", Reason: "An earlier run was interrupted.",
			}
			p.Then(withPatch(in, step, set, steps.ReversiblePatch{Entry: id, Edit: &edit, Resumed: true}))
			pins = append(pins, step)
		}
		if taint := placement.LockedOutBy(s, workload, pools); taint != nil {
			p.Notef("%s is meant for Windows, but does not tolerate the taint %s. It will not run on the pools' nodes until it does.",
				workload.Ref, taint.ToString())
		}
	}
	watchPins(s, pins, finder.nodes)
	for _, c := range classesOf(in) {
		c.plan(in, p)
	}
	planAdmissionPolicy(in, p)
}

// pinOf returns the edit that pins a DaemonSet. The blocker is nil unless apply cannot make the edit.
func pinOf(s *snapshot.Snapshot, set *appsv1.DaemonSet) (cluster.Edit, *plan.Blocker) {
	object := cluster.Wrap(cluster.DaemonSets, set)
	if nodes := unlabelledNodes(s, snapshot.DaemonSetWorkload(set)); len(nodes) > 0 {
		label := corev1.LabelOSStable + "=linux"
		return cluster.Edit{}, &plan.Blocker{
			Problem: fmt.Sprintf("Pinning %s would remove it from the nodes that lack the label %s: %s.", object.Ref, label, words.List(nodes)),
			Fix: "If they run Linux: kubectl label nodes " + strings.Join(nodes, " ") + " " + label + " --overwrite\n" +
				"Otherwise keep it off Windows at its source.",
		}
	}
	var edits []cluster.Edit
	for _, way := range placement.LinuxPins(&set.Spec.Template.Spec) {
		edit := cluster.NewEdit(object, slices.Concat(podSpecPath, way.Path), way.Value)
		if _, owned := object.FieldOwner(edit.Path); !owned {
			return edit, nil
		}
		edits = append(edits, edit)
	}
	owner, managed := object.ManagingTool()
	if !managed {
		owner, _ = object.FieldOwner(edits[0].Path)
	}
	return edits[0], &plan.Blocker{
		Problem: fmt.Sprintf("%s would be scheduled on Windows, and %s owns the fields that could prevent that.", object.Ref, owner),
		Fix: fmt.Sprintf("Add %s: linux to its pods' nodeSelector there. If it does run on Windows, list %s under leaveAlone.\n%s",
			corev1.LabelOSStable, object.Ref.Key(), owner.HowToPin()),
		Owned: true,
	}
}

func pin(in steps.Input, p *plan.Plan, id string, set *appsv1.DaemonSet, edit cluster.Edit) *plan.Step {
	object := cluster.Wrap(cluster.DaemonSets, set)
	step := &plan.Step{
		ID: id, Description: "Pin " + object.Ref.String() + " to Linux",
		Reason: "It selects no operating system, and no taint keeps it off the pools, so it would start on Windows and fail there.",
	}
	p.Then(withPatch(in, step, set, steps.ReversiblePatch{Entry: id, Edit: &edit}))
	if owner, managed := object.ManagingTool(); managed {
		step.Reason += fmt.Sprintf(" It is managed by %s: %s.\n%s", owner, owner.WhenItReverts(), owner.HowToPin())
	}
	p.Patches = append(p.Patches, plan.Patch{Edit: edit, Instructions: "This patch keeps the DaemonSet off Windows. " + step.Reason})
	return step
}

// unlabelledNodes names the nodes on which a DaemonSet can run now, but which its pin would not select.
func unlabelledNodes(s *snapshot.Snapshot, w snapshot.Workload) []string {
	var names []string
	fits := placement.Schedulable(s, w)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		if snapshot.OS(node) != corev1.Windows && node.Labels[corev1.LabelOSStable] != string(corev1.Linux) && fits(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

// Restore adds the steps that remove the pins, newest first.
func Restore(in steps.Input, p *plan.Plan) {
	for _, entry := range slices.Backward(in.Ledger.Entries) {
		ref := entry.Edit.Object
		if entry.Step != pinStep.ID(ref.Key()) {
			continue
		}
		step := &plan.Step{
			ID: steps.RestoreStep.ID(entry.Step), Target: plan.Target{Object: ref}, Description: "Remove the pin from " + ref.String(),
		}
		patch := steps.ReversiblePatch{Entry: entry.Step, Edit: &entry.Edit, Reverse: true, Resumed: in.Ledger.IsUnfinished(entry.Step)}
		set := in.Snapshot.DaemonSet(ref.Namespace, ref.Name)
		if set != nil && (patch.Resumed || entry.Edit.IsOwnedIn(cluster.Wrap(cluster.DaemonSets, set))) {
			p.Then(withPatch(in, step, set, patch))
			continue
		}
		step.Description = "Forget the pin of " + ref.String()
		step.Reason = "dormer no longer owns the field, so it does not change it."
		step.Impact.Effect = plan.Deletes
		step.Access = ref.Access("get", "patch")
		step.Action = patch
		p.Then(step)
	}
}
