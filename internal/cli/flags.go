package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
	"dormer.dev/dormer/internal/workflow"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice[T]) Set(value string) error {
	*c.value = T(value)
	if !slices.Contains(c.allowed, value) {
		return errors.New("use " + words.Or(c.allowed))
	}
	return nil
}

func addChoice[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	flag := choice[T]{value, lists.Map(allowed, func(word T) string { return string(word) })}
	cmd.Flags().VarP(flag, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
}

// addFileFlag adds a flag that refuses to be empty. An unset shell variable must not turn "save the plan" into "run it".
func addFileFlag(cmd *cobra.Command, file *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(value string) error {
		if value == "" {
			return errors.New("name a file")
		}
		*file = value
		return nil
	})
}

// noArgs is cobra.NoArgs, whose message would call a file's name an unknown command.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("`%s` takes no arguments, but got %q; see `%[1]s --help`", cmd.CommandPath(), args[0])
	}
	return nil
}

// refuseWithPlan refuses the flags that shape a plan, if the command runs a saved one.
func refuseWithPlan(cmd *cobra.Command, names ...string) {
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if name, given := lists.Lookup(names, cmd.Flags().Changed); given && cmd.Flags().Changed("plan") {
			return fmt.Errorf("--%s cannot be used with --plan, which runs the plan as it was saved; leave out one of them", name)
		}
		return nil
	}
}

const defaultTimeout = 10 * time.Minute

func (a *app) addOutputFlag(cmd *cobra.Command, more ...workflow.Format) {
	addChoice(cmd, &a.Format, "output", "o", "Output format", append([]workflow.Format{workflow.Text, workflow.JSON}, more...)...)
}

func (a *app) addCommonFlags(cmd *cobra.Command, moreFormats ...workflow.Format) {
	cmd.Flags().StringVarP(&a.File, "file", "f", config.DefaultFile, "The configuration `FILE`")
	a.addOutputFlag(cmd, moreFormats...)
}

func addFullFlag(cmd *cobra.Command, full *bool) {
	cmd.Flags().BoolVar(full, "full", false, "Print new objects whole")
}

func (a *app) addProbeNamespaceFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.Namespace, "namespace", "n", "", "An existing namespace for probe pods (default: a new one, deleted afterwards)")
}

func (a *app) addProbeFlags(cmd *cobra.Command) {
	a.addProbeNamespaceFlag(cmd)
	cmd.Flags().DurationVar(&a.Timeout, "timeout", defaultTimeout, "How long each wait may take, not counting image pulls")
}

// expandWildcards does what the shells of Windows leave to the program. A pattern that matches nothing stays, to be reported.
func expandWildcards(paths []string) (expanded []string) {
	for _, path := range paths {
		var matches []string
		if runtime.GOOS == "windows" && strings.ContainsAny(path, "*?") {
			// A bracket is an ordinary character there.
			matches, _ = filepath.Glob(strings.ReplaceAll(path, "[", "[[]"))
		}
		if matches == nil {
			matches = []string{path}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

// addConnectionFlags adds kubectl's flags, and a flag --PLATFORM-cluster for each platform that finds clusters by name.
func (a *app) addConnectionFlags(flags *pflag.FlagSet) {
	connection := &a.Connection
	connection.Kubectl = genericclioptions.NewConfigFlags(true)
	connection.Kubectl.AddFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "kubeconfig" && flag.Name != "context" })

	connection.Clusters = map[string]string{}
	for _, provider := range a.Providers.Platforms {
		info := provider.Info()
		if info.ClusterFlag == "" {
			continue
		}
		name := info.Name + "-cluster"
		a.clusterFlags = append(a.clusterFlags, "--"+name)
		flags.Func(name, info.ClusterFlag, func(value string) error {
			connection.Clusters[info.Name] = value
			if value == "" {
				delete(connection.Clusters, info.Name)
			}
			return nil
		})
	}
	flags.StringVar(&connection.Region, "region", "", "The cluster's cloud `REGION`")
	flags.StringVar(&connection.Profile, "profile", "", profileUsage)
	flags.StringVar(&connection.JumpHost, "jump-host", "", "Reach the API server over SSH through `[USER@]HOST[:PORT]`")
	flags.StringVar(&connection.Proxy, "proxy", "", "Reach the API server through the proxy at `URL`")
}

const profileUsage = "The AWS `PROFILE` to use"
