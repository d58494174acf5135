package steps

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
)

// CheckAdmission returns an action for step that fails unless the API server would take a new pod of the DaemonSet,
// and goes on with next, which may be nil.
// Its running pods prove nothing, since a policy or a quota may be younger than they are.
func (in Input) CheckAdmission(step *plan.Step, set *appsv1.DaemonSet, next plan.Action) plan.Action {
	// A policy may judge the user otherwise than the controller, so there must be a way past.
	if in.NoVerify {
		return next
	}
	step.Access = append(step.Access, cluster.Pods.Named(set.Namespace, "").Access("create")...)
	template, kind := set.Spec.Template, cluster.DaemonSets
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: set.Name + "-", Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: set.Name, UID: set.UID, Controller: new(true)}},
	}}
	return plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		_, err := run.Client.CoreV1().Pods(set.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		// The old pod makes room in a quota that is merely full.
		if err != nil && (!cluster.LacksQuota(err) || isOverQuota(err.Error())) {
			return fmt.Errorf("the pods of %s were not restarted, because new ones would be refused (--no-verify goes on without this trial): %w", kind.Named(set.Namespace, set.Name), err)
		}
		if next == nil {
			return nil
		}
		return next.Do(ctx, run)
	})
}

var quotaUse = regexp.MustCompile(`used: (\S+), limited: (\S+)`)

// isOverQuota reads in a quota's refusal whether more is in use than it allows, so that not all pods would come back.
func isOverQuota(refusal string) bool {
	match := quotaUse.FindStringSubmatch(refusal)
	if match == nil {
		return false
	}
	allowed := parseQuantities(match[2])
	for name, used := range parseQuantities(match[1]) {
		if used.Cmp(allowed[name]) > 0 {
			return true
		}
	}
	return false
}

func parseQuantities(list string) map[string]resource.Quantity {
	amounts := map[string]resource.Quantity{}
	for pair := range strings.SplitSeq(list, ",") {
		name, amount, _ := strings.Cut(pair, "=")
		amounts[name], _ = resource.ParseQuantity(amount)
	}
	return amounts
}
