package flannel

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/lab/tools"
)

func TestTheScriptKeepsRoutesAndEndsWithItsNetwork(t *testing.T) {
	if testing.Short() {
		t.Skip("needs PowerShell")
	}
	if err := tools.Require(tools.Common); err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	for name, content := range map[string]string{
		"flannel.ps1": startScript, "cni.json": "{}", "settings.json": `{"network": "flannel.4096", "annotationPrefix": "a"}`,
		hostprocess.ReconnectFile: "Write-Host '> pods are reconnected'",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := tools.PowerShell(t.Context(), t.TempDir(), "-NoProfile", "-File", "testdata/host.ps1", folder)
	cmd.Dir = ""
	output, err := tools.Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	// Windows' own link-local routes, and that of another adapter, are not put back.
	want := []string{
		"> route 169.254.0.7/32 via 192.0.2.1 on 6",
		"> route 169.254.0.8/32 via 0.0.0.0 on 6",
		"> pods are reconnected",
		"> a route vanishes",
		"> route 169.254.0.8/32 via 0.0.0.0 on 6",
		"> HNS restarts",
		"> the network vanishes, CNI file: True",
		"> flanneld ends",
		"> fails: The network flannel.4096 is gone. flanneld makes it anew when this pod starts again.",
		"> CNI file: False",
	}
	if difference := cmp.Diff(want, regexp.MustCompile(`(?m)^> .*`).FindAllString(output, -1)); difference != "" {
		t.Errorf("%s\n%s", difference, output)
	}
}
