package journey

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/winhost"
)

// calicoState returns the Calico settings that dormer may change, and whether dormer is still a field manager of any.
func (w *world) calicoState() string {
	w.t.Helper()
	kinds := "installations,ippools,tiers,globalnetworkpolicies," + w.Tigera.IPAMResource()
	return w.kubectl("", "get "+kinds+
		` -o jsonpath={range.items[*]}{.kind}{.spec}{.metadata.managedFields[?(@.manager=="dormer")].manager}{"\n"}{end}`) +
		w.kubectl("", "-n tigera-operator get configmaps -o name")
}

// wantCalico also checks that the operator is not degraded, and that every Linux node uses the same tunnel.
func (w *world) wantCalico(want string, tunnel sim.Tunnel) {
	w.t.Helper()
	equal(w, "Calico's objects", w.calicoState(), want)
	w.wantTunnel(tunnel)
	w.wantHealthyOperator()
}

func (w *world) wantHealthyOperator() {
	w.t.Helper()
	w.eventually(func() string {
		output, err := w.Tigera.DegradedMessages(w.t.Context())
		w.must(err)
		return strings.Join(output, "; ")
	})
}

func (w *world) calicoFindings() []string {
	w.t.Helper()
	var rules []string
	for _, finding := range decode[struct{ Findings []struct{ Rule string } }](w.dormer(0, "check -o json")).Findings {
		if strings.HasPrefix(finding.Rule, "calico-") {
			rules = append(rules, finding.Rule)
		}
	}
	slices.Sort(rules)
	return rules
}

const looseIPAM = `{apiVersion: crd.projectcalico.org/v1, kind: IPAMConfig, metadata: {name: ` +
	`default}, spec: {autoAllocateBlocks: true, strictAffinity: false, maxBlocksPerHost: 7}}`

const (
	ownCalicoSettings = `installation: {calicoNetwork: {mtu: 1400, ipPools: [{name: mine, cidr: ` + controlplane.PodCIDR +
		`, blockSize: 24, natOutgoing: Disabled}]}}`
	// agentSettings shows calico-node's backend, and the API server's host and port.
	agentSettings = "-n calico-system get daemonset calico-node -o jsonpath={.spec.template.spec.containers[0].env[0:3].value}"
)

func TestCalicoFromApplyToRemove(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1, Calico: &tigera.Options{Values: ownCalicoSettings}})
	w.kubectl(looseIPAM, "create -f -")
	w.calicoFromApplyToRemove()
}

func (w *world) calicoFromApplyToRemove() {
	before, host := w.calicoState(), w.Hosts[0]

	w.part("check and plan agree", func(w *world) {
		w.writesNothing(func() {
			equal(w, "findings", w.calicoFindings(),
				[]string{"calico-api-endpoint", "calico-encapsulation", "calico-strict-affinity", "calico-windows-off"})
			equal(w, "steps", w.steps("--skip-hosts --until kube-proxy/windows"), []string{
				"runtimeclass/windows-2022 adds", "calico/encapsulation outage", "calico/bgp outage", "calico/strict-affinity changes",
				"calico/api-endpoint outage", "calico/service-range changes", "calico/windows changes", "kube-proxy/windows adds",
			})
			w.dormer(2, "apply --yes").failsWith("calico/encapsulation", "--allow-outage")
		})
	})
	w.part("apply", func(w *world) {
		w.dormer(0, applyAll).says("verifying UDP 4789", "testing "+w.Endpoint, "All 21 checks pass")
		w.wantTunnel(sim.CalicoVXLAN)
		w.wantHealthyOperator()
		w.awaitOutput("get installation default -o jsonpath={.spec.calicoNetwork.mtu},{.spec.calicoNetwork.ipPools[*]['name',"+
			"'blockSize','natOutgoing','encapsulation']}", "1400,mine 24 Disabled VXLAN")
		w.awaitOutput("get "+w.Tigera.IPAMResource()+" default -o jsonpath={.spec['maxBlocksPerHost','strictAffinity']}", "7 true")
		equal(w, "Flannel's programs on the host", slices.Contains(host.Files(), "k/flanneld.exe"), false)
		equal(w, "findings", w.calicoFindings(), nil)
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	})
	w.part("kube-proxy follows the kubelet", func(w *world) {
		program, logs := host.Path(`C:\k\kube-proxy.exe`), "-n kube-system logs daemonset/dormer-kube-proxy-windows"
		current, err := os.ReadFile(program)
		w.must(err)
		restart := func(says string) {
			w.kubectl("", "-n kube-system delete pods -l app.kubernetes.io/name=dormer-kube-proxy-windows")
			w.eventually(func() string {
				if output, _ := w.Kubectl(w.t.Context(), "", strings.Fields(logs)...); !strings.Contains(output, says) {
					return fmt.Sprintf("kube-proxy's log lacks %q: %s", says, output)
				}
				return ""
			})
		}
		w.must(os.WriteFile(program, []byte(strings.Replace(string(current), w.Version, "v1.31.0", 1)), 0o755))
		w.Mirror.Corrupt.Store(true)
		restart("It was not installed")
		w.settle()
		w.Mirror.Corrupt.Store(false)
		w.must(os.Remove(program))
		restart("Waiting for the endpoint")
		w.settle()
		fetched, err := os.ReadFile(program)
		w.must(err)
		equal(w, "kube-proxy.exe", string(fetched), string(current))
	})
	w.part("a deleted Node comes back", (*world).bringsBackDeletedNode)
	w.part("remove leaves Linux running", func(w *world) {
		const agents = "-n calico-system get pods -l k8s-app=calico-node -o name"
		running := w.kubectl("", agents)
		w.dormer(0, "remove --all --yes").says("spec.calicoNetwork.bgp of Installation default stays")
		equal(w, "calico-node's pods", w.kubectl("", agents), running)
		w.awaitOutput("get installation default -o jsonpath={.spec.calicoNetwork.windowsDataplane}{.spec.windowsNodes}{.spec.serviceCIDRs}",
			"Disabled")
		w.wantHealthyOperator()
		equal(w, "the host's networks", host.State().Networks, []winhost.HNSNetwork{})
		equal(w, "the host's files", host.Files(), nil)
		equal(w, "the host's firewall rules", host.State().Rules, []winhost.Rule{})
		_, err := os.Stat(host.Path(`C:\Windows\Lab\HKLM\Software\Tigera`))
		equal(w, "Calico's registry key is gone", os.IsNotExist(err), true)
	})
	w.part("--restore", func(w *world) {
		w.dormer(0, removeAll)
		w.wantCalico(before, sim.CalicoRouted)
		w.awaitOutput(agentSettings, "bird 10.112.0.1 443")
		w.awaitOutput("get configmaps -A -o name -l app.kubernetes.io/managed-by=dormer", "")
	})
}
