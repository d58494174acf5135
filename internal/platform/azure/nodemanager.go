package azure

import (
	_ "embed"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const nodeManager = "cloud-node-manager"

//go:embed cloud-node-manager.ps1
var nodeManagerScript string

// planNodeManager makes sure of cloud-node-manager on Windows. Without it a node gets no providerID, and its Machine no node.
func (k *Cluster) planNodeManager(b steps.Input, p *plan.Plan) {
	s := b.Snapshot
	for i := range s.DaemonSets {
		workload := snapshot.DaemonSetWorkload(&s.DaemonSets[i])
		if workload.Runs(nodeManager) && placement.IntentOf(s, workload) == placement.ForWindows && s.OwnObject(workload.Ref) == nil {
			requireArrival(b, p, workload)
			return
		}
	}
	runs := func(c corev1.Container) bool { return snapshot.ContainerRuns(c, nodeManager) }
	linux := hostprocess.LinuxDaemonSet(s, runs)
	if linux == nil {
		p.Block("The cluster runs no cloud-node-manager, without which a Windows Machine never gets its node.", "Install the chart cloud-provider-azure, which has it for both systems.")
		return
	}
	// Microsoft publishes both systems under one tag, so this follows the Linux one.
	pod, settings := linux.Spec.Template.Spec, *b.Config
	settings.Images.HostProcess, b.Config = pod.Containers[slices.IndexFunc(pod.Containers, runs)].Image, &settings
	for _, pool := range b.Config.Pools {
		// Cluster API labels a node only once that has its providerID, so syncedLabel comes too late here.
		if k.object.Is.Spec.Topology != nil && !pool.Azure.Standalone {
			p.Block("The cluster runs no cloud-node-manager for Windows, and dormer's own would not find the nodes of a worker class.", "Install the chart cloud-provider-azure, which has it for both systems.")
		}
	}
	hostprocess.Daemon{Program: nodeManager, Namespace: linux.Namespace, ServiceAccount: pod.ServiceAccountName, APIEndpoint: k.object.Is.endpoint(), Script: nodeManagerScript}.
		Plan(b, p, &plan.Step{
			ID: nodeManager + "/windows", Description: "Run cloud-node-manager on the pools' nodes",
			Reason: "The cluster has it for Linux alone. Without it a node gets no providerID, and its Machine no node.",
		})
}

// requireArrival blocks the plan unless the DaemonSet would start on each new node, with the taints of its first minutes.
func requireArrival(b steps.Input, p *plan.Plan, manager snapshot.Workload) {
	for _, pool := range b.Config.Pools {
		node := placement.FutureNode(pool, "")
		for _, key := range []string{check.UninitializedTaint, clusterAPITaint, corev1.TaintNodeNotReady} {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule})
		}
		if !placement.FitOn(b.Snapshot, manager, node).Schedulable() {
			p.Block(fmt.Sprintf("%s would not start on a new node of pool %s, whose Machine would then never get its node.", manager.Ref, pool.Name),
				"Let it select every Windows node and tolerate every NoSchedule taint, as in the chart cloud-provider-azure.")
		}
	}
}
