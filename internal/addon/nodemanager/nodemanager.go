// Package nodemanager runs Azure's cloud-node-manager on Windows nodes. Without it a node gets no provider ID,
// so Cluster API cannot match it to its Machine.
package nodemanager

import (
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const nodeManager = "cloud-node-manager"

//go:embed cloud-node-manager.ps1
var script string

// Provider is cloud-node-manager as an addon.Provider.
type Provider struct{ addon.Defaults }

// AppliesTo is true where the platform creates machines in Azure.
func (Provider) AppliesTo(env addon.Environment) bool { return env.Cloud == addon.Azure }

// Artifacts lists the image of the cluster's Windows DaemonSet, or else that of its Linux one.
func (Provider) Artifacts(site artifact.Site) artifact.Set {
	image := ""
	for _, set := range site.Snapshot.DaemonSets {
		pod := set.Spec.Template.Spec
		container, found := lists.Lookup(pod.Containers, isNodeManager)
		if found && (image == "" || pod.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows)) {
			image = container.Image
		}
	}
	if image == "" {
		return artifact.ChosenByCluster(nodeManager)
	}
	return artifact.UpstreamImage(site.Config, image, artifact.Image{For: nodeManager, FallsBack: true})
}

func isNodeManager(c corev1.Container) bool { return snapshot.ContainerRuns(c, nodeManager) }

// Plan adds a Windows DaemonSet, unless the cluster has one of its own.
func (m Provider) Plan(in steps.Input, p *plan.Plan, c addon.Cluster) {
	s := in.Snapshot
	for _, set := range s.DaemonSets {
		workload := snapshot.DaemonSetWorkload(&set)
		if workload.Runs(nodeManager) && placement.IntentOf(s, workload) == placement.ForWindows && s.OwnObject(workload.Ref) == nil {
			requireSchedulable(in, p, workload)
			return
		}
	}
	linux := hostprocess.LinuxDaemonSet(s, isNodeManager)
	if linux == nil {
		p.Block("The cluster runs no cloud-node-manager, without which a Windows Machine never gets its node.",
			"Install the chart cloud-provider-azure, which has it for Linux and Windows.")
		return
	}
	if c.LabelsAfterProviderID {
		p.Block("The cluster runs no cloud-node-manager for Windows, and dormer's DaemonSet cannot select the new nodes of a worker class.",
			"Install the chart cloud-provider-azure, which has it for Linux and Windows.")
	}
	pod := linux.Spec.Template.Spec
	// Microsoft publishes the Linux and Windows images under one tag.
	image := lists.First(pod.Containers, isNodeManager).Image
	hostprocess.Daemon{
		Program: nodeManager, Namespace: linux.Namespace, ServiceAccount: pod.ServiceAccountName,
		APIEndpoint: c.APIEndpoint, Image: image, Script: script,
	}.Plan(in, p, &plan.Step{
		ID: nodeManager + "/windows", Description: "Run cloud-node-manager on the pools' nodes",
		Reason:    "The cluster runs it only on Linux. Without it, a node gets no providerID, and its Machine never finds the node.",
		Artifacts: m.Artifacts(artifact.SiteOf(in.Config, s)),
	})
}

// requireSchedulable blocks the plan unless the DaemonSet would start on each new node, despite the taints that such a node has at first.
func requireSchedulable(in steps.Input, p *plan.Plan, manager snapshot.Workload) {
	for _, pool := range in.Config.Pools {
		node := placement.FutureNode(pool, "")
		for _, key := range []string{check.UninitializedTaint, check.ClusterAPITaint, corev1.TaintNodeNotReady} {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule})
		}
		if !placement.FitOn(in.Snapshot, manager, node).Schedulable() {
			p.Block(fmt.Sprintf("%s would not start on a new node of pool %s, whose Machine would then never get its node.", manager.Ref, pool.Name),
				"Let it select every Windows node and tolerate every NoSchedule taint, as in the chart cloud-provider-azure.")
		}
	}
}
