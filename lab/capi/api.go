package capi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/lab/crds"
)

const (
	coreGroup  = "cluster.x-k8s.io"
	azureGroup = "infrastructure." + coreGroup

	clusterNameLabel    = coreGroup + "/cluster-name"
	deploymentNameLabel = coreGroup + "/deployment-name"
)

type kind struct{ group, name, plural string }

var (
	clusters      = kind{coreGroup, "Cluster", "clusters"}
	classes       = kind{coreGroup, "ClusterClass", "clusterclasses"}
	deployments   = kind{coreGroup, "MachineDeployment", "machinedeployments"}
	machines      = kind{coreGroup, "Machine", "machines"}
	bootstraps    = kind{"bootstrap." + coreGroup, "KubeadmConfigTemplate", "kubeadmconfigtemplates"}
	controlPlanes = kind{"controlplane." + coreGroup, "KubeadmControlPlane", "kubeadmcontrolplanes"}
	resourceSets  = kind{"addons." + coreGroup, "ClusterResourceSet", "clusterresourcesets"}
	charts        = kind{"addons." + coreGroup, "HelmChartProxy", "helmchartproxies"}
	azureClusters = kind{azureGroup, "AzureCluster", "azureclusters"}
	identities    = kind{azureGroup, "AzureClusterIdentity", "azureclusteridentities"}
	vmTemplates   = kind{azureGroup, "AzureMachineTemplate", "azuremachinetemplates"}
	secrets       = kind{"", "Secret", "secrets"}

	// These kinds are served only with Options.Real.
	azureMachines         = kind{azureGroup, "AzureMachine", "azuremachines"}
	azureClusterTemplates = kind{azureGroup, "AzureClusterTemplate", "azureclustertemplates"}
)

// api is a client for the management cluster, in the one namespace that the controllers watch.
type api struct {
	client kubernetes.Interface
	// version is the API version of Cluster API's own groups.
	version string
}

func (a api) isOld() bool { return a.version == "v1beta1" }

func (a api) versionOf(k kind) string {
	switch {
	case k == secrets:
		return "v1"
	case k == charts:
		return "v1alpha1"
	case k.group == azureGroup:
		return "v1beta1"
	}
	return a.version
}

func (a api) apiVersion(k kind) string { return strings.TrimPrefix(k.group+"/"+a.versionOf(k), "/") }

func (a api) install(ctx context.Context) error {
	var all []crds.CRD
	for _, k := range []kind{
		clusters, classes, deployments, machines, bootstraps, controlPlanes, resourceSets, charts, azureClusters, identities, vmTemplates,
	} {
		all = append(all, a.definition(k))
	}
	return crds.Install(ctx, a.client, all...)
}

func (a api) definition(k kind) crds.CRD {
	crd := crds.CRD{
		Set: "cluster-api-v1.14.0", Group: k.group, Version: a.versionOf(k), Kind: k.name, Plural: k.plural, Namespaced: true, Status: true,
	}
	switch {
	case k == classes || k == charts || k == azureMachines || k == azureClusterTemplates:
		crd.Set = ""
	case k.group == azureGroup:
		crd.Set = "cluster-api-provider-azure-v1.26.0"
	case a.isOld():
		crd.Set = "cluster-api-v1.10.10"
	}
	if k.group != coreGroup {
		crd.Labels = contract(crd.Version)
	}
	return crd
}

// contract returns the label with which a provider's CRD declares its Cluster API contract, and the API version that meets it.
func contract(version string) map[string]string {
	return map[string]string{coreGroup + "/" + version: version}
}

func (a api) request(verb string, k kind, name ...string) *rest.Request {
	root := map[bool]string{true: "/api", false: "/apis"}[k.group == ""]
	return a.client.Discovery().RESTClient().Verb(verb).
		AbsPath(append([]string{root, a.apiVersion(k), "namespaces", Namespace, k.plural}, name...)...).
		SetHeader("Accept", "application/json").Param("fieldManager", "manager")
}

// object is an object of any kind.
type object[Spec any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// templated is the spec of a template.
type templated[Spec any] struct{ Template struct{ Spec Spec } }

func list[Spec any](ctx context.Context, a api, k kind) ([]object[Spec], error) {
	var found struct{ Items []object[Spec] }
	data, err := a.request("GET", k).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &found)
	return found.Items, err
}

func get[Spec any](ctx context.Context, a api, k kind, name string) (found object[Spec], err error) {
	data, err := a.request("GET", k, name).DoRaw(ctx)
	if name == "" || apierrors.IsNotFound(err) {
		return found, fmt.Errorf("%s %q not found", k.name, name)
	} else if err != nil {
		return found, err
	}
	err = json.Unmarshal(data, &found)
	return found, err
}

func encode[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// put applies an object. body has its fields other than the metadata, as JSON without the outer braces.
func (a api) put(ctx context.Context, k kind, meta metav1.ObjectMeta, body string) error {
	whole := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": %s, %s}`, a.apiVersion(k), k.name, encode(meta), body)
	return a.request("PATCH", k, meta.Name).SetHeader("Content-Type", string(types.ApplyPatchType)).Param("force", "true").Body([]byte(whole)).
		Do(ctx).Error()
}

func (a api) merge(ctx context.Context, k kind, patch string, name ...string) error {
	return a.request("PATCH", k, name...).SetHeader("Content-Type", string(types.MergePatchType)).Body([]byte(patch)).Do(ctx).Error()
}

func (a api) delete(ctx context.Context, k kind, name string) error {
	if err := a.request("DELETE", k, name).Do(ctx).Error(); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// reference returns an object reference in the form that this version of Cluster API uses.
func (a api) reference(k kind, name string) string {
	if a.isOld() {
		return fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "name": %q}`, a.apiVersion(k), k.name, name)
	}
	return fmt.Sprintf(`{"apiGroup": %q, "kind": %q, "name": %q}`, k.group, k.name, name)
}

// pick returns the argument for this version of Cluster API.
func (a api) pick(v1beta1, v1beta2 string) string {
	if a.isOld() {
		return v1beta1
	}
	return v1beta2
}

// condition returns a status condition as JSON. Its status is False if problem is not nil.
func condition(name string, problem error) string {
	status, reason, message := "True", "Ready", "all is well"
	if problem != nil {
		status = "False"
		reason = "NotReady"
		message = problem.Error()
	}
	return fmt.Sprintf(`{"type": %q, "status": %q, "reason": %q, "message": %s, "lastTransitionTime": "2026-01-01T00:00:00Z"}`,
		name, status, reason, encode(message))
}

// once calls write, unless the last successful write with this key had the same content.
func (c *Cloud) once(key, content string, write func() error) error {
	if c.lastWritten[key] == content {
		return nil
	}
	err := write()
	if err == nil {
		c.lastWritten[key] = content
	}
	return err
}

func (c *Cloud) setStatus(ctx context.Context, k kind, meta metav1.ObjectMeta, status string) error {
	return c.once(k.name+meta.Name+string(meta.UID), status, func() error {
		return c.api.merge(ctx, k, `{"status": {`+status+`}}`, meta.Name, "status")
	})
}

func problemIf(bad bool, message string) error {
	if bad {
		return errors.New(message)
	}
	return nil
}
