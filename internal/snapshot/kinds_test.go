package snapshot

import (
	"encoding/json"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// A bundle is read like any file, so a second pass must change nothing.
func TestSettingsKeepWhatRulesReadAndNoMore(t *testing.T) {
	const (
		plane = "{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: " +
			"KubeadmControlPlane, spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: "
		bootstrap = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, spec: {template: {spec: "
		configMap = "{apiVersion: v1, kind: ConfigMap, "
	)
	for _, object := range []string{
		plane + "{feature-gates: Kept=true, oidc-client-secret: hush}}}}}}",
		plane + "[{name: feature-gates, value: Kept=true}, {name: oidc-client-secret, value: hush}]}}}}}",
		bootstrap + "{files: [{content: hush}], postKubeadmCommands: [nssm hush], joinConfiguration: {nodeRegistration: " +
			"{kubeletExtraArgs: [{name: feature-gates, value: Kept=true}, {name: token, value: hush}]}}}}}}",
		configMap + `data: {net-conf.json: '{"network": "10.244.0.0/16", "backend": {"TYPE": "Kept", "PSK": "hush"}}', other: hush}}`,
		configMap + `metadata: {name: aws-auth, namespace: kube-system}, data: {mapUsers: hush, mapRoles: ` +
			`"[{rolearn: hush, username: ada}, {rolearn: Kept, username: '{{EC2PrivateDNSName}}'}]"}}`,
	} {
		data, err := yaml.YAMLToJSON([]byte(object))
		var kind metav1.TypeMeta
		if err != nil || json.Unmarshal(data, &kind) != nil {
			t.Fatal(object, err)
		}
		kept := func(data []byte) string {
			e, err := Redacted.decode(kindOf(kind.APIVersion, kind.Kind), data)
			if err != nil {
				t.Fatal(object, err)
			}
			return string(e.body())
		}
		once := kept(data)
		if !strings.Contains(once, "Kept") || strings.Contains(once, "hush") {
			t.Errorf("of %s, this is kept: %s", object, once)
		}
		if twice := kept([]byte(once)); twice != once {
			t.Errorf("%s becomes %s", once, twice)
		}
	}
}
