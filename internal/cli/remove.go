package cli

import (
	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/workflow"
)

func (a *app) removeCommand() *cobra.Command {
	var o workflow.RemoveOptions
	cmd := &cobra.Command{
		Use:   "remove (--host HOST | --pool POOL | --all | --delete-cluster NAME | --plan FILE)",
		Short: "Drain and remove a host, a pool, or all of dormer's work",
		Long: `Drain nodes within their disruption budgets, reset their hosts and delete them.
It deletes only what dormer made. Changes to objects that others own stay,
unless --restore reverses them, which restarts Linux pods.

With --out it only saves the plan, which --plan runs later.`,
		Example: `  dormer remove --host 10.0.0.21
  dormer remove --all --restore --allow-outage
  dormer remove --pool old --out removal.plan
  dormer remove --plan removal.plan`,
		Args: noArgsAfterOutage(&o.Approval),
		RunE: runWorkflow(a, workflow.Remove, &o),
	}
	a.addCommonFlags(cmd)
	a.addProbeFlags(cmd)
	addApprovalFlags(cmd, &o.Approval)
	addFullFlag(cmd, &o.Approval.Full)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Removal.Hosts, "host", nil, "A `HOST` by its address or its node's name; may be repeated")
	flags.StringSliceVar(&o.Removal.Pools, "pool", nil, "All nodes of a `POOL`; may be repeated")
	flags.BoolVar(&o.Removal.All, "all", false, "All nodes and objects that dormer added")
	flags.StringVar(&o.Removal.Cluster, "delete-cluster", "",
		"The whole cluster `[NAMESPACE/]NAME`, if dormer created it; on EKS without a file, add --region")
	flags.BoolVar(&o.Removal.Restore, "restore", false, "With --all: also reverse the changes to objects that others own")
	flags.BoolVar(&o.Removal.Forget, "forget", false, "Do not reset the machines, because they are gone for good or were reset by hand")
	flags.BoolVar(&o.SkipHosts, "skip-hosts", false, "With --dry-run or --out: do not contact the hosts")
	flags.BoolVar(&o.NoVerify, "no-verify", false, "Run no probe pods, before or after")
	flags.BoolVar(&o.DryRun, "dry-run", false, "Show the steps and change nothing")
	addFileFlag(cmd, &o.Out, "out", "Save the plan to this `FILE`, for show and remove --plan, and change nothing")
	addFileFlag(cmd, &o.PlanFile, "plan", "Run the plan that remove --out saved to this `FILE`, and refuse if it has changed")
	flags.IntVar(&a.Parallel, "parallel", workflow.DefaultParallel, "How many steps or hosts to work on at once")
	refuseWithPlan(cmd, "file", "host", "pool", "all", "delete-cluster", "restore", "forget", "no-verify", "out")
	return cmd
}
