package calico

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// reporter blocks a plan that would cause a problem. A cluster that has the problem already gets only a note,
// so that dormer can still work on it. An empty problem is ignored.
type reporter func(problem, fix string)

func blockOrNote(p *plan.Plan, blocks bool) reporter {
	return func(problem, fix string) {
		switch {
		case problem == "":
		case blocks:
			p.Block(problem, fix)
		default:
			p.Note(problem + " " + fix)
		}
	}
}

const addIPPool = "Add an IPPool with VXLAN, outside the nodes' network and the Service CIDR"

// refuseNodes checks that Calico has enough Typha replicas and addresses for the pools at their largest size.
func (cal *Provider) refuseNodes(s *snapshot.Snapshot, p *plan.Plan, c network.Cluster) {
	pools, isFirst := c.Pools, !cal.installation.Is.isOnWindows()
	adds := isFirst || slices.ContainsFunc(pools, func(pool network.Pool) bool { return pool.Grows })
	blockOrNote(p, adds)(typhaShortage(countUncordoned(s.NodesOf(corev1.Linux))+c.PendingLinuxNodes, maxWindowsNodes(s, pools)))
	if len(cal.ipPools) == 0 {
		return
	}
	method := cal.installation.Is.detection()
	for _, pool := range pools {
		blockOrNote(p, pool.Grows || isFirst)(cal.lackOfAddresses(pool))
		refuseMaxPods(p, pool.Pool, cal.MaxPods(s, pool.Pool))
		// Hosts are asked for their adapters, and a pool that has nodes shows what Calico finds on them.
		if len(pool.Hosts) == 0 && len(pool.Nodes) == 0 {
			blockOrNote(p, pool.Grows || isFirst)(method.problemWithUsualAdapters(), useNodeAddress)
		}
		blockOrNote(p, pool.Grows)(method.problemInSubnet(pool), useNodeAddress)
	}
	blockOrNote(p, adds)(cal.problemWithOwnEndpoint(pools), useNodeAddress)
	cal.refuseBlocks(s, p, pools, adds)
}

func (cal *Provider) lackOfAddresses(pool network.Pool) (problem, fix string) {
	selecting := cal.ipPoolsFor(labelsOf(pool.Pool))
	// Someone may label each node after it has joined.
	isServed := slices.ContainsFunc(pool.Nodes, func(node *corev1.Node) bool {
		return len(cal.ipPoolsFor(nodeLabels{known: node.Labels})) > 0
	})
	switch {
	case len(selecting) == 0 && (pool.Grows || !isServed):
		return fmt.Sprintf("No enabled IPPool selects a new node of pool %s, so its pods would get no address.", pool.Name),
			"Give the pool the labels that an IPPool's nodeSelector requires. Or: " + addIPPool + "."
	case len(selecting) > 0 && len(cal.windowsPoolsFor(pool.Pool)) == 0:
		return fmt.Sprintf("The blocks of %s are too small for pool %s: a Windows node gets one block, and reserves %d of its addresses.",
			refsOf(selecting), pool.Name, reservedAddresses), addIPPool + ", with a blockSize of 29 or less. The default, 26, is enough for 60 pods."
	}
	return "", ""
}

func refuseMaxPods(p *plan.Plan, pool config.Pool, addresses int) {
	if addresses > 0 && pool.MaxPods > addresses {
		p.Block(fmt.Sprintf("Pool %s has maxPods %d, but Calico gives a Windows node addresses for %d pods. Any more pods would never start.",
			pool.Name, pool.MaxPods, addresses),
			"Lower maxPods or leave it out. For more pods, use a smaller blockSize in every IPPool that selects the nodes.")
	}
}

// refuseBlocks checks that every node can get a block. With strict affinity, the pods of a node without one get no address.
func (cal *Provider) refuseBlocks(s *snapshot.Snapshot, p *plan.Plan, pools []network.Pool, adds bool) {
	turnsStrict := !cal.ipam.Is.Spec.StrictAffinity
	if cal.blocksDenied {
		if turnsStrict || adds {
			blockOrNote(p, turnsStrict)("You are not allowed to list Calico's ipamblocks, "+
				"so dormer cannot tell whether every node will have a block of pod addresses.",
				"Apply deploy/roles.yaml again, or allow list on ipamblocks in "+cal.kinds.blocks.Group()+".")
		}
		return
	}
	supply := cal.blockSupply()
	if withoutBlock := supply.allocateLinux(s.NodesOf(corev1.Linux)); len(withoutBlock) > 0 {
		blockOrNote(p, turnsStrict)(fmt.Sprintf("Calico has no free block for %s. "+
			"Windows needs strict affinity, under which a node cannot borrow addresses for its pods.", words.List(withoutBlock)), addIPPool+".")
	}
	for _, problem := range supply.allocateWindows(pools) {
		blockOrNote(p, adds)(problem, addIPPool+", or have fewer Windows nodes.")
	}
}
