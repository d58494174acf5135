package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

// guessedServiceCIDR is the Service CIDR that the bootstrap script assumes for a node in 10.0.0.0/8.
const guessedServiceCIDR = "172.20.0.0/16"

// node is a machine's running kubelet.
type node struct {
	kubelet *sim.Kubelet
	// linux is nil on Windows.
	linux *sim.Linux
	// podCIDR is in the upper half of the cluster's pod CIDR, where the prebuilt VPC has no subnet.
	podCIDR   netip.Prefix
	life      context.Context
	stop      context.CancelCauseFunc
	ended     chan struct{}
	stopProxy context.CancelFunc
}

// windowsRuntime simulates the AMI's containerd and vpc-bridge, which work as soon as the instance boots.
type windowsRuntime sim.PodNetwork

func (windowsRuntime) HasNetwork() bool                    { return true }
func (r windowsRuntime) SetUpPod() (sim.PodNetwork, error) { return sim.PodNetwork(r), nil }
func (windowsRuntime) Program(*sim.Container) sim.Program  { return nil }

func (c *Cloud) startNode(m *machine) (*node, error) {
	const maxNodes = 128
	if c.nodes == maxNodes {
		return nil, errors.New("the lab has no more node addresses")
	}
	id, os, version := m.id, corev1.Linux, c.site.Version
	if m.boot != nil {
		os = corev1.Windows
		if m.image.kubernetes != c.site.Release {
			version = "v" + m.image.kubernetes + ".0" + versionSuffix
		}
	}
	k := &sim.Kubelet{
		Config: c.site.Config, Registry: c.site.Registry,
		Node: sim.NewNode(m.dnsName, os, corev1.NodeSystemInfo{KubeletVersion: version, ContainerRuntimeVersion: "containerd://1.7.27"}),
	}
	k.Node.Spec.ProviderID = "aws:///" + m.zone + "/" + id
	maps.Copy(k.Node.Labels,
		map[string]string{corev1.LabelTopologyRegion: c.Region, corev1.LabelTopologyZone: m.zone, corev1.LabelInstanceTypeStable: m.instanceType})
	if m.boot != nil {
		if err := errors.Join(setUpWindows(k, m, c.cluster.podCIDR()), applyKubeletFlags(k, m.boot.flags)); err != nil {
			return nil, err
		}
	}
	if g := c.nodegroups[m.tags["eks:nodegroup-name"]]; g != nil && m.boot == nil {
		maps.Copy(k.Node.Labels, g.initial.labels)
		k.Node.Spec.Taints = g.initial.taints
	}
	if m.image.arm {
		k.Node.Status.NodeInfo.Architecture = "arm64"
		k.Node.Labels[corev1.LabelArchStable] = "arm64"
		k.Node.Labels["beta.kubernetes.io/arch"] = "arm64"
	}
	controlPlane, pods := c.cluster.peer, c.cluster.podCIDR().Addr().As4()
	pods[2] = byte(maxNodes + c.nodes)
	// The API server connects to the node's address, so the node has a loopback address instead of the instance's.
	k.Machine = c.site.Network.Attach(os, fmt.Sprint("127.0.4.", 10+c.nodes), func(port sim.Port) bool {
		snapshot := c.snapshot.Load()
		return snapshot.connects(controlPlane, snapshot.instances[id].peer, port)
	})
	// The AMIs after Server 2019 run kube-proxy with direct server return, and vpc-bridge has no loopback policy.
	k.Machine.DirectReturn.Store(m.boot != nil && m.image.year > 2019)
	c.instanceAt.Store(k.Machine.IP, id)
	n := &node{kubelet: k, podCIDR: netip.PrefixFrom(netip.AddrFrom4(pods), 24), ended: make(chan struct{})}
	c.nodes++
	if m.boot == nil {
		n.linux = setUpLinux(k, n.podCIDR)
		n.linux.Networked.Store(c.checkCNI(m) == nil)
	}
	n.life, n.stop = context.WithCancelCause(c.life)
	c.running.Go(func() {
		defer close(n.ended)
		n.stop(k.Run(n.life))
	})
	return n, nil
}

func setUpLinux(k *sim.Kubelet, pods netip.Prefix) *sim.Linux {
	runtime := &sim.Linux{Machine: k.Machine, Nameserver: controlplane.DNSAddress}
	k.Runtime = runtime
	k.Addresses = func(*corev1.Pod) (netip.Prefix, error) { return pods, nil }
	k.Node.Status.NodeInfo.OSImage = "Amazon Linux 2023.9.20251110"
	k.Node.Status.NodeInfo.KernelVersion = "6.12.55-74.119.amzn2023.x86_64"
	return runtime
}

func setUpWindows(k *sim.Kubelet, m *machine, vpc netip.Prefix) error {
	year, call := m.image.year, m.boot.call
	services, err := netip.ParsePrefix(cmp.Or(call.ServiceCIDR, guessedServiceCIDR))
	if err != nil || !services.Addr().Is4() {
		return fmt.Errorf("the service range %q is not an IPv4 range", call.ServiceCIDR)
	}
	dns := services.Addr().As4()
	dns[3] = 10
	k.Runtime = windowsRuntime{
		Nameserver: cmp.Or(call.DNSAddress, netip.AddrFrom4(dns).String()), NATExceptions: []netip.Prefix{vpc, services}, NoLoopbackDSR: true,
	}
	k.Addresses = annotatedAddress
	k.Node.Labels[corev1.LabelWindowsBuild] = builds[year]
	k.Node.Status.NodeInfo.OSImage = fmt.Sprintf("Windows Server %d Datacenter", year)
	k.Node.Status.NodeInfo.KernelVersion = builds[year] + ".4052"
	return nil
}

// applyKubeletFlags applies the flags that the real kubelet has accepted to the simulated one.
func applyKubeletFlags(k *sim.Kubelet, flags map[string][]string) (err error) {
	for _, label := range flags["--node-labels"] {
		key, value, _ := strings.Cut(label, "=")
		k.Node.Labels[key] = value
	}
	for _, taint := range flags["--register-with-taints"] {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		k.Node.Spec.Taints = append(k.Node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	for _, count := range flags["--max-pods"] {
		k.MaxPods, err = strconv.ParseInt(count, 10, 32)
	}
	for _, flag := range []string{"--kube-reserved", "--system-reserved"} {
		for _, item := range flags[flag] {
			if text, found := strings.CutPrefix(item, "memory="); found {
				amount, malformed := resource.ParseQuantity(text)
				k.ReservedMemory.Add(amount)
				err = errors.Join(err, malformed)
			}
		}
	}
	return err
}

// setProxy runs the AMI's kube-proxy for as long as it is allowed to read Services.
func (c *Cloud) setProxy(n *node, allowed bool) {
	switch {
	case allowed && n.stopProxy == nil:
		var ctx context.Context
		ctx, n.stopProxy = context.WithCancel(n.life)
		c.running.Go(func() { n.kubelet.Machine.Proxy(ctx) })
	case !allowed && n.stopProxy != nil:
		n.stopProxy()
		n.stopProxy = nil
	}
}
