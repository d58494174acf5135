//go:build full

package journey

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

func TestUpgradeInPlace(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Hosts: 3})
	const apply = "apply --yes --no-verify"
	old, first, second, byHand := w.Version, w.Hosts[0], w.Hosts[1], w.Hosts[2]
	w.dormer(0, applyUnprobed)
	w.must(w.AddShopWithBudget(t.Context()))
	w.configure("hosts: [win-1, win-2]", "")
	w.must(w.Upgrade(t.Context(), tools.Newest))
	now := w.Version

	w.part("nothing moves while an API server may be old", func(w *world) {
		w.writesNothing(func() { w.dormer(0, apply).says("partly upgraded from "+old+" to "+now, "Nothing to do") })
		w.dormer(0, "status").says("partly upgraded").omits("behind")
		w.dormer(0, "export join-script --no-token")
		equal(w, "the script names the new version", strings.Contains(w.read("dormer-win.ps1"), now), false)
		w.write("old.ps1", w.read("dormer-win.ps1"))
		w.must(w.UpgradeLinux(w.t.Context()))
	})
	w.part("status and plan show the version skew", func(w *world) {
		w.dormer(0, "status").says("Ready,behind", "due on win-1, win-2 and win-3: kubelet "+old+" to "+now)
		equal(w, "steps", w.steps(""),
			[]string{"stage/win-1 adds", "stage/win-2 adds", "upgrade/win-1 restarts", "upgrade/win-2 restarts", "verify adds"})
		w.t.Log(w.dormer(0, "plan --skip-hosts").says("The kubelet of win-3 is "+old, "-Action Upgrade"))
	})
	untouched := proxyOf(second)
	w.part("a bad file is found before any drain", func(w *world) {
		w.Mirror.Corrupt.Store(true)
		w.dormer(2, apply).omits("draining").failsWith("stage/win-1", "has the checksum")
		w.Mirror.Corrupt.Store(false)
	})
	w.part("a budget that blocks the drain leaves the node as it was", func(w *world) {
		keep := func(pods int) {
			w.kubectl("", fmt.Sprintf(`patch pdb shop --type merge -p {"spec":{"minAvailable":%d}}`, pods))
			w.awaitOutput("get pdb shop -o jsonpath={.status.desiredHealthy}", fmt.Sprint(pods))
		}
		keep(3)
		w.writesNothing(func() {
			w.dormer(2, apply).failsWith("upgrade/win-1 could never evict the pods of Deployment default/shop")
		})
		keep(2)
		w.once("/nodes/win-1", func() { keep(3) }).timesOutAt("a disruption budget blocks the eviction", 2, apply).
			failsWith("win-1 is not upgraded", "disruption budget blocks the eviction of the pod shop-")
		w.wantKubelets(old, old, old)
		keep(2)
	})
	w.part("a node that does not return is rolled back, and the rest are untouched", func(w *world) {
		first.Change(func(s *winhost.State) { s.BrokenKubelet = now })
		w.dormer(2, apply).omits("draining win-2").
			failsWith("upgrade/win-1: The kubelet does not stay up", "win-1 is back on its old programs")
		first.Change(func(s *winhost.State) { s.BrokenKubelet = "" })
		w.wantKubelets(old, old, old)
		w.settle()
		equal(w, "its kube-proxy", proxyOf(first).Version, old)
		equal(w, "the other's kube-proxy", proxyOf(second), untouched)
	})
	w.part("so is one that returns and fails its probes", func(w *world) {
		w.Network.SetFaults(sim.Faults{LowMTU: true})
		w.dormer(1, "apply --yes").says("MTU").failsWith("upgrade/win-1", "checks failed", "back on its old programs")
		w.Network.SetFaults(sim.Faults{})
		w.wantKubelets(old, old, old)
		equal(w, "the other's kube-proxy", proxyOf(second), untouched)
	})
	w.part("the next apply finishes what a kill left, and keeps the user's cordon", func(w *world) {
		w.kubectl("", "cordon win-2")
		listsPodsToEvict := func(r *http.Request) bool { return r.URL.Query().Get("fieldSelector") == "spec.nodeName=win-1" }
		w.stuckAt(listsPodsToEvict).killUpgradeAt("draining win-1")
		w.killUpgradeInTheSwap()
		w.dormer(0, "status").says("upgrade of win-1 is not finished")

		ctx, stop := context.WithCancel(w.t.Context())
		fewest := w.WatchShop(ctx)
		w.dormer(0, apply).says("Finish upgrading win-1", "already cordoned, and stays cordoned")
		stop()
		equal(w, "the budget was kept", <-fewest >= 2, true)
		w.wantKubelets(now, now+",true", old)
		w.kubectl("", "uncordon win-2")
		w.settle()
		equal(w, "kube-proxy", []string{proxyOf(first).Version, proxyOf(second).Version, proxyOf(byHand).Version}, []string{now, now, old})
	})
	w.part("the exported script upgrades a host, and rolls back by itself", func(w *world) {
		w.dormer(0, "export join-script --no-token")
		runs := func(script, arguments, phrase string, succeeds bool) {
			w.t.Helper()
			if output, err := w.console(byHand, script, arguments); (err == nil) != succeeds || !strings.Contains(output, phrase) {
				w.t.Fatalf("want %q from %s, got %v: %s", phrase, arguments, err, output)
			}
		}
		byHand.Change(func(s *winhost.State) { s.BrokenKubelet = now })
		runs("dormer-win.ps1", "-Action Upgrade", "the previous programs and settings were restored", false)
		equal(w, "the kubelet runs", byHand.State().Service("kubelet").Running, true)
		byHand.Change(func(s *winhost.State) { s.BrokenKubelet = "" })
		runs("dormer-win.ps1", "-Action Upgrade", "Upgrade is done", true)
		w.wantKubelets(now, now, now)
		runs("old.ps1", "-Action Upgrade", "Export it again", false)
	})
	w.part("a network program is replaced where it differs, on several hosts at once", func(w *world) {
		w.configure("maxUnavailable: 2, hosts: [win-1, win-2, win-3]", "")
		w.kubectl("", "delete pdb shop")
		for i, host := range w.Hosts {
			w.kubectl("",
				fmt.Sprintf(`patch node win-%d -p {"metadata":{"annotations":{"dormer.dev/installed":"v1\u0020flanneld=v0.27.0@0"}}}`, i+1))
			if file := host.Path(`C:\k\flanneld.exe`); host != byHand {
				content, err := os.ReadFile(file)
				w.must(err)
				w.must(os.WriteFile(file, append(content, "v0.27.0"...), 0o700))
			}
		}
		w.dormer(0, "apply --yes").says("flanneld v0.27.0", "replacing flanneld", "has these programs already", "checks pass").
			omits("draining win-3")
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
		w.dormer(0, "status").omits("behind", "cordoned")
		w.dormer(0, "remove --host win-1 --yes")
		// A dormer that is killed leaves its script in the home folder.
		equal(w, "files", slices.DeleteFunc(first.Files(), func(file string) bool { return strings.HasSuffix(file, "/node.ps1") }), []string{})
	})
}

