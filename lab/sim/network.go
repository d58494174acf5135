// Package sim simulates what cannot run on one machine: kubelets, the programs
// in their containers, and the pod network. Pod and Service addresses are only data
// here, and nothing ever connects to them.
package sim

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

var (
	errTimeout = errors.New("i/o timeout")
	errRefused = errors.New("connection refused")
	errNoName  = errors.New("no such host")
)

// Port is a protocol and a number.
type Port struct {
	Protocol corev1.Protocol
	Number   int
}

// Tunnel is a node's VXLAN device. The zero Tunnel is none.
type Tunnel struct{ VNI, Port int }

// Faults are the failures that a test injects on and between the nodes.
type Faults struct {
	// Closed lists the ports that are blocked between all nodes.
	Closed []Port
	// BadTunnel is a tunnel that drops all traffic, although its port is open.
	BadTunnel Tunnel
	// LowMTU loses large packets to and from Windows.
	LowMTU bool
	// Linger keeps deleted hostNetwork pods running, so that their ports stay in use.
	Linger bool
	// Stalled keeps the programs of new hostNetwork containers from starting.
	Stalled bool
	// NoNodePorts lists the operating systems on whose nodes no NodePort works.
	NoNodePorts []corev1.OSName
	// OnlyPodEndpoints breaks, on Windows, the Services whose endpoints are not pods.
	OnlyPodEndpoints bool
	// APIClosedToPods is a network policy that keeps every pod from the API server.
	APIClosedToPods bool
	// UsersCannotRead and UsersCannotWrite deny ContainerUser those permissions in volumes.
	UsersCannotRead, UsersCannotWrite bool
	// EndpointUnknownToClusterDNS means that only the nodes' own resolvers know EndpointName.
	EndpointUnknownToClusterDNS bool
}

// Network connects machines and their pods.
type Network struct {
	// Routes, set before any machine is attached, replaces the overlay with a network
	// that routes pod addresses itself. It reports whether traffic is allowed, and must not call the Network.
	Routes func(from, to *Machine, port Port) bool
	// HiddenCallers counts the connections from Windows through a Service whose server saw the source VIP, and not the calling pod.
	HiddenCallers atomic.Int32

	client kubernetes.Interface
	domain string

	mutex    sync.Mutex
	faults   Faults
	machines []*Machine
	pods     map[string]*Stack
}

// NewNetwork reads Services through client.
func NewNetwork(client kubernetes.Interface, domain string) *Network {
	return &Network{client: client, domain: domain, pods: map[string]*Stack{}}
}

// SetFaults replaces the faults.
func (n *Network) SetFaults(faults Faults) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.faults = faults
}

func (n *Network) currentFaults() Faults {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.faults
}

// Machine is a node's place in the network.
type Machine struct {
	// Stack is the machine's own.
	*Stack
	OS corev1.OSName
	// Admits is the machine's own firewall. It must not call the Network.
	Admits func(Port) bool
	// DirectReturn is set where kube-proxy on Windows runs with direct server return, which keeps a caller's address.
	DirectReturn atomic.Bool

	network *Network
	tunnel  Tunnel
	proxies int
}

// Attach adds a machine.
func (n *Network) Attach(os corev1.OSName, ip string, admits func(Port) bool) *Machine {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	m := &Machine{OS: os, Admits: admits, network: n}
	m.Stack = &Stack{IP: ip, machine: m, listeners: map[Port]int{}}
	n.machines = append(n.machines, m)
	return m
}

// SetTunnel creates or replaces the VXLAN device, which remains after the program that created it has exited.
func (m *Machine) SetTunnel(tunnel Tunnel) error {
	m.network.mutex.Lock()
	defer m.network.mutex.Unlock()
	if _, taken := m.listeners[Port{corev1.ProtocolUDP, tunnel.Port}]; taken {
		return errors.New("failed to set the VXLAN interface to UP state: address already in use")
	}
	m.tunnel = tunnel
	return nil
}

// Tunnel returns the current VXLAN device.
func (m *Machine) Tunnel() Tunnel {
	m.network.mutex.Lock()
	defer m.network.mutex.Unlock()
	return m.tunnel
}

// Proxy serves Services on the machine until ctx ends.
func (m *Machine) Proxy(ctx context.Context) {
	count := func(by int) {
		m.network.mutex.Lock()
		defer m.network.mutex.Unlock()
		m.proxies += by
	}
	count(1)
	defer count(-1)
	<-ctx.Done()
}

// Reachable reports whether other machines reach a port of this one.
func (m *Machine) Reachable(port Port) bool {
	m.network.mutex.Lock()
	defer m.network.mutex.Unlock()
	return m.open(port)
}

func (m *Machine) open(port Port) bool {
	return !slices.Contains(m.network.faults.Closed, port) && m.Admits(port)
}

// PodNetwork is the network configuration that the CNI plugin gave a pod.
type PodNetwork struct {
	// Nameserver is empty for a pod without cluster DNS.
	Nameserver string
	// NATExceptions are the CIDRs that the pod reaches from its own address. Other traffic leaves the overlay.
	NATExceptions []netip.Prefix
	// NoOutboundNAT leaves the pod's own address on all traffic.
	NoOutboundNAT bool
	// NoLoopbackDSR leaves out the policy by which a pod accepts a packet from its own address.
	NoLoopbackDSR bool
}

// Stack is the network stack of a pod or a machine.
type Stack struct {
	IP string

	machine    *Machine
	podNetwork PodNetwork
	namespace  string
	// listeners maps each listening port to the size of its reply.
	listeners map[Port]int
}

