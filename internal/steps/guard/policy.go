package guard

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

const (
	policyName = "dormer-follows-onto-windows"
	policyStep = "admission-warning"
)

// minPolicyVersion is the first Kubernetes release that serves ValidatingAdmissionPolicies by default.
var minPolicyVersion = version.MajorMinor(1, 30)

// planAdmissionPolicy adds the policy that warns about new DaemonSets that would run on Windows.
// It deletes the policy once the file no longer asks for it.
func planAdmissionPolicy(in steps.Input, p *plan.Plan) {
	p.Satisfied(policyStep)
	own := lists.Where(in.Snapshot.Own, func(o *cluster.Object) bool {
		return (o.Ref.Type == cluster.AdmissionPolicies || o.Ref.Type == cluster.AdmissionPolicyBindings) && in.Owners.Owns(o)
	})
	switch {
	case len(in.Config.Pools) == 0 && len(ownership.PoolNodes(in.Snapshot)) > 0, len(in.Owners.Names()) == 0:
		// A file without Windows pools does not control the warning about other files' pools.
	case !in.Config.AdmissionWarning:
		steps.Delete(p, &plan.Step{
			ID: policyStep, Description: "Delete the warning about new DaemonSets",
			Reason: "The file no longer has admissionWarning: true.", Impact: plan.Impact{Effect: plan.Deletes},
		}, own)
	case in.Snapshot.Version.LessThan(minPolicyVersion):
		p.Block(fmt.Sprintf("admissionWarning needs Kubernetes %s or later, and this cluster runs %s.", minPolicyVersion, in.Snapshot.Version),
			"Remove it from the file until the cluster is upgraded.")
	case in.Snapshot.Require(cluster.AdmissionPolicies, cluster.AdmissionPolicyBindings) != nil:
		p.Block("admissionWarning is set, and you may not list admission policies and their bindings.",
			fmt.Sprintf("Ask for permission to list %s and %s.", cluster.AdmissionPolicies.Resource, cluster.AdmissionPolicyBindings.Resource))
	default:
		in.Ensure(p, &plan.Step{
			ID: policyStep, Description: "Warn whoever installs a DaemonSet that would be scheduled on Windows",
			Reason: "The API server itself gives the warning, to kubectl and Helm. It denies nothing, even if the policy fails.",
		}, policyObjects(in)...)
		steps.Delete(p, &plan.Step{
			ID: policyStep + "/clear", Description: "Delete the warning that this file had under another owner",
			Impact: plan.Impact{Effect: plan.Deletes},
		}, slices.DeleteFunc(own, func(o *cluster.Object) bool { return o.Ref.Name == policyNameOf(in.Owners) }))
	}
}

// policyNameOf gives each file a policy of its own, which warns about its pools.
func policyNameOf(owners ownership.Owners) string {
	if owners.Name() == ownership.DefaultOwner {
		return policyName
	}
	return policyName + "-" + owners.Name()
}

func policyObjects(in steps.Input) []*cluster.Object {
	nodes := lists.Map(in.Config.Pools, func(pool config.Pool) *corev1.Node { return placement.FutureNode(pool, "") })
	variables, canRunOnWindows := placement.CanRunOnWindowsNodeCEL(nodes, in.Config.LeaveAlone)
	meta := metav1.ObjectMeta{Name: policyNameOf(in.Owners)}
	daemonSetWrites := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{cluster.DaemonSets.Resource}},
	}
	message := fmt.Sprintf(`"DaemonSet " + object.metadata.name + " would also start on the Windows nodes. `+
		`Give its pods the nodeSelector %s: linux, as dormer pin does; if it runs on Windows too, annotate it %s=true"`,
		corev1.LabelOSStable, placement.LeaveAloneAnnotation)
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Ignore),
		MatchConstraints: &admissionv1.MatchResources{
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: daemonSetWrites}},
		},
		Variables:   variables,
		Validations: []admissionv1.Validation{{Expression: "!(" + canRunOnWindows + ")", MessageExpression: message}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Warn},
	}}
	return []*cluster.Object{
		in.Owners.WithOwner(cluster.Own(cluster.AdmissionPolicies, policy)),
		in.Owners.WithOwner(cluster.Own(cluster.AdmissionPolicyBindings, binding)),
	}
}
