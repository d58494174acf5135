// Package crds installs CustomResourceDefinitions in the lab's API server. They have their upstream
// schemas if inputs.CRDs has them, as SET/GROUP_PLURAL.yaml.gz, and no schema otherwise.
package crds

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/inputs"
	"dormer.dev/dormer/lab/tools"
)

// CRD is one kind. Without a Converter, it is served in one version.
type CRD struct {
	// Set is the upstream release's folder, such as calico-v3.32.1. Without one, the kind never has a schema.
	Set                          string
	Group, Version, Kind, Plural string
	// Namespaced and Status, the subresource, are for a kind without a schema. Upstream's file says both itself.
	Namespaced, Status bool
	// Optional is for a kind that the set may lack. It then has no schema.
	Optional bool
	Labels   map[string]string
	// File is the path of a YAML definition, which is used instead of Set.
	File string
	// Converter is the conversion webhook, with which all versions of the File are served.
	Converter *registrationv1.WebhookClientConfig
}

// Install creates the CRDs, and returns once discovery lists them all.
func Install(ctx context.Context, client kubernetes.Interface, crds ...CRD) error {
	folder, err := inputs.CRDs.Folder()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		definition, err := crd.definition(folder)
		if err != nil {
			return err
		}
		body, err := json.Marshal(definition)
		if err != nil {
			return err
		}
		err = client.Discovery().RESTClient().Post().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").
			SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
		if err != nil {
			return fmt.Errorf("creating the CRD of %s: %w", crd.Kind, err)
		}
	}
	for _, crd := range crds {
		if err := tools.Until(ctx, func() bool {
			served, err := client.Discovery().ServerResourcesForGroupVersion(crd.Group + "/" + crd.Version)
			return err == nil && slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Plural })
		}); err != nil {
			return fmt.Errorf("waiting for %s to be served: %w", crd.Kind, err)
		}
	}
	return nil
}

type definition struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       struct {
		Group      string     `json:"group"`
		Names      names      `json:"names"`
		Scope      string     `json:"scope"`
		Versions   []version  `json:"versions"`
		Conversion conversion `json:"conversion,omitzero"`
	} `json:"spec"`
}

type conversion struct {
	Strategy string `json:"strategy"`
	Webhook  struct {
		ClientConfig *registrationv1.WebhookClientConfig `json:"clientConfig"`
		Versions     []string                            `json:"conversionReviewVersions"`
	} `json:"webhook"`
}

type names struct {
	Kind       string   `json:"kind"`
	Plural     string   `json:"plural"`
	ShortNames []string `json:"shortNames,omitempty"`
}

type version struct {
	Name         string          `json:"name"`
	Served       bool            `json:"served"`
	Storage      bool            `json:"storage"`
	Schema       json.RawMessage `json:"schema"`
	Subresources json.RawMessage `json:"subresources,omitempty"`
	Deprecated   bool            `json:"deprecated,omitempty"`
}

func (c CRD) definition(folder string) (d definition, err error) {
	d = c.schemaless()
	if c.File != "" {
		d, err = c.fromFile()
	} else if c.Set != "" && folder != "" {
		d, err = c.upstream(folder)
	}
	if c.Optional && errors.Is(err, os.ErrNotExist) {
		d = c.schemaless()
	} else if err != nil {
		return d, fmt.Errorf("reading the upstream CRD of %s in %s: %w", c.Kind, folder, err)
	}
	d.APIVersion, d.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
	d.Metadata = metav1.ObjectMeta{Name: c.Plural + "." + c.Group, Labels: c.Labels}
	if strings.HasSuffix(c.Group, ".k8s.io") {
		// The API server requires this annotation on a CRD in a Kubernetes API group.
		d.Metadata.Annotations = map[string]string{"api-approved.kubernetes.io": "unapproved, a stand-in"}
	}
	if c.Converter == nil {
		d.Spec.Versions[0].Served, d.Spec.Versions[0].Storage = true, true
	}
	return d, nil
}

func (c CRD) fromFile() (d definition, err error) {
	text, err := os.ReadFile(c.File)
	err = errors.Join(err, yaml.Unmarshal(text, &d))
	if c.Converter != nil {
		d.Spec.Conversion.Strategy = "Webhook"
		d.Spec.Conversion.Webhook.ClientConfig = c.Converter
		d.Spec.Conversion.Webhook.Versions = []string{"v1"}
		return d, err
	}
	d.Spec.Versions = slices.DeleteFunc(d.Spec.Versions, func(v version) bool { return v.Name != c.Version })
	if err == nil && len(d.Spec.Versions) == 0 {
		err = fmt.Errorf("%s does not serve %s", c.File, c.Version)
	}
	return d, err
}

func (c CRD) schemaless() (d definition) {
	only := version{
		Name: c.Version, Schema: json.RawMessage(`{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}`),
	}
	if c.Status {
		only.Subresources = json.RawMessage(`{"status":{}}`)
	}
	d.Spec.Group = c.Group
	d.Spec.Names = names{Kind: c.Kind, Plural: c.Plural}
	d.Spec.Scope = "Cluster"
	d.Spec.Versions = []version{only}
	if c.Namespaced {
		d.Spec.Scope = "Namespaced"
	}
	return d
}

// sameSpec names the file to read in place of one that the folder lacks.
// Calico generates the spec of a kind from one Go type, for its storage group and for its public group.
var sameSpec = map[string]string{
	"calico-v3.32.1/crd.projectcalico.org_tiers":                 "calico-api-v3.32.1/projectcalico.org_tiers",
	"calico-v3.32.1/crd.projectcalico.org_globalnetworkpolicies": "calico-api-v3.32.1/projectcalico.org_globalnetworkpolicies",
}

func (c CRD) upstream(folder string) (d definition, err error) {
	name, wanted := c.Set+"/"+c.Group+"_"+c.Plural, c.Version
	file, err := os.Open(filepath.Join(folder, name+".yaml.gz"))
	if errors.Is(err, os.ErrNotExist) && sameSpec[name] != "" {
		wanted = "v3"
		file, err = os.Open(filepath.Join(folder, sameSpec[name]+".yaml.gz"))
	}
	if err != nil {
		return d, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return d, err
	}
	text, err := io.ReadAll(unzipped)
	if err := errors.Join(err, yaml.Unmarshal(text, &d)); err != nil {
		return d, err
	}
	var served []string
	for _, v := range d.Spec.Versions {
		if v.Served && v.Name == wanted {
			d.Spec.Group = c.Group
			v.Name = c.Version
			d.Spec.Versions = []version{v}
			return d, nil
		}
		if v.Served {
			served = append(served, v.Name)
		}
	}
	return d, fmt.Errorf("it serves %s, and not %s", strings.Join(served, " and "), wanted)
}
