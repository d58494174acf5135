package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// awaitDaemons waits for the pod network's DaemonSets to start on the Windows nodes that the attempts come from, since a node is Ready
// before its kube-proxy is. A timeout is not an error, because the probes then report the failure.
func (s *session) awaitDaemons(ctx context.Context, attempts []attempt) error {
	var nodes []string
	for _, a := range attempts {
		if snapshot.OS(a.from) == corev1.Windows {
			nodes = lists.AppendNew(nodes, a.from.Name)
		}
	}
	waiter := s.wait
	waiter.Timeout = min(waiter.Timeout, slowStartGracePeriod)
	err := waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		for ; len(nodes) > 0; nodes = nodes[1:] {
			pods, err := s.Client.PodsOn(ctx, nodes[0])
			if err != nil {
				return wait.Done, err
			}
			if i := slices.IndexFunc(pods.Items, isStartingDaemon); i >= 0 {
				return wait.For(pods.Items[i].Name + " to start on " + nodes[0]), nil
			}
		}
		return wait.Done, nil
	})
	// A user may have rights in the probes' namespace only.
	if wait.IsTimeout(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func isStartingDaemon(pod corev1.Pod) bool {
	summary := snapshot.Summarize(&pod)
	return pod.Spec.HostNetwork && summary.ControllerKind == cluster.DaemonSets.Kind && !summary.Ready && summary.Trouble == "" &&
		time.Since(cmp.Or(summary.Started, pod.CreationTimestamp.Time)) < slowStartGracePeriod
}