func (m *Machine) addPod(podCIDR netip.Prefix, namespace string, podNetwork PodNetwork) (*Stack, error) {
	m.network.mutex.Lock()
	defer m.network.mutex.Unlock()
	first := podCIDR.Addr()
	if !podCIDR.IsSingleIP() {
		// The first few addresses are reserved for the gateway and for kube-proxy.
		first = first.Next().Next().Next().Next()
	}
	for ip := first; podCIDR.Contains(ip); ip = ip.Next() {
		if m.network.pods[ip.String()] == nil {
			stack := &Stack{IP: ip.String(), machine: m, podNetwork: podNetwork, namespace: namespace, listeners: map[Port]int{}}
			m.network.pods[stack.IP] = stack
			return stack, nil
		}
	}
	return nil, errors.New("no IP addresses available in range set")
}

func (s *Stack) release() {
	s.machine.network.mutex.Lock()
	defer s.machine.network.mutex.Unlock()
	delete(s.machine.network.pods, s.IP)
}

// Listen answers on a port until the returned function is called.
func (s *Stack) Listen(port Port, reply int) (func(), error) {
	n := s.machine.network
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if _, taken := s.listeners[port]; taken || s == s.machine.Stack && port == (Port{corev1.ProtocolUDP, s.machine.tunnel.Port}) {
		return nil, fmt.Errorf("listen %s :%d: bind: address already in use", strings.ToLower(string(port.Protocol)), port.Number)
	}
	s.listeners[port] = reply
	return func() {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		delete(s.listeners, port)
	}, nil
}

func (s *Stack) listening(port Port) bool {
	s.machine.network.mutex.Lock()
	defer s.machine.network.mutex.Unlock()
	_, found := s.listeners[port]
	return found
}

// dial connects to a name or an address. With read, it also reads the whole reply.
func (s *Stack) dial(ctx context.Context, host string, port Port, read bool) error {
	n := s.machine.network
	services, err := n.client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if _, err := netip.ParseAddr(host); err != nil {
		if s.podNetwork.Nameserver == "" || s.dial(ctx, s.podNetwork.Nameserver, Port{corev1.ProtocolUDP, 53}, false) != nil {
			return fmt.Errorf("%w: the name server does not answer", errNoName)
		}
		i := slices.IndexFunc(services.Items, func(service corev1.Service) bool { return s.resolves(host, &service) })
		if i < 0 {
			return errNoName
		}
		host = services.Items[i].Spec.ClusterIP
	}
	return s.route(ctx, services.Items, host, port, read)
}

// resolves reports whether a name resolves to the Service. The DNS search list has only one entry on Windows.
func (s *Stack) resolves(name string, service *corev1.Service) bool {
	domain := s.machine.network.domain
	suffixes := []string{"", "." + s.namespace + ".svc." + domain}
	if s.machine.OS == corev1.Linux {
		suffixes = append(suffixes, ".svc."+domain, "."+domain)
	}
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return name+suffix == service.Name+"."+service.Namespace+".svc."+domain })
}

func (n *Network) backend(ctx context.Context, service *corev1.Service) (string, error) {
	list, err := n.client.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	if err != nil {
		return "", err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready != nil && *ready {
				return endpoint.Addresses[0], nil
			}
		}
	}
	return "", errRefused
}

// send delivers a packet to ip. dialled is its original destination, which differs if it was sent to a Service.
func (s *Stack) send(dialled, ip string, port Port, read bool) error {
	from, n := s.machine, s.machine.network
	n.mutex.Lock()
	defer n.mutex.Unlock()
	to := n.pods[ip]
	if i := slices.IndexFunc(n.machines, func(m *Machine) bool { return m.IP == ip }); i >= 0 {
		to = n.machines[i].Stack
		if !n.reaches(from, to.machine, port) {
			return errTimeout
		}
	} else if to == nil || dialled != ip && from.proxies == 0 || !s.isNATException(dialled) || !n.carries(from, to.machine, port) {
		return errTimeout
	}
	if dialled != ip && from.OS == corev1.Windows {
		if !from.DirectReturn.Load() {
			n.HiddenCallers.Add(1)
		} else if to == s && s.podNetwork.NoLoopbackDSR {
			return errTimeout
		}
	}
	const mtu = 1450
	reply, listens := to.listeners[port]
	switch {
	case !listens:
		return errRefused
	case read && reply > mtu && n.faults.LowMTU && from.OS != to.machine.OS:
		return errTimeout
	}
	return nil
}

func (s *Stack) isNATException(ip string) bool {
	return slices.ContainsFunc(s.podNetwork.NATExceptions, func(prefix netip.Prefix) bool { return prefix.Contains(netip.MustParseAddr(ip)) })
}

// entry returns a stack for traffic that enters the pod network at the machine.
func (m *Machine) entry() *Stack {
	return &Stack{machine: m, podNetwork: PodNetwork{NATExceptions: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")}}}
}

// reaches reports whether traffic reaches a machine's own address.
func (n *Network) reaches(from, to *Machine, port Port) bool {
	if n.Routes != nil {
		return from == to || !slices.Contains(n.faults.Closed, port) && n.Routes(from, to, port)
	}
	return from == to || to.open(port)
}

// carries reports whether traffic reaches a pod on a machine.
func (n *Network) carries(from, to *Machine, port Port) bool {
	if n.Routes != nil {
		return n.reaches(from, to, port)
	}
	return n.tunnels(from, to)
}

func (n *Network) tunnels(a, b *Machine) bool {
	port := Port{corev1.ProtocolUDP, a.tunnel.Port}
	return a == b || a.tunnel == b.tunnel && a.tunnel != Tunnel{} && a.tunnel != n.faults.BadTunnel && a.open(port) && b.open(port)
}
