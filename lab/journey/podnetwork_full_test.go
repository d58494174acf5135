//go:build full

package journey

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/winhost"
)

const lonePod = `{apiVersion: v1, kind: Pod, metadata: {name: lone},
  spec: {nodeName: win-1, containers: [{name: shop, image: "registry.example.com/windows/shop:ltsc2022"}]}}`

// awaitSandbox returns the ID of the sandbox of the pod lone, once that is not the old one and has an endpoint.
func (w *world) awaitSandbox(old string) (id string) {
	w.t.Helper()
	w.eventually(func() string {
		state := w.Hosts[0].State()
		for _, sandbox := range state.Sandboxes {
			connected := slices.ContainsFunc(state.Endpoints, func(e winhost.HNSEndpoint) bool { return strings.HasPrefix(e.Name, sandbox.ID) })
			if sandbox.Name == "lone" && sandbox.ID != old && connected {
				id = sandbox.ID
				return ""
			}
		}
		return fmt.Sprintf("the pod has no new sandbox with an endpoint: %v, %v", state.Sandboxes, state.Endpoints)
	})
	return id
}

func TestKeepingFlannelAndKubeProxyUp(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	host := w.Hosts[0]
	w.configure("hosts: [win-1]", "")
	w.dormer(0, applyUnprobed)
	w.kubectl(lonePod, "create -f -")
	sandbox := w.awaitSandbox("")

	w.part("a newer dormer adds a host without restarting kube-proxy elsewhere", func(w *world) {
		const pod = "-n kube-system get pods -l app.kubernetes.io/name=dormer-kube-proxy-windows -o name --field-selector spec.nodeName=win-1"
		w.kubectl("", `-n kube-system patch daemonset dormer-kube-proxy-windows -p `+
			`{"metadata":{"annotations":{"dormer.dev/content":"older"}},`+
			`"spec":{"template":{"spec":{"priorityClassName":"system-cluster-critical"}}}}`)
		w.kubectl("", "-n kube-system rollout status daemonset/dormer-kube-proxy-windows --timeout "+waitLimit.String())
		old := w.kubectl("", pod)
		w.configure("hosts: [win-1, win-2]", "")
		w.dormer(0, "apply --yes --no-verify").says("--restart-services")
		equal(w, "kube-proxy's pod", w.kubectl("", pod), old)
		w.writesNothing(func() {
			w.dormer(0, "apply").says("Nothing to do", "has 1 pod from an older dormer")
			w.dormer(2, "apply --yes --restart-services").failsWith("at least 10 seconds", "Pod default/lone", "--allow-outage")
		})
		w.dormer(0, applyUnprobed+" --restart-services")
		equal(w, "kube-proxy's pod is the old one", w.kubectl("", pod) == old, false)
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do").omits("older dormer") })
		equal(w, "the sandbox of a pod that has its network", w.awaitSandbox(""), sandbox)
	})
	w.part("routes that vanish late come back", func(w *world) {
		host.Change(func(s *winhost.State) { s.Routes = nil })
		w.eventually(func() string {
			if routes := host.State().Routes; !slices.Equal(routes, winhost.Routes) {
				return fmt.Sprint("the routes are ", routes)
			}
			return ""
		})
	})
	w.part("a lost network is recreated, and so is the pod on it", func(w *world) {
		host.RemoveNetwork("flannel.4096")
		w.awaitSandbox(sandbox)
		w.settle()
		w.dormer(0, "check --hosts --node win-1").omits("pod-without-endpoint", "not read")
	})
	w.part("check names a pod that has lost only its endpoint", func(w *world) {
		host.Change(func(s *winhost.State) { s.Endpoints = nil })
		w.dormer(1, "check --hosts --node win-1").says("pod-without-endpoint", "kubectl -n default delete pod lone")
	})
}

func TestCalicoAfterARestartOfWindows(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1, Calico: &tigera.Options{}})
	host := w.Hosts[0]
	w.dormer(0, applyUnprobed)
	w.kubectl(lonePod, "create -f -")
	before := w.awaitSandbox("")

	host.Change(func(s *winhost.State) { s.CalicoLate = true })
	host.Reboot()
	early := w.awaitSandbox(before)
	proxy := strings.TrimSpace(w.kubectl("", "-n kube-system get pods -l app.kubernetes.io/name=dormer-kube-proxy-windows -o name"))
	log := func() string {
		// The log cannot be read until the kubelet has reported its new port.
		output, _ := w.Kubectl(t.Context(), "", "-n", "kube-system", "logs", proxy)
		return output
	}
	w.eventually(func() string {
		if output := log(); !strings.Contains(output, "Waiting for Calico") {
			return "kube-proxy has not reached its wait: " + output
		}
		return ""
	})
	w.dormer(0, "check --hosts --fail-on never").omits("pod-without-endpoint")
	equal(w, "kube-proxy went on with the old network",
		strings.Contains(log(), "Waiting for the endpoint") || len(host.State().Processes) > 0, false)

	host.Change(func(s *winhost.State) { s.CalicoLate = false })
	w.awaitSandbox(early)
	w.settle()
	w.dormer(0, "verify").says("checks pass")
}
