package capi

import (
	"context"
	"errors"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// isSynced reports whether Cluster API copies a Machine's label to its node.
func isSynced(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	within := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
	return domain == "node-role.kubernetes.io" || within("node-restriction.kubernetes.io") || within("node."+coreGroup)
}

// syncLabels gives the labels of a MachineDeployment's template to its nodes, without replacing a Machine.
// A node gets them only once its Machine has found it by its providerID.
func (r *round) syncLabels(ctx context.Context, targets []*machine, labels map[string]string) (err error) {
	synced := maps.Clone(labels)
	maps.DeleteFunc(synced, func(key, _ string) bool { return !isSynced(key) })
	patch := `{"metadata": {"labels": ` + encode(synced) + `}}`
	for _, m := range targets {
		if !m.hasNodeRef || len(synced) == 0 {
			continue
		}
		err = errors.Join(err, r.once("labels"+m.name, patch, func() error {
			_, err := r.site.ControlPlane.Client.CoreV1().Nodes().Patch(ctx, m.vm.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		}))
	}
	return err
}
