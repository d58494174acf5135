package mirror

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/windows"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quiet(string) {}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("want %q, got %v", phrase, err)
		}
	}
}

// serve starts a server on loopback, and returns its host:port.
func serve(t *testing.T, site http.Handler) string {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func newRegistry() http.Handler { return registry.New(registry.Logger(log.New(io.Discard, "", 0))) }

func TestSavingResumesAndLeavesNothingHalfWritten(t *testing.T) {
	var cut atomic.Bool
	var asked atomic.Int32
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		program, checksum := strings.CutSuffix(r.URL.Path, ".sha256")
		asked.Add(1)
		switch {
		case checksum:
			_, _ = fmt.Fprintf(w, "%X *a name\r\n", sha256.Sum256([]byte(program)))
		case cut.Load() && program == "/b":
			w.Header().Set("Content-Length", "99")
			fallthrough
		default:
			_, _ = io.WriteString(w, program)
		}
	}))
	file := func(name, pinned string) artifact.File {
		return artifact.File{Download: windows.Download{Path: "site/" + name, SHA256: pinned}, Source: "http://" + site + "/" + name}
	}
	f, client := must(Create(t.TempDir()+"/new")), NewClient(nil)
	needs := artifact.Set{Files: []artifact.File{file("b", ""), file("a", ""), file("c", strings.Repeat("0", 64))}}
	cut.Store(true)
	wantError(t, client.Save(t.Context(), f, needs, quiet), "/b: unexpected EOF", "/c: it has the checksum")
	if found := must(f.Check()); found.Files != 1 || len(found.Problems) > 0 || len(must(os.ReadDir(f.path))) != 2 {
		t.Fatalf("%+v, %v", found, must(os.ReadDir(f.path)))
	}
	cut.Store(false)
	asked.Store(0)
	if err := client.Save(t.Context(), must(Create(f.path)), artifact.Set{Files: needs.Files[:2]},
		quiet); err != nil || asked.Load() != 2 || must(f.Check()).Files != 2 {
		t.Fatal(err, asked.Load())
	}
	wantError(t, f.checkFile("site/a", strings.Repeat("0", 64)), "the configuration pins")
	_, err := Create(f.pathOf("files"))
	wantError(t, err, "contains other files")
}

func TestAFolderOfTheFirstVersionOpens(t *testing.T) {
	if found := must(must(Open("testdata/mirror-v1")).Check()); found.Files != 1 || found.Images != 1 || len(found.Problems) > 0 {
		t.Errorf("%+v", found)
	}
	later := Folder{t.TempDir()}
	_, err := Open(later.path)
	wantError(t, err, "is not a mirror folder")
	if err := writeJSON(later, markerFile, marker{folderKind, 2}); err != nil {
		t.Fatal(err)
	}
	_, err = Create(later.path)
	wantError(t, err, "format version 2")
}

func builtFor(platform v1.Platform) v1.Image {
	image := mutate.MediaType(must(random.Image(64, 1)), types.OCIManifestSchema1)
	settings := must(image.ConfigFile())
	settings.OS, settings.OSVersion = platform.OS, platform.OSVersion
	return must(mutate.ConfigFile(image, settings))
}

func TestImagesAreSavedAndPushedWithAllLayers(t *testing.T) {
	source, target := serve(t, newRegistry()), config.Mirror{Registry: serve(t, newRegistry()) + "/own"}
	base := must(random.Layer(64, types.OCIRestrictedLayer))
	onWindows := must(mutate.Append(builtFor(v1.Platform{OS: "windows", OSVersion: "10.0.20348.1"}),
		mutate.Addendum{Layer: base, URLs: []string{"https://base.example/layer"}}))
	onLinux := builtFor(v1.Platform{OS: "linux"})
	both := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: onLinux, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux"}}},
		mutate.IndexAddendum{Add: onWindows, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "windows", OSVersion: "10.0.20348.1"}}})
	if err := remote.WriteIndex(must(name.ParseReference(source+"/app:1")), both, remote.WithNondistributable); err != nil {
		t.Fatal(err)
	}
	f, client, pinned := must(Create(t.TempDir())), NewClient(nil), "/app@"+must(both.Digest()).String()
	needs := artifact.Set{Images: []artifact.Image{{Source: source + "/app:1"}, {Source: source + pinned}}}
	if err := client.Save(t.Context(), f, needs, quiet); err != nil {
		t.Fatal(err)
	}
	if err := validate.Index(must(must(layout.ImageIndexFromPath(f.pathOf("images"))).ImageIndex(must(both.Digest())))); err != nil {
		t.Fatal("another program does not read the layout:", err)
	}

	if err := f.write(blobName(must(base.Digest())), bytes.NewReader(nil), ""); err != nil {
		t.Fatal(err)
	}
	_, err := client.Push(t.Context(), f, target, quiet)
	wantError(t, err, "nothing was pushed", "image "+source+"/app:1", "is corrupt")
	if err := client.Save(t.Context(), f, needs, quiet); err != nil {
		t.Fatal(err)
	}

	pushed := must(client.Push(t.Context(), f, target, quiet))
	if len(pushed) != 2 || pushed[1].Name != target.Registry+pinned ||
		pushed[1].Digest != must(both.Digest()).String() || !strings.Contains(pushed[1].Note, "Name it by a tag") {
		t.Fatalf("%+v", pushed)
	}
	arrived := must(remote.Index(must(name.ParseReference(target.Registry + "/app:1"))))
	variants := must(arrived.IndexManifest()).Manifests
	layers := must(must(arrived.Image(variants[1].Digest)).Manifest()).Layers
	if err := validate.Index(arrived); err != nil || variants[0].Digest != must(onLinux.Digest()) ||
		variants[1].Platform.OSVersion != "10.0.20348.1" || layers[1].URLs != nil || layers[1].MediaType != types.OCILayer {
		t.Fatalf("%v: %+v, %+v", err, variants, layers)
	}

	other := serve(t, newRegistry()) + "/app:1"
	if err := remote.Write(must(name.ParseReference(other)), onLinux); err != nil ||
		client.Save(t.Context(), f, artifact.Set{Images: []artifact.Image{{Source: other}}}, quiet) != nil {
		t.Fatal(err)
	}
	_, err = client.Push(t.Context(), f, target, quiet)
	wantError(t, err, "would both be "+target.Registry+"/app:1")
}

