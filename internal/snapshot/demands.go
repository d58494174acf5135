package snapshot

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"dormer.dev/dormer/internal/cluster"
)

// Demands is what a pod requires of a node, and which data it keeps there.
type Demands struct {
	Labels       map[string]string
	NodeSelector map[string]string
	Affinity     *corev1.Affinity
	Tolerations  []corev1.Toleration
	Spread       []corev1.TopologySpreadConstraint
	RuntimeClass *string
	Requests     corev1.ResourceList
	HostPorts    []corev1.ContainerPort
	HostNetwork  bool

	// Claims names its PersistentVolumeClaims, and EmptyDirs its emptyDir volumes.
	Claims, EmptyDirs []string
	// HostPaths lists the files and folders of the node that it can write to.
	HostPaths []string
	// ephemeral names the claims that Kubernetes makes for this pod alone.
	ephemeral []cluster.Ref

	Created     time.Time
	Terminating bool
	// RunsOnce is set if its containers are not restarted when they succeed.
	RunsOnce bool
}

// NewDemands collects the demands of a pod that has not been redacted.
func NewDemands(pod *corev1.Pod) *Demands {
	spec := &pod.Spec
	d := &Demands{
		Labels: pod.Labels, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		Spread: spec.TopologySpreadConstraints, RuntimeClass: spec.RuntimeClassName, HostNetwork: spec.HostNetwork,
		Requests: resource.PodRequests(pod, resource.PodResourcesOptions{}),
		Created:  pod.CreationTimestamp.Time, Terminating: pod.DeletionTimestamp != nil,
		RunsOnce: spec.RestartPolicy == corev1.RestartPolicyNever || spec.RestartPolicy == corev1.RestartPolicyOnFailure,
	}
	var written []string
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				d.HostPorts = append(d.HostPorts, port)
			}
		}
		for _, mount := range container.VolumeMounts {
			if !mount.ReadOnly {
				written = append(written, mount.Name)
			}
		}
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			d.Claims = append(d.Claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			d.ephemeral = append(d.ephemeral, cluster.PersistentVolumeClaims.Named(pod.Namespace, pod.Name+"-"+volume.Name))
		case volume.EmptyDir != nil:
			d.EmptyDirs = append(d.EmptyDirs, volume.Name)
		case volume.HostPath != nil && slices.Contains(written, volume.Name) && canStoreData(volume.HostPath):
			d.HostPaths = append(d.HostPaths, volume.HostPath.Path)
		}
	}
	return d
}

// canStoreData is false for a socket, a named pipe or a device, of which every node has its own.
func canStoreData(source *corev1.HostPathVolumeSource) bool {
	endpoints := []corev1.HostPathType{corev1.HostPathSocket, corev1.HostPathCharDev, corev1.HostPathBlockDev}
	if source.Type != nil && slices.Contains(endpoints, *source.Type) {
		return false
	}
	return !strings.HasPrefix(strings.ReplaceAll(source.Path, `\`, "/"), "//./") && !strings.HasSuffix(source.Path, ".sock")
}
