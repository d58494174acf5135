package kubeadm

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// cleanUpDeletedNode removes what a deleted Node with the host's name left behind, on the host and in the cluster.
func (h poolHost) cleanUpDeletedNode(ctx context.Context, run *plan.Run, facts host.Facts) error {
	// The host may have registered since the plan was made.
	if _, err := run.Client.CoreV1().Nodes().Get(ctx, facts.NodeName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	if facts.Joined {
		// Only the machine of the deleted Node may be stopped, so the script must confirm the name.
		h.Expected.NodeName = facts.NodeName
		if err := h.Suspend(ctx, run.Wait); err != nil {
			return err
		}
	}
	return deleteStalePods(ctx, run, facts.NodeName)
}

// deleteStalePods deletes the pods of a deleted Node. Kubernetes does so after a minute, but not if the node has registered again.
// The old pods would look Ready on the new node, with addresses from the old pod CIDR. The DaemonSet controller also counts
// a terminating pod: it creates no pod for the new node, and does not check again when the old pod is gone.
func deleteStalePods(ctx context.Context, run *plan.Run, node string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pods, err := run.Client.PodsOn(ctx, node)
		if err != nil {
			return wait.Done, err
		}
		state := wait.Done
		for _, pod := range pods.Items {
			// A StatefulSet's replacement pod has the same name, so the UID must match.
			atOnce := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
			err := run.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, atOnce)
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return wait.Done, err
			}
			if len(pod.Finalizers) > 0 && snapshot.Summarize(&pod).ControllerKind == cluster.DaemonSets.Kind {
				ref := cluster.Pods.Named(pod.Namespace, pod.Name)
				state = wait.For(fmt.Sprintf("the finalizers of %s, which the deleted Node %s left", ref, node))
			}
		}
		return state, nil
	})
}
