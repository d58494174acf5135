package calico

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// autodetection is how calico-node finds its node's address. The operator gives Linux and Windows the same, and only one field may be set.
type autodetection struct {
	Interface, SkipInterface string
	CIDRs                    []string
	FirstFound               bool
}

var useNodeAddress = "Have Calico use each Node's InternalIP. " +
	"This restarts calico-node on every Linux node, and changes the node's tunnel address if it is another one now: " +
	installationRef.Kubectl("patch") +
	` --type json -p '[{"op":"add","path":"/spec/calicoNetwork/nodeAddressAutodetectionV4","value":{"kubernetes":"NodeInternalIP"}}]'`

// usualAdapters are the names that Windows gives on Hyper-V, Azure and VMware.
var usualAdapters = []string{"Ethernet", "Ethernet 2", "Ethernet 3", "Ethernet0"}

// virtualAdapter matches the adapters that Calico always skips on Windows, under firstFound and skipInterface.
// They include Calico's own endpoint, which a host still has after its Node was deleted.
var virtualAdapter = regexp.MustCompile(`cbr|[Dd]ocker|\(nat\)|Calico.*_ep|Loopback`)

func (i installation) detection() autodetection {
	if set := i.Spec.CalicoNetwork.NodeAddressAutodetectionV4; set != nil {
		return *set
	}
	return autodetection{FirstFound: true}
}

// String is empty for a method that does not pick from the list of adapters.
func (a autodetection) String() string {
	switch {
	case a.Interface != "":
		return fmt.Sprintf("interface %q", a.Interface)
	case a.SkipInterface != "":
		return fmt.Sprintf("skipInterface %q", a.SkipInterface)
	case a.FirstFound:
		return "firstFound"
	case len(a.CIDRs) > 0:
		return "cidrs " + words.List(a.CIDRs)
	}
	return ""
}

// onSwitch is the name that an adapter has by the time Calico looks, since it has made a virtual switch on it.
func onSwitch(name string) string {
	if strings.HasPrefix(name, "vEthernet (") {
		return name
	}
	return "vEthernet (" + name + ")"
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
		matches, _ := regexp.MatchString(strings.TrimSpace(pattern), name)
		return matches
	})
}

func (a autodetection) acceptsName(name string) bool {
	switch {
	case a.Interface != "":
		return matchesAny(a.Interface, name)
	case a.SkipInterface != "":
		return !virtualAdapter.MatchString(name) && !matchesAny(a.SkipInterface, name)
	}
	return !a.FirstFound || !virtualAdapter.MatchString(name)
}

func (a autodetection) overlaps(addresses netip.Prefix) bool {
	return len(a.CIDRs) == 0 || slices.ContainsFunc(a.CIDRs, func(text string) bool {
		cidr, _ := netip.ParsePrefix(text)
		return cidr.Overlaps(addresses)
	})
}

func (a autodetection) acceptsAddress(text string) bool {
	address, _ := netip.ParseAddr(text)
	return a.overlaps(netip.PrefixFrom(address, address.BitLen()))
}

// problemWithUsualAdapters describes a method that matches no usual Windows adapter, or is empty.
// It is for machines whose adapters are not known, so it accepts any pattern that was written with Windows in mind.
func (a autodetection) problemWithUsualAdapters() string {
	isAccepted := func(name string) bool { return a.acceptsName(onSwitch(name)) }
	if strings.Contains(a.Interface, "Ethernet") || slices.ContainsFunc(usualAdapters, isAccepted) {
		return ""
	}
	return fmt.Sprintf("Calico finds a node's address by %s, "+
		"which excludes Windows adapters such as %q, so Calico would never start on Windows.",
		a, onSwitch(usualAdapters[0]))
}

func (a autodetection) problemInSubnet(pool network.Pool) string {
	if len(pool.Subnet) == 0 || slices.ContainsFunc(pool.Subnet, a.overlaps) {
		return ""
	}
	return fmt.Sprintf("Calico finds a node's address by %s, but the nodes of pool %s are in %s, so Calico would never start on them.",
		a, pool.Name, pool.Subnet[0])
}

// ownEndpoint is the adapter that Calico gives a Windows host, with an address from the node's block.
const ownEndpoint = "vEthernet (Calico_ep)"

