package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/plan"
)

const eksctlTimeout = 25 * time.Minute

const eksctlConsent = `As in eksctl, it does not ask. But a step that deletes needs your answer or --yes,
and one that causes an outage needs --allow-outage.`

func (a *app) eksctlCommand() *cobra.Command {
	cluster := a.eksctlAction(eksctl.CreateCluster, &cobra.Command{
		Use:   "cluster [NAME]",
		Short: "Create an EKS cluster with Linux and Windows nodes",
		Long:  "Create the cluster and its groups, turn Windows on, and verify. Run again, it goes on\nwhere it stopped.\n\n" + eksctlConsent,
		Example: "  dormer eksctl create cluster -f cluster.yaml\n" +
			"  dormer eksctl create cluster --name=shop --node-ami-family=WindowsServer2022CoreContainer",
	})
	group := a.eksctlAction(eksctl.CreateNodeGroup, &cobra.Command{
		Use: "nodegroup [NAME]", Aliases: []string{"ng"},
		Short: "Add a Windows or Linux group to an EKS cluster",
		Long:  "Turn Windows on, add the groups, and verify. Groups that others made are left alone.\n\n" + eksctlConsent,
		Example: "  dormer eksctl create nodegroup --cluster=shop --node-ami-family=WindowsServer2022CoreContainer\n" +
			"  dormer eksctl create nodegroup -f cluster.yaml --include='win-*'",
	})
	controllers := a.eksctlAction(eksctl.InstallVPCControllers, &cobra.Command{
		Use:   "install-vpc-controllers [NAME]",
		Short: "Turn on Windows addresses, which is what those controllers were for",
		Long: `EKS now runs the controller itself. This turns on its Windows addresses, and deletes
the old one if the cluster has it. Without --approve it only shows the plan.`,
		Example: "  dormer eksctl utils install-vpc-controllers --cluster=shop --approve",
	})
	root := eksctlBranch("eksctl", "Add Windows nodes with eksctl's commands, flags and files",
		eksctlBranch("create", "Create a cluster or a node group", cluster, group), eksctlBranch("utils", "Turn on Windows addresses", controllers))
	root.Long = "Each command is translated to a dormer configuration, which --dry-run prints, and\napplied. A flag or a field that dormer does not carry out is refused by name."
	return root
}

// eksctlBranch says of eksctl's other commands that they are not here, whatever flags follow.
func eksctlBranch(name, short string, below ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return fmt.Errorf("there is no `%s %s`. Of eksctl's commands, dormer has `create cluster`, `create nodegroup` and `utils install-vpc-controllers`; "+
				"for the others see `dormer status`, `dormer apply` and `dormer remove`", cmd.CommandPath(), args[0])
		},
	}
	cmd.AddCommand(below...)
	return cmd
}

// eksctlRun holds the flags that say how a line is carried out.
type eksctlRun struct {
	line    *eksctl.Line
	options plan.Options
	consent consent
	// planOnly is set where eksctl would wait for --approve.
	planOnly, dryRun bool
	timeout          time.Duration
}

func (a *app) eksctlAction(command eksctl.Command, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.SortFlags = false
	run := &eksctlRun{line: eksctl.AddFlags(command, flags), consent: consent{unlessDeleting: true}}
	// A flag here hides the persistent one of its name. kubectl's --namespace would otherwise claim -n.
	flags.StringVarP(&a.reach.Profile, "profile", "p", "", "The AWS `PROFILE` to use")
	flags.StringVar(&a.namespace, "namespace", "", "An existing `NAMESPACE` for probe pods (default: a new one, deleted afterwards)")
	flags.DurationVar(&run.timeout, "timeout", eksctlTimeout, "How long to wait for any one thing")
	flags.BoolVar(&run.dryRun, "dry-run", false, "Print the dormer configuration, and contact nothing")
	if command == eksctl.InstallVPCControllers {
		flags.BoolVar(&run.consent.yes, "approve", false, "Carry the plan out")
	}
	run.consent.addFlags(cmd)
	flags.Lookup("yes").Usage = "Do not ask, even before a step that deletes"
	flags.BoolVar(&run.options.NoVerify, "no-verify", false, "Run no probe pods, before or after")
	flags.IntVar(&a.parallel, "parallel", defaultParallel, "How many steps to work on at once")
	a.addOutputFlag(cmd)

	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.timeout = run.timeout
		if a.timeout <= 0 {
			return errors.New("--timeout must be more than 0")
		} else if a.reach.Cluster != "" || a.azureCluster != "" {
			return fmt.Errorf("name the cluster as eksctl does; see `%s --help`", cmd.CommandPath())
		}
		run.planOnly = command == eksctl.InstallVPCControllers && !run.consent.yes
		return a.runEksctl(cmd.Context(), run, args, cmd.CommandPath())
	}
	return cmd
}

func (a *app) runEksctl(ctx context.Context, run *eksctlRun, args []string, command string) (err error) {
	var file *eksctl.Source
	a.file = run.line.File
	if a.file != "" {
		file, err = a.readClusterConfig(a.file)
		if err != nil {
			return err
		}
	}
	result, err := run.line.Translate(file, args)
	if run.dryRun && err == nil {
		return a.printTranslation(result, "From `"+command+"`.")
	} else if run.dryRun {
		return err
	}
	s, err := a.openToPlan(ctx, func() (*config.Config, error) {
		if a.retranslated != nil {
			return a.translated(a.retranslated, nil)
		}
		return a.translated(result, err)
	})
	if err != nil {
		return err
	} else if !run.planOnly {
		return s.apply(ctx, run.options, run.consent, nil)
	}
	found, p, err := s.plan(ctx, run.options)
	if err != nil {
		return err
	}
	a.showPlan(found, p, false)
	if p.Refusal() == nil && len(p.Steps) > 0 {
		a.errOut.Line("Nothing was changed. To carry this out, run it again with --approve.")
	}
	return p.Refusal()
}

func (a *app) printTranslation(result *eksctl.Result, about string) error {
	text, err := a.renderTranslation(result, about)
	if err == nil {
		show(a, result.Config, func(*config.Config) { a.out.Line(strings.TrimSuffix(text, "\n")) })
	}
	return err
}
