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
		Short: "Keep each workload on nodes of its own OS, in manifests, streams and Helm values",
		Long: `Add a node selector to Linux workloads, so that they are not scheduled on Windows
nodes. Add the node selector, toleration and build that Windows workloads need.
This command needs no cluster. If a workload only has hints of Windows, it needs a
decision: it is not edited, and the exit status is 1.

For files and folders, the command prints a diff, and --write applies it. With -, it
edits standard input and writes it to standard output, as a Helm post-renderer does.
With --chart, it prints the Helm values that pin the chart.`,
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
	addChoice(cmd, &o.OS, "os", "", "The operating system of the workloads that do not select one", corev1.Linux, corev1.Windows)
	flags.IntVar((*int)(&o.Assumed.Release), "windows", 0, "The `YEAR` of Windows for the Windows workloads that do not select a build")
	flags.StringSliceVar(&o.Assumed.Taints, "taint", nil,
		"A `TAINT` of the Windows nodes, or none (default: the configuration's, or "+config.DefaultTaint+")")
	flags.StringSliceVar(&linuxTaints, "linux-taint", nil, "A `TAINT` of the Linux nodes, such as Rancher's cattle.io/os=linux:NoSchedule")
	flags.BoolVar(&o.AskRegistries, "images", false, "Ask the registries which OS each image is built for")
	flags.StringVar(&o.Chart.Chart, "chart", "", "Print the Helm values that pin the `CHART` in this folder or archive")
	flags.StringArrayVar(&o.Chart.ValuesFiles, "values", nil, "A `FILE` of values that you install the chart with; may be repeated")
	flags.StringArrayVar(&o.Chart.Set, "set", nil, "A `KEY=VALUE` that you install the chart with, as for Helm; may be repeated")
	flags.StringVar(&o.Chart.KubeVersion, "kube-version", "", "The Kubernetes `VERSION` to render the chart for")
	flags.StringSliceVar(&o.Chart.APIVersions, "api-versions", nil, "An `API` version that the chart can use, as for helm template")
	flags.StringVarP(&o.Chart.Namespace, "namespace", "n", "", "The `NAMESPACE` to render the chart for")
	return cmd
}

func validatePin(o workflow.PinOptions, paths, linuxTaints []string, format workflow.Format) error {
	isChart, isStream := o.Chart.Chart != "", slices.Contains(paths, "-")
	hasChartFlags := len(o.Chart.ValuesFiles)+len(o.Chart.Set)+len(o.Chart.APIVersions) > 0 || o.Chart.KubeVersion+o.Chart.Namespace != ""
	switch {
	case !isChart && hasChartFlags:
		return errors.New("--values, --set, --kube-version, --api-versions and --namespace can only be used with --chart")
	case !isChart && len(paths) == 0:
		return errors.New("name files or folders, - for a stream, or --chart CHART; " +
			"for a live cluster, `dormer check` says what to change and where")
	case isChart && len(paths) > 0, isStream && len(paths) > 1:
		return errors.New("use only one of these: paths, - or --chart")
	case o.Write && (isChart || isStream):
		return errors.New("--write only edits files; for - and --chart, redirect standard output")
	case isStream && (format != workflow.Text || o.ExitCode):
		return errors.New("-o json and --exit-code do not apply to a stream; name files, or remove these flags")
	}
	for _, taint := range linuxTaints {
		if !config.IsTaint(taint) {
			return fmt.Errorf("--linux-taint %q: %s", taint, config.AllowedTaints)
		}
	}
	return nil
}