// problemWithOwnEndpoint describes a method that also matches ownEndpoint, or is empty. Only interface and cidrs can match it.
// A new node lacks that adapter, but Calico looks again whenever the kubelet restarts.
func (cal *Provider) problemWithOwnEndpoint(pools []network.Pool) string {
	const harm = "After a restart, a Windows node may use the address of Calico's own adapter as its node address, and lose its pod network."
	method := cal.installation.Is.detection()
	if method.Interface != "" && method.acceptsName(ownEndpoint) {
		return fmt.Sprintf("Calico finds a node's address by %s, which also matches %q. %s", method, ownEndpoint, harm)
	}
	for _, pool := range pools {
		for _, from := range cal.windowsPoolsFor(pool.Pool) {
			addresses, _ := netip.ParsePrefix(from.Is.Spec.CIDR)
			if len(method.CIDRs) > 0 && method.overlaps(addresses) {
				return fmt.Sprintf("Calico finds a node's address by %s, which overlaps the pod addresses of %s. %s", method, from.Ref, harm)
			}
		}
	}
	return ""
}

// CheckAdapters blocks the plan unless Calico would detect nodeIP as the address of a host that is about to join.
func (cal *Provider) CheckAdapters(p *plan.Plan, address, nodeIP string, adapters []host.Adapter) {
	own, found := lists.Lookup(adapters, func(adapter host.Adapter) bool { return adapter.Address == nodeIP })
	if !found {
		return
	}
	method, name := cal.installation.Is.detection(), own.Name
	var others []string
	for _, adapter := range adapters {
		seen := adapter.Name
		if seen == name {
			seen = onSwitch(name)
		}
		if adapter.Address != nodeIP && method.acceptsName(seen) && method.acceptsAddress(adapter.Address) {
			others = append(others, adapter.Address)
		}
	}
	switch prefix := fmt.Sprintf("Host %s: Calico finds a node's address by %s, ", address, method); {
	case method.String() == "":
	case !method.acceptsName(onSwitch(name)) || !method.acceptsAddress(nodeIP):
		p.Block(prefix+fmt.Sprintf("which excludes %s on %q.", nodeIP, onSwitch(name)), useNodeAddress)
	case len(others) > 0:
		p.Block(prefix+fmt.Sprintf("so it may use %s instead of %s.", words.List(others), nodeIP), useNodeAddress)
	}
	const field = "spec.windowsNodes.vxlanAdapter"
	isOther := func(adapter host.Adapter) bool {
		return adapter.Name != name && !virtualAdapter.MatchString(adapter.Name)
	}
	switch chosen := cal.installation.Is.Spec.WindowsNodes.VXLANAdapter; {
	case chosen != "" && !strings.EqualFold(onSwitch(chosen), onSwitch(name)):
		p.Block(fmt.Sprintf("Host %s: %s of %s is %q, and %s is on %q.", address, field, installationRef, chosen, nodeIP, name),
			"Rename the adapter on the host with Rename-NetAdapter.")
	case chosen == "" && slices.ContainsFunc(adapters, isOther):
		p.Notef("Host %s has several adapters, and Windows picks the one for Calico's virtual switch. "+
			"To choose, run `dormer apply --until %s`, and set %s to %q.", address, windowsStep, field, name)
	}
}

func undetectedAddress(in *check.Input) {
	found, exists := operatesWindows(in)
	if !exists {
		return
	}
	method := found.Is.detection()
	missed := snapshot.Names(in.WindowsNodes(func(node *corev1.Node) bool {
		return snapshot.InternalIP(node) != "" && !method.acceptsAddress(snapshot.InternalIP(node))
	}))
	if len(missed) > 0 {
		message := fmt.Sprintf("Calico finds a node's address by %s, which excludes the address of %s.", method, words.List(missed))
		prerequisite(in, found.Object, message, useNodeAddress).On(missed...)
	}
	// A pod that is ready has found an adapter, whatever its name.
	agent := in.DaemonSet(namespace, windowsAgentRef.Name)
	if message := method.problemWithUsualAdapters(); message != "" && (agent == nil || agent.Status.NumberReady == 0) {
		prerequisite(in, found.Object, message, useNodeAddress)
	}
}
