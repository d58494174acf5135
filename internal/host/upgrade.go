package host

import (
	"context"
	"math"
	"slices"
	"strconv"

	"dormer.dev/dormer/internal/wait"
)

// Stage downloads and verifies the new programs, without touching the running ones.
// It returns the names of the downloads and the settings that Upgrade would replace.
func (m Machine) Stage(ctx context.Context, waiter wait.Waiter) ([]string, error) {
	facts, err := m.job("Stage").runToEnd(ctx, waiter)
	return slices.Concat(facts.Outdated, facts.Pending), err
}

// Upgrade installs the staged programs and the script's settings, and returns once they run. The node must have been drained.
func (m Machine) Upgrade(ctx context.Context, waiter wait.Waiter) error {
	return m.replace(ctx, waiter, "Upgrade")
}

// StageSettings names the settings that Restart would replace.
func (m Machine) StageSettings(ctx context.Context, waiter wait.Waiter) ([]string, error) {
	facts, err := m.job("Stage", "-SettingsOnly").runToEnd(ctx, waiter)
	return facts.Pending, err
}

// Restart is like Upgrade, but changes only the settings.
func (m Machine) Restart(ctx context.Context, waiter wait.Waiter) error {
	return m.replace(ctx, waiter, "Configure")
}

func (m Machine) replace(ctx context.Context, waiter wait.Waiter, action string) error {
	seconds := int(math.Ceil(waiter.Timeout.Seconds()))
	_, err := m.job(action, "-WaitSeconds", strconv.Itoa(seconds)).runToEnd(ctx, waiter)
	return err
}

// Rollback restores the programs and settings that the latest Upgrade or Restart replaced, even if that did not finish.
func (m Machine) Rollback(ctx context.Context, waiter wait.Waiter) error {
	_, err := m.job("Rollback").runToEnd(ctx, waiter)
	return err
}
