package check

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// reapplySettings removes the node's state label, so that `apply` also visits a host that has drifted from it.
func reapplySettings(node string) string {
	return fmt.Sprintf("kubectl label node %s dormer.dev/state-\n  dormer apply", words.Shell(node))
}

func openFolders(in *Input) {
	for _, h := range in.hostsWith("setup") {
		if open := h.Setup.OpenFolders; len(open) > 0 {
			in.reportHost(h, fmt.Sprintf("Ordinary users of %s can open %s.", h.Name, words.List(open)),
				"Let dormer set the permissions, which restarts nothing:\n  "+reapplySettings(h.Name))
		}
	}
}

func pendingRestarts(in *Input) {
	for _, h := range in.hostsWith("setup") {
		var missing []string
		for _, flag := range windows.KubeletFlags {
			name, _, _ := strings.Cut(flag, "=")
			if h.Setup.ByDormer && !slices.Contains(h.Setup.KubeletFlags, name) {
				missing = append(missing, name)
			}
		}
		if len(missing) > 0 {
			in.reportHost(h, fmt.Sprintf("The kubelet of %s runs without %s.", h.Name, words.List(missing)),
				"Wait for the node's next upgrade, or drain and restart it now. Removing the label makes this work after a manual rollback too:\n"+
					fmt.Sprintf("  kubectl label node %s dormer.dev/services-\n  dormer apply --restart-services", words.Shell(h.Name)))
		}
	}
}

func largeLogs(in *Input) {
	const largeMB = 1024
	for _, h := range in.hostsWith("logs") {
		for _, file := range h.Logs.Files {
			if file.SizeMB <= largeMB {
				continue
			}
			fix := "Stop its service, delete the file, and start the service again."
			if h.Setup != nil && h.Setup.ByDormer {
				fix = "Let dormer set up the task that rotates it:\n  " + reapplySettings(h.Name)
			}
			in.reportHost(h, fmt.Sprintf("The log %s on %s has %d MB.", file.File, h.Name, file.SizeMB), fix)
		}
	}
}
