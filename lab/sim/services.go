package sim

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/tools"
)

const apiService = "kubernetes"

// route delivers to an address, which may be a Service's, a node's with a NodePort, or the API server's.
func (s *Stack) route(ctx context.Context, services []corev1.Service, ip string, port Port, read bool) error {
	n := s.machine.network
	node, isPod := n.ownerOf(ip)
	for _, service := range services {
		switch {
		case service.Spec.ClusterIP == ip && service.Name == apiService && service.Namespace == metav1.NamespaceDefault:
			return s.sendToAPIService(&service, port)
		case service.Spec.ClusterIP == ip:
			backend, err := n.backend(ctx, &service)
			if err != nil {
				return err
			}
			return s.send(ip, backend, port, read)
		case node != nil && len(service.Spec.Ports) > 0 && (Port{service.Spec.Ports[0].Protocol, int(service.Spec.Ports[0].NodePort)}) == port:
			return s.sendToNodePort(ctx, node, &service, read)
		}
	}
	if node == nil && !isPod {
		return s.sendOutside(ctx, ip, port)
	}
	return s.send(ip, ip, port, read)
}

func (n *Network) ownerOf(ip string) (node *Machine, isPod bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if i := slices.IndexFunc(n.machines, func(m *Machine) bool { return m.IP == ip }); i >= 0 {
		return n.machines[i], false
	}
	return nil, n.pods[ip] != nil
}

// sendOutside sends traffic out of the pod network. Only the API server is there, and it has no route back to pod addresses.
func (s *Stack) sendOutside(ctx context.Context, ip string, port Port) error {
	n := s.machine.network
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + apiService}
	list, err := n.client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).List(ctx, options)
	if err != nil {
		return err
	}
	for _, slice := range list.Items {
		listens := slice.Endpoints[0].Addresses[0] == ip && port == Port{corev1.ProtocolTCP, int(*slice.Ports[0].Port)}
		if listens && !s.podNetwork.NoOutboundNAT && !n.currentFaults().APIClosedToPods {
			return nil
		}
	}
	return errTimeout
}

// sendToAPIService works without outbound NAT, because kube-proxy uses the node's address as the source for such an endpoint.
func (s *Stack) sendToAPIService(service *corev1.Service, port Port) error {
	from, n := s.machine, s.machine.network
	n.mutex.Lock()
	defer n.mutex.Unlock()
	served := from.proxies > 0 && s.isNATException(service.Spec.ClusterIP) && port == Port{corev1.ProtocolTCP, int(service.Spec.Ports[0].Port)}
	if !served || n.faults.APIClosedToPods || n.faults.OnlyPodEndpoints && from.OS == corev1.Windows {
		return errTimeout
	}
	return nil
}

// sendToNodePort ignores the machine's firewall, because the virtual switch on Windows, and NAT on Linux, handle the packet first.
func (s *Stack) sendToNodePort(ctx context.Context, node *Machine, service *corev1.Service, read bool) error {
	n, port := s.machine.network, service.Spec.Ports[0]
	backend, err := n.backend(ctx, service)
	if err != nil {
		return err
	}
	n.mutex.Lock()
	routed := n.Routes == nil || n.reaches(s.machine, node, Port{port.Protocol, int(port.NodePort)})
	served := routed && node.proxies > 0 && !slices.Contains(n.faults.NoNodePorts, node.OS)
	n.mutex.Unlock()
	// A Windows node does not serve its NodePorts to itself.
	if !served || node == s.machine && node.OS == corev1.Windows {
		return errTimeout
	}
	return node.entry().send(backend, backend, Port{port.Protocol, port.TargetPort.IntValue()}, read)
}

// pause simulates the delay between two connection attempts. In the lab, the only thing that waiting can change
// is that a Service gets its first endpoint, so the pause ends as soon as that happens.
func (s *Stack) pause(ctx context.Context, serviceIP string, longest time.Duration) {
	n := s.machine.network
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	// The pod's other containers may still be starting.
	_ = tools.Sleep(ctx, 50*time.Millisecond)
	_ = tools.Until(ctx, func() bool {
		list, err := n.client.CoreV1().Services(s.namespace).List(ctx, metav1.ListOptions{})
		return err == nil && slices.ContainsFunc(list.Items, func(service corev1.Service) bool {
			if service.Spec.ClusterIP != serviceIP {
				return false
			}
			backend, err := n.backend(ctx, &service)
			return err == nil && backend == s.IP
		})
	})
}
