//go:build wine

// Package wine runs the Windows build under Wine, with Windows paths. `make test-wine` runs it.
package wine

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/tools"
)

const agent = "# Keep this.\r\napiVersion: apps/v1\r\nkind: DaemonSet\r\nmetadata:\r\n  name: agent\r\nspec:\r\n" +
	"  selector: {matchLabels: {app: agent}}\r\n  template:\r\n    metadata: {labels: {app: agent}}\r\n    spec:\r\n" +
	"      tolerations:\r\n        - operator: Exists\r\n      containers:\r\n        - name: agent\r\n          image: busybox\r\n"

// Go needs ProcessPrng, which Wine has from 8.15 on. An older function does the same.
const randomLibrary = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"

func TestCheckAndPinWithWindowsPaths(t *testing.T) {
	home := t.TempDir()
	must := func(out string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w",
		"-o", filepath.Join(home, "dormer.exe"), "dormer.dev/dormer/cmd/dormer")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64")
	must(tools.Output(build))

	command := func(program string, args ...string) *exec.Cmd {
		cmd := tools.Command(t.Context(), home, program, args...)
		// Without WINEDLLOVERRIDES, Wine would download Mono and Gecko.
		cmd.Env = append(cmd.Env, "WINEDEBUG=-all", "LANG=C.UTF-8", "WINEDLLOVERRIDES=mscoree,mshtml=")
		cmd.WaitDelay = 0
		return cmd
	}
	must("", command("wineboot", "--init").Run())
	defer func() { must("", command("wineserver", "--wait").Run()) }()
	drive := filepath.Join(home, ".wine", "drive_c")
	library := filepath.Join(drive, "windows", "system32", "bcryptprimitives.dll")
	if _, err := os.Stat(library); err != nil {
		must("", os.WriteFile(filepath.Join(home, "random.def"), []byte(randomLibrary), 0o600))
		must(tools.Output(tools.Command(t.Context(), home, "x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, "random.def")))
	}
	file := filepath.Join(drive, "My Apps", "équipe", "agent.yaml")
	must("", os.MkdirAll(filepath.Dir(file), 0o700))
	must("", os.WriteFile(file, []byte(agent), 0o600))
	dormer := func(status int, args ...string) string {
		t.Helper()
		cmd := command("wine", append([]string{"dormer.exe"}, args...)...)
		out, err := tools.Output(cmd)
		if cmd.ProcessState.ExitCode() != status {
			t.Fatalf("dormer %v: want the status %d, got %v\n%s", args, status, err, out)
		}
		return out
	}

	if version := dormer(0, "version"); !strings.Contains(version, "windows/amd64") {
		t.Errorf("the version is %q", version)
	}
	const folder, path = `C:\My Apps`, `C:\My Apps\équipe\agent.yaml`
	var answer struct {
		Findings []struct {
			Rule   string
			Source struct{ File string }
		}
	}
	must("", json.Unmarshal([]byte(dormer(1, "check", "-o", "json", folder)), &answer))
	if found := answer.Findings; len(found) != 1 || found[0].Rule != "may-land-on-windows" || found[0].Source.File != path {
		t.Errorf("check found %+v", found)
	}
	if sarif := dormer(1, "check", "-o", "sarif", path); !strings.Contains(sarif, "file:///C:/My%20Apps/%C3%A9quipe/agent.yaml") {
		t.Errorf("no URI of the file is in %s", sarif)
	}
	dormer(0, "pin", "--write", folder+`\`)
	pinned, err := os.ReadFile(file)
	text := must(string(pinned), err)
	if !strings.Contains(text, "kubernetes.io/os: linux\r\n") || !strings.HasPrefix(text,
		"# Keep this.\r\n") || strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		t.Errorf("pin wrote %q", text)
	}
	// A Windows shell leaves wildcards to the program.
	dormer(0, "check", `c:\my apps\équipe\*.yaml`)
}
