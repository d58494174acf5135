package cli

import (
	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/workflow"
)

func (a *app) applyCommand() *cobra.Command {
	var o workflow.ApplyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Show the plan, ask, run it and verify the result",
		Long: `Make the cluster match the configuration. If apply is stopped at any point, the
next apply finishes the job. If there is nothing to do, it writes nothing.`,
		Example: "  dormer apply --allow-outage --until flannel/vni\n  dormer apply\n  dormer apply --plan change.plan --allow-outage --yes",
		Args:    noArgsAfterOutage(&o.Approval),
		RunE:    runWorkflow(a, workflow.Apply, &o),
	}
	a.addPlanFlags(cmd, &o.Options, &o.Approval.Full)
	a.addProbeFlags(cmd)
	addApprovalFlags(cmd, &o.Approval)
	addFileFlag(cmd, &o.PlanFile, "plan", "Run the plan that plan --out saved to this `FILE`, and refuse if it has changed")
	refuseWithPlan(cmd, "file", "until", "no-verify", "restart-services")
	return cmd
}
