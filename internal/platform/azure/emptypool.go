package azure

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// ifEmpty is what a change to a pool, or its end, means if the pool has no node. listed is the pool in the file, or only its name.
// What the pool was is read from its templates.
func (k *Cluster) ifEmpty(s *snapshot.Snapshot, listed config.Pool, after *config.Pool) []impact.Operation {
	live := groupOf(k.groups, k.Name, listed.Name)
	spec := live.Is.Spec.Template.Spec
	join, vm := named(k.joins, spec.Bootstrap.ConfigRef.Name), named(k.vmTemplates, spec.InfrastructureRef.Name)
	if live.Object == nil || len(k.nodesOf(s, listed.Name)) > 0 {
		return nil
	}
	before := listed
	if join.Object != nil {
		before = newWorkerClass("", vm.Is.Spec.Template.Spec.VMSize, join.Is.Spec.Template.Spec).shape(config.Pool{Name: listed.Name})
	}
	if _, inTopology := k.entryOf(listed.Name); inTopology {
		// There dormer sets the file's labels itself.
		before = withLabels(before, config.LabelPairs(listed.Labels))
	}
	// Only what the autoscaler is told gives the Windows release.
	told := withLabels(config.Pool{}, strings.Split(live.Meta.Annotations[labelsAnnotation], ","))
	release, _ := windows.ReleaseOf(told.Labels[corev1.LabelWindowsBuild])
	before.Windows = cmp.Or(release, listed.Windows)
	if before.Windows == 0 {
		return nil
	}
	return []impact.Operation{impact.EmptyPool{Before: &before, After: after}}
}

// shape gives the pool with the taints, labels and VM size that the class's nodes register with.
func (c workerClass) shape(pool config.Pool) config.Pool {
	pool.Taints, pool.Azure.VMSize = c.taints, c.vmSize
	return withLabels(pool, c.labels)
}

// withLabels adds labels that are written as KEY=VALUE, and leaves the pool's own map as it is.
func withLabels(pool config.Pool, pairs []string) config.Pool {
	labels := map[string]string{}
	for _, pair := range append(config.LabelPairs(pool.Labels), pairs...) {
		key, value, _ := strings.Cut(pair, "=")
		labels[key] = value
	}
	pool.Labels = labels
	return pool
}
