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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/wait"
)

// reconnectTimeout is how long Check and Identify wait for a host after the connection has dropped.
const reconnectTimeout = 2 * time.Minute

// Problem is a failed check on a host, with the way to fix it.
type Problem struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

func (p Problem) String() string { return p.Problem + " " + p.Fix }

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
	// Pending names the settings that differ, and that need a restart of the node's services.
	Pending []string `json:"pending"`
	// Report is the document that DiagnoseScript prints.
	Report json.RawMessage `json:"report"`
}

func (f Facts) failure() error {
	lines := lists.Map(f.Problems, Problem.String)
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
	// Fallbacks are addresses to try if the login at the host's own address fails.
	Fallbacks []string
	Expected  Expected
	Script    []byte
	// Files is the mirror folder with the files that the script may ask for. It may be empty.
	Files string
	// IsDown is set if the node is already not working. A restart or a rollback then does not wait for its pods.
	IsDown bool
}

func (m Machine) job(action string, flags ...string) job {
	arguments := slices.Concat(
		[]string{"-Action", action, "-Report", "-HostID", m.Expected.HostID},
		optional("-NodeName", m.Expected.NodeName), optional("-SystemUUID", m.Expected.SystemUUID),
		flags,
		optional("-NodeIP", m.Host.NodeIP), optional("-ProviderID", m.Host.ProviderID))
	if m.IsDown {
		arguments = append(arguments, "-NodeIsDown")
	}
	return job{Machine: m, folder: "dormer-" + rand.String(10), arguments: arguments}
}

// optional returns a flag with its value, or nothing if the value is empty.
func optional(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// Check inspects the host and changes nothing. Failed checks are returned in Facts.Problems, not as an error.
func (m Machine) Check(ctx context.Context) (Facts, error) { return m.inspect(ctx, "Check") }

func (m Machine) inspect(ctx context.Context, action string) (Facts, error) {
	job := m.job(action)
	job.mayBeGone = true
	facts, err := job.runWithRetry(ctx, wait.Waiter{Timeout: reconnectTimeout, Say: func(string) {}})
	if err == nil && facts.Error != "" {
		err = errors.New(facts.Error)
	}
	return facts, err
}

// Prepare installs everything that a node needs. It restarts Windows if that is needed and allowReboot is set.
func (m Machine) Prepare(ctx context.Context, waiter wait.Waiter, allowReboot bool) (Facts, error) {
	var flags []string
	if allowReboot {
		flags = []string{"-AllowReboot"}
	}
	before, err := m.job("Prepare", flags...).runToEnd(ctx, waiter)
	if err != nil || !before.NeedsReboot {
		return before, err
	}
	if !allowReboot {
		return before, errors.New("the Containers feature needs a restart; restart the host, or set allowReboot for its pool")
	}
	check := m.job("Check")
	err = waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		now, err := check.run(ctx, func(string) {})
		// Any other error leaves the boot time empty, which is expected while the host restarts.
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
	return m.job("Prepare").runToEnd(ctx, waiter)
}

// Suspend stops a host whose Node was deleted, and removes its pod network. Join starts it again.
// It is not part of Join, since a job is repeated when the connection drops, and would then remove the new network.
func (m Machine) Suspend(ctx context.Context, waiter wait.Waiter) error {
	_, err := m.job("Prepare", "-Reregister").runToEnd(ctx, waiter)
	return err
}

// Join joins a prepared host, or starts the kubelet of one that has joined before.
func (m Machine) Join(ctx context.Context, waiter wait.Waiter, token string) (Facts, error) {
	job := m.job("Join")
	job.token = token
	facts, err := job.runToEnd(ctx, waiter)
	if err == nil && facts.NeedsReboot {
		err = errors.New("the Containers feature was removed after the host was prepared; run dormer apply again")
	}
	return facts, err
}

// Configure applies the settings that need no restart to a host that has joined.
func (m Machine) Configure(ctx context.Context, waiter wait.Waiter) error {
	_, err := m.job("Configure", "-NoRestart").runToEnd(ctx, waiter)
	return err
}

// Leave resets the host.
func (m Machine) Leave(ctx context.Context, waiter wait.Waiter) error {
	job := m.job("Leave")
	job.mayBeGone = true
	_, err := job.runToEnd(ctx, waiter)
	return err
}

// runToEnd runs the job, and returns the problems that the script reports as an error.
func (j job) runToEnd(ctx context.Context, waiter wait.Waiter) (Facts, error) {
	facts, err := j.runWithRetry(ctx, waiter)
	if err != nil {
		return facts, err
	}
	return facts, facts.failure()
}

// runWithRetry runs the job again whenever the connection drops. That happens when the pod network
// is created or deleted, either by this job or by a pod that started after an earlier job.
func (j job) runWithRetry(ctx context.Context, waiter wait.Waiter) (Facts, error) {
	facts, err := j.run(ctx, waiter.Say)
	if !errors.Is(err, errDropped) && (j.mayBeGone || !isUnreachable(err)) {
		return facts, err
	}
	waiter.Transient = nil
	timeout := waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		facts, err = j.run(ctx, waiter.Say)
		if isUnreachable(err) {
			return wait.For("the host to answer again"), nil
		}
		return wait.Done, nil
	})
	if timeout != nil {
		return facts, fmt.Errorf("%w (%w)", timeout, err)
	}
	return facts, err
}

func isUnreachable(err error) bool {
	_, untrusted := errors.AsType[*HostKeyError](err)
	_, offline := errors.AsType[offlineError](err)
	return offline && !untrusted || errors.Is(err, errDropped)
}
