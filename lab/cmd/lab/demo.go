package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

// prepare prints a command line, and returns the command with the environment of a user's shell.
func (s scene) prepare(ctx context.Context, line string) *exec.Cmd {
	fmt.Println("\n$ dormer " + line)
	cmd := tools.Command(ctx, s.Dir, s.dormer, strings.Fields(line)...)
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	cmd.Env = append(cmd.Env, s.env(controlplane.Operator)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

func (s scene) command(ctx context.Context, line string) error {
	if err := s.prepare(ctx, line).Run(); err != nil {
		return fmt.Errorf("dormer %s: %w", line, err)
	}
	return nil
}

// expectExit runs a command that must fail with the given exit status.
func (s scene) expectExit(ctx context.Context, status int, line string) error {
	err := s.command(ctx, line)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == status {
		return nil
	}
	return errors.Join(fmt.Errorf("dormer %s should have ended with %d", line, status), err)
}

// applyAgain runs apply, and counts its writes in the API server's audit log.
func (s scene) applyAgain(ctx context.Context) (int, error) {
	before, err := s.Writes()
	if err := errors.Join(err, s.command(ctx, "apply --yes")); err != nil {
		return 0, err
	}
	after, err := s.Writes()
	return len(after) - len(before), err
}

func (s scene) initialize(ctx context.Context) error {
	if err := s.command(ctx, "init --host win-1 --host win-2 --allow-reboot"); err != nil {
		return err
	}
	written, err := os.ReadFile(s.Path("dormer.yaml"))
	fmt.Println("(The lab adds its SSH configuration and its download site to the file.)")
	return errors.Join(err, os.WriteFile(s.Path("dormer.yaml"), append(written, s.Settings()...), 0o600))
}

func (s scene) kubeadm(ctx context.Context) error { return s.fromInitToRemove(ctx, "verify") }

func (s scene) fromInitToRemove(ctx context.Context, verify string) error {
	start := time.Now()
	if err := s.scenario.setUp(s, ctx); err != nil {
		return err
	}
	for _, line := range []string{"plan", "apply --yes --allow-outage", verify, "status"} {
		if err := s.command(ctx, line); err != nil {
			return err
		}
	}
	written, err := s.applyAgain(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("(Writes of that second apply, by the API server's audit log: %d.)\n", written)
	if err := s.command(ctx, "remove --all --restore --allow-outage --yes"); err != nil {
		return err
	}
	misplaced := s.Registry.TakeMisplacedPods()
	fmt.Printf("\nLinux pods that were ever bound to a Windows node: %d. The commands took %s.\n\n%s",
		len(misplaced), time.Since(start).Round(time.Second), whatIsReal)
	if written > 0 || len(misplaced) > 0 {
		return errors.New("the second apply wrote something, or a Linux pod was bound to a Windows node")
	}
	return nil
}
