package registry

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	server "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// fakeRegistry is a registry on loopback. After seeded is set, it counts requests and requires a login for everything under private/.
type fakeRegistry struct {
	host   string
	mutex  sync.Mutex
	seeded bool
	asked  map[string]int
	// active is the number of requests in progress, and maxActive is its peak.
	active, maxActive int
}

func startRegistry(t *testing.T) *fakeRegistry {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	s, inner := &fakeRegistry{asked: map[string]int{}}, server.New(server.Logger(log.New(io.Discard, "", 0)))
	count := func(path string, change int) bool {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.active += change
		if s.seeded && change > 0 {
			s.asked[path]++
			s.maxActive = max(s.maxActive, s.active)
		}
		return s.seeded
	}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		guarded := count(r.URL.Path, 1) && (r.URL.Path == "/v2/" || strings.HasPrefix(r.URL.Path, "/v2/private/"))
		defer count(r.URL.Path, -1)
		if user, password, _ := r.BasicAuth(); guarded && user+":"+password != "me:secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	s.host = listener.Listener.Addr().String()
	return s
}

// push stores one image, or an index of several. A variant is "linux", "unknown" or "windows VERSION".
func (s *fakeRegistry) push(t *testing.T, path string, variants ...string) string {
	t.Helper()
	var pushed remote.Taggable
	var index v1.ImageIndex = empty.Index
	for _, variant := range variants {
		os, version, _ := strings.Cut(variant, " ")
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: os, OSVersion: version, Architecture: "amd64"})
		if err != nil {
			t.Fatal(err)
		}
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: os, OSVersion: version, Architecture: "amd64"}}})
		pushed = image
		if len(variants) > 1 {
			pushed = index
		}
	}
	reference, err := name.ParseReference(s.host + "/" + path)
	if err == nil {
		err = remote.Push(reference, pushed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s.host + "/" + path
}

func TestReadTellsWhatAnImageIsBuiltFor(t *testing.T) {
	s := startRegistry(t)
	want := map[string]string{
		s.push(t, "web:1", "linux"):                          "linux",
		s.push(t, "iis:ltsc2022", "windows 10.0.17763.5000"): "17763",
		s.push(t, "host:1", "windows"):                       "0",
		s.push(t, "both", "linux", "windows 10.0.17763.1", "windows 10.0.20348.2700", "unknown"): "linux 17763 20348",
		s.host + "/both:latest":             "linux 17763 20348",
		s.host + "/web:2":                   "missing",
		s.host + "/nothing:1":               "unreadable",
		s.push(t, "private/app:1", "linux"): "unreadable",
		s.host + "/app:${VERSION}":          "unreadable",
	}
	for i := range 5 * parallel {
		want[s.push(t, fmt.Sprint("many:", i), "linux")] = "linux"
	}
	s.seeded = true
	var images []string
	for image := range want {
		images = append(images, image)
	}
	found, err := Read(t.Context(), images)
	if err != nil {
		t.Fatal(err)
	}
	for image, variants := range found {
		words := strings.Fields(strings.Trim(fmt.Sprint(variants.Builds), "[]"))
		for word, applies := range map[string]bool{"linux": variants.Linux, "missing": variants.Missing, "unreadable": variants.Err != nil} {
			if applies {
				words = slices.Insert(words, 0, word)
			}
		}
		if got := strings.Join(words, " "); got != want[image] {
			t.Errorf("%s is %q (%v), want %q", image, got, variants.Err, want[image])
		}
	}
	if len(found) != len(want) || s.asked["/v2/both/manifests/latest"] != 1 || s.maxActive > parallel {
		t.Errorf("%d answers for %d images; %d requests at once; asked: %v", len(found), len(want), s.maxActive, s.asked)
	}
}

func TestReadUsesDockerCredentials(t *testing.T) {
	s := startRegistry(t)
	image := s.push(t, "private/app:1", "windows 10.0.26100.1")
	s.seeded = true
	config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, s.host, base64.StdEncoding.EncodeToString([]byte("me:secret")))
	if err := os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if found, err := Read(t.Context(), []string{image}); err != nil || !slices.Equal(found[image].Builds, []int{26100}) {
		t.Errorf("got %+v, %v", found, err)
	}
}
