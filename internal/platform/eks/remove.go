package eks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// Remove undoes Plan in reverse, and deletes in AWS only what carries dormer's tags for this cluster and pool.
func (k *Cluster) Remove(b steps.Input, p *plan.Plan, target platform.Target) error {
	b = k.withProber(b)
	pools := k.poolNames(b.Config)
	for _, name := range target.Pools {
		if !slices.Contains(pools, name) {
			return platform.UnknownPool(name)
		} else if keeper := k.keeperOf(name); keeper != "" {
			p.Block(fmt.Sprintf("%s made pool %s, and dormer deletes only what it made itself.", words.Capital(keeper), name), "Delete it there.")
		}
	}
	pools = slices.DeleteFunc(pools, func(name string) bool {
		return !slices.Contains(target.Pools, name) && (!target.All || k.staysAfterAll(b.Config, p, name, target.Restore))
	})
	nodes, err := chooseNodes(b, pools, target.Hosts)
	if err != nil {
		return err
	}
	nodes = append(nodes, k.linuxNodesOf(b, p, pools)...)
	drained := maintenance.PlanDrain(b, p, nodes)
	var runOn []instance
	for _, node := range nodes {
		if left := k.removeNode(p, node, drained[node.Name], slices.Contains(pools, node.Labels[config.PoolLabel])); left != nil {
			runOn = append(runOn, *left)
		}
	}
	emptied := p.Leaves()
	for _, pool := range pools {
		k.refuseRemoval(p, pool)
		listed, _ := b.Config.Pool(pool)
		listed.Name = pool
		for _, g := range k.groupsOf(pool) {
			step := k.deleteGroupStep(p, g, "")
			step.Needs, step.Does = emptied, append(step.Does, k.ifEmpty(g, listed, nil)...)
			p.Add(step)
		}
	}
	k.refuseLostRoles(b, p, pools)
	k.planLostItems(b, p)
	k.planRelease(p)
	if len(pools) > 0 || target.All {
		k.removeAccess(b, p, pools)
	}
	for _, pool := range pools {
		k.removeTemplates(p, pool, "")
		k.removeRole(p, pool)
		k.removeFirewall(p, pool)
		if listed := slices.ContainsFunc(slices.Concat(linuxPools(b.Config), b.Config.Pools), func(one config.Pool) bool { return one.Name == pool }); listed && !target.All {
			p.Note(fmt.Sprintf("Take pool %s out of the file too, or the next apply makes it again.", pool))
		}
	}
	k.deleteOnceEnded(p, runOn, drained)
	if target.All {
		k.removeAll(b, p, target.Restore)
	}
	return nil
}

// staysAfterAll reports whether `remove --all` leaves a pool, and says why.
func (k *Cluster) staysAfterAll(c *config.Config, p *plan.Plan, name string, restore bool) bool {
	switch keeper, linux := k.keeperOf(name), k.isLinuxPool(c, name); {
	case keeper != "" && restore && !linux:
		p.Block(fmt.Sprintf("%s made pool %s, and what --restore reverses is needed while any Windows node stays.", words.Capital(keeper), name), "Delete that pool there first, or leave out --restore.")
	case keeper != "":
		p.Note(fmt.Sprintf("Pool %s stays, since %s made it.", name, keeper))
	case linux && k.ownFirewall(name) != nil:
		p.Note(fmt.Sprintf("Pool %s stays, since it runs Linux workloads. `dormer remove --pool %[1]s` takes it out.", name))
	case !linux:
		return false
	}
	return true
}

// linuxNodesOf lists the Linux nodes of the pools, and blocks the plan if CoreDNS would have no other.
func (k *Cluster) linuxNodesOf(b steps.Input, p *plan.Plan, pools []string) []*corev1.Node {
	stays := func(node *corev1.Node) bool { return !slices.Contains(pools, node.Labels[config.PoolLabel]) }
	leaving := slices.DeleteFunc(b.Snapshot.NodesOf(corev1.Linux), stays)
	if len(leaving) == 0 || b.Snapshot.ClusterDNS() == nil {
		return leaving
	}
	if homes := check.NodesForDNS(b.Snapshot); len(homes) > 0 && !slices.ContainsFunc(homes, stays) {
		p.Block("No Linux node would be left for CoreDNS.", "Add another Linux pool first. `dormer remove --delete-cluster "+k.Cluster.Name+"` deletes a cluster that dormer created.")
	}
	return leaving
}

