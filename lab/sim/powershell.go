package sim

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/tools"
)

//go:embed sockets.ps1
var sockets []byte

// realNetwork matches the common PowerShell network APIs that sockets.ps1 does not simulate.
var realNetwork = regexp.MustCompile(`(?i)\[(System\.)?Net\.(Dns|Web|Http|Sockets\.)[\w.]*\]|` +
	`using namespace|Invoke-(WebRequest|RestMethod)|Test-(Net)?Connection|Resolve-DnsName`)

func isPowerShell(c *Container) bool {
	return c.kubelet.Machine.OS == corev1.Windows && len(c.Spec.Command) > 0 && c.Spec.Command[0] == "powershell.exe"
}

// powerShell runs a Windows container's own -Command in real PowerShell.
func powerShell(ctx context.Context, c *Container) error {
	at := slices.Index(c.Command, "-Command")
	switch {
	case !strings.Contains(c.Spec.Image, "servercore"):
		return errors.New("hcs::System::CreateProcess: powershell.exe: The system cannot find the file specified")
	case at < 0 || at != len(c.Command)-2:
		return errors.New("in a container, the lab's powershell.exe runs only one -Command")
	case realNetwork.MatchString(c.Command[at+1]):
		return fmt.Errorf("the lab has no stand-in for %s", realNetwork.FindString(c.Command[at+1]))
	}
	home, err := os.MkdirTemp("", "dormer-container-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	file := filepath.Join(home, "sockets.ps1")
	if err := os.WriteFile(file, sockets, 0o600); err != nil {
		return err
	}
	cmd := tools.PowerShell(ctx, home, slices.Concat(c.Command[1:at], []string{"-File", file})...)
	cmd.Env = append(cmd.Env, "LAB_COMMAND="+c.Command[at+1], "COMPUTERNAME="+c.Pod.Name)
	cmd.Stderr = c.Log
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	answers, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	calls := &socketCalls{container: c, stack: c.Stack}
	defer calls.close()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if question, asks := strings.CutPrefix(lines.Text(), "lab-asks "); !asks {
			_, _ = fmt.Fprintln(c.Log, lines.Text())
		} else if answer, err := calls.answer(ctx, question); err != nil {
			_, _ = fmt.Fprintln(answers, "error", err)
		} else {
			_, _ = fmt.Fprintln(answers, "ok", answer)
		}
	}
	return cmd.Wait()
}

// socketCalls handles the socket and file operations of one container's script.
type socketCalls struct {
	container *Container
	// dialled is the last address that was tried.
	dialled string
	stack   *Stack
	stops   []func()
}

func (s *socketCalls) close() {
	for _, stop := range s.stops {
		stop()
	}
	s.stops = nil
}

// answer takes "VERB PORT HOST", "listen PORT SIZE", "close", "read PATH", "write PATH" or "sleep SECONDS".
func (s *socketCalls) answer(ctx context.Context, question string) (string, error) {
	verb, rest, _ := strings.Cut(question, " ")
	switch verb {
	case "read":
		content, err := s.container.readFile(rest)
		return strings.Join(strings.Fields(content), " "), err
	case "write":
		return "", s.container.writeFile(rest)
	case "close":
		s.close()
		return "", nil
	}
	digits, subject, _ := strings.Cut(rest, " ")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return "", err
	}
	port := Port{corev1.ProtocolTCP, number}
	switch verb {
	case "listen":
		return "", s.listen(port, subject)
	case "sleep":
		s.stack.pause(ctx, s.dialled, time.Duration(number)*time.Second)
		return "", nil
	}
	s.dialled = subject
	switch err := s.stack.dial(ctx, subject, port, verb == "fetch"); {
	case verb == "resolve" && !errors.Is(err, errNoName):
		return "", nil
	case verb == "connect" && errors.Is(err, errTimeout):
		return "silence", nil
	default:
		return strconv.Itoa(s.stack.machine.network.replySize(subject, port)), err
	}
}

func (s *socketCalls) listen(port Port, size string) error {
	reply, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	stop, err := s.stack.Listen(port, reply)
	if err == nil {
		s.stops = append(s.stops, stop)
	}
	return err
}

// replySize returns the size of a pod's reply on a port, or 0 if ip does not belong to a pod.
func (n *Network) replySize(ip string, port Port) int {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if pod := n.pods[ip]; pod != nil {
		return pod.listeners[port]
	}
	return 0
}
