package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/lists"
)

// OS is the operating system of a node.
func OS(node *corev1.Node) corev1.OSName {
	return corev1.OSName(cmp.Or(node.Labels[corev1.LabelOSStable], node.Status.NodeInfo.OperatingSystem))
}

// NotReady says why a node is not Ready, and is empty if it is.
func NotReady(node *corev1.Node) string {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return ""
		}
		if condition.Type == corev1.NodeReady {
			return cmp.Or(condition.Message, condition.Reason, "no reason given")
		}
	}
	return "it has not reported yet"
}

// IsReady reports whether a node is Ready.
func IsReady(node *corev1.Node) bool { return NotReady(node) == "" }

// IsNotReady is the opposite of IsReady, for filtering nodes.
func IsNotReady(node *corev1.Node) bool { return !IsReady(node) }

// AddressResource is the extended resource for pod IP addresses on EKS. A Windows node offers it, and each pod requests one.
const AddressResource = "vpc.amazonaws.com/PrivateIPv4Address"

// PodCapacity is how many pods a node can run. On EKS, its IP addresses limit that.
func PodCapacity(node *corev1.Node) int64 {
	if addresses, limited := node.Status.Allocatable[AddressResource]; limited {
		return min(addresses.Value(), node.Status.Allocatable.Pods().Value())
	}
	return node.Status.Allocatable.Pods().Value()
}

// InternalIP is a node's first internal address, or empty.
func InternalIP(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// Names lists the names of nodes.
func Names(nodes []*corev1.Node) []string { return lists.Map(nodes, (*corev1.Node).GetName) }
