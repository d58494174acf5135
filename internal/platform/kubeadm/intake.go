package kubeadm

import (
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// PoolChanges says what the plan's steps do to the nodes of each pool.
func (k *Cluster) PoolChanges(b steps.Input, p *plan.Plan) []guard.PoolChange {
	var intakes []guard.PoolChange
	members := k.members(b)
	for _, pool := range b.Config.Pools {
		in := guard.PoolChange{Pool: pool, Nodes: b.NodesOf(pool.Name)}
		for _, m := range members {
			if m.pool.Name == pool.Name {
				// A host whose Node exists has joined, even if its step is still to be finished.
				in.Grows = in.Grows || m.node == nil && p.HasStep(m.joinStep())
				in.Maintained = in.Maintained || p.HasStep(m.upgradeStep(), m.settingsStep(), m.restartStep())
			}
		}
		intakes = append(intakes, in)
	}
	return intakes
}
