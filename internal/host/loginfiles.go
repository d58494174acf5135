package host

import (
	"cmp"

	"dormer.dev/dormer/internal/config"
)

// LoginFiles lists the files that a login to a host may read. Some may not exist.
func LoginFiles(host config.Host) []string {
	files := []string{expandHome(host.SSH.IdentityFile), expandHome(host.SSH.KnownHostsFile)}
	if host.SSH.ConfigFile != "none" {
		files = append(files, expandHome(cmp.Or(host.SSH.ConfigFile, "~/.ssh/config")))
	}
	// The login itself reports an invalid route.
	hops, _ := route(host)
	for _, hop := range hops {
		files = append(append(files, hop.otherKeyFiles...), hop.knownHosts...)
	}
	return files
}
