//go:build full

package journey

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/winhost"
)

const (
	anyAccess     = winhost.Read | winhost.AddFile | winhost.AddFolder
	flexVolumes   = `C:\usr\libexec\kubernetes\kubelet-plugins\volume\exec`
	kubeletFolder = `C:\var\lib\kubelet`
	volumeOfAPod  = kubeletFolder + `\pods\1\volumes\cache`
	restartFlag   = " --restart-services"
)

func kubeletCommand(host *winhost.Host) string { return host.State().Service("kubelet").PathName }

// asFirstRelease leaves a host and its Node as the first release of dormer joined them.
func (w *world) asFirstRelease(host *winhost.Host, node string) {
	w.t.Helper()
	host.Change(func(s *winhost.State) {
		s.Permissions, s.Tasks, s.Rules = nil, nil, s.Rules[:2]
		for _, folder := range []string{
			`C:\ProgramData\dormer`, `C:\k`, `C:\etc\kubernetes`, `C:\etc\cni`,
			`C:\opt\cni`, `C:\run\flannel`, `C:\var\lib\cni`, kubeletFolder + `\pki`,
		} {
			s.SetPermission(winhost.Permission{Path: folder, Entries: "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", Protected: true})
		}
		kubelet := s.Service("kubelet")
		kubelet.PathName = regexp.MustCompile(` --volume-plugin-dir=\S+|,dormer\.dev/(state|services)=[\w.]+`).
			ReplaceAllString(kubelet.PathName, "")
		s.Service("containerd").Restarts = false
	})
	w.must(os.Remove(host.Path(`C:\ProgramData\dormer\dormer-rotate-logs.ps1`)))
	w.kubectl("", "label node "+node+" dormer.dev/state- dormer.dev/services-")
	before := proxyOf(host).ID
	host.Reboot()
	w.eventually(func() string {
		if now := proxyOf(host).ID; now == 0 || now == before {
			return "kube-proxy has not started again"
		}
		return ""
	})
	w.settle()
}

func TestAHostOfTheFirstReleaseIsTakenOver(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	w.dormer(0, applyUnprobed)
	w.asFirstRelease(host, "win-1")
	host.Change(func(s *winhost.State) { s.Service("kubelet").PathName += " --v 2" })
	old := kubeletCommand(host)

	w.part("check reports it", func(w *world) {
		equal(w, "a user may add a driver", host.State().UserMay(winhost.AddFolder, host.State().PluginFolder), true)
		equal(w, "findings", w.nodeFindings(0, "--hosts"), []string{"host-folder-open win-1", "host-restart-pending win-1"})
	})
	w.part("a driver that a user has put there is named", func(w *world) {
		driver := flexVolumes + `\example~driver`
		w.must(os.Mkdir(host.Path(driver), 0o700))
		host.Change(func(s *winhost.State) { s.SetPermission(winhost.Permission{Path: driver, Owner: winhost.OrdinaryUser}) })
		w.writesNothing(func() { w.dormer(2, applyQuickly).failsWith(driver + " belongs to " + winhost.OrdinaryUser) })
		w.must(os.Remove(host.Path(driver)))
	})
	w.part("what needs no restart applies at once", func(w *world) {
		proxy := proxyOf(host)
		w.dormer(0, applyQuickly).says("settings/win-1", "waiting for win-1", restartFlag).omits("draining")
		state := host.State()
		equal(w, "the command line and kube-proxy", fmt.Sprint(kubeletCommand(host), proxyOf(host)), fmt.Sprint(old, proxy))
		equal(w, "a user may open the drivers' folder", state.UserMay(anyAccess, state.PluginFolder), false)
		equal(w, "a user may open the kubelet's folder", state.UserMay(anyAccess, kubeletFolder), false)
		equal(w, "ContainerUser may use a volume",
			state.UserMay(winhost.Read, volumeOfAPod) && state.UserMay(winhost.AddFile, volumeOfAPod), true)
		equal(w, "containerd restarts, and logs are rotated", state.Service("containerd").Restarts && len(state.Tasks) == 1, true)
		equal(w, "findings", w.nodeFindings(0, "--hosts"), []string{"host-restart-pending win-1"})
		w.writesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do", restartFlag) })
	})
	w.part("a restart that fails is rolled back", func(w *world) {
		host.Change(func(s *winhost.State) { s.BrokenKubelet = `--volume-plugin-dir=C:\k\volume-plugins` })
		w.dormer(2, applyQuickly+restartFlag).says("draining win-1").failsWith("restart/win-1", "back on its old settings")
		host.Change(func(s *winhost.State) { s.BrokenKubelet = "" })
		equal(w, "the command line", kubeletCommand(host), old)
		w.wantKubelets(w.Version)
		w.writesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do") })
	})
	w.part("the flag updates the command line", func(w *world) {
		w.dormer(0, "apply --yes"+restartFlag).says("draining win-1", "replacing kubelet-flags", "checks pass")
		equal(w, "the drivers' folder", host.State().PluginFolder, `C:\k\volume-plugins`)
		for _, kept := range []string{" --v 2 ", "--hostname-override=win-1 ", "--node-ip=127.0.2.21 ", "dormer.dev/host=win-1"} {
			equal(w, kept+" is kept", strings.Contains(kubeletCommand(host), kept), true)
		}
		equal(w, "findings", w.nodeFindings(0, "--hosts"), nil)
		w.writesNothing(func() { w.dormer(0, "apply"+restartFlag).says("Nothing to do").omits("waiting for win-1") })
	})
	w.part("a killed restart for the file's own change is finished", func(w *world) {
		w.configure("hosts: [win-1], reservedMemory: 2Gi, maxPods: 40", "")
		w.killUpgradeAt("stopping the node")
		w.dormer(0, applyQuickly).says("restart/win-1").omits("stage/win-1")
		w.awaitOutput("get node win-1 -o jsonpath={.status.allocatable.memory},{.status.allocatable.pods},{.spec.unschedulable}", "14Gi,40,")
		w.writesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do") })
	})
	w.part("a proxy that fails is rolled back", func(w *world) {
		w.configure("hosts: [win-1], reservedMemory: 2Gi, maxPods: 41", "proxy: {url: '"+w.Internet.Proxy()+"'}")
		host.Change(func(s *winhost.State) { s.BrokenKubelet = "--max-pods=41" })
		w.dormer(2, applyQuickly+" --offline").says("draining win-1", "proxy").failsWith("back on its old settings")
		equal(w, "the proxies", host.Variable("containerd", "HTTPS_PROXY")+host.Variable("kubelet", "HTTPS_PROXY"), "")
	})
	w.part("it leaves without a containerd that starts", func(w *world) {
		w.must(os.Remove(host.Path(`C:\Program Files\containerd\containerd-shim-runhcs-v1.exe`)))
		host.Reboot()
		w.dormer(0, "export join-script --no-token")
		if output, err := w.console(host, "dormer-win.ps1", "-Action Leave"); err != nil ||
			!strings.Contains(output, "continuing without containerd") {
			w.t.Fatal(err, output)
		}
		for _, folder := range []string{`C:\var\log\pods`, `C:\var\log\containers`, `C:\usr\libexec\kubernetes`} {
			_, err := os.Stat(host.Path(folder))
			equal(w, folder+" is gone", os.IsNotExist(err), true)
		}
		state := host.State()
		equal(w, "services, rules and tasks", len(state.Services)+len(state.Rules)+len(state.Tasks), 0)
	})
}

