package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/chart"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/words"
)

// PinOptions are the flags of `dormer pin`.
type PinOptions struct {
	pin.Options
	Assumed         AssumedNodes
	Chart           chart.Release
	Write, ExitCode bool
}

// Pin adds the placement that workloads lack, to files, a stream or Helm values.
func Pin(ctx context.Context, e *Env, paths []string, o PinOptions) error {
	c, err := e.loadOptionalConfigOffline()
	switch {
	case err != nil && e.FileNamed && o.Chart.Chart != "":
		return fmt.Errorf("%w\n-f names dormer's own configuration; if this is a Helm values file, use --values %s", err, words.Shell(e.File))
	case err != nil && e.FileNamed:
		return fmt.Errorf("%w\n-f names dormer's own configuration; to pin manifests: dormer pin %s", err, words.Shell(e.File))
	case err != nil:
		return err
	}
	// Here the release picks among the pools, so each pool keeps its own.
	o.Pools = AssumedNodes{Taints: o.Assumed.Taints}.pools(c)
	o.LeaveAlone, o.Release = c.LeaveAlone, o.Assumed.Release
	var shown report.Pin
	switch {
	case slices.Contains(paths, "-"):
		shown, err = e.pinStream(ctx, o)
	case o.Chart.Chart != "":
		shown, err = e.pinChart(ctx, o)
	default:
		shown, err = e.pinFiles(ctx, paths, o)
	}
	unfinished := len(shown.With(report.Conflict, report.Unreached)) > 0
	if err == nil && (unfinished || o.ExitCode && len(shown.With(report.Pinned)) > 0) {
		return ErrNo
	}
	return err
}

// pinStream writes the whole stream even if a workload is not pinned. The exit status then stops Helm, which would hide a warning.
func (e *Env) pinStream(ctx context.Context, o PinOptions) (report.Pin, error) {
	if e.Terminal.Interactive() {
		return report.Pin{}, errors.New("standard input is a terminal; pipe manifests into `dormer pin -`")
	}
	var edited []byte
	result, err := untilInterrupted(ctx, func() (result *pin.Result, err error) {
		data, err := bounded.ReadAll(e.Terminal, manifest.FileLimit)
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
	e.Out.Raw(string(edited))
	e.ErrOut.PinSummary(shown, "")
	return shown, nil
}

func (e *Env) pinFiles(ctx context.Context, paths []string, o PinOptions) (report.Pin, error) {
	result, err := untilInterrupted(ctx, func() (*pin.Result, error) { return pin.Files(ctx, paths, o.Options) })
	if err == nil && o.Write {
		err = pin.Write(result.Files)
	}
	if err != nil {
		return report.Pin{}, err
	}
	shown, next := report.NewPin(result), "No file needs an edit."
	shown.Written = o.Write && len(result.Files) > 0
	switch {
	case shown.Written:
		next = "Edited " + words.Count(len(result.Files), "file") + "."
	case len(result.Files) > 0:
		next = "Nothing was written; --write edits " + words.Count(len(result.Files), "file") + "."
	case len(shown.With(report.Conflict, report.Unreached)) > 0:
		next = "No file was edited."
	}
	Show(e, shown, func(shown report.Pin) {
		e.Out.Diffs(shown.Files)
		e.ErrOut.PinSummary(shown, next)
	})
	return shown, nil
}

func (e *Env) pinChart(ctx context.Context, o PinOptions) (report.Pin, error) {
	// Helm would log warnings about the values that the search only tries.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	o.Chart.Namespace = cmp.Or(o.Chart.Namespace, metav1.NamespaceDefault)
	result, err := untilInterrupted(ctx, func() (*chart.Result, error) { return chart.Pin(ctx, o.Chart, o.Options) })
	if err != nil {
		return report.Pin{}, err
	}
	shown, next := report.NewPin(&result.Result), "No value is needed."
	shown.Chart = &report.PinnedChart{Name: result.Name, Version: result.Version, Values: result.Values}
	switch {
	case len(shown.With(report.Unreached)) > 0:
		next = "To pin the workloads that no value reaches, use `dormer pin -` as a Helm post-renderer; see docs/pin.md."
	case len(shown.With(report.Pinned)) > 0:
		next = "Pass these values to Helm after your own. They change only the placement of the workloads."
	case len(shown.With(report.Conflict)) > 0:
		next = "Record the decision in your values, and run this again."
	}
	Show(e, shown, func(shown report.Pin) {
		e.Out.Raw(shown.Chart.Values)
		e.ErrOut.PinSummary(shown, next)
	})
	return shown, nil
}
