package verify

import (
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/words"
)

// skip marks the cells of the named checks, whatever kept them from being tried.
func (r *Result) skip(names []string) {
	for _, cell := range r.Cells {
		if slices.Contains(names, string(cell.Check)) {
			*cell = Cell{Node: cell.Node, Check: cell.Check, Outcome: Skipped, Evidence: "verify.skip names it"}
		}
	}
}

func (s *session) skips(name Check) bool { return slices.Contains(s.skipped, string(name)) }

// offerSkip adds to a failure's fix how to skip the check, unless the root cause is a check that cannot be skipped.
// It names all failures with that cause, since any remaining one would still stop a run.
func (r *Result) offerSkip() {
	for _, cell := range r.Cells {
		if cell.Outcome != Fail {
			continue
		}
		root := r.root(cell)
		if !slices.Contains(config.SkippableChecks, string(root.Check)) {
			continue
		}
		names := r.checksOf(func(c *Cell) bool { return c.Outcome == Fail && r.root(c) == root })
		// Cells may share a Cause.
		cause := *cell.Cause
		cause.Fix += "\nIf your pods do not need this, add " + words.List(names) + " to verify.skip in " + config.DefaultFile + "."
		cell.Cause = &cause
	}
}
