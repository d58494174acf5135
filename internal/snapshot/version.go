package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/windows"
)

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// apiServerTag is the image tag of a static pod of the API server, and empty for any other pod.
func apiServerTag(pod *corev1.Pod) string {
	if pod.Namespace != metav1.NamespaceSystem || pod.Labels["component"] != "kube-apiserver" || len(pod.Spec.Containers) == 0 {
		return ""
	}
	return windows.Tag(pod.Spec.Containers[0].Image)
}

// APIServerVersions returns the oldest and newest version among the cluster's API servers, since a request reaches only one of them. If
// a control plane node's pod shows no version, its kubelet's version is used, which is never newer.
func (s *Snapshot) APIServerVersions() (oldest, newest *version.Version) {
	oldest, newest = s.Version, s.Version
	for i := range s.Nodes {
		node := &s.Nodes[i]
		if _, controls := node.Labels[controlPlaneLabel]; !controls {
			continue
		}
		own := KubeletVersion(node)
		for _, pod := range s.PodsOn(node.Name) {
			if tagged, err := version.ParseGeneric(pod.apiServer); err == nil {
				own = tagged
			}
		}
		if own != nil && (oldest == nil || own.LessThan(oldest)) {
			oldest = own
		}
		if own != nil && (newest == nil || newest.LessThan(own)) {
			newest = own
		}
	}
	return oldest, newest
}

// NodeVersion is the newest version that a kubelet or kube-proxy may have: that of the oldest API server.
func (s *Snapshot) NodeVersion() *version.Version {
	oldest, _ := s.APIServerVersions()
	return oldest
}

// KubeletVersion is nil for a node that has not reported one.
func KubeletVersion(node *corev1.Node) *version.Version {
	own, _ := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
	return own
}
