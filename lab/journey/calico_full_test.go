//go:build full

package journey

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
)

const endpointMap = "-n tigera-operator get configmap kubernetes-services-endpoint --ignore-not-found -o jsonpath={.data}"

func (w *world) patchInstallation(spec string) {
	w.t.Helper()
	_, err := w.Kubectl(w.t.Context(), "", "patch", "installation", "default", "--type=merge", `--patch={"spec":`+spec+"}")
	w.must(err)
}

func (w *world) moveToAzure() {
	w.t.Helper()
	w.kubectl("", `patch node linux-1 -p `+
		`{"spec":{"providerID":"azure:///subscriptions/0/resourceGroups/lab/providers/Microsoft.Compute/virtualMachines/linux-1"}}`)
}

// refusingWithAnEndpoint acts like a webhook that the new address has cut off.
var refusingWithAnEndpoint = refusingServicesUnless("!has(params.data)", "tigera-operator", "kubernetes-services-endpoint")

// leftListener is what a run leaves behind if it is killed while it tests the port.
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

	w.part("Calico has no API server", func(w *world) {
		w.kubectl("", "delete apiserver default")
		w.awaitOutput("-n calico-system get deployment calico-apiserver --ignore-not-found -o name", "")
		r := w.dormer(2, applyAll).says("Calico's API server is not installed")
		w.kubectl(regexp.MustCompile(`\{"apiVersion.*\}`).FindString(r.stderr.String()), "create -f -")
		w.awaitOutput("-n calico-system get deployment calico-apiserver --ignore-not-found -o name", "deployment.apps/calico-apiserver")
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
		w.dormer(1, applyAll).failsWith("calico/encapsulation", "the old values were restored")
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
		w.dormer(0, applyAll+" --until calico/strict-affinity").says("An earlier run was interrupted")
	})
	moved := w.calicoState()
	w.part("a wrong API endpoint is not written", func(w *world) {
		otherServer := httptest.NewUnstartedServer(nil)
		otherServer.Config.ErrorLog = log.New(io.Discard, "", 0)
		otherServer.StartTLS()
		defer otherServer.Close()
		w.configure("", "kubeadm: {apiEndpoint: '"+otherServer.Listener.Addr().String()+"'}")
		w.writesNothing(func() { w.dormer(2, applyUnprobed).failsWith("Leave out --no-verify") })
		w.dormer(2, applyAll).failsWith("was not reached at", "certificate", "Calico was not given that address")
		w.configure("", "kubeadm: {apiEndpoint: '10.112.0.1:443'}")
		refused(w, "not the address of its Service")
		w.configure("", "")
		w.wantCalico(moved, sim.CalicoVXLAN)
	})
	w.part("Linux fails with the endpoint", func(w *world) {
		w.kubectl(refusingWithAnEndpoint, "create -f -")
		w.dormer(2, applyAll).failsWith("calico/api-endpoint", "the old values were restored")
		w.kubectl(refusingWithAnEndpoint, "delete -f -")
		w.wantCalico(moved, sim.CalicoVXLAN)
		equal(w, "calico-node's settings", w.kubectl("", agentSettings), "vxlan 10.112.0.1 443")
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

	w.part("dormer does not change pools that Helm manages", func(w *world) {
		var r *run
		w.writesNothing(func() { r = w.dormer(2, applyAll) })
		r.omits("bgp of", "windowsDataplane of").failsWith("spec.calicoNetwork.ipPools of Installation default",
			"Helm release tigera-operator/calico owns it", "--force-conflicts")
		w.write("values.yaml", regexp.MustCompile(`(?s)( +installation:\n.*?\n) +For example`).FindStringSubmatch(r.stderr.String())[1])
		_, err := w.Helm(t.Context(), strings.Fields(upgrade+" -f "+w.home+"/values.yaml")...)
		equal(w, "Helm conflicts with the operator's defaults", err != nil && strings.Contains(err.Error(), "conflict"), true)
		w.helm(upgrade + " --force-conflicts -f " + w.home + "/values.yaml")
		w.awaitOutput("get ippools -o jsonpath={.items[*].spec.vxlanMode}", "Always")
	})
	before := w.calicoState()
	w.part("dormer changes the operator's defaults", func(w *world) {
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
				w.must(err)
				if allows {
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
		w.wantHealthyOperator()
		w.dormer(0, removeAll).says("someone else has turned its Windows data plane on")
		w.wantHealthyOperator()
		equal(w, "the endpoint that Windows still needs", w.kubectl("", endpointMap) != "", true)
	})
}
