package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/wait"
)

// reconnectTime is how long a look at a host waits for it once the connection has dropped.
const reconnectTime = 2 * time.Minute

// Problem is something on a host that stands in the way.
type Problem struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

// Facts is what the script reports.
type Facts struct {
	NodeName    string    `json:"nodeName"`
	NodeIP      string    `json:"nodeIP"`
	BootTime    string    `json:"bootTime"`
	NeedsReboot bool      `json:"needsReboot"`
	Joined      bool      `json:"joined"`
	Problems    []Problem `json:"problems"`
	Error       string    `json:"error"`
	// Clock is the host's time. It is zero if a problem kept the script from reading it.
	Clock time.Time `json:"clock,omitzero"`
	// Identity is nil if a problem kept the script from reading it.
	Identity *Identity `json:"identity"`
	// Outdated names the downloads that an upgrade would replace.
	Outdated []string `json:"outdated"`
	// Pending names the settings that differ and take a restart of the node's services.
	Pending []string `json:"pending"`
	// Report is all that DiagnoseScript says.
	Report json.RawMessage `json:"report"`
}

func (f Facts) failure() error {
	var lines []string
	for _, problem := range f.Problems {
		lines = append(lines, problem.Problem+" "+problem.Fix)
	}
	if f.Error != "" {
		lines = append(lines, f.Error)
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Machine is a host and the script for its pool.
type Machine struct {
	Host config.Host
	// Fallbacks are addresses to try if no login can be made at the host's own.
	Fallbacks []string
	Expected  Expected
	Script    []byte
	// Files is the folder from which the script gets those that it asks for, if any.
	Files string
	// IsDown is set where the node does not work now, so that a restart or a rollback does not wait for its pods.
	IsDown bool
}

func (m Machine) job(action string, flags ...string) job {
	arguments := slices.Concat([]string{"-Action", action, "-Report"}, m.Expected.arguments(), flags)
	if m.Host.NodeIP != "" {
		arguments = append(arguments, "-NodeIP", m.Host.NodeIP)
	}
	if m.Host.ProviderID != "" {
		arguments = append(arguments, "-ProviderID", m.Host.ProviderID)
	}
	if m.IsDown {
		arguments = append(arguments, "-NodeIsDown")
	}
	return job{Machine: m, folder: "dormer-" + rand.String(10), arguments: arguments}
}

// Check looks at the host and changes nothing. What stands in the way is in the facts.
func (m Machine) Check(ctx context.Context) (Facts, error) { return m.look(ctx, "Check") }

func (m Machine) look(ctx context.Context, action string) (Facts, error) {
	job := m.job(action)
	job.mayBeGone = true
	facts, err := job.persist(ctx, wait.Waiter{Timeout: reconnectTime, Say: func(string) {}})
	if err == nil && facts.Error != "" {
		err = errors.New(facts.Error)
	}
	return facts, err
}

// Prepare installs all that a node needs, and restarts Windows if it must and may.
func (m Machine) Prepare(ctx context.Context, waiter wait.Waiter, allowReboot bool) (Facts, error) {
	var flags []string
	if allowReboot {
		flags = []string{"-AllowReboot"}
	}
	before, err := m.job("Prepare", flags...).finish(ctx, waiter)
	if err != nil || !before.NeedsReboot {
		return before, err
	}
	if !allowReboot {
		return before, errors.New("the Containers feature needs a restart; restart the host, or set allowReboot for its pool")
	}
	look := m.job("Check")
	err = waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		now, err := look.run(ctx, func(string) {})
		// Any other failure leaves the boot time empty, as is expected while it is down.
		_, untrusted := errors.AsType[*HostKeyError](err)
		switch {
		case untrusted:
			return wait.Done, err
		case now.BootTime == "" || now.BootTime == before.BootTime:
			return wait.For("Windows to restart"), nil
		case now.Error != "":
			// Cmdlets fail for a while after the boot, and the other facts are then incomplete.
			return wait.For("Windows to finish starting (" + now.Error + ")"), nil
		case now.NeedsReboot:
			return wait.For("Windows to finish installing the Containers feature"), nil
		}
		return wait.Done, nil
	})
	if err != nil {
		return before, err
	}
	return m.job("Prepare").finish(ctx, waiter)
}

// Suspend stops a host whose Node is gone, and takes away its pod network. Join starts it again.
// It is not part of Join, since a job is repeated when the connection drops, and would then remove the new network.
func (m Machine) Suspend(ctx context.Context, waiter wait.Waiter) error {
	_, err := m.job("Prepare", "-Reregister").finish(ctx, waiter)
	return err
}

// Join joins a prepared host, or starts the kubelet of one that has joined before.
func (m Machine) Join(ctx context.Context, waiter wait.Waiter, token string) (Facts, error) {
	job := m.job("Join")
	job.token = token
	facts, err := job.finish(ctx, waiter)
	if err == nil && facts.NeedsReboot {
		err = errors.New("the host has lost the Containers feature since it was prepared")
	}
	return facts, err
}

// Configure gives a host that has joined all of the script's settings that need no restart.
func (m Machine) Configure(ctx context.Context, waiter wait.Waiter) error {
	_, err := m.job("Configure", "-NoRestart").finish(ctx, waiter)
	return err
}

// Leave resets the host.
func (m Machine) Leave(ctx context.Context, waiter wait.Waiter) error {
	job := m.job("Leave")
	job.mayBeGone = true
	_, err := job.finish(ctx, waiter)
	return err
}

// finish runs the job to its end. What stands in the way is an error.
func (j job) finish(ctx context.Context, waiter wait.Waiter) (Facts, error) {
	facts, err := j.persist(ctx, waiter)
	if err != nil {
		return facts, err
	}
	return facts, facts.failure()
}

// persist runs the job again whenever the connection drops, as it does when the
// pod network is created or deleted, also by a pod that an earlier run left to start.
func (j job) persist(ctx context.Context, waiter wait.Waiter) (Facts, error) {
	facts, err := j.run(ctx, waiter.Say)
	if !errors.Is(err, errDropped) && (j.mayBeGone || !isAway(err)) {
		return facts, err
	}
	waiter.Transient = nil
	timeout := waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		facts, err = j.run(ctx, waiter.Say)
		if isAway(err) {
			return wait.For("the host to answer again"), nil
		}
		return wait.Done, nil
	})
	if timeout != nil {
		return facts, fmt.Errorf("%w (%w)", timeout, err)
	}
	return facts, err
}

func isAway(err error) bool {
	_, untrusted := errors.AsType[*HostKeyError](err)
	_, offline := errors.AsType[offlineError](err)
	return offline && !untrusted || errors.Is(err, errDropped)
}
