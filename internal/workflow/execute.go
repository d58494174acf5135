package workflow

import (
	"context"
	"errors"
	"slices"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
)

// Approval is what the user has agreed to on the command line.
type Approval struct {
	plan.Consent
	// Yes skips the question.
	Yes bool
	// YesUnlessDeleting skips it for a plan that deletes nothing, as eksctl does.
	YesUnlessDeleting bool
	// Full shows new objects whole.
	Full bool
}

// execute shows a plan, asks, runs it and shows the outcome. All writes of `apply` and `remove` happen in plan.Executor,
// which takes the lock and then calls makePlan again, to make sure that the cluster has not changed since the user saw the plan.
func (s *session) execute(
	ctx context.Context, work *planResult, approval Approval, makePlan func(context.Context) (*planResult, error),
) error {
	where := report.ClusterOf(work.input.Snapshot)
	shown := report.NewPlan(where, work.plan)
	if s.Format == Text {
		s.Out.Plan(shown, approval.Full)
	} else if !approval.Yes {
		// Standard output is for one JSON document, so the user who is asked reads the plan on standard error.
		s.ErrOut.Plan(shown, approval.Full)
	}

	executor := plan.Executor{Observer: s.Progress, Consent: approval.Consent, Parallel: s.Parallel, Timeout: s.Timeout}
	clients := s.connection.Clients()
	if work.platformCluster != nil {
		executor.Client = clients.Client
	}
	if clients.Management != nil {
		executor.Management = clients.Management.Management
	}
	executor.Confirm = func(ctx context.Context, asked *plan.Plan) (err error) {
		s.Progress.Aside(func() {
			// A plan that creates a cluster asks again, about the steps that could not be planned before.
			if asked != work.plan {
				s.ErrOut.Plan(report.NewPlan(where, asked), approval.Full)
			}
			approved := approval.Yes || approval.YesUnlessDeleting && len(asked.IDs(plan.Deletes)) == 0
			if !approved {
				err = s.askToContinue(ctx)
			}
		})
		return err
	}
	results, err := executor.Execute(ctx, work.plan, func(ctx context.Context) (*plan.Plan, error) {
		again, err := makePlan(ctx)
		if err != nil {
			return nil, err
		}
		return again.plan, nil
	})

	var diagnosis []*check.Finding
	if failed, ok := errors.AsType[*verify.FailedError](err); ok {
		s.verified = failed.Result
	} else if _, timedOut := errors.AsType[*wait.TimeoutError](err); timedOut {
		diagnosis = slices.DeleteFunc(s.diagnose(ctx), func(f *check.Finding) bool { return !f.Now })
	}
	outcome := report.NewOutcome(shown, results, s.verified, diagnosis, err)
	outcome.FromSavedPlan = s.fileIsPlan
	Show(s.Env, outcome, s.Out.Outcome)
	return err
}
