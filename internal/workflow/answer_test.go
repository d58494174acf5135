package workflow

import (
	"strings"
	"testing"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/snapshot"
)

func answerText(t *testing.T, input, symptom string) string {
	t.Helper()
	seen, err := snapshot.Read(t.Context(), snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(input)}, snapshot.ForRules)
	if err != nil {
		t.Fatal(err)
	}
	in := check.NewInput(seen, check.Options{Pools: AssumedNodes{}.pools(config.Empty()), Problems: seen.Files.Problems})
	var out strings.Builder
	report.NewPrinter(&out).Check(report.NewCheck(in, check.Run(in, rules), symptom), false)
	return out.String()
}

func TestASymptomDoesNotHideAnUnreadFile(t *testing.T) {
	got := answerText(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: [\n", "dns")
	if !strings.Contains(got, "error: invalid-manifest") || strings.Contains(got, "[invalid-manifest]") {
		t.Error(got)
	}
}

func TestANameCannotForgeALine(t *testing.T) {
	got := answerText(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: \"a\\nNo findings\"}\nspec: {tolerations: [{operator: Exists}]}\n", "")
	if !strings.Contains(got, "may-land-on-windows") || strings.Contains(got, "\nNo findings") {
		t.Error(got)
	}
}
