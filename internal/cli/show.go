package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/workflow"
)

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
		RunE: func(_ *cobra.Command, args []string) error { return workflow.ShowSaved(a.Env, args[0], full) },
	}
	a.addOutputFlag(cmd)
	addFullFlag(cmd, &full)
	return cmd
}
