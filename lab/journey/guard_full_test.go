//go:build full

package journey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dormer.dev/dormer/lab"
)

func TestHelmUpgradesAfterPinAndRestore(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	chart, err := filepath.Abs("testdata/agents")
	w.must(err)
	w.helm("install agents " + chart)
	w.settle()
	before := w.steadyState()

	w.dormer(0, applyUnprobed).says("pin/default/plain", "pin/default/selector", "pin/default/empty-selector", "pin/default/preferring")
	w.helm("upgrade agents " + chart + " --set tag=2")
	w.settle()
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	w.helm("upgrade agents " + chart + " --set tag=1")
	w.settle()

	w.dormer(0, removeUnprobed)
	w.wantState(before, "after the restore")
	// Now the chart sets the same field that dormer had set.
	w.helm("upgrade agents " + chart + " --set agents.plain.nodeSelector.disk=fast")

	w.write("values.yaml",
		`agents: {owned: {nodeSelector: {kubernetes.io/arch: amd64}, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: fast, operator: DoesNotExist}]}]}}}}}`)
	w.helm("upgrade agents " + chart + " -f " + filepath.Join(w.home, "values.yaml"))
	w.writesNothing(func() {
		w.dormer(2, applyAll).failsWith("DaemonSet default/owned", "Helm release default/agents owns", "kubernetes.io/os: linux")
	})
}

