package fragment

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

// An error that is reworded in one place only would be withheld from bundles.
func TestDormerStillWritesEachOfItsOwnErrors(t *testing.T) {
	var source strings.Builder
	internal := os.DirFS("..")
	err := fs.WalkDir(internal, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == "fragment", entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir(), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(internal, path)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, phrase := range ownErrors.phrases {
		if !strings.Contains(source.String(), phrase) {
			t.Errorf("no error says %q any more", phrase)
		}
	}
}
