package maintenance

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

// delay says why a pod has not been evicted yet.
type delay struct{ waitingFor, why, fix string }

// delayForReplica keeps the last ready pod of a workload that has several replicas, until another is ready.
func (e *eviction) delayForReplica(ctx context.Context, run *plan.Run, pod *corev1.Pod) (*delay, error) {
	owner := e.snapshot.OwnerOf(pod)
	scale, known := e.scales[owner]
	// Pods that run to completion are not replicas of each other, whatever their controller is.
	runsOnce := snapshot.IsBatch(owner.Type.Kind) || snapshot.NewDemands(pod).RunsOnce
	exempt := owner.Type == cluster.Pods || runsOnce || run.Step.Impact.On(owner).Outage != ""
	// Pods on a node that is down for only a moment still serve.
	staysDown := e.down && snapshot.IsNotReady(e.node)
	if exempt || known && scale.Replicas < 2 || staysDown {
		return nil, nil
	}
	replicas, err := e.replicasOf(ctx, run, pod)
	if err != nil {
		return nil, err
	}
	if !known {
		e.scales[owner] = snapshot.Scale{Replicas: len(replicas)}
	}
	// A replacement that was scheduled on this same node does not count, because it goes down with the node.
	takesOver := func(other *corev1.Pod) bool {
		return other.UID != pod.UID && snapshot.Summarize(other).Ready && (other.Spec.NodeName != e.node.Name || e.staysOrIsStillToEvict(other))
	}
	// Readiness is read again here.
	// The pod may have become ready since the node's pods were listed, and another pod may have been evicted because of that.
	ready := slices.ContainsFunc(replicas, func(now *corev1.Pod) bool { return now.UID == pod.UID && snapshot.Summarize(now).Ready })
	if e.scales[owner].Replicas < 2 || !ready || slices.ContainsFunc(replicas, takesOver) {
		return nil, nil
	}
	return &delay{
		waitingFor: "another pod of " + owner.String() + " to be ready",
		why:        "the pod " + nameOf(pod) + " is the only ready pod of " + owner.String(),
		fix:        "Find out why its other pods are not ready (`dormer check` may show why)",
	}, nil
}

// staysOrIsStillToEvict reports whether a pod on the node does not have to be evicted, or has its own eviction still to come.
func (e *eviction) staysOrIsStillToEvict(pod *corev1.Pod) bool {
	return e.pods[pod.UID] || e.only != nil && !e.only(pod)
}

// replicasOf lists the pods of a pod's workload that have not ended.
func (e *eviction) replicasOf(ctx context.Context, run *plan.Run, pod *corev1.Pod) ([]*corev1.Pod, error) {
	owner := e.snapshot.OwnerOf(pod)
	options := metav1.ListOptions{}
	if selector := e.scales[owner].Selector; selector != nil {
		options.LabelSelector = metav1.FormatLabelSelector(selector)
	}
	list, err := run.Client.CoreV1().Pods(pod.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	var replicas []*corev1.Pod
	for i := range list.Items {
		other := &list.Items[i]
		if e.snapshot.OwnerOf(other) == owner && other.DeletionTimestamp == nil && !snapshot.Summarize(other).Finished {
			replicas = append(replicas, other)
		}
	}
	return replicas, nil
}

// delayForJob lets a pod finish if its eviction would fail its Job.
// The plan refuses the Jobs that it sees, but a CronJob may start another before the node is cordoned.
func (e *eviction) delayForJob(ctx context.Context, run *plan.Run, pod *corev1.Pod) (*delay, error) {
	job := jobOf(pod)
	if job == nil || run.Consent.Force {
		return nil, nil
	}
	if _, known := e.retries[job.UID]; !known {
		live, err := run.Client.BatchV1().Jobs(pod.Namespace).Get(ctx, job.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			e.retries[job.UID] = snapshot.NoRetryLimit
		case err != nil:
			return nil, err
		default:
			e.retries[job.UID] = snapshot.Retries(live)
		}
	}
	if e.retries[job.UID] > 0 {
		return nil, nil
	}
	return &delay{
		waitingFor: "the pod " + nameOf(pod) + " to finish",
		why:        "evicting the pod " + nameOf(pod) + " would fail its Job, which has no retry left",
		fix:        "Let it finish or pass " + plan.ForceFlag,
	}, nil
}

func jobOf(pod *corev1.Pod) *metav1.OwnerReference {
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil || controller.APIVersion != cluster.Jobs.APIVersion || controller.Kind != cluster.Jobs.Kind {
		return nil
	}
	return controller
}
