//go:build full

package journey

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

const (
	serverCore   = "mcr.microsoft.com/windows/servercore:ltsc"
	privateProbe = "--linux-image registry.example.com/agnhost:1"
)

var needLinuxPods = []string{
	"large-reply-from-linux", "large-reply-from-windows", "linux-dns", "linux-to-linux-pod", "linux-to-linux-service",
	"linux-to-windows-node-port", "linux-to-windows-pod", "linux-to-windows-service", "windows-to-linux-pod", "windows-to-linux-service",
}

// wantOnlyLinuxChecksSkipped checks that the checks without a Linux pod passed, and that no other was tried.
func (w *world) wantOnlyLinuxChecksSkipped(r *run) {
	w.t.Helper()
	for _, cell := range decode[matrix](r).Cells {
		want := "pass"
		if slices.Contains(needLinuxPods, cell.Check) {
			want = "not-tried"
		}
		equal(w, cell.Check+" on "+cell.Node, cell.Outcome, want)
	}
}

// maxProbePods runs work, and returns for each node the highest number of probe pods that had an address at once.
func (w *world) maxProbePods(work func()) map[string]int {
	w.t.Helper()
	w.wantNoProbes()
	events, err := w.Client.CoreV1().Pods("").Watch(w.t.Context(), metav1.ListOptions{ResourceVersion: "0", LabelSelector: "dormer.dev/probe"})
	w.must(err)
	highest, done := map[string]int{}, make(chan struct{})
	go func() {
		defer close(done)
		held := map[string][]string{}
		for event := range events.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod || pod.Spec.NodeName == "" {
				continue
			}
			node := pod.Spec.NodeName
			held[node] = slices.DeleteFunc(held[node], func(name string) bool { return name == pod.Name })
			if phase := pod.Status.Phase; event.Type != watch.Deleted && phase != corev1.PodSucceeded && phase != corev1.PodFailed {
				held[node] = append(held[node], pod.Name)
			}
			highest[node] = max(highest[node], len(held[node]))
		}
	}()
	work()
	events.Stop()
	<-done
	return highest
}

func TestVerifyWithoutTheInternet(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	w.Hosts[1].Change(func(s *winhost.State) { s.Build = 26100 })
	const pools = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools:\n" +
		"  - {name: older, windows: 2022, hosts: [win-1]}\n  - {name: newer, windows: 2025, hosts: [win-2]}\n"
	w.write("dormer.yaml", pools+w.Settings())
	w.dormer(0, applyUnprobed)
	w.settle()
	for node, cached := range map[string][]string{
		"control-plane": nil, "linux-1": nil, "win-1": {serverCore + "2022"}, "win-2": {serverCore + "2025"},
	} {
		w.Registry.SetAccess(node, sim.Access{Cached: cached, NoInternet: true, Private: []string{"registry.example.com"}})
	}

	w.part("each year's own image, and a Linux image that is named", func(w *world) {
		w.dormer(0, "verify --probe powershell "+privateProbe).says("All 39 checks pass",
			"win-1: "+serverCore+"2022", "win-2: "+serverCore+"2025")
	})
	w.part("a Linux image that cannot be pulled", func(w *world) {
		r := w.givesUpOnProbes(2, "verify --probe powershell --node win-1 -o json")
		r.says("ErrImagePull").failsWith("10 checks could not be tried", "--linux-image", "--allow-partial")
		w.wantOnlyLinuxChecksSkipped(r)
	})
	w.part("no pod on Linux", func(w *world) {
		highest := w.maxProbePods(func() {
			w.dormer(0, "verify --probe powershell --node win-1 --without-linux --allow-partial -o junit").says(`skipped="7"`, "--linux-image").
				omits("<error")
		})
		equal(w, "probe pods at once", highest, map[string]int{"win-1": 2})
	})
	w.part("the script fails", func(w *world) {
		w.Network.SetFaults(sim.Faults{LowMTU: true})
		highest := w.maxProbePods(func() {
			w.failing("--probe powershell --node win-1 "+privateProbe, "MTU", "large-reply-from-linux", "large-reply-from-windows")
		})
		equal(w, "probe pods at once, with a second try", highest["win-1"], 2)
		w.Network.SetFaults(sim.Faults{Closed: []sim.Port{{Protocol: corev1.ProtocolUDP, Number: 4789}}})
		w.failing("--probe powershell --node win-1 --without-linux --allow-partial", "cluster DNS", "dns-short-name", "dns-full-name")
		w.Network.SetFaults(sim.Faults{})
	})
	w.part("a tag that is not cached", func(w *world) {
		w.givesUpOnProbes(1, "verify --node win-1 --without-linux --servercore-image 2022="+serverCore+"2022-amd64").
			says("cannot pull", "--servercore-image")
		w.dormer(2, "verify --servercore-image 2016=core").failsWith("2019, 2022 or 2025")
		w.write("bad.yaml", pools+"verify: {probe: cmd, serverCoreImages: {2016: core, 2022: a b}}")
		w.dormer(2, "verify -f bad.yaml").failsWith("auto, agnhost or powershell", "serverCoreImages.2016", "serverCoreImages.2022")
	})
	w.part("apply goes on, and says what was not verified", func(w *world) {
		w.write("dormer.yaml", fmt.Sprintf("%sverify: {probe: powershell, serverCoreImages: "+
			"{2025: registry.example.com/servercore:ltsc2025}}\n%s", pools, w.Settings()))
		w.kubectl("", "delete runtimeclass windows-2025")
		t.Log(w.givesUpOnProbes(0, "apply --yes").
			says("was not verified", "images.linuxProbe", "win-2: registry.example.com/servercore:ltsc2025", "22 pass, 0 fail, 17 not tried"))
		w.writesNothing(func() { w.dormer(0, "apply --yes") })
	})
	w.part("the example", func(w *world) {
		example, err := os.ReadFile("../../examples/servercore.yaml")
		w.must(err)
		w.write("servercore.yaml", string(example))
		for _, flags := range []string{"", " --live"} {
			equal(w, "findings"+flags, len(decode[struct{ Findings []any }](w.dormer(0, "check servercore.yaml -o json"+flags)).Findings), 0)
		}
		w.kubectl(strings.Replace(string(example), "replicas: 2", "replicas: 1", 1), "apply -f -")
		w.settle()
		w.eventually(func() string {
			if log := w.kubectl("", "logs deployment/servercore"); strings.TrimSpace(log) != "listening on port 8080" {
				return "the example's log is " + log
			}
			return ""
		})
	})
	w.wantNoProbes()
}
