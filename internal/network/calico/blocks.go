package calico

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// block is a part of an IPPool that one node has claimed.
type block struct {
	Spec struct {
		CIDR, Affinity string
		// Allocations has an index into Attributes for each address that is in use.
		Allocations []*int
		Attributes  []struct{ Secondary struct{ Node string } }
	}
}

// blockSupply simulates how Calico would assign the blocks that no node has claimed.
type blockSupply struct {
	state
	free map[cluster.Ref]int
	// owners are the nodes that have a block. borrowers use an address in another node's block, because they found no free one.
	owners, borrowers map[string]bool
}

func (cal *Provider) blockSupply() blockSupply {
	s := blockSupply{cal.state, map[cluster.Ref]int{}, map[string]bool{}, map[string]bool{}}
	for _, pool := range cal.ipPools {
		cidr, _ := netip.ParsePrefix(pool.Is.Spec.CIDR)
		s.free[pool.Ref] = pool.Is.blockCount()
		for _, block := range cal.blocks {
			if claimed, _ := netip.ParsePrefix(block.Is.Spec.CIDR); cidr.Overlaps(claimed) {
				s.free[pool.Ref]--
			}
		}
	}
	for _, block := range cal.blocks {
		spec := block.Is.Spec
		owner, isOwned := strings.CutPrefix(spec.Affinity, "host:")
		if !isOwned {
			continue
		}
		s.owners[owner] = true
		for _, i := range spec.Allocations {
			if i != nil && *i >= 0 && *i < len(spec.Attributes) && spec.Attributes[*i].Secondary.Node != owner {
				s.borrowers[spec.Attributes[*i].Secondary.Node] = true
			}
		}
	}
	return s
}

// take claims up to count blocks from the pools, and returns how many it got.
func (s blockSupply) take(pools []snapshot.Typed[ipPool], count int) (got int) {
	for _, pool := range pools {
		taken := max(0, min(count-got, s.free[pool.Ref]))
		s.free[pool.Ref] -= taken
		got += taken
	}
	return got
}

// allocateLinux gives a block to each Linux node that has none or borrows, and names those for which none is left.
func (s blockSupply) allocateLinux(nodes []*corev1.Node) (withoutBlock []string) {
	for _, node := range nodes {
		pools := s.ipPoolsFor(nodeLabels{known: node.Labels})
		if len(pools) > 0 && (!s.owners[node.Name] || s.borrowers[node.Name]) && s.take(pools, 1) == 0 {
			withoutBlock = append(withoutBlock, node.Name)
		}
	}
	return withoutBlock
}

// allocateWindows gives a block to each node that the pools may get, and describes each pool that is left without a spare one.
func (s blockSupply) allocateWindows(pools []network.Pool) (problems []string) {
	desired, got := make([]int, len(pools)), make([]int, len(pools))
	for i, pool := range pools {
		served := lists.Where(pool.Nodes, func(node *corev1.Node) bool { return s.owners[node.Name] })
		desired[i] = max(0, pool.MaxNodes-len(served))
		got[i] = s.take(s.windowsPoolsFor(pool.Pool), desired[i])
	}
	for i, pool := range pools {
		from := s.windowsPoolsFor(pool.Pool)
		hasSpare := slices.ContainsFunc(from, func(p snapshot.Typed[ipPool]) bool { return s.free[p.Ref] > 0 })
		if pool.MaxNodes > 0 && len(from) > 0 && !hasSpare {
			problems = append(problems, fmt.Sprintf("Pool %s needs %s of pod addresses, "+
				"one for each node that it may gain and one for a replacement, but Calico has %d free in %s.",
				pool.Name, words.Count(desired[i]+1, "more block"), got[i], refsOf(from)))
		}
	}
	return problems
}

func refsOf[T any](objects []snapshot.Typed[T]) string {
	return words.List(lists.Map(objects, func(object snapshot.Typed[T]) string { return object.Ref.String() }))
}
