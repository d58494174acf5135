package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/providers"
)

func shown(t *testing.T, text string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	stdin, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	var out strings.Builder
	if status := Run(t.Context(), providers.All(), append([]string{"show", "-"}, args...), stdin, &out, &out); status != exitOK {
		t.Fatalf("exit status %d: %s", status, &out)
	}
	return out.String()
}

func TestShowPrintsAPlanOfTheFirstRelease(t *testing.T) {
	text := shown(t, readFile(t, "../plan/testdata/plan-v1.json"))
	for _, want := range []string{
		"Cluster 37060b45-cd94-481d-940d-7fbddfebc925 (Kubernetes v1.34.3)", "+ kubernetes.io/os: linux", "3 steps",
		"dormer plan --until verify/first --no-verify", "dormer apply --plan FILE",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestShowSpellsOutControlCharacters(t *testing.T) {
	const text = `{"kind": "Plan", "version": 2, "clusterID": "@", "server": "@", "kubernetes": "@",
		"notes": ["@"], "remove": {"hosts": ["@"]},
		"options": {"until": "@"}, "steps": [{"id": "@", "description": "@", "reason": "@", "impact": {"effect": "@"},
		"inputs": [{"name": "@", "value": "@"}], "changes": [{"object": "@", "before": "x@", "after": "@"}]}]}`
	tampered := strings.ReplaceAll(text, "@", `\u001b[2J\r\u009b\u202e\u0008x`)
	for _, flag := range []string{"--full", "--output=json"} {
		if got := shown(t, tampered, flag); strings.ContainsAny(got, "\x1b\r\u009b\u202e\b") || !strings.Contains(got, `\u001b[2J`) {
			t.Errorf("%s: %q", flag, got)
		}
	}
}
