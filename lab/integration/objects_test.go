package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// This file reads and writes objects as other people do, without any of dormer's code.

// installer is the field manager of the fixtures. dormer treats it as a person, and not as a tool that owns fields.
const installer = "kubectl-create"

// kind says where the API server serves a kind of object, and where etcd stores it.
type kind struct {
	name, api, resource string
	// folder is the name in etcd, where that is not the resource.
	folder string
}

var kinds = []kind{
	{"ConfigMap", "/api/v1", "configmaps", ""},
	{"Namespace", "/api/v1", "namespaces", ""},
	{"Node", "/api/v1", "nodes", "minions"},
	{"Pod", "/api/v1", "pods", ""},
	{"Secret", "/api/v1", "secrets", ""},
	{"Service", "/api/v1", "services", "services/specs"},
	{"ServiceAccount", "/api/v1", "serviceaccounts", ""},
	{"DaemonSet", "/apis/apps/v1", "daemonsets", ""},
	{"Deployment", "/apis/apps/v1", "deployments", ""},
	{"Lease", "/apis/coordination.k8s.io/v1", "leases", ""},
	{"RuntimeClass", "/apis/node.k8s.io/v1", "runtimeclasses", ""},
	{"ClusterRole", "/apis/rbac.authorization.k8s.io/v1", "clusterroles", ""},
	{"ClusterRoleBinding", "/apis/rbac.authorization.k8s.io/v1", "clusterrolebindings", ""},
	{"RoleBinding", "/apis/rbac.authorization.k8s.io/v1", "rolebindings", ""},
	{"ValidatingAdmissionPolicy", "/apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicies", ""},
	{"ValidatingAdmissionPolicyBinding", "/apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings", ""},
	{"Installation", "/apis/operator.tigera.io/v1", "installations", "operator.tigera.io/installations"},
	{"IPAMConfig", "/apis/crd.projectcalico.org/v1", "ipamconfigs", "crd.projectcalico.org/ipamconfigs"},
	{"IPPool", "/apis/crd.projectcalico.org/v1", "ippools", "crd.projectcalico.org/ippools"},
}

// urlOf takes a name such as "ConfigMap kube-system/dormer-ledger" or "Node linux-1".
func urlOf(object string) string {
	kindName, key, _ := strings.Cut(object, " ")
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == kindName })]
	namespace, name, namespaced := strings.Cut(key, "/")
	if !namespaced {
		return path.Join(k.api, k.resource, key)
	}
	return path.Join(k.api, "namespaces", namespace, k.resource, name)
}

func request(verb, url string) *rest.Request {
	return server.Client.Discovery().RESTClient().Verb(verb).AbsPath(url).SetHeader("Accept", "application/json")
}

// get returns nil for an object that does not exist.
func get[T any](ctx context.Context, object string) (*T, error) {
	data, err := request("GET", urlOf(object)).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", object, err)
	}
	typed := new(T)
	return typed, json.Unmarshal(data, typed)
}

func mustGet[T any](t *testing.T, object string) *T {
	t.Helper()
	typed, err := get[T](t.Context(), object)
	must(t, err)
	return typed
}

func exists(t *testing.T, object string) bool {
	t.Helper()
	return mustGet[struct{}](t, object) != nil
}

// patchAt sends a merge patch that is written as YAML.
func patchAt(ctx context.Context, url, manager, text string) error {
	body, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return err
	}
	return request("PATCH", url).SetHeader("Content-Type", string(types.MergePatchType)).Param("fieldManager", manager).
		Body(body).Do(ctx).Error()
}

func patch(ctx context.Context, object, text string) error {
	return patchAt(ctx, urlOf(object), installer, text)
}

func patchStatus(ctx context.Context, object, status string) error {
	return patchAt(ctx, urlOf(object)+"/status", installer, "status: "+status)
}

func deleteObject(ctx context.Context, object string) error {
	return request("DELETE", urlOf(object)).Do(ctx).Error()
}

func createFrom(ctx context.Context, file string) error {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		return err
	}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		if err := create(ctx, document); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// create takes one object as YAML, and also stores its status.
func create(ctx context.Context, text string) error {
	body, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return err
	}
	var head struct {
		Kind     string
		Metadata metav1.ObjectMeta
		Status   json.RawMessage
	}
	if err := json.Unmarshal(body, &head); err != nil {
		return err
	}
	object := head.Kind + " " + path.Join(head.Metadata.Namespace, head.Metadata.Name)
	err = request("POST", path.Dir(urlOf(object))).SetHeader("Content-Type", "application/json").Param("fieldManager", installer).
		Body(body).Do(ctx).Error()
	switch {
	case err != nil:
		return fmt.Errorf("creating %s: %w", object, err)
	case head.Kind == "Node":
		// Admission gives a new node the taint not-ready, which the node controller would remove.
		return patch(ctx, object, "spec: {taints: null}")
	case head.Status != nil:
		return patchStatus(ctx, object, string(head.Status))
	}
	return nil
}
