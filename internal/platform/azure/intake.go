package azure

import (
	"strconv"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// PoolChanges says what the plan's steps do to the nodes of each pool.
func (k *Cluster) PoolChanges(b steps.Input, p *plan.Plan) []guard.PoolChange {
	var intakes []guard.PoolChange
	for _, pool := range b.Config.Pools {
		wanted, id := sizeOf(pool), poolKind.ID(pool.Name)
		in := guard.PoolChange{Pool: pool, Nodes: k.nodesOf(b.Snapshot, pool.Name), Autoscaled: wanted.autoscaled}
		if p.HasStep(id, id+"/size") {
			in.Grows, in.Replaced, in.Maintained = k.grows(pool.Name, wanted, len(in.Nodes)), p.HasStep(id), true
		}
		intakes = append(intakes, in)
	}
	return intakes
}

// grows reports whether the pool is to have more nodes than it has asked for so far, or the autoscaler more room.
func (k *Cluster) grows(pool string, wanted size, nodes int) bool {
	live := groupOf(k.groups, k.Name, pool)
	if live.Object == nil || nodes == 0 && wanted.least > 0 {
		return true
	}
	// Without an autoscaler there is no such annotation.
	most, _ := strconv.Atoi(live.Meta.Annotations[maxSizeAnnotation])
	return wanted.least > live.Is.Spec.Replicas || wanted.most > max(most, live.Is.Spec.Replicas)
}
