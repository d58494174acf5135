package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// PlanDeletion deletes a cluster that dormer made. Of that cluster it reads only the volumes. workload is nil where unreached says why.
func (m *Management) PlanDeletion(ctx context.Context, workload *cluster.Client, unreached error) (*plan.Plan, error) {
	live, err := get[liveCluster](ctx, m.Client, m.ref())
	ledger, failed := m.ReadState(ctx)
	role, unknown := m.Role(ctx)
	if err := errors.Join(err, failed, unknown); err != nil {
		return nil, err
	}
	p := plan.New()
	switch {
	case m.clusters.APIVersion == "":
		return nil, m.absent(ctx)
	case live.Object == nil:
	case !m.isOwn(live.Object):
		p.Block(fmt.Sprintf("dormer did not create %s, and deletes no cluster but its own.", m.ref()), "`dormer remove --all` takes out what dormer added to it.")
		return p, nil
	case role == SelfManaged:
		p.Block(fmt.Sprintf("%s manages itself, and could not finish its own deletion.", m.ref()), "Move its objects to another management cluster first, with clusterctl move.")
	case live.Is.Spec.Paused:
		p.Block(fmt.Sprintf("%s is paused, so Cluster API would not delete its machines.", m.ref()), "Set its spec.paused to false.")
	default:
		refuseDeletionUnderTool(p, live.Object)
		step := &plan.Step{
			ID: "cluster/delete", Description: "Delete the cluster " + m.Name + ", with every workload in it", OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes},
			Reason:  "Cluster API deletes its VMs and its network, and, if it made the resource group, all else in that group, such as the disks of volumes.",
			Changes: []plan.Change{{Object: m.ref().String()}}, Access: m.ref().Access("get", "delete"),
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error { return m.deleteCluster(ctx, run, live.Object) }),
		}
		p.Then(step)
		// A deletion that has begun cannot be stopped, so there is nothing left to consent to.
		if live.Meta.DeletionTimestamp == nil {
			if err := m.weighVolumes(ctx, p, step, live.Is, steps.ReadVolumes(ctx, workload, unreached)); err != nil {
				return nil, err
			}
		}
	}
	// The identity comes first, and so goes last: the provider needs it to the end.
	var rest []*cluster.Object
	for _, kind := range []cluster.Kind{m.identities, m.azureClusters, m.vms, m.bootstraps, m.controlPlanes, m.deployments, m.charts} {
		found, err := list[struct{}](ctx, m.Client, kind, m.Namespace, cluster.OwnSelector+","+clusterLabel+"="+m.Name)
		if err != nil {
			return nil, err
		}
		rest = append(rest, objectsOf(found)...)
	}
	rest = steps.SkipManaged(p, rest)
	if len(rest) > 0 {
		p.Then(deletion("cluster/clear", "Delete what Cluster API leaves of the cluster's objects", rest))
	}
	steps := slices.Clone(ledger.Unfinished)
	for _, outside := range ledger.External {
		steps = append(steps, outside.Step)
	}
	if len(steps) > 0 {
		p.Then(&plan.Step{
			ID: "clean-up", Description: "Forget the cluster's unfinished steps", OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes},
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) (err error) {
				for _, step := range steps {
					err = errors.Join(err, run.Ledger.Delete(ctx, step))
				}
				return err
			}),
		})
	}
	if len(p.Steps) > 0 {
		p.Note("The cluster's kubeconfig file stays, and so does azure.new in the configuration, from which the next apply would create the cluster again.")
	}
	return p, nil
}

func (m *Management) deleteCluster(ctx context.Context, run *plan.Run, object *cluster.Object) error {
	if err := run.Client.Delete(ctx, object.Ref, object.Meta.UID); err != nil {
		return err
	}
	seen := progress{}
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := run.Client.Get(ctx, object.Ref)
		if err != nil || live == nil {
			return wait.Done, err
		}
		members, err := list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
		left := fmt.Sprintf("%s to go (%s left)", object.Ref, words.Count(len(members), "Machine"))
		return seen.at(left, left), err
	})
}
