package host

import (
	"strings"

	"dormer.dev/dormer/internal/config"
)

// nodeMain skips the checks of folder owners. The machine is new, so its folders come from the image,
// and the account that built the image may no longer exist.
const nodeMain = `function Assert-TrustedFolder {}
function Assert-TrustedContent {}
Sync-Folders
Sync-Firewall $Settings.state.firewall
Sync-Recovery
Sync-Exclusions $Settings.state.exclusions
Sync-Tasks
Invoke-PreJoinCommands $Settings.preJoinCommands
`

// pruneLogs is for an image whose kubelet runs under nssm, which rotates the log at 10 MB and never deletes old logs.
const pruneLogs = `Get-ChildItem 'C:\var\log\kubelet' -Filter 'kubelet*-*.log' |` +
	` Sort-Object LastWriteTime -Descending | Select-Object -Skip 10 | Remove-Item`

// NodeScript applies the pool's State to a cloud VM, and runs the pool's preJoinCommands. It runs before the VM joins.
func NodeScript(pool config.Pool) string {
	state := Settings{Ports: PoolPorts(pool), DefenderExclusions: pool.DefenderExclusions}.State()
	state.Tasks = append(state.Tasks, Task{"dormer-prune-logs", 60, pruneLogs})
	data := asciiJSON(struct {
		State           State    `json:"state"`
		PreJoinCommands []string `json:"preJoinCommands"`
	}{state, pool.PreJoinCommands}, " ")
	// Azure's machines would read {{, {% and {# in a command as template syntax, so braces in strings are escaped.
	// The braces of the indented JSON itself are followed by a newline, and stay.
	text := strings.NewReplacer("{\n", "{\n", "{", `\u007b`).Replace(data)
	code := scriptPart("script/2-common.ps1") + scriptPart("script/2-folders.ps1") + scriptPart("script/4-state.ps1")
	return "$ErrorActionPreference = 'Stop'\n$Settings = ConvertFrom-Json @'\n" + text + "\n'@\n" + compact(code+nodeMain)
}
