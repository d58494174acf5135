package flannel

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// refuseDeadlock looks for a webhook that Flannel's new pods must pass, and that is itself reached through
// Flannel. If the restart cuts it off, no pod can be made to end the outage.
func refuseDeadlock(b steps.Input, p *plan.Plan, in *Install, resumed bool) {
	namespace := b.Snapshot.Namespace(in.set.Namespace)
	refuse := p.Block
	// A cluster that is half moved must go on.
	if resumed || b.NoVerify {
		refuse = func(problem, fix string) { p.Note(problem + " " + fix) }
	}
	for _, kind := range snapshot.WebhookKinds {
		if b.Snapshot.IsDenied(kind) {
			refuse(fmt.Sprintf("You may not list %s, so it is not known whether a webhook could keep Flannel from restarting.", kind.Resource),
				"Ask for that permission. The role dormer:read in deploy/roles.yaml has it.")
		}
		// The two kinds agree in all that is read here.
		for _, configuration := range snapshot.All[admissionv1.ValidatingWebhookConfiguration](b.Snapshot, kind) {
			for _, hook := range configuration.Is.Webhooks {
				if namespace == nil || !gates(hook, namespace, in.set.Spec.Template.Labels) {
					continue
				}
				problem := fmt.Sprintf("Flannel's new pods need an answer from the webhook %s of %s, which their restart can cut off. Then no pod could be made to end the outage.", hook.Name, configuration.Ref)
				fix := fmt.Sprintf("Leave the namespace %s out of its namespaceSelector, in the settings of whatever installed it.", namespace.Name)
				if len(hook.MatchConditions) > 0 {
					fix += " dormer does not evaluate its matchConditions."
				}
				refuse(problem, fix)
			}
		}
	}
}

// gates reports whether a pod cannot be created while the webhook's Service is out of reach.
func gates(hook admissionv1.ValidatingWebhook, namespace *corev1.Namespace, podLabels map[string]string) bool {
	failsOpen := hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore
	return !failsOpen && hook.ClientConfig.Service != nil && slices.ContainsFunc(hook.Rules, coversNewPods) &&
		selects(hook.NamespaceSelector, namespace.Labels) && selects(hook.ObjectSelector, podLabels)
}

func coversNewPods(rule admissionv1.RuleWithOperations) bool {
	return names(rule.Operations, admissionv1.Create) && names(rule.APIGroups, corev1.GroupName) && names(rule.APIVersions, "v1") &&
		(names(rule.Resources, "pods") || slices.Contains(rule.Resources, "*/*") || slices.Contains(rule.Resources, "pods/*")) &&
		(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
}

func names[T ~string](list []T, name T) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(labels.Set(set))
}
