package pin

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"dormer.dev/dormer/internal/manifest"
)

// Diff returns the edit as a patch for `git apply` and `patch -p1`, run in the working folder.
func (f File) Diff() string {
	// Neither tool can patch UTF-16, so for such a file the diff is only for people to read.
	before, _ := manifest.Editable(f.Before)
	after, _ := manifest.Editable(f.After)
	name := diffName(patchedPath(f.Path))
	return udiff.Unified(name, name, string(before), string(after))
}

// patchedPath resolves links, which neither tool follows. The "./" in front makes the path work with `patch -p0` too.
func patchedPath(path string) string {
	if short := manifest.ShortPath(manifest.RealPath(path)); filepath.IsLocal(short) {
		return "./" + filepath.ToSlash(short)
	}
	return filepath.ToSlash(path)
}

// diffName writes a path as Git does. A path with a space ends in a tab, and one with special characters is quoted as in C.
func diffName(path string) string {
	var escaped strings.Builder
	for _, b := range []byte(path) {
		switch {
		case b == '"' || b == '\\':
			escaped.Write([]byte{'\\', b})
		case b < ' ' || b > '~':
			fmt.Fprintf(&escaped, `\%03o`, b)
		default:
			escaped.WriteByte(b)
		}
	}
	switch {
	case escaped.Len() > len(path) || strings.HasSuffix(path, " "):
		return `"` + escaped.String() + `"`
	case strings.Contains(path, " "):
		return path + "\t"
	}
	return path
}
