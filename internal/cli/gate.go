package cli

import (
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps/guard"
)

// gate refuses a plan that would let Linux workloads onto Windows nodes. It comes after --until, which may have cut the joins off.
// joining lists the pools for which the command hands out the means to join, whatever the plan holds.
func (found *survey) gate(p *plan.Plan, options plan.Options, joining []config.Pool) {
	if found.platform == nil {
		// The cluster is still to be made. The stage that reaches it plans again.
		return
	}
	var intakes []guard.PoolChange
	for _, pool := range joining {
		intakes = append(intakes, guard.PoolChange{Pool: pool, Grows: true})
	}
	if intakes == nil {
		intakes = found.platform.PoolChanges(found.Input, p)
	}
	guard.RefuseUnpinned(found.Input, p, intakes, options.Until != "")
}
