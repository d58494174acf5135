package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const installGMSA = "Install the chart of kubernetes-sigs/windows-gmsa, which brings the CRD and the webhooks."

func usesGMSA(w *Subject) bool { return len(snapshot.CredentialSpecsOf(w.Pod)) > 0 }

func anyUsesGMSA(in *Input) bool { return slices.ContainsFunc(in.Subjects, usesGMSA) }

var gmsaRules = []Rule{{
	Name: "gmsa-not-installed", Severity: Error, Symptoms: []Symptom{Pending}, When: anyUsesGMSA, Find: gmsaNotInstalled,
	Summary: "A workload names a gMSA credential spec, and the CRD or the webhook for those is missing",
	Why:     "The webhook turns the name into the spec. Without it the pod starts with no domain identity, and Windows authentication fails with no word from Kubernetes.",
	Next:    "kubectl get mutatingwebhookconfigurations; kubectl get gmsacredentialspecs",
}, {
	Name: "gmsa-spec-missing", Severity: Error, Symptoms: []Symptom{Pending}, When: anyUsesGMSA, Find: missingCredentialSpecs,
	Summary: "A workload names a gMSA credential spec that does not exist",
	Why:     "The webhook refuses its pods.",
	Next:    "kubectl get gmsacredentialspecs",
}, {
	Name: "gmsa-use-not-permitted", Severity: Error, Symptoms: []Symptom{Pending}, When: anyUsesGMSA, Find: forbiddenCredentialSpecs,
	Summary: "A workload's service account may not use its gMSA credential spec",
	Why:     "The webhook asks RBAC for the verb use on that very spec, and refuses the pods without it.",
	Next:    "kubectl auth can-i use gmsacredentialspecs/NAME --as system:serviceaccount:NAMESPACE:ACCOUNT",
}, {
	Name: "gmsa-webhook-failing", Severity: Error, Symptoms: []Symptom{Pending}, Reads: onWorkloads, Find: failingGMSAWebhook,
	Summary: "The API server cannot call the gMSA webhook",
	Why:     "It sees every new pod, so no pod at all can be created, Linux ones included. Most often its certificate does not match the caBundle, or has expired.",
}}

func gmsaWebhook(in *Input) (cluster.Ref, bool) {
	for _, configuration := range snapshot.All[admissionv1.MutatingWebhookConfiguration](in.Snapshot, cluster.MutatingWebhooks) {
		if slices.ContainsFunc(configuration.Is.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return strings.Contains(hook.Name, "gmsa") }) {
			return configuration.Ref, true
		}
	}
	return cluster.MutatingWebhooks.Named("", "gmsa-webhook"), false
}

func gmsaNotInstalled(in *Input) {
	user := in.Subjects[slices.IndexFunc(in.Subjects, usesGMSA)].Ref.String()
	if ref, found := gmsaWebhook(in); in.IsUnserved(cluster.CredentialSpecs) {
		crd := cluster.Kind{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}.Named("", "gmsacredentialspecs.windows.k8s.io")
		in.Report(crd, nil, "It does not exist, and "+user+" names a credential spec.", installGMSA)
	} else if !found && in.Sees(cluster.MutatingWebhooks, "") {
		in.Report(ref, nil, "There is no gMSA webhook, and "+user+" names a credential spec.", installGMSA)
	}
}

