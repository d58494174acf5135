// Package mirror confirms that the files and images of a plan exist, saves them into a folder, and pushes the images to a registry.
package mirror

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"dormer.dev/dormer/internal/artifact"
)

// Client reaches download servers and registries from this machine. It uses the proxy of the
// environment and the user's Docker credentials, and also trusts the configuration's CAs.
type Client struct{ transport *http.Transport }

// NewClient returns a Client that also trusts these CAs, each in PEM format.
func NewClient(authorities []string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 5 * time.Minute
	if len(authorities) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		for _, text := range authorities {
			roots.AppendCertsFromPEM([]byte(text))
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return &Client{transport}
}

func (c *Client) options() []remote.Option {
	return []remote.Option{
		remote.WithTransport(secureOnly{c.transport}), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("dormer"),
	}
}

// secureOnly keeps the registry library from falling back to HTTP for a private address, which a node would not do.
type secureOnly struct{ next http.RoundTripper }

func (s secureOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	if request.URL.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("%s must use HTTPS, because nodes do not pull over HTTP", request.URL.Host)
	}
	return s.next.RoundTrip(request)
}

var errNotFound = errors.New("the server has no such file")

// get asks for only the file's start if peek is set. HEAD would do, but some servers and signed redirects refuse it.
func (c *Client) get(ctx context.Context, address string, peek bool) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// Otherwise an archive that is served as gzip-encoded would be unpacked.
	request.Header.Set("Accept-Encoding", "identity")
	if peek {
		request.Header.Set("Range", fmt.Sprint("bytes=0-", maxChecksumBytes-1))
	}
	response, err := (&http.Client{Transport: c.transport}).Do(request)
	if err != nil {
		// This is always a *url.Error. Its URL is left out, because a redirect may have put a signature into it.
		return nil, errors.Unwrap(err)
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		return response.Body, nil
	case http.StatusNotFound, http.StatusGone:
		err = errNotFound
	default:
		err = errors.New("the server responds with " + response.Status)
	}
	_ = response.Body.Close()
	return nil, err
}

// checksum returns the checksum that a file must have: the pinned one, or else the one that is published beside it.
func (c *Client) checksum(ctx context.Context, file artifact.File, address string) (string, error) {
	if file.SHA256 != "" {
		return file.SHA256, nil
	}
	body, err := c.get(ctx, address+checksumSuffix, true)
	if err != nil {
		return "", err
	}
	defer body.Close()
	return readChecksum(body)
}
