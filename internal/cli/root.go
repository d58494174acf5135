// Package cli has the flags, prompts and exit statuses of the commands. Package workflow has what they do.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The OIDC provider, as in kubectl.
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/providers"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/workflow"
)

// The exit statuses.
const (
	exitOK     = 0
	exitNo     = 1
	exitFailed = 2
)

var errInterrupted = errors.New("interrupted")

// app builds the commands. Their flags fill in the Env that the workflows get.
type app struct {
	*workflow.Env
	// clusterFlags lists the flags that name a cluster of one platform.
	clusterFlags []string
}

// Main runs this process's command line and returns the exit status.
func Main() int {
	// Whatever the libraries log also comes back as an error.
	klog.SetLogger(logr.Discard())

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must not end a run halfway through an outage.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errInterrupted)
	}()
	return Run(ctx, providers.All(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command line and returns the exit status. Cancelling ctx interrupts it.
func Run(ctx context.Context, all platform.Providers, args []string, stdin *os.File, stdout, stderr io.Writer) int {
	errOut := report.NewPrinter(stderr)
	a := &app{Env: &workflow.Env{
		Providers: all,
		Terminal:  terminal{stdin, errOut}, Out: report.NewPrinter(stdout), ErrOut: errOut, RawOut: stdout, Progress: report.NewProgress(errOut),
		Format: workflow.Text, Timeout: defaultTimeout, Parallel: workflow.DefaultParallel,
	}}
	stop := context.AfterFunc(ctx, func() { a.Progress.Progress("", "Stopping and cleaning up. Ctrl-C again stops at once.") })
	defer stop()

	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, errInterrupted) {
		err = errInterrupted
	} else if err == nil && a.Out.Err() != nil && !errors.Is(a.Out.Err(), syscall.EPIPE) {
		err = a.Out.Err()
	}
	return a.exit(err)
}

// runWorkflow is the RunE of a command that only hands its flags to a workflow.
func runWorkflow[T any](a *app, flow func(context.Context, *workflow.Env, T) error, options *T) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error { return flow(cmd.Context(), a.Env, *options) }
}

func (a *app) exit(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, workflow.ErrNo):
		return exitNo
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(file, fs.ErrNotExist) && err.Error() == file.Error() {
		// Go's own text starts with the name of the system call.
		err = fmt.Errorf("there is no file or folder %s; check the path", file.Path)
	}
	a.ErrOut.Error(err)
	if _, failedProbe := errors.AsType[*verify.FailedError](err); failedProbe {
		return exitNo
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "dormer",
		Short: "Add Windows nodes to the Kubernetes cluster you already have",
		Long: `dormer adds Windows nodes to the Kubernetes cluster you already have, keeps
your Linux workloads safe while it does, and verifies that the result works.

Start with "dormer check", or "dormer init" and "dormer plan".
All of kubectl's connection flags work.

The exit status is 0 for success, 1 for a finding or a failed check, and 2 for an error.`,
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.FileNamed = cmd.Flags().Changed("file")
			if a.Parallel < 1 || a.Timeout <= 0 {
				return errors.New("--parallel and --timeout must be more than 0")
			}
			if problem := config.ProxyProblem(a.Connection.Proxy); a.Connection.Proxy != "" && problem != "" {
				return errors.New("--proxy: " + problem)
			}
			return nil
		},
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl dormer"}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	a.addConnectionFlags(flags)
	flags.BoolVar(&a.Offline, "offline", false, "Contact only the cluster, the hosts and the cloud's API")

	cobra.EnableCommandSorting = false
	root.AddCommand(a.initCommand(), a.checkCommand(), a.planCommand(),
		a.showCommand(), a.applyCommand(), a.verifyCommand(), a.statusCommand(),
		a.removeCommand(), a.exportCommand(), a.pinCommand(), a.bundleCommand(), a.mirrorCommand(), a.eksctlCommand(), a.versionCommand())
	return root
}
