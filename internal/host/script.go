// Package host turns Windows machines into nodes: one PowerShell script, and the
// SSH connection over which dormer runs it.
package host

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf16"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
)

//go:embed script/*.ps1
var scriptParts embed.FS

// Checks has the requirements that a host must meet before it joins.
type Checks struct {
	// Skip names the config.HostChecks that a host may fail.
	Skip        []string             `json:"skip"`
	BadUpdates  []windows.BadUpdates `json:"badUpdates"`
	MinMemoryMB int64                `json:"leastMemoryMB"`
	// NeedsProviderID is set if a cloud controller may delete a node without one.
	NeedsProviderID bool `json:"needsProviderID"`
}

// Settings is everything that the script knows about its pool and cluster. It contains no secrets.
type Settings struct {
	Release windows.Release `json:"release"`
	Build   int             `json:"build"`
	// Labels are key=value; Taints are key=value:Effect.
	Labels    []string `json:"labels"`
	Taints    []string `json:"taints"`
	HostLabel string   `json:"hostLabel"`

	Checks Checks `json:"checks"`
	// ExternalCloud starts the kubelet with --cloud-provider=external.
	ExternalCloud bool `json:"externalCloud"`

	APIEndpoint       string `json:"apiEndpoint"`
	APIHost           string `json:"apiHost"`
	APIPort           string `json:"apiPort"`
	CACert            []byte `json:"caCert"`
	CACertHash        string `json:"caCertHash"`
	PublicClusterInfo bool   `json:"publicClusterInfo"`
	KubeadmAPI        string `json:"kubeadmAPI"`

	PauseImage string             `json:"pauseImage"`
	Downloads  []windows.Download `json:"downloads"`
	// FromFolder makes the script copy the downloads from a folder next to it, and never from their URLs.
	FromFolder bool          `json:"fromFolder"`
	Egress     config.Egress `json:"egress"`
	// Ports are the inbound ports that the node and the pool need.
	Ports []Port `json:"ports"`
	// KubeletFlags are the same on all hosts of the pool. The script adds each host's own.
	KubeletFlags       []string  `json:"kubeletFlags"`
	PreJoinCommands    []string  `json:"preJoinCommands"`
	DefenderExclusions bool      `json:"-"`
	Leftovers          Leftovers `json:"leftovers"`
	// HNSNetworks are wildcards for the networks that Leave removes.
	HNSNetworks []string `json:"hnsNetworks"`
}

// Script returns the whole script, with the settings as JSON in a literal here-string.
// Only a line that starts with a single quote can end that string, and JSON has no such line.
func Script(settings Settings) []byte {
	data := asciiJSON(struct {
		Settings
		State State `json:"state"`
	}{settings, settings.State()}, "  ")
	names, _ := fs.Glob(scriptParts, "script/*.ps1")
	return []byte(strings.Replace(strings.Join(lists.Map(names, scriptPart), "\n"), "@SETTINGS@", data, 1))
}

// scriptPart returns one of the files in scriptParts.
func scriptPart(name string) string {
	part, _ := scriptParts.ReadFile(name)
	return string(part)
}

// asciiJSON encodes a value as indented JSON. It escapes non-ASCII characters, which Windows PowerShell would read in the ANSI code page.
func asciiJSON[T any](value T, indent string) string {
	data, err := json.MarshalIndent(value, "", indent)
	if err != nil {
		panic(err)
	}
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(string(data))) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		} else {
			ascii.WriteByte(byte(unit))
		}
	}
	return ascii.String()
}

// Command is the command line that runs the script. It reads the same in cmd
// and in PowerShell as long as the arguments are plain words.
func Command(file string, arguments ...string) string {
	return strings.Join(append([]string{"powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass -File", file}, arguments...), " ")
}
