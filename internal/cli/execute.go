package cli

import (
	"bufio"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/term"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
)

// execute shows a plan, carries it out, and shows what became of it.
func (s *session) execute(ctx context.Context, found *survey, p *plan.Plan, consent consent, replan func(context.Context) (*plan.Plan, error)) error {
	where := report.ClusterOf(found.Snapshot)
	shown := report.NewPlan(where, p)
	// Standard output is one JSON document or none, so the person who is asked reads the plan beside it.
	reader := s.out
	if s.format == jsonFormat {
		reader = s.errOut
	}
	if s.format == textFormat || !consent.yes {
		reader.Plan(shown, consent.full)
	}
	executor := plan.Executor{
		Client: s.client, Observer: s.progress, Consent: consent.Consent, Parallel: s.parallel, Timeout: s.timeout,
		Confirm: func(ctx context.Context, asked *plan.Plan) (err error) {
			s.progress.Aside(func() {
				if asked != p {
					s.errOut.Plan(report.NewPlan(where, asked), consent.full)
				}
				if !consent.yes && (!consent.unlessDeleting || len(asked.IDs(plan.Deletes)) > 0) {
					err = s.ask(ctx)
				}
			})
			return err
		},
	}
	if s.management != nil {
		executor.Management = s.management.Management
	}
	if found.managementOnly {
		executor.Client = nil
	}
	results, err := executor.Execute(ctx, p, replan)

	var diagnosis []*check.Finding
	if failed, ok := errors.AsType[*verify.FailedError](err); ok {
		s.verified = failed.Result
	} else if _, timedOut := errors.AsType[*wait.TimeoutError](err); timedOut {
		diagnosis = slices.DeleteFunc(s.diagnose(ctx), func(f *check.Finding) bool { return !f.Now })
	}
	outcome := report.NewOutcome(shown, results, s.verified, diagnosis, err)
	outcome.FromSavedPlan = s.fileIsPlan
	show(s.app, outcome, s.out.Outcome)
	return err
}

func (a *app) ask(ctx context.Context) error {
	if !term.IsTerminal(int(a.in.Fd())) {
		return errors.New("nothing was changed, because there is no terminal to ask on; pass --yes")
	}
	if yes, err := a.confirm(ctx, "\nGo ahead? [y/N] "); yes || err != nil {
		return err
	}
	return errors.New("nothing was changed, as you asked")
}

func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	a.errOut.Prompt(question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		a.errOut.Line("")
		return false, context.Cause(ctx)
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	}
}
