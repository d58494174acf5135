//go:build full

package journey

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

func TestClosedNetworkOnAzure(t *testing.T) {
	w := startAzure(t, capi.Options{})
	w.upstream("azure: {size: 1, subnet: apps}, prePull: ["+slowImage+"]", fmt.Sprintf("azure: {cluster: %s, namespace: %s}\nmirror: {folder: carried, registry: %s}\n%sproxy: {url: '%s', except: [.corp.example]}",
		capi.ClusterName, capi.Namespace, ownRegistry, w.trustsCompany(), w.Internet.Proxy()))
	w.dormer(0, "mirror --save --push").says("kube-proxy.exe", "calico/node-windows", "calico/cni-windows", sim.AzureNodeManager).omits("containerd")
	w.writesNowhere(func() {
		w.dormer(2, applyAll).failsWith("mirror.folder cannot reach machines on Azure", "mirror.downloads")
	})

	w.Internet.Serve(http.FileServer(http.Dir(filepath.Join(w.home, "carried/files"))), sim.CompanyFiles)
	w.edit("folder: carried", "downloads: 'https://"+sim.CompanyFiles+"'")
	w.Internet.Cut.Store(true)
	w.dormer(0, applyAll).says("checks pass").omits("is not known", "is not in the mirror")
	host := w.windowsVMs(1, false)[0].Host
	equal(w, "what was pulled before the join", slices.Contains(host.Pulled(), slowImage), true)
	equal(w, "the kubelet's exceptions", strings.Contains(host.Variable("kubelet", "NO_PROXY"), "168.63.129.16,"), true)
	w.writesNowhere(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
}

// amiParts is what Amazon's image has and the lab's lacks, put there by the user's commands, which run first.
const amiParts = `$env:LAB_HOST = $env:LAB_INSTANCE
%s
function Get-CimInstance($ClassName, $Filter) { $Filter -eq "Name='containerd'" }
function Stop-Service($Name, [switch]$Force) { if ($Name -ne 'containerd') { throw "There is no service $Name." } }
function Start-Service($Name) { Stop-Service $Name }
$null = New-Item -ItemType Directory 'C:\Program Files\containerd'
Set-Content 'C:\Program Files\containerd\config.toml' 'version = 2', '[plugins."io.containerd.grpc.v1.cri".registry]', '  config_path = ""', '[plugins.other]', 'config_path = "kept"'
Set-Content 'C:\Program Files\containerd\ctr.exe' '#!/bin/sh', 'echo "$HTTPS_PROXY $*" >> "$LAB_HOST/C/ctr.log"', 'case "$*" in *broken*) echo no space; exit 1; esac'
[IO.File]::SetUnixFileMode("$env:LAB_HOST/C/Program Files/containerd/ctr.exe", 'UserRead,UserExecute')
`

// withAMIParts is the field of a pool's eks block that runs amiParts.
func (w *world) withAMIParts() string {
	w.write("ami.ps1", fmt.Sprintf(amiParts, winhost.EgressProfile))
	return "preBootstrapCommands: [" + strconv.Quote(". ([ScriptBlock]::Create([IO.File]::ReadAllText('"+filepath.Join(w.home, "ami.ps1")+"')))") + "]"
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
	w.dormer(2, "plan").failsWith("mirror.downloads has no use on EKS")
	w.configure(pool, settings+"}")
	w.dormer(2, "plan").failsWith("for prePull of pool win, is not in the mirror")
	w.dormer(0, "mirror --save --push").says("Pushed 3 images")
	w.Internet.Cut.Store(true)
	w.dormer(0, "apply --yes").says("All 15 checks pass")

	w.wantOnTheInstance(map[string]string{
		"the output":                           "windows-broken:latest, of prePull, could not be pulled: no space",
		"ctr.log":                              "http://proxy.corp.example:3128 --namespace k8s.io images tag --force " + ownRegistry + "/windows/servercore:ltsc2022 " + slowImage,
		"Program Files/containerd/config.toml": ".registry]\nconfig_path = 'C:/Program Files/containerd/certs.d'\n\n[plugins.other]\nconfig_path = \"kept\"",
		"Program Files/containerd/certs.d/_default/hosts.toml":          "[host.'https://" + sim.CompanyRegistry + "/v2/dormer']",
		"Windows/Lab/HKLM/SYSTEM/CurrentControlSet/Services/kubelet":    ".internal,",
		"Windows/Lab/HKLM/SYSTEM/CurrentControlSet/Services/containerd": "HTTPS_PROXY=http://proxy.corp.example:3128",
	})
	w.changesNothing(func() { w.dormer(0, "apply --yes") })
	w.edit("3128", "8080")
	equal(w, "another proxy makes another group", slices.ContainsFunc(w.steps(""), func(step string) bool { return strings.HasPrefix(step, "group/win") }), true)
}
