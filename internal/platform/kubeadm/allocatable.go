package kubeadm

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
)

// predictAllocatable tells the impact forecast a node's allocatable resources after its reservedMemory or maxPods has changed.
func (c *Cluster) predictAllocatable(p *plan.Plan, hosts []poolHost) {
	for _, h := range hosts {
		step := cmp.Or(p.Step(h.stepID(restartKind)), p.Step(h.stepID(upgradeKind)))
		if step == nil || h.desired.servicesOf(h.node).limits == h.desired.services.limits {
			continue
		}
		checkReservedMemory(p, h)
		allocatable := c.kubelet.AllocatableFor(h.pool, c.network.MaxPods(c.snapshot, h.pool), h.node.Status.Capacity)
		step.Does = slices.Concat([]impact.Operation{impact.Resize{Node: h.node.Name, Allocatable: allocatable}}, step.Does)
	}
}

// checkReservedMemory blocks a reservedMemory that leaves too little for pods. Nothing else would stop the rollout,
// because a Windows kubelet starts with any reservation and the probes request no memory.
func checkReservedMemory(p *plan.Plan, h poolHost) {
	reserved, err := resource.ParseQuantity(h.pool.ReservedMemory)
	memory := h.node.Status.Capacity.Memory().Value() >> 20
	if err != nil || memory == 0 || memory >= reserved.Value()>>20+minPodMemoryMB ||
		slices.Contains(h.pool.SkipHostChecks, config.MemoryCheck) {
		return
	}
	p.Block(fmt.Sprintf("Node %s has %d MiB of memory, and a reservedMemory of %s would leave less than %d MiB for pods.",
		h.node.Name, memory, h.pool.ReservedMemory, minPodMemoryMB),
		fmt.Sprintf("Lower the reservedMemory of pool %s. To skip this check, add %s to the pool's skipHostChecks.",
			h.pool.Name, config.MemoryCheck))
}
