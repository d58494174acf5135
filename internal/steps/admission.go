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

// CheckAdmission returns an action for step that fails unless the API server would admit a new pod of the DaemonSet.
// It then runs next, which may be nil. Running pods do not show this, because a policy or a quota may be newer than they are.
func (in Input) CheckAdmission(step *plan.Step, set *appsv1.DaemonSet, next plan.Action) plan.Action {
	// A policy may refuse the user although it would admit the controller, so the user must be able to skip this check.
	if in.NoVerify {
		return next
	}
	step.Access = append(step.Access, cluster.Pods.Named(set.Namespace, "").Access("create")...)
	template := set.Spec.Template
	kind := cluster.DaemonSets
	owner := metav1.OwnerReference{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: set.Name, UID: set.UID, Controller: new(true)}
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: set.Name + "-", Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{owner},
	}}
	return plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
		_, err := run.Client.CoreV1().Pods(set.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		// A quota that is exactly full is no problem, because deleting the old pod makes room.
		if err != nil && (!cluster.LacksQuota(err) || isOverQuota(err.Error())) {
			return fmt.Errorf("the pods of %s were not restarted, because new ones would be refused (--no-verify skips this check): %w",
				kind.Named(set.Namespace, set.Name), err)
		}
		if next == nil {
			return nil
		}
		return next.Do(ctx, run)
	})
}

var quotaUse = regexp.MustCompile(`used: (\S+), limited: (\S+)`)

// isOverQuota reports whether a quota error shows more in use than is allowed. In that case, not all pods would come back.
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