func chooseNodes(b steps.Input, pools, hosts []string) ([]*corev1.Node, error) {
	unmatched := slices.Clone(hosts)
	nodes := slices.DeleteFunc(ownership.PoolNodes(b.Snapshot), func(node *corev1.Node) bool {
		names := func(host string) bool {
			return host != "" && slices.Contains([]string{node.Name, instanceOf(node), snapshot.InternalIP(node)}, host)
		}
		unmatched = slices.DeleteFunc(unmatched, names)
		return !slices.ContainsFunc(hosts, names) && !slices.Contains(pools, node.Labels[config.PoolLabel])
	})
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("%q is no name, instance or address of a node that dormer added; `dormer status` lists them", unmatched[0])
	}
	return nodes, nil
}

// removeNode takes out a node that has been drained, unless it goes with its group.
// It returns the node's instance instead if that runs and is not dormer's to end.
func (k *Cluster) removeNode(p *plan.Plan, node *corev1.Node, drained string, wholePool bool) *instance {
	machine := first(k.Instances, func(i instance) bool { return i.Node == node.Name })
	g := first(k.Groups, func(g group) bool { return g.Own && g.Name == node.Labels[config.GroupLabel] })
	switch {
	case g != nil && wholePool:
	case g != nil && machine != nil && machine.Group == g.Scaling:
		p.Add(&plan.Step{
			ID: "delete/" + node.Name, Needs: []string{drained}, Description: "End the instance " + machine.ID + ", and delete its Node",
			Reason: "Its group launches another. For fewer nodes, lower eks.size and apply.", Impact: plan.Impact{Effect: plan.Deletes}, Access: deletesNodes,
			Does: []impact.Operation{impact.RemoveNodes{node}, impact.Replacement(k.seen, node)},
			Action: inAWS(func(ctx context.Context, run *plan.Run) error {
				return k.terminate(ctx, run, []instance{*machine}, false)
			}),
		})
	case machine != nil && !machine.ending && !wholePool:
		return machine
	default:
		p.Add(steps.DeleteNode(node, drained))
	}
	return nil
}

// deleteOnceEnded keeps each Node while its instance exists, since a kubelet whose Node is deleted registers again without the cordon.
// The steps come last, so that their failure stops no other.
func (k *Cluster) deleteOnceEnded(p *plan.Plan, machines []instance, drained map[string]string) {
	ids, others := distinct(machines, func(i instance) string { return i.ID }), p.Leaves()
	for _, machine := range machines {
		step := steps.DeleteNode(k.seen.Node(machine.Node), drained[machine.Node])
		step.Needs = distinct(slices.Concat(step.Needs, others), same)
		step.Description += ", if its instance has ended"
		step.Reason = "dormer did not launch " + machine.ID + ", and does not end it. While it exists, the Node stays cordoned and the run stops here. " +
			"After the drain, run: " + k.Cluster.terminateCommand(machine.ID)
		deleteNode := step.Action
		step.Action = inAWS(func(ctx context.Context, run *plan.Run) error {
			all, err := describeInstances(ctx, k.api, filter("vpc-id", k.Cluster.VPC))
			if err != nil {
				return err
			}
			left := distinct(all, func(said ec2types.Instance) string {
				id, ending := aws.ToString(said.InstanceId), said.State != nil && said.State.Name == ec2types.InstanceStateNameShuttingDown
				return when(!ending && slices.Contains(ids, id), id)
			})
			if slices.Contains(left, machine.ID) {
				return fmt.Errorf("%s is drained and stays cordoned, because dormer did not launch its instance. EKS deletes the Node once you have run: %s",
					machine.Node, k.Cluster.terminateCommand(left...))
			}
			return deleteNode.Do(ctx, run)
		})
		p.Add(step)
	}
}

func (c clusterFacts) terminateCommand(ids ...string) string {
	return c.cli("ec2 terminate-instances") + " --instance-ids " + strings.Join(ids, " ")
}

