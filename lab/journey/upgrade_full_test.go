//go:build full

package journey

import (
	"errors"
	"os"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

func TestUpgradeWithContainerdUnderCalico(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Hosts: 1, Calico: &tigera.Options{}})
	host := w.Hosts[0]
	// So that the check lets a host pass whose containerd cannot start.
	w.configure("hosts: [win-1], allowReboot: true", "")
	w.dormer(0, applyUnprobed)
	runtime := w.node("win-1").Status.NodeInfo.ContainerRuntimeVersion
	containerd := host.Path(`C:\Program Files\containerd\containerd.exe`)
	content, err := os.ReadFile(containerd)
	w.must(err)
	program, _, _ := strings.Cut(string(content), "\n")
	w.must(errors.Join(os.WriteFile(containerd, []byte(program+"\n2.0.0"), 0o700), w.Upgrade(t.Context(), tools.Newest), w.UpgradeLinux(t.Context())))

	w.part("a rollback that fails leaves the node cordoned", func(w *world) {
		host.Change(func(s *winhost.State) { s.Containers = "Available" })
		w.dormer(2, "apply --yes").failsWith("failed to start service containerd", "Rolling win-1 back failed too")
		equal(w, "cordoned", w.node("win-1").Spec.Unschedulable, true)
		w.dormer(0, "status").says("upgrade of win-1 is not finished")
	})
	w.part("the next apply takes it up", func(w *world) {
		host.Change(func(s *winhost.State) { s.Containers = "Installed" })
		w.dormer(0, "apply --yes").says("Finish upgrading win-1", "replacing containerd", "checks pass").omits("flanneld")
		w.wantKubelets(w.Version)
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
	w.wantStepsInOrder("pool/win restarts", "pool/win/clear deletes", "verify adds")
	w.dormer(0, "apply --yes")
	w.wantKubelets(w.Version)
	equal(w, "kube-proxy", proxyOf(w.windowsVMs(1, false)[0].Host).Version, w.Version)
	w.dormer(0, "status").omits("behind")
}
