package platform

import (
	"slices"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/plan"
)

// Remove plans a removal that leaves other files' pools and objects alone. A platform is asked to remove all only by the last file.
func Remove(k Platform, b change.Input, p *plan.Plan, target Target) error {
	if target.All || len(target.Pools) > 0 {
		b.Owners.RefuseConflicts(p)
	}
	shared := target.All && !b.Owners.IsOnlyOwner()
	own := target
	own.Pools = slices.DeleteFunc(slices.Clone(target.Pools), b.IsOnlyRecorded)
	if shared {
		own.All, own.Restore, own.Pools = false, false, b.OwnPools()
	}
	if own.All || len(own.Pools)+len(own.Hosts) > 0 {
		if err := k.Remove(b, p, own); err != nil {
			return err
		}
	}
	if shared {
		b.LeaveToOthers(p, target.Restore)
	} else if !target.All {
		b.RefuseOthers(p, target.Pools)
		b.ForgetPools(p, target.Pools)
	}
	return nil
}
