//go:build unix

package manifest

import (
	"os"
	"syscall"
	"testing"
)

// dropRoot makes file modes count for the rest of the test, since root reads everything.
// It changes the user of the whole process, because files are read on other goroutines.
func dropRoot(t *testing.T, readable ...string) {
	t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	for _, path := range readable {
		must(t, os.Chown(path, nobody, nobody))
	}
	must(t, syscall.Seteuid(nobody))
	t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
}

func TestUnreadableFilesDoNotHideTheOthers(t *testing.T) {
	files{"a/x.yaml": pod("x"), "b.yaml": pod("b"), "c.yaml": pod("c")}.enter(t)
	for _, path := range []string{"a", "b.yaml"} {
		must(t, os.Chmod(path, 0))
		t.Cleanup(func() { _ = os.Chmod(path, 0o755) })
	}
	dropRoot(t, "..", ".", "c.yaml")
	read(t, ".").expect(t, []string{"Pod c c.yaml:1"}, "a:1 permission denied", "b.yaml:1 permission denied")
	read(t, "b.yaml", "c.yaml").expect(t, []string{"Pod c c.yaml:1"}, "b.yaml:1 permission denied")
}
