// Package workflow has the flow of each command, one exported function in one file, to be read from top to bottom.
// It knows platforms, pod networks and add-ons only through their interfaces.
package workflow

import (
	"context"
	"errors"
	"io"
	"time"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/wait"
)

// ErrNo means that the command ran, has shown its result, and the answer is no.
var ErrNo = errors.New("the answer is no")

// Format is the value of -o.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
	JUnit Format = "junit"
)

// DefaultParallel is how many steps or hosts are worked on at once.
const DefaultParallel = 8

// Terminal is the user's side of a command.
type Terminal interface {
	io.Reader
	platform.Prompter
}

// Env is what all commands share: the providers, the streams and the common flags.
type Env struct {
	Providers platform.Providers

	Terminal    Terminal
	Out, ErrOut *report.Printer
	// RawOut is standard output for data that is not text, such as a bundle.
	RawOut   io.Writer
	Progress *report.Progress

	Connection platform.Flags
	// File is the path of the configuration.
	File string
	// FileNamed is set if -f was given. A file that the user has named must exist.
	FileNamed bool
	Format    Format
	Namespace string
	Timeout   time.Duration
	Parallel  int
	Offline   bool

	// fileIsPlan is set once a saved plan has taken the place of the configuration.
	fileIsPlan bool
}

// Show prints a result in the format that the user asked for.
func Show[T any](e *Env, document T, asText func(T)) {
	if e.Format == JSON {
		report.JSON(e.Out, document)
	} else {
		asText(document)
	}
}

// askToContinue returns an error unless the user answers yes.
func (e *Env) askToContinue(ctx context.Context) error {
	if !e.Terminal.Interactive() {
		return errors.New("nothing was changed, because there is no terminal to ask on; pass --yes")
	}
	yes, err := e.Terminal.Confirm(ctx, "\nGo ahead? [y/N] ")
	if yes || err != nil {
		return err
	}
	return errors.New("nothing was changed, as you asked")
}

// withProgress shows work that is outside any plan as if it were a step.
func (e *Env) withProgress(id, description string, work func(wait.Waiter) error) error {
	step := &plan.Step{ID: id, Description: description}
	e.Progress.Started(step)
	err := work(e.waiter(id))
	e.Progress.Ended(step, err)
	return err
}

// waiter shows its progress under a step's ID, which may be empty.
func (e *Env) waiter(id string) wait.Waiter {
	return wait.Waiter{Timeout: e.Timeout, Transient: cluster.IsTransient, Say: func(message string) { e.Progress.Progress(id, message) }}
}
