package journey

import (
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

func TestMainJobOnNewest(t *testing.T) { mainJob(t, tools.Newest) }

func mainJob(t *testing.T, release string) {
	w := start(t, lab.Options{Release: release, ExtraWorkers: 1, Hosts: 2})
	w.addAgent("agent-a")
	w.addAgent("agent-b")
	w.Hosts[0].Change(func(s *winhost.State) { s.Containers = "Available" })
	w.Hosts[1].Change(func(s *winhost.State) { s.PowerShellLogin = true })
	before := w.steadyState()

	w.part("looking writes nothing", func(w *world) {
		w.writesNothing(func() {
			reader := w.as(controlplane.Reader)
			reader.dormer(2, "init").failsWith("exists already", "--force")
			reader.dormer(0, "init --force --host win-1 --host win-2 --allow-reboot").says("kubeadm, Flannel, 3 Linux nodes")
			w.write("dormer.yaml", w.read("dormer.yaml")+w.Settings())
			equal(w, "steps", reader.steps(""), []string{
				"pin/kube-system/agent-a restarts", "pin/kube-system/agent-b restarts", "runtimeclass/windows-2022 adds", "flannel/vni outage",
				"flannel/windows adds", "kube-proxy/windows adds", "prepare/win-1 adds", "prepare/win-2 adds",
				"join/win-1 adds", "verify/first adds", "join/win-2 adds", "verify adds",
			})
			reader.dormer(1, "plan --exit-code --skip-hosts --offline").says("(known after join/win-1)", "[restarts 3 pods]", `+     "VNI": 4096`)
			reader.dormer(0, "status").says("no Windows nodes", "2 hosts to join")
			w.dormer(2, "apply --yes").failsWith("DaemonSet kube-flannel/kube-flannel-ds, in flannel/vni", "--allow-outage")
			w.dormer(2, "apply --allow-outage").failsWith("no terminal", "--yes")
		})
		equal(w, "files on a host that was only checked", w.Hosts[0].Files(), nil)
		w.wantState(before, "after looking")
	})
	w.part("the outage has its own window", func(w *world) {
		w.dormer(0, applyAll+" --until flannel/vni").says("--until leaves 8 for later")
		w.wantTunnel(windowsTunnel)
		w.writesNothing(func() {
			w.dormer(0, "apply --until flannel/vni").says("Nothing to do up to that step")
			w.dormer(2, applyAll+" --until flannel/vin").failsWith("no step")
			w.dormer(2, applyAll+" --namespace nowhere").failsWith(`no namespace "nowhere"`)
		})
		equal(w, "downloads", w.Mirror.Requests.Load(), 0)
	})
	w.part("apply", func(w *world) {
		w.dormer(0, "apply --yes").says("All 39 checks pass", "restarting Windows")
		checkHosts(w)
		equal(w, "calls through a Service that hid a Windows pod's address", w.Network.HiddenCallers.Load(), 0)
		equal(w, "dormer's tokens", w.kubectl("", "get secrets -n kube-system -o name -l app.kubernetes.io/managed-by=dormer"), "")
	})
	w.part("a second apply writes nothing", func(w *world) {
		w.writesNothing(func() {
			w.dormer(0, "apply").says("Nothing to do")
			w.as(controlplane.Reader).dormer(0, "plan --exit-code")
		})
	})
	w.part("the sample runs, and status counts it", checkSample)
	w.part("a NoExecute taint comes without an outage, and goes with the file", checkNoExecuteComesAndGoes)
	w.part("harm to workloads is refused without its flag", checkDisruptionNeedsConsent)
	w.part("a host comes back from a restart", func(w *world) {
		w.Hosts[0].Reboot()
		w.eventually(func() string {
			if len(w.Hosts[0].State().Processes) < 2 || !slices.Contains(w.Hosts[0].Files(), "etc/cni/net.d/10-flannel.conflist") {
				return "flanneld and kube-proxy are not both back"
			}
			return ""
		})
		w.kubectl("", "wait --for=condition=Ready node/win-1 --timeout "+waitLimit.String())
		w.awaitOutput("get node win-1 -o jsonpath={.spec.taints[*].key}", "os")
		w.dormer(0, "verify").says("All 39 checks pass")
	})
	w.part("remove keeps what would restart Linux", func(w *world) {
		w.writesNothing(func() { w.as(controlplane.Reader).dormer(0, "remove --all --out removal.plan") })
		w.dormer(0, "remove --plan removal.plan --yes").says("agent-a stays", "kube-flannel-cfg stays")
		w.wantTunnel(windowsTunnel)
		w.writesNothing(func() {
			w.dormer(0, "remove --all").says("Nothing to do")
			w.dormer(2, "remove --plan removal.plan --yes").failsWith("no longer needed")
			w.dormer(2, "remove --all --restore --yes").failsWith("--allow-outage")
		})
	})
	w.part("restore puts everything back", func(w *world) {
		w.dormer(0, removeAll)
		w.wantState(before, "after remove")
		equal(w, "files left on a host", w.Hosts[1].Files(), nil)
	})
}

func checkHosts(w *world) {
	for i, name := range []string{"win-1", "win-2"} {
		node, host := w.node(name), w.Hosts[i].State()
		taint := corev1.Taint{Key: "os", Value: "windows", Effect: corev1.TaintEffectNoSchedule}
		equal(w, "has the taint", slices.Contains(node.Spec.Taints, taint), true)
		equal(w, "pool", node.Labels["dormer.dev/pool"], "win")
		equal(w, "kubelet version", node.Status.NodeInfo.KubeletVersion, w.Version)
		equal(w, "restarts", host.Reboots, 1-i)
		equal(w, "the kubelet restarts on failure", host.Service("kubelet").Restarts, true)
		equal(w, "routes", host.Routes, winhost.Routes)
		for _, folder := range []string{
			`C:\k`, `C:\etc\kubernetes`, `C:\opt\cni`, `C:\var\lib\kubelet`, `C:\ProgramData\dormer`, host.PluginFolder,
		} {
			equal(w, "a user may open "+folder, host.UserMay(winhost.Read|winhost.AddFile|winhost.AddFolder, folder), false)
		}
		for _, file := range w.Hosts[i].Files() {
			content, err := os.ReadFile(w.Hosts[i].Path(`C:\` + file))
			w.must(err)
			if strings.ContainsAny(file, `\:`) || strings.HasPrefix(file, "Users/") || bootstrapToken.Match(content) {
				w.t.Errorf("%s on %s is an unexpected file, or contains a token", file, name)
			}
		}
	}
}

func checkSample(w *world) {
	sample, err := os.ReadFile("../../examples/iis.yaml")
	w.must(err)
	w.kubectl(string(sample), "apply -f -")
	w.settle()
	type nodeStatus struct {
		Name, Pool        string
		Ready             bool
		Windows           int
		Pods, PodCapacity int
	}
	w.wantNoProbes()
	nodes := decode[struct{ Nodes []nodeStatus }](w.as(controlplane.Reader).dormer(0, "status -o json")).Nodes
	equal(w, "pods on Windows", nodes[0].Pods+nodes[1].Pods, 6)
	nodes[0].Pods = 0
	equal(w, "status", nodes[0], nodeStatus{Name: "win-1", Pool: "win", Ready: true, Windows: 2022, PodCapacity: 110})
	w.kubectl(string(sample), "delete -f -")
}
