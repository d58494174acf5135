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
// Flannel. If the restart cuts it off, no pod can be created to end the outage.
func refuseDeadlock(in steps.Input, p *plan.Plan, linux *installation, resumed bool) {
	namespace := in.Snapshot.Namespace(linux.set.Namespace)
	refuse := p.Block
	// A change that was interrupted must be finished, so it gets only a note.
	if resumed || in.NoVerify {
		refuse = func(problem, fix string) { p.Note(problem + " " + fix) }
	}
	for _, kind := range snapshot.WebhookKinds {
		if in.Snapshot.IsDenied(kind) {
			refuse(fmt.Sprintf("You are not allowed to list %s, so dormer cannot tell whether a webhook could keep Flannel from restarting.",
				kind.Resource),
				"Ask for that permission. The role dormer:read in deploy/roles.yaml has it.")
		}
		// Mutating webhooks have the same fields, as far as they are read here.
		for _, configuration := range snapshot.All[admissionv1.ValidatingWebhookConfiguration](in.Snapshot, kind) {
			for _, hook := range configuration.Is.Webhooks {
				if namespace == nil || !blocksPodCreation(hook, namespace, linux.set.Spec.Template.Labels) {
					continue
				}
				problem := fmt.Sprintf("Flannel's new pods need an answer from the webhook %s of %s, which may be unreachable "+
					"while Flannel restarts. Then no Flannel pod could be created to end the outage.", hook.Name, configuration.Ref)
				fix := fmt.Sprintf("Exclude the namespace %s in the webhook's namespaceSelector, through the tool that installed the webhook.",
					namespace.Name)
				if len(hook.MatchConditions) > 0 {
					fix += " dormer does not evaluate its matchConditions."
				}
				refuse(problem, fix)
			}
		}
	}
}

// blocksPodCreation reports whether a pod cannot be created while the webhook's Service is unreachable.
func blocksPodCreation(hook admissionv1.ValidatingWebhook, namespace *corev1.Namespace, podLabels map[string]string) bool {
	failsOpen := hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore
	return !failsOpen && hook.ClientConfig.Service != nil && slices.ContainsFunc(hook.Rules, coversNewPods) &&
		selects(hook.NamespaceSelector, namespace.Labels) && selects(hook.ObjectSelector, podLabels)
}

func coversNewPods(rule admissionv1.RuleWithOperations) bool {
	return includes(rule.Operations, admissionv1.Create) && includes(rule.APIGroups, corev1.GroupName) && includes(rule.APIVersions, "v1") &&
		(includes(rule.Resources, "pods") || slices.Contains(rule.Resources, "*/*") || slices.Contains(rule.Resources, "pods/*")) &&
		(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
}

func includes[T ~string](list []T, name T) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(labels.Set(set))
}
