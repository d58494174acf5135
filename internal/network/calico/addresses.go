package calico

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

// reservedAddresses are those of a block that Windows keeps for itself: the first three and the last.
const reservedAddresses = 4

// blockBits is the length of a block's prefix.
func (p ipPool) blockBits() int { return min(cmp.Or(p.Spec.BlockSize, 26), 32) }

// blockCount is zero for a pool that is not IPv4.
func (p ipPool) blockCount() int {
	cidr, _ := netip.ParsePrefix(p.Spec.CIDR)
	if !cidr.Addr().Is4() || cidr.Bits() > p.blockBits() {
		return 0
	}
	return 1 << (p.blockBits() - cidr.Bits())
}

// windowsPods is how many pods one block has addresses for. A Windows node never gets a second block.
func (p ipPool) windowsPods() int { return max(0, 1<<(32-p.blockBits())-reservedAddresses) }

// givesAddressesTo reports whether a pod that names no pool can get an IPv4 address from this one on such a node.
func (p ipPool) givesAddressesTo(labels nodeLabels) bool {
	cidr, _ := netip.ParsePrefix(p.Spec.CIDR)
	forPods := len(p.Spec.AllowedUses) == 0 || slices.Contains(p.Spec.AllowedUses, "Workload")
	return cidr.Addr().Is4() && forPods && !p.Spec.Disabled && p.Spec.AssignmentMode != "Manual" && selects(p.Spec.NodeSelector, labels) != no
}

// labelsOf returns the labels that a pool's nodes are known to get.
func labelsOf(pool config.Pool) nodeLabels {
	known := pool.NodeLabels()
	known[corev1.LabelOSStable] = string(corev1.Windows)
	known[corev1.LabelArchStable] = "amd64"
	known[corev1.LabelWindowsBuild] = pool.Windows.Build()
	return nodeLabels{known: known, future: true}
}

func (s state) ipPoolsFor(labels nodeLabels) []snapshot.Typed[ipPool] {
	return lists.Where(s.ipPools, func(p snapshot.Typed[ipPool]) bool { return p.Is.givesAddressesTo(labels) })
}

// windowsPoolsFor leaves out the IPPools whose blocks are too small, as Calico does on Windows.
func (s state) windowsPoolsFor(pool config.Pool) []snapshot.Typed[ipPool] {
	return lists.Where(s.ipPoolsFor(labelsOf(pool)), func(p snapshot.Typed[ipPool]) bool { return p.Is.windowsPods() > 0 })
}

// MaxPods is how many pods a node of the pool has addresses for: 60 with Calico's default blocks.
// It is zero where Calico is not the pod network, and where Plan refuses the pool for lack of addresses.
func (cal *Provider) MaxPods(_ *snapshot.Snapshot, pool config.Pool) int {
	from := cal.windowsPoolsFor(pool)
	if !cal.hasInstallation() || !cal.installation.Is.routes() || len(from) == 0 {
		return 0
	}
	return slices.Min(lists.Map(from, func(p snapshot.Typed[ipPool]) int { return p.Is.windowsPods() }))
}
