package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/workflow"
)

func (a *app) pinCommand() *cobra.Command {
	var o workflow.PinOptions
	var linuxTaints []string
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
			if err := cmp.Or(validatePin(o, paths, linuxTaints, a.Format), a.validateAssumed(cmd, o.Assumed, o.AskRegistries)); err != nil {
				return err
			}
			o.LinuxTaints = config.Pool{Taints: linuxTaints}.NodeTaints()
			return workflow.Pin(cmd.Context(), a.Env, paths, o)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.Write, "write", false, "Edit the files")
	flags.BoolVar(&o.ExitCode, "exit-code", false, "Exit with 1 if a workload needs an edit or a value")
	addChoice(cmd, &o.OS, "os", "", "The system of the workloads that do not select one", corev1.Linux, corev1.Windows)
	flags.IntVar((*int)(&o.Assumed.Release), "windows", 0, "The `YEAR` of Windows for the Windows workloads that do not select a build")
	flags.StringSliceVar(&o.Assumed.Taints, "taint", nil,
		"A `TAINT` of the Windows nodes, or none (default: the configuration's, or "+config.DefaultTaint+")")
	flags.StringSliceVar(&linuxTaints, "linux-taint", nil, "A `TAINT` of the Linux nodes, such as Rancher's cattle.io/os=linux:NoSchedule")
	flags.BoolVar(&o.AskRegistries, "images", false, "Ask registries what each image is built for")
	flags.StringVar(&o.Chart.Chart, "chart", "", "Print the Helm values that pin the `CHART` in this folder or archive")
	flags.StringArrayVar(&o.Chart.ValuesFiles, "values", nil, "A `FILE` of values that you install the chart with; may be repeated")
	flags.StringArrayVar(&o.Chart.Set, "set", nil, "A `KEY=VALUE` that you install the chart with, as for Helm; may be repeated")
	flags.StringVar(&o.Chart.KubeVersion, "kube-version", "", "The Kubernetes `VERSION` to render the chart for")
	flags.StringSliceVar(&o.Chart.APIVersions, "api-versions", nil, "An `API` that the chart may count on, as for helm template")
	flags.StringVarP(&o.Chart.Namespace, "namespace", "n", "", "The `NAMESPACE` to render the chart for")
	return cmd
}

func validatePin(o workflow.PinOptions, paths, linuxTaints []string, format workflow.Format) error {
	isChart, isStream := o.Chart.Chart != "", slices.Contains(paths, "-")
	hasChartFlags := len(o.Chart.ValuesFiles)+len(o.Chart.Set)+len(o.Chart.APIVersions) > 0 || o.Chart.KubeVersion+o.Chart.Namespace != ""
	switch {
	case !isChart && hasChartFlags:
		return errors.New("--values, --set, --kube-version, --api-versions and --namespace go with --chart")
	case !isChart && len(paths) == 0:
		return errors.New("name files or folders, - for a stream, or --chart CHART; " +
			"for a live cluster, `dormer check` says what to change and where")
	case isChart && len(paths) > 0, isStream && len(paths) > 1:
		return errors.New("give paths, or -, or --chart, but only one of the three")
	case o.Write && (isChart || isStream):
		return errors.New("--write edits files; values and streams go to standard output")
	case isStream && (format != workflow.Text || o.ExitCode):
		return errors.New("a stream comes out as it went in, so -o json and --exit-code do not apply")
	}
	for _, taint := range linuxTaints {
		if !config.IsTaint(taint) {
			return fmt.Errorf("--linux-taint %q: %s", taint, config.AllowedTaints)
		}
	}
	return nil
}
