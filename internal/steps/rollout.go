package steps

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// stallTime is how long a rollout must make no progress before it counts as stalled.
const stallTime = 20 * time.Second

// Rollout waits for a DaemonSet's controller to act on its template.
type Rollout struct {
	daemonSet cluster.Ref
	// unready counts the pods that were not ready before the change.
	// They may never be ready and may block the rollout, which is not the change's fault.
	unready int32
}

// NewRollout takes the DaemonSet's pods as they are before the change.
func NewRollout(daemonSet cluster.Ref, pods []snapshot.Pod) Rollout {
	r := Rollout{daemonSet: daemonSet}
	for _, pod := range pods {
		if !pod.Ready {
			r.unready++
		}
	}
	return r
}

// Do waits for the rollout. Each updated pod restarts the timeout, so that a large cluster has enough time.
func (r Rollout) Do(ctx context.Context, run *plan.Run) error {
	var maxUpdated int32
	var last string
	var changedAt time.Time
	clock := wait.Clock(ctx)
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		set, err := run.Client.AppsV1().DaemonSets(r.daemonSet.Namespace).Get(ctx, r.daemonSet.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return wait.Done, nil
		}
		if err != nil {
			return wait.Done, err
		}
		desired := set.Status.DesiredNumberScheduled
		updated := set.Status.UpdatedNumberScheduled
		available := set.Status.NumberAvailable
		now := fmt.Sprintf("%d of %d pods updated, %d available", updated, desired, available)
		if now != last {
			last, changedAt = now, clock.Now()
		}
		switch stalledFor := clock.Since(changedAt) - time.Duration(set.Spec.MinReadySeconds)*time.Second; {
		case set.Status.ObservedGeneration < set.Generation:
			return wait.For("the controller to see " + r.daemonSet.String()), nil
		case set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType, min(updated, available) >= desired:
			return wait.Done, nil
		case r.unready > 0 && available >= desired-r.unready && stalledFor > min(stallTime, run.Wait.Timeout/2):
			run.Note(fmt.Sprintf("%s had %s not ready before the change, and its rollout has stalled at %s.",
				r.daemonSet, words.Count(int(r.unready), "pod"), now))
			return wait.Done, nil
		}
		advanced := updated > maxUpdated
		maxUpdated = max(maxUpdated, updated)
		return wait.State{PausesTimeout: advanced, For: fmt.Sprintf("%s to roll out (%s)", r.daemonSet, now)}, nil
	})
}
