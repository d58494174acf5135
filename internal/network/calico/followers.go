package calico

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// follower is one of Calico's Deployments that restarts with a new API endpoint. No probe of the pod network notices if it stays down.
type follower struct {
	ref cluster.Ref
	// wasDown is set if it had not rolled out before the change, and so may never do so.
	wasDown bool
}

// followers takes none for down already if the step is resumed, since the step itself may be the cause.
func (f *Provider) followers(s *snapshot.Snapshot, resumed bool) (all []follower) {
	for _, name := range []string{"calico-typha", "calico-kube-controllers", apiServerName} {
		d := deployment(s, name)
		if d != nil && (d.Spec.Template.Spec.HostNetwork || f.isBefore(s, withPodNetworkEndpoint)) {
			all = append(all, follower{cluster.Deployments.Named(d.Namespace, d.Name), !resumed && !hasRolledOut(d)})
		}
	}
	return all
}

func hasRolledOut(d *appsv1.Deployment) bool {
	status := d.Status
	return status.ObservedGeneration >= d.Generation && status.UpdatedReplicas >= ptr.Deref(d.Spec.Replicas, 1) &&
		status.Replicas == status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
}

// await returns once its pods run with the endpoint, which is empty if the ConfigMap gives none.
func (f follower) await(ctx context.Context, run *plan.Run, endpoint string) error {
	var best int32
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		var live snapshot.Typed[appsv1.Deployment]
		if err := get(ctx, run.Client, f.ref, &live); err != nil || live.Object == nil {
			return wait.Done, err
		}
		status := live.Is.Status
		switch {
		case endpoint != "" && endpointOf(live.Is.Spec.Template.Spec) != endpoint:
			return wait.For("the operator to give " + f.ref.Name + " the API server's address" + complaints(ctx, run.Client)), nil
		case hasRolledOut(&live.Is):
			return wait.Done, nil
		case f.wasDown:
			run.Note(fmt.Sprintf("%s had not rolled out before, so dormer did not wait for it.", f.ref))
			return wait.Done, nil
		case status.ObservedGeneration < live.Is.Generation:
			return wait.For("the controller to see " + f.ref.String()), nil
		}
		// Each old Typha hands over its connections slowly, so each one that goes restarts the clock.
		progress := 2*status.UpdatedReplicas - status.Replicas
		advanced := progress > best
		best = max(best, progress)
		now := fmt.Sprintf("%d of %d pods updated, %d available", status.UpdatedReplicas, status.Replicas, status.AvailableReplicas)
		return wait.State{PausesTimeout: advanced, For: fmt.Sprintf("%s to roll out (%s)", f.ref, now)}, nil
	})
}
