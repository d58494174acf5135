package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
	"dormer.dev/dormer/internal/workflow"
)

const nothingElsewhere = "none"

func (a *app) initCommand() *cobra.Command {
	var o workflow.InitOptions
	draft := &o.Flags
	var from string
	var groups eksctl.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Read the cluster and write a short dormer.yaml",
		Long: `Write a commented configuration for the cluster of the current context.
It changes nothing in the cluster. With "-f -" it prints the file instead.
With --from it converts an eksctl ClusterConfig, and contacts nothing.`,
		Example: `  dormer init --host 10.0.0.21 --host 10.0.0.22 --allow-reboot
  dormer init --eks-cluster prod --region eu-west-1 --size 3
  dormer init --context management --azure-cluster prod
  dormer init --eks-cluster shop --region eu-west-1 --new
  dormer init --from cluster.yaml`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("from") {
				if err := a.refuseDraftFlags(cmd.Flags()); err != nil {
					return err
				}
				groups.New = o.New
				return workflow.InitFromEksctl(a.Env, from, groups, o.Force)
			}
			if len(groups.Include)+len(groups.Exclude) > 0 {
				return errors.New("--include and --exclude choose among the node groups of a ClusterConfig; name it with --from")
			}
			if o.New && len(a.Connection.Clusters) == 0 {
				return fmt.Errorf("--new needs %s, with the name of the cluster to create", words.Or(a.clusterFlags))
			}
			if err := a.validateAssumed(cmd, workflow.AssumedNodes{Release: draft.Windows}, false); err != nil {
				return err
			}
			if slices.Equal(draft.ManagedElsewhere, []string{nothingElsewhere}) {
				// An empty list is still an answer, so init does not ask.
				draft.ManagedElsewhere = []string{}
			}
			return workflow.Init(cmd.Context(), a.Env, o)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&draft.Pool, "pool", "win", "The pool's `NAME`")
	flags.IntVar((*int)(&draft.Windows), "windows", int(windows.Server2022), "The Windows Server release, as its `YEAR`: 2019, 2022 or 2025")
	flags.StringSliceVar(&draft.Hosts, "host", nil, "A Windows host's `ADDRESS`, to join over SSH; may be repeated")
	flags.StringVar(&draft.SSH.User, "ssh-user", "", "The `USER` to log in as (default: from ssh_config, or Administrator)")
	flags.StringVar(&draft.SSH.IdentityFile, "ssh-key", "", "A private key `FILE` (default: the agent and ssh_config)")
	flags.BoolVar(&draft.AllowReboot, "allow-reboot", false, "Let dormer restart a host that lacks the Containers feature")
	flags.BoolVar(&draft.InstallFlannel, "install-flannel", false, "Let dormer install Flannel if no node has a pod network")
	flags.IntVar(&draft.Size, "size", config.DefaultSize, "EKS and Azure: the `NUMBER` of nodes")
	flags.StringVar(&draft.InstanceType, "instance-type", config.DefaultInstanceType, "EKS: their instance `TYPE`")
	flags.BoolVar(&draft.CreateEndpoints, "create-endpoints", false, "EKS: let dormer create the VPC endpoints that private nodes need")
	flags.StringSliceVar(&draft.ManagedElsewhere, "managed-elsewhere", nil,
		"EKS: the `RESOURCES` that Terraform or another tool manages, of "+
			strings.Join(config.ManageableElsewhere, ", ")+"; or "+nothingElsewhere+" (default: ask)")
	flags.BoolVar(&o.New, "new", false, "Describe a cluster for apply to create, named by --eks-cluster, --azure-cluster or --from")
	flags.StringVar(&from, "from", "", "Convert the eksctl ClusterConfig in this `FILE`")
	eksctl.AddFilterFlags(flags, &groups)
	flags.BoolVar(&o.Force, "force", false, "Overwrite the file")
	return cmd
}

// refuseDraftFlags refuses the flags whose values a ClusterConfig supplies.
func (a *app) refuseDraftFlags(flags *pflag.FlagSet) error {
	draftFlags := []string{
		"--pool", "--windows", "--host", "--ssh-user", "--ssh-key", "--allow-reboot", "--install-flannel",
		"--size", "--instance-type", "--create-endpoints", "--managed-elsewhere",
	}
	for _, flag := range append(draftFlags, a.clusterFlags...) {
		if flags.Changed(strings.TrimPrefix(flag, "--")) {
			return errors.New(flag + " cannot be used with --from; edit the file that it writes")
		}
	}
	return nil
}
