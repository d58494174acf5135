package integration

import (
	"context"
	"errors"
	"testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/lab/controlplane"
)

func TestAPlanThatChangedBeforeTheLockWasTakenIsNotCarriedOut(t *testing.T) {
	for want, meanwhile := range map[string]func(context.Context) error{
		"step pin/shop/ingress is new":           func(ctx context.Context) error { return createFrom(ctx, "ingress.yaml") },
		"step pin/shop/logs is no longer needed": func(ctx context.Context) error { return deleteObject(ctx, "DaemonSet shop/logs") },
	} {
		t.Run(want, func(t *testing.T) {
			startWith(t, "agents.yaml")
			s, pinning := asOperator(t), guarding(onePool)
			approved, err := pinning(s)
			must(t, err)
			must(t, meanwhile(t.Context()))
			before := readState(t)
			_, err = s.Execute(s.ctx, approved, func(context.Context) (*plan.Plan, error) {
				equal(t, "the lock is held while planning again", exists(t, lockObject), true)
				return pinning(s)
			})
			wantError(t, err, want)
			wantState(t, "after the refusal", before)
		})
	}
}

func TestARefusalComesBeforeAnyWrite(t *testing.T) {
	for _, c := range []struct {
		want    string
		user    controlplane.User
		prepare func(s *session, p *plan.Plan)
	}{
		{"update leases.coordination.k8s.io named dormer-lock", controlplane.Reader, func(*session, *plan.Plan) {}},
		{"patch daemonsets.apps named ingress in namespace shop", controlplane.Verifier, func(*session, *plan.Plan) {}},
		{"lack permission to:\n  get secrets in namespace shop", controlplane.Operator, func(_ *session, p *plan.Plan) {
			p.Steps[len(p.Steps)-1].Access = cluster.Secrets.Named("shop", "").Access("get")
		}},
		{"dormer-lock-shop in namespace shop", controlplane.Operator, func(s *session, _ *plan.Plan) {
			s.Management = plan.NewManagement(s.Client, "shop", "shop")
		}},
		{"pass --allow-outage", controlplane.Operator, func(s *session, _ *plan.Plan) { s.Consent = plan.Consent{} }},
		{"a blocker", controlplane.Operator, func(_ *session, p *plan.Plan) { p.Block("There is a blocker.", "Lift it.") }},
		{"the user said no", controlplane.Operator, func(s *session, _ *plan.Plan) {
			s.Confirm = func(context.Context, *plan.Plan) error { return errors.New("the user said no") }
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			startWith(t, "ingress.yaml")
			s := newSession(t, c.user, &wire{})
			p, err := guarding(onePool)(s)
			must(t, err)
			c.prepare(s, p)
			_, err = s.execute(p)
			wantError(t, err, c.want)
			equal(t, "the writes", s.wire.writes, nil)
		})
	}
}

func TestAnEmptyPlanWritesNothing(t *testing.T) {
	startWith(t)
	s := asOperator(t)
	_, err := s.execute(planOf())
	must(t, err)
	equal(t, "the writes", s.wire.writes, nil)
}

// startOrder is for runs with one step at a time.
type startOrder struct {
	silentObserver
	ids []string
}

func (o *startOrder) Started(step *plan.Step) { o.ids = append(o.ids, step.ID) }

func TestAStepWaitsForThoseItNeeds(t *testing.T) {
	startWith(t)
	s, order := asOperator(t), &startOrder{}
	s.Observer = order
	_, err := s.execute(planOf(step("join", nothing, "pin", "network"), step("network", nothing, "pin"), step("pin", nothing)))
	must(t, err)
	equal(t, "the order", order.ids, []string{"pin", "network", "join"})
}

func TestNoStepStartsAfterAFailure(t *testing.T) {
	startWith(t)
	broken := step("broken", func(context.Context, *plan.Run) error { return errors.New("it broke") })
	owed := step("owed", nothing, "broken")
	broken.Tracking, owed.Tracking = plan.WhileRunning, plan.UntilDone
	results, err := asOperator(t).execute(planOf(step("first", nothing), broken, step("unrelated", nothing), owed))
	wantError(t, err, "broken: it broke")
	var statuses []plan.Status
	for _, result := range results {
		statuses = append(statuses, result.Status)
	}
	equal(t, "the statuses", statuses, []plan.Status{plan.Done, plan.Failed, plan.NotStarted, plan.NotStarted})
	equal(t, "the unfinished steps", readLedger(t).Unfinished, []string{"broken", "owed"})
}

func TestAnIsolatedFailureStopsOnlyTheStepsThatNeedIt(t *testing.T) {
	startWith(t)
	broken := step("broken", func(context.Context, *plan.Run) error { return errors.New("it broke") })
	broken.Isolated = true
	results, err := asOperator(t).execute(planOf(broken, step("dependent", nothing, "broken"), step("unrelated", nothing)))
	wantError(t, err, "broken: it broke")
	equal(t, "the statuses", []plan.Status{results[0].Status, results[1].Status, results[2].Status},
		[]plan.Status{plan.Failed, plan.NotStarted, plan.Done})
}

func TestAStepThatUntilLeavesOutStaysPending(t *testing.T) {
	startWith(t)
	owed := step("owed", nothing, "first")
	owed.Tracking = plan.UntilDone
	p := planOf(step("first", nothing), owed)
	must(t, p.Until("first"))
	_, err := asOperator(t).execute(p)
	must(t, err)
	equal(t, "the unfinished steps", readLedger(t).Unfinished, []string{"owed"})
}
