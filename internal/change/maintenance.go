package change

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

// upgradeAnnotation is on a Node from its cordon to the end of its upgrade, and says whose the cordon is.
// It is written with the cordon, so no kill can part the two.
const upgradeAnnotation = "dormer.dev/upgrading"

// restartAnnotation is beside upgradeAnnotation while only a node's settings are changing.
const restartAnnotation = "dormer.dev/restarting"

const (
	uncordonAfter = "uncordon-after"
	keepCordoned  = "keep-cordoned"
)

// IsUpgrading reports whether a node's upgrade was begun and not ended.
func IsUpgrading(node *corev1.Node) bool { return node.Annotations[upgradeAnnotation] != "" }

// IsRestarting reports whether the upgrade that was begun leaves the node's programs as they are.
func IsRestarting(node *corev1.Node) bool {
	return IsUpgrading(node) && node.Annotations[restartAnnotation] != ""
}

// UpgradeAccess is what a step needs that takes a node out and puts it back.
func (b Input) UpgradeAccess(node *corev1.Node) []cluster.Access {
	access := slices.Concat(cluster.Nodes.Named("", node.Name).Access("get", "update"), EvictionAccess())
	if !b.NoVerify {
		access = append(access, b.Prober.Access()...)
	}
	return access
}

// Maintenance is what TakeOut and PutBack do to the nodes in drained, while all those of batch are out.
func Maintenance(batch []*corev1.Node, drained ...*corev1.Node) []impact.Operation {
	returning := slices.DeleteFunc(slices.Clone(batch), func(node *corev1.Node) bool {
		return node.Spec.Unschedulable && node.Annotations[upgradeAnnotation] != uncordonAfter
	})
	return []impact.Operation{impact.Cordon(snapshot.Names(batch)), impact.Drain(snapshot.Names(drained)), impact.Uncordon(snapshot.Names(returning))}
}

// Batch picks the nodes to take out together after the plan's steps so far: the first of the waiting ones, and as many more as do no harm, up to most.
func (b Input) Batch(p *plan.Plan, waiting []*corev1.Node, most int) []*corev1.Node {
	for size := min(most, len(waiting)); size > 1; size /= 2 {
		batch := waiting[:size]
		suffers := func(w impact.Workload) bool { return w.Outage+w.Blocked != "" }
		if !slices.ContainsFunc(p.Forecast(b.Snapshot, Maintenance(batch, batch...)...), suffers) {
			return batch
		}
	}
	return waiting[:1]
}

// StartUpgrade cordons and drains a node for its upgrade.
func (b Input) StartUpgrade(ctx context.Context, run *plan.Run, name string) error {
	return b.takeOut(ctx, run, name, false)
}

// StartRestart is TakeOut for a change of the settings alone.
func (b Input) StartRestart(ctx context.Context, run *plan.Run, name string) error {
	return b.takeOut(ctx, run, name, true)
}

func (b Input) takeOut(ctx context.Context, run *plan.Run, name string, settingsOnly bool) error {
	var taken *corev1.Node
	err := UpdateNode(ctx, run, name, func(node *corev1.Node) {
		delete(node.Annotations, restartAnnotation)
		if settingsOnly {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, restartAnnotation, "true")
		}
		if !node.Spec.Unschedulable {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, upgradeAnnotation, uncordonAfter)
		} else if !IsUpgrading(node) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, upgradeAnnotation, keepCordoned)
		}
		cordoned(node)
		taken = node
	})
	if err != nil {
		return err
	}
	evict := &eviction{seen: b.Snapshot, node: taken, fate: "is not upgraded"}
	return evict.Do(ctx, run)
}

// FinishUpgrade undoes TakeOut, and leaves a cordon that was there before it. installed, unless empty, is recorded as the installedAnnotation.
func FinishUpgrade(ctx context.Context, run *plan.Run, name, installed string) error {
	return UpdateNode(ctx, run, name, func(node *corev1.Node) {
		if node.Annotations[upgradeAnnotation] == uncordonAfter {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, upgradeAnnotation)
		delete(node.Annotations, restartAnnotation)
		if installed != "" {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, InstalledAnnotation, installed)
		}
	})
}

// RecordInstalled sets a node's installedAnnotation.
func RecordInstalled(ctx context.Context, run *plan.Run, name, installed string) error {
	return UpdateNode(ctx, run, name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, InstalledAnnotation, installed)
	})
}
