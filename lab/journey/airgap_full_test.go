//go:build full

package journey

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

const (
	ownRegistry = sim.CompanyRegistry + "/dormer"
	slowImage   = serverCore + "2022"
)

func (w *world) trustsCompany() string { return "extraCAs: [" + w.Path(lab.CompanyCAFile) + "]\n" }

// upstream writes dormer.yaml with the downloads at their upstream URLs.
func (w *world) upstream(pool, more string) {
	w.t.Helper()
	w.write("dormer.yaml", fmt.Sprintf("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools:\n"+
		"  - {name: win, windows: 2022, %s}\n%s\n%s%s", pool, more, w.SSHSettings(), w.Mirror.Checksums))
}

func (w *world) wantNoConnections(work func()) {
	w.t.Helper()
	before := w.Internet.Connections.Load()
	work()
	equal(w, "connections to sites", w.Internet.Connections.Load()-before, 0)
}

// runsOnWindows starts a pod, and waits until it runs.
func (w *world) runsOnWindows(name, image string) {
	w.t.Helper()
	w.kubectl(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {runtimeClassName: "+
		"windows-2022, containers: [{name: app, image: %q}]}}", name, image), "create -f -")
	w.awaitOutput("get pod "+name+" -o jsonpath={.status.phase}{.status.containerStatuses[0].state.waiting.message}", "Running")
	w.kubectl("", "delete pod "+name)
}

