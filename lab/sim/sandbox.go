package sim

import corev1 "k8s.io/api/core/v1"

// Sandbox is a running pod sandbox, as the container runtime sees it.
type Sandbox struct {
	Pod *corev1.Pod
	IP  string
	// Disconnect removes it from the network. The kubelet does not notice that.
	Disconnect func()
	// Stop ends it, after which the kubelet creates a new one.
	Stop func()
}

// Sandboxes is a Runtime that tracks its pod sandboxes.
type Sandboxes interface {
	Add(Sandbox) (remove func())
}
