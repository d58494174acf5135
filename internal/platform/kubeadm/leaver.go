package kubeadm

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// leaver is a machine that `remove` can take out. The file, a Node or the ledger knows of it.
type leaver struct {
	// Machine has no address if nothing says how to log in.
	host.Machine
	record plan.Reset
	// node is nil for a machine that is no node, or no longer one.
	node *corev1.Node
	// listed is set for a host of the file.
	listed bool
	// used is set if the cluster shows that dormer has installed something there.
	used bool
}

// name is the address for a host of the file, and otherwise what the cluster calls it.
func (l leaver) name() string {
	if l.listed {
		return l.Host.Address
	}
	return l.record.Host
}

// leavers lists each machine once: the nodes, then the file's other hosts, then those that only the ledger knows.
func (k *Cluster) leavers(b steps.Input) []leaver {
	members := k.members(b)
	var all []leaver
	known := func(id string) bool {
		return slices.ContainsFunc(all, func(l leaver) bool { return l.record.Host == id })
	}
	for _, node := range ownership.PoolNodes(b.Snapshot) {
		var l leaver
		if m, listed := memberOf(members, node); listed {
			l = listedLeaver(b, m)
		} else {
			record := unlistedRecord(b, node)
			// A machine that joined again under another name has left two Nodes with one label.
			if known(record.Host) || isListed(members, record.Host) {
				record.Host += "." + node.Name
			}
			l = k.unlistedLeaver(b, record)
		}
		l.node, l.used = node, true
		all = append(all, l)
	}
	for _, m := range members {
		if m.node == nil {
			all = append(all, listedLeaver(b, m))
		}
	}
	for _, record := range b.Ledger.Resets {
		if !known(record.Host) {
			all = append(all, k.unlistedLeaver(b, record))
		}
	}
	for _, id := range abandoned(b, members) {
		if !known(id) {
			all = append(all, k.unlistedLeaver(b, plan.Reset{Host: id, Addresses: addressesOf(id)}))
		}
	}
	return all
}

func listedLeaver(b steps.Input, m member) leaver {
	record, begun := resetOf(b, m.Host.ID(), m.node)
	record.Pool, record.Addresses = cmp.Or(record.Pool, m.pool.Name), []string{m.Host.Address}
	l := leaver{Machine: m.Machine, record: record, listed: true, used: begun || b.Ledger.IsUnfinished(m.joinStep())}
	l.Expected.NodeName = cmp.Or(record.Node, m.Host.NodeName)
	return l
}

func unlistedRecord(b steps.Input, node *corev1.Node) plan.Reset {
	label := node.Labels[config.HostLabel]
	record, _ := resetOf(b, cmp.Or(label, node.Name), node)
	if len(record.Addresses) > 0 {
		return record
	}
	record.Addresses = addressesOf(label)
	// Only an ssh block suggests that a machine which joined by script has an SSH server.
	if len(record.Addresses) == 0 && record.NodeIP != "" && (label != "" || b.Config.SSH != config.SSH{}) {
		record.Addresses = []string{record.NodeIP}
	}
	return record
}

// resetOf is the ledger's record of a machine, or a new one, with what its Node reports now. node may be nil.
func resetOf(b steps.Input, id string, node *corev1.Node) (record plan.Reset, begun bool) {
	i := slices.IndexFunc(b.Ledger.Resets, func(r plan.Reset) bool {
		if node != nil && r.Node != "" {
			return r.Node == node.Name
		}
		return r.Host == id
	})
	record.Host = id
	if i >= 0 {
		record = b.Ledger.Resets[i]
	}
	if node != nil {
		record.Node, record.NodeIP, record.SystemUUID = node.Name, snapshot.InternalIP(node), systemUUID(node)
		record.Pool = node.Labels[config.PoolLabel]
	}
	return record, i >= 0
}

// unlistedLeaver logs in with the file's ssh block.
func (k *Cluster) unlistedLeaver(b steps.Input, record plan.Reset) leaver {
	l := leaver{record: record, used: true}
	if len(record.Addresses) == 0 {
		return l
	}
	l.Machine = host.Machine{
		Host: config.Host{Address: record.Addresses[0], SSH: b.Config.SSH}, Fallbacks: slices.Clone(record.Addresses[1:]),
		Expected: host.Expected{HostID: record.Host, NodeName: record.Node, SystemUUID: record.SystemUUID},
		// A reset needs none of the pool's settings, and the pool may have left the file too.
		Script: k.Script(b.Config, config.Pool{Name: record.Pool}),
	}
	if first, _ := l.Host.Endpoint(); record.NodeIP != "" && record.NodeIP != first {
		l.Fallbacks = append(l.Fallbacks, record.NodeIP)
	}
	return l
}

var (
	digestID = regexp.MustCompile(`^[0-9a-f]{20}$`)
	withPort = regexp.MustCompile(`^(.+)_(\d{1,5})$`)
)

// addressesOf reverses config.Host.ID, as far as that can be done.
func addressesOf(id string) []string {
	if id == "" || digestID.MatchString(id) {
		return nil
	}
	parts := withPort.FindStringSubmatch(id)
	if parts == nil {
		return []string{id}
	}
	address := parts[1] + ":" + parts[2]
	if _, err := netip.ParseAddr(parts[1]); err == nil {
		return []string{address}
	}
	// An alias may itself end in an underscore and a number.
	return []string{address, id}
}
