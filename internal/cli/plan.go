package cli

import (
	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/workflow"
)

func (a *app) addPlanFlags(cmd *cobra.Command, options *plan.Options, full *bool) {
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&options.Until, "until", "", "Run only this `STEP` and the steps that it needs")
	cmd.Flags().BoolVar(&options.NoVerify, "no-verify", false, "Run no probe pods, before or after")
	cmd.Flags().BoolVar(&options.RestartServices, "restart-services", false,
		"Also make the pending changes that restart services on Windows nodes")
	addFullFlag(cmd, full)
	cmd.Flags().IntVar(&a.Parallel, "parallel", workflow.DefaultParallel, "How many steps or hosts to work on at once")
}

func (a *app) planCommand() *cobra.Command {
	var o workflow.PlanOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show each step with its diff, its reason and its impact",
		Long: `Show what apply would do. It needs only read access to the cluster. It checks
the hosts over SSH, and changes nothing. Unless you pass --offline, it also
confirms that the downloads and images of its steps exist.`,
		Example: "  dormer plan --out change.plan\n  dormer plan --exit-code --skip-hosts",
		Args:    noArgs,
		RunE:    runWorkflow(a, workflow.Plan, &o),
	}
	a.addPlanFlags(cmd, &o.Options, &o.Full)
	a.addProbeNamespaceFlag(cmd)
	addFileFlag(cmd, &o.Out, "out", "Save the plan to this `FILE`, for show and apply --plan")
	cmd.Flags().BoolVar(&o.ExitCode, "exit-code", false, "Exit with 1 if there are steps")
	cmd.Flags().BoolVar(&o.SkipHosts, "skip-hosts", false, "Do not contact the hosts")
	return cmd
}
