package azure

import (
	"encoding/json"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/guard"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/words"
)

// Plan pins, sets up the network and the cloud provider, proves one node of each new pool, and only then adds the rest.
func (k *Cluster) Plan(b change.Basis, p *plan.Plan) {
	p.Managing = &plan.Files{Next: "Cluster API now makes the machines. When their nodes are Ready, run `dormer verify`."}
	guard.Plan(b, p)
	edits := len(p.Patches)
	k.calico.Plan(b, p, calico.Cluster{APIEndpoint: k.object.Is.endpoint(), ServiceCIDR: k.serviceCIDR, Azure: true})
	if len(k.reapplied) > 0 && len(p.Patches) > edits {
		p.Note(fmt.Sprintf("The ClusterResourceSet %s writes its objects again whenever its source changes. If Calico comes from there, make the same changes in that source.", words.List(k.reapplied)))
	}
	k.planNodeManager(b, p)

	var rest []*plan.Step
	anyNew, anyNodes := false, false
	for _, pool := range b.Config.Pools {
		g := k.groupFor(b, p, pool)
		if g == nil {
			continue
		}
		first, later := k.planGroup(b, p, pool, g)
		if first != nil {
			p.Then(first)
		} else {
			b.NoteLag(p, k.nodesOf(b.Snapshot, pool.Name), k.remedyForLag(pool, g))
		}
		rest, anyNew, anyNodes = append(rest, later...), anyNew || first != nil, anyNodes || sizeOf(pool).most > 0
	}
	nodes := k.presentNodes(b.Config.Pools)
	b.VerifyFirst(p, slices.ContainsFunc(rest, func(step *plan.Step) bool { return step.Impact.Effect == plan.Adds }), anyNew, nodes)
	for _, step := range rest {
		p.Then(step)
	}
	b.VerifyAll(p, anyNodes, nodes)

	for _, name := range k.poolNames() {
		if _, listed := b.Config.Pool(name); !listed && len(b.NodesOf(name)) == 0 {
			platform.NoteUnlisted(b, p, name)
		}
	}
	if created := b.Config.Azure.New; created != nil {
		k.noteCreated(p, b.Config.Azure)
	}
}

// planGroup gives the step that makes or replaces a pool's machines, or nil, and those that wait for its proof.
func (k *Cluster) planGroup(b change.Basis, p *plan.Plan, pool config.Pool, g group) (first *plan.Step, rest []*plan.Step) {
	id, wanted := "pool/"+pool.Name, sizeOf(pool)
	p.Satisfied(id, id+"/size", id+"/clear")
	if k.isLeftToTool(p, pool, g) {
		return nil, nil
	}
	stored, have := g.stored(wanted), groupOf(k.groups, k.Name, pool.Name).Is.Spec.Replicas
	missing := slices.DeleteFunc(g.wantedTemplates(), func(wanted *cluster.Object) bool {
		return slices.ContainsFunc(k.templatesOf(pool.Name), func(o *cluster.Object) bool { return o.Ref == wanted.Ref })
	})
	replaces := stored != nil && g.replacesMachines()
	if stored == nil || replaces || len(missing) > 0 || have == 0 && wanted.least > 0 || k.ledger.IsUnfinished(id) {
		start := wanted
		if have <= 1 && wanted.least > 1 || stored == nil && wanted.autoscaled {
			start = oneNode
		}
		first = k.groupStep(id, pool, g, start, g.stored(start), missing)
		first.Description = fmt.Sprintf("Set up pool %s for Windows Server %d with %s", pool.Name, pool.Windows, start)
		if replaces && have > 0 {
			first.Description, first.Impact = "Replace the machines of pool "+pool.Name, plan.Impact{Effect: plan.Restarts, Pods: k.podsIn(b, pool.Name)}
			first.Reason = "Cluster API adds a new machine before it drains and deletes an old one, within disruption budgets."
		}
		if start.most < have {
			first.Impact = plan.Impact{Effect: plan.Deletes}
		}
		if stored = g.render(start); start != wanted {
			have = start.least
		}
	}
	if asYAML(stored) != asYAML(g.render(wanted)) || k.ledger.IsUnfinished(id+"/size") {
		step := k.groupStep(id+"/size", pool, g, wanted, stored, nil)
		step.Description = fmt.Sprintf("Bring pool %s to %s", pool.Name, wanted)
		if wanted.most < have {
			step.Impact.Effect, step.Reason = plan.Deletes, "Cluster API picks the machines, and drains each within disruption budgets before it deletes it."
		}
		rest = append(rest, step)
	}
	if first != nil || len(rest) > 0 {
		k.requireMachines(p, pool, g, first != nil || wanted.least > have)
	}
	old := slices.DeleteFunc(k.templatesOf(pool.Name), func(o *cluster.Object) bool {
		return slices.ContainsFunc(g.wantedTemplates(), func(wanted *cluster.Object) bool { return o.Ref == wanted.Ref })
	})
	old = change.LeaveToTools(p, old)
	if len(old) > 0 {
		rest = append(rest, deletion(id+"/clear", "Delete the templates that pool "+pool.Name+" no longer uses", old))
	}
	return first, rest
}

func asYAML(data json.RawMessage) string {
	if data == nil {
		return ""
	}
	return cluster.YAML(data)
}

func (k *Cluster) podsIn(b change.Basis, pool string) (count int) {
	for _, node := range k.nodesOf(b.Snapshot, pool) {
		for _, pod := range b.Snapshot.PodsOn(node.Name) {
			if pod.ControllerKind != cluster.DaemonSets.Kind {
				count++
			}
		}
	}
	return count
}

// remedyForLag says what keeps a pool that no step replaces behind the control plane.
func (k *Cluster) remedyForLag(pool config.Pool, g group) string {
	own, isOwn := g.(ownGroup)
	switch plane := k.controlPlane.Is.Spec.Version; {
	case !isOwn:
		return "Cluster API replaces the machines of pool " + pool.Name + " as part of the topology's upgrade."
	case own.kubernetes != plane:
		return fmt.Sprintf("To replace the machines, set azure.version of pool %s to %s, with an image of that version. Without azure.version, a pool follows the control plane.", pool.Name, plane)
	}
	return fmt.Sprintf("The kubelet is part of the image, so give pool %s an image of that version.", pool.Name)
}
