package verify

import (
	"context"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
)

// columnWith is a node on which every check but those has passed.
func columnWith(failed ...Check) *Result {
	result := &Result{}
	result.add("win", WindowsChecks)
	for _, cell := range result.Cells {
		cell.Outcome = Pass
		if slices.Contains(failed, cell.Check) {
			cell.Outcome = Fail
		}
	}
	return result
}

var undiagnosed = &Prober{Diagnose: func(context.Context) []*check.Finding { return nil }}

func TestASkippedCheckIsNeitherRunNorPassed(t *testing.T) {
	node := nodeWith("win", "", "")
	// It has no client, so it could create nothing.
	b := &extendedChecks{session: &session{skipped: config.SkippableChecks}, result: columnWith()}
	must(t, b.addNode(t.Context(), &server{probe: probe{node: node}}))
	if len(b.attempts) > 0 {
		t.Errorf("attempts: %+v", b.attempts)
	}
	b.result.skip(b.skipped)
	result := undiagnosed.conclude(t.Context(), b.result)
	if !result.Passed || !slices.Equal(result.SkippedChecks(), config.SkippableChecks) ||
		result.Count(Pass) != len(WindowsChecks)-len(b.skipped) {
		t.Errorf("passed: %t, with %d checks; skipped: %q", result.Passed, result.Count(Pass), result.SkippedChecks())
	}

	other := columnWith(SecretVolume)
	other.skip([]string{string(LinuxToWindowsNodePort)})
	if undiagnosed.conclude(t.Context(), other).Passed {
		t.Error("one skipped check excuses the failure of another")
	}
}

func TestAFailureNamesTheWayToSkipIt(t *testing.T) {
	for _, test := range []struct {
		failed []Check
		want   string
	}{
		{[]Check{LinuxToWindowsNodePort}, "add linux-to-windows-node-port to verify.skip"},
		{[]Check{WindowsToAPIServer, WindowsToAPIService}, "add windows-to-api-server and windows-to-api-service to verify.skip"},
		{[]Check{LinuxToWindowsService, LinuxToWindowsNodePort}, ""},
		{[]Check{Logs}, ""},
	} {
		result := undiagnosed.conclude(t.Context(), columnWith(test.failed...))
		for _, name := range test.failed {
			fix := result.Cell("win", name).Cause.Fix
			if !strings.Contains(fix, test.want) || strings.Contains(fix, "verify.skip") != (test.want != "") {
				t.Errorf("%s among %s: %s", name, test.failed, fix)
			}
		}
	}
}
