package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/workflow"
)

const eksctlTimeout = 25 * time.Minute

const eksctlConsent = `As in eksctl, it does not ask. But a step that deletes needs your answer or --yes,
and one that causes an outage needs --allow-outage.`

func (a *app) eksctlCommand() *cobra.Command {
	cluster := a.eksctlAction(eksctl.CreateCluster, &cobra.Command{
		Use:   "cluster [NAME]",
		Short: "Create an EKS cluster with Linux and Windows nodes",
		Long: "Create the cluster and its node groups, turn Windows on, and verify. If it is stopped,\nrun it again to continue.\n\n" +
			eksctlConsent,
		Example: "  dormer eksctl create cluster -f cluster.yaml\n" +
			"  dormer eksctl create cluster --name=shop --node-ami-family=WindowsServer2022CoreContainer",
	})
	group := a.eksctlAction(eksctl.CreateNodeGroup, &cobra.Command{
		Use: "nodegroup [NAME]", Aliases: []string{"ng"},
		Short: "Add a Windows or Linux node group to an EKS cluster",
		Long:  "Turn Windows on, add the node groups, and verify. Node groups that others made are left alone.\n\n" + eksctlConsent,
		Example: "  dormer eksctl create nodegroup --cluster=shop --node-ami-family=WindowsServer2022CoreContainer\n" +
			"  dormer eksctl create nodegroup -f cluster.yaml --include='win-*'",
	})
	controllers := a.eksctlAction(eksctl.InstallVPCControllers, &cobra.Command{
		Use:   "install-vpc-controllers [NAME]",
		Short: "Turn on IP addresses for Windows pods, which those controllers used to do",
		Long: `EKS now runs the controller itself. This turns on its Windows addresses, and deletes
the old one if the cluster has it. Without --approve it only shows the plan.`,
		Example: "  dormer eksctl utils install-vpc-controllers --cluster=shop --approve",
	})
	root := eksctlBranch("eksctl", "Add Windows nodes with eksctl's commands, flags and files",
		eksctlBranch("create", "Create a cluster or a node group", cluster, group),
		eksctlBranch("utils", "Turn on IP addresses for Windows pods", controllers))
	root.Long = "Each command is translated to a dormer configuration, which --dry-run prints, and\n" +
		"applied. A flag or a field that dormer does not support is refused by name."
	return root
}

// eksctlBranch refuses eksctl's other commands by name, whatever flags follow them.
func eksctlBranch(name, short string, below ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return fmt.Errorf("there is no `%s %s`. "+
				"Of eksctl's commands, dormer has `create cluster`, `create nodegroup` and `utils install-vpc-controllers`; "+
				"for the others see `dormer status`, `dormer apply` and `dormer remove`", cmd.CommandPath(), args[0])
		},
	}
	cmd.AddCommand(below...)
	return cmd
}

func (a *app) eksctlAction(command eksctl.Command, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.SortFlags = false
	o := workflow.EksctlOptions{Line: eksctl.AddFlags(command, flags), Approval: workflow.Approval{YesUnlessDeleting: true}}
	// This default differs from that of the other commands, which share a.Timeout.
	var timeout time.Duration
	// A flag here hides the persistent one of its name. kubectl's --namespace would otherwise claim -n.
	flags.StringVarP(&a.Connection.Profile, "profile", "p", "", profileUsage)
	flags.StringVar(&a.Namespace, "namespace", "", "An existing `NAMESPACE` for probe pods (default: a new one, deleted afterwards)")
	flags.DurationVar(&timeout, "timeout", eksctlTimeout, "How long each wait may take")
	flags.BoolVar(&o.DryRun, "dry-run", false, "Print the dormer configuration, and contact nothing")
	if command == eksctl.InstallVPCControllers {
		flags.BoolVar(&o.Approval.Yes, "approve", false, "Run the plan")
	}
	addApprovalFlags(cmd, &o.Approval)
	flags.Lookup("yes").Usage = "Do not ask, even before a step that deletes"
	flags.BoolVar(&o.NoVerify, "no-verify", false, "Run no probe pods, before or after")
	flags.IntVar(&a.Parallel, "parallel", workflow.DefaultParallel, "How many steps to work on at once")
	a.addOutputFlag(cmd)

	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if timeout <= 0 {
			return errors.New("--timeout must be more than 0")
		}
		if len(a.Connection.Clusters) > 0 {
			return fmt.Errorf("name the cluster as eksctl does; see `%s --help`", cmd.CommandPath())
		}
		a.Timeout = timeout
		o.Command, o.Args = cmd.CommandPath(), args
		o.PlanOnly = command == eksctl.InstallVPCControllers && !o.Approval.Yes
		return workflow.Eksctl(cmd.Context(), a.Env, o)
	}
	return cmd
}
