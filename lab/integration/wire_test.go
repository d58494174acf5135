package integration

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/lab/controlplane"
)

// fault is a failure that is injected into a write.
type fault string

const (
	killedBefore fault = "killed before it lands"
	killedAfter  fault = "killed after it lands, with the reply lost"
	// sentTwice is what the retrying transport does after a lost reply. It applies to every write.
	sentTwice fault = "sent twice"
)

// The clock moves only when a DaemonSet is read, which the watch on the pins and each rollout do at every poll.
// The controllers act before a poll, so a wait that can succeed does so at once, and one that cannot ends at its second poll.
const (
	waitTimeout = 5 * time.Minute
	pollTime    = 2 * waitTimeout
)

// wire carries the requests of one run.
type wire struct {
	fault fault
	// at is the number of the write at which the run is killed, from 1.
	at          int
	controllers controllers
	// beforeWrite lets a test act between a read and the write that depends on it. It may be nil.
	beforeWrite func(write string) error

	clock *clocktesting.FakeClock
	kill  context.CancelFunc

	mutex  sync.Mutex
	writes []string
	killed bool
	// behind is set while there is a write that the controllers have not seen yet.
	behind bool
	// broken is a failure of the test's own controllers.
	broken error
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *wire) carry(next http.RoundTripper, r *http.Request) (*http.Response, error) {
	if isCounted(r) {
		return w.write(next, r)
	}
	w.mutex.Lock()
	alive := w.admit(r.Context())
	w.mutex.Unlock()
	if !alive {
		return refusal(r), nil
	}
	if strings.Contains(r.URL.Path, "/daemonsets/") {
		w.clock.Step(pollTime)
	}
	return next.RoundTrip(r)
}

// isCounted leaves out renewals of the lock, whose number depends on the machine's speed.
func isCounted(r *http.Request) bool {
	renewal := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/leases/")
	return r.Method != http.MethodGet && controlplane.IsWrite(r.URL.RequestURI()) && !renewal
}

// admit lets the controllers act before the next request. So if a run is killed just after a write, the controllers
// have not seen that write. If it is killed just before the next write, they have.
func (w *wire) admit(ctx context.Context) (alive bool) {
	if w.behind && !w.killed {
		w.behind = false
		w.broken = errors.Join(w.broken, w.controllers.act(context.WithoutCancel(ctx)))
	}
	return !w.killed
}

// write sends one write at a time, so that none is in flight when the run is killed.
func (w *wire) write(next http.RoundTripper, r *http.Request) (*http.Response, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.admit(r.Context()) {
		return refusal(r), nil
	}
	write := r.Method + " " + r.URL.Path
	if w.beforeWrite != nil && w.beforeWrite(write) != nil {
		return refusal(r), nil
	}
	w.writes = append(w.writes, write)
	w.behind = !strings.Contains(write, "/leases") && !strings.Contains(write, "/dormer-ledger")
	w.killed = len(w.writes) == w.at
	if w.fault == sentTwice || w.killed && w.fault == killedAfter {
		if err := sendAndLoseReply(next, r); err != nil {
			return nil, err
		}
	}
	if w.killed {
		w.kill()
		return refusal(r), nil
	}
	return next.RoundTrip(r)
}

func sendAndLoseReply(next http.RoundTripper, r *http.Request) error {
	copied := r.Clone(r.Context())
	if r.GetBody != nil {
		body, err := r.GetBody()
		if err != nil {
			return err
		}
		copied.Body = body
	}
	response, err := next.RoundTrip(copied)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}

// refusal is the response to a run that was killed. Its clean-up outlives the context, and would retry a network error for 20 s.
func refusal(r *http.Request) *http.Response {
	return &http.Response{StatusCode: http.StatusBadRequest, Request: r, Header: http.Header{}, Body: http.NoBody}
}
