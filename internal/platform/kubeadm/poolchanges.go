package kubeadm

import (
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// PoolChanges reports, for each pool, whether the plan adds nodes or drains existing ones.
func (c *Cluster) PoolChanges(in steps.Input, p *plan.Plan) []guard.PoolChange {
	var changes []guard.PoolChange
	hosts := c.hosts(in)
	for _, pool := range in.Config.Pools {
		change := guard.PoolChange{Pool: pool, Nodes: in.NodesOf(pool.Name)}
		for _, h := range hosts {
			if h.pool.Name == pool.Name {
				// A host that has a Node does not grow the pool, even if its join step is unfinished.
				change.Grows = change.Grows || h.node == nil && p.HasStep(h.stepID(joinKind))
				change.Maintained = change.Maintained || p.HasStep(h.stepID(upgradeKind), h.stepID(settingsKind), h.stepID(restartKind))
			}
		}
		changes = append(changes, change)
	}
	return changes
}
