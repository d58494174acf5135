package capi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	machineFinalizer = "machine." + coreGroup
	deleteAnnotation = coreGroup + "/delete-machine"
	preDrainHooks    = "pre-drain.delete.hook.machine." + coreGroup
)

// readMachines reads the changes that other clients have made to the Machines.
func (r *round) readMachines(ctx context.Context) error {
	stored, err := list[struct{}](ctx, r.api, machines)
	for _, m := range r.machines {
		if i := slices.IndexFunc(stored, func(o object[struct{}]) bool { return o.Name == m.name }); i >= 0 {
			m.annotations = stored[i].Annotations
			m.deleting = stored[i].DeletionTimestamp != nil
		}
	}
	return err
}

func (r *round) startDeleting(ctx context.Context, m *machine) error {
	if m.deleting {
		return nil
	}
	err := r.api.delete(ctx, machines, m.name)
	m.deleting = err == nil
	return err
}

// reconcileDeletions waits for the hooks and then drains. A Machine that never had a node skips both.
func (r *round) reconcileDeletions(ctx context.Context) (err error) {
	isHook := func(key string) bool { return strings.HasPrefix(key, preDrainHooks) }
	for _, m := range slices.Clone(r.machines) {
		if !m.deleting || m.hasNodeRef && slices.ContainsFunc(slices.Collect(maps.Keys(m.annotations)), isHook) {
			continue
		}
		drained, failed := r.drain(ctx, m)
		if drained {
			failed = r.deleteMachine(ctx, m)
		}
		err = errors.Join(err, failed)
	}
	return err
}

// drain evicts all pods at once, whatever their volumes, and has no timeout. Only a PodDisruptionBudget blocks it.
func (r *round) drain(ctx context.Context, m *machine) (drained bool, err error) {
	if !m.hasNodeRef || m.node == nil {
		return true, nil
	}
	client := r.site.ControlPlane.Client
	if !m.node.Spec.Unschedulable {
		_, err := client.CoreV1().Nodes().Patch(ctx, m.node.Name, types.MergePatchType,
			[]byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{})
		return false, err
	}
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + m.node.Name})
	if err != nil {
		return false, err
	}
	drained = true
	for _, pod := range pods.Items {
		owner, ending := metav1.GetControllerOf(&pod), pod.DeletionTimestamp != nil
		if owner != nil && owner.Kind == "DaemonSet" || pod.Annotations[corev1.MirrorPodAnnotationKey] != "" || ending && !m.ready {
			continue
		}
		drained = false
		if !ending {
			eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
			err = errors.Join(err, client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, eviction))
		}
	}
	return drained, err
}

// deleteMachine stops the VM, and deletes the node and its pods. When the Cluster is deleted, its Machines are not drained first.
func (r *round) deleteMachine(ctx context.Context, m *machine) error {
	m.stop()
	m.running.Wait()
	if m.vm != nil {
		core := r.site.ControlPlane.Client.CoreV1()
		if err := core.Nodes().Delete(ctx, m.vm.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		pods, err := core.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + m.vm.Name})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			_ = core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		}
	}
	if err := r.startDeleting(ctx, m); err != nil {
		return err
	}
	if err := r.api.merge(ctx, machines, `{"metadata": {"finalizers": null}}`, m.name); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	r.machines = slices.DeleteFunc(r.machines, func(other *machine) bool { return other == m })
	return nil
}
