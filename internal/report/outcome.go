package report

import (
	"fmt"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// Outcome is the result of `apply` or `remove`.
type Outcome struct {
	Plan    Plan           `json:"plan"`
	Results []*plan.Result `json:"results"`
	// Verification is the last matrix, if any was made.
	Verification *verify.Result `json:"verification,omitempty"`
	// Diagnosis is what was found wrong after a time-out.
	Diagnosis []verify.Cause `json:"diagnosis,omitempty"`
	Error     string         `json:"error,omitempty"`
	// FromSavedPlan is set for a run with --plan, which refuses a plan that has been partly applied.
	FromSavedPlan bool `json:"-"`
}

// NewOutcome describes a run. err may be nil.
func NewOutcome(shown Plan, results []*plan.Result, verification *verify.Result, diagnosis []*check.Finding, err error) Outcome {
	outcome := Outcome{Plan: shown, Results: orEmpty(results), Verification: verification}
	for _, finding := range diagnosis {
		outcome.Diagnosis = append(outcome.Diagnosis, *verify.CauseIn(finding))
	}
	if err != nil {
		outcome.Error = err.Error()
	}
	return outcome
}

// Outcome prints the results. It does not repeat the plan, which was shown before the run.
func (p *Printer) Outcome(outcome Outcome) {
	if len(outcome.Results) == 0 {
		return
	}
	if outcome.Verification != nil {
		p.Line("")
		p.Matrix(outcome.Verification)
	}
	if len(outcome.Diagnosis) > 0 {
		p.styled(bold, "\nWhat is wrong in the cluster")
	}
	for _, cause := range outcome.Diagnosis {
		p.cause(cause)
	}
	var notes []string
	counts := map[plan.Status]int{}
	for _, result := range outcome.Results {
		counts[result.Status]++
		notes = append(notes, result.Notes...)
	}
	p.Notes(notes)
	done := counts[plan.Done]
	if done == len(outcome.Results) {
		p.styled(bold, fmt.Sprintf("\nDone: %s.", words.Count(done, "step")))
		return
	}
	next := "Run the same command again to continue."
	if outcome.FromSavedPlan && done > 0 {
		next = "To continue, make a new plan."
	}
	p.styled(bold, fmt.Sprintf("\nStopped: %d done, %d failed, %d not started. %s", done, counts[plan.Failed], counts[plan.NotStarted], next))
}

func (p *Printer) cause(cause verify.Cause) {
	if cause.Rule != "" {
		cause.Message += " [" + cause.Rule + "]"
	}
	p.paragraph(plain, "  cause: ", cause.Message)
	p.paragraph(plain, "  fix:   ", cause.Fix)
}
