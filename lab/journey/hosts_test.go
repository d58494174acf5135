package journey

import (
	"os"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

func TestApplyResumesAfterAClearError(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	refused := func(w *world, phrases ...string) {
		w.t.Helper()
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith(phrases...) })
	}
	w.part("another cluster", func(w *world) {
		w.write("other.yaml", w.read("dormer.yaml")+"cluster: {id: 0-0-0}\n")
		w.writesNothing(func() {
			for _, line := range []string{applyAll, removeAll, "verify", "export join-script"} {
				w.dormer(2, line+" -f other.yaml").failsWith("other.yaml is for the cluster 0-0-0")
			}
		})
	})
	w.part("a missing permission", func(w *world) {
		w.writesNothing(func() {
			w.as(controlplane.Reader).dormer(2, applyAll).failsWith("lack permission",
				"patch configmaps named kube-flannel-cfg in namespace kube-flannel", "create secrets")
			w.as(controlplane.Guest).dormer(2, "plan").failsWith("lack permission", "list nodes")
		})
	})
	w.part("an unreachable host", func(w *world) {
		host.Change(func(s *winhost.State) { s.Offline = true })
		refused(w, "Host win-1: cannot reach "+host.Address)
		host.Change(func(s *winhost.State) { s.Offline = false })
	})
	w.part("a changed host key", func(w *world) {
		w.must(host.NewHostKey())
		refused(w, "host key of "+host.Address+" has changed")
		w.must(os.Remove(w.Path("known_hosts")))
		refused(w, "is unknown", "SHA256:")
		w.must(w.TrustHosts())
	})
	w.part("a wrong checksum", func(w *world) {
		w.Mirror.Corrupt.Store(true)
		w.dormer(2, applyAll).failsWith("prepare/win-1", "/containerd has the checksum", "not installed")
		equal(w, "files", host.Files(), []string{"ProgramData/dormer/cluster", "ProgramData/dormer/lock"})
		w.Mirror.Corrupt.Store(false)
	})
	w.part("the next apply carries on", func(w *world) { w.dormer(0, applyAll).says("All 21 checks pass") })
	w.part("a deleted Node comes back", func(w *world) {
		downloads := w.Mirror.Requests.Load()
		w.bringsBackDeletedNode()
		equal(w, "downloads", w.Mirror.Requests.Load(), downloads)
	})
	w.part("verify lets kube-proxy start", func(w *world) {
		w.Network.SetFaults(sim.Faults{Stalled: true})
		w.kubectl("", "-n kube-system delete pods -l app.kubernetes.io/name=dormer-kube-proxy-windows")
		verify := w.begin("verify")
		w.awaitOutputPhrase(verify, " to start on win-1")
		w.Network.SetFaults(sim.Faults{})
		verify.ends(0).says("All 21 checks pass")
	})
}

// bringsBackDeletedNode also checks that no address of the node's old podCIDR is still in use.
func (w *world) bringsBackDeletedNode() {
	w.t.Helper()
	const podsOfTheNode = "get pods -A -o name --field-selector spec.nodeName=win-1"
	w.kubectl(`{apiVersion: v1, kind: Pod, metadata: {name: early}, spec: {nodeName: win-1, containers: `+
		`[{name: shop, image: "registry.example.com/windows/shop:ltsc2022"}]}}`, "create -f -")
	old := strings.Fields(w.kubectl("", podsOfTheNode))
	w.kubectl("", "delete node win-1")
	w.dormer(2, "remove --all --yes").failsWith("win-1 has no Node, but is still joined")
	w.dormer(0, "apply --yes --until prepare/win-1").says("to register again", "loses all pods")
	equal(w, "the host's networks", w.Hosts[0].State().Networks, []winhost.HNSNetwork{})
	// The new Node would be Ready at once, and then not Ready while Flannel starts.
	equal(w, "Flannel's CNI file is left", slices.Contains(w.Hosts[0].Files(), "etc/cni/net.d/10-flannel.conflist"), false)
	w.dormer(0, "apply --yes").says("has joined already", "All 21 checks pass")
	equal(w, "the old pods",
		slices.DeleteFunc(strings.Fields(w.kubectl("", podsOfTheNode)), func(pod string) bool { return !slices.Contains(old, pod) }), []string{})
	equal(w, "kube-proxy's restarts",
		w.kubectl("", "-n kube-system get pods -l app.kubernetes.io/name=dormer-kube-proxy-windows -o jsonpath={..restartCount}"), "0")
}

