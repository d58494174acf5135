package flannel

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestWhichWebhooksCanBlockFlannelsPods(t *testing.T) {
	const (
		service = "clientConfig: {service: {namespace: a, name: b}}, "
		pods    = `rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]`
	)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelMetadataName: "kube-flannel"}}}
	for text, want := range map[string]bool{
		service + pods: true,
		service + `rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ` +
			`["*"], resources: ["*/*"]}]`: true,
		service + pods + ", namespaceSelector: {matchExpressions: [{key: " +
			"kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}]}": true,
		service + pods + ", namespaceSelector: {matchLabels: " +
			"{istio-injection: enabled}}": false,
		service + pods +
			", objectSelector: {matchLabels: {app: shop}}": false,
		service + pods +
			", failurePolicy: Ignore": false,
		`clientConfig: {url: "https://policies.example.com"}, ` +
			pods: false,
		service + `rules: [{apiGroups: [""], apiVersions: [v1], operations: ` +
			`[CONNECT, CREATE], resources: [pods/exec]}]`: false,
		service + `rules: [{apiGroups: [""], apiVersions: [v1], operations: ` +
			`[UPDATE], resources: [pods]}]`: false,
		service + `rules: [{apiGroups: [cert-manager.io], apiVersions: [v1], operations: ` +
			`[CREATE], resources: ["*/*"]}]`: false,
		service + `rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ` +
			`["*"], resources: ["*"], scope: Cluster}]`: false,
	} {
		var hook admissionv1.ValidatingWebhook
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &hook); err != nil {
			t.Fatal(err)
		}
		if got := blocksPodCreation(hook, namespace, map[string]string{"app": "flannel"}); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
