//go:build full

package journey

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
)

// admitter changes the spec of a pod or of a DaemonSet's pods, or gives a reason to refuse it.
type admitter func(request *admissionv1.AdmissionRequest, spec *corev1.PodSpec) (refusal string)

func (admit admitter) answer(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	var pod corev1.Pod
	path := "/spec"
	_ = json.Unmarshal(request.Object.Raw, &pod)
	if request.Kind.Kind == "DaemonSet" {
		var set appsv1.DaemonSet
		_ = json.Unmarshal(request.Object.Raw, &set)
		path, pod.Spec = "/spec/template/spec", set.Spec.Template.Spec
	}
	if refusal := admit(request, &pod.Spec); refusal != "" {
		return &admissionv1.AdmissionResponse{UID: request.UID, Result: &metav1.Status{Message: refusal}}
	}
	spec, _ := json.Marshal(pod.Spec)
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": %s}]`, path, spec)
	return &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
}

// webhook registers a webhook for every new pod and every write of a DaemonSet. It returns a function that sets its behaviour.
func (w *world) webhook() func(admitter) {
	var current atomic.Pointer[admitter]
	set := func(admit admitter) { current.Store(&admit) }
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		review.Response = (&admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true})
		if *current.Load() != nil {
			review.Response = current.Load().answer(review.Request)
		}
		_ = json.NewEncoder(reply).Encode(review)
	}))
	w.t.Cleanup(server.Close)
	authority, err := cert.EncodeCertificates(server.Certificate())
	w.must(err)
	rule := func(group, resource string, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
		return registrationv1.RuleWithOperations{
			Operations: operations, Rule: registrationv1.Rule{
				APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource},
			},
		}
	}
	set(func(request *admissionv1.AdmissionRequest, _ *corev1.PodSpec) string {
		return refusing(request.Name == "plain", "in place")
	})
	_, err = w.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().
		Create(w.t.Context(), &registrationv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: "company"},
			Webhooks: []registrationv1.MutatingWebhook{{
				Name: "company.example.com", AdmissionReviewVersions: []string{"v1"},
				SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
				ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: authority},
				Rules: []registrationv1.RuleWithOperations{
					rule("", "pods", registrationv1.Create), rule("apps", "daemonsets", registrationv1.Create, registrationv1.Update),
				},
			}},
		}, metav1.CreateOptions{})
	w.must(err)
	w.awaitRefusal("default", "in place")
	set(nil)
	return set
}

func refusing(applies bool, reason string) string {
	if applies {
		return reason
	}
	return ""
}

func demandingLimitsIn(namespace string) admitter {
	return func(request *admissionv1.AdmissionRequest, spec *corev1.PodSpec) string {
		return refusing(request.Kind.Kind == "Pod" && request.Namespace == namespace && spec.Containers[0].Resources.Limits == nil,
			"it has no limits")
	}
}

// awaitRefusal waits until the API server refuses a plain pod in the namespace, with the phrase.
func (w *world) awaitRefusal(namespace, phrase string) {
	w.t.Helper()
	plain := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "plain"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
	w.eventually(func() string {
		_, err := w.Client.CoreV1().Pods(namespace).Create(w.t.Context(), plain, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), phrase) {
			return fmt.Sprintf("a plain pod got %v, not %q", err, phrase)
		}
		return ""
	})
}

// Its Service does not exist, so no connection is ever made.
const inClusterWebhook = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policies}
webhooks:
  - name: policies.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: policies, name: engine}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-flannel}}