func daemonSet(name, annotations, image, spec string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: %s, annotations: {%s}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: main, image: "registry.example.com/%[3]s"}], %s}
`, name, annotations, image, spec)
}

func requiring(terms string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
}

func TestOnlyDaemonSetsThatFitWindowsArePinned(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	const all, either = "tolerations: [{operator: Exists}], ", "agnhost"
	pause := func(manifest string) string {
		return strings.ReplaceAll(manifest, either+`"}`, either+`", args: [pause]}`)
	}
	w.kubectl(pause(strings.Join([]string{
		daemonSet("follows", "", "agent", all),
		daemonSet("by-effect", "", "agent", "tolerations: [{effect: NoSchedule, operator: Exists}]"),
		daemonSet("two-terms", "", "agent", all+"nodeSelector: {kubernetes.io/arch: amd64}, "+
			requiring("{matchExpressions: [{key: kubernetes.io/os, operator: In, values: "+
				"[linux]}]}, {matchExpressions: [{key: gpu, operator: DoesNotExist}]}")),
		daemonSet("cni-helper", "", "agent", all+"volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]"),
		strings.Replace(daemonSet("ingress", "", "agent", all+"hostNetwork: true"), "name: main", "name: main, ports: [{containerPort: 443}]", 1),
		daemonSet("kept-off", "", "agent", ""),
		daemonSet("linux", "", "agent", all+"nodeSelector: {beta.kubernetes.io/os: linux}"),
		daemonSet("both", "", either, all+requiring("{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}")),
		daemonSet("annotated", `dormer.dev/leave-alone: "true"`, either, all),
		daemonSet("for-windows", "", "windows/exporter", all+"nodeSelector: {kubernetes.io/os: windows}"),
		daemonSet("locked-out", "", "windows/exporter", "nodeSelector: {kubernetes.io/os: windows}"),
	}, "")), "create -f -")
	w.settle()
	pins := func() []string {
		return slices.DeleteFunc(w.steps("--skip-hosts"), func(step string) bool { return !strings.HasPrefix(step, "pin/") })
	}
	equal(w, "pins", pins(), []string{
		"pin/default/by-effect restarts", "pin/default/cni-helper outage", "pin/default/follows restarts",
		"pin/default/ingress outage", "pin/default/two-terms restarts",
	})
	w.dormer(0, applyAll).says("DaemonSet default/locked-out is meant for Windows")
	const onWindows = "get pods --field-selector spec.nodeName=win-1 -o jsonpath={.items[*].metadata.labels.app}"
	w.awaitOutput(onWindows, "annotated both for-windows")

	w.kubectl(pause(daemonSet("runs-well", "", either, all)), "create -f -")
	w.settle()
	equal(w, "pins", pins(), nil)

	w.kubectl("", `patch daemonset follows --type=merge -p {"spec":{"template":{"spec":{"nodeSelector":{"disk":"fast"}}}}}`)
	w.kubectl(daemonSet("by-effect", "", "agent", "nodeSelector: {kubernetes.io/os: linux}"), "replace --force -f -")
	w.dormer(0, removeAll).says("Forget the pin of DaemonSet default/follows", "Forget the pin of DaemonSet default/by-effect")
	w.awaitOutput("get daemonset by-effect -o jsonpath={.spec.template.spec.nodeSelector}", `{"kubernetes.io/os":"linux"}`)
	w.awaitOutput("get daemonset follows -o jsonpath={.spec.template.spec.nodeSelector}", `{"disk":"fast","kubernetes.io/os":"linux"}`)
}

func TestNoHostJoinsWhileALinuxDeploymentFitsIt(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	const all = "tolerations: [{operator: Exists}]"
	asDeployment := strings.NewReplacer("kind: DaemonSet", "kind: Deployment", "  selector:", "  replicas: 6\n  selector:")
	w.write("apps.yaml", asDeployment.Replace(daemonSet("tolerant", "", "web", all)+daemonSet("plain", "", "web", "")))
	w.kubectl(w.read("apps.yaml")+daemonSet("logs", "", "agent", all), "apply -f -")
	w.settle()
	w.configure("taints: [], hosts: [win-1]", "")
	w.writesNothing(func() {
		w.dormer(2, applyUnprobed).failsWith("Deployment default/plain", "Deployment default/tolerant", "taints: [os=windows:NoSchedule]")
	})
	w.dormer(0, applyUnprobed+" --until pin/default/logs")
	w.awaitOutput("get nodes -o name -l kubernetes.io/os=windows", "")

	w.dormer(0, "pin apps.yaml --write")
	w.kubectl(w.read("apps.yaml"), "apply -f -")
	w.settle()
	w.dormer(0, applyUnprobed).says("join/win-1")
	w.kubectl("", "rollout restart deployment tolerant plain")
	w.settle()
	equal(w, "misplaced pods", len(w.Registry.TakeMisplacedPods()), 0)
}

// This is the control for every other test: without a pin, the lab does notice a Linux pod on Windows.
func TestAnUnpinnedDaemonSetIsBoundToWindows(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.addAgent("agent")
	w.configure("hosts: [win-1]", "leaveAlone: [kube-system/agent]")
	w.dormer(0, applyUnprobed).omits("pin/")
	equal(w, "misplaced pods", len(w.Registry.TakeMisplacedPods()), 1)
}

func TestAPinWaitsAlthoughOnePodIsNeverReady(t *testing.T) {
	w := start(t, lab.Options{ExtraWorkers: 2})
	w.kubectl(daemonSet("holder", "", "agent", "hostNetwork: true, nodeSelector: {kubernetes.io/hostname: linux-1}"), "create -f -")
	w.kubectl("",
		`patch daemonset holder --type=json -p [{"op":"add","path":"/spec/template/spec/containers/0/ports","value":[{"containerPort":443}]}]`)
	w.settle()
	ingress := strings.NewReplacer("name: main", "name: main, ports: [{containerPort: 443}]", "  selector:",
		"  minReadySeconds: 2\n  updateStrategy: {rollingUpdate: {maxUnavailable: 2}}\n  selector:")
	w.kubectl(ingress.Replace(daemonSet("ingress", "", "agent", "tolerations: [{operator: Exists}], hostNetwork: true")), "create -f -")
	const counts = "get daemonset ingress -o jsonpath={.status.updatedNumberScheduled},{.status.numberAvailable}"
	w.awaitOutput(counts, "4,3")
	r := w.beginOnClock(applyUnprobed + " --until pin/default/ingress")
	w.awaitOutputPhrase(r.run, "4 of 4 pods updated, 3 available")
	// This is long enough to detect a stalled rollout and for the watch on the pins, and far below the timeout.
	r.step(time.Minute)
	r.ends(0).says("had 1 pod not ready before")
	equal(w, "updated and available pods", w.kubectl("", counts), "4,3")
}
