package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

const (
	v1beta1, v1beta2 = "v1beta1", "v1beta2"

	clusterNameLabel    = "cluster.x-k8s.io/cluster-name"
	deploymentNameLabel = "cluster.x-k8s.io/deployment-name"
	// clusterLabel names the Cluster for which dormer created an object on the management cluster.
	clusterLabel = "dormer.dev/cluster"
)

// kinds lists the kinds of a management cluster, in the versions that it serves. A kind that it does not serve has no APIVersion.
type kinds struct {
	clusters, classes, deployments, machines cluster.Kind
	bootstraps, controlPlanes                cluster.Kind
	azureClusters, identities, vms           cluster.Kind
	resourceSets, charts                     cluster.Kind
}

// discover picks a version for each API group separately, because the providers release new versions at different times.
func discover(ctx context.Context, client *cluster.Client) (kinds, error) {
	groups, err := client.Discovery().WithLegacyWithContext(ctx).ServerGroupsWithContext(ctx)
	if err != nil {
		return kinds{}, fmt.Errorf("cannot reach the management cluster at %s: %w", client.Config.Host, err)
	}
	served := metav1.ExtractGroupVersions(groups)
	kind := func(prefix, name, resource string, versions ...string) cluster.Kind {
		found := cluster.Kind{Kind: name, Resource: resource}
		for _, version := range versions {
			if apiVersion := prefix + "cluster.x-k8s.io/" + version; slices.Contains(served, apiVersion) {
				found.APIVersion = cmp.Or(found.APIVersion, apiVersion)
			}
		}
		return found
	}
	return kinds{
		clusters:      kind("", "Cluster", "clusters", v1beta2, v1beta1),
		classes:       kind("", "ClusterClass", "clusterclasses", v1beta2, v1beta1),
		deployments:   kind("", "MachineDeployment", "machinedeployments", v1beta2, v1beta1),
		machines:      kind("", "Machine", "machines", v1beta2, v1beta1),
		bootstraps:    kind("bootstrap.", "KubeadmConfigTemplate", "kubeadmconfigtemplates", v1beta2, v1beta1),
		controlPlanes: kind("controlplane.", "KubeadmControlPlane", "kubeadmcontrolplanes", v1beta2, v1beta1),
		// Other providers serve v1beta2 in this API group, but the Azure provider does not.
		azureClusters: kind("infrastructure.", "AzureCluster", "azureclusters", v1beta1),
		identities:    kind("infrastructure.", "AzureClusterIdentity", "azureclusteridentities", v1beta1),
		vms:           kind("infrastructure.", "AzureMachineTemplate", "azuremachinetemplates", v1beta1),
		resourceSets:  kind("addons.", "ClusterResourceSet", "clusterresourcesets", v1beta2, v1beta1),
		charts:        kind("addons.", "HelmChartProxy", "helmchartproxies", "v1alpha1"),
	}, nil
}

func isV1beta1(kind cluster.Kind) bool { return strings.HasSuffix(kind.APIVersion, "/"+v1beta1) }

// reference points from one object to another in its namespace.
type reference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	APIGroup   string `json:"apiGroup,omitempty"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// referenceTo returns a reference in the format that the API version of the kind from expects.
func referenceTo(from cluster.Kind, to cluster.Ref) reference {
	if isV1beta1(from) {
		return reference{APIVersion: to.Type.APIVersion, Kind: to.Type.Kind, Name: to.Name}
	}
	return reference{APIGroup: to.Type.Group(), Kind: to.Type.Kind, Name: to.Name}
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// extraArgs encodes flags as the kind expects them: as a map in v1beta1, and as a list in v1beta2.
func extraArgs(kind cluster.Kind, list ...argument) json.RawMessage {
	if !isV1beta1(kind) {
		return cluster.JSON(list)
	}
	byName := map[string]string{}
	for _, a := range list {
		byName[a.Name] = a.Value
	}
	return cluster.JSON(byName)
}

// resource is an object that dormer writes.
type resource[Spec any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// templateSpec is the spec of a template that dormer writes.
type templateSpec[Spec any] struct {
	Template struct {
		Spec Spec `json:"spec"`
	} `json:"template"`
}

func asTemplate[Spec any](spec Spec) (t templateSpec[Spec]) {
	t.Template.Spec = spec
	return t
}

func own[Spec any](kind cluster.Kind, meta metav1.ObjectMeta, spec Spec) *cluster.Object {
	return cluster.Own(kind, &resource[Spec]{meta, spec})
}
