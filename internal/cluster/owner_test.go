package cluster

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhoOwnsAField(t *testing.T) {
	const helm = "annotations: {meta.helm.sh/release-name: r, meta.helm.sh/release-namespace: ns}"
	const applied = "managedFields: [{manager: terraform, operation: Apply, fieldsV1: {'f:data': {'f:key': {}}}}]"
	for object, want := range map[string]string{
		"{data: {key: a}}":                           "",
		"{metadata: {" + helm + "}, data: {key: a}}": "Helm release ns/r",
		"{metadata: {" + helm + "}, data: {}}":       "",
		"{metadata: {" + helm +
			", labels: {helm.toolkit.fluxcd.io/name: h, helm.toolkit.fluxcd.io/namespace: f}}, data: {key: a}}": "Flux HelmRelease f/h",
		"{metadata: {labels: {kustomize.toolkit.fluxcd.io/name: " +
			"k}}, data: {key: a}}": "Flux Kustomization k",
		"{metadata: {annotations: {argocd.argoproj.io/tracking-id: " +
			"'app:/ConfigMap:a/b'}}, data: {key: a}}": "Argo CD application app",
		"{metadata: {labels: {app.kubernetes.io/instance: app}, managedFields: " +
			"[{manager: argocd-controller}]}, data: {key: a}}": "Argo CD application app",
		"{metadata: {labels: {app.kubernetes.io/instance: app}}, data: {key: a}}": "",
		"{metadata: {ownerReferences: [{kind: Agent, name: " +
			"a, controller: true}]}}": "the operator of Agent a",
		"{metadata: {" + applied + "}}": "server-side apply by terraform",
	} {
		data, err := yaml.YAMLToJSON([]byte(object))
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := ParseObject(ConfigMaps, data)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if owner, owned := parsed.FieldOwner([]string{"data", "key"}); owned {
			got = owner.String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}
