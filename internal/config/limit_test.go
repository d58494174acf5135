package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAliasesOfLongTextCountByTheirLength(t *testing.T) {
	text := "kind: &long " + strings.Repeat("x", 500_000) + "\nall: [" + strings.Repeat("*long,", 1000) + "]\n"
	if _, err := ParseTree("f", []byte(text)); err == nil || !strings.Contains(err.Error(), "expands to more than") {
		t.Errorf("got %.200v", err)
	}
}

func TestACAFileHasASizeLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, make([]byte, maxFileSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	r := &reader{lines: map[string]int{"": 1}}
	r.readExtraCAs([]string{path})
	if len(r.problems) != 1 || !strings.Contains(r.problems[0].Message, "too large") {
		t.Errorf("got %v", r.problems)
	}
}
