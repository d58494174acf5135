package steps

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// DeleteOwn adds the step that deletes the objects that dormer created, except those that keep selects and those of other files.
func (in Input) DeleteOwn(p *plan.Plan, keep func(*cluster.Object) bool) {
	objects := slices.DeleteFunc(slices.Clone(in.Snapshot.Own), func(o *cluster.Object) bool {
		others := !ownership.IsShared(o.Ref) && !in.Owners.Owns(o)
		if others && in.Owners.IsOnlyOwner() {
			p.Notef("%s stays, because it belongs to %s. "+
				"`dormer remove --all` deletes it with that file, or with `owner: %s` in this one.",
				o.Ref, ownership.Owner{Name: ownership.OwnerOf(o)}, ownership.OwnerOf(o))
		}
		return others || plan.IsLedger(o.Ref) || verify.IsProbe(o) || keep(o)
	})
	Delete(p, &plan.Step{
		ID: "delete-objects", Description: "Delete the objects that dormer created", Impact: plan.Impact{Effect: plan.Deletes},
	}, objects)
}

// ForeignNodes lists the Windows nodes that dormer did not add.
func ForeignNodes(s *snapshot.Snapshot) []*corev1.Node {
	return slices.DeleteFunc(s.NodesOf(corev1.Windows), func(node *corev1.Node) bool { return node.Labels[config.PoolLabel] != "" })
}

// RefuseRestoreWithForeignNodes blocks --restore while the cluster has Windows nodes that dormer did not add, since they need the changes.
func (in Input) RefuseRestoreWithForeignNodes(p *plan.Plan) {
	if foreign := ForeignNodes(in.Snapshot); len(foreign) > 0 {
		p.Block(fmt.Sprintf("dormer did not add %s, and --restore would reverse changes that every Windows node needs.",
			words.List(snapshot.Names(foreign))),
			"Remove those nodes first, or leave out --restore.")
	}
}

// CleanUp ends a plan that removes everything. It deletes what interrupted runs may have left, and notes the changes that stay.
// platformCleanup may be nil.
func (in Input) CleanUp(p *plan.Plan, restore bool, access []cluster.Access, platformCleanup plan.ActionFunc) {
	if restore {
		in.requireLedger(p)
	}
	for _, entry := range in.Ledger.Entries {
		if !restore && !p.HasStep(RestoreStep.ID(entry.Step)) {
			p.Notef("The change to %s of %s stays. It is recorded in %s, for --restore.",
				entry.Edit.Field(), entry.Edit.Object, plan.LedgerRef)
		}
	}
	isLiveProbe := func(o *cluster.Object) bool { return verify.IsProbe(o) && o.Meta.DeletionTimestamp == nil }
	probes := slices.ContainsFunc(in.Snapshot.Own, isLiveProbe) ||
		slices.ContainsFunc(in.Snapshot.Pods, func(pod snapshot.Pod) bool { return pod.Own })
	if len(p.Steps) == 0 && len(in.Ledger.Unfinished) == 0 && !in.LeaseExists && !probes {
		return
	}
	p.Then(&plan.Step{
		ID: "clean-up", Description: "Delete anything that an interrupted run left behind", Impact: plan.Impact{Effect: plan.Deletes},
		Access: slices.Concat(access, verify.SweepAccess()),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			if platformCleanup != nil {
				if err := platformCleanup(ctx, run); err != nil {
					return err
				}
			}
			if err := in.Prober.Sweep(ctx, run.Wait); err != nil {
				return err
			}
			return run.Ledger.Finish(ctx, in.Ledger.Unfinished...)
		}),
	})
}
