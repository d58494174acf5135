package tools

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

//go:embed warm.ps1
var warmLoop string

// endMark closes a script's part of each output stream. The exit status follows it on the same line.
const endMark = "\x00lab-script-ended "

// idle has the PowerShell processes that are waiting for a script. They end with this process.
var idle = make(chan *warmShell, 8)

// Script is a run of a script file.
type Script struct {
	// Profile runs first.
	Profile, File, Dir string
	Args, Env          []string
	Stdout, Stderr     io.Writer
}

// ExitStatus is the error of a script that ends with another status than 0.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// ExitCode is the status, as for an exec.ExitError.
func (s ExitStatus) ExitCode() int { return int(s) }

// RunWarm is `pwsh -File` without the second that PowerShell takes to start: the script gets a
// new session and environment in a process that may have run others. When ctx ends, that
// process is killed together with its children.
func (s Script) RunWarm(ctx context.Context) (err error) {
	var shell *warmShell
	select {
	case shell = <-idle:
	default:
		shell, err = startWarmShell(s.Env)
		if err != nil {
			return err
		}
	}
	spare := context.AfterFunc(ctx, shell.kill)
	status, err := shell.run(s)
	if !spare() || err != nil {
		return errors.Join(err, shell.end())
	}
	select {
	case idle <- shell:
	default:
		_ = shell.end()
	}
	if status != 0 {
		return status
	}
	return nil
}

var parameterName = regexp.MustCompile(`^-[A-Za-z]+$`)

// call is the script's command line in PowerShell. As with -File, every value is a string.
func (s Script) call() string {
	line := ". " + quote(s.File)
	for _, arg := range s.Args {
		if !parameterName.MatchString(arg) {
			arg = quote(arg)
		}
		line += " " + arg
	}
	return line
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

type warmShell struct {
	cmd            *exec.Cmd
	kill           context.CancelFunc
	scripts        io.Writer
	stdout, stderr *bufio.Reader
}

func startWarmShell(env []string) (*warmShell, error) {
	life, kill := context.WithCancel(context.Background())
	cmd := PowerShell(life, "/", "-NoProfile", "-NonInteractive", "-Command", warmLoop)
	cmd.Env = env
	scripts, noStdin := cmd.StdinPipe()
	stdout, noStdout := cmd.StdoutPipe()
	stderr, noStderr := cmd.StderrPipe()
	if err := errors.Join(noStdin, noStdout, noStderr, cmd.Start()); err != nil {
		kill()
		return nil, err
	}
	return &warmShell{cmd, kill, scripts, bufio.NewReader(stdout), bufio.NewReader(stderr)}, nil
}

func (w *warmShell) end() error {
	w.kill()
	return w.cmd.Wait()
}

func (w *warmShell) run(s Script) (ExitStatus, error) {
	if err := json.NewEncoder(w.scripts).Encode(struct {
		Profile, Call, Dir, EndMark string
		Env                         []string
	}{". " + quote(s.Profile), s.call(), s.Dir, endMark, s.Env}); err != nil {
		return 0, err
	}
	errOutput := make(chan error)
	go func() {
		_, err := copyToEndMark(s.Stderr, w.stderr)
		errOutput <- err
	}()
	status, err := copyToEndMark(s.Stdout, w.stdout)
	return status, errors.Join(err, <-errOutput)
}

func copyToEndMark(to io.Writer, from *bufio.Reader) (ExitStatus, error) {
	for {
		line, err := from.ReadBytes('\n')
		output, digits, ended := bytes.Cut(line, []byte(endMark))
		// The script must keep running even if its output can no longer be written.
		_, _ = to.Write(output)
		if err != nil {
			return 0, fmt.Errorf("PowerShell ended before its script: %w", err)
		}
		if ended {
			status, err := strconv.Atoi(string(bytes.TrimSpace(digits)))
			return ExitStatus(status), err
		}
	}
}
