package capi

import (
	"cmp"
	"errors"
	"reflect"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
)

// This file has the defaulting and validation of Cluster API's own webhooks.

func requireSemantic(text string) error {
	_, err := version.ParseSemantic(text)
	return problemIf(err != nil, "version must be a valid semantic version")
}

func (a api) admitDeployment(now object[deploymentSpec], old *object[deploymentSpec]) (patch jsonPatch, err error) {
	spec, machine := now.Spec, now.Spec.Template.Spec
	metav1.SetMetaDataLabel(&now.ObjectMeta, clusterNameLabel, spec.ClusterName)
	patch.add("/metadata/labels", encode(now.Labels))
	if spec.Replicas == nil {
		patch.add("/spec/replicas", strconv.Itoa(defaultReplicas(now, old)))
	}
	if machine.Version != "" {
		patch.add("/spec/template/spec/version", encode("v"+strings.TrimPrefix(machine.Version, "v")))
	}
	if len(spec.Selector.MatchLabels)+len(spec.Selector.MatchExpressions) == 0 {
		own := labels.Set{clusterNameLabel: spec.ClusterName, deploymentNameLabel: now.Name}
		spec.Selector.MatchLabels = own
		spec.Template.Metadata.Labels = labels.Merge(spec.Template.Metadata.Labels, own)
		patch.add("/spec/selector", encode(spec.Selector))
		patch.add("/spec/template/metadata", `{"labels": `+encode(spec.Template.Metadata.Labels)+`}`)
	}
	rolling := cmp.Or(spec.Strategy, &strategy{}).RollingUpdate
	if usual := `{"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}`; spec.Rollout != nil {
		rolling = spec.Rollout.Strategy.RollingUpdate
	} else if spec.Strategy == nil {
		patch.add(a.pick("/spec/strategy", "/spec/rollout"), a.pick(usual, `{"strategy": `+usual+`}`))
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	naming := cmp.Or(spec.MachineNaming.Template, spec.MachineNamingStrategy.Template)
	return patch, errors.Join(err, requireSemantic(cmp.Or(machine.Version, "1.0.0")),
		problemIf(len(validation.IsValidLabelValue(now.Name)) > 0, "metadata.name must be a valid label value"),
		problemIf(err == nil && !selector.Matches(labels.Set(spec.Template.Metadata.Labels)),
			"spec.template.metadata.labels must match spec.selector"),
		problemIf(spec.ClusterName != machine.ClusterName, "spec.clusterName and spec.template.spec.clusterName must be set to the same value"),
		problemIf(old != nil && old.Spec.ClusterName != spec.ClusterName, "spec.clusterName is immutable"),
		problemIf(machine.Bootstrap.ConfigRef.Name+machine.Bootstrap.DataSecretName == "",
			"expected either bootstrap.dataSecretName or bootstrap.configRef"),
		problemIf(string(rolling.MaxSurge) == "0" && string(rolling.MaxUnavailable) == "0", "maxSurge and maxUnavailable cannot both be 0"),
		problemIf(naming != "" && !strings.Contains(naming, "{{ .random }}"), "invalid template, {{ .random }} is missing"))
}

// defaultReplicas keeps the number of replicas that the autoscaler has chosen, within its minimum and maximum.
func defaultReplicas(now object[deploymentSpec], old *object[deploymentSpec]) int {
	minSize, minErr := strconv.Atoi(now.Annotations[coreGroup+"/cluster-api-autoscaler-node-group-min-size"])
	maxSize, maxErr := strconv.Atoi(now.Annotations[coreGroup+"/cluster-api-autoscaler-node-group-max-size"])
	switch {
	case minErr != nil || maxErr != nil:
		return 1
	case old == nil || old.Spec.Replicas == nil:
		return minSize
	}
	return min(max(*old.Spec.Replicas, minSize), maxSize)
}

func (b bootstrapSpec) problems() (err error) {
	paths := map[string]bool{}
	for _, file := range b.Files {
		from := file.ContentFrom
		err = errors.Join(err, problemIf(paths[file.Path], "path property must be unique among all files"),
			problemIf(from != nil && file.Content != "", "only one of content or contentFrom may be specified for a single file"),
			problemIf(from != nil && (from.Secret.Name == "" || from.Secret.Key == ""),
				"secret file source must specify non-empty secret name and key"))
		paths[file.Path] = true
	}
	for _, user := range b.Users {
		err = errors.Join(err, problemIf(user.Passwd != "" && user.PasswdFrom != nil,
			"only one of passwd or passwdFrom may be specified for a single user"))
	}
	return err
}

func admitBootstrap(now object[templated[bootstrapSpec]], _ *object[templated[bootstrapSpec]]) (jsonPatch, error) {
	return nil, now.Spec.Template.Spec.problems()
}

// admitControlPlane checks only one of the immutable fields.
func admitControlPlane(now object[controlPlaneSpec], old *object[controlPlaneSpec]) (jsonPatch, error) {
	replicas, kubeadm := *cmp.Or(now.Spec.Replicas, new(1)), now.Spec.KubeadmConfigSpec
	return nil, errors.Join(requireSemantic(now.Spec.Version), kubeadm.problems(),
		problemIf(replicas < 1, "replicas cannot be less than or equal to 0"),
		problemIf(replicas%2 == 0, "replicas cannot be an even number when etcd is stacked"),
		problemIf(old != nil && old.Spec.KubeadmConfigSpec.ClusterConfiguration != kubeadm.ClusterConfiguration,
			"clusterConfiguration.controlPlaneEndpoint cannot be modified"))
}

func (c *Cloud) admitCluster(now object[clusterSpec], _ *object[clusterSpec]) (jsonPatch, error) {
	return nil, problemIf(now.Spec.Topology != nil && !c.options.Topology,
		"spec.topology can be set only if the ClusterTopology feature flag is enabled")
}

func admitResourceSet(now object[resourceSetSpec], old *object[resourceSetSpec]) (patch jsonPatch, err error) {
	now.Spec.Strategy = cmp.Or(now.Spec.Strategy, "ApplyOnce")
	patch.add("/spec/strategy", encode(now.Spec.Strategy))
	return patch, errors.Join(problemIf(len(now.Spec.ClusterSelector.MatchLabels)+len(now.Spec.ClusterSelector.MatchExpressions) == 0,
		"selector must not be empty"),
		problemIf(old != nil && !reflect.DeepEqual(old.Spec, now.Spec), "clusterSelector and strategy are immutable"))
}