func TestClosedNetworkOnKubeadm(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host, programs := w.Hosts[0], filepath.Join("carried/files/dl.k8s.io", w.Version, "bin/windows/amd64")
	closed := "mirror: {folder: carried, registry: " + ownRegistry + "}\n" + w.trustsCompany()
	const pool, app = "hosts: [win-1], prePull: [" + slowImage + "]", "ghcr.io/shop/windows-app:1"
	refused := func(w *world, flags string, phrases ...string) {
		w.t.Helper()
		w.writesNothing(func() { w.dormer(2, applyAll+flags).omits("Check the hosts").failsWith(phrases...) })
		equal(w, "files on the host", host.Files(), nil)
	}

	w.part("a dead link or a wrong build stops the plan", func(w *world) {
		w.upstream("hosts: [win-1], prePull: ["+serverCore+"2019, quay.io/agent:1]", "images: {pause: registry.k8s.io/missing:1}")
		w.edit("downloads:\n", "downloads:\n  kubelet: {url: 'https://dl.k8s.io/gone.exe'}\n")
		refused(w, "", "https://dl.k8s.io/gone.exe does not exist", "downloads.kubelet.url",
			"registry.k8s.io/missing:1, for every pod's sandbox, does not exist",
			"is built for Server 2019, and does not run on Server 2022", "quay.io/agent:1, for prePull of pool win, has no variant for Windows")
		w.wantNoConnections(func() { w.dormer(0, "plan --offline --skip-hosts") })
		w.dormer(0, "plan --until flannel/vni")
	})
	w.part("a site that this machine does not reach is a note", func(w *world) {
		w.upstream(pool, "images: {pause: registry.example.com/pause:1}")
		w.dormer(0, "plan --skip-hosts").says("could not check whether registry.example.com has pause:1").
			omits("could not check whether dl.k8s.io", "could not check whether github.com", "could not check whether mcr")
	})
	w.part("the folder is saved with no cluster, and copied", func(w *world) {
		w.upstream(pool, closed)
		type listing struct{ Files, Images []struct{ Source string } }
		far := *w
		far.kubeconfig = "none"
		far.dormer(2, "mirror").failsWith("--kubernetes")
		w.wantNoConnections(func() {
			listed := decode[listing](far.dormer(0, "mirror -o json --kubernetes "+w.Version))
			equal(w, "the list", listed, decode[listing](w.dormer(0, "mirror -o json")))
			equal(w, "files and images", []int{len(listed.Files), len(listed.Images)}, []int{8, 4})
		})
		refused(w, "", "carried is not a mirror folder")
		far.dormer(0, "mirror --save --folder outside --image "+app+" --kubernetes "+w.Version)
		w.must(os.Rename(filepath.Join(w.home, "outside"), filepath.Join(w.home, "carried")))
		w.Mirror.Stop()
		w.Internet.Disconnected.Store(true)
		refused(w, "", ownRegistry+"/pause:3.10.2, for every pod's sandbox, is not in the mirror", "--push")
		far.dormer(0, "mirror --check --push").says("Checked 8 files and 5 images: 0 problems", "Pushed 5 images")
	})
	w.part("a corrupt or missing file is named before any host is touched", func(w *world) {
		kubelet, kubeadm := w.read(programs+"/kubelet.exe"), w.read(programs+"/kubeadm.exe")
		w.write(programs+"/kubelet.exe", kubelet+"x")
		w.must(os.Remove(filepath.Join(w.home, programs, "kubeadm.exe")))
		refused(w, " --offline", "kubelet.exe is corrupt", "kubeadm.exe is missing")
		w.dormer(1, "mirror --check").says("kubelet.exe is corrupt", "kubeadm.exe is missing", "2 problems")
		w.dormer(0, "export join-script --no-token")
		beside := host.Path(`C:\Users\Administrator\files`)
		w.must(os.CopyFS(beside, os.DirFS(filepath.Join(w.home, "carried/files"))))
		output, err := w.console(host, "dormer-win.ps1", "-Action Prepare")
		if err == nil || !strings.Contains(output, "kubelet.exe does not have the checksum") ||
			!strings.Contains(output, "kubeadm.exe is missing") {
			w.t.Fatal(err, output)
		}
		w.must(errors.Join(os.RemoveAll(beside), os.Remove(host.Path(`C:\Users\Administrator\dormer-win.ps1`))))
		equal(w, "what the script left", host.Files(), nil)
		w.write(programs+"/kubelet.exe", kubelet)
		w.write(programs+"/kubeadm.exe", kubeadm)
	})
	w.part("the host gets over SFTP only what it lacks", func(w *world) {
		// The dormer that started this script has gone, and the script would wait hours for a file.
		orphan := w.beginAtConsole(host, "dormer-win.ps1", "-Action Prepare -Report", "dormer-send: ")
		w.dormer(0, "apply --yes --until prepare/win-1").says("copying containerd",
			"copying kubelet", "pulling "+ownRegistry+"/windows/servercore:ltsc2022")
		if output, err := orphan.wait(); err == nil || !strings.Contains(output, "this earlier run stops") {
			w.t.Fatal(err, output)
		}
		w.must(os.Remove(host.Path(`C:\Users\Administrator\dormer-win.ps1`)))
		w.must(os.WriteFile(host.Path(`C:\k\kubelet.exe`), []byte("damaged"), 0o600))
		w.dormer(0, applyAll).says("copying kubelet", "All 21 checks pass").
			omits("copying containerd", "copying kubeadm", "pulling ", "could not check whether")
		equal(w, "what was pulled before the join", slices.Contains(host.Pulled(), slowImage), true)
		equal(w, "what SFTP left", slices.ContainsFunc(host.Files(), func(file string) bool { return strings.HasPrefix(file, "Users/") }), false)
		w.runsOnWindows("by-its-own-name", app)
		w.wantNoConnections(func() { w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") }) })
	})
	w.part("a proxy takes effect on a host that has joined", func(w *world) {
		w.Internet.Disconnected.Store(false)
		w.Registry.SetAccess("win-1", sim.Access{NoInternet: true})
		w.upstream(pool, closed+"proxy: {url: '"+w.Internet.Proxy()+"', except: ['*.corp.example']}")
		w.wantStepsInOrder("settings/win-1 changes", "restart/win-1 changes", "flannel/windows restarts", "kube-proxy/windows restarts")
		w.dormer(0, "apply --yes --no-verify").says("draining win-1")
		for _, service := range []string{"containerd", "kubelet"} {
			equal(w, "the proxy of "+service, host.Variable(service, "HTTPS_PROXY"), w.Internet.Proxy())
			direct := strings.Split(host.Variable(service, "NO_PROXY"), ",")
			for _, want := range []string{controlplane.ServiceCIDR, controlplane.PodCIDR, ".svc", ".corp.example"} {
				equal(w, want+" is excepted", slices.Contains(direct, want), true)
			}
		}
		w.runsOnWindows("through-the-proxy", "ghcr.io/shop/windows-other:1")
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })

		w.upstream("hosts: []", closed)
		w.dormer(0, "plan").says("The settings of win-1 are out of date", "-Action Configure")
	})
	w.part("and is removed with the mirror and the CA", func(w *world) {
		w.Registry.SetAccess("win-1", sim.Access{})
		w.upstream("hosts: [win-1]", "")
		w.dormer(0, "apply --yes --no-verify")
		egress := host.Egress()
		equal(w, "what is left", fmt.Sprint(egress.Proxy, host.Variable("kubelet", "HTTPS_PROXY"),
			len(egress.Roots), egress.Mirror != nil, w.node("win-1").Labels["dormer.dev/egress"]), "0 false")
	})
}

