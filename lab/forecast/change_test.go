package forecast

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// A trial's change is built from the steps that the platforms share, without the work on machines.
var changes = []struct {
	name string
	plan func(*trial, steps.Input, *plan.Plan)
}{
	{"remove", (*trial).remove}, {"taint", (*trial).taint}, {"upgrade", (*trial).upgrade}, {"pin", (*trial).pin}, {"roll", (*trial).roll},
}

func (x *trial) remove(b steps.Input, p *plan.Plan) {
	nodes := b.NodesOf(poolName)
	x.removeNodes(b, p, nodes[:pick(x.dice, 1, 1, 1+x.dice.IntN(len(nodes)))])
}

func (x *trial) removeNodes(b steps.Input, p *plan.Plan, nodes []*corev1.Node) {
	drained := maintenance.PlanDrain(b, p, nodes)
	for _, node := range nodes {
		step := steps.DeleteNode(node, drained[node.Name])
		deleteNode := step.Action
		step.Action = plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			if err := deleteNode.Do(ctx, run); err != nil {
				return err
			}
			return x.powerOff(ctx, x.namespace, node.Name)
		})
		p.Add(step)
	}
}

// taint changes the pool's taints, or removes its label.
func (x *trial) taint(b steps.Input, p *plan.Plan) {
	pool := &b.Config.Pools[0]
	pool.Taints = pick(x.dice,
		[]string{"os=windows:NoSchedule", "tier=legacy:NoExecute"}, []string{"dedicated=win:NoExecute"},
		[]string{"os=windows:NoSchedule", "team=shop:NoSchedule"}, pool.Taints)
	if x.dice.IntN(3) == 0 {
		delete(pool.Labels, "tier")
	}
	guard.Plan(b, p)
	for _, node := range b.NodesOf(poolName) {
		maintenance.UpdateMetadata(b, p, node, maintenance.MetadataOf(*pool))
	}
}

func (x *trial) upgrade(b steps.Input, p *plan.Plan) {
	maxUnavailable := pick(x.dice, 1, 2, 4)
	for waiting := b.NodesOf(poolName); len(waiting) > 0; {
		before, batch := p.Leaves(), maintenance.Batch(b, p, waiting, maxUnavailable)
		for _, node := range batch {
			p.Add(&plan.Step{
				ID: "upgrade/" + node.Name, Needs: before, Does: maintenance.UpgradeOperations(batch, node), Access: maintenance.UpgradeAccess(b, node),
				Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
					if err := maintenance.StartUpgrade(ctx, run, b, node.Name, false); err != nil {
						return err
					}
					return maintenance.FinishUpgrade(ctx, run, node.Name, "")
				}),
			})
		}
		waiting = waiting[len(batch):]
	}
}

func (*trial) pin(b steps.Input, p *plan.Plan) { guard.Plan(b, p) }

// roll replaces the nodes with the same number of new ones, or with one fewer.
func (x *trial) roll(b steps.Input, p *plan.Plan) {
	old := b.NodesOf(poolName)
	next := impact.NewNodes(b.Config.Pools[0], fmt.Sprint("win-", x.namespace, "-next"), max(len(old)-x.dice.IntN(2), 1), old)
	p.Then(&plan.Step{
		ID: "launch", Does: []impact.Operation{next},
		Action: plan.ActionFunc(func(ctx context.Context, _ *plan.Run) error { return x.register(ctx, next...) }),
	})
	x.removeNodes(b, p, old)
}
