package cluster

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/retry"

	"dormer.dev/dormer/internal/wait"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
	// unavailableTimeout is how long a request waits for an API server that has answered before.
	unavailableTimeout = 20 * time.Second
	// maxErrorAttempts is low, because a webhook that is down causes the same error every time.
	maxErrorAttempts = 7
	// warmUp is how long a restarted API server may refuse everyone, until it has loaded its RBAC roles.
	warmUp = 10 * time.Second
)

// retryTransport sends a request again after a transient failure.
// A write can therefore be applied twice, so each write must be idempotent or have a version precondition, and a create must expect
// AlreadyExists.
type retryTransport struct {
	next http.RoundTripper
	// answered is set by the first response. Before that, a failure to connect probably means a wrong address.
	answered atomic.Bool
	// lastUnavailable is when the server last failed to respond or closed the connection.
	lastUnavailable atomic.Pointer[time.Time]
	// connection carried the last answer.
	connection atomic.Pointer[net.Conn]
}

func (r *retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	answers := map[int]int{}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		response, err := r.send(request)
		if request.Context().Err() != nil || !r.shouldRetry(request, response, err, answers) || time.Since(start) > unavailableTimeout {
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		if stopped := wait.Sleep(request.Context(), pause); stopped != nil {
			return nil, errors.Join(stopped, err)
		}
	}
}

func (r *retryTransport) send(request *http.Request) (*http.Response, error) {
	var connection net.Conn
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { connection = got.Conn }}
	// The request is cloned because the inner transports add credentials to it, and would keep expired ones.
	attempt := request.Clone(httptrace.WithClientTrace(request.Context(), trace))
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		attempt.Body = body
	}
	response, err := r.next.RoundTrip(attempt)
	// HTTP/2 reuses one connection, so a new connection is the only sign that the server restarted between two requests.
	if err == nil && response.ProtoMajor == 2 {
		if last := r.connection.Swap(&connection); last != nil && *last != connection {
			r.lastUnavailable.Store(new(time.Now()))
		}
	}
	return response, err
}

// shouldRetry reports whether the failure may be transient. It counts the request's responses by status in answers.
func (r *retryTransport) shouldRetry(request *http.Request, response *http.Response, err error, answers map[int]int) bool {
	if err != nil || response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout {
		r.lastUnavailable.Store(new(time.Now()))
		return r.answered.Load()
	}
	status := response.StatusCode
	answeredBefore := r.answered.Swap(true)
	answers[status]++
	if response.Header.Get("Retry-After") != "" {
		// client-go obeys it.
		return false
	}
	switch status {
	case http.StatusTooManyRequests:
		// For an eviction, this status means that a disruption budget refused it.
		return !strings.HasSuffix(request.URL.Path, "/eviction")
	case http.StatusUnauthorized:
		// The refusal has made a credential plugin fetch a new token.
		return answeredBefore && answers[status] == 1
	case http.StatusForbidden:
		away := r.lastUnavailable.Load()
		return away != nil && time.Since(*away) < warmUp
	case http.StatusInternalServerError, http.StatusServiceUnavailable:
		return answers[status] < maxErrorAttempts
	}
	return false
}

// RetryOnConflict repeats a read and the write that depends on it.
// It retries longer than client-go's default, because a busy controller can cause many conflicts.
func RetryOnConflict(readAndWrite func() error) error {
	backoff := retry.DefaultBackoff
	backoff.Steps = 12
	backoff.Factor = 1.5
	backoff.Jitter = 1
	return retry.RetryOnConflict(backoff, readAndWrite)
}
