//go:build full

package journey

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

// runCloudController deletes each Windows node that is not Ready and lacks the providerID, and initializes one that has it.
func (w *world) runCloudController(known string) (deleted *atomic.Int32) {
	deleted = &atomic.Int32{}
	nodes, ended := w.Client.CoreV1().Nodes(), make(chan struct{})
	ctx, cancel := context.WithCancel(w.t.Context())
	w.t.Cleanup(func() { cancel(); <-ended })
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	isCloudTaint := func(taint corev1.Taint) bool { return taint.Key == sim.CloudTaint.Key }
	go func() {
		defer close(ended)
		for tools.Sleep(ctx, 200*time.Millisecond) == nil {
			// Whatever fails is retried at the next poll.
			node, err := nodes.Get(ctx, "win-1", metav1.GetOptions{})
			switch {
			case err != nil:
			case node.Spec.ProviderID != known && !slices.ContainsFunc(node.Status.Conditions, isReady):
				deleted.Add(1)
				_ = nodes.Delete(ctx, node.Name, metav1.DeleteOptions{})
			case slices.ContainsFunc(node.Spec.Taints, isCloudTaint):
				node.Spec.Taints, node.Labels[corev1.LabelTopologyZone] = slices.DeleteFunc(node.Spec.Taints, isCloudTaint), "a"
				_, _ = nodes.Update(ctx, node, metav1.UpdateOptions{})
			}
		}
	}()
	return deleted
}

func TestWhatAProductionHostNeeds(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	healthy := host.State()
	patched := func(build, revision int) func(*winhost.State) {
		return func(s *winhost.State) { s.Build, s.Revision, s.Containers = build, revision, "Available" }
	}
	plans := func(w *world, status int, release, fields string, fault func(*winhost.State)) *run {
		w.t.Helper()
		w.configure("allowReboot: true, hosts: [win-1], "+fields, "")
		w.write("dormer.yaml", strings.Replace(w.read("dormer.yaml"), "windows: 2022", "windows: "+release, 1))
		host.Change(fault)
		defer host.Change(func(s *winhost.State) { *s = healthy })
		return w.dormer(status, "plan --offline")
	}
	const skipAll = "skipHostChecks: [patch-level, memory, clock, adapter-team, virtual-switch]"
	onSwitch := func(s *winhost.State) {
		s.Addresses = []winhost.Address{{IPAddress: s.Addresses[0].IPAddress, InterfaceAlias: "vEthernet (LAN)"}}
	}

	w.part("the patch level", func(w *world) {
		plans(w, 2, "2025", "", patched(26100, 1742)).failsWith("26100.1742", "KB5066835", "add patch-level")
		plans(w, 2, "2022", "", patched(20348, 2582)).failsWith("20348.2582", "KB5044281")
		plans(w, 2, "2019", skipAll, patched(17763, 107)).failsWith("17763.107", "KB5015811")
		plans(w, 0, "2022", "", patched(20348, 2762))
		plans(w, 0, "2025", "skipHostChecks: [patch-level]", patched(26100, 1742))
	})
	w.part("memory, clock and adapter", func(w *world) {
		unfit := func(s *winhost.State) {
			onSwitch(s)
			s.MemoryMB, s.ClockAhead, s.Team = 2047, -3600, "vEthernet (LAN)"
		}
		plans(w, 2, "2022", "", unfit).failsWith("2047 MiB of memory",
			"behind the API server's", "on the NIC team", "belongs to a virtual switch")
		plans(w, 0, "2022", skipAll, unfit)
		plans(w, 0, "2022", "", func(s *winhost.State) {
			onSwitch(s)
			s.MemoryMB, s.Networks = 4095, []winhost.HNSNetwork{{Name: "flannel.4096"}}
		})
		equal(w, "files on a host that was only checked", host.Files(), nil)
	})

	const id = "aws:///eu-west-1a/i-0bbb"
	w.kubectl("", `patch node linux-1 -p {"spec":{"providerID":"aws:///eu-west-1a/i-0aaa"}}`)
	deleted := w.runCloudController(id)
	w.part("a cloud controller", func(w *world) {
		w.configure("hosts: [win-1]", "")
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("cloud controller deletes", "Set providerID") })
		w.dormer(0, "export join-script --no-token")
		if output, err := w.console(host, "dormer-win.ps1", "-Action Check"); err == nil || !strings.Contains(output, "Pass -ProviderID") {
			w.t.Fatal(err, output)
		}
	})
	const joining = "allowReboot: true, prePull: " +
		"['registry.example.com/windows/shop:ltsc2022'], hosts: [{address: win-1, providerID: '" + id + "'}]"
	w.part("a slow boot, a large image and the cloud controller do not stop the join", func(w *world) {
		host.Change(func(s *winhost.State) { s.Containers, s.FeatureFailures, s.FreeGB, s.PullGB = "Available", 3, 20, 10 })
		w.configure(joining, "kubeadm: {cloudProvider: external}")
		w.dormer(0, applyUnprobed)
		state, node := host.State(), w.node("win-1")
		equal(w, "failures left, free GB and deleted nodes", []int{state.FeatureFailures, state.FreeGB, int(deleted.Load())}, []int{0, 10, 0})
		equal(w, "providerID and zone", []string{node.Spec.ProviderID, node.Labels[corev1.LabelTopologyZone]}, []string{id, "a"})
	})
	w.part("a host that joined without a providerID, and was deleted, comes back with it", func(w *world) {
		host.Change(func(s *winhost.State) {
			kubelet := s.Service("kubelet")
			kubelet.PathName = strings.NewReplacer(" --provider-id="+id, "", " --cloud-provider=external", "").Replace(kubelet.PathName)
		})
		w.kubectl("", "delete node win-1")
		w.dormer(0, applyUnprobed).says("to register again")
		equal(w, "providerID", w.node("win-1").Spec.ProviderID, id)
	})
	w.part("a joined host keeps its switch, and must keep its address", func(w *world) {
		w.configure(strings.Replace(joining, "prePull: ['registry.example.com/windows/shop:ltsc2022'], ", "", 1),
			"kubeadm: {cloudProvider: external}")
		host.Change(onSwitch)
		w.dormer(0, "plan --offline").says("settings/win-1")
		host.Change(func(s *winhost.State) { s.Addresses[0].IPAddress = "127.0.9.9" })
		w.dormer(2, "plan --offline").failsWith("joined with the address 127.0.2.21, and now has 127.0.9.9")
		w.dormer(1, "check --hosts").says("node-address-changed")
	})
}
