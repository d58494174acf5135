package eks

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// Remove undoes Plan in reverse order. In AWS it deletes only resources that have dormer's tags for this cluster and pool.
func (k *Cluster) Remove(in steps.Input, p *plan.Plan, target plan.Removal) error {
	in = k.withProber(in)
	pools := k.inv.PoolNames(in.Config)
	for _, name := range target.Pools {
		if !slices.Contains(pools, name) {
			return platform.UnknownPool(name)
		}
		if manager := k.inv.ManagerOf(name); manager != "" {
			p.Block(fmt.Sprintf("%s created pool %s, and dormer deletes only what it created itself.", words.Capital(manager), name),
				"Delete it with that tool.")
		}
	}
	pools = slices.DeleteFunc(pools, func(name string) bool {
		return !slices.Contains(target.Pools, name) && (!target.All || k.staysAfterAll(in.Config, p, name, target.Restore))
	})
	nodes, err := chooseNodes(in, pools, target.Hosts)
	if err != nil {
		return err
	}
	nodes = append(nodes, k.linuxNodesOf(in, p, pools)...)
	drained := maintenance.PlanDrain(in, p, nodes)
	var stillRunning []inventory.Instance
	for _, node := range nodes {
		left := k.pools.Groups.RemoveNode(p, node, drained[node.Name], slices.Contains(pools, node.Labels[config.PoolLabel]))
		if left != nil {
			stillRunning = append(stillRunning, *left)
		}
	}
	emptied := p.Leaves()
	for _, name := range pools {
		k.pools.RefuseRemoval(p, name)
		listed, _ := in.Config.Pool(name)
		listed.Name = name
		for _, g := range k.inv.GroupsOf(name) {
			step := k.pools.Groups.DeleteGroupStep(p, g, "")
			step.Needs = emptied
			step.Does = append(step.Does, pool.EmptyPoolImpact(k.inv, g, listed, nil)...)
			p.Add(step)
		}
	}
	k.pools.Access.RefuseLostRoles(in, p, pools)
	k.pools.Access.PlanLostMappings(in, p)
	k.pools.Access.PlanDisown(p)
	if len(pools) > 0 || target.All {
		k.pools.Access.RemoveAccess(in, p, pools)
	}
	for _, name := range pools {
		k.pools.Groups.RemoveTemplates(p, name, "")
		k.pools.Roles.RemoveRole(p, name)
		k.pools.SecurityGroups.RemoveSecurityGroup(p, name)
		if isListed(in.Config, name) && !target.All {
			p.Notef("Remove pool %s from the file too, or the next apply creates it again.", name)
		}
	}
	k.pools.Groups.DeleteOnceTerminated(p, stillRunning, drained)
	if target.All {
		k.removeAll(in, p, target.Restore)
	}
	return nil
}

func isListed(c *config.Config, name string) bool {
	return slices.ContainsFunc(inventory.AllPools(c), func(listed config.Pool) bool { return listed.Name == name })
}

// staysAfterAll reports whether `remove --all` leaves a pool, and says why.
func (k *Cluster) staysAfterAll(c *config.Config, p *plan.Plan, name string, restore bool) bool {
	switch manager, linux := k.inv.ManagerOf(name), k.inv.IsLinuxPool(c, name); {
	case manager != "" && restore && !linux:
		p.Block(fmt.Sprintf("%s created pool %s, and --restore would reverse changes that every Windows node needs.",
			words.Capital(manager), name), "Delete that pool with that tool first, or leave out --restore.")
	case manager != "":
		p.Notef("Pool %s stays, because %s created it.", name, manager)
	case linux && k.inv.OwnSecurityGroup(name) != nil:
		p.Notef("Pool %s stays, because it runs Linux workloads. `dormer remove --pool %[1]s` removes it.", name)
	case !linux:
		return false
	}
	return true
}

// linuxNodesOf lists the Linux nodes of the pools, and blocks the plan if CoreDNS would have no other.
func (k *Cluster) linuxNodesOf(in steps.Input, p *plan.Plan, pools []string) []*corev1.Node {
	stays := func(node *corev1.Node) bool { return !slices.Contains(pools, node.Labels[config.PoolLabel]) }
	leaving := slices.DeleteFunc(in.Snapshot.NodesOf(corev1.Linux), stays)
	if len(leaving) == 0 || in.Snapshot.ClusterDNS() == nil {
		return leaving
	}
	if candidates := check.NodesForDNS(in.Snapshot); len(candidates) > 0 && !slices.ContainsFunc(candidates, stays) {
		p.Block("No Linux node would be left for CoreDNS.",
			"Add another Linux pool first. `dormer remove --delete-cluster "+k.inv.Cluster.Name+"` deletes a cluster that dormer created.")
	}
	return leaving
}

