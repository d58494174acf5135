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

// component is one of Calico's Deployments that restarts with a new API endpoint. No probe of the pod network notices if it stays down.
type component struct {
	ref cluster.Ref
	// wasDown is set if it had not rolled out before the change, and so may never do so.
	wasDown bool
}

// restartingComponents lists those Deployments. For a resumed step none counts as wasDown, since the step itself may be the cause.
func (cal *Provider) restartingComponents(s *snapshot.Snapshot, resumed bool) (all []component) {
	for _, name := range []string{"calico-typha", "calico-kube-controllers", apiServerName} {
		d := deployment(s, name)
		if d != nil && (d.Spec.Template.Spec.HostNetwork || cal.isBefore(withPodNetworkEndpoint)) {
			all = append(all, component{cluster.Deployments.Named(d.Namespace, d.Name), !resumed && !hasRolledOut(d)})
		}
	}
	return all
}

func hasRolledOut(d *appsv1.Deployment) bool {
	status := d.Status
	return status.ObservedGeneration >= d.Generation && status.UpdatedReplicas >= ptr.Deref(d.Spec.Replicas, 1) &&
		status.Replicas == status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
}

// await waits until the Deployment has rolled out with the endpoint. The endpoint is empty if the ConfigMap has none.
func (c component) await(ctx context.Context, run *plan.Run, endpoint string) error {
	var best int32
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		var live snapshot.Typed[appsv1.Deployment]
		if err := get(ctx, run.Client, c.ref, &live); err != nil || live.Object == nil {
			return wait.Done, err
		}
		status := live.Is.Status
		switch {
		case endpoint != "" && endpointOf(live.Is.Spec.Template.Spec) != endpoint:
			return wait.For("the operator to give " + c.ref.Name + " the API server's address" + degradedReasons(ctx, run.Client)), nil
		case hasRolledOut(&live.Is):
			return wait.Done, nil
		case c.wasDown:
			run.Note(fmt.Sprintf("%s had not rolled out before, so dormer did not wait for it.", c.ref))
			return wait.Done, nil
		case status.ObservedGeneration < live.Is.Generation:
			return wait.For("the controller to see " + c.ref.String()), nil
		}
		// Each old Typha hands over its connections slowly, so the timeout starts again whenever one stops.
		progress := 2*status.UpdatedReplicas - status.Replicas
		advanced := progress > best
		best = max(best, progress)
		now := fmt.Sprintf("%d of %d pods updated, %d available", status.UpdatedReplicas, status.Replicas, status.AvailableReplicas)
		return wait.State{PausesTimeout: advanced, For: fmt.Sprintf("%s to roll out (%s)", c.ref, now)}, nil
	})
}
