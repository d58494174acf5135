package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	cniConfigMap = "amazon-vpc-cni"
	eksManager   = "eks"
	// UserValues are the configurationValues that the prebuilt cluster's vpc-cni add-on starts with.
	UserValues = `{"env":{"WARM_ENI_TARGET":"2"},"branchENICooldown":90}`
)

// settings are the values that the chart puts into the ConfigMap.
var settings = []struct{ value, kind, key, unset string }{
	{"enableWindowsIpam", "string", "enable-windows-ipam", "false"},
	{"enableWindowsPrefixDelegation", "string", "enable-windows-prefix-delegation", "false"},
	{"enableNetworkPolicy", "string", "enable-network-policy-controller", "false"},
	{"warmWindowsIPTarget", "integer", "warm-ip-target", "1"},
	{"minimumWindowsIPTarget", "integer", "minimum-ip-target", "3"},
	{"warmWindowsPrefixTarget", "integer", "warm-prefix-target", "0"},
	{"branchENICooldown", "integer", "branch-eni-cooldown", "60"},
}

// schema is the subset of JSON Schema that the add-on needs. An object that lists properties accepts no others.
type schema struct {
	Type       string            `json:"type"`
	Properties map[string]schema `json:"properties,omitempty"`
	Additional *bool             `json:"additionalProperties,omitempty"`
}

func addonSchema() schema {
	env := schema{"object", map[string]schema{}, new(false)}
	for _, name := range []string{
		"WARM_ENI_TARGET", "WARM_IP_TARGET", "MINIMUM_IP_TARGET", "WARM_PREFIX_TARGET",
		"ENABLE_PREFIX_DELEGATION", "ENABLE_POD_ENI", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG",
	} {
		env.Properties[name] = schema{Type: "string"}
	}
	root := schema{"object", map[string]schema{"env": env, "resources": {Type: "object"}, "tolerations": {Type: "array"}}, new(false)}
	for _, setting := range settings {
		root.Properties[setting.value] = schema{Type: setting.kind}
	}
	return root
}

func (s schema) check(path string, value any) error {
	kinds := map[string]string{
		"map[string]interface {}": "object", "[]interface {}": "array", "string": "string", "float64": "integer", "bool": "boolean",
	}
	if kind := cmp.Or(kinds[fmt.Sprintf("%T", value)], "null"); kind != s.Type {
		return fmt.Errorf("%s: %s found, %s expected", path, kind, s.Type)
	}
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		if property, defined := s.Properties[name]; defined {
			if err := property.check(path+"."+name, field); err != nil {
				return err
			}
		} else if s.Properties != nil {
			return fmt.Errorf("%s.%s: is not defined in the schema and the schema does not allow additional properties", path, name)
		}
	}
	return nil
}

func describeAddonConfiguration(r *request) (any, error) {
	if query := r.URL.Query(); query.Get("addonName") != cniAddon || query.Get("addonVersion") != addonVersions[cniAddon] {
		return nil, refuse("ResourceNotFoundException", "Addon or version specified is not supported")
	}
	text, err := json.Marshal(object{
		"$ref": "#/definitions/VpcCni", "$schema": "http://json-schema.org/draft-06/schema#", "definitions": object{"VpcCni": addonSchema()},
	})
	return object{"addonName": cniAddon, "addonVersion": addonVersions[cniAddon], "configurationSchema": string(text)}, err
}

// renderCNIConfig turns the add-on's values, in JSON or YAML, into the data of its ConfigMap.
func renderCNIConfig(text string) (map[string]string, error) {
	given := map[string]any{}
	if err := yaml.Unmarshal([]byte(cmp.Or(text, "{}")), &given); err != nil {
		return nil, invalid("ConfigurationValue provided in request is not supported: Yaml/JSON schema validation failed: %v", err)
	}
	if err := addonSchema().check("$", given); err != nil {
		return nil, invalid("ConfigurationValue provided in request is not supported: Json schema validation failed with error: [%v]", err)
	}
	data := map[string]string{}
	for _, setting := range settings {
		data[setting.key] = fmt.Sprint(cmp.Or[any](given[setting.value], setting.unset))
	}
	return data, nil
}

// installCNI writes the ConfigMap that a cluster starts with.
func (c *Cloud) installCNI() error {
	if c.options.NoAddon || c.options.Empty {
		data, err := renderCNIConfig("")
		return errors.Join(err, c.applyCNI(data, "kubectl", false))
	}
	c.addAddon(&addon{Name: cniAddon, Values: UserValues, Tags: map[string]string{}}, active)
	return c.configureCNI(UserValues, "NONE")
}

func (c *Cloud) configureCNI(values, resolve string) error {
	data, err := renderCNIConfig(values)
	if err != nil {
		return err
	}
	err = c.applyCNI(data, eksManager, resolve == "OVERWRITE")
	if conflict, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsConflict(err) && resolve == "PRESERVE" {
		for _, cause := range conflict.Status().Details.Causes {
			delete(data, strings.TrimPrefix(cause.Field, ".data."))
		}
		err = c.applyCNI(data, eksManager, false)
	}
	return err
}

// applyCNI uses server-side apply, as EKS does, so that the real API server decides what conflicts.
func (c *Cloud) applyCNI(data map[string]string, manager string, force bool) error {
	labels := map[string]string{"k8s-app": "aws-node", "app.kubernetes.io/name": "aws-node", "app.kubernetes.io/instance": "aws-vpc-cni"}
	if manager == eksManager {
		// EKS renders the Helm chart, including this label, but creates no Helm release.
		labels["app.kubernetes.io/managed-by"] = "Helm"
	}
	_, err := c.site.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(c.life,
		applycorev1.ConfigMap(cniConfigMap, metav1.NamespaceSystem).WithLabels(labels).WithData(data),
		metav1.ApplyOptions{FieldManager: manager, Force: force})
	return err
}
