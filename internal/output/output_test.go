package output

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

var report = Kind{Name: "a report", Recognizes: func(start []byte) bool { return bytes.HasPrefix(start, []byte("report")) }}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func enter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs modes and symbolic links")
	}
	t.Chdir(t.TempDir())
}

func write(t *testing.T, path string, kind Kind) {
	t.Helper()
	file, err := Prepare(path, kind, nil)
	must(t, err)
	must(t, file.Write([]byte("report 2")))
}

func wantFile(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	info, statErr := os.Stat(path)
	must(t, err, statErr)
	if string(data) != text || info.Mode().Perm() != mode {
		t.Errorf("%s contains %q with the mode %v; want %q and %v", path, data, info.Mode(), text, mode)
	}
}

func TestWhatIsRefused(t *testing.T) {
	enter(t)
	must(t, os.WriteFile("input", []byte("report"), 0o600),
		os.WriteFile("notes", []byte("mine"), 0o600), os.WriteFile("approved", []byte("report"), 0o400),
		os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "deep"), os.Symlink("input", "soft"),
		os.Link("input", "hard"), os.Symlink("nowhere", "dangling"))
	inputs := []Input{{"input", "the input"}, {"a/future", "the next input"}, {"", "nothing"}}
	for path, want := range map[string]string{
		"input": "is the input", "./a/../input": "is the input", "soft": "is the input",
		"hard": "is the input", "deep/../../input": "is the input",
		"deep/../future": "is the next input", "notes": "is not a report", "approved": "read-only", "a": "is a folder",
		"dangling": "cannot write dangling", "missing/file": "cannot write missing/file",
		"notes/file": "cannot write notes/file", "": "cannot write",
	} {
		if _, err := Prepare(path, report, inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", path, want, err)
		}
	}
	if _, err := Prepare("input", Kind{}, nil); err == nil {
		t.Error("a kind that recognises nothing may replace a file")
	}
}

func TestAReplacedFileKeepsItsModeAndItsLink(t *testing.T) {
	enter(t)
	const wide = "\xff\xfer\x00e\x00p\x00o\x00r\x00t\x00"
	for earlier, mode := range map[string]os.FileMode{"report 1": 0o600, "": 0o640, "\ufeffreport": 0o664, wide: 0o700} {
		must(t, os.RemoveAll("link"), os.WriteFile("file", []byte(earlier), 0o600), os.Chmod("file", mode), os.Symlink("file", "link"))
		write(t, "link", report)
		wantFile(t, "file", "report 2", mode)
	}
	write(t, "private", Kind{Private: true})
	wantFile(t, "private", "report 2", 0o600)
	write(t, os.DevNull, report)
}

func TestAFailedWriteLeavesTheEarlierFile(t *testing.T) {
	enter(t)
	must(t, os.WriteFile("file", []byte("report 1"), 0o600))
	file, err := Prepare("file", report, nil)
	must(t, err)
	full := errors.New("the disk is full")
	err = file.Stream(func(out io.Writer) error {
		_, err := io.WriteString(out, "rep")
		return errors.Join(err, full)
	})
	if entries, _ := os.ReadDir("."); !errors.Is(err, full) || len(entries) != 1 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
	wantFile(t, "file", "report 1", 0o600)
}

func TestAFileThatAppearsMeanwhileIsKept(t *testing.T) {
	enter(t)
	file, err := Prepare("file", Kind{}, nil)
	must(t, err)
	err = file.Stream(func(io.Writer) error { return os.WriteFile("file", []byte("mine"), 0o600) })
	if err == nil {
		t.Error("it was not refused")
	}
	wantFile(t, "file", "mine", 0o600)
}

func TestAWriteInPlaceThatFailsLosesNothing(t *testing.T) {
	full := errors.New("the disk is full")
	// The second failure is that of putting the old content back.
	for failures, want := range []struct{ file, copy string }{{"the new report", ""}, {"old report", ""}, {"garbled", "the new report"}} {
		enter(t)
		must(t, os.WriteFile("file", []byte("old report"), 0o600),
			os.Link("file", "link"), os.WriteFile("temp", []byte("the new report"), 0o600))
		left := failures
		err := overwrite("file", "temp", func(file *os.File, content []byte) error {
			wantFile(t, "file"+copySuffix, "the new report", 0o600)
			if left == 0 {
				return fill(file, content)
			}
			left--
			return errors.Join(fill(file, []byte("garbled")), full)
		})
		wantFile(t, "link", want.file, 0o600)
		kept, _ := os.ReadFile("file" + copySuffix)
		if errors.Is(err, full) != (failures > 0) || string(kept) != want.copy || (CheckFinished("file") == nil) != (want.copy == "") {
			t.Errorf("after %d failures: got %v, and the copy %q", failures, err, kept)
		}
	}
}
