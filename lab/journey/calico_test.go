package journey

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/winhost"
)

const endpointMap = "-n tigera-operator get configmap kubernetes-services-endpoint --ignore-not-found -o jsonpath={.data}"

// calicoState is what dormer may change of Calico, and whether it is still a manager of any of it.
func (w *world) calicoState() string {
	w.t.Helper()
	const kinds = "installations,ippools,ipamconfigs,tiers,globalnetworkpolicies"
	return w.kubectl("", "get "+kinds+` -o jsonpath={range.items[*]}{.kind}{.spec}{.metadata.managedFields[?(@.manager=="dormer")].manager}{"\n"}{end}`) +
		w.kubectl("", "-n tigera-operator get configmaps -o name")
}

// wantCalico also wants the operator content, and every Linux node on one tunnel.
func (w *world) wantCalico(want string, tunnel sim.Tunnel) {
	w.t.Helper()
	equal(w, "Calico's objects", w.calicoState(), want)
	w.wantTunnel(tunnel)
	w.wantContentOperator()
}

func (w *world) wantContentOperator() {
	w.t.Helper()
	w.eventually(func() string {
		said, err := w.Tigera.Complaints(w.t.Context())
		w.must(err)
		return strings.Join(said, "; ")
	})
}

func (w *world) patchInstallation(spec string) {
	w.t.Helper()
	_, err := w.Kubectl(w.t.Context(), "", "patch", "installation", "default", "--type=merge", `--patch={"spec":`+spec+"}")
	w.must(err)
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

func (w *world) moveToAzure() {
	w.t.Helper()
	w.kubectl("", `patch node linux-1 -p {"spec":{"providerID":"azure:///subscriptions/0/resourceGroups/lab/providers/Microsoft.Compute/virtualMachines/linux-1"}}`)
}

const looseIPAM = `{apiVersion: crd.projectcalico.org/v1, kind: IPAMConfig, metadata: {name: default}, spec: {autoAllocateBlocks: true, strictAffinity: false, maxBlocksPerHost: 7}}`

func TestCalicoFromApplyToRemove(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1, Calico: &tigera.Options{
		Values: `installation: {calicoNetwork: {mtu: 1400, ipPools: [{name: mine, cidr: ` + controlplane.PodCIDR + `, blockSize: 24, natOutgoing: Disabled}]}}`,
	}})
	w.kubectl(looseIPAM, "create -f -")
	before, host := w.calicoState(), w.Hosts[0]

	w.part("check and plan agree", func(w *world) {
		w.writesNothing(func() {
			equal(w, "findings", w.calicoFindings(), []string{"calico-api-endpoint", "calico-encapsulation", "calico-strict-affinity", "calico-windows-off"})
			equal(w, "steps", w.steps("--skip-hosts --until kube-proxy/windows"), []string{
				"runtimeclass/windows-2022 adds", "calico/encapsulation outage", "calico/bgp outage", "calico/strict-affinity adds",
				"calico/api-endpoint outage", "calico/service-range adds", "calico/windows adds", "kube-proxy/windows adds",
			})
			w.dormer(2, "apply --yes").failsWith("calico/encapsulation", "--allow-outage")
		})
	})
	w.part("apply", func(w *world) {
		w.dormer(0, applyAll).says("proving UDP 4789", "testing "+w.Endpoint, "All 15 checks pass")
		w.wantTunnel(sim.CalicoVXLAN)
		w.wantContentOperator()
		w.awaitOutput("get installation default -o jsonpath={.spec.calicoNetwork.mtu},{.spec.calicoNetwork.ipPools[*]['name','blockSize','natOutgoing','encapsulation']}", "1400,mine 24 Disabled VXLAN")
		w.awaitOutput("get ipamconfig default -o jsonpath={.spec['maxBlocksPerHost','strictAffinity']}", "7 true")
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
				if said, _ := w.Kubectl(t.Context(), "", strings.Fields(logs)...); !strings.Contains(said, says) {
					return fmt.Sprintf("kube-proxy's log lacks %q: %s", says, said)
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
		w.awaitOutput("get installation default -o jsonpath={.spec.calicoNetwork.windowsDataplane}{.spec.windowsNodes}{.spec.serviceCIDRs}", "Disabled")
		w.wantContentOperator()
		equal(w, "the host's networks", host.State().Networks, []winhost.HNSNetwork{})
		equal(w, "the host's files", host.Files(), nil)
	})
	w.part("--restore", func(w *world) {
		w.dormer(0, removeAll)
		w.wantCalico(before, sim.CalicoRouted)
		w.awaitOutput("-n calico-system get daemonset calico-node -o jsonpath={.spec.template.spec.containers[0].env[*].value}", "bird")
		w.awaitOutput("get configmaps -A -o name -l app.kubernetes.io/managed-by=dormer", "")
	})
}

