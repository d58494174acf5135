package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/net/http/httpproxy"
)

// Egress is how a program on a node is configured to reach other servers.
// The zero Egress has no proxy and no mirror, and trusts the company's CA.
type Egress struct {
	Proxy, NoProxy string
	// VerifyCompanyCA means that the company's sites are trusted only if Roots, which are in DER, include the company's CA.
	VerifyCompanyCA bool
	Roots           [][]byte
	// Mirror returns the URL that containerd tries in place of a registry's /v2, or "".
	Mirror func(registry string) string
	// Sandbox is the pause image, which every pod needs first. Pulled lists the images that the node already has.
	Sandbox string
	Pulled  []string
}

// EgressRuntime is a Runtime that has Egress settings.
type EgressRuntime interface{ Egress() Egress }

var errNoRoute = errors.New("dial tcp: i/o timeout")

// reach returns why a node cannot reach a site, or nil. The proxy reaches only sites outside the company.
func (r *Registry) reach(node string, e Egress, site string) error {
	access := r.accessOf(node)
	proxy, err := (&httpproxy.Config{HTTPSProxy: e.Proxy, NoProxy: e.NoProxy}).ProxyFunc()(&url.URL{Scheme: "https", Host: site})
	inside := isCompany(site) || slices.Contains(access.Private, site)
	switch {
	case err != nil || proxy != nil && proxy.String() != r.Internet.Proxy():
		return errors.New("proxyconnect tcp: connection refused")
	case proxy != nil && inside:
		return errors.New("the proxy has no route to " + site)
	case !inside && (proxy == nil && access.NoInternet || r.Internet != nil && r.Internet.Disconnected.Load()):
		return errNoRoute
	case isCompany(site) && e.VerifyCompanyCA:
		ca, _ := pem.Decode(r.Internet.CompanyCA)
		if !slices.ContainsFunc(e.Roots, func(root []byte) bool { return bytes.Equal(root, ca.Bytes) }) {
			return errors.New("x509: certificate signed by unknown authority")
		}
	}
	return nil
}

// Get is a node's request to one of the Internet's sites.
func (r *Registry) Get(node string, e Egress, address string) (*httptest.ResponseRecorder, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if err := r.reach(node, e, request.Host); err != nil {
		return nil, err
	}
	site, answer := r.Internet.site(request.Host), httptest.NewRecorder()
	if site == nil || request.URL.Scheme != "https" {
		return nil, errNoRoute
	}
	site.ServeHTTP(answer, request)
	return answer, nil
}

// Fetch simulates the network part of an image pull. From the company's registry, it downloads every manifest and layer.
func (r *Registry) Fetch(node string, e Egress, image string) error {
	site, rest, _ := strings.Cut(image, "/")
	if e.Mirror != nil {
		if mirror := e.Mirror(site); mirror != "" && r.fetchFrom(node, e, mirror, rest) == nil {
			return nil
		}
	}
	if site == CompanyRegistry {
		return r.fetchFrom(node, e, "https://"+site+"/v2", rest)
	}
	return r.reach(node, e, site)
}

func (r *Registry) fetchFrom(node string, e Egress, root, image string) error {
	repository, digest, _ := strings.Cut(image, "@")
	repository, tag, _ := strings.Cut(repository, ":")
	get := func(address string) ([]byte, error) {
		answer, err := r.Get(node, e, address)
		if err != nil {
			return nil, err
		}
		if answer.Code != http.StatusOK {
			return nil, fmt.Errorf("%s: not found", address)
		}
		return answer.Body.Bytes(), nil
	}
	for wanted := []string{cmp.Or(digest, tag, "latest")}; len(wanted) > 0; wanted = wanted[1:] {
		var manifest struct {
			Manifests, Layers []v1.Descriptor
			Config            *v1.Descriptor
		}
		data, err := get(root + "/" + repository + "/manifests/" + wanted[0])
		if err := cmp.Or(err, json.Unmarshal(data, &manifest)); err != nil {
			return err
		}
		for _, child := range manifest.Manifests {
			wanted = append(wanted, child.Digest.String())
		}
		if manifest.Config != nil {
			manifest.Layers = append(manifest.Layers, *manifest.Config)
		}
		for _, layer := range manifest.Layers {
			// containerd goes to a foreign layer's URL, and gives up if that does not answer.
			if _, err := get(cmp.Or(append(layer.URLs, root+"/"+repository+"/blobs/"+layer.Digest.String())...)); err != nil {
				return fmt.Errorf("layer %s: %w", layer.Digest, err)
			}
		}
	}
	return nil
}
