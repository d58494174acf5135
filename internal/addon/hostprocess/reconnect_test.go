package hostprocess

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dormer.dev/dormer/lab/tools"
)

func TestATransientFaultOfHNSStopsNoHealthyPod(t *testing.T) {
	if testing.Short() {
		t.Skip("needs PowerShell")
	}
	if err := tools.Require(tools.Common); err != nil {
		t.Fatal(err)
	}
	script := filepath.Join(t.TempDir(), ReconnectFile)
	if err := os.WriteFile(script, []byte(ReconnectScript), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := tools.PowerShell(t.Context(), t.TempDir(), "-NoProfile", "-File", "testdata/host.ps1", script)
	cmd.Dir = ""
	output, err := tools.Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	// Only a whole answer has the endpoint of pod a. Pod b has none, c is a HostProcess pod, and d is just starting.
	want := []string{
		"> whole whole: [b]", "> short whole: [b]", "> whole short: [b]",
		"> down whole: []", "> short down: []", "> short error: []", "> short short: [ab]",
	}
	if difference := cmp.Diff(want, regexp.MustCompile(`(?m)^> .*`).FindAllString(output, -1)); difference != "" {
		t.Errorf("%s\n%s", difference, output)
	}
}
