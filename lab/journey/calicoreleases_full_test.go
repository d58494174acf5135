//go:build full

package journey

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
)

const agentDNSPolicy = "-n calico-system get daemonset calico-node -o jsonpath={.spec.template.spec.dnsPolicy}"

// awaitDegraded waits until the operator has exactly these Degraded messages, each given by its prefix.
func (w *world) awaitDegraded(starts ...string) {
	w.t.Helper()
	w.eventually(func() string {
		output, err := w.Tigera.DegradedMessages(w.t.Context())
		w.must(err)
		if slices.EqualFunc(output, starts, strings.HasPrefix) {
			return ""
		}
		return fmt.Sprintf("the operator reports %q, want %q", output, starts)
	})
}

func TestCalicoOnV3CRDs(t *testing.T) {
	values := ownCalicoSettings + "\napiServer: {enabled: false}\ntigeraOperator: {version: v1.44.0}"
	w := start(t, lab.Options{Hosts: 1, Calico: &tigera.Options{V3CRDs: true, Values: values}})
	w.kubectl(strings.Replace(looseIPAM, "crd.projectcalico.org/v1, kind: IPAMConfig", "projectcalico.org/v3, kind: IPAMConfiguration", 1),
		"create -f -")
	w.dormer(0, "check").says("kubectl patch ipamconfiguration.projectcalico.org default")
	w.calicoFromApplyToRemove()

	w.part("an interface pattern for Linux is refused for the host's adapter", func(w *world) {
		w.patchInstallation(`{"calicoNetwork":{"nodeAddressAutodetectionV4":{"firstFound":null,"interface":"ens.*"}}}`)
		var r *run
		w.writesNothing(func() { r = w.dormer(2, applyAll) })
		r.failsWith(`interface "ens.*"`, `"vEthernet (Ethernet)"`)
		patch := regexp.MustCompile(`\[\{"op".*\}\]`).FindString(r.stderr.String())
		w.kubectl("", "patch installation default --type json -p "+patch)
		w.dormer(0, "plan")
	})
	w.part("dormer's own objects go into the v3 group", func(w *world) {
		w.kubectl("", "delete ipamconfiguration default")
		w.moveToAzure()
		before := w.calicoState()
		w.configure("", "")
		w.dormer(0, applyUnprobed)
		w.wantHealthyOperator()
		allowed, err := w.Tigera.Allows(t.Context(), tigera.Pod, netip.MustParseAddrPort("168.63.129.16:80"))
		w.must(err)
		equal(w, "the WireServer is open to pods", allowed, false)
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
		w.dormer(0, removeUnprobed)
		w.wantCalico(before, sim.CalicoRouted)
	})
}

// windowsWithoutEndpoint is valid, since the operator starts with the address of the API server's Service.
const windowsWithoutEndpoint = `tigeraOperator: {version: v1.40.15}
installation:
  serviceCIDRs: [` + controlplane.ServiceCIDR + `]
  calicoNetwork: {bgp: Disabled, windowsDataplane: HNS, ipPools: [{cidr: ` + controlplane.PodCIDR + `, encapsulation: VXLAN}]}`

