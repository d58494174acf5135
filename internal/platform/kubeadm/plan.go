package kubeadm

import (
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/windows"
)

// Plan adds the steps that pin Linux workloads, set up the pod network and then join the hosts.
// Preparing a host affects nothing else, so those steps run in parallel with the others.
func (c *Cluster) Plan(in steps.Input, p *plan.Plan) {
	hosts := c.hosts(in)
	independentSettings := c.planSettings(in, p, hosts)
	c.planEgressRestarts(in, p, hosts)
	// Pin the Linux workloads, and add the RuntimeClasses.
	guard.Plan(in, p)
	c.planNetwork(in, p, hosts)
	p.Versions["containerd"] = windows.ContainerdVersion

	for _, pool := range in.Config.Pools {
		for _, node := range in.NodesOf(pool.Name) {
			planNode(in, p, hosts, pool, node)
		}
		if !reflect.ValueOf(pool.EKS).IsZero() {
			p.Block(fmt.Sprintf("Pool %s has an eks block, and this is a kubeadm cluster.", pool.Name), "Remove the block, or check --context.")
		}
		if len(pool.Hosts) == 0 && len(in.NodesOf(pool.Name)) == 0 {
			p.Notef("Pool %s has no hosts. "+
				"List some in the file, or join them by hand with the script from `dormer export join-script --pool %[1]s`.", pool.Name)
		}
	}

	c.checkCloudProvider(in, p, hosts)
	noteChangedAddresses(p, hosts)

	clusterReady := p.Leaves()
	var joins []*plan.Step
	var rejoining []string
	for _, h := range hosts {
		needs := slices.Clone(clusterReady)
		p.Satisfied(h.stepID(prepareKind), h.stepID(joinKind))
		switch {
		case h.node == nil:
			p.Add(c.prepareStep(h))
			needs = append(needs, h.stepID(prepareKind))
		case !h.isInPool():
			p.Block(fmt.Sprintf("Host %s is node %s of pool %s, and the file puts it in pool %s.",
				h.Host.Address, h.node.Name, h.node.Labels[config.PoolLabel], h.pool.Name),
				fmt.Sprintf("To move it, run `dormer remove --host %s` and apply again.", h.Host.Address))
			continue
		case !in.Ledger.IsUnfinished(h.stepID(joinKind)):
			continue
		default:
			rejoining = append(rejoining, h.node.Name)
		}
		joins = append(joins, c.joinStep(h, needs))
	}
	for _, id := range abandonedJoins(in, hosts) {
		if in.Owners.IsOnlyOwner() {
			p.Notef("Host %s was being joined and is no longer in the file. "+
				"Add it again to finish the join, or reset it with `dormer remove --host %[1]s`.", id)
		} else {
			p.Notef("Host %s was being joined, by this file or another. To finish the join, apply the file that lists it.", id)
		}
	}
	planUnfinishedResets(in, p, hosts)
	nodes := in.AddNodes(p, joins, rejoining)
	// Upgrades come after the joins, because new nodes add capacity for the drained pods.
	c.planUpgrades(in, p, hosts)
	c.predictAllocatable(p, hosts)
	in.VerifyNodes(p, nodes)
	addIsolatedSettings(p, independentSettings)
}

func planNode(in steps.Input, p *plan.Plan, hosts []poolHost, pool config.Pool, node *corev1.Node) {
	metadata := maintenance.MetadataOf(pool)
	h := hostOfNode(hosts, node)
	switch {
	case h != nil && h.pool.Name != pool.Name:
		return
	case h != nil:
		metadata.Labels[config.HostLabel] = h.Host.ID()
		if h.Host.NodeName != "" && h.Host.NodeName != node.Name {
			p.Notef("Host %s joined as %s. The nodeName %s takes effect only if it is removed and joins again.",
				h.Host.Address, node.Name, h.Host.NodeName)
		}
	case node.Labels[config.HostLabel] != "":
		p.Notef("The host of node %s is not in the file, so dormer does not change it. "+
			"To remove it, run `dormer remove --host %[1]s`.", node.Name)
	}
	if why := snapshot.NotReady(node); why != "" {
		p.Notef("Node %s is not Ready: %s", node.Name, why)
	}
	if node.Spec.Unschedulable && (h == nil || !skew.IsUpgrading(node)) {
		p.Notef("Node %s is cordoned. If `dormer remove` was interrupted, run it again. To use the node, run: kubectl uncordon %[1]s",
			node.Name)
	}
	if build := node.Labels[corev1.LabelWindowsBuild]; build != "" && build != pool.Windows.Build() {
		p.Block(fmt.Sprintf("Node %s runs Windows build %s, but its pool %s is now set to Windows Server %d.",
			node.Name, build, pool.Name, pool.Windows),
			"dormer does not upgrade Windows. Add a pool for the new release, and remove the old one afterwards.")
	}
	maintenance.UpdateMetadata(in, p, node, metadata)
}
