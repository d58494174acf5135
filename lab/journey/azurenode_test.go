package journey

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/winhost"
)

// nodeSettings are the pool's fields that wantPrepared expects.
const nodeSettings = `    reservedMemory: 2Gi
    firewallPorts: [9182]
    defenderExclusions: true
    preJoinCommands: ['Set-Content C:\joined.txt "{{ it''s text }}"']
`

// wantPrepared checks what the bootstrap scripts have set up on the VM, with either form of the kubelet service.
func (w *world) wantPrepared(vm capi.VM) {
	w.t.Helper()
	state, room := vm.Host.State(), w.node(vm.Name).Status.Allocatable
	for _, folder := range []string{`C:\k`, `C:\etc\kubernetes`, `C:\opt\cni`, `C:\var\lib\kubelet`, state.PluginFolder} {
		if state.UserMay(winhost.Read, folder) || state.UserMay(winhost.AddFile, folder) || state.UserMay(winhost.AddFolder, folder) {
			w.t.Errorf("an ordinary user may read or write %s", folder)
		}
	}
	for _, port := range []int{9182, 10256, 31000} {
		if !state.Admits("TCP", port, `C:\k\kube-proxy.exe`) {
			w.t.Errorf("port %d is closed", port)
		}
	}
	joined, err := os.ReadFile(vm.Host.Path(`C:\joined.txt`))
	w.must(err)
	equal(w, "what the command wrote", strings.TrimSpace(string(joined)), "{{ it's text }}")
	equal(w, "containers may read their volumes", state.UserMay(winhost.Read, `C:\var\lib\kubelet\pods`), true)
	equal(w, "Windows restarts the kubelet", state.Service("kubelet").Restarts, true)
	equal(w, "Defender excludes containerd", slices.Contains(vm.Host.Exclusions(), `C:\Program Files\containerd\containerd.exe`), true)
	equal(w, "the node's pods", room.Pods().Value(), 60)
	equal(w, "the memory for pods", room.Memory().String(), "14Gi")
	w.wantLogsBounded(vm)
}

func (w *world) wantLogsBounded(vm capi.VM) {
	w.t.Helper()
	log := vm.Host.Path(`C:\var\log\kubelet\kubelet.log`)
	w.must(os.WriteFile(log, nil, 0o600))
	w.must(os.Truncate(log, 51<<20))
	// nssm puts a timestamp in the names of the logs that it rotates.
	for day := 10; day < 22; day++ {
		w.must(os.WriteFile(fmt.Sprintf("%s/kubelet.err-202601%dT000000.000.log", filepath.Dir(log), day), nil, 0o600))
	}
	w.must(vm.Host.RunTasks(w.t.Context()))
	equal(w, "the logs that nssm has moved aside", len(try(filepath.Glob(filepath.Dir(log)+"/kubelet.err-*")).ok(w)), 10)
	equal(w, "the size of the kubelet's log", try(os.Stat(log)).ok(w).Size(), 0)
}
