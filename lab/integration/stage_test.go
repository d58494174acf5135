package integration

import (
	"context"
	"errors"
	"testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// managementNamespace stands for a management cluster. The operator has the role dormer:manage there.
const managementNamespace = "clusters"

func TestAStageAsksAgainIfItRestartsPods(t *testing.T) {
	for _, c := range []struct {
		effect    plan.Effect
		questions int
		runs      bool
	}{{plan.Adds, 1, true}, {plan.Changes, 1, true}, {plan.Restarts, 2, false}, {plan.Outage, 1, false}} {
		t.Run(string(c.effect), func(t *testing.T) {
			startWith(t)
			questions, ran := 0, false
			inner := step("inner", func(context.Context, *plan.Run) error {
				ran = true
				return nil
			})
			inner.Impact.Effect = c.effect
			if c.effect == plan.Outage {
				inner.Impact.Consent = []string{plan.AllowOutageFlag}
			}
			outer := planOf(step("later", plan.Stage(func(context.Context, *plan.Run) (*plan.Plan, error) { return planOf(inner), nil }).Do))
			s := asOperator(t)
			s.Consent = plan.Consent{}
			s.Confirm = func(_ context.Context, asked *plan.Plan) error {
				questions++
				if asked != outer {
					return errors.New("no")
				}
				return nil
			}
			_, err := s.execute(outer)
			if questions != c.questions || ran != c.runs || (err == nil) != c.runs {
				t.Errorf("asked %d times, ran %t, error %v", questions, ran, err)
			}
		})
	}
}

// stageOn plans installSettings only when it is reached. reached says that the cluster did not answer when the run began.
func stageOn(client *cluster.Client, reached bool) *plan.Step {
	later := step("later", plan.Stage(func(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
		b, err := read(ctx, client, onePool)
		if err != nil {
			return nil, err
		}
		p := plan.New()
		installSettings(b, p)
		if reached {
			p.WorkloadClient = client
		}
		return p, nil
	}).Do)
	later.Tracking = plan.UntilDone
	return later
}

func TestInterruptedInAStage(t *testing.T) {
	staged := func(b steps.Input, p *plan.Plan) {
		b.Ensure(p, &plan.Step{ID: "first"}, ownConfigMap("shop", "first"))
		if len(p.Steps) > 0 || b.Ledger.IsUnfinished("later") {
			p.Then(stageOn(b.Prober.Client, false))
		}
	}
	sweepWithTrace(t, staged)
}

// managed is the job of a planner whose steps and ledger are on the management cluster.
func managed(planner func(b steps.Input, p *plan.Plan)) job {
	return func(s *session) (*plan.Plan, error) {
		s.Management = plan.NewManagement(s.Client, managementNamespace, "shop")
		record, err := s.Management.ReadState(s.ctx)
		if err != nil {
			return nil, err
		}
		return planned(onePool, func(b steps.Input, p *plan.Plan) {
			b.Ledger = record
			planner(b, p)
			for _, step := range p.Steps {
				step.OnManagement = true
			}
		})(s)
	}
}

func TestInterruptedOnTheManagementCluster(t *testing.T) {
	pool := ownConfigMap(managementNamespace, "pool")
	add := func(b steps.Input, p *plan.Plan) {
		b.Ensure(p, &plan.Step{ID: "pool", Tracking: plan.WhileRunning}, pool)
	}
	takeOut := func(b steps.Input, p *plan.Plan) {
		b.DeleteOwn(p, func(*cluster.Object) bool { return false })
		if b.Ledger.IsUnfinished("pool") {
			p.Then(step("forget", func(ctx context.Context, run *plan.Run) error { return run.Ledger.Finish(ctx, "pool") }))
		}
	}
	sweep{
		do: managed(add), undo: managed(takeOut),
		writes: []string{
			"DELETE clusters/leases/dormer-lock-shop", "DELETE kube-system/leases/dormer-lock", "DELETE clusters/configmaps/dormer-ledger-shop",
		},
	}.run(t)
}

// While a cluster is created there is only the management cluster, and the stage takes the new cluster's lock and ledger.
func TestInterruptedInAStageThatReachesANewCluster(t *testing.T) {
	creating := func(s *session) (*plan.Plan, error) {
		p, err := managed(func(b steps.Input, p *plan.Plan) {
			b.Ensure(p, &plan.Step{ID: "cluster"}, ownConfigMap(managementNamespace, "cluster"))
			if len(p.Steps) > 0 || b.Ledger.IsUnfinished("later") {
				p.Then(stageOn(b.Prober.Client, true))
			}
		})(s)
		s.Client = nil
		return p, err
	}
	sweep{
		do: creating,
		writes: []string{
			"DELETE clusters/configmaps/dormer-ledger-shop", "DELETE kube-system/configmaps/dormer-ledger", "DELETE kube-system/leases/dormer-lock",
		},
	}.run(t)
}
