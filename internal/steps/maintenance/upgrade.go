package maintenance

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const (
	uncordonAfter = "uncordon-after"
	keepCordoned  = "keep-cordoned"
)

// UpgradeAccess lists the permissions of a step that drains a node and uncordons it again.
func UpgradeAccess(in steps.Input, node *corev1.Node) []cluster.Access {
	access := slices.Concat(cluster.Nodes.Named("", node.Name).Access("get", "update"), EvictionAccess())
	if !in.NoVerify {
		access = append(access, in.Prober.Access()...)
	}
	return access
}

// UpgradeOperations lists what StartUpgrade and FinishUpgrade do to the nodes in drained, while all nodes in batch are cordoned.
func UpgradeOperations(batch []*corev1.Node, drained ...*corev1.Node) []impact.Operation {
	returning := lists.Where(batch, func(node *corev1.Node) bool {
		return !node.Spec.Unschedulable || node.Annotations[skew.UpgradeAnnotation] == uncordonAfter
	})
	return []impact.Operation{
		impact.Cordon(snapshot.Names(batch)), impact.Drain(snapshot.Names(drained)), impact.Uncordon(snapshot.Names(returning)),
	}
}

// Batch selects up to maxSize nodes to drain together, after the plan's steps so far.
// It takes the first waiting node, and as many more as cause no harm.
func Batch(in steps.Input, p *plan.Plan, waiting []*corev1.Node, maxSize int) []*corev1.Node {
	for size := min(maxSize, len(waiting)); size > 1; size /= 2 {
		batch := waiting[:size]
		isHarmed := func(w impact.Workload) bool { return w.Outage+w.Blocked != "" }
		if !slices.ContainsFunc(p.Forecast(in.Snapshot, UpgradeOperations(batch, batch...)...), isHarmed) {
			return batch
		}
	}
	return waiting[:1]
}

// StartUpgrade cordons and drains a node for its upgrade. settingsOnly is set if only the node's settings will change.
func StartUpgrade(ctx context.Context, run *plan.Run, in steps.Input, name string, settingsOnly bool) error {
	var cordonedNode *corev1.Node
	err := updateNode(ctx, run, name, func(node *corev1.Node) {
		delete(node.Annotations, skew.RestartAnnotation)
		if settingsOnly {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, skew.RestartAnnotation, "true")
		}
		if !node.Spec.Unschedulable {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, skew.UpgradeAnnotation, uncordonAfter)
		} else if !skew.IsUpgrading(node) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, skew.UpgradeAnnotation, keepCordoned)
		}
		cordon(node)
		cordonedNode = node
	})
	if err != nil {
		return err
	}
	evict := &eviction{snapshot: in.Snapshot, node: cordonedNode, consequence: "is not upgraded"}
	return evict.Do(ctx, run)
}

// FinishUpgrade uncordons the node, unless it was cordoned before the upgrade.
// If installed is not empty, it becomes the node's skew.InstalledAnnotation.
func FinishUpgrade(ctx context.Context, run *plan.Run, name, installed string) error {
	return updateNode(ctx, run, name, func(node *corev1.Node) {
		if node.Annotations[skew.UpgradeAnnotation] == uncordonAfter {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, skew.UpgradeAnnotation)
		delete(node.Annotations, skew.RestartAnnotation)
		if installed != "" {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, skew.InstalledAnnotation, installed)
		}
	})
}

// RecordInstalled sets a node's skew.InstalledAnnotation.
func RecordInstalled(ctx context.Context, run *plan.Run, name, installed string) error {
	return updateNode(ctx, run, name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, skew.InstalledAnnotation, installed)
	})
}
