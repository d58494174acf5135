package journey

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

// refusingOnTheNewTunnel acts like a webhook that the move has cut off.
var refusingOnTheNewTunnel = refusingServicesUnless("!params.data['net-conf.json'].contains('4096')", "kube-flannel", "kube-flannel-cfg")

// refusingServicesUnless is a policy that refuses new Services while the expression is false of a ConfigMap.
func refusingServicesUnless(expression, namespace, configMap string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: cut-off}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]}
  validations: [{expression: %q, message: refused by policy}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: cut-off}
spec:
  policyName: cut-off
  validationActions: [Deny]
  paramRef: {namespace: %s, name: %s, parameterNotFoundAction: Allow}
`, expression, namespace, configMap)
}

func TestFlannelsManifestIsAppliedAgain(t *testing.T) {
	w := start(t, lab.Options{})
	manifest := func(values ...string) {
		text, err := w.Helm(t.Context(), append([]string{"template", w.Path("charts/flannel"), "-n", "kube-flannel", "--set=podCidr=" + controlplane.PodCIDR}, values...)...)
		w.must(err)
		w.kubectl(text, "apply -f -")
	}
	w.dormer(0, applyAll)
	manifest()
	w.dormer(0, applyAll).says("Move Flannel")

	manifest()
	w.kubectl("", "-n kube-flannel delete pods -l app=flannel --field-selector spec.nodeName=linux-1")
	w.awaitOutput(reportedVNIs, `{"VNI":4096} {"VNI":1}`)
	w.dormer(0, applyAll)
	w.wantTunnel(windowsTunnel)

	manifest()
	w.dormer(0, removeAll).says("Restart Flannel with what its ConfigMap holds")
	w.wantTunnel(linuxTunnel)

	// The same values written again look like new ones, but cost no restart.
	manifest("--set=flannel.vni=4096,flannel.backendPort=4789")
	w.dormer(0, applyAll+" --until flannel/vni")
	for _, started := range strings.Fields(w.kubectl("", "-n kube-flannel get pods -l app=flannel -o jsonpath={..running.startedAt}")) {
		w.awaitSecondAfter(try(time.Parse(time.RFC3339, started)).ok(w))
	}
	manifest("--set=flannel.vni=4096,flannel.backendPort=4789,flannel.backend=VXLAN")
	// The listeners find the port taken only after they were seen to run.
	w.Network.SetFaults(sim.Faults{Stalled: true})
	again := w.begin(applyAll)
	w.eventually(func() string {
		if pods := w.kubectl("", "-n kube-flannel get pods -o name -l dormer.dev/probe"); !strings.Contains(pods, "-client-") {
			return "no client among the probes: " + pods
		}
		return ""
	})
	w.Network.SetFaults(sim.Faults{})
	again.ends(0).says("was not restarted").omits("restarting 2 pods")
}

const reportedVNIs = `get nodes -o jsonpath={.items[*].metadata.annotations.flannel\.alpha\.coreos\.com/backend-data}`

// wantClosedPortFound applies twice. The first run's listeners still hold the port when the second begins.
func (w *world) wantClosedPortFound(network string) {
	w.t.Helper()
	closed := []sim.Port{{Protocol: corev1.ProtocolUDP, Number: 4789}}
	w.Network.SetFaults(sim.Faults{Closed: closed, Linger: true})
	first := w.dormer(2, applyAll)
	second := w.begin(applyAll)
	w.awaitSaying(second, "probe pods to end")
	w.Network.SetFaults(sim.Faults{Closed: closed})
	for _, r := range []*run{first, second.ends(2)} {
		r.omits("restarting").failsWith("UDP 4789 does not pass", network+" is as it was")
	}
}

func TestOutageIsGuarded(t *testing.T) {
	w := start(t, lab.Options{ExtraWorkers: 1})
	w.dormer(0, "apply --yes --until runtimeclass/windows-2022")
	before := w.steadyState()

	w.part("a Linux node is not Ready", func(w *world) {
		const ready = `get node linux-2 -o jsonpath={.status.conditions[?(@.type=="Ready")].status}`
		w.Linux[2].Down.Store(true)
		w.awaitOutput(ready, "False")
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("linux-2 cannot take part") })
		w.Linux[2].Down.Store(false)
		w.awaitOutput(ready, "True")
		w.wantState(before, "once it is Ready again")
	})
	w.part("UDP 4789 is closed", func(w *world) {
		w.wantClosedPortFound("Flannel")
		w.wantState(before, "after the proof failed")
	})
	w.part("Linux is broken beforehand", func(w *world) {
		w.Network.SetFaults(sim.Faults{BadTunnel: linuxTunnel})
		w.dormer(1, applyAll).omits("restarting 3 pods").failsWith("this step changed nothing")
		w.wantState(before, "after the probes failed")
	})
	w.part("Linux fails afterwards", func(w *world) {
		w.Network.SetFaults(sim.Faults{BadTunnel: windowsTunnel})
		w.dormer(1, applyAll).says("restarting 3 pods").failsWith("the old values are back")
		w.wantState(before, "after the values were put back")
	})
	w.part("the probes cannot be made afterwards", func(w *world) {
		w.Network.SetFaults(sim.Faults{})
		w.kubectl(refusingOnTheNewTunnel, "create -f -")
		w.dormer(2, applyAll).says("restarting 3 pods").failsWith("the old values are back", "refused by policy")
		w.kubectl(refusingOnTheNewTunnel, "delete -f -")
		w.wantState(before, "after the values were put back")
	})
	w.part("other networks are refused", func(w *world) {
		w.addAgent("calico-node")
		w.kubectl("", "-n kube-system set image daemonset calico-node agent=quay.io/calico/node:v3.30.0")
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("Calico was installed from a manifest", "Tigera operator") })
		w.kubectl("", "-n kube-system delete daemonset calico-node")

		w.kubectl(strings.ReplaceAll(w.kubectl("", "-n kube-flannel get configmap kube-flannel-cfg -o yaml"), `"vxlan"`, `"wireguard"`), "replace -f -")
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("wireguard backend", "vxlan backend") })

		w.kubectl("", "-n kube-flannel delete daemonset kube-flannel-ds")
		w.configure("", "network: {installFlannel: true}")
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("only where no node has one") })
	})
}

func TestHelmOwnsFlannel(t *testing.T) {
	w := start(t, lab.Options{Flannel: lab.FlannelByHelm, Hosts: 1})
	upgrade := "upgrade flannel " + w.Path("charts/flannel") + " -n kube-flannel --reuse-values"
	w.kubectl(inClusterWebhook, "create -f -")
	w.dormer(2, applyAll).failsWith("policies.example.com", "Helm release kube-flannel/flannel owns")
	w.kubectl(inClusterWebhook, "delete -f -")
	w.writesNothing(func() {
		w.dormer(2, applyAll).failsWith("Helm release kube-flannel/flannel owns", "--set flannel.vni=4096 --set flannel.backendPort=4789")
	})
	w.helm(upgrade + " --set flannel.vni=4096 --set flannel.backendPort=4789")
	w.wantTunnel(linuxTunnel)

	const version = "-n kube-flannel get configmap kube-flannel-cfg -o jsonpath={.metadata.resourceVersion}"
	untouched := w.kubectl("", version)
	w.dormer(0, applyAll).says("Restart Flannel with VNI 4096", "All 15 checks pass")
	w.dormer(0, "apply").says("Nothing to do")
	w.dormer(0, removeAll)
	w.wantTunnel(windowsTunnel)
	equal(w, "the ConfigMap's version", w.kubectl("", version), untouched)
	w.helm(upgrade)
}

func TestFlannelElsewhere(t *testing.T) {
	w := start(t, lab.Options{Flannel: lab.NoNetwork, Hosts: 1})
	manifest, err := w.Helm(t.Context(), "template", w.Path("charts/flannel"), "--namespace=kube-system", "--set=podCidr="+controlplane.PodCIDR)
	w.must(err)
	w.kubectl(strings.NewReplacer("kube-flannel-cfg", "overlay-settings", "kube-flannel-ds", "overlay").Replace(manifest), "apply -f -")
	w.must(w.AwaitLinux(t.Context()))
	w.dormer(0, applyAll).says("ConfigMap kube-system/overlay-settings", "All 15 checks pass")
}

func TestInstallFlannel(t *testing.T) {
	w := start(t, lab.Options{Flannel: lab.NoNetwork, Hosts: 1})
	w.writesNothing(func() { w.dormer(2, applyAll).failsWith("no pod network yet", "network.installFlannel") })
	w.configure("hosts: [win-1]", "network: {installFlannel: true}")
	w.dormer(0, "apply --yes").says("flannel/install", "All 15 checks pass")
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	w.dormer(0, "export manifests").says("11 objects")
	w.dormer(0, "remove --all --yes").says("Flannel that dormer installed stays")
	w.awaitOutput("-n kube-flannel get daemonsets -o name", "daemonset.apps/dormer-flannel")
	w.dormer(0, removeAll)
	w.awaitOutput("get namespaces,clusterroles,clusterrolebindings,daemonsets,configmaps -A -o name -l app.kubernetes.io/managed-by=dormer", "")
}
