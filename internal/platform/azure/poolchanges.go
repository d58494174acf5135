package azure

import (
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// PoolChanges says what the plan's steps do to the nodes of each pool.
func (c *Cluster) PoolChanges(in steps.Input, p *plan.Plan) []guard.PoolChange {
	var changes []guard.PoolChange
	for _, pool := range in.Config.Pools {
		change := guard.PoolChange{Pool: pool, Nodes: c.nodesOf(in.Snapshot, pool.Name), Autoscaled: pool.Azure.Autoscaled()}
		if p.HasStep(poolKind.ID(pool.Name), poolKind.PartID(pool.Name, scalePart)) {
			change.Grows = c.grows(pool, len(change.Nodes))
			change.Replaced = p.HasStep(poolKind.ID(pool.Name))
			change.Maintained = true
		}
		changes = append(changes, change)
	}
	return changes
}

// grows reports whether the pool gets more replicas than it has now, or a higher max size.
func (c *Cluster) grows(pool config.Pool, nodes int) bool {
	live := c.deploymentOf(pool.Name)
	wanted := sizeOf(pool)
	if live.Object == nil || nodes == 0 && wanted.minSize > 0 {
		return true
	}
	return wanted.minSize > live.Is.Spec.Replicas || wanted.maxSize > c.currentMaxSize(pool)
}