func TestAHostIsSecuredAndSetUpAtTheJoin(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	w.dormer(0, "export join-script --no-token")
	refuses := func(w *world, action, phrase string) {
		w.t.Helper()
		if output, err := w.console(host, "dormer-win.ps1", "-Action "+action); err == nil || !strings.Contains(output, phrase) {
			w.t.Fatalf("want %q from %s, got %v: %s", phrase, action, err, output)
		}
	}

	w.part("a user's folder or a link is refused, and nothing is installed", func(w *world) {
		for _, folder := range []string{`C:\k`, `C:\opt`, `C:\ProgramData\dormer`, `C:\ProgramData\containerd`, `C:\var\log`} {
			w.must(os.MkdirAll(host.Path(folder), 0o700))
			host.Change(func(s *winhost.State) { s.SetPermission(winhost.Permission{Path: folder, Owner: winhost.OrdinaryUser}) })
			refuses(w, "Prepare", folder+" belongs to "+winhost.OrdinaryUser)
			host.Change(func(s *winhost.State) { s.Permissions = nil })
		}
		w.must(os.Symlink(host.Path(`C:\opt`), host.Path(`C:\run`)))
		w.writesNothing(func() { w.dormer(2, applyUnprobed).failsWith(`Host win-1: C:\run is a link`) })
		w.must(os.Remove(host.Path(`C:\run`)))
		equal(w, "files", host.Files(), []string{"Users/Administrator/dormer-win.ps1"})
	})

	const own = `C:\Program Files\containerd\ctr.exe`
	w.must(os.WriteFile(host.Path(`C:\Windows\defender-exclusions.txt`), []byte(own+"\n"), 0o600))
	host.Change(func(s *winhost.State) {
		s.SetPermission(winhost.Permission{Path: "C:", Entries: winhost.ModifiableDrive, Protected: true})
		s.SetPermission(winhost.Permission{Path: `C:\k`, Owner: winhost.OtherAdministrator, Entries: "(A;OICI;FA;;;BU)"})
	})
	settings := w.kubectl("", "-n kube-system get configmap kubelet-config -o jsonpath={.data.kubelet}") +
		"\nsystemReserved: {cpu: 500m, memory: 200Mi}\nvolumePluginDir: /opt/drivers\n"
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kubelet-config, namespace: kube-system}, data: {kubelet: %q}}"
	w.kubectl(fmt.Sprintf(configMap, settings), "replace -f -")
	pool := func(command string) string {
		return "hosts: [win-1], defenderExclusions: true, firewallPorts: [9182, 9000-9100/udp], " +
			`preJoinCommands: ['Set-Content C:\Windows\Temp\ran "é$Token"; exit 0', '` + command + "']"
	}

	w.part("a command that fails stops the join", func(w *world) {
		w.configure(pool("throw 6 * 7"), "")
		w.dormer(2, applyUnprobed).failsWith("preJoinCommands[1] ended with status 1", "42")
		equal(w, "a kubelet", host.State().Service("kubelet"), nil)
	})
	w.part("the pool's fields take effect", func(w *world) {
		w.configure(pool("$null"), "")
		// This file makes the script run kubeadm reset, which deletes the folder pods.
		w.must(os.WriteFile(host.Path(`C:\etc\kubernetes\pki\ca.crt`), nil, 0o600))
		w.dormer(0, applyUnprobed).says("cleaning up a join")
		ran, err := os.ReadFile(host.Path(`C:\Windows\Temp\ran`))
		w.must(err)
		equal(w, "what the command wrote", string(ran), "é\n")
		equal(w, "the cluster's CPU is still reserved", strings.Contains(kubeletCommand(host), "--system-reserved=cpu=500m,memory=1536Mi "), true)
		equal(w, "exclusions", host.Exclusions(), []string{own, `C:\Program Files\containerd\containerd.exe`})
		state := host.State()
		equal(w, "open ports", []bool{
			state.Admits("TCP", 9182, ""), state.Admits("UDP", 9050, ""), state.Admits("TCP", 10256, ""),
			state.Admits("TCP", 31000, `C:\k\kube-proxy.exe`), state.Admits("TCP", 31000, ""),
		}, []bool{true, true, true, true, false})
	})
	w.part("a user can reach nothing that SYSTEM runs", func(w *world) {
		state := host.State()
		for _, folder := range []string{
			`C:\k`, `C:\ProgramData\dormer`, `C:\opt\cni\bin`, kubeletFolder, `C:\var\log\kubelet`, state.PluginFolder,
		} {
			equal(w, "a user may open "+folder, state.UserMay(anyAccess, folder), false)
		}
		for _, parent := range []string{`C:\opt`, `C:\etc`, `C:\var`, `C:\var\lib`} {
			equal(w, "a user may rename "+parent, state.UserMay(winhost.Rename, parent), false)
		}
		equal(w, "others' folders keep their permissions", state.UserMay(winhost.Rename, `C:\opt\vendor`), true)
		equal(w, "ContainerUser may use a volume",
			state.UserMay(winhost.Read, volumeOfAPod) && state.UserMay(winhost.AddFile, volumeOfAPod), true)
	})
	w.part("logs stay small", func(w *world) {
		const limit = 50 << 20
		size := func(file string) int64 {
			info, err := os.Stat(host.Path(file))
			w.must(err)
			return info.Size()
		}
		logs := []string{`C:\var\log\kubelet\kubelet.log`, `C:\var\log\containerd\containerd.log`}
		for _, log := range logs {
			w.must(os.WriteFile(host.Path(log), nil, 0o600))
			w.must(os.Truncate(host.Path(log), limit+1000))
		}
		w.must(host.RunTasks(w.t.Context()))
		for _, log := range logs {
			equal(w, log+" and its copy", []int64{size(log), size(log + ".1")}, []int64{0, limit})
		}
	})
	w.part("a setting that is removed from the file is removed from the host, without a drain", func(w *world) {
		w.configure("hosts: [win-1], firewallPorts: [9182]", "")
		w.dormer(0, applyQuickly).says("settings/win-1").omits("draining")
		equal(w, "the range is open", host.State().Admits("UDP", 9050, ""), false)
		equal(w, "exclusions", host.Exclusions(), []string{own})
	})
	w.part("a setting that is added again is applied again, and remove undoes it", func(w *world) {
		w.configure("hosts: [win-1], defenderExclusions: true, firewallPorts: [9182]", "")
		w.dormer(0, applyQuickly).says("settings/win-1").omits("draining")
		equal(w, "exclusions", host.Exclusions(), []string{own, `C:\Program Files\containerd\containerd.exe`})
		w.dormer(0, "remove --host win-1 --yes")
		equal(w, "exclusions", host.Exclusions(), []string{own})
		equal(w, "a log's copy is left",
			slices.ContainsFunc(host.Files(), func(file string) bool { return strings.HasPrefix(file, "var/") }), false)
	})
}