func chooseNodes(in steps.Input, pools, hosts []string) ([]*corev1.Node, error) {
	unmatched := slices.Clone(hosts)
	nodes := slices.DeleteFunc(ownership.PoolNodes(in.Snapshot), func(node *corev1.Node) bool {
		names := func(host string) bool {
			return host != "" && slices.Contains([]string{node.Name, inventory.InstanceID(node), snapshot.InternalIP(node)}, host)
		}
		unmatched = slices.DeleteFunc(unmatched, names)
		return !slices.ContainsFunc(hosts, names) && !slices.Contains(pools, node.Labels[config.PoolLabel])
	})
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("%q is not the name, instance ID or IP address of a node that dormer added; `dormer status` lists them",
			unmatched[0])
	}
	return nodes, nil
}

func (k *Cluster) removeAll(in steps.Input, p *plan.Plan, restore bool) {
	foreignGroups := lists.Where(k.inv.Groups, func(g inventory.Group) bool { return !g.Own })
	others := len(steps.ForeignNodes(in.Snapshot))+len(foreignGroups) > 0
	ownEndpoints := slices.ContainsFunc(k.inv.Endpoints, func(e inventory.Endpoint) bool { return e.Own })
	if restore && (len(in.Ledger.Entries)+len(in.Ledger.External) > 0 || ownEndpoints) {
		k.refuseRestoreWithForeignGroups(in, p, foreignGroups)
	}
	isOfLinuxPool := func(sg inventory.SecurityGroup) bool { return sg.Own && sg.Tags[inventory.LinuxTag] != "" }
	switch {
	case ownEndpoints && slices.ContainsFunc(k.inv.SecurityGroups, isOfLinuxPool):
		p.Note("The VPC endpoints that dormer created stay, because its Linux pools need them.")
	case ownEndpoints && others && !restore:
		p.Note("The VPC endpoints that dormer created stay, because other Windows nodes may need them. " +
			"Once those are gone, this command deletes them.")
	default:
		k.pools.Endpoints.RemoveEndpoints(p)
	}
	keepsConfigMap := in.Snapshot.OwnObject(snapshot.VPCCNI) != nil && (others || k.inv.AddOn != nil)
	switch {
	case keepsConfigMap && k.inv.AddOn != nil:
		p.Notef("dormer created %s, and it stays, because the add-on %s now uses it.", snapshot.VPCCNI, inventory.VPCCNIAddOn)
	case keepsConfigMap:
		p.Notef("dormer created %s, and it stays, because Windows nodes or node groups that dormer did not add need it. "+
			"Once those are gone, this command deletes it.", snapshot.VPCCNI)
	}
	in.DeleteOwn(p, func(o *cluster.Object) bool { return o.Ref == snapshot.VPCCNI && keepsConfigMap })
	if restore || !others && k.inv.AddOn == nil {
		k.ipam.restoreKeys(in, p)
	}
	if restore {
		in.RequireRecord(p, k.inv.VPCCNI)
		k.ipam.restoreAddOn(in, p)
		k.ipam.restoreClusterRole(in, p)
		guard.Restore(in, p)
	}
	for _, change := range in.Ledger.External {
		_, isMapping := pool.MappedRole(change)
		if !restore && !isMapping {
			p.Notef("The change to %s stays, because reversing it can disturb Linux pods. It is recorded in %s, for --restore.",
				change.Object, plan.LedgerRef)
		}
	}
	in.CleanUp(p, restore, nil, nil)
}

// refuseRestoreWithForeignGroups blocks --restore if other Windows nodes exist.
// A Windows group without nodes counts too, because it can launch one at any time.
func (k *Cluster) refuseRestoreWithForeignGroups(in steps.Input, p *plan.Plan, foreignGroups []inventory.Group) {
	if len(steps.ForeignNodes(in.Snapshot)) > 0 {
		in.RefuseRestoreWithForeignNodes(p)
		return
	}
	for _, g := range foreignGroups {
		// staysAfterAll has already blocked the plan for a pool that Terraform created.
		if g.ExportedPool == "" || !slices.Contains(k.inv.PoolNames(in.Config), g.ExportedPool) {
			p.Block(fmt.Sprintf("dormer did not create the Windows node group %s, and --restore would reverse changes that its nodes need.", g.Name),
				"Delete that node group first, or leave out --restore.")
		}
	}
}