func TestUpgradeWithContainerdUnderCalico(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Hosts: 1, Calico: &tigera.Options{}})
	host := w.Hosts[0]
	// This lets the check pass a host whose containerd cannot start.
	w.configure("hosts: [win-1], allowReboot: true", "")
	w.dormer(0, applyUnprobed)
	runtime := w.node("win-1").Status.NodeInfo.ContainerRuntimeVersion
	containerd := host.Path(`C:\Program Files\containerd\containerd.exe`)
	content, err := os.ReadFile(containerd)
	w.must(err)
	program, _, _ := strings.Cut(string(content), "\n")
	w.must(errors.Join(os.WriteFile(containerd, []byte(program+"\n2.0.0"), 0o700),
		w.Upgrade(t.Context(), tools.Newest), w.UpgradeLinux(t.Context())))
	// The Node's labels stay current, so only the upgrade itself can bring these back.
	const pluginFlag = ` --volume-plugin-dir=C:\k\volume-plugins`
	host.Change(func(s *winhost.State) {
		kubelet := s.Service("kubelet")
		kubelet.PathName, s.Tasks = strings.Replace(kubelet.PathName, pluginFlag, "", 1), nil
	})

	w.part("a rollback that fails leaves the node cordoned", func(w *world) {
		host.Change(func(s *winhost.State) { s.Containers = "Available" })
		w.dormer(2, "apply --yes").failsWith("failed to start service containerd", "Rolling win-1 back failed too")
		equal(w, "cordoned", w.node("win-1").Spec.Unschedulable, true)
		w.dormer(0, "status").says("upgrade of win-1 is not finished")
	})
	w.part("the next apply resumes it", func(w *world) {
		host.Change(func(s *winhost.State) { s.Containers = "Installed" })
		w.dormer(0, "apply --yes").says("Finish upgrading win-1", "replacing containerd", "checks pass").omits("flanneld")
		w.wantKubelets(w.Version)
		equal(w, "the command line has"+pluginFlag, strings.Contains(kubeletCommand(host), pluginFlag), true)
		equal(w, "scheduled tasks", len(host.State().Tasks), 1)
		equal(w, "the runtime", w.node("win-1").Status.NodeInfo.ContainerRuntimeVersion, runtime)
		equal(w, "kube-proxy", proxyOf(host).Version, w.Version)
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	})
}

func TestUpgradeOnAzure(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Azure: &capi.Options{SelfManaged: true}})
	old := w.Version
	w.configureAzure("size: 1, subnet: apps, version: " + old)
	w.dormer(0, applyUnprobed)
	before := w.windowsVMs(1, false)[0].Name
	w.must(w.Upgrade(t.Context(), tools.Newest))
	w.manage("patch --type merge kubeadmcontrolplane " + capi.ClusterName + `-control-plane -p {"spec":{"version":"` + w.Version + `"}}`)
	w.must(w.UpgradeLinux(t.Context()))
	w.awaitOutput("get kubeadmcontrolplanes -A -o jsonpath={..status.version}", w.Version)

	w.dormer(0, "status").says("due on " + before + ": kubelet " + old + " to " + w.Version)
	w.writesNothing(func() {
		w.dormer(0, "apply --yes").says("Nothing to do", "The kubelet of "+before+" is "+old, "azure.version of pool win")
	})
	w.configureAzure("size: 1, subnet: apps")
	w.wantStepsInOrder("pool/win changes", "pool/win/clear deletes", "verify adds")
	w.dormer(0, "apply --yes")
	w.wantKubelets(w.Version)
	equal(w, "kube-proxy", proxyOf(w.windowsVMs(1, false)[0].Host).Version, w.Version)
	w.dormer(0, "status").omits("behind")
}
