package host

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

const (
	progressPrefix = "dormer: "
	resultPrefix   = "dormer-result: "
	sendPrefix     = "dormer-send: "
)

var errDropped = errors.New("the SSH connection dropped")

// offlineError means that dormer could not log in.
type offlineError struct{ error }

func (e offlineError) Unwrap() error { return e.error }

// job is one run of the script, from a folder of its own in the user's home.
type job struct {
	Machine
	folder    string
	arguments []string
	// token is passed in a file, because other users can see command lines.
	token string
	// mayBeGone is set if the host may no longer exist. The job then fails at once if its first login fails.
	mayBeGone bool
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9._:/-]+$`)

func (j job) run(ctx context.Context, progress func(string)) (Facts, error) {
	if word, found := lists.Lookup(j.arguments, func(word string) bool { return !plainWord.MatchString(word) }); found {
		return Facts{}, fmt.Errorf("%q cannot be passed to the script", word)
	}
	connection, err := j.connect(ctx)
	if err != nil {
		return Facts{}, offlineError{err}
	}
	defer connection.close()
	facts, err := j.runOn(connection, progress)
	switch {
	case ctx.Err() != nil:
		return facts, context.Cause(ctx)
	case err != nil && !connection.alive():
		return facts, errDropped
	case !connection.alive():
		j.cleanUp(ctx)
	}
	return facts, err
}

// cleanUp deletes the folder of a job that finished just as a new pod network dropped the connection.
// The folder contains no secret, so one attempt is enough.
func (j job) cleanUp(ctx context.Context) {
	connection, err := j.connect(ctx)
	if err != nil {
		return
	}
	defer connection.close()
	if files, err := sftp.NewClient(connection.Client); err == nil {
		_ = files.RemoveAll(j.folder)
		_ = files.Close()
	}
}

func (j job) runOn(connection *connection, progress func(string)) (Facts, error) {
	files, err := sftp.NewClient(connection.Client)
	if err != nil {
		return Facts{}, fmt.Errorf("cannot start SFTP, which dormer needs to copy its script; check the sftp subsystem in sshd_config: %w", err)
	}
	defer files.Close()
	script, tokenFile := j.folder+"/node.ps1", j.folder+"/token"
	arguments := j.arguments
	defer func() { _ = files.RemoveAll(j.folder) }()
	err = files.MkdirAll(j.folder)
	if err == nil {
		err = upload(files, script, j.Script)
	}
	if err == nil && j.token != "" {
		arguments = slices.Concat(arguments, []string{"-TokenFile", tokenFile})
		err = upload(files, tokenFile, []byte(j.token))
	}
	if err != nil {
		return Facts{}, fmt.Errorf("copying the script to the user's home folder: %w", err)
	}
	return execute(connection.Client, Command(script, arguments...), progress, func(name string) error { return j.send(files, name) })
}

func upload(files *sftp.Client, path string, content []byte) error {
	file, err := files.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func execute(client *ssh.Client, command string, progress func(string), send func(string) error) (Facts, error) {
	session, err := client.NewSession()
	if err != nil {
		return Facts{}, err
	}
	defer session.Close()
	var stderr bytes.Buffer
	session.Stderr = &stderr
	output, err := session.StdoutPipe()
	if err != nil {
		return Facts{}, err
	}
	if err := session.Start(command); err != nil {
		return Facts{}, err
	}
	result, rest, err := readOutput(output, progress, send)
	if err != nil {
		return Facts{}, err
	}
	exitErr := session.Wait()
	var facts Facts
	if result != "" && json.Unmarshal([]byte(result), &facts) == nil {
		return facts, nil
	}
	if _, cutOff := errors.AsType[*ssh.ExitMissingError](exitErr); cutOff {
		return facts, errDropped
	}
	return facts, noResult(rest + " " + stderr.String())
}

func readOutput(output io.Reader, progress func(string), send func(string) error) (result, rest string, _ error) {
	lines := bufio.NewReader(output)
	// A read error only ends the loop. The caller gets the cause from the session.
	for more := true; more; {
		line, err := lines.ReadString('\n')
		more = err == nil
		line = strings.TrimSpace(line)
		if message, ok := strings.CutPrefix(line, progressPrefix); ok {
			progress(message)
		} else if text, ok := strings.CutPrefix(line, resultPrefix); ok {
			result = text
		} else if name, ok := strings.CutPrefix(line, sendPrefix); ok {
			if err := send(name); err != nil {
				return "", "", err
			}
		} else {
			rest += " " + line
		}
	}
	return result, rest, nil
}

// noResult explains why the script printed no result.
func noResult(output string) error {
	// The help topic's name is the same in every language, but lines wrap anywhere.
	if strings.Contains(strings.Join(strings.Fields(output), ""), "about_Execution_Policies") {
		return errors.New("a Group Policy forbids unsigned PowerShell scripts, which dormer and the pod network need; " +
			"set the execution policy to RemoteSigned for Kubernetes nodes")
	}
	return fmt.Errorf("the script did not run; check that this is a Windows host. The output was: %.600s", words.OneLine(output))
}
