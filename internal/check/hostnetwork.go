package check

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

var hostNetworkRules = onHosts([]Rule{{
	Name: "pod-without-endpoint", Severity: Error, Symptoms: WindowsTraffic | WindowsServices, Find: disconnectedPods,
	Summary: "A running pod has no HNS endpoint",
	Why: "Its network was deleted after it started, as Calico does once after each restart of Windows. " +
		"The kubelet does not notice, so the pod shows as Running but has no network.",
}, {
	Name: "node-address-changed", Severity: Error, Symptoms: NotReady | WindowsTraffic, Reads: onNodes, Find: changedAddresses,
	Summary: "A Windows machine no longer has the address of its node",
	Why:     "The kubelet's command line and the pod network's tunnel keep the address that the machine joined with.",
}})

func disconnectedPods(in *Input) {
	for _, h := range in.hostsWith("pods") {
		var names, commands []string
		for _, pod := range h.Pods.Disconnected {
			names = append(names, pod.Namespace+"/"+pod.Name)
			commands = append(commands, fmt.Sprintf("  kubectl -n %s delete pod %s", words.Shell(pod.Namespace), words.Shell(pod.Name)))
		}
		if len(names) > 0 {
			f := in.reportHost(h, fmt.Sprintf("HNS on %s has no endpoint for %s.", h.Name, words.List(names)),
				"Delete each such pod, so that its controller creates a new one:\n"+strings.Join(commands, "\n"))
			f.Unless = f.onSameHost("hns-network-missing")
		}
	}
}

func changedAddresses(in *Input) {
	for _, h := range in.hostsWith("system") {
		if h.node == nil {
			continue
		}
		var addresses []string
		for _, own := range h.System.Addresses {
			addresses = append(addresses, own.Address)
		}
		// The report lists only IPv4 addresses.
		registered := snapshot.InternalIP(h.node)
		if registered == "" || strings.Contains(registered, ":") || len(addresses) == 0 || slices.Contains(addresses, registered) {
			continue
		}
		in.reportHost(h, fmt.Sprintf("Node %s has the address %s, and its machine now has %s.", h.Name, registered, words.List(addresses)),
			fmt.Sprintf("Give the machine %s again, and keep it fixed. "+
				"Or join it again: run `dormer remove --host %s`, and then `dormer apply`.", registered, words.Shell(h.Name)))
	}
}
