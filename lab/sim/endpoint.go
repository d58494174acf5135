package sim

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EndpointName is used as the API server's DNS name, because a real lookup of it never leaves the machine.
const EndpointName = "localhost"

// usesClusterDNS reports whether the kubelet gives the pod no other name server.
func usesClusterDNS(pod corev1.PodSpec) bool {
	first := pod.DNSPolicy == corev1.DNSClusterFirstWithHostNet || pod.DNSPolicy == corev1.DNSClusterFirst && !pod.HostNetwork
	return first && (pod.DNSConfig == nil || len(pod.DNSConfig.Nameservers) == 0)
}

// lookUp fails for EndpointName if the container uses cluster DNS, and cluster DNS is unreachable or does not know the name.
func (c *Container) lookUp(host string) error {
	if host != EndpointName || !usesClusterDNS(c.Pod.Spec) {
		return nil
	}
	machine := c.kubelet.Machine
	machine.network.mutex.Lock()
	defer machine.network.mutex.Unlock()
	if machine.network.faults.EndpointUnknownToClusterDNS || machine.tunnel == (Tunnel{}) {
		return fmt.Errorf("lookup %s: %w", host, errNoName)
	}
	return nil
}

func (c *Container) isAPIService(ctx context.Context, host string) bool {
	service, err := c.kubelet.client.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	return err == nil && service.Spec.ClusterIP == host
}