// refusingWithAnEndpoint acts like a webhook that the new address has cut off.
var refusingWithAnEndpoint = refusingServicesUnless("!has(params.data)", "tigera-operator", "kubernetes-services-endpoint")

// leftListener is what a run leaves that is killed while it proves the port.
const leftListener = `apiVersion: v1
kind: Pod
metadata: {name: listener, namespace: calico-system, labels: {dormer.dev/probe-of: apply}}
spec:
  nodeName: linux-1
  hostNetwork: true
  containers: [{name: server, image: registry.example.com/agnhost:1, args: [serve-hostname, --udp, --http=false, --port=4789]}]
`

func TestCalicoIsGuarded(t *testing.T) {
	w := start(t, lab.Options{Calico: &tigera.Options{}})
	before := w.calicoState()
	refused := func(w *world, phrases ...string) {
		w.t.Helper()
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith(phrases...) })
	}

	w.part("what Windows cannot join", func(w *world) {
		for _, c := range []struct{ object, problem, fix string }{
			{`kind: BGPPeer, metadata: {name: rack}, spec: {}`, "would end the peering of BGPPeer rack", "delete them"},
			{`kind: IPPool, metadata: {name: more}, spec: {cidr: 10.211.0.0/16, ipipMode: Always}`, "the Installation does not list it", `"vxlanMode":"Always"`},
			{`kind: IPPool, metadata: {name: old}, spec: {cidr: 10.211.0.0/16, ipipMode: Always, disabled: true}`, "would lose their routes", "Delete it if"},
			{`kind: IPPool, metadata: {name: routed}, spec: {cidr: 10.211.0.0/16}`, "routed without a tunnel", "move it to VXLAN"},
			{`kind: IPPool, metadata: {name: six}, spec: {cidr: "fd00::/64"}`, "is IPv6", "dual-stack"},
			{`kind: FelixConfiguration, metadata: {name: default}, spec: {bpfEnabled: true}`, "eBPF", "Bring back kube-proxy"},
			{`kind: FelixConfiguration, metadata: {name: default}, spec: {vxlanPort: 8472}`, "VXLAN port or VNI", "4789"},
		} {
			object := "---\n{apiVersion: crd.projectcalico.org/v1, " + c.object + "}"
			w.kubectl(object, "create -f -")
			refused(w, c.problem, c.fix)
			w.kubectl(object, "delete -f -")
		}
		w.addAgent("cilium")
		w.kubectl("", "-n kube-system set image daemonset cilium agent=quay.io/cilium/cilium:v1.18.0")
		refused(w, "pod network is Cilium", "no agent for Windows", "Calico")
		w.kubectl("", "-n kube-system delete daemonset cilium")
	})
	w.part("no API server of Calico's", func(w *world) {
		w.kubectl("", "delete apiserver default")
		w.awaitOutput("-n calico-system get deployments -o name", "")
		r := w.dormer(2, applyAll).says("Calico's API server is not installed")
		w.kubectl(regexp.MustCompile(`\{"apiVersion.*\}`).FindString(r.stderr.String()), "create -f -")
		w.awaitOutput("-n calico-system get deployments -o name", "deployment.apps/calico-apiserver")
	})
	w.part("an old operator", func(w *world) {
		upgrade := func(operator, calico string) {
			w.kubectl("", "-n tigera-operator set image deployment tigera-operator tigera-operator=quay.io/tigera/operator:"+operator)
			w.awaitOutput("get installation default -o jsonpath={.status.calicoVersion}", calico)
		}
		upgrade("v1.30.4", "v3.26.1")
		refused(w, "Calico is v3.26.1", "from 3.27 on", "Upgrade the Tigera operator")
		upgrade("v1.32.3", "v3.27.0")
		refused(w, "encapsulation from 3.28 on")
		upgrade("v1.42.4", "v3.32.1")
		w.settle()
	})
	w.part("calico-node's pods would not come back", func(w *world) {
		admit := w.webhook()
		admit(demandingLimitsIn("calico-system"))
		w.dormer(2, applyAll).failsWith("calico-system/calico-node were not restarted", "it has no limits")
		w.kubectl("", "delete mutatingwebhookconfiguration company")
		admit(nil)
		w.wantCalico(before, sim.CalicoRouted)
	})
	w.part("UDP 4789 is closed", func(w *world) {
		w.wantClosedPortFound("Calico")
		w.wantCalico(before, sim.CalicoRouted)
	})
	w.part("Linux fails on VXLAN", func(w *world) {
		w.Network.SetFaults(sim.Faults{BadTunnel: sim.CalicoVXLAN})
		w.dormer(1, applyAll).failsWith("calico/encapsulation", "the old values are back")
		w.wantCalico(before, sim.CalicoRouted)
		w.Network.SetFaults(sim.Faults{})
	})
	w.part("a run is killed in the outage", func(w *world) {
		w.kubectl(leftListener, "create -f -")
		w.awaitOutput("-n calico-system get pod listener -o jsonpath={.status.phase}", "Running")
		var changed atomic.Bool
		r := w.stuckAt(func(r *http.Request) bool {
			if isStep(r) && strings.HasSuffix(r.URL.Path, "/installations/default") && strings.Contains(bodyOf(r), "Disabled") {
				changed.Store(true)
				return false
			}
			return changed.Load()
		}).begin(applyUnprobed)
		w.awaitOutput("get installation default -o jsonpath={.spec.calicoNetwork.bgp}", "Disabled")
		equal(w, "the probes that are left", w.kubectl("", "-n calico-system get pods -o name -l dormer.dev/probe-of"), "")
		w.must(r.cmd.Process.Kill())
		_ = r.cmd.Wait()
		w.kubectl("", "-n kube-system delete leases -l app.kubernetes.io/managed-by=dormer")
		w.dormer(0, applyAll+" --until calico/strict-affinity").says("An earlier run was cut off")
	})
	moved := w.calicoState()
	w.part("a wrong API endpoint is not written", func(w *world) {
		stranger := httptest.NewUnstartedServer(nil)
		stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
		stranger.StartTLS()
		defer stranger.Close()
		w.configure("", "kubeadm: {apiEndpoint: '"+stranger.Listener.Addr().String()+"'}")
		w.writesNothing(func() { w.dormer(2, applyUnprobed).failsWith("Leave out --no-verify") })
		w.dormer(2, applyAll).failsWith("was not reached at", "certificate", "Calico was not given that address")
		w.configure("", "kubeadm: {apiEndpoint: '10.112.0.1:443'}")
		refused(w, "not its Service")
		w.configure("", "")
		w.wantCalico(moved, sim.CalicoVXLAN)
	})
	w.part("Linux fails with the endpoint", func(w *world) {
		w.kubectl(refusingWithAnEndpoint, "create -f -")
		w.dormer(2, applyAll).failsWith("calico/api-endpoint", "the old values are back")
		w.kubectl(refusingWithAnEndpoint, "delete -f -")
		w.wantCalico(moved, sim.CalicoVXLAN)
		equal(w, "calico-node's settings", w.kubectl("", "-n calico-system get daemonset calico-node -o jsonpath={.spec.template.spec.containers[0].env[*].value}"), "vxlan")
	})
	w.part("--restore", func(w *world) {
		w.dormer(0, removeAll)
		w.wantCalico(before, sim.CalicoRouted)
	})
	w.part("the exported files do the same", func(w *world) {
		w.moveToAzure()
		w.dormer(0, "export manifests --out out")
		guide := w.read("out/README.md")
		t.Log(guide)
		for _, command := range regexp.MustCompile(`(?m)^    kubectl (.*)$`).FindAllStringSubmatch(guide, -1) {
			w.kubectl("", strings.NewReplacer("patches/", w.home+"/out/patches/", "-k .", "-k "+w.home+"/out").Replace(command[1]))
		}
		equal(w, "Windows is turned on last", strings.Index(guide, "windowsDataplane") > strings.Index(guide, "apply -k"), true)
		w.awaitOutput("-n calico-system get daemonsets -o name", "daemonset.apps/calico-node daemonset.apps/calico-node-windows")
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
		w.dormer(0, removeAll)
		w.awaitOutput("get ipamconfig default -o jsonpath={.spec.strictAffinity}", "true")
		equal(w, "the endpoint that Windows still needs", w.kubectl("", endpointMap) != "", true)
	})
}

