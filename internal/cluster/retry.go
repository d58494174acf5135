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
	// maxErrorAttempts is few, because a webhook that is down gives the same error every time.
	maxErrorAttempts = 7
	// warmUp is how long an API server that is back may refuse everyone, until it has read its roles.
	warmUp = 10 * time.Second
)

// retryTransport sends a request again after a fault that may pass. A write may thus land twice,
// so each must be guarded by a version or be harmless, and a creation must expect its own object.
type retryTransport struct {
	next http.RoundTripper
	// answered is set by the first answer. Before that, silence is more likely a wrong address.
	answered atomic.Bool
	// lastUnavailable is when the server last gave no answer, or was found to have hung up.
	lastUnavailable atomic.Pointer[time.Time]
	// connection carried the last answer.
	connection atomic.Pointer[net.Conn]
}

func (r *retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start, answers := time.Now(), map[int]int{}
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
	// The transports beneath write credentials into the request, and would keep expired ones.
	attempt := request.Clone(httptrace.WithClientTrace(request.Context(), trace))
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		attempt.Body = body
	}
	response, err := r.next.RoundTrip(attempt)
	// HTTP/2 keeps to one connection, so another is the only sign of a restart between two requests.
	if err == nil && response.ProtoMajor == 2 {
		if last := r.connection.Swap(&connection); last != nil && *last != connection {
			r.lastUnavailable.Store(new(time.Now()))
		}
	}
	return response, err
}

// shouldRetry counts the answers to one request by their status.
func (r *retryTransport) shouldRetry(request *http.Request, response *http.Response, err error, answers map[int]int) bool {
	if err != nil || response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout {
		r.lastUnavailable.Store(new(time.Now()))
		return r.answered.Load()
	}
	status, answeredBefore := response.StatusCode, r.answered.Swap(true)
	answers[status]++
	if response.Header.Get("Retry-After") != "" {
		// client-go obeys it.
		return false
	}
	switch status {
	case http.StatusTooManyRequests:
		// To an eviction, that is a disruption budget's answer.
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

// RetryOnConflict repeats a read and the write that follows from it, for as long as a busy controller may come between the two.
func RetryOnConflict(readAndWrite func() error) error {
	backoff := retry.DefaultBackoff
	backoff.Steps, backoff.Factor, backoff.Jitter = 12, 1.5, 1
	return retry.RetryOnConflict(backoff, readAndWrite)
}
