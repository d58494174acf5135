package cli

import (
	"errors"
	"path/filepath"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/workflow"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FORMAT",
		Short: "Write dormer's work as files: manifests, terraform, join-script, user-data or diagnose-script",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a format that this dormer exports: manifests, terraform, join-script, user-data or diagnose-script")
		},
	}
	cmd.AddCommand(a.manifestsCommand(), a.terraformCommand(), a.joinScriptCommand(), a.userDataCommand(), a.diagnoseScriptCommand())
	return cmd
}

func (a *app) manifestsCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Write dormer's objects as YAML, and changes to other objects as patches",
		Args:  noArgs,
		RunE:  runWorkflow(a, workflow.ExportManifests, &folder),
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&folder, "out", "dormer-manifests", "A new or empty `FOLDER`, or an earlier export to refresh")
	return cmd
}

func (a *app) terraformCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "terraform",
		Short: "Write the AWS resources as Terraform, and the Kubernetes objects as manifests",
		Long: `Write the pools of an EKS cluster, or with eks.new the whole cluster, as plain
resources of the AWS provider, for Terraform or OpenTofu. It only reads.`,
		Args: noArgs,
		RunE: runWorkflow(a, workflow.ExportTerraform, &folder),
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&folder, "out", "dormer-terraform", "A new or empty `FOLDER`")
	return cmd
}

func (a *app) userDataCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "user-data",
		Short: "Print what an EC2 instance needs to join a manual pool on EKS",
		Long: `Print the user data for an instance that you launch yourself. Standard error has
the command that launches one, with its tag, its profile and its security groups.`,
		Example: "  dormer export user-data > " + platform.UserDataFile,
		Args:    noArgs,
		RunE:    runWorkflow(a, workflow.ExportUserData, &name),
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&name, "pool", "", "The `POOL` to join; needed if the file has several")
	return cmd
}

// plainFileName needs no quoting in cmd or PowerShell.
var plainFileName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*\.ps1$`)

var errScriptName = errors.New("--out: PowerShell runs only a file that ends in .ps1; name it with letters, digits, dashes and dots")

func (a *app) joinScriptCommand() *cobra.Command {
	var o workflow.JoinScriptOptions
	cmd := &cobra.Command{
		Use:   "join-script",
		Short: "Write the script that joins a host, and print its command line",
		Long: `Write the PowerShell script that dormer runs over SSH, for a host that you reach
by RDP or user data. The script contains no secret. The command line has a new
join token, which is the only thing written to the cluster.`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.TokenTTL < time.Minute || o.TokenTTL > 24*time.Hour {
				return errors.New("--token-ttl must be between 1m and 24h")
			}
			if o.Out != "" && !plainFileName.MatchString(filepath.Base(o.Out)) {
				return errScriptName
			}
			return workflow.ExportJoinScript(cmd.Context(), a.Env, o)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Pool, "pool", "", "The `POOL` to join; needed if the file has several")
	flags.StringVar(&o.Out, "out", "", "The `FILE` to write (default dormer-POOL.ps1)")
	flags.BoolVar(&o.NoToken, "no-token", false, "Make no token: for review, or to check, upgrade or reset a host")
	flags.DurationVar(&o.TokenTTL, "token-ttl", 2*time.Hour, "How long the token lasts")
	return cmd
}

func (a *app) diagnoseScriptCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "diagnose-script",
		Short: "Write the script that check --hosts runs, for a node without SSH",
		Long: `Write the PowerShell script that reads a Windows node's services, HNS, firewall, disk and logs.
It changes nothing, suits any cluster, and writes a JSON file that "dormer check" reads.`,
		Args: noArgs,
		RunE: func(*cobra.Command, []string) error {
			if !plainFileName.MatchString(filepath.Base(file)) {
				return errScriptName
			}
			return workflow.ExportDiagnoseScript(a.Env, file)
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&file, "out", "dormer-diagnose.ps1", "The `FILE` to write")
	return cmd
}
