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

// objection blocks a plan that would bring a problem about. A cluster that has the problem already gets a note, so that it can still be worked on.
type objection func(problem, fix string)

func objectionIf(p *plan.Plan, blocks bool) objection {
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

const addIPPool = "Add an IPPool with VXLAN, outside the nodes' network and the Service range"

// refuseNodes covers what Calico would lack once the pools have their nodes.
func (f *Provider) refuseNodes(s *snapshot.Snapshot, p *plan.Plan, c network.Cluster) {
	pools, isFirst := c.Pools, !f.installation.Is.isOnWindows()
	adds := isFirst || slices.ContainsFunc(pools, func(pool network.Pool) bool { return pool.Grows })
	objectionIf(p, adds)(typhaShortage(countUncordoned(s.NodesOf(corev1.Linux))+c.PendingLinuxNodes, largestFleet(s, pools)))
	if len(f.ipPools) == 0 {
		return
	}
	for _, pool := range pools {
		objectionIf(p, pool.Grows || isFirst)(f.lackOfAddresses(pool))
		refuseMaxPods(p, pool.Pool, f.MaxPods(s, pool.Pool))
		// Hosts are asked for their adapters, and a pool that has nodes shows what Calico finds on them.
		if len(pool.Hosts) == 0 && len(pool.Nodes) == 0 {
			objectionIf(p, pool.Grows || isFirst)(f.installation.Is.detection().missOnUsualAdapters(), useNodeAddress)
		}
		objectionIf(p, pool.Grows)(f.installation.Is.detection().missInSubnet(pool), useNodeAddress)
	}
	objectionIf(p, adds)(f.mayTakeOwnEndpoint(pools), useNodeAddress)
	f.refuseBlocks(s, p, pools, adds)
}

func (f *Provider) lackOfAddresses(pool network.Pool) (problem, fix string) {
	selecting := f.ipPoolsFor(labelsOf(pool.Pool))
	// Someone may label each node after it has joined.
	isServed := slices.ContainsFunc(pool.Nodes, func(node *corev1.Node) bool { return len(f.ipPoolsFor(nodeLabels{known: node.Labels})) > 0 })
	switch {
	case len(selecting) == 0 && (pool.Grows || !isServed):
		return fmt.Sprintf("No enabled IPPool selects a new node of pool %s, so its pods would get no address.", pool.Name),
			"Give the pool the labels that an IPPool's nodeSelector asks for. Or: " + addIPPool + "."
	case len(selecting) > 0 && len(f.windowsPoolsFor(pool.Pool)) == 0:
		return fmt.Sprintf("The blocks of %s are too small for pool %s: a Windows node gets one block, and keeps %d of its addresses.",
			refsOf(selecting), pool.Name, reservedAddresses), addIPPool + ", with a blockSize of 29 or less. The default, 26, holds 60 pods."
	}
	return "", ""
}

func refuseMaxPods(p *plan.Plan, pool config.Pool, addresses int) {
	if addresses > 0 && pool.MaxPods > addresses {
		p.Block(fmt.Sprintf("Pool %s has maxPods %d, and Calico gives a Windows node addresses for %d pods. The others would never start.",
			pool.Name, pool.MaxPods, addresses),
			"Lower maxPods or leave it out. For more pods, only IPPools with a smaller blockSize may select the nodes.")
	}
}

// refuseBlocks covers strict affinity, under which a node that finds no free block gets no address.
func (f *Provider) refuseBlocks(s *snapshot.Snapshot, p *plan.Plan, pools []network.Pool, adds bool) {
	turnsStrict := !f.ipam.Is.Spec.StrictAffinity
	switch {
	case f.blocksDenied && (turnsStrict || adds):
		objectionIf(p, turnsStrict)("You may not list Calico's ipamblocks, so dormer cannot tell whether every node will have a block of pod addresses.",
			"Apply deploy/roles.yaml again, or allow list on ipamblocks in "+f.kinds.blocks.Group()+".")
		return
	case f.blocksDenied:
		return
	}
	supply := f.blockSupply()
	if starved := supply.serveLinux(s.NodesOf(corev1.Linux)); len(starved) > 0 {
		objectionIf(p, turnsStrict)(fmt.Sprintf("Calico has no free block for %s. "+
			"Windows needs strict affinity, under which a node cannot borrow addresses for its pods.", words.List(starved)), addIPPool+".")
	}
	for _, problem := range supply.serveWindows(pools) {
		objectionIf(p, adds)(problem, addIPPool+", or have fewer Windows nodes.")
	}
}
