// Package tools finds the real programs that scripts/tools.sh installs, and builds the project's own.
package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// The sets of programs, as scripts/tools.sh names them.
const (
	Common    = "lab"
	Helm3     = "helm3"
	AWS       = "aws"
	Terraform = "terraform"
	Newest    = "1.34"
	Previous  = "1.33"
	Oldest    = "1.29"
)

// Path returns the location of a file of a set, such as "bin/etcd".
func Path(set, file string) string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cmp.Or(os.Getenv("DORMER_TOOLS"), filepath.Join(cache, "dormer", "tools")), set, file)
}

// Require fails unless the sets are installed.
func Require(sets ...string) error {
	for _, set := range sets {
		if _, err := os.Stat(Path(set, ".pinned")); err != nil {
			return fmt.Errorf("the lab's programs are not installed; `make test` and `scripts/tools.sh %s` install them: %w",
				strings.Join(sets, " "), err)
		}
	}
	return nil
}

// Command makes a process that inherits no proxy or credential, and ends with
// ctx or with this process, together with its children.
func Command(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// Output runs a command and returns its standard output. An error includes the standard error.
func Output(cmd *exec.Cmd) (string, error) {
	var output bytes.Buffer
	cmd.Stderr = &output
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, strings.TrimSpace(output.String()))
	}
	return string(out), nil
}

// Until polls until done reports true, or ctx ends.
func Until(ctx context.Context, done func() bool) error {
	for pause := 25 * time.Millisecond; !done(); pause = min(pause*5/4, 200*time.Millisecond) {
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// Sleep pauses, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
