package pin

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func edits(t *testing.T, path string) []File {
	t.Helper()
	result, err := Files(t.Context(), []string{path}, defaultOptions())
	must(t, err)
	return result.Files
}

func expectPinned(t *testing.T, want bool, names ...string) {
	t.Helper()
	for _, name := range names {
		text, _ := os.ReadFile(name)
		if info, _ := os.Stat(name); strings.Contains(string(text), "linux") != want || info.Mode() != 0o640 {
			t.Errorf("%s has the mode %v, and contains:\n%s", name, info.Mode(), text)
		}
	}
	if left, _ := filepath.Glob("in/*.dormer-*"); left != nil {
		t.Errorf("%v was left behind", left)
	}
}

func TestNoFileIsWrittenUnlessAllCanBe(t *testing.T) {
	folder(t, files{"in/a.yaml": deployment, "in/z.yaml": deployment, "in/.dormer-123.tmp": "left by a run that was killed"})
	planned := edits(t, "in")
	must(t, os.WriteFile("in/z.yaml", []byte(deployment+"# saved meanwhile\n"), 0o640))
	if err := Write(planned); err == nil || !strings.Contains(err.Error(), "changed since it was read") {
		t.Errorf("got %v", err)
	}
	expectPinned(t, false, "in/a.yaml")
	must(t, os.WriteFile("in/z.yaml", []byte(deployment), 0o640))
	must(t, Write(planned))
	expectPinned(t, true, "in/a.yaml", "in/z.yaml")
}

func TestLinksStayLinks(t *testing.T) {
	folder(t, files{"in/a.yaml": deployment, "in/z.yaml": deployment, "elsewhere.yaml": deployment})
	must(t, os.Link("in/a.yaml", "in/hard.yaml"))
	must(t, os.Link("in/a.yaml", "hard.yaml"))
	must(t, os.Symlink("z.yaml", "in/soft.yaml"))
	must(t, os.Symlink("../elsewhere.yaml", "in/out.yaml"))
	expect(t, "in", "in/a.yaml in/hard.yaml in/soft.yaml", "from outside the paths")
	must(t, Write(edits(t, "in")))
	expectPinned(t, true, "in/a.yaml", "hard.yaml", "in/z.yaml")
	expectPinned(t, false, "elsewhere.yaml")
	must(t, Write(edits(t, "in/out.yaml")))
	expectPinned(t, true, "elsewhere.yaml")
	var stat unix.Stat_t
	must(t, unix.Stat("in/a.yaml", &stat))
	if _, err := os.Readlink("in/soft.yaml"); err != nil || stat.Nlink != 3 {
		t.Errorf("got %v, and %d hard links", err, stat.Nlink)
	}
}

func TestAFileThatMayBeHalfWrittenIsRefused(t *testing.T) {
	for _, half := range []string{deployment, deployment + "\t- x\n"} {
		folder(t, files{"in/a.yaml": half, "in/a.yaml.dormer-new": deployment})
		if _, err := Files(t.Context(), []string{"in"}, defaultOptions()); err == nil || !strings.Contains(err.Error(), "a.yaml.dormer-new") {
			t.Errorf("got %v", err)
		}
	}
}

func TestExtendedAttributesStay(t *testing.T) {
	folder(t, files{"in/a.yaml": deployment})
	if err := unix.Setxattr("in/a.yaml", "user.team", []byte("shop"), 0); err != nil {
		t.Skip("this file system has no extended attributes:", err)
	}
	must(t, Write(edits(t, "in")))
	expectPinned(t, true, "in/a.yaml")
	value, err := sized(func(into []byte) (int, error) { return unix.Getxattr("in/a.yaml", "user.team", into) })
	if string(value) != "shop" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestTempFilesBecomeTheFileWithOrWithoutAName(t *testing.T) {
	for name, count := range map[string]int{"unnamed": 1, "past the limit of open files": 1<<31 - 1} {
		t.Run(name, func(t *testing.T) {
			folder(t, files{"in/a.yaml": deployment})
			r := &replacement{File: edits(t, "in")[0], target: "in/a.yaml"}
			must(t, r.prepare(count))
			if count == 1 && !r.temp.unnamed {
				t.Skip("this file system has no unnamed files")
			} else if count == 1 {
				// This is what a kill would leave.
				expectPinned(t, false, "in/a.yaml")
			}
			must(t, r.commit())
			expectPinned(t, true, "in/a.yaml")
		})
	}
}

func TestTheDiffApplies(t *testing.T) {
	contents := files{
		"in/plain.yaml": deployment, "in/my app.yaml": deployment, "in/two  spaces/é \"a\".yaml": deployment, "in/tab\tline\n\\.yaml": deployment,
		"in/bom.yaml":  "\ufeff" + strings.TrimSuffix("{"+jsonPod+"}\n# end\n", "\n"),
		"in/crlf.yaml": strings.ReplaceAll(deployment, "\n", "\r\n"),
		"in/ansi.yaml": deployment + "      # caf\xe9\n",
	}
	for _, line := range []string{"git apply", "patch -p1", "patch -p0"} {
		t.Run(line, func(t *testing.T) {
			words := strings.Fields(line)
			if _, err := exec.LookPath(words[0]); err != nil {
				t.Skip(err)
			}
			folder(t, contents)
			must(t, os.Remove(".git"))
			must(t, os.Symlink("plain.yaml", "in/link.yaml"))
			absolute, err := filepath.Abs("in")
			must(t, err)
			planned, diff := edits(t, absolute), ""
			for _, file := range planned {
				diff += file.Diff()
			}
			tool := exec.CommandContext(t.Context(), words[0], words[1:]...)
			tool.Stdin = strings.NewReader(diff)
			if out, err := tool.CombinedOutput(); err != nil || len(planned) != len(contents) {
				t.Fatalf("%d files: %v: %s\n%s", len(planned), err, out, diff)
			}
			for _, file := range planned {
				if got, _ := os.ReadFile(file.Path); string(got) != string(file.After) {
					t.Errorf("%q contains %q, want %q", file.Path, got, file.After)
				}
			}
		})
	}
}
