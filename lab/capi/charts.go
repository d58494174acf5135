package capi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tigera"
)

// reconcileCharts simulates the Helm add-on provider, for the two charts that the lab has stand-ins for.
func (r *round) reconcileCharts(ctx context.Context) error {
	all, err := list[chartSpec](ctx, r.api, charts)
	for _, chart := range all {
		selector, invalid := metav1.LabelSelectorAsSelector(&chart.Spec.ClusterSelector)
		if invalid == nil && selector.Matches(labels.Set(r.cluster.Labels)) {
			invalid = r.once("chart"+chart.Name, "installed", func() error { return r.install(ctx, chart.Spec) })
		}
		err = errors.Join(err, invalid)
	}
	return err
}

func (r *round) install(ctx context.Context, chart chartSpec) error {
	var cluster unstructured.Unstructured
	var values strings.Builder
	data, err := r.api.request("GET", clusters, r.cluster.Name).DoRaw(ctx)
	parsed, invalid := template.New("values").Option("missingkey=error").Parse(chart.ValuesTemplate)
	if err := errors.Join(err, invalid, cluster.UnmarshalJSON(data)); err != nil {
		return err
	}
	if err := parsed.Execute(&values, map[string]map[string]any{"Cluster": cluster.Object}); err != nil {
		return err
	}
	release, err := version.ParseSemantic(chart.Version)
	switch {
	case err != nil:
		return err
	case chart.ChartName == "tigera-operator" && release.Minor() >= 32:
		return errors.New(`no matches for kind "Installation": from 3.32 the chart holds no CRDs`)
	case chart.ChartName == "tigera-operator" && chart.Namespace == tigera.Namespace:
		return r.site.Tigera.Install(ctx, tigera.Options{Values: values.String(), ByHelm: true})
	case chart.ChartName == "cloud-provider-azure":
		var given struct {
			Infra                  struct{ ClusterName string }
			CloudControllerManager struct{ ClusterCIDR string }
		}
		err := yaml.Unmarshal([]byte(values.String()), &given)
		if err != nil || given.Infra.ClusterName != r.cluster.Name || given.CloudControllerManager.ClusterCIDR != controlplane.PodCIDR {
			return errors.Join(err, errors.New("the cloud provider's values lack this cluster's name or pod CIDR"))
		}
		return r.apply(ctx, r.site.ControlPlane, "cloud-provider.yaml")
	}
	return fmt.Errorf("chart %q not found", chart.ChartName)
}