func missingCredentialSpecs(in *Input) {
	exists, users := map[string]bool{}, map[string][]*Subject{}
	for _, spec := range snapshot.All[struct{}](in.Snapshot, cluster.CredentialSpecs) {
		exists[spec.Ref.Name] = true
	}
	for _, w := range in.Subjects {
		for _, name := range snapshot.CredentialSpecsOf(w.Pod) {
			if !exists[name] && !in.IsUnserved(cluster.CredentialSpecs) &&
				(w.RefusedFor(fragment.MissingCredSpec.Naming(name)) != "" || in.Sees(cluster.CredentialSpecs, "")) {
				users[name] = append(users[name], w)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		in.flagAll(users[name], cluster.CredentialSpecs.Named("", name), "There is no GMSACredentialSpec "+name+".",
			"Create it from what New-CredentialSpec prints on a machine of the domain, or name one that exists.", fragment.MissingCredSpec.Naming(name))
	}
}

// grantee is a user or a group, in the namespace of a RoleBinding or in none.
type grantee struct{ namespace, kind, name string }

// grants holds what RBAC permits.
type grants map[grantee][]rbacv1.PolicyRule

func accountUser(namespace, account string) string {
	return "system:serviceaccount:" + namespace + ":" + account
}

func grantsOf(in *Input) grants {
	// A manifest without a namespace goes where a workload without one does.
	home := func(ref cluster.Ref) string {
		if ref.Type == cluster.ClusterRoles || ref.Type == cluster.ClusterRoleBindings {
			return ""
		}
		return cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	}
	roles, all := map[cluster.Ref][]rbacv1.PolicyRule{}, grants{}
	for _, role := range append(snapshot.All[rbacv1.Role](in.Snapshot, cluster.Roles), snapshot.All[rbacv1.Role](in.Snapshot, cluster.ClusterRoles)...) {
		roles[role.Ref.Type.Named(home(role.Ref), role.Ref.Name)] = role.Is.Rules
	}
	for _, binding := range append(snapshot.All[rbacv1.RoleBinding](in.Snapshot, cluster.RoleBindings), snapshot.All[rbacv1.RoleBinding](in.Snapshot, cluster.ClusterRoleBindings)...) {
		namespace, role := home(binding.Ref), cluster.ClusterRoles.Named("", binding.Is.RoleRef.Name)
		if binding.Is.RoleRef.Kind == cluster.Roles.Kind {
			role = cluster.Roles.Named(namespace, role.Name)
		}
		for _, s := range binding.Is.Subjects {
			who := grantee{namespace, s.Kind, s.Name}
			if s.Kind == rbacv1.ServiceAccountKind {
				who = grantee{namespace, rbacv1.UserKind, accountUser(cmp.Or(s.Namespace, namespace), s.Name)}
			}
			all[who] = append(all[who], roles[role]...)
		}
	}
	return all
}

func (g grants) permit(namespace, account string, rule rbacv1.PolicyRule) bool {
	var rules []rbacv1.PolicyRule
	for _, scope := range []string{namespace, ""} {
		rules = append(rules, g[grantee{scope, rbacv1.UserKind, accountUser(namespace, account)}]...)
		for _, group := range []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace} {
			rules = append(rules, g[grantee{scope, rbacv1.GroupKind, group}]...)
		}
	}
	permitted, _ := validation.Covers(rules, []rbacv1.PolicyRule{rule})
	return permitted
}

func useOf(spec string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{"use"}, APIGroups: []string{cluster.CredentialSpecs.Group()}, Resources: []string{cluster.CredentialSpecs.Resource}, ResourceNames: []string{spec}}
}

func forbiddenCredentialSpecs(in *Input) {
	refusal := fragment.ForbiddenCredSpec
	type need struct{ namespace, account, spec string }
	var needs []need
	granted, users := grantsOf(in), map[need][]*Subject{}
	for _, w := range in.Subjects {
		for _, name := range snapshot.CredentialSpecsOf(w.Pod) {
			n := need{w.Namespace(), cmp.Or(w.Pod.ServiceAccountName, w.Pod.DeprecatedServiceAccount, "default"), name}
			if in.IsUnserved(cluster.CredentialSpecs) || granted.permit(n.namespace, n.account, useOf(name)) {
				continue
			}
			if w.RefusedFor(refusal) != "" || in.Sees(cluster.ClusterRoles, "") && in.Sees(cluster.ClusterRoleBindings, "") && in.Sees(cluster.RoleBindings, n.namespace) && in.Sees(cluster.Roles, n.namespace) {
				users[n] = append(users[n], w)
				if len(users[n]) == 1 {
					needs = append(needs, n)
				}
			}
		}
	}
	for _, n := range needs {
		// `kubectl create clusterrole` refuses the verb use for this resource.
		role := fmt.Sprintf(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":%s},"rules":[%s]}`, cluster.JSON("use-"+n.spec), cluster.JSON(useOf(n.spec)))
		fix := fmt.Sprintf("echo %[4]s | kubectl apply -f -\nkubectl -n %[2]s create rolebinding %[3]s-use-%[1]s --clusterrole=use-%[1]s --serviceaccount=%[2]s:%[3]s",
			words.Shell(n.spec), words.Shell(n.namespace), words.Shell(n.account), words.Shell(role))
		account := cluster.ServiceAccounts.Named(n.namespace, n.account)
		f := in.flagAll(users[n], account, fmt.Sprintf("The service account %s may not use the credential spec %s.", n.account, n.spec), fix, refusal)
		if !f.Now {
			users[n][0].proved(f)
		}
	}
}

func failingGMSAWebhook(in *Input) {
	refused := where(in.Subjects, func(w *Subject) bool { return fragment.FailedGMSAWebhook.In(w.Refused) })
	if len(refused) == 0 {
		return
	}
	ref, _ := gmsaWebhook(in)
	fix := "Bring the webhook's pods back: kubectl get deployments -A | grep gmsa"
	if fragment.BadCertificate.In(refused[0].Refused) {
		fix = "Issue the webhook's certificate again, so that it matches the caBundle here: " + ref.Kubectl("get") + " -o yaml"
	}
	f := in.Report(ref, nil, "The API server cannot call it, so no pod can be created.", fix).WithEvidence(refused[0].Ref.String() + ": " + refused[0].Refused)
	for _, w := range refused {
		f.said = append(f.said, w.Refused)
	}
}
