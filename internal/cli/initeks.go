package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/words"
)

const nothingElsewhere = "none"

var errHostOnEKS = errors.New("--host: on EKS dormer launches the instances itself; use --size")

func addEKSDraftFlags(flags *pflag.FlagSet, draft *config.Draft) {
	flags.IntVar(&draft.Size, "size", config.DefaultSize, "EKS and Azure: the `NUMBER` of nodes")
	flags.StringVar(&draft.InstanceType, "instance-type", config.DefaultInstanceType, "EKS: their instance `TYPE`")
	flags.BoolVar(&draft.CreateEndpoints, "create-endpoints", false, "EKS: let dormer create the VPC endpoints that private nodes need")
	flags.StringSliceVar(&draft.EKS.ManagedElsewhere, "managed-elsewhere", nil,
		"EKS: the `THINGS` that Terraform or another tool manages, of "+strings.Join(config.ManageableElsewhere, ", ")+"; or "+nothingElsewhere+" (default: ask)")
}

// completeForEKS records how the cluster was reached, and asks what dormer must leave to other tools.
func (s *session) completeForEKS(ctx context.Context, draft *config.Draft, found platform.Platform) error {
	cluster, isEKS := found.(*eks.Cluster)
	if !isEKS {
		return nil
	} else if len(draft.Hosts) > 0 {
		return errHostOnEKS
	}
	reach, elsewhere := s.account.Settings, draft.EKS.ManagedElsewhere
	draft.EKS = config.EKS{Profile: s.reach.Profile, Connect: reach.Connect, JumpHost: reach.JumpHost, ManagedElsewhere: elsewhere}
	draft.EKS.Proxy = storableProxy(reach.Proxy)
	draft.EKS.Cluster, draft.EKS.Region = cluster.Identity()
	draft.StockImage = cluster.NeedsStockImage()
	draft.Isolated = cluster.IsIsolated()
	if elsewhere != nil || !term.IsTerminal(int(s.in.Fd())) {
		return nil
	}
	s.errOut.Line("What Terraform or another tool manages, its next run would undo. For those, dormer prints the change instead of making it.")
	for _, thing := range cluster.Delegable() {
		yes, err := s.confirm(ctx, "Does another tool manage "+thing.Description+"? [y/N] ")
		if err != nil {
			return err
		} else if yes {
			draft.EKS.ManagedElsewhere = append(draft.EKS.ManagedElsewhere, thing.Name)
		}
	}
	return nil
}

// initializeNewEKS writes a file for a cluster that is not there yet, and contacts nothing.
func (a *app) initializeNewEKS(draft config.Draft) error {
	if len(draft.Hosts) > 0 {
		return errHostOnEKS
	} else if len(draft.EKS.ManagedElsewhere) > 0 {
		return errors.New("--managed-elsewhere: no other tool manages a cluster that dormer creates")
	}
	draft.Platform, draft.EKS = "eks", a.reach
	draft.EKS.New, draft.About = &config.NewEKS{Version: config.LatestVersion}, a.reach.Cluster+", which apply creates"
	draft.EKS.Proxy = storableProxy(a.reach.Proxy)
	var err error
	if path := *a.connection.KubeConfig; path != "" {
		draft.EKS.New.Kubeconfig, err = filepath.Abs(path)
	}
	if err := errors.Join(err, draft.Validate()); err != nil {
		return err
	}
	done := initialized{File: a.file, Found: []string{"the new EKS cluster " + a.reach.Cluster}}
	return a.writeConfig(draft.Render(), done, "Described "+done.Found[0]+". Nothing is created yet.", "Look it over")
}

// convert writes a ClusterConfig as dormer's own file, and contacts nothing.
func (a *app) convert(flags *pflag.FlagSet, from string, options eksctl.Options) error {
	for name := range strings.FieldsSeq("pool windows host ssh-user ssh-key allow-reboot install-flannel size instance-type create-endpoints managed-elsewhere eks-cluster azure-cluster") {
		if flags.Changed(name) {
			return errors.New("--" + name + " cannot be used with --from; edit the file that it writes")
		}
	}
	source, err := a.readClusterConfig(from)
	if err != nil {
		return err
	}
	result, err := source.Translate(options)
	if err != nil {
		return err
	}
	text, err := a.renderTranslation(result, "Converted from eksctl's "+filepath.Base(from)+".")
	if err != nil {
		return err
	}
	c, which := result.Config, "the existing EKS cluster "
	if options.New {
		which = "the new EKS cluster "
	}
	done := initialized{File: a.file, Found: []string{which + c.EKS.Cluster, words.Count(len(c.Pools), "Windows pool"), words.Count(len(c.EKS.LinuxPools), "Linux pool")}}
	return a.writeConfig(text, done, fmt.Sprintf("Converted %s: %s, with %s.", from, done.Found[0], words.List(done.Found[1:])), "Look it over")
}

// withoutNone makes the word for no things an empty list, which is still an answer.
func withoutNone(things []string) []string {
	if slices.Equal(things, []string{nothingElsewhere}) {
		return []string{}
	}
	return things
}

// storableProxy is empty for a URL with a login, since a file holds no password.
func storableProxy(url string) string {
	if strings.Contains(url, "@") {
		return ""
	}
	return url
}
