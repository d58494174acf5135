package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

type initialized struct {
	File    string         `json:"file"`
	Cluster report.Cluster `json:"cluster,omitzero"`
	Found   []string       `json:"found"`
}

func (a *app) initCommand() *cobra.Command {
	draft := config.Draft{}
	var force, create bool
	var from string
	var groups eksctl.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Look at the cluster and write a short dormer.yaml",
		Long: `Write a commented configuration for the cluster of the current context.
It changes nothing in the cluster. With "-f -" it prints the file instead.
With --from it converts an eksctl ClusterConfig, and contacts nothing.`,
		Example: "  dormer init --host 10.0.0.21 --host 10.0.0.22 --allow-reboot\n  dormer init --eks-cluster prod --region eu-west-1 --size 3\n  dormer init --context management --azure-cluster prod\n" +
			"  dormer init --eks-cluster shop --region eu-west-1 --new\n  dormer init --from cluster.yaml",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.prepareConfigOutput(draft.SSH, from, force); err != nil {
				return err
			}
			groups.New = create
			if cmd.Flags().Changed("from") {
				return a.convert(cmd.Flags(), from, groups)
			} else if len(groups.Include)+len(groups.Exclude) > 0 {
				return errors.New("--include and --exclude choose among the groups of a ClusterConfig; name it with --from")
			}
			draft.EKS.ManagedElsewhere = withoutNone(draft.EKS.ManagedElsewhere)
			if err := draft.Validate(); err != nil {
				return err
			} else if create && a.reach.Cluster != "" && a.azureCluster == "" {
				return a.initializeNewEKS(draft)
			}
			c := config.Empty()
			c.SSH = draft.SSH
			if create && a.azureCluster == "" {
				return errors.New("--new needs --azure-cluster or --eks-cluster, with the name of the cluster to create")
			} else if create {
				c.Azure.New = &config.NewCluster{}
			}
			s, err := a.connect(cmd.Context(), c)
			switch {
			case err != nil:
				return err
			case create:
				return s.initializeNew(cmd.Context(), draft)
			case s.unreached != nil:
				return s.unreached
			}
			return s.initialize(cmd.Context(), draft)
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
	addEKSDraftFlags(flags, &draft)
	flags.BoolVar(&create, "new", false, "Describe a cluster for apply to create, named by --eks-cluster, --azure-cluster or --from")
	flags.StringVar(&from, "from", "", "Convert the eksctl ClusterConfig in this `FILE`")
	eksctl.AddFilterFlags(flags, &groups)
	flags.BoolVar(&force, "force", false, "Overwrite the file")
	return cmd
}

// prepareConfigOutput checks the file that init writes. Not even --force lets it replace a file that init reads.
func (a *app) prepareConfigOutput(login config.SSH, from string, force bool) error {
	if a.file == "-" {
		return nil
	}
	inputs := append(a.credentialFiles(&config.Config{SSH: login}), output.Input{Path: from, Role: "the ClusterConfig to convert"})
	file, err := output.Prepare(a.file, configOutput, inputs)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(a.file); err == nil && !force {
		return fmt.Errorf("%s exists already; --force overwrites it", a.file)
	}
	a.configOutput = file
	return nil
}

func (s *session) initialize(ctx context.Context, draft config.Draft) error {
	seen, err := snapshot.Read(ctx, snapshot.Input{Client: s.client}, snapshot.ForPlans)
	if err == nil {
		err = seen.Require(cluster.Namespaces, cluster.Nodes, cluster.DaemonSets)
	}
	if err != nil {
		return err
	}
	found, err := s.readPlatform(ctx, seen)
	if err != nil {
		return err
	}
	draft.Platform, draft.ClusterID = platform.Detect(seen), seen.ID()
	draft.Owner = ownership.NameForNewFile(seen, draft.Pool, found.Pools(s.config))
	if err := errors.Join(s.completeForEKS(ctx, &draft, found), s.completeForAzure(ctx, &draft, found)); err != nil {
		return err
	}
	done := initialized{s.file, report.ClusterOf(seen), append(found.Describe(),
		words.Count(len(seen.NodesOf(corev1.Linux)), "Linux node"), words.Count(len(seen.NodesOf(corev1.Windows)), "Windows node"))}
	return s.writeDraft(draft, done, "Look it over")
}

func (s *session) writeDraft(draft config.Draft, done initialized, advice string) (err error) {
	draft.About = fmt.Sprintf("%s: %s", done.Cluster, strings.Join(done.Found, ", "))
	if key := draft.SSH.IdentityFile; key != "" && !strings.HasPrefix(key, "~") && filepath.Dir(s.file) != "." {
		// The file's paths start at its own folder, and the flag's at this one.
		draft.SSH.IdentityFile, err = filepath.Abs(key)
		if err != nil {
			return err
		}
	}
	return s.writeConfig(draft.Render(), done, "Cluster "+draft.About+".", advice)
}

func (a *app) writeConfig(text string, done initialized, summary, advice string) error {
	if a.file == "-" && a.format == jsonFormat {
		return errors.New(`"-f -" prints the file itself, which is YAML; leave out "-o json"`)
	} else if a.file == "-" {
		a.out.Line(strings.TrimSuffix(text, "\n"))
		return nil
	}
	if err := a.configOutput.Write([]byte(text)); err != nil {
		return err
	}
	next := "dormer plan"
	if a.fileNamed {
		next += " -f " + words.Shell(a.file)
	}
	show(a, done, func(initialized) {
		a.out.Line(fmt.Sprintf("%s\nWrote %s. %s, then run: %s", summary, a.file, advice, next))
	})
	return nil
}
