package cli

import (
	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/workflow"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show pools and nodes: readiness, Windows build, versions and pods",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return workflow.Status(cmd.Context(), a.Env)
		},
	}
	a.addCommonFlags(cmd)
	return cmd
}