const usersPolicy = `apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata: {name: default.only-web}
spec: {selector: all(), egress: [{action: Allow, protocol: TCP, destination: {ports: [80]}}]}
`

func TestCalicoByHelmOnAzure(t *testing.T) {
	w := start(t, lab.Options{Calico: &tigera.Options{
		ByHelm: true, Values: `installation: {calicoNetwork: {ipPools: [{cidr: ` + controlplane.PodCIDR + `, encapsulation: VXLANCrossSubnet}]}}`,
	}})
	w.moveToAzure()
	upgrade := fmt.Sprintf("upgrade %s %s -n %s --reuse-values", tigera.Release, w.Tigera.Chart, tigera.Namespace)

	w.part("the pools are Helm's to change", func(w *world) {
		var r *run
		w.writesNothing(func() { r = w.dormer(2, applyAll) })
		r.omits("bgp of", "windowsDataplane of").failsWith("spec.calicoNetwork.ipPools of Installation default", "Helm release tigera-operator/calico owns it", "--force-conflicts")
		w.write("values.yaml", regexp.MustCompile(`(?s)( +installation:\n.*?\n) +For example`).FindStringSubmatch(r.stderr.String())[1])
		_, err := w.Helm(t.Context(), strings.Fields(upgrade+" -f "+w.home+"/values.yaml")...)
		equal(w, "Helm conflicts with the operator's defaults", err != nil && strings.Contains(err.Error(), "conflict"), true)
		w.helm(upgrade + " --force-conflicts -f " + w.home + "/values.yaml")
		w.awaitOutput("get ippools -o jsonpath={.items[*].spec.vxlanMode}", "Always")
	})
	before := w.calicoState()
	w.part("the operator's defaults are not", func(w *world) {
		equal(w, "findings", slices.Contains(w.calicoFindings(), "calico-wireserver-open"), true)
		w.dormer(0, applyAll).says("calico/bgp", "calico/wireserver")
		w.helm(upgrade)
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
		equal(w, "findings", w.calicoFindings(), nil)
	})
	w.part("the WireServer block changes nothing else", func(w *world) {
		allowed := func(from tigera.Endpoint) (open []string) {
			for _, to := range []string{"168.63.129.16:80", "168.63.129.16:53", "192.0.2.9:80", "192.0.2.9:443"} {
				allows, err := w.Tigera.Allows(t.Context(), from, netip.MustParseAddrPort(to))
				if w.must(err); allows {
					open = append(open, to)
				}
			}
			return open
		}
		equal(w, "open to pods", allowed(tigera.Pod), []string{"168.63.129.16:53", "192.0.2.9:80", "192.0.2.9:443"})
		w.kubectl(usersPolicy, "create -f -")
		equal(w, "open to pods under the user's policy", allowed(tigera.Pod), []string{"192.0.2.9:80"})
		equal(w, "open to hosts", allowed(tigera.Host), []string{"168.63.129.16:80", "192.0.2.9:80"})
		w.kubectl(usersPolicy, "delete -f -")
	})
	w.part("--restore", func(w *world) {
		w.dormer(0, removeAll)
		w.wantCalico(before, sim.CalicoVXLAN)
		w.helm(upgrade)
	})
	w.part("Windows was turned on too early", func(w *world) {
		w.patchInstallation(`{"calicoNetwork":{"windowsDataplane":"HNS"}}`)
		w.dormer(0, applyAll)
		w.wantContentOperator()
		w.dormer(0, removeAll).says("someone else has turned its Windows data plane on")
		w.wantContentOperator()
		equal(w, "the endpoint that Windows still needs", w.kubectl("", endpointMap) != "", true)
	})
}
