package journey

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

type matrix struct {
	Cells []struct {
		Node, Check, Outcome string
		Cause                struct{ Rule, Message string }
	}
}

// failing runs verify, and checks which checks fail and that one cause explains them all.
func (w *world) failing(flags, cause string, checks ...string) {
	w.t.Helper()
	w.wantFailed(w.dormer(1, "verify -o json "+flags), cause, checks...)
}

// wantFailed is failing for a verify that has already run.
func (w *world) wantFailed(r *run, cause string, checks ...string) {
	w.t.Helper()
	var failed []string
	for _, cell := range decode[matrix](r).Cells {
		if cell.Outcome != "fail" {
			continue
		}
		failed = append(failed, cell.Check)
		if cell.Cause.Rule != cause && !strings.Contains(cell.Cause.Message, cause) {
			w.t.Fatalf("%s should have the cause %q in %s", cell.Check, cause, r)
		}
	}
	slices.Sort(failed)
	slices.Sort(checks)
	equal(w, "failed checks", slices.Compact(failed), checks)
}

func (w *world) wantNoProbes() {
	w.t.Helper()
	w.awaitOutput("get pods,services,secrets -A -o name -l dormer.dev/probe", "")
	w.awaitOutput("get namespaces -o name -l dormer.dev/probe-of --field-selector status.phase=Active", "")
}

// setTunnel changes Flannel's settings without dormer.
func (w *world) setTunnel(from, to string, want sim.Tunnel) {
	w.t.Helper()
	w.kubectl(strings.ReplaceAll(w.kubectl("", "-n kube-flannel get configmap kube-flannel-cfg -o yaml"), from, to), "replace -f -")
	w.kubectl("", "-n kube-flannel delete pods -l app=flannel")
	w.eventually(func() string {
		if slices.ContainsFunc(w.Linux, func(k *sim.Kubelet) bool { return k.Machine.Tunnel() != want }) {
			return "Flannel has not restarted"
		}
		return ""
	})
	w.settle()
}

// balance simulates load balancers while work runs. Their traffic enters the pod network at one machine.
func (w *world) balance(entry *sim.Machine, work func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var controller sync.WaitGroup
	defer controller.Wait()
	defer cancel()
	controller.Go(func() { w.Network.Balance(ctx, entry) })
	work()
}

var acrossTheTunnel = []string{
	"dns-short-name", "dns-full-name", "linux-to-windows-pod", "linux-to-windows-service",
	"windows-to-linux-pod", "windows-to-linux-service", "large-reply-from-linux", "large-reply-from-windows",
}

func TestVerifyNamesTheCause(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.dormer(2, "verify").failsWith("no Windows node")
	w.dormer(0, applyAll)

	w.part("a load balancer", func(w *world) {
		w.writesNothing(func() {
			w.dormer(2, "verify --load-balancer-annotation a=b").failsWith("needs --load-balancer")
			w.dormer(2, "verify --load-balancer --load-balancer-annotation internal").failsWith("KEY=VALUE")
		})
		r := w.beginOnClock("verify --load-balancer --load-balancer-annotation example.com/scheme=a,b")
		w.awaitOutput(`get services -A -o jsonpath={.items[?(@.spec.type=="LoadBalancer")].metadata.annotations}`, `{"example.com/scheme":"a,b"}`)
		w.awaitOutputPhrase(r.run, "waiting for the load balancer's address")
		r.step(pastTimeout)
		t.Log(r.ends(1).says("21 pass, 1 fail", "No controller created a load balancer for the Service"))

		w.balance(w.Linux[1].Machine, func() {
			t.Log(w.dormer(0, "verify --load-balancer").says("load-balancer", "All 22 checks pass"))
			w.dormer(0, "verify --load-balancer --probe powershell").says("PowerShell probe", "All 22 checks pass")
		})
		// A machine outside the pod network has no way to the pod.
		w.balance(w.Network.Attach(corev1.Linux, "127.0.1.99", func(sim.Port) bool { return true }), func() {
			r := w.timesOutAt("waiting for the page at", 1, "verify -o json --load-balancer")
			w.wantFailed(r, "does not come through", "load-balancer")
		})
	})
	w.part("wrong VNI", func(w *world) {
		w.setTunnel(`"VNI": 4096`, `"VNI": 1`, sim.Tunnel{VNI: 1, Port: 4789})
		w.failing("", "flannel-wrong-vni", acrossTheTunnel...)
		t.Log(w.dormer(1, "verify").says("FAIL", "Flannel is configured for VNI 1", "dormer apply --allow-outage"))
		w.dormer(0, applyAll).says("All 21 checks pass")
	})
	w.part("no Windows kube-proxy", func(w *world) {
		w.kubectl("", "-n kube-system delete daemonset dormer-kube-proxy-windows --cascade=foreground")
		w.failing("", "no-windows-kube-proxy", "dns-short-name", "dns-full-name", "windows-to-linux-service", "windows-to-windows-service")
		w.dormer(0, "apply --yes").says("All 21 checks pass")
	})
	w.part("no CoreDNS", func(w *world) {
		w.kubectl("", "-n kube-system scale deployment coredns --replicas=0")
		w.awaitOutput("-n kube-system get pods -l k8s-app=kube-dns -o name", "")
		w.settle()
		w.failing("", "no-cluster-dns", "linux-dns", "dns-short-name", "dns-full-name")
		w.kubectl("", "-n kube-system scale deployment coredns --replicas=2")
		w.settle()
	})
	w.part("closed kubelet port", func(w *world) {
		w.Network.SetFaults(sim.Faults{Closed: []sim.Port{{Protocol: corev1.ProtocolTCP, Number: 10250}}})
		w.failing("", "does not reach this node's kubelet", "logs")
	})
	w.part("low MTU", func(w *world) {
		w.Network.SetFaults(sim.Faults{LowMTU: true})
		w.failing("", "MTU", "large-reply-from-linux", "large-reply-from-windows")
		w.Network.SetFaults(sim.Faults{})
	})
	w.part("Windows Firewall", func(w *world) {
		rules := w.Hosts[0].State().Rules
		w.Hosts[0].Change(func(s *winhost.State) { s.Rules = s.Rules[:1] })
		w.failing("", "does not cross", acrossTheTunnel...)
		w.Hosts[0].Change(func(s *winhost.State) { s.Rules = rules })
	})
	w.part("an image for another build", func(w *world) {
		r := w.givesUpOnProbes(1, "verify -o json --windows-image registry.example.com/agnhost:ltsc2019")
		w.wantFailed(r, "no variant", "placement")
		t.Log(w.givesUpOnProbes(1, "verify --windows-image registry.example.com/missing/agnhost").says("not tried", "cannot pull"))
	})
	w.wantNoProbes()
}
