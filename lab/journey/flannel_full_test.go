//go:build full

package journey

import (
	"strings"
	"testing"
	"time"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

func TestFlannelsManifestIsAppliedAgain(t *testing.T) {
	w := start(t, lab.Options{})
	manifest := func(values ...string) {
		text, err := w.Helm(t.Context(),
			append([]string{"template", w.Path("charts/flannel"), "-n", "kube-flannel", "--set=podCidr=" + controlplane.PodCIDR}, values...)...)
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
	w.dormer(0, removeAll).says("Restart Flannel with the values in its ConfigMap")
	w.wantTunnel(linuxTunnel)

	// Writing the same values again looks like a change, but must cause no restart.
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
	w.dormer(0, applyAll).says("Restart Flannel with VNI 4096", "All 21 checks pass")
	w.dormer(0, "apply").says("Nothing to do")
	w.dormer(0, removeAll)
	w.wantTunnel(windowsTunnel)
	equal(w, "the ConfigMap's version", w.kubectl("", version), untouched)
	w.helm(upgrade)
}

func TestFlannelElsewhere(t *testing.T) {
	w := start(t, lab.Options{Flannel: lab.NoNetwork, Hosts: 1})
	manifest, err := w.Helm(t.Context(), "template", w.Path("charts/flannel"),
		"--namespace=kube-system", "--set=podCidr="+controlplane.PodCIDR)
	w.must(err)
	w.kubectl(strings.NewReplacer("kube-flannel-cfg", "overlay-settings", "kube-flannel-ds", "overlay").Replace(manifest), "apply -f -")
	w.must(w.AwaitLinux(t.Context()))
	w.dormer(0, applyAll).says("ConfigMap kube-system/overlay-settings", "All 21 checks pass")
}

func TestInstallFlannel(t *testing.T) {
	w := start(t, lab.Options{Flannel: lab.NoNetwork, Hosts: 1})
	w.writesNothing(func() { w.dormer(2, applyAll).failsWith("no pod network yet", "network.installFlannel") })
	w.configure("hosts: [win-1]", "network: {installFlannel: true}")
	w.dormer(0, "apply --yes").says("flannel/install", "All 21 checks pass")
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	w.dormer(0, "export manifests").says("11 objects")
	w.dormer(0, "remove --all --yes").says("Flannel that dormer installed stays")
	w.awaitOutput("-n kube-flannel get daemonsets -o name", "daemonset.apps/dormer-flannel")
	w.dormer(0, removeAll)
	w.awaitOutput("get namespaces,clusterroles,clusterrolebindings,daemonsets,configmaps -A -o name -l app.kubernetes.io/managed-by=dormer",
		"")
}
