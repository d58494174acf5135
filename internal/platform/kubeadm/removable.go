package kubeadm

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// removableHost is a machine that `dormer remove` can reset. It is known from the file, from a Node or from the ledger.
type removableHost struct {
	// Machine has no address if dormer does not know how to log in.
	host.Machine
	record plan.Reset
	// node is nil if the machine has never joined, or its Node was deleted.
	node *corev1.Node
	// listed is true if the file lists the host.
	listed bool
	// used is true if the cluster shows that dormer has installed something on the host.
	used bool
}

// name returns the host's address if the file lists it, and otherwise the ID that the cluster has for it.
func (h removableHost) name() string {
	if h.listed {
		return h.Host.Address
	}
	return h.record.Host
}

// removableHosts lists each machine once: first the nodes, then the file's other hosts, then those that are only in the ledger.
func (c *Cluster) removableHosts(in steps.Input) []removableHost {
	hosts := c.hosts(in)
	var all []removableHost
	known := func(id string) bool {
		return slices.ContainsFunc(all, func(h removableHost) bool { return h.record.Host == id })
	}
	for _, node := range ownership.PoolNodes(in.Snapshot) {
		var h removableHost
		if owner := hostOfNode(hosts, node); owner != nil {
			h = listedRemovable(in, *owner)
		} else {
			record := unlistedRecord(in, node)
			// If a machine joined again under another name, two Nodes have the same host label.
			if known(record.Host) || isListed(hosts, record.Host) {
				record.Host += "." + node.Name
			}
			h = c.unlistedRemovable(in, record)
		}
		h.node, h.used = node, true
		all = append(all, h)
	}
	for _, h := range hosts {
		if h.node == nil {
			all = append(all, listedRemovable(in, h))
		}
	}
	for _, record := range in.Ledger.Resets {
		if !known(record.Host) {
			all = append(all, c.unlistedRemovable(in, record))
		}
	}
	for _, id := range abandonedJoins(in, hosts) {
		if !known(id) {
			all = append(all, c.unlistedRemovable(in, plan.Reset{Host: id, Addresses: addressesOf(id)}))
		}
	}
	return all
}

func listedRemovable(in steps.Input, h poolHost) removableHost {
	record, started := resetOf(in, h.Host.ID(), h.node)
	record.Pool = cmp.Or(record.Pool, h.pool.Name)
	record.Addresses = []string{h.Host.Address}
	h.Expected.NodeName = cmp.Or(record.Node, h.Host.NodeName)
	return removableHost{Machine: h.Machine, record: record, listed: true, used: started || in.Ledger.IsUnfinished(h.stepID(joinKind))}
}

func unlistedRecord(in steps.Input, node *corev1.Node) plan.Reset {
	label := node.Labels[config.HostLabel]
	record, _ := resetOf(in, cmp.Or(label, node.Name), node)
	if len(record.Addresses) > 0 {
		return record
	}
	record.Addresses = addressesOf(label)
	// A machine that joined by script may have no SSH server, so dormer logs in to it only if the file has an ssh block.
	if len(record.Addresses) == 0 && record.NodeIP != "" && (label != "" || in.Config.SSH != config.SSH{}) {
		record.Addresses = []string{record.NodeIP}
	}
	return record
}

// resetOf returns the ledger's reset record for a machine, or a new record, updated from its Node. node may be nil.
func resetOf(in steps.Input, id string, node *corev1.Node) (record plan.Reset, started bool) {
	record, started = lists.Lookup(in.Ledger.Resets, func(r plan.Reset) bool {
		if node != nil && r.Node != "" {
			return r.Node == node.Name
		}
		return r.Host == id
	})
	if !started {
		record.Host = id
	}
	if node != nil {
		record.Node, record.NodeIP, record.SystemUUID = node.Name, snapshot.InternalIP(node), systemUUID(node)
		record.Pool = node.Labels[config.PoolLabel]
	}
	return record, started
}

// unlistedRemovable describes a host that the file does not list. dormer logs in to it with the file's ssh block.
func (c *Cluster) unlistedRemovable(in steps.Input, record plan.Reset) removableHost {
	h := removableHost{record: record, used: true}
	if len(record.Addresses) == 0 {
		return h
	}
	h.Machine = host.Machine{
		Host: config.Host{Address: record.Addresses[0], SSH: in.Config.SSH}, Fallbacks: slices.Clone(record.Addresses[1:]),
		Expected: host.Expected{HostID: record.Host, NodeName: record.Node, SystemUUID: record.SystemUUID},
		// A reset needs none of the pool's settings, and the pool may have been removed from the file too.
		Script: c.script(in.Config, config.Pool{Name: record.Pool}),
	}
	if first, _ := h.Host.Endpoint(); record.NodeIP != "" && record.NodeIP != first {
		h.Fallbacks = append(h.Fallbacks, record.NodeIP)
	}
	return h
}

var (
	digestID   = regexp.MustCompile(`^[0-9a-f]{20}$`)
	idWithPort = regexp.MustCompile(`^(.+)_(\d{1,5})$`)
)

// addressesOf returns the addresses from which config.Host.ID could have made the ID. An ID that is a digest gives none.
func addressesOf(id string) []string {
	if id == "" || digestID.MatchString(id) {
		return nil
	}
	parts := idWithPort.FindStringSubmatch(id)
	if parts == nil {
		return []string{id}
	}
	address := parts[1] + ":" + parts[2]
	if _, err := netip.ParseAddr(parts[1]); err == nil {
		return []string{address}
	}
	// An SSH alias can also end in an underscore and a number.
	return []string{address, id}
}