`

func TestApplyUnderAdmission(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	admit := w.webhook()
	w.addAgent("agent")
	w.settle()
	const flannelPods = "-n kube-flannel get pods -l app=flannel -o name"

	w.part("a pin whose pods would not come back", func(w *world) {
		admit(demandingLimitsIn("kube-system"))
		w.dormer(2, applyAll).failsWith("kube-system/agent were not restarted", "it has no limits")
		w.awaitOutput("-n kube-system get daemonset agent -o jsonpath={.metadata.generation}", "1")
	})
	w.part("Flannel's pods would not come back", func(w *world) {
		admit(demandingLimitsIn("kube-flannel"))
		pods := w.kubectl("", flannelPods)
		w.dormer(2, applyAll).failsWith("kube-flannel-ds were not restarted", "it has no limits")
		equal(w, "Flannel's pods", w.kubectl("", flannelPods), pods)
		equal(w, "the new VNI is configured",
			strings.Contains(w.kubectl("", "-n kube-flannel get configmap kube-flannel-cfg -o jsonpath={.data}"), "4096"), false)
	})
	w.part("a quota that is younger and smaller than Flannel", func(w *world) {
		admit(nil)
		const quota = "-n kube-flannel get quota share -o jsonpath={.status.used.pods}/{.status.hard.pods}"
		w.kubectl("", "create quota share -n kube-flannel --hard=pods=1")
		w.awaitOutput(quota, "2/1")
		w.awaitRefusal("kube-flannel", "limited: pods=1")
		w.dormer(2, applyAll).omits("restarting").failsWith("kube-flannel-ds were not restarted", "limited: pods=1")
		w.kubectl("", `patch quota share -n kube-flannel -p {"spec":{"hard":{"pods":"50"}}}`)
		w.awaitOutput(quota, "2/50")
	})
	w.part("dormer's DaemonSets are changed on their way in", func(w *world) {
		admit(func(request *admissionv1.AdmissionRequest, spec *corev1.PodSpec) string {
			added, c := corev1.EnvVar{Name: "COMPANY", Value: "yes"}, &spec.Containers[0]
			if request.Kind.Kind == "DaemonSet" && strings.HasPrefix(request.Name, "dormer-") && !slices.Contains(c.Env, added) {
				c.Env = append(c.Env, added)
			}
			return ""
		})
		w.dormer(0, applyAll).says("All 21 checks pass", "a webhook changed it")
		const proxy = "-n kube-system daemonset/dormer-kube-proxy-windows"
		w.awaitOutput("get "+proxy+` -o jsonpath={.spec.template.spec.containers[0].env[?(@.name=="COMPANY")].value}`, "yes")
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
		w.kubectl("", "set env "+proxy+" BY_HAND=yes")
		w.dormer(1, "plan --exit-code --skip-hosts").says("BY_HAND")
		w.dormer(0, "apply --yes --no-verify").says("dormer-kube-proxy-windows differs from what dormer wrote")
		w.dormer(0, "plan --exit-code --skip-hosts")
	})
}

const limitsPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: bounded}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: object.spec.containers.all(c, has(c.resources.limits) && 'cpu' in c.resources.limits && 'memory' in c.resources.limits)
      message: Every container needs a CPU and a memory limit
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: bounded}
spec:
  policyName: bounded
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: bounded}}}
`

const networkPolicies = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-all}
spec: {podSelector: {}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-the-shop}
spec: {podSelector: {matchLabels: {app: shop}}}
`

func TestVerifyUnderAdmission(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.dormer(0, applyUnprobed)
	admit := w.webhook()
	changing := func(change func(*corev1.PodSpec)) {
		admit(func(_ *admissionv1.AdmissionRequest, spec *corev1.PodSpec) string {
			if spec.OS != nil {
				change(spec)
			}
			return ""
		})
	}
	addingSidecar := func(os corev1.OSName, name, image string) {
		changing(func(spec *corev1.PodSpec) {
			if spec.OS.Name == os {
				spec.Containers = append(spec.Containers,
					corev1.Container{Name: name, Image: image, SecurityContext: spec.Containers[0].SecurityContext})
			}
		})
	}

	w.part("a policy that demands limits", func(w *world) {
		w.kubectl(limitsPolicy, "create -f -")
		w.kubectl("", "create namespace bounded")
		w.awaitRefusal("bounded", "memory limit")
		w.dormer(0, "verify -n bounded").says("All 21 checks pass")
	})
	w.part("a quota on limits that is full at first", func(w *world) {
		w.kubectl("", "create namespace rationed")
		w.kubectl("", "create quota share -n rationed --hard=limits.cpu=0,limits.memory=3Gi")
		w.awaitRefusal("rationed", "must specify limits")
		w.timesOutAt("room in the quota", 2, "verify -n rationed").failsWith("quota of namespace rationed", "limits.cpu=0")
		w.wantNoProbes()
		r := w.beginOnClock("verify -n rationed")
		w.awaitOutputPhrase(r.run, "room in the quota")
		w.kubectl("", `patch quota share -n rationed -p {"spec":{"hard":{"limits.cpu":"4"}}}`)
		r.ends(0).says("All 21 checks pass")
	})
	w.part("a sidecar that could answer for the network", func(w *world) {
		addingSidecar(corev1.Linux, "logs", "proxy.example.com/shipper:1")
		w.dormer(0, "verify").says("All 21 checks pass")
		addingSidecar(corev1.Linux, "mesh", "registry.example.com/envoy:1")
		w.dormer(2, "verify").says("16 pass, 0 fail, 5 not tried", "the container mesh", "changed the probe pod")
	})
	w.part("a sidecar that does not run on Windows", func(w *world) {
		addingSidecar(corev1.Windows, "logs", "registry.example.com/missing/shipper:1")
		w.givesUpOnProbes(1, "verify").says("the container logs, which does not run", "changed the probe pod").
			omits("cannot pull the probe image")
		equal(w, "pods with a Linux image on Windows", len(w.Registry.TakeMisplacedPods()), 1)
	})
	w.part("a default node selector", func(w *world) {
		changing(func(spec *corev1.PodSpec) {
			if spec.OS.Name == corev1.Windows {
				spec.NodeSelector["team"] = "shop"
			}
		})
		w.givesUpOnProbes(1, "verify").says("the node selector team=shop", "changed the probe pod")
		admit(nil)
	})
	w.part("a NetworkPolicy", func(w *world) {
		w.kubectl(networkPolicies, "create -n default -f -")
		// The lab does not enforce NetworkPolicies, so the test must break the traffic in another way.
		w.Network.SetFaults(sim.Faults{LowMTU: true})
		w.dormer(1, "verify -n default").says("default/deny-all").omits("only-the-shop")
	})
	w.wantNoProbes()
}