func TestHostsAreCheckedFirst(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	policy := func(key, name string, value int) func(*winhost.State) {
		return func(s *winhost.State) { s.Policies = []winhost.Policy{{Key: `HKLM:\` + key, Name: name, Value: value}} }
	}
	secondAdapter := func(s *winhost.State) {
		s.Addresses = append([]winhost.Address{{IPAddress: "127.0.9.9", InterfaceAlias: "Backup"}}, s.Addresses...)
	}
	for phrase, fault := range map[string]func(*winhost.State){
		"build 17763, and the pool is for Windows Server 2022": func(s *winhost.State) { s.Build = 17763 },
		"has 4 GB free":                 func(s *winhost.State) { s.FreeGB = 4 },
		"not elevated":                  func(s *winhost.State) { s.Elevated = false },
		"Set allowReboot":               func(s *winhost.State) { s.Containers = "Available" },
		"does not guess: 127.0.9.9 on":  secondAdapter,
		"'win_1' cannot be a node's":    func(s *winhost.State) { s.Name = "WIN_1" },
		"has a node of that name":       func(s *winhost.State) { s.Name = "LINUX-1" },
		"not install: the service":      func(s *winhost.State) { s.Services = []winhost.Service{{Name: "docker"}} },
		"BitLocker":                     policy(`SYSTEM\CurrentControlSet\Policies\Microsoft\FVE`, "FDVDenyWriteAccess", 1),
		"TCP 10250 and UDP 4789":        policy(`SOFTWARE\Policies\Microsoft\WindowsFirewall\DomainProfile`, "AllowLocalPolicyMerge", 0),
		"forbids unsigned PowerShell s": policy(`SOFTWARE\Policies\Microsoft\Windows\PowerShell`, "ExecutionPolicy", 1),
	} {
		healthy := host.State()
		host.Change(fault)
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("Host win-1: ", phrase) })
		host.Change(func(s *winhost.State) { *s = healthy })
	}
	w.configure("hosts: [win-1]", "kubeadm: {apiEndpoint: '127.0.0.1:1'}")
	w.dormer(2, "plan").failsWith("cannot reach the API server at 127.0.0.1:1")
	w.configure("hosts: [win-1]", "")
	w.write("2019.yaml", strings.Replace(w.read("dormer.yaml"), "windows: 2022", "windows: 2019", 1))
	host.Change(func(s *winhost.State) { s.Build, s.Revision = 17763, 107 })
	w.dormer(2, "plan -f 2019.yaml").failsWith("cumulative update")
	host.Change(func(s *winhost.State) { s.Build, s.Revision = 20348, 0 })
	equal(w, "files", host.Files(), nil)

	w.dormer(0, "apply --yes --until prepare/win-1")
	w.configure("", "")
	w.dormer(0, "plan").says("win-1 was being joined")
	w.dormer(0, "remove --host win-1 --yes").says("The host is not in the file")
	equal(w, "files", host.Files(), nil)
	w.dormer(0, "plan").omits("was being joined")

	host.Change(secondAdapter)
	w.configure("labels: {team: web}, taints: ['legacy:NoSchedule'], hosts: [{address: win-1, nodeName: web-1, nodeIP: 127.0.2.21}]", "")
	w.dormer(0, applyAll).says("All 21 checks pass")
	w.awaitOutput("get node web-1 -o jsonpath={.metadata.labels.team},{.spec.taints[*].key}", "web,legacy")

	w.configure("labels: {team: shop}, taints: ['legacy:NoSchedule'], hosts: [{address: win-1, nodeName: web-1}]", "")
	equal(w, "steps", w.steps(""), []string{"node/web-1 changes", "verify adds"})
	w.dormer(0, "apply --yes --no-verify")
	equal(w, "label", w.node("web-1").Labels["team"], "shop")

	w.configure("taints: ['newer:NoSchedule'], hosts: [win-1]", "")
	w.dormer(0, "apply --yes --no-verify")
	w.awaitOutput("get node web-1 -o jsonpath={.metadata.labels.team},{.spec.taints[*].key}", ",newer")
	w.awaitOutput("get runtimeclass windows-2022 -o jsonpath={.scheduling.tolerations[*].key}", "newer")
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
}
