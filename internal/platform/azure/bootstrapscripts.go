package azure

import (
	"fmt"
	"path"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
)

const (
	egressFile = "C:/k/dormer-egress.ps1"
	// wireServer is the address at which every Azure VM reaches the platform's services.
	wireServer = "168.63.129.16"
)

func (c *Cluster) egress(cfg *config.Config, pool config.Pool) config.Egress {
	spec := c.object.Is.Spec
	direct := append([]string{wireServer, spec.ControlPlaneEndpoint.Host, c.serviceCIDR}, spec.ClusterNetwork.Pods.CIDRBlocks...)
	return cfg.EgressOf(pool, direct...)
}

// maxFileSize is Cluster API's limit for the content of one file, in bytes.
const maxFileSize = 10240

// withScript adds a script that runs before kubeadm join, unless the script is empty.
// A long script is written in parts, together with a short script that joins the parts and runs them.
func (spec bootstrapSpec) withScript(filePath, script string) bootstrapSpec {
	if script == "" {
		return spec
	}
	if len(script) > maxFileSize {
		parts := splitScript(script)
		for i, part := range parts {
			spec.Files = append(spec.Files, file{Path: fmt.Sprintf("%s.%d", filePath, i+1), Permissions: "0644", Content: part})
		}
		script = fmt.Sprintf("$ErrorActionPreference = 'Stop'\n"+
			`$parts = 1..%d | ForEach-Object { Get-Content -Raw "$PSScriptRoot\%s.$_" }`+
			"\n. ([scriptblock]::Create(-join $parts))\n", len(parts), path.Base(filePath))
	}
	spec.Files = append(spec.Files, file{Path: filePath, Permissions: "0644", Content: script})
	spec.PreKubeadmCommands = append(spec.PreKubeadmCommands, host.Command(filePath)+" || exit 1")
	return spec
}

// splitScript splits between lines. No part starts with a space, which the YAML of the user data would read as indentation.
func splitScript(script string) []string {
	parts := []string{""}
	for line := range strings.Lines(script) {
		if last := &parts[len(parts)-1]; len(*last)+len(line) <= maxFileSize {
			*last += line
		} else {
			parts = append(parts, strings.TrimLeft(line, " "))
		}
	}
	return parts
}
