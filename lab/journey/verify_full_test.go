//go:build full

package journey

import (
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
)

const restrictedNamespace = `apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: guest, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: User, name: guest}]
`

func TestVerifyWithLimitedPermissionsAndInterruptions(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.dormer(0, applyUnprobed)
	writes, err := w.Writes()
	w.must(err)
	equal(w, "pods made under --no-verify", slices.ContainsFunc(writes,
		func(write string) bool { return strings.HasPrefix(write, "create") && strings.Contains(write, "/pods") }), false)
	w.home = t.TempDir()

	w.part("one restricted namespace and no file", func(w *world) {
		w.kubectl(restrictedNamespace, "create -f -")
		guest := w.as(controlplane.Guest)
		w.writesNothing(func() { guest.dormer(2, "verify -n team").failsWith("list nodes") })
		w.kubectl("", "create clusterrole nodes --verb=list --resource=nodes")
		w.kubectl("", "create clusterrolebinding nodes --clusterrole=nodes --user=guest")
		guest.dormer(0, "verify -n team --cluster-domain "+controlplane.Domain).says("20 pass, 0 fail, 1 not tried", "EndpointSlices")
		w.wantNoProbes()
	})
	w.part("a pull that outlasts the time-out", func(w *world) {
		const pulling = "to be pulled on win-1"
		release := w.Registry.BlockPulls()
		var looks atomic.Int32
		w.watchingProbes(0, "verify --image registry.example.com/slow/agnhost:1", func(r *clockedRun, _ string) {
			if !strings.Contains(r.stderr.String(), pulling) {
				return
			}
			// A wait that did not allow for the pull would give up after the second poll.
			switch looks.Add(1) {
			case 1:
				r.step(pastTimeout)
			case 3:
				release()
			}
		}).says(pulling, "All 21 checks pass")
	})
	w.part("Ctrl-C", func(w *world) {
		w.wantNoProbes()
		w.Registry.BlockPulls()
		r := w.begin("verify --image registry.example.com/slower/agnhost:1")
		w.awaitOutputPhrase(r, "to be pulled")
		pods, err := w.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "dormer.dev/probe"})
		w.must(err)
		equal(w, "probe servers", len(pods.Items), 2)
		for _, pod := range pods.Items {
			own := slices.IndexFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "dormer" })
			set := string(pod.ManagedFields[own].FieldsV1.GetRawBytes())
			equal(w, "placed by selector, not by nodeName", strings.Contains(set, "f:nodeSelector") && !strings.Contains(set, "f:nodeName"), true)
		}
		w.must(r.cmd.Process.Signal(syscall.SIGINT))
		r.ends(2).failsWith("interrupted")
		w.wantNoProbes()
	})
}
