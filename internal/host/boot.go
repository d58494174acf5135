package host

import (
	_ "embed"
	"strings"

	"dormer.dev/dormer/internal/config"
)

//go:embed boot.ps1
var boot string

// BootScript configures the proxy, the mirror and the CAs on a machine whose image already has containerd.
// It runs before the machine joins. It is empty if there is nothing to configure.
func BootScript(egress config.Egress) string {
	if egress.Digest == "" {
		return ""
	}
	// The JSON is indented because Azure's machines would read two braces in a row as template syntax.
	data := asciiJSON(egress, " ")
	code := scriptPart("script/2-egress.ps1") + boot
	return "$ErrorActionPreference = 'Stop'\n$Egress = ConvertFrom-Json @'\n" + data + "\n'@\n" + compact(code)
}

// compact drops comments and indentation. User data has a size limit, and a changed comment must not replace machines.
func compact(code string) string {
	var script strings.Builder
	for line := range strings.Lines(code) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			script.WriteString(line + "\n")
		}
	}
	return script.String()
}
