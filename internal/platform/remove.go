package platform

import (
	"slices"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// Remove plans a removal that leaves other files' pools and objects alone. A platform is asked to remove all only by the last file.
func Remove(k Cluster, b steps.Input, p *plan.Plan, target Target) error {
	if target.All || len(target.Pools) > 0 {
		b.Owners.RefuseConflicts(p)
	}
	shared := target.All && !b.Owners.IsOnlyOwner()
	own := target
	own.Pools = slices.DeleteFunc(slices.Clone(target.Pools), b.Owners.IsOnlyRecorded)
	if shared {
		own.All, own.Restore, own.Pools = false, false, b.Owners.OwnPools()
	}
	if own.All || len(own.Pools)+len(own.Hosts) > 0 {
		if err := k.Remove(b, p, own); err != nil {
			return err
		}
	}
	if shared {
		b.Owners.RemoveUnshared(p, target.Restore, b.DeleteOwn)
	} else if !target.All {
		b.Owners.RefuseOthers(p, target.Pools, b.Ledger.Resets)
		b.Owners.ForgetPools(p, target.Pools)
	}
	return nil
}
