//go:build full

package journey

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

// editCNIFile replaces text in the first host's CNI file until the subtest ends. pairs has old and new texts in turn.
func (w *world) editCNIFile(pairs ...string) {
	w.t.Helper()
	file := w.Hosts[0].Path(`C:\etc\cni\net.d\10-flannel.conflist`)
	before, err := os.ReadFile(file)
	w.must(err)
	after := strings.NewReplacer(pairs...).Replace(string(before))
	if after == string(before) {
		w.t.Fatalf("the CNI file has none of %q: %s", pairs, before)
	}
	w.must(os.WriteFile(file, []byte(after), 0o600))
	w.t.Cleanup(func() { w.must(os.WriteFile(file, before, 0o600)) })
}

// withFaults sets the faults until the subtest ends.
func (w *world) withFaults(faults sim.Faults) {
	w.Network.SetFaults(faults)
	w.t.Cleanup(func() { w.Network.SetFaults(sim.Faults{}) })
}

// wantOutcomes checks that the checks in others have the outcomes given there, and that all the rest pass.
func (w *world) wantOutcomes(r *run, others map[string]string) {
	w.t.Helper()
	got := map[string]string{}
	for _, cell := range decode[matrix](r).Cells {
		if cell.Outcome != "pass" {
			got[cell.Check] = cell.Outcome
		}
	}
	equal(w, "checks that did not pass", got, others)
}

var (
	withoutLoopbackDSR = []string{`"loopbackDSR"`, `"unknown"`}
	// flanneld's --ip-masq has win-overlay add a policy of its own.
	withoutOutboundNAT = []string{`"OutBoundNAT"`, `"Unknown"`, `"apiVersion"`, `"ipMasq": false, "apiVersion"`}
)

func TestVerifyBeyondThePodNetwork(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.dormer(0, applyUnprobed)
	w.settle()

	for _, path := range []struct {
		check, cause string
		cniFile      []string
		faults       sim.Faults
	}{
		{check: "windows-to-api-server", cause: "OutBoundNAT", cniFile: withoutOutboundNAT},
		{check: "windows-to-api-service", cause: "--bind-address", faults: sim.Faults{OnlyPodEndpoints: true}},
		{check: "linux-to-windows-node-port", cause: "NodePort range", faults: sim.Faults{NoNodePorts: []corev1.OSName{corev1.Windows}}},
		{check: "windows-to-own-service", cause: "loopbackDSR", cniFile: withoutLoopbackDSR},
		{check: "secret-volume", cause: "ContainerUser", faults: sim.Faults{UsersCannotRead: true}},
		{check: "empty-dir-volume", cause: "ContainerUser", faults: sim.Faults{UsersCannotWrite: true}},
	} {
		w.part("only "+path.check+" is broken", func(w *world) {
			w.withFaults(path.faults)
			if path.cniFile != nil {
				w.editCNIFile(path.cniFile...)
			}
			w.wantOutcomes(w.dormer(1, "verify -o json").says(path.cause), map[string]string{path.check: "fail"})
		})
	}
	w.part("the PowerShell probe fails too", func(w *world) {
		w.withFaults(sim.Faults{
			OnlyPodEndpoints: true, NoNodePorts: []corev1.OSName{corev1.Windows}, UsersCannotRead: true, UsersCannotWrite: true,
		})
		w.editCNIFile(slices.Concat(withoutOutboundNAT, withoutLoopbackDSR)...)
		w.wantOutcomes(w.dormer(1, "verify -o json --probe powershell").says("access is denied"), map[string]string{
			"windows-to-api-server": "fail", "windows-to-api-service": "fail", "linux-to-windows-node-port": "fail",
			"windows-to-own-service": "fail", "secret-volume": "fail", "empty-dir-volume": "fail",
		})
	})
	w.part("the only NAT policy is the one that flanneld asks for", func(w *world) {
		w.editCNIFile(withoutOutboundNAT[:2]...)
		w.dormer(1, "verify").says("OutBoundNAT", "must pass first")
	})
	w.part("paths that are closed to Linux too", func(w *world) {
		w.withFaults(sim.Faults{APIClosedToPods: true, NoNodePorts: []corev1.OSName{corev1.Linux, corev1.Windows}})
		r := w.dormer(2, "verify -o json")
		r.says("blocked for Linux too").failsWith("--allow-partial")
		w.wantOutcomes(r, map[string]string{
			"windows-to-api-server": "not-tried", "windows-to-api-service": "not-tried", "linux-to-windows-node-port": "not-tried",
		})
	})
	w.part("the file skips checks", checkSkippingByTheFile)
	w.part("a NetworkPolicy, and no Linux pod to compare with", func(w *world) {
		w.kubectl(networkPolicies, "create -n default -f -")
		w.withFaults(sim.Faults{APIClosedToPods: true})
		w.dormer(0, "verify -n default --without-linux --allow-partial").says("under the NetworkPolicy default/deny-all", "0 fail")
		w.awaitOutput("get secrets -n default -o name", "")
	})
	w.part("a policy that refuses volumes", func(w *world) {
		w.kubectl(noVolumesPolicy, "create -f -")
		w.kubectl("", "create namespace stateless")
		w.awaitRefusal("stateless", "no volumes here")
		w.dormer(0, "verify -n stateless --allow-partial").says("no volumes here", "15 pass, 0 fail, 6 not tried")
	})
	w.part("apply goes on under a quota and a role that allows no Secret", checkApplyUnderStrictRules)
	w.part("without direct server return, a pod needs no loopback policy and its address is hidden", func(w *world) {
		const proxy = "dormer-kube-proxy-windows"
		script := w.kubectl("", "-n kube-system get configmap -o json "+proxy)
		w.kubectl(strings.Replace(script, "--enable-dsr=true", "--enable-dsr=false", 1), "replace -f -")
		w.kubectl("", "-n kube-system rollout restart daemonset "+proxy)
		w.kubectl("", "-n kube-system rollout status daemonset "+proxy)
		w.editCNIFile(withoutLoopbackDSR...)
		equal(w, "hidden callers before", w.Network.HiddenCallers.Load(), 0)
		w.wantOutcomes(w.dormer(0, "verify -o json"), map[string]string{"secret-volume": "not-tried"})
		equal(w, "some callers are hidden", w.Network.HiddenCallers.Load() > 0, true)
	})
	w.wantNoProbes()
}