func TestJoinResumesAfterAWrongMirror(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.upstream("hosts: [win-1]", "mirror: {registry: "+sim.CompanyRegistry+"/typo}\n")
	stuck := w.begin(applyAll + " --offline --no-verify")
	w.awaitOutputPhrase(stuck, "win-1 to get its pod network and be Ready")
	w.kill(stuck)

	// The node's network pods name the old mirror, so it cannot be Ready until their DaemonSets have changed too.
	w.upstream("hosts: [win-1]", "")
	w.dormer(0, applyAll).says("restart/win-1", "does not wait for it", "checks pass")
	equal(w, "the node is cordoned", w.node("win-1").Spec.Unschedulable, false)
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
}

func TestClosedNetworkOnAzure(t *testing.T) {
	w := startAzure(t, capi.Options{})
	w.upstream("azure: {size: 1, subnet: apps}, prePull: ["+slowImage+"]",
		fmt.Sprintf("azure: {cluster: %s, namespace: %s}\nmirror: {folder: carried, registry: %s}\n%sproxy: {url: '%s', except: [.corp.example]}",
			capi.ClusterName, capi.Namespace, ownRegistry, w.trustsCompany(), w.Internet.Proxy()))
	w.dormer(0, "mirror --save --push").says("kube-proxy.exe", "calico/node-windows", "calico/cni-windows", sim.AzureNodeManager).
		omits("containerd")
	w.writesNowhere(func() {
		w.dormer(2, applyAll).failsWith("mirror.folder cannot reach machines on Azure", "mirror.downloads")
	})

	w.Internet.Serve(http.FileServer(http.Dir(filepath.Join(w.home, "carried/files"))), sim.CompanyFiles)
	w.edit("folder: carried", "downloads: 'https://"+sim.CompanyFiles+"'")
	// Typha restarts with the endpoint, perhaps on another node. dormer does not mirror the images of Linux pods.
	typha := w.kubectl("", "-n calico-system get deployment calico-typha -o jsonpath={.spec.template.spec.containers[0].image}")
	for node := range strings.FieldsSeq(w.kubectl("", "get nodes -o jsonpath={.items[*].metadata.name}")) {
		w.Registry.SetAccess(node, sim.Access{Cached: []string{typha}})
	}
	w.Internet.Disconnected.Store(true)
	w.dormer(0, applyAll).says("checks pass").omits("could not check whether", "is not in the mirror")
	host := w.windowsVMs(1, false)[0].Host
	equal(w, "what was pulled before the join", slices.Contains(host.Pulled(), slowImage), true)
	equal(w, "the kubelet's exceptions", strings.Contains(host.Variable("kubelet", "NO_PROXY"), "168.63.129.16,"), true)
	w.writesNowhere(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
}

// amiParts adds what Amazon's image has and the lab's lacks. It runs as one of the user's commands, which run first.
const amiParts = `$env:LAB_HOST = $env:LAB_INSTANCE
%s
function Get-CimInstance($ClassName, $Filter) { $Filter -eq "Name='containerd'" }
function Stop-Service($Name, [switch]$Force) { if ($Name -ne 'containerd') { throw "There is no service $Name." } }
function Start-Service($Name) { Stop-Service $Name }
$null = New-Item -ItemType Directory 'C:\Program Files\containerd'
Set-Content 'C:\Program Files\containerd\config.toml' 'version = 2', '[plugins."io.containerd.grpc.v1.cri".registry]',
  '  config_path = ""', '[plugins.other]', 'config_path = "kept"'
Set-Content 'C:\Program Files\containerd\ctr.exe' '#!/bin/sh', 'echo "$HTTPS_PROXY $*" >> "$LAB_HOST/C/ctr.log"',
  'case "$*" in *broken*) echo no space; exit 1; esac'
[IO.File]::SetUnixFileMode("$env:LAB_HOST/C/Program Files/containerd/ctr.exe", 'UserRead,UserExecute')
`

// withAMIParts is the field of a pool's eks block that runs amiParts.
func (w *world) withAMIParts() string {
	w.write("ami.ps1", fmt.Sprintf(amiParts, winhost.EgressProfile))
	return "preBootstrapCommands: [" +
		strconv.Quote(". ([ScriptBlock]::Create([IO.File]::ReadAllText('"+filepath.Join(w.home, "ami.ps1")+"')))") + "]"
}

// wantOnTheInstance takes a phrase for each file of the one Windows instance, and for "the output".
func (w *world) wantOnTheInstance(phrases map[string]string) {
	w.t.Helper()
	consoles := w.AWS.Consoles()
	equal(w, "Windows instances", len(consoles), 1)
	for _, console := range consoles {
		console.Files["the output"] = console.Output
		for file, want := range phrases {
			if !strings.Contains(console.Files[file], want) {
				w.t.Errorf("%q is missing from %s:\n%s", want, file, console.Files[file])
			}
		}
	}
}

func TestClosedNetworkOnEKS(t *testing.T) {
	w := startEKS(t, aws.Options{})
	pool := "prePull: [ghcr.io/windows-broken, " + slowImage + "], eks: {size: 1, " + w.withAMIParts() + "}"
	settings := w.trustsCompany() + "proxy: {url: 'http://proxy.corp.example:3128'}\nplatform: eks\nmirror: {registry: " + ownRegistry
	w.configure(pool, settings+", downloads: 'https://"+sim.CompanyFiles+"'}")
	w.dormer(2, "plan").failsWith("mirror.downloads has no effect on EKS")
	w.configure(pool, settings+"}")
	w.dormer(2, "plan").failsWith("for prePull of pool win, is not in the mirror")
	w.dormer(0, "mirror --save --push").says("Pushed 3 images")
	w.Internet.Disconnected.Store(true)
	w.dormer(0, "apply --yes").says("20 checks pass, and the platform does not support 1")

	w.wantOnTheInstance(map[string]string{
		"the output": "windows-broken:latest, of prePull, could not be pulled: no space",
		"ctr.log": "http://proxy.corp.example:3128 --namespace k8s.io images tag --force " +
			ownRegistry + "/windows/servercore:ltsc2022 " + slowImage,
		"Program Files/containerd/config.toml": ".registry]\n" +
			"config_path = 'C:/Program Files/containerd/certs.d'\n\n[plugins.other]\nconfig_path = \"kept\"",
		"Program Files/containerd/certs.d/_default/hosts.toml":          "[host.'https://" + sim.CompanyRegistry + "/v2/dormer']",
		"Windows/Lab/HKLM/SYSTEM/CurrentControlSet/Services/kubelet":    ".internal,",
		"Windows/Lab/HKLM/SYSTEM/CurrentControlSet/Services/containerd": "HTTPS_PROXY=http://proxy.corp.example:3128",
	})
	w.changesNothing(func() { w.dormer(0, "apply --yes") })
	w.edit("3128", "8080")
	equal(w, "another proxy makes another group",
		slices.ContainsFunc(w.steps(""), func(step string) bool { return strings.HasPrefix(step, "group/win") }), true)
}
