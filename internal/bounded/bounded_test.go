package bounded

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLimitIsExact(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for size, fits := range map[int]bool{0: true, MiB: true, MiB + 1: false} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		data, err := ReadFile(path, MiB)
		if fits && (err != nil || len(data) != size) {
			t.Errorf("%d bytes: got %d and %v", size, len(data), err)
		}
		if !fits && (!Exceeded(err) || !strings.Contains(err.Error(), path+": it is too large: the limit is 1 MiB")) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	if data, err := ReadAll(rand.Reader, MiB); data != nil || !Exceeded(err) {
		t.Errorf("got %d bytes and %v", len(data), err)
	}
}
