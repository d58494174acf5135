package host

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
)

// SandboxFunctions is PowerShell that defines Find-DisconnectedPod and Invoke-Containerd.
//
//go:embed sandboxes.ps1
var SandboxFunctions string

//go:embed diagnose.ps1
var diagnose string

// DiagnoseScript collects the facts that are visible only on the node. It needs no cluster, and changes nothing.
var DiagnoseScript = strings.Replace(diagnose, "# @SANDBOXES@\n", SandboxFunctions, 1)

// ReportFlag makes DiagnoseScript print its document for ReadReport, and write no file.
const ReportFlag = "-Report"

// Diagnose runs DiagnoseScript over SSH.
func Diagnose(ctx context.Context, listed config.Host) (snapshot.Host, error) {
	j := job{
		Machine: Machine{Host: listed, Script: []byte(DiagnoseScript)}, folder: "dormer-" + rand.String(10), arguments: []string{ReportFlag},
	}
	facts, err := j.run(ctx, func(string) {})
	if err != nil {
		return snapshot.Host{}, err
	}
	return snapshot.ParseHost(facts.Report)
}

// ReadReport finds the document in what DiagnoseScript printed.
func ReadReport(output string) (snapshot.Host, error) {
	_, result, found := strings.Cut(output, resultPrefix)
	if !found {
		return snapshot.Host{}, noResult(output)
	}
	var facts Facts
	if err := json.NewDecoder(strings.NewReader(result)).Decode(&facts); err != nil {
		return snapshot.Host{}, errors.New("the script's report is truncated")
	}
	return snapshot.ParseHost(facts.Report)
}
