package golden

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"dormer.dev/dormer/internal/cli"
	"dormer.dev/dormer/internal/providers"
)

var update = flag.Bool("update", false, "Rewrite the golden files with what dormer prints now")

func TestPlans(t *testing.T) {
	// Thousands of short commands produce mostly garbage, so collecting it less often saves time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	// dormer lists some twenty kinds at once, and a case's commands can share those connections.
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 32
	loaded := fixtures{}
	for _, name := range namesOf(t, ".txtar") {
		if strings.HasPrefix(name, "recorded/") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			f, err := loaded.load(name)
			if err != nil {
				t.Fatal(err)
			}
			golden, err := filepath.Abs(filepath.Join("testdata", name+".golden"))
			if err != nil {
				t.Fatal(err)
			}
			compare(t, golden, transcript(t, f))
		})
	}
}

func TestEveryFileIsUsed(t *testing.T) {
	loaded := fixtures{}
	for _, name := range namesOf(t, ".golden") {
		if _, err := loaded.load(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range namesOf(t, ".txtar") {
		if loaded[name] == nil {
			t.Errorf("%s has no golden file, and no case starts from it", name)
		}
	}
}

// namesOf lists the files of a type as FOLDER/NAME.
func namesOf(t *testing.T, extension string) (names []string) {
	paths, err := fs.Glob(os.DirFS("testdata"), "*/*"+extension)
	if len(paths) == 0 {
		t.Fatalf("testdata has no %s files: %v", extension, err)
	}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(path, extension))
	}
	return names
}

func compare(t *testing.T, golden, got string) {
	want, err := os.ReadFile(golden)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		t.Fatal(err)
	case string(want) == got:
	case !*update:
		t.Errorf("If this change is right, run `go test ./lab/golden -update`.\n%s", udiff.Unified("golden", "now", string(want), got))
	case !t.Failed():
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Each lab has its own ports and certificate authority, and digests depend on those.
// Masking them keeps a new recording from changing every golden file.
var (
	labPort   = regexp.MustCompile(`(127\.0\.\d+\.\d+:|KUBERNETES_SERVICE_PORT: \\?")\d{5}\b`)
	authority = regexp.MustCompile(`LS0tLS1CRUdJTi[\w+/=]+`)
	digest    = regexp.MustCompile(`\b([0-9a-f]{16}|[0-9a-f]{64})\b`)
)

func masked(text string) string {
	text = labPort.ReplaceAllString(text, "${1}PORT")
	text = authority.ReplaceAllString(text, "CERTIFICATE")
	return digest.ReplaceAllString(text, "DIGEST")
}

// transcript runs the fixture's commands as a user with its dormer.yaml, kubeconfig and AWS account.
func transcript(t *testing.T, f *fixture) string {
	if len(f.commands) == 0 {
		t.Fatal("the fixture has no command")
	}
	home := t.TempDir()
	replay, err := f.state.Replay(home)
	if err != nil {
		t.Fatal(err)
	}
	enter(t, home, replay.Env)
	var parts []string
	for _, c := range f.commands {
		parts = append(parts, c.transcript(t))
	}
	if err := replay.Close(); err != nil {
		t.Error(err)
	}
	return masked(strings.ReplaceAll(replay.Named(strings.Join(parts, "\n")), home, "~"))
}

// enter sets up the user's folder and environment, and clears the developer's own AWS settings.
func enter(t *testing.T, home string, env []string) {
	t.Chdir(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// transcript is the command's text, and then an outline of its JSON. A refused plan
// would repeat most of another case's text, so only its error and the outline are kept.
func (c command) transcript(t *testing.T) string {
	args := slices.Concat(c.args, addedFlags[c.args[0]])
	asJSON := slices.Concat(args, []string{"-o", "json"})
	switch {
	case addedFlags[args[0]] == nil || slices.Contains(args, "-o"):
		only := c.run(t, args)
		return only.line + only.stdout + only.ending()
	case c.refused:
		refusal := c.run(t, asJSON)
		return refusal.line + refusal.ending() + parsePlan(t, refusal.stdout).outlineOfRefusal(t, refusal.stderr)
	}
	text, document := c.run(t, args), c.run(t, asJSON)
	if document.ending() != text.ending() {
		t.Errorf("as text it ends with\n%sand as JSON with\n%s", text.ending(), document.ending())
	}
	return text.line + text.stdout + text.ending() + parsePlan(t, document.stdout).outlineBeside(t, text.stdout)
}

// addedFlags keep a command from contacting hosts and download sites, and from writing.
var addedFlags = map[string][]string{"plan": {"--offline", "--skip-hosts"}, "remove": {"--dry-run", "--skip-hosts"}}

type result struct {
	line           string
	status         int
	stdout, stderr string
}

func (c command) run(t *testing.T, args []string) result {
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	var stdout, stderr strings.Builder
	status := cli.Run(t.Context(), providers.All(), args, stdin, &stdout, &stderr)
	line := "$ dormer " + strings.Join(args, " ") + "\n"
	if refused := status == 2; refused != c.refused {
		t.Errorf("a command starts with ! exactly if it is refused, and this one ends with %d:\n%s%s", status, line, &stderr)
	}
	return result{line, status, stdout.String(), stderr.String()}
}

func (r result) ending() string {
	if r.status == 0 {
		return r.stderr
	}
	return fmt.Sprintf("%s[exit status %d]\n", r.stderr, r.status)
}
