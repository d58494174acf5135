package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// DefaultReservedMemory applies unless the pool or the cluster sets another amount.
// Windows needs a reserve because it has no out-of-memory killer.
const DefaultReservedMemory = "1536Mi"

// PortRange is an entry of firewallPorts.
type PortRange struct {
	First, Last int
	// Protocol is TCP or UDP.
	Protocol string
}

// Ports formats the range for Windows Firewall: 8080, or 9000-9100.
func (r PortRange) Ports() string {
	if r.First == r.Last {
		return strconv.Itoa(r.First)
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

var (
	portEntry      = regexp.MustCompile(`^(\d{1,5})(?:-(\d{1,5}))?(?:/((?i)tcp|udp))?$`)
	isMemoryAmount = matching(`^\d+(\.\d+)?[MG]i?$`)
)

// ParsePortRange reads PORT or FIRST-LAST, with an optional /tcp or /udp.
func ParsePortRange(entry string) (PortRange, bool) {
	match := portEntry.FindStringSubmatch(entry)
	if match == nil {
		return PortRange{}, false
	}
	// The pattern matches only digits.
	first, _ := strconv.Atoi(match[1])
	last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	return PortRange{first, last, strings.ToUpper(cmp.Or(match[3], "tcp"))}, first >= 1 && first <= last && last <= 65535
}

// PortRanges are the pool's firewallPorts.
func (p Pool) PortRanges() []PortRange {
	var ranges []PortRange
	for _, entry := range p.FirewallPorts {
		if ports, valid := ParsePortRange(entry); valid {
			ranges = append(ranges, ports)
		}
	}
	return ranges
}

// NodeField is a field of a pool that applies on kubeadm and Azure.
type NodeField struct {
	Name string
	// OnEKS tells the user what to use on EKS instead.
	OnEKS string
}

// NodeFields lists the kubeadm and Azure fields that the pool sets.
func (p Pool) NodeFields() []NodeField {
	var fields []NodeField
	add := func(set bool, name, onEKS string) {
		if set {
			fields = append(fields, NodeField{name, onEKS})
		}
	}
	add(p.ReservedMemory != "", "reservedMemory", "Move it to the pool's eks.reservedMemory.")
	add(p.MaxPods != 0, "maxPods", "Move it to the pool's eks.maxPods.")
	add(len(p.FirewallPorts) > 0, "firewallPorts",
		"Open the ports with the pool's eks.securityGroups, and with New-NetFirewallRule in its eks.preBootstrapCommands.")
	add(len(p.PreJoinCommands) > 0, "preJoinCommands", "Move them to the pool's eks.preBootstrapCommands.")
	add(p.DefenderExclusions, "defenderExclusions", "Call Add-MpPreference in the pool's eks.preBootstrapCommands.")
	return fields
}

func (r *reader) validateNodeFields(c *Config, pool Pool, parent string) {
	if c.Platform == "eks" {
		for _, field := range pool.NodeFields() {
			r.fail(parent+"."+field.Name, "applies only to kubeadm and Azure. "+field.OnEKS)
		}
		return
	}
	if pool.ReservedMemory != "" {
		amount, err := resource.ParseQuantity(pool.ReservedMemory)
		valid := err == nil && isMemoryAmount(pool.ReservedMemory) && amount.CmpInt64(1<<20) >= 0 && amount.CmpInt64(1<<40) <= 0
		r.require(valid, parent+".reservedMemory", pool.ReservedMemory, "use an amount such as 2Gi or 1536Mi, up to 1024Gi")
	}
	r.between(3, 1000, parent+".maxPods", pool.MaxPods,
		"use 3 to 1000; kube-proxy and the pod network use two pods")
	seen := map[string]string{}
	for i, entry := range pool.FirewallPorts {
		field := Item(parent+".firewallPorts", i)
		ports, valid := ParsePortRange(entry)
		if !valid {
			r.fail(field, fmt.Sprintf("%q is not allowed; use a port or a range from 1 to 65535, such as 9182, 8125/udp or 9000-9100/tcp", entry))
			continue
		}
		r.unique(seen, field, ports.Ports()+"/"+ports.Protocol)
	}
	for i, command := range pool.PreJoinCommands {
		if strings.TrimSpace(command) == "" {
			r.fail(Item(parent+".preJoinCommands", i), "is empty; write a PowerShell command, or remove the item")
		}
	}
}
