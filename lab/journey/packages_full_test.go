//go:build full

package journey

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/tools"
)

// shell runs a program with the developer's environment, which Go needs.
func shell(t *testing.T, dir string, line ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir = dir
	out, err := tools.Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out)
}

// accept runs the acceptance journey that the manual offers for real clouds.
func (w *world) accept() {
	w.t.Helper()
	script := *w
	script.launcher = []string{filepath.Join(tools.Checkout(), "scripts", "acceptance.sh")}
	script.env = append(slices.Clone(w.env), "DORMER="+program)
	script.dormer(0, "dormer.yaml").says("checks pass", "The journey passed.")
}

func TestPackagesDoTheMainJob(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	checkout := tools.Checkout()
	commit := shell(t, checkout, "git", "rev-parse", "--short=12", "HEAD")
	wantVersion := func(w *world) string {
		version := decode[struct{ Version string }](w.dormer(0, "version -o json")).Version
		tags := strings.Fields(shell(t, checkout, "git", "tag", "--points-at", "HEAD"))
		if bare := strings.TrimSuffix(version, "+dirty"); !strings.HasSuffix(bare, commit) && (len(tags) == 0 || bare != tags[len(tags)-1]) {
			w.t.Fatalf("the version is %s, at the commit %s", version, commit)
		}
		return version
	}
	// Each starts the job as dormer, and ends it as a kubectl plugin.
	mainJob := func(w *world, folder string) {
		w.launcher = []string{filepath.Join(folder, "dormer")}
		w.dormer(0, applyAll).says("checks pass")
		w.launcher, w.env = []string{tools.Path(tools.Newest, "bin/kubectl"), "dormer"}, []string{"PATH=" + folder}
		w.dormer(0, "--help").says("kubectl dormer [command]")
		wantVersion(w)
		w.dormer(0, "apply --yes").says("Nothing to do")
		w.dormer(0, removeAll)
		equal(w, "Windows nodes", len(w.windowsNodes()), 0)
	}

	w.part("an archive", func(w *world) {
		dist, unpacked := filepath.Join(w.home, "dist"), w.t.TempDir()
		shell(w.t, checkout, "go", "run", "./release", "-out", dist, "-targets", "linux/"+runtime.GOARCH)
		shell(w.t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")
		var krew struct {
			Spec struct {
				Version   string
				Platforms []struct{ URI, SHA256, Bin string }
			}
		}
		w.must(yaml.Unmarshal([]byte(w.read("dist/krew-dormer.yaml")), &krew))
		only := krew.Spec.Platforms[0]
		equal(w, "krew's checksum is listed", strings.Contains(w.read("dist/SHA256SUMS"), only.SHA256+"  "+filepath.Base(only.URI)), true)
		shell(w.t, unpacked, "tar", "-xf", filepath.Join(dist, filepath.Base(only.URI)))
		shell(w.t, unpacked, "bash", "-n", "completions/dormer.bash")
		shell(w.t, unpacked, "grep", "-q", "^==== github.com/hashicorp/hcl/v2", "NOTICES")
		w.must(os.Symlink(only.Bin, filepath.Join(unpacked, "kubectl-dormer")))
		mainJob(w, unpacked)
		equal(w, "krew's version", krew.Spec.Version, wantVersion(w))
	})
	w.part("an install from git", func(w *world) {
		clone, bin := filepath.Join(w.home, "clone"), w.t.TempDir()
		shell(w.t, w.home, "git", "clone", "--quiet", "file://"+checkout, clone)
		shell(w.t, clone, "make", "install", "BINDIR="+bin)
		w.must(os.RemoveAll(clone))
		mainJob(w, bin)
	})
}
