package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// hangUp stands for no status at all.
const hangUp = 0

// answering is a server that answers with a status. It needs no socket, so the pauses take no time under synctest.
type answering func(body string) (status int)

func (a answering) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	status := a(string(body))
	if status == hangUp {
		return nil, io.EOF
	}
	return &http.Response{StatusCode: status, Body: http.NoBody}, nil
}

func post(transport http.RoundTripper, path string) (status int) {
	response, err := (&http.Client{Transport: transport}).Post("http://cluster.invalid"+path, "text/plain", strings.NewReader("content"))
	if err != nil {
		return hangUp
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestRetrying(t *testing.T) {
	for name, test := range map[string]struct {
		path string
		// first says that the server has not answered this client before.
		first bool
		// answers must all be asked for, and the last is the result.
		answers []int
	}{
		"a busy server":                        {answers: []int{429, 429, 200}},
		"a disruption budget":                  {path: "/pods/a/eviction", answers: []int{429}},
		"an error that passes":                 {answers: []int{500, 503, 200}},
		"an error that stays":                  {answers: []int{500, 500, 500, 500, 500, 500, 500}},
		"a restart":                            {answers: []int{hangUp, 502, 403, 200}},
		"a missing permission":                 {answers: []int{403}},
		"a conflict":                           {answers: []int{409}},
		"a token that is renewed":              {answers: []int{500, 401, 200}},
		"a token that is not":                  {answers: []int{401, 401}},
		"a token that was never good":          {first: true, answers: []int{401}},
		"an address that has never answered":   {first: true, answers: []int{hangUp}},
		"a gateway to one that never has, too": {first: true, answers: []int{502}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				asked := 0
				transport := &retryTransport{next: answering(func(body string) int {
					if body != "content" {
						t.Errorf("the body is %q", body)
					}
					asked++
					return test.answers[min(asked, len(test.answers))-1]
				})}
				transport.answered.Store(!test.first)
				got, want := post(transport, test.path), test.answers[len(test.answers)-1]
				if got != want || asked != len(test.answers) {
					t.Fatalf("got %d after %d tries, want %d after %d", got, asked, want, len(test.answers))
				}
			})
		})
	}
}

func TestHowLongARequestIsSentAgain(t *testing.T) {
	for name, test := range map[string]struct {
		// The server hangs up for as long as away, and then answers with status.
		away, ends   time.Duration
		status, want int
	}{
		"the server is back in time":    {away: 19 * time.Second, status: 200, ends: 19 * time.Second, want: 200},
		"it stays away":                 {away: time.Hour, ends: 20 * time.Second, want: hangUp},
		"it stays busy":                 {status: 429, ends: 20 * time.Second, want: 429},
		"it refuses after it warmed up": {away: time.Millisecond, status: 403, ends: 10 * time.Second, want: 403},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			transport := &retryTransport{next: answering(func(string) int {
				if time.Since(start) < test.away {
					return hangUp
				}
				return test.status
			})}
			transport.answered.Store(true)
			got := post(transport, "")
			// Tries are a second apart.
			if took := time.Since(start); got != test.want || took < test.ends || took > test.ends+time.Second {
				t.Errorf("%s: got %d after %s, want %d after %s", name, got, took, test.want, test.ends)
			}
		})
	}
}

func TestRetryingAfterARestartBetweenTwoRequests(t *testing.T) {
	for name, test := range map[string]struct {
		http2, restart bool
		want           int
	}{
		"the connection is new":                 {http2: true, restart: true, want: http.StatusOK},
		"the connection is the same":            {http2: true, want: http.StatusForbidden},
		"HTTP/1 makes new ones for less reason": {restart: true, want: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked atomic.Int64
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if asked.Add(1) == 2 {
					w.WriteHeader(http.StatusForbidden)
				}
			}))
			server.EnableHTTP2 = test.http2
			server.StartTLS()
			defer server.Close()
			client := &http.Client{Transport: &retryTransport{next: server.Client().Transport}}
			get := func() int {
				response, err := client.Get(server.URL)
				if err != nil {
					t.Fatal(err)
				}
				_ = response.Body.Close()
				return response.StatusCode
			}

			get()
			if test.restart {
				// Closed from this side, so that the next request cannot meet an error first.
				server.Client().CloseIdleConnections()
			}
			if got := get(); got != test.want {
				t.Fatalf("got %d, want %d", got, test.want)
			}
		})
	}
}
