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

// Plan pins, sets up the network, and only then lets hosts join. Preparing a
// host touches nothing else, so it runs alongside.
func (k *Cluster) Plan(b steps.Input, p *plan.Plan) {
	members := k.members(b)
	isolated := k.planSettings(b, p, members)
	k.planNewRoutes(b, p, members)
	guard.Plan(b, p)
	k.planNetwork(b, p, members)
	p.Versions["containerd"] = windows.ContainerdVersion

	for _, pool := range b.Config.Pools {
		for _, node := range b.NodesOf(pool.Name) {
			planNode(b, p, members, pool, node)
		}
		if !reflect.ValueOf(pool.EKS).IsZero() {
			p.Block(fmt.Sprintf("Pool %s has an eks block, and this is a kubeadm cluster.", pool.Name), "Take the block out, or check --context.")
		}
		if len(pool.Hosts) == 0 && len(b.NodesOf(pool.Name)) == 0 {
			p.Note(fmt.Sprintf("Pool %s has no hosts. List some in the file, or join them by hand with the script from `dormer export join-script --pool %[1]s`.", pool.Name))
		}
	}

	k.planCloud(b, p, members)
	noteChangedAddresses(p, members)

	clusterReady := p.Leaves()
	var joins []*plan.Step
	var rejoining []string
	for _, m := range members {
		needs := slices.Clone(clusterReady)
		p.Satisfied(m.prepareStep(), m.joinStep())
		switch {
		case m.node == nil:
			p.Add(k.prepareStep(b, m))
			needs = append(needs, m.prepareStep())
		case m.node.Labels[config.PoolLabel] != m.pool.Name:
			p.Block(fmt.Sprintf("Host %s is node %s of pool %s, and the file puts it in pool %s.", m.Host.Address, m.node.Name, m.node.Labels[config.PoolLabel], m.pool.Name),
				fmt.Sprintf("To move it, run `dormer remove --host %s` and apply again.", m.Host.Address))
			continue
		case !b.Ledger.IsUnfinished(m.joinStep()):
			continue
		default:
			rejoining = append(rejoining, m.node.Name)
		}
		joins = append(joins, k.joinStep(m, needs, skew.Installed(k.downloads(b.Config))))
	}
	for _, id := range abandoned(b, members) {
		if b.Owners.IsOnlyOwner() {
			p.Note(fmt.Sprintf("Host %s was being joined and is no longer in the file. "+
				"Put it back to finish, or reset it with `dormer remove --host %[1]s`.", id))
		} else {
			p.Note(fmt.Sprintf("Host %s was being joined, by this file or another. Applying the file that lists it finishes that.", id))
		}
	}
	planResets(b, p, members)
	nodes := b.AddNodes(p, joins, rejoining)
	// After the joins, since new nodes make room for what is drained.
	k.planUpgrades(b, p, members)
	k.foreseeRoom(p, members)
	b.VerifyNodes(p, nodes)
	addIsolatedSettings(p, isolated)
}

func planNode(b steps.Input, p *plan.Plan, members []member, pool config.Pool, node *corev1.Node) {
	marks := maintenance.MetadataOf(pool)
	m, listed := memberOf(members, node)
	switch {
	case listed && m.pool.Name != pool.Name:
		return
	case listed:
		marks.Labels[config.HostLabel] = m.Host.ID()
		if m.Host.NodeName != "" && m.Host.NodeName != node.Name {
			p.Note(fmt.Sprintf("Host %s joined as %s. The nodeName %s takes effect only if it is removed and joins again.", m.Host.Address, node.Name, m.Host.NodeName))
		}
	case node.Labels[config.HostLabel] != "":
		p.Note(fmt.Sprintf("The host of node %s is not in the file, and is left as it is. `dormer remove --host %[1]s` takes it out.", node.Name))
	}
	if why := snapshot.NotReady(node); why != "" {
		p.Note(fmt.Sprintf("Node %s is not Ready: %s", node.Name, why))
	}
	if node.Spec.Unschedulable && (!listed || !skew.IsUpgrading(node)) {
		p.Note(fmt.Sprintf("Node %s is cordoned. If a remove was stopped, run it again; to use the node: kubectl uncordon %[1]s", node.Name))
	}
	if build := node.Labels[corev1.LabelWindowsBuild]; build != "" && build != pool.Windows.Build() {
		p.Block(fmt.Sprintf("Node %s runs Windows build %s, and its pool %s now says %d.", node.Name, build, pool.Name, pool.Windows),
			"dormer does not upgrade Windows. Add a pool for the new release, and remove the old one afterwards.")
	}
	maintenance.UpdateMetadata(b, p, node, marks)
}
