package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/chart"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

type pinOptions struct {
	pin.Options
	chart               chart.Release
	write, exitCode     bool
	release             int
	taints, linuxTaints []string
}

func (a *app) pinCommand() *cobra.Command {
	var o pinOptions
	cmd := &cobra.Command{
		Use:   "pin [PATH... | - | --chart CHART]",
		Short: "Keep each workload on its own system, in manifests, streams and Helm values",
		Long: `Give Linux workloads the node selector that keeps them off Windows, and Windows
workloads the selector, toleration and build that they lack. It needs no cluster.
A workload that only hints at Windows needs a decision: it is not edited, and the
exit status is 1.

With paths it prints a diff, which --write applies. With - it filters a stream, as
a Helm post-renderer does. With --chart it prints the values that pin the chart.`,
		Example: `  dormer pin manifests/
  dormer pin --write --os windows --windows 2022 shop.yaml
  kustomize build . | dormer pin - | kubectl apply -f -
  dormer pin --chart ./traefik --values values.yaml > pin.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			paths = expandWildcards(paths)
			if err := validateRelease(cmd, o.release); err != nil {
				return err
			}
			return a.pin(cmd.Context(), paths, o)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.write, "write", false, "Edit the files")
	flags.BoolVar(&o.exitCode, "exit-code", false, "Exit with 1 if a workload needs an edit or a value")
	addChoice(cmd, &o.OS, "os", "", "The system of the workloads that do not select one", corev1.Linux, corev1.Windows)
	flags.IntVar(&o.release, "windows", 0, "The `YEAR` of Windows for the Windows workloads that do not select a build")
	flags.StringSliceVar(&o.taints, "taint", nil, "A `TAINT` of the Windows nodes, or none (default: the configuration's, or "+config.DefaultTaint+")")
	flags.StringSliceVar(&o.linuxTaints, "linux-taint", nil, "A `TAINT` of the Linux nodes, such as Rancher's cattle.io/os=linux:NoSchedule")
	flags.BoolVar(&o.AskRegistries, "images", false, "Ask registries what each image is built for")
	flags.StringVar(&o.chart.Chart, "chart", "", "Print the Helm values that pin the `CHART` in this folder or archive")
	flags.StringArrayVar(&o.chart.ValuesFiles, "values", nil, "A `FILE` of values that you install the chart with; may be repeated")
	flags.StringVar(&o.chart.KubeVersion, "kube-version", "", "The Kubernetes `VERSION` to render the chart for")
	flags.StringSliceVar(&o.chart.APIVersions, "api-versions", nil, "An `API` that the chart may count on, as for helm template")
	flags.StringVarP(&o.chart.Namespace, "namespace", "n", "", "The `NAMESPACE` to render the chart for")
	return cmd
}

func (o pinOptions) validate(paths []string, format format) error {
	isChart, isStream := o.chart.Chart != "", slices.Contains(paths, "-")
	switch {
	case !isChart && (o.chart.ValuesFiles != nil || o.chart.APIVersions != nil || o.chart.KubeVersion+o.chart.Namespace != ""):
		return errors.New("--values, --kube-version, --api-versions and --namespace go with --chart")
	case !isChart && len(paths) == 0:
		return errors.New("name files or folders, - for a stream, or --chart CHART; for a live cluster, `dormer check` says what to change and where")
	case isChart && len(paths) > 0, isStream && len(paths) > 1:
		return errors.New("give paths, or -, or --chart, but only one of the three")
	case o.write && (isChart || isStream):
		return errors.New("--write edits files; values and streams go to standard output")
	case isStream && (format != textFormat || o.exitCode):
		return errors.New("a stream comes out as it went in, so -o json and --exit-code do not apply")
	}
	for _, taint := range o.linuxTaints {
		if !config.IsTaint(taint) {
			return fmt.Errorf("--linux-taint %q: %s", taint, config.AllowedTaints)
		}
	}
	return nil
}

func (a *app) pin(ctx context.Context, paths []string, o pinOptions) error {
	node := checkOptions{images: o.AskRegistries, taints: o.taints}
	if err := cmp.Or(o.validate(paths, a.format), node.validate(a.offline)); err != nil {
		return err
	}
	c, err := a.loadConfigIfAny()
	if err != nil && a.fileNamed {
		return fmt.Errorf("%w\n-f names dormer's own configuration; manifests are given as paths, and Helm values by --values", err)
	} else if err != nil {
		return err
	}
	o.Pools, o.LeaveAlone, o.Release = node.pools(c), c.LeaveAlone, windows.Release(o.release)
	o.LinuxTaints = config.Pool{Taints: o.linuxTaints}.NodeTaints()
	var shown report.Pin
	switch {
	case slices.Contains(paths, "-"):
		shown, err = a.pinStream(ctx, o)
	case o.chart.Chart != "":
		shown, err = a.pinChart(ctx, o)
	default:
		shown, err = a.pinFiles(ctx, paths, o)
	}
	if err == nil && (len(shown.With(report.Conflict, report.Unreached)) > 0 || o.exitCode && len(shown.With(report.Pinned)) > 0) {
		return errNo
	}
	return err
}

// pinStream writes the whole stream even if a workload is left. The exit status then stops Helm, which would hide a mere warning.
func (a *app) pinStream(ctx context.Context, o pinOptions) (report.Pin, error) {
	if term.IsTerminal(int(a.in.Fd())) {
		return report.Pin{}, errors.New("standard input is a terminal; pipe manifests into `dormer pin -`")
	}
	var edited []byte
	result, err := untilInterrupted(ctx, func() (result *pin.Result, err error) {
		data, err := bounded.ReadAll(a.in, manifest.FileLimit)
		if err != nil {
			return nil, fmt.Errorf("reading standard input: %w", err)
		}
		edited, result, err = pin.Stream(ctx, data, o.Options)
		return result, err
	})
	if err != nil {
		return report.Pin{}, err
	}
	shown := report.NewPin(result)
	a.out.Raw(string(edited))
	a.errOut.PinSummary(shown, "")
	return shown, nil
}

func (a *app) pinFiles(ctx context.Context, paths []string, o pinOptions) (report.Pin, error) {
	result, err := untilInterrupted(ctx, func() (*pin.Result, error) { return pin.Files(ctx, paths, o.Options) })
	if err == nil && o.write {
		err = pin.Write(result.Files)
	}
	if err != nil {
		return report.Pin{}, err
	}
	shown, next := report.NewPin(result), "No file needs an edit."
	shown.Written = o.write && len(result.Files) > 0
	switch {
	case shown.Written:
		next = "Edited " + words.Count(len(result.Files), "file") + "."
	case len(result.Files) > 0:
		next = "Nothing was written; --write edits " + words.Count(len(result.Files), "file") + "."
	case len(shown.With(report.Conflict, report.Unreached)) > 0:
		next = "No file was edited."
	}
	show(a, shown, func(shown report.Pin) {
		a.out.Diffs(shown.Files)
		a.errOut.PinSummary(shown, next)
	})
	return shown, nil
}

func (a *app) pinChart(ctx context.Context, o pinOptions) (report.Pin, error) {
	// Helm would remark on each value that is only tried.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	o.chart.Namespace = cmp.Or(o.chart.Namespace, metav1.NamespaceDefault)
	result, err := untilInterrupted(ctx, func() (*chart.Result, error) { return chart.Pin(ctx, o.chart, o.Options) })
	if err != nil {
		return report.Pin{}, err
	}
	shown, next := report.NewPin(&result.Result), "No value is needed."
	shown.Chart = &report.PinnedChart{Name: result.Name, Version: result.Version, Values: result.Values}
	switch {
	case len(shown.With(report.Unreached)) > 0:
		next = "`dormer pin -` as a Helm post-renderer pins what no value reaches; see docs/pin.md."
	case len(shown.With(report.Pinned)) > 0:
		next = "Give Helm these values after your own. Rendered again, the chart differs only in placement."
	case len(shown.With(report.Conflict)) > 0:
		next = "Record the decision in your values, and run this again."
	}
	show(a, shown, func(shown report.Pin) {
		a.out.Raw(shown.Chart.Values)
		a.errOut.PinSummary(shown, next)
	})
	return shown, nil
}
