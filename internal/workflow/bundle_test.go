package workflow

import (
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/snapshot"
)

// The file is the bundle that `make demo SCENARIO=check` wrote in format version 1. It never changes.
func TestFirstBundleFormatStillOpens(t *testing.T) {
	stored := readFile(t, "testdata/bundle-v1.json")
	seen, err := snapshot.Read(t.Context(), snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(stored)}, snapshot.ForRules)
	if err != nil || len(seen.Files.Problems) > 0 || len(seen.Nodes) != 5 || len(seen.Pods) != 15 {
		t.Fatal(err, seen)
	}
	var found []string
	for _, f := range check.Run(check.NewInput(seen, check.Options{}), rules).Findings {
		found = append(found, f.Rule+" "+f.Object.Name)
	}
	if want := []string{
		"image-build-mismatch shop", "no-windows-kube-proxy dormer-kube-proxy-windows", "memory-in-thousandths shop",
	}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}

	newer := strings.Replace(stored, `"kind":"Bundle","version":1`, `"kind":"Bundle","version":2`, 1)
	seen, _ = snapshot.Read(t.Context(), snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(newer)}, snapshot.ForRules)
	if len(seen.Files.Problems) != 1 || !strings.Contains(seen.Files.Problems[0].Message, "use a newer dormer") {
		t.Errorf("a newer format gives %v", seen.Files.Problems)
	}
}