// checkSkippingByTheFile breaks two paths, and follows the advice to skip their checks.
func checkSkippingByTheFile(w *world) {
	w.withFaults(sim.Faults{NoNodePorts: []corev1.OSName{corev1.Windows}, UsersCannotRead: true})
	var nodePort, secret atomic.Bool
	watched := w.through(func(reply http.ResponseWriter, r *http.Request, api http.Handler) {
		switch nameOfWrite(r) {
		case "POST secrets":
			secret.Store(true)
		case "POST services":
			// A body that is cut short fails at the API server.
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			nodePort.CompareAndSwap(false, bytes.Contains(body, []byte(corev1.ServiceTypeNodePort)))
		}
		api.ServeHTTP(reply, r)
	})
	created := func() []bool { return []bool{nodePort.Swap(false), secret.Swap(false)} }
	watched.dormer(1, "verify").says("add linux-to-windows-node-port to verify.skip", "add secret-volume to verify.skip")
	equal(w, "a NodePort and a Secret were made", created(), []bool{true, true})

	file := w.read("dormer.yaml")
	w.t.Cleanup(func() { w.write("dormer.yaml", file) })
	w.write("dormer.yaml", file+"\nverify: {skip: [linux-to-windows-node-port, secret-volume]}\n")
	w.wantOutcomes(watched.dormer(0, "verify -o json"), map[string]string{"linux-to-windows-node-port": "skipped", "secret-volume": "skipped"})
	// apply verifies only if it has something to do.
	w.kubectl("", "delete runtimeclass windows-2022")
	watched.dormer(0, "apply --yes").says("19 pass, 0 fail, 0 not tried, 2 skipped", "remove it from verify.skip")
	equal(w, "a NodePort and a Secret were made", created(), []bool{false, false})
	w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
}

// noVolumesPolicy also refuses the plain pod by which a test sees that a policy is in force.
const noVolumesPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: stateless}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - {expression: "!has(object.spec.volumes)", message: There are no volumes here}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stateless}
spec:
  policyName: stateless
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: stateless}}}
`

// checkApplyUnderStrictRules leaves dormer:verify as it was in the release before the check secret-volume.
func checkApplyUnderStrictRules(w *world) {
	roles := w.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(w.t.Context(), "dormer:verify", metav1.GetOptions{})
	w.must(err)
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "secrets") })
	_, err = roles.Update(w.t.Context(), role, metav1.UpdateOptions{})
	w.must(err)
	w.kubectl("", "create namespace rationed")
	w.kubectl("", "create quota share -n rationed --hard=services=2,services.nodeports=0")
	w.awaitOutput("-n rationed get quota share -o jsonpath={.status.used.services}", "0")
	w.kubectl("", "delete runtimeclass windows-2022")

	operator := w.as(controlplane.Operator)
	w.t.Log(operator.dormer(0, "apply --yes -n rationed").
		says("18 pass, 0 fail, 3 not tried", "services.nodeports=0", "deploy/roles.yaml", "from being tried"))
	operator.dormer(0, "verify -n rationed").says("18 pass, 0 fail, 3 not tried")
	w.writesNothing(func() { operator.dormer(0, "apply --yes -n rationed") })
}
