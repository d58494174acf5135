package config

import (
	"fmt"

	"dormer.dev/dormer/internal/words"
)

// The values of kubeadm.cloudProvider.
const (
	// ExternalCloud makes new nodes wait for the cloud controller to initialize them.
	ExternalCloud = "external"
	// NoCloud says that no cloud controller deletes nodes, whatever providerID the Linux nodes have.
	NoCloud = "none"
)

// The HostChecks that dormer runs itself. The script on the host runs the others, and also checks the memory of a new host.
const (
	ClockCheck  = "clock"
	MemoryCheck = "memory"
)

// HostChecks lists the checks of a new host that a pool may skip.
var HostChecks = []string{"patch-level", MemoryCheck, ClockCheck, "adapter-team", "virtual-switch"}

// isProviderID allows only characters that need no quotes on a command line.
var isProviderID = matching(`^[a-z][a-z0-9.-]*://[A-Za-z0-9._:/-]+$`)

// validateJoining checks the fields that say how hosts join a kubeadm cluster.
func (r *reader) validateJoining(c *Config) {
	r.optional(isOneOf([]string{ExternalCloud, NoCloud}), "kubeadm.cloudProvider",
		c.Kubeadm.CloudProvider, "use external or none, or leave it out")
	ids := map[string]string{}
	for i, pool := range c.Pools {
		for j, name := range pool.SkipHostChecks {
			r.check(isOneOf(HostChecks), fmt.Sprintf("pools[%d].skipHostChecks[%d]", i, j), name, "use "+words.Or(HostChecks))
		}
		for j, host := range pool.Hosts {
			field := fmt.Sprintf("pools[%d].hosts[%d].providerID", i, j)
			r.optional(isProviderID, field, host.ProviderID,
				"use the same format as the Linux nodes, such as aws:///eu-west-1a/i-0123456789abcdef0")
			r.unique(ids, field, host.ProviderID)
		}
	}
}
