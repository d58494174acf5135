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

// planDeletion plans the deletion of a cluster that dormer created. It reads only the volumes from the workload cluster.
// If that cluster cannot be reached, workload is nil and unreachable says why.
func (m *Management) planDeletion(ctx context.Context, workload *cluster.Client, unreachable error) (*plan.Plan, error) {
	live, err := get[liveCluster](ctx, m.Client, m.ref())
	ledger, ledgerErr := m.ReadState(ctx)
	role, roleErr := m.readRole(ctx)
	if err := errors.Join(err, ledgerErr, roleErr); err != nil {
		return nil, err
	}
	p := plan.New()
	target := plan.Target{Object: m.ref()}
	switch {
	case m.clusters.APIVersion == "":
		return nil, fmt.Errorf("%w. To delete a cluster in an AWS account, pass --region or --profile", m.notFoundError(ctx))
	case live.Object == nil:
	case !m.isOwn(live.Object):
		p.Block(fmt.Sprintf("dormer did not create %s, and deletes no cluster but its own.", m.ref()),
			"To remove what dormer added to the cluster, run `dormer remove --all`.")
		return p, nil
	case role == selfManaged:
		p.Block(fmt.Sprintf("%s manages itself, so it could not finish its own deletion.", m.ref()),
			"Move its objects to another management cluster first, with clusterctl move.")
	case live.Is.Spec.Paused:
		p.Block(fmt.Sprintf("%s is paused, so Cluster API would not delete its machines.", m.ref()), "Set its spec.paused to false.")
	default:
		refuseDeletionIfManaged(p, live.Object)
		step := &plan.Step{
			ID: "cluster/delete", Target: target, Description: "Delete the cluster " + m.Name + ", with every workload in it",
			Reason: "Cluster API deletes its VMs and its network. If Cluster API created the resource group, " +
				"it also deletes everything else in that group, such as the disks of volumes.",
			OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes},
			Changes: []plan.Change{{Object: m.ref().String()}}, Access: m.ref().Access("get", "delete"),
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error { return m.deleteCluster(ctx, run, live.Object) }),
		}
		p.Then(step)
		// A deletion that has begun cannot be stopped, so there is nothing left to consent to.
		if live.Meta.DeletionTimestamp == nil {
			if err := m.assessVolumes(ctx, p, step, live.Is, steps.ReadVolumes(ctx, workload, unreachable)); err != nil {
				return nil, err
			}
		}
	}
	// The objects are deleted in reverse order, so the identity is last. The Azure provider needs it until the end.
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
		p.Then(deleteObjects("cluster/clear", target, "Delete the cluster's objects that Cluster API leaves behind", rest))
	}
	recorded := slices.Clone(ledger.Unfinished)
	for _, change := range ledger.External {
		recorded = append(recorded, change.Step)
	}
	if len(recorded) > 0 {
		p.Then(&plan.Step{
			ID: "clean-up", Target: target, Description: "Delete the record of the cluster's unfinished steps",
			OnManagement: true, Impact: plan.Impact{Effect: plan.Deletes},
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) (err error) {
				for _, step := range recorded {
					err = errors.Join(err, run.Ledger.Delete(ctx, step))
				}
				return err
			}),
		})
	}
	if len(p.Steps) > 0 {
		p.Note("dormer does not delete the cluster's kubeconfig file. " +
			"Remove azure.new from the configuration, or the next apply creates the cluster again.")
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
		machines, err := list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
		left := fmt.Sprintf("%s to be deleted (%s left)", object.Ref, words.Count(len(machines), "Machine"))
		return seen.at(left, left), err
	})
}
