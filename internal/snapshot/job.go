package snapshot

import (
	"encoding/json"
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// NoRetryLimit is the result of Retries for a Job that never fails because of evictions.
const NoRetryLimit = math.MaxInt

func retriesOf(data json.RawMessage) int {
	var job batchv1.Job
	if unmarshal(data, &job) != nil {
		return NoRetryLimit
	}
	return Retries(&job)
}

// Retries is how many more evictions a Job survives. Its controller counts each as a failure,
// unless a pod failure policy says otherwise.
func Retries(job *batchv1.Job) int {
	switch action := onEviction(job.Spec.PodFailurePolicy); {
	case action == batchv1.PodFailurePolicyActionIgnore:
		return NoRetryLimit
	case action != batchv1.PodFailurePolicyActionCount, ptr.Deref(job.Spec.BackoffLimitPerIndex, 1) == 0:
		return 0
	}
	const defaultLimit = 6
	return max(int(ptr.Deref(job.Spec.BackoffLimit, defaultLimit)-job.Status.Failed), 0)
}

func onEviction(policy *batchv1.PodFailurePolicy) batchv1.PodFailurePolicyAction {
	isEviction := func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return c.Type == corev1.DisruptionTarget && c.Status != corev1.ConditionFalse
	}
	for _, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		if slices.ContainsFunc(rule.OnPodConditions, isEviction) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}
