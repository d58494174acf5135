package snapshot

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// readHelmExports adds to Own the exported objects that Helm installed and relabelled.
// All that Helm installed can be a lot to list, so it is read only where a RuntimeClass or a DaemonSet shows such an export.
func (s *Snapshot) readHelmExports(ctx context.Context, client *cluster.Client) error {
	relabelled := func(meta metav1.ObjectMeta) bool {
		return (&cluster.Object{Meta: meta}).IsOwn() && meta.Labels[cluster.ManagedByLabel] != cluster.Manager
	}
	if !slices.ContainsFunc(s.RuntimeClasses, func(class nodev1.RuntimeClass) bool { return relabelled(class.ObjectMeta) }) &&
		!slices.ContainsFunc(s.DaemonSets, func(set appsv1.DaemonSet) bool { return relabelled(set.ObjectMeta) }) {
		return nil
	}
	for _, kind := range OwnKinds {
		objects, err := client.List(ctx, kind.Named("", ""), cluster.HelmSelector)
		// Read has recorded the kinds that the user may not list.
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		s.Own = append(s.Own, slices.DeleteFunc(objects, func(o *cluster.Object) bool { return !o.IsOwn() })...)
	}
	return nil
}
