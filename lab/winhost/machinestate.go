package winhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Task is a scheduled task that runs as SYSTEM.
type Task struct {
	Name, Command string
	Minutes       int
}

func (h *Host) schtasks(_ context.Context, c *call) error {
	options := map[string]string{}
	args := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return arg == "/F" })
	if len(args)%2 != 1 {
		return unknownUse(c)
	}
	for pair := range slices.Chunk(args[1:], 2) {
		options[pair[0]] = pair[1]
	}
	named := func(task Task) bool { return task.Name == options["/TN"] }
	exists, forced := slices.ContainsFunc(h.State().Tasks, named), len(args) < len(c.args)
	minutes, _ := strconv.Atoi(options["/MO"])
	switch verb := args[0]; {
	case verb != "/Create" && !exists:
		return errors.New("ERROR: The system cannot find the file specified")
	case verb == "/Query":
	case exists && !forced:
		return errors.New("schtasks waits for an answer to its question")
	case verb == "/Delete":
		h.Change(func(s *State) { s.Tasks = slices.DeleteFunc(s.Tasks, named) })
	case verb != "/Create" || options["/RU"] != "SYSTEM" || options["/SC"] != "MINUTE" ||
		minutes < 1 || minutes > 1439 || len(options["/TR"]) > 261:
		return unknownUse(c)
	default:
		h.Change(func(s *State) {
			s.Tasks = append(slices.DeleteFunc(s.Tasks, named), Task{options["/TN"], options["/TR"], minutes})
		})
	}
	return nil
}

// RunTasks runs each scheduled task once, as Windows does when its time has come.
func (h *Host) RunTasks(ctx context.Context) error {
	for _, task := range h.State().Tasks {
		var output strings.Builder
		if err := h.Run(ctx, strings.TrimPrefix(task.Command, `C:\Windows\System32\WindowsPowerShell\v1.0\`), &output); err != nil {
			return fmt.Errorf("the task %s: %w: %s", task.Name, err, &output)
		}
	}
	return nil
}

// setRule creates or changes a firewall rule. args has its name, protocol, port (or range, or Any) and optional program.
func (h *Host) setRule(args []string, isNew bool) error {
	rule := Rule{Name: args[0], Protocol: args[1], Program: strings.Join(args[3:], "")}
	if args[2] != "Any" {
		first, last, _ := strings.Cut(args[2], "-")
		var invalid, err error
		rule.LocalPort, invalid = strconv.Atoi(first)
		rule.LastPort, err = strconv.Atoi(cmp.Or(last, "0"))
		if err := errors.Join(invalid, err); err != nil {
			return fmt.Errorf("the port is invalid: %w", err)
		}
	}
	var err error
	h.Change(func(s *State) {
		switch i := slices.IndexFunc(s.Rules, func(r Rule) bool { return r.Name == rule.Name }); {
		case isNew && i >= 0:
			err = errors.New("cannot create a file when that file already exists")
		case isNew:
			s.Rules = append(s.Rules, rule)
		case i < 0:
			err = errors.New("no MSFT_NetFirewallRule objects found")
		default:
			s.Rules[i] = rule
		}
	})
	return err
}

// Admits reports whether the firewall lets a connection reach a port on which the program listens.
func (s State) Admits(protocol string, port int, program string) bool {
	return slices.ContainsFunc(s.Rules, func(r Rule) bool {
		covers := r.LocalPort == 0 || r.LocalPort <= port && port <= max(r.LocalPort, r.LastPort)
		return r.Protocol == protocol && covers && (r.Program == "" || r.Program == program)
	})
}

// Exclusions lists the programs whose files Defender does not scan.
func (h *Host) Exclusions() []string {
	text, _ := os.ReadFile(h.Path(`C:\Windows\defender-exclusions.txt`))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// createCalicoFiles makes what calico-node's start script and its pod's volumes make outside the CNI folders.
func (h *Host) createCalicoFiles() error {
	// The script ignores that the rule may exist.
	_ = h.setRule([]string{"OverlayTraffic4789UDP", "UDP", "4789"}, true)
	var err error
	for _, file := range []string{
		`C:\var\lib\calico\nodename`, `C:\var\log\calico\cni\cni.log`,
		`C:\var\run\calico\status`, `C:\Windows\Lab\HKLM\Software\Tigera\Calico\LastBootTime`,
	} {
		err = errors.Join(err, h.write(h.Path(file), nil))
	}
	return err
}
