package cli

import (
	"os"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/providers"
)

func TestAStepAfterASpaceGetsTheRightSpelling(t *testing.T) {
	for _, command := range []string{"apply", "remove"} {
		var out strings.Builder
		status := Run(t.Context(), providers.All(), []string{command, "--allow-outage", "drain/win-1"}, os.Stdin, &out, &out)
		if status == exitOK || !strings.Contains(out.String(), "--allow-outage=drain/win-1") {
			t.Errorf("%s: exit status %d: %s", command, status, &out)
		}
	}
}
