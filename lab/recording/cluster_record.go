package recording

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

var (
	// unrecorded kinds are bulky or short-lived, and no plan depends on them.
	unrecorded = []string{
		"APIService", "CertificateSigningRequest", "ComponentStatus", "ControllerRevision", "CustomResourceDefinition", "Endpoints",
		"EndpointSlice", "Event", "FlowSchema", "IPAddress", "PriorityClass", "PriorityLevelConfiguration", "ReplicaSet", "ServiceCIDR",
	}
	// Of these kinds, only dormer's own objects are recorded.
	ownOnly = []string{"ClusterRole", "ClusterRoleBinding", "Lease", "Role", "RoleBinding", "ServiceAccount"}
)

// RecordCluster reads the cluster that gets the Windows nodes.
func (s State) RecordCluster(ctx context.Context, config *rest.Config) error {
	return s.recordCluster(ctx, clusterPart, config)
}

// RecordManagement reads a Cluster API management cluster that is not the cluster itself.
func (s State) RecordManagement(ctx context.Context, config *rest.Config) error {
	return s.recordCluster(ctx, managementPart, config)
}

func (s State) recordCluster(ctx context.Context, part string, config *rest.Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return err
	}
	groups, err := client.ServerPreferredResources()
	if err != nil {
		return err
	}
	server := apiServer{Version: version.GitVersion}
	var all objects
	for _, group := range groups {
		server.GroupVersions = append(server.GroupVersions, group.GroupVersion)
		listed, err := listGroup(ctx, dynamic.NewForConfigOrDie(config), group)
		if err != nil {
			return err
		}
		all = append(all, listed...)
	}
	slices.Sort(server.GroupVersions)
	all, err = stable(part, append(all, server.object()))
	s[part] = all
	return err
}

func listGroup(ctx context.Context, client dynamic.Interface, group *metav1.APIResourceList) (objects, error) {
	groupVersion, err := schema.ParseGroupVersion(group.GroupVersion)
	if err != nil {
		return nil, err
	}
	var all objects
	for _, resource := range group.APIResources {
		if !slices.Contains(resource.Verbs, "list") || slices.Contains(unrecorded, resource.Kind) {
			continue
		}
		var options metav1.ListOptions
		if slices.Contains(ownOnly, resource.Kind) {
			options.LabelSelector = "app.kubernetes.io/managed-by=dormer"
		}
		list, err := client.Resource(groupVersion.WithResource(resource.Name)).List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.Name, err)
		}
		for _, item := range list.Items {
			if o := (object{Unstructured: item}); !isNoise(o) {
				all = append(all, trimmed(o))
			}
		}
	}
	return all, nil
}

func isNoise(o object) bool {
	switch name := o.GetName(); o.GetKind() {
	case "ConfigMap":
		return name == "kube-root-ca.crt" && o.GetNamespace() != metav1.NamespaceSystem || strings.Contains(name, "apiserver")
	case "Secret":
		return strings.HasPrefix(name, "bootstrap-token-") || strings.HasPrefix(name, "sh.helm.release.")
	}
	return false
}

// trimmed removes credentials, and the fields that would only make a recording longer.
func trimmed(o object) object {
	o.SetResourceVersion("")
	managers := slices.DeleteFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
	if o.GetKind() == "Pod" || o.GetKind() == "Namespace" || len(managers) == 0 {
		managers = nil
	}
	o.SetManagedFields(managers)
	if o.GetKind() == "Secret" {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations")
		return o.without("data")
	}
	return o
}

// stable replaces UIDs and pod names, which are random, so that fixtures still apply after a new recording.
func stable(part string, all objects) (objects, error) {
	var pairs []string
	taken := map[string]int{}
	for _, o := range all {
		identity := o.String()
		if o.GetKind() == "Pod" && o.GetGenerateName() != "" {
			name := o.GetGenerateName() + cmp.Or(o.text("spec.nodeName"), "pending")
			taken[name]++
			if taken[name] > 1 {
				name += fmt.Sprint("-", taken[name])
			}
			pairs = append(pairs, o.GetName(), name)
			identity = name
		}
		if uid := string(o.GetUID()); uid != "" {
			pairs = append(pairs, uid, uuid.NewSHA1(uuid.Nil, []byte(part+identity)).String())
		}
	}
	replacer := strings.NewReplacer(pairs...)
	for i, o := range all {
		renamed, err := parseObject([]byte(replacer.Replace(string(o.json()))))
		if err != nil {
			return nil, err
		}
		all[i] = renamed
	}
	return all.sorted(), nil
}

// sorted puts the objects of each kind in the order in which an API server lists them.
func (all objects) sorted() objects {
	return slices.SortedFunc(slices.Values(all), func(a, b object) int { return strings.Compare(a.String(), b.String()) })
}
