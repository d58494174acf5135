package network

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/snapshot"
)

// The well-known networks that other code refers to.
const (
	Calico = "Calico"
	Canal  = "Canal"
	Cilium = "Cilium"
)

// known lists the networks that are recognised by the name of a container or by a part of its image.
var known = []struct{ name, container, image string }{
	{Cilium, "cilium-agent", "cilium/cilium:"},
	{Calico, "calico-node", "calico/node"},
	{"Weave Net", "weave", "weave-kube"},
	{"Antrea", "antrea-agent", "antrea-agent"},
	{"kube-router", "kube-router", "kube-router"},
	{"Kube-OVN", "cni-server", "kube-ovn"},
	{"OVN-Kubernetes", "ovnkube-node", "ovn-kube"},
	{"kindnet", "kindnet-cni", "kindnetd"},
	{"the Amazon VPC CNI", "aws-node", "amazon-k8s-cni"},
}

// WellKnown names the first known network that has pods, or is empty. It takes precedence over Provider.Detect,
// because another network can run beside a Flannel DaemonSet.
func WellKnown(s *snapshot.Snapshot) string {
	for _, network := range known {
		runs := func(c corev1.Container) bool {
			return c.Name == network.container || strings.Contains(c.Image, network.image)
		}
		for _, set := range s.DaemonSets {
			switch {
			case set.Status.DesiredNumberScheduled == 0 || !slices.ContainsFunc(set.Spec.Template.Spec.Containers, runs):
			case network.name == Calico && snapshot.DaemonSetWorkload(&set).Runs("flannel"):
				return Canal
			default:
				return network.name
			}
		}
	}
	return ""
}

// IsAbsent reports whether the kubelet of every Linux node says that it has no pod network.
func IsAbsent(s *snapshot.Snapshot) bool {
	nodes := s.NodesOf(corev1.Linux)
	for _, node := range nodes {
		if !strings.Contains(snapshot.NotReady(node), "NetworkPluginNotReady") {
			return false
		}
	}
	return len(nodes) > 0
}

// Variable returns an environment variable of the first container that sets it.
func Variable(name string, containers ...corev1.Container) string {
	for _, container := range containers {
		for _, variable := range container.Env {
			if variable.Name == name {
				return variable.Value
			}
		}
	}
	return ""
}

// IsOnAzure reports whether any node is an Azure VM.
func IsOnAzure(s *snapshot.Snapshot) bool {
	return slices.ContainsFunc(s.Nodes, func(node corev1.Node) bool { return strings.HasPrefix(node.Spec.ProviderID, "azure:") })
}

// Advice says what to do about a network that dormer cannot set up on Windows. supported names those that it can.
func Advice(name, supported string) string {
	advice := "dormer adds Windows nodes to " + supported + ". " +
		"It does not replace a cluster's pod network, because that interrupts every pod."
	switch name {
	case Cilium:
		return "Cilium has no agent for Windows. " + advice +
			"\nMove this cluster to Calico with the Tigera operator, " +
			"or keep Cilium here and give the Windows workloads a cluster of their own."
	case Canal:
		return advice + "\nCalico's guide \"Migrate a Kubernetes cluster from flannel/Canal to Calico\" moves one node at a time."
	}
	return advice
}
