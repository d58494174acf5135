package host

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"dormer.dev/dormer/lab/tools"
)

func powerShell(t *testing.T, script string, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PowerShell")
	}
	if err := tools.Require(tools.Common); err != nil {
		t.Fatal(err)
	}
	cmd := tools.PowerShell(t.Context(), t.TempDir(), append([]string{"-NoProfile", "-File", script}, args...)...)
	cmd.Dir = ""
	out, err := tools.Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func tempScript(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "script.ps1")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

const compatibility = "testdata/windows-powershell.ps1"

func TestEveryScriptIsCompatibleWithWindowsPowerShell(t *testing.T) {
	files, err := filepath.Glob("../[np]*/*/*.ps1")
	if err != nil || len(files) < 3 {
		t.Fatal(files, err)
	}
	files = append(files, "rotate-logs.ps1")
	files = append(files, tempScript(t, DiagnoseScript), tempScript(t, string(Script(Settings{}))))
	if found := powerShell(t, compatibility, files...); found != "" {
		t.Fatal(found)
	}
}

func TestTheCompatibilityCheckRejectsNewerSyntax(t *testing.T) {
	lines := []string{
		"$a ? 1 : 2", "a && b", "$a ?? 1", "${a}?.b", "a &", "$IsWindows", "curl a", "a > b",
		"ConvertFrom-Json -AsHashtable", "ConvertFrom-Json -Depth 3", "a -Encoding utf8NoBOM", "\"`e\"",
	}
	found := powerShell(t, compatibility, tempScript(t, strings.Join(lines, "\n")))
	for i, line := range lines {
		if !strings.Contains(found, fmt.Sprintf(":%d: ", i+1)) {
			t.Errorf("%s went unnoticed", line)
		}
	}
}

func TestSettingsStayText(t *testing.T) {
	const hostile = "'\n'@\nexit 7 $(exit 8) ’@ \"@ `n \r'@ é😀"
	script := string(Script(Settings{PauseImage: hostile}))
	if strings.ContainsFunc(script, func(r rune) bool { return r > unicode.MaxASCII }) {
		t.Error("the script is not ASCII")
	}
	settings, _, _ := strings.Cut(script, "$StateFolder = ")
	var got string
	output := powerShell(t, tempScript(t, settings+"ConvertTo-Json -EscapeHandling EscapeNonAscii $Settings.pauseImage"))
	if err := json.Unmarshal([]byte(output), &got); err != nil || got != hostile {
		t.Fatalf("%q, %v", got, err)
	}
}