// refuseRemoval protects the instances that someone launched with the pool's role or security group.
func (k *Cluster) refuseRemoval(p *plan.Plan, pool string) {
	own, groups := k.ownFirewall(pool), distinct(k.groupsOf(pool), func(g group) string { return g.Scaling })
	byHand := k.instances(func(i instance) bool {
		uses := own != nil && slices.Contains(i.Firewalls, own.ID) || k.roleOf(i) == k.Cluster.nameFor(pool)
		return uses && !i.ending && !slices.Contains(groups, i.Group)
	})
	if ids := distinct(byHand, func(i instance) string { return i.ID }); len(ids) > 0 {
		p.Block(fmt.Sprintf("The role or security group of pool %s is in use by %s, which dormer did not launch.", pool, words.List(ids)),
			"Drain each with `dormer remove --host INSTANCE`, and then end them:\n"+k.Cluster.terminateCommand(ids...))
	}
}

func (k *Cluster) removeAll(b steps.Input, p *plan.Plan, restore bool) {
	foreignGroups := slices.DeleteFunc(slices.Clone(k.Groups), func(g group) bool { return g.Own })
	others := len(steps.ForeignNodes(b.Snapshot))+len(foreignGroups) > 0
	ownEndpoints := slices.ContainsFunc(k.Endpoints, func(e endpoint) bool { return e.Own })
	if restore && (len(b.Ledger.Entries)+len(b.Ledger.External) > 0 || ownEndpoints) {
		k.refuseRestoreBesideOthers(b, p, foreignGroups)
	}
	switch {
	case ownEndpoints && slices.ContainsFunc(k.Firewalls, func(wall firewall) bool { return wall.Own && wall.tags[linuxTag] != "" }):
		p.Note("The VPC endpoints that dormer created stay, since its Linux pools need them.")
	case ownEndpoints && others && !restore:
		p.Note("The VPC endpoints that dormer created stay, since other Windows nodes may need them. Once those are gone, this command deletes them.")
	default:
		k.removeEndpoints(p)
	}
	keepsConfigMap := b.Snapshot.OwnObject(snapshot.VPCCNI) != nil && (others || k.AddOn != nil)
	switch {
	case keepsConfigMap && k.AddOn != nil:
		p.Note(fmt.Sprintf("dormer created %s, and it stays, because the add-on %s now uses it.", snapshot.VPCCNI, addOnName))
	case keepsConfigMap:
		p.Note(fmt.Sprintf("dormer created %s, and it stays, because Windows nodes or groups that dormer did not add need it. "+
			"Once those are gone, this command deletes it.", snapshot.VPCCNI))
	}
	b.DeleteOwn(p, func(o *cluster.Object) bool { return o.Ref == snapshot.VPCCNI && keepsConfigMap })
	if restore || !others && k.AddOn == nil {
		k.restoreKeys(b, p)
	}
	if restore {
		b.RequireRecord(p, k.vpcCNI)
		k.restoreAddOn(b, p)
		k.restoreClusterRole(b, p)
		guard.Restore(b, p)
	}
	for _, change := range b.Ledger.External {
		if !restore && !strings.HasPrefix(change.Step, itemPrefix) {
			p.Note(fmt.Sprintf("The change to %s stays, because reversing it can disturb Linux pods. It is recorded in %s, for --restore.", change.Object, plan.LedgerRef))
		}
	}
	b.CleanUp(p, restore, nil, nil)
}

// refuseRestoreBesideOthers also counts a Windows group that has no node now, since it can launch one at any time.
func (k *Cluster) refuseRestoreBesideOthers(b steps.Input, p *plan.Plan, foreignGroups []group) {
	if len(steps.ForeignNodes(b.Snapshot)) > 0 {
		b.RefuseRestoreWithForeignNodes(p)
		return
	}
	for _, g := range foreignGroups {
		// staysAfterAll has refused for the group of a pool that Terraform made.
		if g.exportedPool == "" || !slices.Contains(k.poolNames(b.Config), g.exportedPool) {
			p.Block(fmt.Sprintf("dormer did not create the Windows node group %s, and any node that it launches needs what --restore reverses.", g.Name),
				"Delete that group first, or leave out --restore.")
		}
	}
}
