package tools

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newScript writes a script, and the profile where a PowerShell of its own finds it too.
func newScript(t *testing.T, text string, args ...string) Script {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PowerShell")
	}
	home := t.TempDir()
	s := Script{
		Profile: filepath.Join(home, ".config/powershell/profile.ps1"), File: filepath.Join(home, "it's.ps1"), Dir: home,
		Args: args, Env: PowerShell(t.Context(), home).Env, Stdout: io.Discard, Stderr: io.Discard,
	}
	if err := errors.Join(Require(Common), os.MkdirAll(filepath.Dir(s.Profile), 0o700),
		os.WriteFile(s.Profile, []byte("function Get-Profiled { 'profiled' }"), 0o600), os.WriteFile(s.File, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return s
}

func statusOf(t *testing.T, err error) int {
	t.Helper()
	var ended interface{ ExitCode() int }
	if err == nil {
		return 0
	}
	if !errors.As(err, &ended) {
		t.Fatal(err)
	}
	return ended.ExitCode()
}

func TestWarmRunMatchesColdRun(t *testing.T) {
	for _, text := range []string{
		`param($Name, [switch]$On) Write-Host $Name $Name.GetType().Name $On; Get-Profiled; $PSScriptRoot; "$PWD"; exit 7`,
		`$global:left = $env:LEFT = 'behind'; function global:Get-Left {}; $null = New-PSDrive L FileSystem / -Scope Global; ` +
			`Set-Location /; /bin/false; Write-Host -NoNewline end`,
		`"$left $env:LEFT $(Test-Path function:Get-Left) $(Test-Path L:) $PWD $env:HOME $LASTEXITCODE"`,
		`'first'; Write-Error failure; 'second'`,
		`'first'; throw 'failure'; 'second'`,
		`param([Parameter(Mandatory)]$failure, $Name, [switch]$On) 'never'`,
		`'never'; failure (`,
	} {
		s := newScript(t, text, "-Name", "1.10", "-On")
		var output, errOutput [2]strings.Builder
		cold := PowerShell(t.Context(), s.Dir, append([]string{"-NonInteractive", "-File", s.File}, s.Args...)...)
		cold.Stdout = &output[0]
		cold.Stderr = &errOutput[0]
		s.Stdout = &output[1]
		s.Stderr = &errOutput[1]
		want, got := statusOf(t, cold.Run()), statusOf(t, s.RunWarm(t.Context()))
		if got != want || output[1].String() != output[0].String() ||
			strings.Contains(errOutput[1].String(), "failure") != strings.Contains(text, "failure") {
			t.Errorf("%s\nwarm: %d %q %q\ncold: %d %q %q", text, got, &output[1], &errOutput[1], want, &output[0], &errOutput[0])
		}
	}
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(data []byte) (int, error) {
	cancel()
	return len(data), nil
}

func TestCancelKillsWarmRunWithoutCleanup(t *testing.T) {
	s := newScript(t, `try { 'started'; /bin/sleep 600 } finally { New-Item tidied }`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Stdout = cancelOnWrite(cancel)
	err := s.RunWarm(ctx)
	if _, missing := os.Stat(filepath.Join(s.Dir, "tidied")); err == nil || missing == nil {
		t.Errorf("the script went on: %v, %v", err, missing)
	}
	if err := newScript(t, "").RunWarm(t.Context()); err != nil {
		t.Errorf("the next script: %v", err)
	}
}
