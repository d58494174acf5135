package tools

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// DisableTestCache relies on how cmd/go works, which a new release of Go may change.
func TestDisableTestCache(t *testing.T) {
	if testing.Short() {
		t.Skip("runs go test")
	}
	// Without the call the second run must be cached, or this test would show nothing.
	for _, disable := range []bool{false, true} {
		// The pattern is part of the cache's key, so no earlier result is found.
		pattern := "TestNothing|" + rand.Text()
		for _, wantCached := range []bool{false, !disable} {
			cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-run", pattern, "./testdata/cached")
			// A developer's GOFLAGS may contain -count=1.
			cmd.Env = append(os.Environ(), fmt.Sprint("DISABLE_TEST_CACHE=", disable), "GOFLAGS=-buildvcs=false")
			out, err := Output(cmd)
			if err != nil {
				t.Fatal(out, err)
			}
			if cached := strings.Contains(out, "(cached)"); cached != wantCached {
				t.Fatalf("with the cache disabled: %t, want a cached result: %t, got %s", disable, wantCached, out)
			}
		}
	}
}
