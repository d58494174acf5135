package workflow

import (
	"cmp"
	"errors"
	"time"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/words"
)

// shownPlan is the JSON output of `plan`, with what only a saved plan has.
type shownPlan struct {
	report.Plan
	SavedAt time.Time     `json:"savedAt,omitzero"`
	Remove  *plan.Removal `json:"remove,omitempty"`
	Options plan.Options  `json:"options"`
	// Command runs the plan.
	Command string `json:"command"`
}

// ShowSaved prints a saved plan. The path - is standard input.
func ShowSaved(e *Env, path string, full bool) error {
	var saved *plan.Saved
	var err error
	switch {
	case path != "-":
		saved, err = readSaved(path)
	case e.Terminal.Interactive():
		err = errors.New("standard input is a terminal; pipe a saved plan into `dormer show -`")
	default:
		path = "FILE"
		saved, err = plan.ReadSaved("standard input", e.Terminal)
	}
	if err != nil {
		return err
	}
	where := report.Cluster{ID: saved.ClusterID, Server: saved.Server, Kubernetes: cmp.Or(saved.Kubernetes, saved.Versions["kubernetes"])}
	shown := shownPlan{
		report.NewPlan(where, saved.Plan()), saved.SavedAt, saved.Remove, saved.Options, commandLineOf(saved, saved.Plan(), path),
	}
	shown.Later = saved.Later
	Show(e, shown, func(shown shownPlan) {
		// An older file names its cluster only by its ID.
		shown.Cluster.Server = cmp.Or(where.Server, where.ID)
		e.Out.Plan(shown.Plan, full)
		e.Out.Line("\nPlanned as:  " + words.Arguments(saved.PlannedBy()))
		e.Out.Line("Cluster ID:  " + where.ID)
		if !saved.SavedAt.IsZero() {
			e.Out.Line("Saved at:    " + saved.SavedAt.Format(time.RFC3339))
		}
		e.Out.Line("To run it:   " + shown.Command)
	})
	return nil
}
