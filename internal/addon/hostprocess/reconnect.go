package hostprocess

import (
	_ "embed"

	"dormer.dev/dormer/internal/host"
)

// ReconnectFile is the name by which a daemon's script calls ReconnectScript.
const ReconnectFile = "reconnect.ps1"

//go:embed reconnect.ps1
var reconnect string

// ReconnectScript restarts the node's pods that have lost their network. Call it once the network is up.
var ReconnectScript = host.SandboxFunctions + "\n" + reconnect
