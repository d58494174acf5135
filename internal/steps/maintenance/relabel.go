package maintenance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// drainingTaint stops pods that are evicted before a NoExecute taint from returning to the node.
// Unlike a cordon, it shows that dormer set it, so the next run removes it if this run is killed.
var drainingTaint = corev1.Taint{Key: "dormer.dev/draining", Effect: corev1.TaintEffectNoSchedule}

func isDraining(taint corev1.Taint) bool { return taint.MatchTaint(&drainingTaint) }

// UpdateMetadata adds the step that gives a node the file's labels and taints, since a kubelet sets them only when it registers.
// The step also removes those that dormer set and that are no longer in the file.
func UpdateMetadata(in steps.Input, p *plan.Plan, node *corev1.Node, desired NodeMetadata) {
	ref := cluster.Nodes.Named("", node.Name)
	action := relabel{snapshot: in.Snapshot, node: node, desired: desired, stale: StaleMetadata(in, node, desired)}
	updated := node.DeepCopy()
	action.applyTo(updated)
	if note := unknownLabels(node, desired); note != "" {
		p.Note(note)
	}
	p.Satisfied("node/" + node.Name)
	difference := plan.Change{Object: ref.String(), Before: action.describe(node), After: action.describe(updated)}
	if difference.Before == difference.After {
		return
	}
	step := &plan.Step{
		ID: "node/" + node.Name, Target: plan.Target{Object: ref}, Description: "Give " + node.Name + " its pool's labels and taints",
		Does: []impact.Operation{impact.Relabel{Node: updated}}, Changes: []plan.Change{difference},
		Access: ref.Access("get", "update"), Action: action,
	}
	if len(placement.NewNoExecute(node, updated)) > 0 {
		step.Reason = "A NoExecute taint evicts the pods that do not tolerate it, so dormer first moves them within their disruption budgets."
		step.Access = slices.Concat(step.Access, EvictionAccess(), cluster.RuntimeClasses.Named("", "").Access("list"))
	}
	p.Then(step)
}

type relabel struct {
	snapshot       *snapshot.Snapshot
	node           *corev1.Node
	desired, stale NodeMetadata
}

func (r relabel) applyTo(node *corev1.Node) {
	for key := range r.stale.Labels {
		delete(node.Labels, key)
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return r.stale.has(t) || isDraining(t) })
	for key, value := range r.desired.Labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	for _, taint := range r.desired.Taints {
		setTaint(node, taint)
	}
	r.desired.recordOn(node)
}

func setTaint(node *corev1.Node, taint corev1.Taint) {
	if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
		node.Spec.Taints[i].Value = taint.Value
	} else {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
}

// describe lists the node's labels and taints whose keys the step changes.
func (r relabel) describe(node *corev1.Node) (text string) {
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		_, desired := r.desired.Labels[key]
		if _, stale := r.stale.Labels[key]; desired || stale {
			text += fmt.Sprintf("label %s=%s\n", key, node.Labels[key])
		}
	}
	concerned := slices.Concat(r.desired.Taints, r.stale.Taints, []corev1.Taint{drainingTaint})
	for _, taint := range node.Spec.Taints {
		if slices.ContainsFunc(concerned, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			text += "taint " + taint.ToString() + "\n"
		}
	}
	return text
}

func (r relabel) Do(ctx context.Context, run *plan.Run) error {
	updated := r.node.DeepCopy()
	r.applyTo(updated)
	if evicting := placement.NewNoExecute(r.node, updated); len(evicting) > 0 {
		if err := r.evictBeforeTaint(ctx, run, evicting); err != nil {
			return err
		}
	}
	return ignoreNotFound(updateNode(ctx, run, r.node.Name, r.applyTo))
}

// evictBeforeTaint gradually evicts the pods that the taints would evict all at once.
// It skips workloads for which the plan has shown an outage.
func (r relabel) evictBeforeTaint(ctx context.Context, run *plan.Run, taints []corev1.Taint) error {
	classes, err := run.Client.NodeV1().RuntimeClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	mustGo := func(pod *corev1.Pod) bool {
		return !placement.Tolerates(pod.Spec.Tolerations, taints...) && run.Step.Impact.On(r.snapshot.OwnerOf(pod)).Outage == ""
	}
	// Their RuntimeClass has gained the toleration, so their replacements may come to this same node.
	mayReturn := func(pod *corev1.Pod) bool {
		class := lists.Find(classes.Items, func(c *nodev1.RuntimeClass) bool { return c.Name == ptr.Deref(pod.Spec.RuntimeClassName, "") })
		return class != nil && placement.Tolerates(placement.WithClass(&pod.Spec, class).Tolerations, taints...)
	}
	move := func(only func(*corev1.Pod) bool) error {
		evict := &eviction{snapshot: r.snapshot, node: r.node, only: only, consequence: "does not get its new taint"}
		return evict.Do(ctx, run)
	}
	if slices.ContainsFunc(r.node.Spec.Taints, isDraining) {
		if err := r.setDraining(ctx, run, false); err != nil {
			return err
		}
	}
	if err := move(func(pod *corev1.Pod) bool { return mustGo(pod) && mayReturn(pod) }); err != nil {
		return err
	}
	if err := r.setDraining(ctx, run, true); err != nil {
		return err
	}
	if err := move(mustGo); err != nil {
		ctx, cancel := cluster.CleanupContext(ctx)
		defer cancel()
		return errors.Join(err, r.setDraining(ctx, run, false))
	}
	return nil
}

func (r relabel) setDraining(ctx context.Context, run *plan.Run, on bool) error {
	return ignoreNotFound(updateNode(ctx, run, r.node.Name, func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isDraining)
		if on {
			setTaint(node, drainingTaint)
		}
	}))
}

func updateNode(ctx context.Context, run *plan.Run, name string, change func(*corev1.Node)) error {
	nodes := run.Client.CoreV1().Nodes()
	return cluster.RetryOnConflict(func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		change(node)
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
