package workflow

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// EksctlOptions are the command line of one of the commands under `dormer eksctl`.
type EksctlOptions struct {
	plan.Options
	Approval Approval
	// Command is the command's path, such as "dormer eksctl create cluster".
	Command string
	Line    *eksctl.CommandLine
	Args    []string
	// PlanOnly is set where eksctl would wait for --approve.
	PlanOnly bool
	DryRun   bool
}

// Eksctl translates eksctl's command line to a configuration, and applies that.
func Eksctl(ctx context.Context, e *Env, o EksctlOptions) error {
	result, err := e.translateCommandLine(o)
	if err != nil && !o.DryRun {
		result, err = e.retryWithoutExistingNodeGroups(ctx, err)
	}
	if err != nil {
		return err
	}
	if o.DryRun {
		text, err := e.renderTranslation(result, "From `"+o.Command+"`.")
		if err == nil {
			Show(e, result.Config, func(*config.Config) { e.Out.Line(strings.TrimSuffix(text, "\n")) })
		}
		return err
	}
	e.showNotes(result)
	if !o.PlanOnly {
		return e.apply(ctx, result.Config, o.Options, o.Approval, nil)
	}

	s, err := e.connectForPlanning(ctx, e.request(result.Config))
	if err != nil {
		return err
	}
	work, err := s.plan(ctx, o.Options)
	if err != nil {
		return err
	}
	e.showPlan(work, false)
	if work.plan.Refusal() == nil && len(work.plan.Steps) > 0 {
		e.ErrOut.Line("Nothing was changed. To apply this plan, run the command again with --approve.")
	}
	return work.plan.Refusal()
}

func (e *Env) translateCommandLine(o EksctlOptions) (*eksctl.Result, error) {
	e.File = o.Line.File
	if e.File == "" {
		return o.Line.Translate(nil, o.Args)
	}
	source, err := e.readClusterConfig(e.File)
	if err != nil {
		return nil, err
	}
	return o.Line.Translate(source, o.Args)
}

// InitFromEksctl writes eksctl's ClusterConfig as dormer's own file. It contacts nothing.
func InitFromEksctl(e *Env, from string, options eksctl.Options, force bool) error {
	file, err := e.prepareConfigOutput(config.SSH{}, from, force)
	if err != nil {
		return err
	}
	source, err := e.readClusterConfig(from)
	if err != nil {
		return err
	}
	result, err := source.Translate(options)
	if err != nil {
		return err
	}
	text, err := e.renderTranslation(result, "Converted from eksctl's "+filepath.Base(from)+".")
	if err != nil {
		return err
	}
	found := result.Describe()
	summary := fmt.Sprintf("Converted %s: %s, with %s.", from, found[0], words.List(found[1:]))
	return e.writeConfig(file, text, initialized{File: e.File, Found: found}, summary, reviewAdvice)
}

// readClusterConfig reads a file that must be eksctl's. The path - is standard input.
func (e *Env) readClusterConfig(path string) (*eksctl.Source, error) {
	var data []byte
	var err error
	if path == "-" {
		path = "stdin"
		data, err = bounded.ReadAll(e.Terminal, bounded.MiB)
		if bounded.Exceeded(err) {
			err = errors.New("standard input is larger than 1 MiB, so it is not a ClusterConfig; pipe in one eksctl file")
		}
	} else {
		data, err = config.Read(path)
	}
	if err != nil {
		return nil, err
	}
	if source, err := eksctl.Parse(path, data); source != nil || err != nil {
		return source, err
	}
	if _, err := config.ParseTree(path, data); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s is not a ClusterConfig of eksctl.io/v1alpha5; for dormer's own file, run `dormer apply -f`", path)
}

// renderTranslation returns the text of the configuration, which includes the flags that say how the cluster is reached.
func (e *Env) renderTranslation(result *eksctl.Result, about string) (string, error) {
	c := result.Config
	provider, err := e.Providers.Resolve(e.request(c), nil)
	if err != nil {
		return "", err
	}
	if err := provider.StoreFlags(e.request(c)); err != nil {
		return "", err
	}
	for _, problem := range c.Complete(nil) {
		err = errors.Join(err, errors.New(problem.Field+": "+problem.Message))
	}
	if err != nil {
		return "", err
	}
	e.showNotes(result)
	return eksctl.Render(c, about)
}
