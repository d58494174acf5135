// Package cli holds the commands: flags, wiring and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The OIDC provider, as in kubectl.
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/verify"
)

// The exit statuses.
const (
	exitOK     = 0
	exitNo     = 1
	exitFailed = 2
)

// errNo is the answer no, once it has been shown.
var errNo = errors.New("the answer is no")

var errInterrupted = errors.New("interrupted")

// app is what all commands share.
type app struct {
	in          *os.File
	out, errOut *report.Printer
	// rawOut is standard output for what is not text to be read, such as a bundle.
	rawOut     io.Writer
	progress   *report.Progress
	connection *genericclioptions.ConfigFlags
	// reach holds the flags that lie over the file's eks block.
	reach config.EKS
	// azureCluster lies over the file's azure block.
	azureCluster string
	// deletesCluster is set for remove --delete-cluster, which goes on although the cluster may not answer.
	deletesCluster bool
	// unidentified says why cluster.id could not be compared with the cluster's. It is nil if it was, or if there is none.
	unidentified error

	file string
	// fileNamed is set where -f was given, so that a missing file is never passed over.
	fileNamed bool
	// fileIsPlan is set where file is a saved plan.
	fileIsPlan bool
	// configOutput is where init writes, unless that is standard output.
	configOutput *output.File
	// retranslated stands in for a ClusterConfig that was refused at first.
	retranslated *eksctl.Result
	format       format
	namespace    string
	timeout      time.Duration
	parallel     int
	offline      bool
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
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command line and returns the exit status. Cancelling ctx interrupts it.
func Run(ctx context.Context, args []string, stdin *os.File, stdout, stderr io.Writer) int {
	a := &app{
		in: stdin, rawOut: stdout, out: report.NewPrinter(stdout), errOut: report.NewPrinter(stderr),
		format: textFormat, timeout: defaultTimeout, parallel: defaultParallel,
	}
	a.progress = report.NewProgress(a.errOut)
	stop := context.AfterFunc(ctx, func() { a.progress.Progress("", "Stopping and cleaning up. Ctrl-C again stops at once.") })
	defer stop()

	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, errInterrupted) {
		err = errInterrupted
	} else if err == nil && a.out.Err() != nil && !errors.Is(a.out.Err(), syscall.EPIPE) {
		err = a.out.Err()
	}
	return a.exit(err)
}

func (a *app) exit(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errNo):
		return exitNo
	}
	a.errOut.Error(err)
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
your Linux workloads safe while it does, and proves that the result works.

Start with "dormer check", or "dormer init" and "dormer plan".
All of kubectl's connection flags work.

Exit status: 0 all is well; 1 the answer is no; 2 it could not be done.`,
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.fileNamed = cmd.Flags().Changed("file")
			if a.parallel < 1 || a.timeout <= 0 {
				return errors.New("--parallel and --timeout must be more than 0")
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
	a.connection = genericclioptions.NewConfigFlags(true)
	a.connection.AddFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "kubeconfig" && flag.Name != "context" })
	a.addReachFlags(flags)
	flags.BoolVar(&a.offline, "offline", false, "Contact only the cluster, the hosts and the cloud's API")

	cobra.EnableCommandSorting = false
	root.AddCommand(a.initCommand(), a.checkCommand(), a.planCommand(), a.showCommand(), a.applyCommand(), a.verifyCommand(), a.statusCommand(),
		a.removeCommand(), a.exportCommand(), a.pinCommand(), a.bundleCommand(), a.mirrorCommand(), a.eksctlCommand(), a.versionCommand())
	return root
}
