package journey

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// state is everything that persists in the cluster and on the hosts, by name.
type state map[string]string

var persistentKinds = []string{
	"/api/v1/namespaces", "/api/v1/nodes", "/api/v1/configmaps",
	"/api/v1/secrets", "/api/v1/services", "/api/v1/serviceaccounts", "/api/v1/pods",
	"/apis/apps/v1/daemonsets", "/apis/apps/v1/deployments", "/apis/node.k8s.io/v1/runtimeclasses",
	"/apis/rbac.authorization.k8s.io/v1/clusterroles", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
}

type object struct {
	Metadata                                metav1.ObjectMeta
	Spec, Data, Rules, Subjects, Scheduling json.RawMessage `json:",omitempty"`
}

// state leaves out what controllers create, Helm's history, and objects that are being deleted.
func (w *world) state() state {
	w.t.Helper()
	now, leaving := w.machines(), map[string]bool{}
	for _, path := range persistentKinds {
		data, err := w.Client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(w.t.Context())
		w.must(err)
		var list struct{ Items []object }
		w.must(json.Unmarshal(data, &list))
		for _, item := range list.Items {
			meta := item.Metadata
			if meta.DeletionTimestamp != nil {
				leaving[meta.Name] = true
			} else if !leaving[meta.Namespace] && len(meta.OwnerReferences) == 0 && meta.Labels["owner"] != "helm" {
				now[fmt.Sprintf("%s %s/%s", path, meta.Namespace, meta.Name)] = w.describe(item)
			}
		}
	}
	return now
}

// machines is the part of the state that lies outside the API.
func (w *world) machines() state {
	now := state{}
	for _, kubelet := range w.Linux {
		now["tunnel of "+kubelet.Node.Name] = fmt.Sprint(kubelet.Machine.Tunnel())
	}
	for _, host := range w.Hosts {
		s := host.State()
		// A script whose dormer was killed stays in the home folder. It contains no secret.
		files := slices.DeleteFunc(host.Files(), func(file string) bool {
			return strings.HasSuffix(file, "/node.ps1") || strings.HasPrefix(file, "var/lib/cni/")
		})
		now["host "+s.Name] = fmt.Sprintf("%+v\n%+v\n%d networks\n%s", s.Services, s.Rules, len(s.Networks), strings.Join(files, "\n"))
	}
	return now
}

func (w *world) describe(item object) string {
	meta := item.Metadata
	delete(meta.Annotations, "deprecated.daemonset.template.generation")
	item.Metadata = metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations}
	if meta.Labels[corev1.LabelOSStable] == "windows" {
		// A node gets a new podCIDR each time that it joins.
		var spec corev1.NodeSpec
		w.must(json.Unmarshal(item.Spec, &spec))
		// The node controller removes its own taint after an unpredictable delay.
		spec.Taints = slices.DeleteFunc(spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
		item.Spec = fmt.Appendf(nil, "%q", fmt.Sprint(spec.Taints, spec.Unschedulable))
	}
	text, err := json.MarshalIndent(item, "", " ")
	w.must(err)
	managed := slices.ContainsFunc(meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "dormer" })
	return fmt.Sprintf("%s\nmanaged by dormer: %t", text, managed)
}

// steadyState is the state once the controllers have caught up with the tokens.
func (w *world) steadyState() (now state) {
	w.t.Helper()
	w.eventually(func() string {
		now = w.state()
		tokens := 0
		for name := range now {
			tokens += strings.Count(name, "/bootstrap-token-")
		}
		if strings.Count(now["/api/v1/configmaps kube-public/cluster-info"], "jws-kubeconfig-") != tokens {
			return "cluster-info is not signed for exactly the tokens that exist"
		}
		return ""
	})
	return now
}

func (w *world) wantState(want state, when string) {
	w.t.Helper()
	w.eventually(func() string {
		if diff := cmp.Diff(want, w.state()); diff != "" {
			return when + " (-want +got):\n" + diff
		}
		return ""
	})
}

func equal[T any](w *world, what string, got, want T) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
