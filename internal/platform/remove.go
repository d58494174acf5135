package platform

import (
	"slices"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// Remove plans a removal that leaves other files' pools and objects alone.
// The platform is asked to remove everything only if no other file has a pool in the cluster.
func Remove(found Cluster, in steps.Input, p *plan.Plan, target plan.Removal) error {
	if target.All || len(target.Pools) > 0 {
		in.Owners.RefuseConflicts(p)
	}
	shared := target.All && !in.Owners.IsOnlyOwner()
	own := target
	own.Pools = slices.DeleteFunc(slices.Clone(target.Pools), in.Owners.IsOnlyRecorded)
	if shared {
		own.All, own.Restore, own.Pools = false, false, in.Owners.OwnPools()
	}
	if own.All || len(own.Pools)+len(own.Hosts) > 0 {
		if err := found.Remove(in, p, own); err != nil {
			return err
		}
	}
	if shared {
		in.Owners.RemoveUnshared(p, target.Restore, in.DeleteOwn)
	} else if !target.All {
		in.Owners.RefuseOthers(p, target.Pools, in.Ledger.Resets)
		in.Owners.ForgetPools(p, target.Pools)
	}
	return nil
}
