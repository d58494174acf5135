package journey

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// beforeResource is the API group and the namespace in a request's path.
var beforeResource = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+/(namespaces/[^/]+/)?`)

const ledgerWrite = "PUT configmaps/dormer-ledger"

// The writes of the main job, on kubeadm with Flannel, a DaemonSet named agent and the host win-1.
var (
	clusterWrites = []string{
		"POST leases", "POST configmaps", ledgerWrite, "PATCH daemonsets/agent", "PATCH runtimeclasses/windows-2022",
		"PATCH configmaps/kube-flannel-cfg", "DELETE pods/kube-flannel-ds",
		"PATCH configmaps/dormer-flannel-windows", "PATCH daemonsets/dormer-flannel-windows",
		"PATCH configmaps/dormer-kube-proxy-windows", "PATCH daemonsets/dormer-kube-proxy-windows",
	}
	hostWrites  = []string{ledgerWrite, "POST secrets", "DELETE secrets", "PUT nodes/win-1"}
	probeWrites = []string{
		"POST namespaces", "POST services", "POST pods", "DELETE pods/dormer-", "DELETE services/dormer-", "DELETE namespaces/dormer-verify-",
	}
	clusterRemovals = []string{
		ledgerWrite, "PATCH daemonsets/agent", "DELETE runtimeclasses/windows-2022",
		"PATCH configmaps/kube-flannel-cfg", "DELETE pods/kube-flannel-ds",
		"DELETE configmaps/dormer-flannel-windows", "DELETE daemonsets/dormer-flannel-windows",
		"DELETE configmaps/dormer-kube-proxy-windows", "DELETE daemonsets/dormer-kube-proxy-windows",
		"DELETE configmaps/dormer-ledger",
	}
	hostRemovals = []string{"PUT nodes/win-1", "DELETE nodes/win-1"}
)

// nameOfWrite gives, for example, "PATCH daemonsets/agent" or "POST pods".
func nameOfWrite(r *http.Request) string {
	return r.Method + " " + beforeResource.ReplaceAllString(r.URL.Path, "")
}

// wantWrites fails unless each wanted name is a prefix of the name of one of the writes.
// How many writes a run makes depends on retries and on controllers, so tests name those that matter.
func (w *world) wantWrites(what string, writes []string, want ...string) {
	w.t.Helper()
	w.t.Logf("%s, %d writes: %s", what, len(writes), strings.Join(writes, ", "))
	for _, name := range want {
		if !hasWrite(writes, name) {
			w.t.Errorf("%s: %q is not among the writes", what, name)
		}
	}
}

func hasWrite(writes []string, name string) bool {
	return slices.ContainsFunc(writes, func(write string) bool { return strings.HasPrefix(write, name) })
}