func TestOnlyACertainlyMissingArtifactBlocks(t *testing.T) {
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.Contains(path, "private"):
			w.WriteHeader(http.StatusForbidden)
		case strings.Contains(path, "unknown"), path == "/bare.sha256":
			http.Error(w, `{"errors": [{"code": "NAME_UNKNOWN"}]}`, http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, "<html>Log in</html>")
		}
	}))
	file := func(name string) artifact.Set {
		return artifact.Set{
			Files: []artifact.File{
				{Download: windows.Download{Name: name, URL: "http://" + site + "/" + name}, Source: "http://" + site + "/" + name},
			},
		}
	}
	image := func(use artifact.Image, name string) artifact.Set {
		use.Name = site + "/" + name
		if use.Source == "" {
			use.Source = use.Name
		}
		return artifact.Set{Images: []artifact.Image{use}}
	}
	for _, c := range []struct {
		needs        artifact.Set
		mirror, want string
	}{
		{file("unknown"), "", "blocks /unknown does not exist"},
		{file("bare"), "", "blocks /bare.sha256 does not exist"},
		{file("private"), "", "notes the server responds with 403"},
		{file("portal"), "", "notes contains no SHA-256"},
		{image(artifact.Image{}, "unknown"), "", "notes could not check whether"},
		{image(artifact.Image{}, "private"), "", "notes could not check whether"},
		{image(artifact.Image{Anonymous: true}, "private"), "", "notes without a login"},
		{image(artifact.Image{Source: "a.example/b"}, "unknown"), site, "blocks is not in the mirror"},
		{image(artifact.Image{Source: "a.example/b", FallsBack: true}, "unknown"), site, "notes will pull a.example/b directly"},
	} {
		p := plan.New()
		if err := NewClient(nil).Confirm(t.Context(), c.needs, config.Mirror{Registry: c.mirror}, p); err != nil {
			t.Fatal(err)
		}
		verb, phrase, _ := strings.Cut(c.want, " ")
		messages := slices.Clone(p.Notes)
		for _, blocker := range p.Blockers {
			messages = append(messages, blocker.Problem)
		}
		if len(messages) != 1 || !strings.Contains(messages[0], phrase) || (verb == "blocks") != (p.Refusal() != nil) {
			t.Errorf("want: %s\n got: %q, %v", c.want, p.Notes, p.Blockers)
		}
	}
}

func TestARegistryMustUseHTTPS(t *testing.T) {
	// With no transport behind it, nothing can be dialled.
	response, err := secureOnly{}.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://10.0.0.5:5000/v2/", nil)))
	if err == nil {
		_ = response.Body.Close()
	}
	wantError(t, err, "10.0.0.5:5000 must use HTTPS")
}

func TestAFolderWithTheUsersDraftsIsNotAMirror(t *testing.T) {
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "drafts"), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := Create(folder)
	wantError(t, err, "contains other files")
}

func TestARewrittenFileKeepsItsMode(t *testing.T) {
	f := must(Create(t.TempDir()))
	if err := os.Chmod(f.pathOf(markerFile), 0o600); err != nil {
		t.Fatal(err)
	}
	before := must(os.Stat(f.pathOf(markerFile))).Mode()
	err := writeJSON(f, markerFile, marker{folderKind, folderVersion})
	if after := must(os.Stat(f.pathOf(markerFile))).Mode(); err != nil || after != before {
		t.Errorf("the mode was %v and is %v: %v", before, after, err)
	}
}
