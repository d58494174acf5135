package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/words"
)

// reportOldExport reports the workload's RuntimeClass, instead of the workload, if a tool applies that class from an outdated export
// that lacks a pool's taint. It returns nil if a new export would not help.
func (in *Input) reportOldExport(w *Subject, node *corev1.Node, taint corev1.Taint) *Finding {
	class, pool := in.ClassOf(w.Pod), node.Labels[config.PoolLabel]
	if class == nil || pool == "" || w.IsDaemon() {
		return nil
	}
	object := &cluster.Object{Ref: cluster.RuntimeClasses.Named("", class.Name), Meta: class.ObjectMeta}
	tool, adopted := object.AdoptedBy()
	setByHand := slices.ContainsFunc(in.Pools, func(p config.Pool) bool {
		return p.Name == pool && !slices.Contains(p.Taints, taint.ToString())
	})
	if !object.IsOwn() || !adopted || setByHand {
		return nil
	}
	message := fmt.Sprintf("It does not tolerate the taint %s of pool %s, so new pods of %s stay Pending.", taint.ToString(), pool, w.Ref)
	fix := fmt.Sprintf("%s applies this RuntimeClass from an export, which must include every taint of the pool. %s",
		words.Capital(tool.String()), tool.HowToRefresh())
	f := in.Report(object.Ref, &class.ObjectMeta, message, fix)
	f.Local = true
	return f
}
