package journey

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

const windowsNodes = "get nodes -l kubernetes.io/os=windows -o jsonpath="

// wantKubelets checks each Windows node's version. ",true" follows the version of a cordoned node.
func (w *world) wantKubelets(want ...string) {
	w.t.Helper()
	w.eventually(func() string {
		got := strings.Fields(strings.ReplaceAll(w.kubectl("",
			windowsNodes+`{range.items[*]}{.status.nodeInfo.kubeletVersion},{.spec.unschedulable}{"\n"}{end}`), ",\n", "\n"))
		if !slices.Equal(got, want) {
			return fmt.Sprintf("the kubelets are %q, want %q", got, want)
		}
		return ""
	})
}

// proxyOf is the kube-proxy that runs on a host, whose ID tells whether it was restarted.
func proxyOf(host *winhost.Host) winhost.Process {
	for _, process := range host.State().Processes {
		if strings.HasSuffix(process.Path, "kube-proxy.exe") {
			return process
		}
	}
	return winhost.Process{}
}

// killUpgradeAt kills an apply that has cordoned win-1 and printed the phrase.
func (w *world) killUpgradeAt(phrase string) {
	w.t.Helper()
	killed := w.begin(applyQuickly)
	w.awaitOutputPhrase(killed, phrase)
	w.awaitOutput("get node win-1 -o jsonpath={.spec.unschedulable}", "true")
	w.kill(killed)
}

// killUpgradeInTheSwap leaves win-1 at the worst moment: its old kubelet is moved away, and the new one is not there.
func (w *world) killUpgradeInTheSwap() {
	w.t.Helper()
	// The script cannot finish while kube-proxy does not start.
	w.Network.SetFaults(sim.Faults{Stalled: true})
	w.killUpgradeAt("stopping the node")
	w.Hosts[0].Reboot()
	w.Network.SetFaults(sim.Faults{})
	w.must(os.RemoveAll(w.Hosts[0].Path(`C:\k\kubelet.exe`)))
}

func TestUpgradeOfOneHost(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Hosts: 1})
	old, host := w.Version, w.Hosts[0]
	w.dormer(0, applyUnprobed)
	w.must(w.Upgrade(t.Context(), tools.Newest))
	w.must(w.UpgradeLinux(t.Context()))

	w.part("a killed upgrade can still be rolled back", func(w *world) {
		w.killUpgradeInTheSwap()
		host.Change(func(s *winhost.State) { s.BrokenKubelet = w.Version })
		w.dormer(2, applyQuickly).says("Finish upgrading win-1").failsWith("The kubelet does not stay up", "back on its old programs")
		host.Change(func(s *winhost.State) { s.BrokenKubelet = "" })
		w.wantKubelets(old)
		// The Node would still show the old version if no kubelet ran at all.
		equal(w, "the kubelet runs", host.State().Service("kubelet").Running, true)
	})
	w.part("a node that fails its probes is rolled back", func(w *world) {
		w.Network.SetFaults(sim.Faults{LowMTU: true})
		w.dormer(1, "apply --yes").failsWith("checks failed", "back on its old programs")
		w.Network.SetFaults(sim.Faults{})
		w.wantKubelets(old)
	})
	w.part("the next apply upgrades it", func(w *world) {
		w.dormer(0, applyQuickly)
		w.wantKubelets(w.Version)
		equal(w, "kube-proxy", proxyOf(host).Version, w.Version)
		w.writesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do") })
	})
}
