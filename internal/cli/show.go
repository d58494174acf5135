package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/words"
)

// shownPlan is the document of `plan`, and what only a saved plan has.
type shownPlan struct {
	report.Plan
	SavedAt time.Time     `json:"savedAt,omitzero"`
	Remove  *plan.Removal `json:"remove,omitempty"`
	Options plan.Options  `json:"options"`
	// Command carries the plan out.
	Command string `json:"command"`
}

func (a *app) showCommand() *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "show FILE",
		Short: "Print a saved plan, without a cluster",
		Long: `Print a plan that "dormer plan --out" or "dormer remove --out" saved, as that command
printed it. It reads only FILE, or standard input for -, and contacts nothing.`,
		Example: "  dormer show change.plan\n  dormer show change.plan --full",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one file that `dormer plan --out` or `dormer remove --out` saved")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.showSaved(args[0], full) },
	}
	a.addOutputFlag(cmd)
	addFullFlag(cmd, &full)
	return cmd
}

func (a *app) showSaved(path string, full bool) error {
	var saved *plan.Saved
	var err error
	switch {
	case path != "-":
		saved, err = readSaved(path)
	case term.IsTerminal(int(a.in.Fd())):
		err = errors.New("standard input is a terminal; pipe a saved plan into `dormer show -`")
	default:
		path = "FILE"
		saved, err = plan.ReadSaved("standard input", a.in)
	}
	if err != nil {
		return err
	}
	where := report.Cluster{ID: saved.ClusterID, Server: saved.Server, Kubernetes: cmp.Or(saved.Kubernetes, saved.Versions["kubernetes"])}
	shown := shownPlan{report.NewPlan(where, saved.Plan()), saved.SavedAt, saved.Remove, saved.Options, commandLineOf(saved, saved.Plan(), path)}
	shown.Later = saved.Later
	show(a, shown, func(shown shownPlan) {
		// An older file names its cluster only by its ID.
		shown.Cluster.Server = cmp.Or(where.Server, where.ID)
		a.out.Plan(shown.Plan, full)
		a.out.Line("\nPlanned as:  " + words.Arguments(plannedBy(saved)))
		a.out.Line("Cluster ID:  " + where.ID)
		if !saved.SavedAt.IsZero() {
			a.out.Line("Saved at:    " + saved.SavedAt.Format(time.RFC3339))
		}
		a.out.Line("To run it:   " + shown.Command)
	})
	return nil
}

// plannedBy is the command line that gives the same plan.
func plannedBy(saved *plan.Saved) []string {
	line := []string{"dormer", "plan"}
	values := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				line = append(line, flag, value)
			}
		}
	}
	toggle := func(flag string, on bool) {
		if on {
			line = append(line, flag)
		}
	}
	if removal := saved.Remove; removal != nil {
		line = []string{"dormer", "remove", "--dry-run"}
		values("--host", removal.Hosts...)
		values("--pool", removal.Pools...)
		values("--delete-cluster", removal.Cluster)
		toggle("--all", removal.All)
		toggle("--restore", removal.Restore)
		toggle("--forget", removal.Forget)
		values("--eks-cluster", removal.EKSCluster)
		values("--region", removal.Region)
		values("--azure-cluster", removal.AzureCluster)
	}
	values("--until", saved.Options.Until)
	values("--namespace", saved.Options.Namespace)
	toggle("--no-verify", saved.Options.NoVerify)
	return line
}
