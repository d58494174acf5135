package change

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// OwnPools lists the Windows pools that `remove --all` takes out beside another file's.
func (b Input) OwnPools() []string {
	pools := slices.DeleteFunc(slices.Clone(b.Owners.own.Pools), func(pool string) bool { return !slices.Contains(b.Owners.existing, pool) })
	for _, pool := range b.Config.Pools {
		pools = append(pools, pool.Name)
	}
	return slices.DeleteFunc(sortedSet(pools), b.Owners.BelongsToAnother)
}

// IsOnlyRecorded reports whether nothing is left of a pool but its name in a record, as after a removal that was cut off.
func (b Input) IsOnlyRecorded(pool string) bool {
	recorded := slices.ContainsFunc(ownClasses(b.Snapshot), func(class *cluster.Object) bool { return slices.Contains(recordedPools(class), pool) })
	return recorded && !slices.Contains(b.Owners.existing, pool) && !slices.Contains(listedPools(b.Config), pool)
}

// ForgetPools ends the removal of pools.
func (b Input) ForgetPools(p *plan.Plan, pools []string) {
	forgetPools(p, ownClasses(b.Snapshot), pools)
}

// RefuseOthers blocks a removal that names a pool of another file, or takes out one of its nodes.
// Without a file, the user speaks for the whole cluster. Without any record, the pool may well have been
// this file's, unless the file names its owner.
func (b Input) RefuseOthers(p *plan.Plan, pools []string) {
	for _, other := range b.Owners.others {
		if b.Config.Pools == nil || !other.recorded && !b.Owners.own.recorded && !b.Owners.own.named {
			continue
		}
		for _, pool := range other.Pools {
			loses := func(node *corev1.Node) bool {
				return p.Step("drain/"+node.Name) != nil || p.Step("delete/"+node.Name) != nil
			}
			ends := func(reset plan.Reset) bool {
				return reset.Pool == pool && (p.Step("reset/"+reset.Host) != nil || p.Step("forget/"+reset.Host) != nil)
			}
			if slices.Contains(pools, pool) || slices.ContainsFunc(b.NodesOf(pool), loses) || slices.ContainsFunc(b.Ledger.Resets, ends) {
				p.Block(fmt.Sprintf("Pool %s belongs to %s.", pool, other), "Name that file with -f."+b.Owners.ifSameFile(other))
			}
		}
	}
}

// LeaveToOthers ends `remove --all` where other files have pools: it deletes only the objects that are this file's alone.
func (b Input) LeaveToOthers(p *plan.Plan, restore bool) {
	var staying []*corev1.Node
	for _, other := range b.Owners.inUse() {
		for _, pool := range other.Pools {
			staying = append(staying, b.NodesOf(pool)...)
		}
		switch {
		case b.Config.Pools == nil:
			p.Block("Several files have pools in this cluster, and none was named.", "Name one with -f, or name the pools with --pool.")
		case restore:
			p.Block(fmt.Sprintf("What --restore reverses is still needed by %s, which has %s.", other, poolsPhrase(other.Pools)),
				"Leave out --restore, and pass it when you remove the last file's pools."+b.Owners.ifSameFile(other))
		default:
			p.Note(fmt.Sprintf("dormer leaves %s to %s. The pins, the pod network and all else that files share stay until the last file is removed.%s",
				poolsPhrase(other.Pools), other, b.Owners.ifSameFile(other)))
		}
	}
	var kept []*cluster.Object
	for _, class := range ownClasses(b.Snapshot) {
		if users := b.usersOf(class.Ref.Name, staying); b.Owners.Owns(class) && len(users) > 0 {
			p.Note(fmt.Sprintf("%s stays, because %s can use it to run on another file's nodes. Once no workload does, run this command again.",
				class.Ref, words.List(users)))
			kept = append(kept, class)
		}
	}
	b.DeleteOwn(p, func(o *cluster.Object) bool { return isShared(o.Ref) || slices.Contains(kept, o) })
	forgetPools(p, kept, slices.Concat(b.Owners.own.Pools, listedPools(b.Config)))
}

// usersOf names the workloads that use a RuntimeClass and fit one of the nodes.
func (b Input) usersOf(class string, nodes []*corev1.Node) (names []string) {
	for _, workload := range b.Snapshot.Workloads() {
		if name := workload.Pod.RuntimeClassName; name == nil || *name != class {
			continue
		}
		fit := placement.Fitter(b.Snapshot, workload)
		if slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return fit(placement.WithoutTransientTaints(node)).Schedulable() }) {
			names = append(names, workload.Ref.String())
		}
	}
	return names
}

// OwnNodes lists the nodes that joined through dormer, but for those of other files.
func (b Input) OwnNodes() []*corev1.Node {
	return slices.DeleteFunc(PoolNodes(b.Snapshot), func(node *corev1.Node) bool { return b.Owners.BelongsToAnother(node.Labels[config.PoolLabel]) })
}
