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

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// format is the value of -o.
type format string

const (
	textFormat  format = "text"
	jsonFormat  format = "json"
	sarifFormat format = "sarif"
	junitFormat format = "junit"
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
	flag := choice[T]{value: value}
	for _, word := range allowed {
		flag.allowed = append(flag.allowed, string(word))
	}
	cmd.Flags().VarP(flag, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
}

// fileName is a flag that refuses to be empty. An unset shell variable must not turn "save the plan" into "carry it out".
type fileName struct{ value *string }

func (f fileName) String() string { return *f.value }
func (f fileName) Type() string   { return "string" }

func (f fileName) Set(value string) error {
	if value == "" {
		return errors.New("name a file")
	}
	*f.value = value
	return nil
}

// show writes a result in the format that was asked for.
func show[T any](a *app, document T, asText func(T)) {
	if a.format == jsonFormat {
		report.JSON(a.out, document)
	} else {
		asText(document)
	}
}

const (
	defaultTimeout  = 10 * time.Minute
	defaultParallel = 8
)

func (a *app) addOutputFlag(cmd *cobra.Command, more ...format) {
	addChoice(cmd, &a.format, "output", "o", "Output format", append([]format{textFormat, jsonFormat}, more...)...)
}

func (a *app) addCommonFlags(cmd *cobra.Command, moreFormats ...format) {
	cmd.Flags().StringVarP(&a.file, "file", "f", config.DefaultFile, "The configuration")
	a.addOutputFlag(cmd, moreFormats...)
}

func addFullFlag(cmd *cobra.Command, full *bool) {
	cmd.Flags().BoolVar(full, "full", false, "Print new objects whole")
}

func (a *app) addProbeNamespaceFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.namespace, "namespace", "n", "", "An existing namespace for probe pods (default: a new one, deleted afterwards)")
}

func (a *app) addProbeFlags(cmd *cobra.Command) {
	a.addProbeNamespaceFlag(cmd)
	cmd.Flags().DurationVar(&a.timeout, "timeout", defaultTimeout, "How long to wait for any one thing; pulling an image stops the clock")
}

func validateRelease(cmd *cobra.Command, year int) error {
	if cmd.Flags().Changed("windows") && !slices.Contains(windows.Releases, windows.Release(year)) {
		return fmt.Errorf("--windows %d: %s", year, config.AllowedReleases)
	}
	return nil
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