func TestCalicoWithANamedEndpoint(t *testing.T) {
	w := start(t, lab.Options{Calico: &tigera.Options{Values: windowsWithoutEndpoint}})
	_, port, _ := net.SplitHostPort(w.Endpoint)
	w.configure("", fmt.Sprintf("kubeadm: {apiEndpoint: '%s:%s'}", sim.EndpointName, port))
	const controllers = "-n calico-system get deployment calico-kube-controllers -o " +
		"jsonpath={.spec.template.spec.containers[0].env[0].value},{.status.updatedReplicas},{.status.availableReplicas}"
	wantNoEndpoint := func(w *world) {
		equal(w, "the ConfigMap", w.kubectl("", endpointMap), "")
		equal(w, "calico-node's settings", w.kubectl("", agentSettings), "vxlan 10.112.0.1 443")
		equal(w, "calico-kube-controllers", w.kubectl("", controllers), "10.112.0.1,1,1")
		w.awaitDegraded("calico-windows: error reading services endpoint configmap")
	}

	w.part("a name that only the nodes resolve is not written", func(w *world) {
		w.Network.SetFaults(sim.Faults{EndpointUnknownToClusterDNS: true})
		w.dormer(2, applyAll).failsWith("from the pod network", "Could not resolve host", "Calico was not given that address")
		w.Network.SetFaults(sim.Faults{})
		equal(w, "calico-node's DNS policy", w.kubectl("", agentDNSPolicy), "Default")
		wantNoEndpoint(w)
	})
	w.part("calico-kube-controllers does not return, and the Installation is valid afterwards", func(w *world) {
		w.stuckAt(func(r *http.Request) bool {
			if isStep(r) && strings.HasSuffix(r.URL.Path, "/kubernetes-services-endpoint") {
				w.Network.SetFaults(sim.Faults{EndpointUnknownToClusterDNS: true})
			}
			return false
		}).dormer(2, applyAll+" --timeout 40s").failsWith("the old values were restored", "calico-kube-controllers to roll out")
		w.Network.SetFaults(sim.Faults{})
		wantNoEndpoint(w)
	})
	w.part("the step ends once all have the name", func(w *world) {
		w.dormer(0, applyAll+" --until calico/api-endpoint")
		equal(w, "calico-kube-controllers", w.kubectl("", controllers), sim.EndpointName+",1,1")
		w.wantHealthyOperator()
	})
	w.part("three Windows nodes are too many for two Linux nodes", func(w *world) {
		for i := range 3 {
			w.kubectl(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: win-%d, labels: {kubernetes.io/os: windows}}}", i), "create -f -")
		}
		w.awaitDegraded("calico: failed to scale typha")
		w.dormer(1, "check").says("calico-typha-scale", "Add or uncordon 1 Linux node")
	})
}

func TestAzureWithStockCalicoAndANamedEndpoint(t *testing.T) {
	w := startAzure(t, capi.Options{})
	w.manage(fmt.Sprintf(`patch cluster %s --type merge -p {"spec":{"controlPlaneEndpoint":{"host":%q}}}`, capi.ClusterName, sim.EndpointName))
	w.configureAzure("size: 1, subnet: apps")
	before := w.calicoState()
	equal(w, "calico-node's DNS policy", w.kubectl("", agentDNSPolicy), "ClusterFirstWithHostNet")

	w.part("apply needs no manual step", func(w *world) {
		w.wantStepsInOrder("calico/dns-policy outage", "calico/api-endpoint outage")
		w.dormer(0, applyAll).says("from a pod with the operator's DNS settings", "checks pass")
		w.wantHealthyOperator()
		w.writesNowhere(func() { w.dormer(0, "apply").says("Nothing to do") })
	})
	w.part("a new Linux node gets its network", func(w *world) {
		w.manage("patch machinedeployment " + capi.ClusterName + `-md-0 --type merge -p {"spec":{"replicas":3}}`)
		w.awaitOutput("-n calico-system get daemonset calico-node -o jsonpath={.status.numberReady}", "4")
	})
	w.part("--restore, from a ledger of the first release, which has no old address", func(w *world) {
		const old = `\"before\":{\"KUBERNETES_SERVICE_HOST\":\"10.112.0.1\",\"KUBERNETES_SERVICE_PORT\":\"443\"},`
		stored := w.kubectl("", "-n kube-system get configmap dormer-ledger -o json")
		equal(w, "the ledger has the old address", strings.Contains(stored, old), true)
		w.kubectl(strings.Replace(stored, old, "", 1), "replace -f -")
		w.dormer(0, removeAll)
		equal(w, "Calico's objects", w.calicoState(), before)
		equal(w, "calico-node", w.kubectl("", agentSettings)+" "+w.kubectl("", agentDNSPolicy), "vxlan 10.112.0.1 443 ClusterFirstWithHostNet")
		w.wantHealthyOperator()
	})
}
