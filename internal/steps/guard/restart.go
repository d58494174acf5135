package guard

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// withPatch completes a step that patches a DaemonSet's pod template.
func withPatch(in steps.Input, step *plan.Step, set *appsv1.DaemonSet, patch steps.ReversiblePatch) *plan.Step {
	object := cluster.Wrap(cluster.DaemonSets, set)
	pods := slices.DeleteFunc(in.Snapshot.PodsOf(set.UID), func(pod snapshot.Pod) bool { return in.Snapshot.IsWindows(pod.Node) })
	rolls := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	if !rolls {
		pods = nil
	}
	if len(pods) > 0 {
		patch.Before = in.CheckAdmission(step, set, patch.Before)
	}
	patch.Settle = steps.NewRollout(object.Ref, pods)
	restart := impact.Restart{DaemonSet: object.Ref, Only: corev1.Linux}
	if role := criticalRole(set); role != "" && rolls {
		restart.Interrupts = "it " + role + ", so its restart can interrupt Linux workloads"
		if in.CanProbe() {
			patch.Prober = in.Prober
		}
	}
	step.Does = append(step.Does, restart)
	patch.Attach(step, object)
	return step
}

// criticalRole says why other pods depend on a DaemonSet, or returns "".
func criticalRole(set *appsv1.DaemonSet) string {
	workload := snapshot.DaemonSetWorkload(set)
	mounts := func(part string) bool {
		return slices.ContainsFunc(workload.Pod.Volumes, func(v corev1.Volume) bool {
			return v.HostPath != nil && strings.Contains(v.HostPath.Path, part)
		})
	}
	listens := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 || workload.Pod.HostNetwork })
	}
	switch {
	case mounts("/cni/"), workload.Runs("flanneld"), workload.Runs("kube-proxy"):
		return "is part of the pod network"
	case mounts("/plugins_registry"), workload.Runs("node-driver-registrar"):
		return "is a storage driver"
	case workload.Runs("node-cache"), workload.Runs("node-local-dns"):
		return "answers DNS on each node"
	case slices.ContainsFunc(workload.Pod.Containers, listens):
		return "serves a port of each node"
	}
	return ""
}
