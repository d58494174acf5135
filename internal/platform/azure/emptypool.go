package azure

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// emptyPoolImpact returns the impact of changing or removing a pool that has no node. after is nil for a removal.
// listed is the pool in the configuration, or only its name. The pool's current settings are read from its templates.
func (c *Cluster) emptyPoolImpact(s *snapshot.Snapshot, listed config.Pool, after *config.Pool) []impact.Operation {
	live := c.deploymentOf(listed.Name)
	spec := live.Is.Spec.Template.Spec
	bootstrap := findByName(c.bootstrapTemplates, spec.Bootstrap.ConfigRef.Name)
	if live.Object == nil || len(c.nodesOf(s, listed.Name)) > 0 {
		return nil
	}
	before := listed
	if bootstrap.Object != nil {
		before = newWorkerClass("", c.vmOf(spec).VMSize, bootstrap.Is.Spec.Template.Spec).applyTo(config.Pool{Name: listed.Name})
	}
	if _, inTopology := c.entryOf(listed.Name); inTopology {
		// In a topology, dormer adds the configured labels to the nodes itself, so the templates do not have them.
		before.Labels = labels.Merge(before.Labels, listed.Labels)
	}
	// Only the autoscaler's annotation records the Windows release.
	annotated := parsePairs(live.Meta.Annotations[labelsAnnotation])
	release, _ := windows.ReleaseOf(annotated[corev1.LabelWindowsBuild])
	before.Windows = cmp.Or(release, listed.Windows)
	if before.Windows == 0 {
		return nil
	}
	return []impact.Operation{impact.EmptyPool{Before: &before, After: after}}
}

// applyTo returns the pool with the taints, labels and VM size that the class's nodes register with.
func (c workerClass) applyTo(pool config.Pool) config.Pool {
	pool.Taints, pool.Azure.VMSize = c.taints, c.vmSize
	pool.Labels = labels.Merge(pool.Labels, c.labels)
	return pool
}
