package capi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// OutdatedTaint marks the nodes that a rollout will replace.
const OutdatedTaint = "node." + coreGroup + "/outdated-revision"

func (r *round) reconcileDeployments(ctx context.Context) error {
	groups, err := list[deploymentSpec](ctx, r.api, deployments)
	if err != nil {
		return err
	}
	// The Machines are read after the MachineDeployments. An annotation that was set before a scale-down is then seen with it.
	if err := r.readMachines(ctx); err != nil {
		return err
	}
	groups = slices.DeleteFunc(groups, func(group object[deploymentSpec]) bool { return group.Spec.ClusterName != r.cluster.Name })
	for _, m := range slices.Clone(r.machines) {
		if m.group != "" && !slices.ContainsFunc(groups, func(group object[deploymentSpec]) bool { return group.Name == m.group }) {
			err = errors.Join(err, r.startDeleting(ctx, m))
		}
	}
	for _, group := range groups {
		rolloutErr := r.rollOut(ctx, group)
		all, current, ready := r.machinesOf(group)
		err = errors.Join(err, r.syncLabels(ctx, all, group.Spec.Template.Metadata.Labels), r.taintOutdated(ctx, all, current))
		const format = `"observedGeneration": %d, "replicas": %d, %q: %d, "readyReplicas": %d, "conditions": [%s]`
		status := fmt.Sprintf(format, group.Generation, len(all), r.api.pick("updatedReplicas", "upToDateReplicas"), len(current),
			len(ready), condition(r.api.pick("MachineSetReady", "MachinesReady"), rolloutErr))
		err = errors.Join(err, r.setStatus(ctx, deployments, group.ObjectMeta, status))
	}
	return errors.Join(err, r.reconcileDeletions(ctx), r.collectSecrets(ctx))
}

// taintOutdated adds a PreferNoSchedule taint to the nodes of earlier templates. It removes the taint after a rollback.
func (r *round) taintOutdated(ctx context.Context, all, current []*machine) (err error) {
	isOutdatedTaint := func(taint corev1.Taint) bool { return taint.Key == OutdatedTaint }
	for _, m := range all {
		outdated := !slices.Contains(current, m)
		if !m.hasNodeRef || m.node == nil || outdated == slices.ContainsFunc(m.node.Spec.Taints, isOutdatedTaint) {
			continue
		}
		node := m.node.DeepCopy()
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isOutdatedTaint)
		if outdated {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: OutdatedTaint, Effect: corev1.TaintEffectPreferNoSchedule})
		}
		_, failed := r.site.ControlPlane.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		err = errors.Join(err, failed)
	}
	return err
}

func (r *round) machinesOf(group object[deploymentSpec]) (all, current, ready []*machine) {
	for _, m := range r.machines {
		if m.group != group.Name {
			continue
		}
		all = append(all, m)
		if m.spec == group.Spec.Template.Spec {
			current = append(current, m)
		}
		if m.ready && !m.deleting {
			ready = append(ready, m)
		}
	}
	return all, current, ready
}

// inOrderOfDeletion sorts Machines as a MachineSet's default deletion policy does, which is called Random.
func inOrderOfDeletion(all []*machine) []*machine {
	priority := func(m *machine) int {
		_, marked := m.annotations[deleteAnnotation]
		return slices.Index([]bool{m.deleting, marked, !m.ready, true}, true)
	}
	return slices.SortedFunc(slices.Values(all), func(a, b *machine) int {
		return cmp.Or(cmp.Compare(priority(a), priority(b)), cmp.Compare(a.name, b.name))
	})
}

// surplus lists the Machines that the MachineSets would delete now, with maxUnavailable 0.
func surplus(all, current []*machine, wanted, available int) []*machine {
	toDelete := slices.Clone(inOrderOfDeletion(current)[:max(len(current)-wanted, 0)])
	room := len(all) - len(toDelete) - wanted
	for _, m := range all {
		// A Machine that is being deleted counts twice: it is no longer in its set's replicas, and it is a pending scale-down.
		if m.deleting {
			room -= 2
		} else if !m.ready && slices.Contains(current, m) && !slices.Contains(toDelete, m) {
			room--
		}
	}
	for _, m := range inOrderOfDeletion(all) {
		if room <= 0 || m.deleting || slices.Contains(current, m) || m.ready && available <= wanted {
			continue
		}
		toDelete, room = append(toDelete, m), room-1
		if m.ready {
			available--
		}
	}
	return toDelete
}

// rollOut takes one step of a rolling update, with maxSurge 1. A Machine counts towards the surge until it is gone.
func (r *round) rollOut(ctx context.Context, group object[deploymentSpec]) (err error) {
	all, current, ready := r.machinesOf(group)
	wanted, from := *group.Spec.Replicas, group.Spec.Template.Spec
	for _, m := range surplus(all, current, wanted, len(ready)) {
		err = errors.Join(err, r.startDeleting(ctx, m))
	}
	if err != nil || len(current) >= wanted || len(all) > wanted {
		return err
	}
	own, err := version.ParseSemantic(from.Version)
	switch plane := r.plane.Spec.Version; {
	case err != nil:
		return err
	case plane != r.site.ControlPlane.Version:
		return errors.New(`the control plane is upgrading ("ControlPlaneIsStable" preflight check failed)`)
	case own.Minor() != version.MustParseSemantic(plane).Minor():
		return errors.New(`kubeadm only supports joining with the control plane's minor version ("KubeadmVersionSkew" preflight check failed)`)
	case r.cluster.Spec.Topology != nil && from.Version != plane:
		return errors.New(`the version is not yet the control plane's ("ControlPlaneVersionSkew" preflight check failed)`)
	}
	return r.addMachine(ctx, group.Name, from)
}
