package integration

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"dormer.dev/dormer/lab/controlplane"
)

type permissionQuestion struct {
	user controlplane.User
	body string
}

type permissionAnswer struct {
	header http.Header
	body   []byte
}

var permissions = struct {
	sync.Mutex
	answers map[permissionQuestion]permissionAnswer
}{answers: map[permissionQuestion]permissionAnswer{}}

// cachePermissions sends each access review to the server only once. No test changes a user's roles,
// and these reviews would be a quarter of all requests. The server still authorises each write.
func cachePermissions(user controlplane.User, next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(r *http.Request) (*http.Response, error) {
		if !strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") {
			return next.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		permissions.Lock()
		defer permissions.Unlock()
		question := permissionQuestion{user, string(body)}
		answer, known := permissions.answers[question]
		if !known {
			asked := r.Clone(r.Context())
			asked.Body = io.NopCloser(bytes.NewReader(body))
			response, err := next.RoundTrip(asked)
			if err != nil || response.StatusCode != http.StatusCreated {
				return response, err
			}
			answer.header = response.Header
			answer.body, err = io.ReadAll(response.Body)
			if err := errors.Join(err, response.Body.Close()); err != nil {
				return nil, err
			}
			permissions.answers[question] = answer
		}
		again := io.NopCloser(bytes.NewReader(answer.body))
		return &http.Response{StatusCode: http.StatusCreated, Request: r, Header: answer.header.Clone(), Body: again}, nil
	})
}
