package eks

import (
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// PoolChanges says what the plan's steps, or an export, do to the nodes of each Windows pool. A group that others made is not dormer's to refuse.
func (k *Cluster) PoolChanges(b steps.Input, p *plan.Plan) []guard.PoolChange {
	var intakes []guard.PoolChange
	for _, one := range k.pools(b.Config) {
		if one.isLinux() {
			continue
		}
		in := guard.PoolChange{Pool: one.Pool, Nodes: k.nodesIn(one.Name), Autoscaled: one.autoscaled}
		switch k.keeperOf(one.Name) {
		case "":
			c := k.courseOf(b, one)
			launches := p.HasStep(groupStep+one.Name, scaleStep+one.Name)
			in.Grows, in.Replaced = launches && c.grows(), launches && c.replacesNodes()
			in.Maintained = c.replacesNodes() || p.HasStep(shrinkStep+one.Name)
		case byTerraform:
			size, _, _ := one.EKS.Sizes()
			in.External, in.Grows = true, !one.isManual() && !one.autoscaled && size > len(in.Nodes)
			in.Replaced = k.exportReplaces(one)
			in.Maintained = in.Replaced
		default:
			continue
		}
		intakes = append(intakes, in)
	}
	return intakes
}

// grows reports whether the pool is to have more nodes than it has asked for so far, or an autoscaler more room.
func (c course) grows() bool {
	var had sizes
	for _, g := range c.old {
		had.Wanted, had.Most = had.Wanted+g.Sizes.Wanted, had.Most+g.Sizes.Most
	}
	if !c.isNew {
		had.Wanted, had.Most = max(had.Wanted, c.group.Sizes.Wanted), max(had.Most, c.group.Sizes.Most)
	}
	if len(c.nodes) == 0 {
		had.Wanted = 0
	}
	return c.isNew && len(c.old) == 0 || c.target.Wanted > had.Wanted || c.autoscaled && c.target.Most > had.Most
}
