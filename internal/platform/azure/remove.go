package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/wait"
)

// Remove undoes Plan in reverse: machines first, so that no pin is lifted while one stands.
func (k *Cluster) Remove(b steps.Input, p *plan.Plan, target platform.Target) error {
	if len(target.Hosts) > 0 {
		return errors.New("--host: Cluster API would replace the machine. Lower the pool's size and apply; the annotation cluster.x-k8s.io/delete-machine on a Machine makes that one go first")
	}
	names := slices.Concat(k.poolNames(), k.poolsInLedger())
	for _, name := range target.Pools {
		if _, listed := b.Config.Pool(name); !listed && !slices.Contains(names, name) {
			return platform.UnknownPool(name)
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !target.All && !slices.Contains(target.Pools, name) })
	var nodes []*corev1.Node
	for _, name := range names {
		nodes = append(nodes, k.nodesOf(b.Snapshot, name)...)
	}
	maintenance.PlanDrain(b, p, nodes)
	for _, name := range names {
		pool, listed := b.Config.Pool(name)
		pool.Name = name
		k.removePool(p, name, append(k.ifEmpty(b.Snapshot, pool, nil), impact.RemoveNodes(k.nodesOf(b.Snapshot, name))))
		if listed && !target.All {
			p.Note(fmt.Sprintf("Take pool %s out of the file too, or the next apply adds it again.", name))
		}
	}
	if !target.All {
		return nil
	}
	k.network.RemoveAll(b, p, target.Restore)
	b.CleanUp(p, target.Restore, nil, nil)
	if k.isOwn(k.object.Object) {
		p.Note(fmt.Sprintf("The cluster itself stays. `dormer remove --delete-cluster %s` deletes it.", k.Name))
	}
	return nil
}

// poolsInLedger finds the pools of runs that were cut off.
func (k *Cluster) poolsInLedger() (names []string) {
	for _, subject := range k.ledger.UnfinishedSubjects(poolKind) {
		name, _, _ := strings.Cut(subject, "/")
		names = append(names, name)
	}
	for _, change := range k.ledger.External {
		if name, isEntry := strings.CutPrefix(change.Step, entryInLedger("")); isEntry {
			names = append(names, name)
		}
	}
	return names
}

func (k *Cluster) removePool(p *plan.Plan, name string, does []impact.Operation) {
	id, live := poolKind.ID(name), groupOf(k.groups, k.Name, name)
	step := &plan.Step{
		ID: id + "/delete", Target: plan.Target{Pool: name}, Description: "Delete the machines of pool " + name, Reason: "Cluster API deletes each VM, its disk and its node.",
		Impact: plan.Impact{Effect: plan.Deletes}, OnManagement: true, Tracking: plan.WhileRunning, Does: does,
	}
	k.requireMachines(p, config.Pool{Name: name}, nil, false)
	stored, inTopology := k.entryOf(name)
	standalone := live.Object != nil && k.isOwn(live.Object)
	if inTopology {
		g := topologyGroup{Cluster: k, pool: config.Pool{Name: name}}
		step.Changes, step.Access = []plan.Change{{Object: g.title(), Before: cluster.YAML(stored.whole)}}, g.access()
		if owner, owned := k.object.Owner(); owned {
			p.Block(fmt.Sprintf("%s manages %s, and would put pool %s back.", owner, k.ref(), name), "Take its entry out of the topology there.")
		}
	} else if standalone {
		step.Changes, step.Access = []plan.Change{{Object: live.Ref.String()}}, live.Ref.Access("delete")
		refuseDeletionUnderTool(p, live.Object)
	}
	held := slices.ContainsFunc(k.membersOf(name), isHeld)
	if held {
		step.Access = append(step.Access, k.machineAccess()...)
	}
	step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) (err error) {
		if held {
			if err := k.releaseAll(ctx, name); err != nil {
				return err
			}
		}
		if inTopology {
			err = k.dropEntry(ctx, run, name)
		} else if standalone {
			err = run.Client.Delete(ctx, live.Ref, live.Meta.UID)
		}
		if err == nil {
			err = k.awaitGone(ctx, run.Wait, k.groupName(name))
		}
		if err != nil {
			return err
		}
		return errors.Join(run.Ledger.Delete(ctx, entryInLedger(name)), run.Ledger.Finish(ctx, id, id+"/size"))
	})
	p.Then(step)
	if templates := steps.SkipManaged(p, k.templatesOf(name)); len(templates) > 0 {
		p.Then(deletion(id+"/clear", "Delete the templates of pool "+name, templates))
	}
}

func (k *Cluster) awaitGone(ctx context.Context, waiter wait.Waiter, group string) error {
	seen, ref := progress{}, k.deployments.Named(k.Namespace, group)
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := k.Client.Get(ctx, ref)
		members, failed := k.machinesOf(ctx, group)
		switch {
		case err != nil || failed != nil:
			return wait.Done, errors.Join(err, failed)
		case live != nil && live.Meta.Labels[config.PoolLabel] == "":
			// Someone else's, of the same name.
			return wait.Done, nil
		case len(members) > 0:
			return seen.at(fmt.Sprint(len(members)), "the machines to go: "+describe(members[0])), nil
		case live != nil:
			return wait.For(ref.String() + " to go"), nil
		}
		return wait.Done, nil
	})
}
