package kubeadm

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// clearEarlierNode takes away what a deleted Node of the host's name has left, on the host and in the cluster.
func (m member) clearEarlierNode(ctx context.Context, run *plan.Run, facts host.Facts) error {
	// The host may have registered since the plan was made.
	if _, err := run.Client.CoreV1().Nodes().Get(ctx, facts.NodeName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	if facts.Joined {
		// It is this name's Node that is gone, so no other machine may be stopped.
		m.Expected.NodeName = facts.NodeName
		if err := m.Suspend(ctx, run.Wait); err != nil {
			return err
		}
	}
	return clearPods(ctx, run, facts.NodeName)
}

// clearPods deletes the pods of a node that is gone, as Kubernetes does after a minute unless the name is back by then.
// They would pass for Ready on the new node, with addresses from the old one's range. And the DaemonSet
// controller counts even a terminating pod, gives the new node none, and does not look again when that pod goes.
func clearPods(ctx context.Context, run *plan.Run, node string) error {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pods, err := run.Client.CoreV1().Pods("").List(ctx, options)
		if err != nil {
			return wait.Done, err
		}
		state := wait.Done
		for _, pod := range pods.Items {
			// A StatefulSet's next pod has the same name.
			atOnce := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
			err := run.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, atOnce)
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return wait.Done, err
			}
			if len(pod.Finalizers) > 0 && snapshot.Summarize(&pod).ControllerKind == cluster.DaemonSets.Kind {
				state = wait.For("the finalizers of " + cluster.Pods.Named(pod.Namespace, pod.Name).String() + ", which an earlier " + node + " left")
			}
		}
		return state, nil
	})
}
