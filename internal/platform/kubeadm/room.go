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

// foreseeRoom has the forecast know what a node offers to pods once its step has given it a new reservedMemory or maxPods.
func (k *Cluster) foreseeRoom(p *plan.Plan, members []member) {
	for _, m := range members {
		step := cmp.Or(p.Step(m.restartStep()), p.Step(m.upgradeStep()))
		if step == nil || m.setup.servicesOf(m.node).limits == m.setup.services.limits {
			continue
		}
		refuseReservedMemory(p, m)
		allocatable := k.kubelet.AllocatableFor(m.pool, k.network.MaxPods(k.snapshot, m.pool), m.node.Status.Capacity)
		step.Does = slices.Concat([]impact.Operation{impact.Resize{Node: m.node.Name, Allocatable: allocatable}}, step.Does)
	}
}

// refuseReservedMemory is needed because a Windows kubelet starts with any reservation, and the probes ask for no memory.
// So the roll would go on through the whole pool.
func refuseReservedMemory(p *plan.Plan, m member) {
	reserved, err := resource.ParseQuantity(m.pool.ReservedMemory)
	memory := m.node.Status.Capacity.Memory().Value() >> 20
	if err != nil || memory == 0 || memory >= reserved.Value()>>20+leastPodMemoryMB || slices.Contains(m.pool.SkipHostChecks, config.MemoryCheck) {
		return
	}
	p.Block(fmt.Sprintf("Node %s has %d MiB of memory, and a reservedMemory of %s would leave less than %d MiB for pods.",
		m.node.Name, memory, m.pool.ReservedMemory, leastPodMemoryMB),
		fmt.Sprintf("Lower the reservedMemory of pool %s. To go on without that, add %s to the pool's skipHostChecks.", m.pool.Name, config.MemoryCheck))
}
