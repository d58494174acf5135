package ownership

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// OwnPools lists the Windows pools that `remove --all` removes when other files have pools too.
func (o Owners) OwnPools() []string {
	pools := lists.Where(o.own.Pools, o.exists)
	for _, pool := range o.config.Pools {
		pools = append(pools, pool.Name)
	}
	return slices.DeleteFunc(lists.SortedSet(pools), o.BelongsToAnother)
}

func (o Owners) exists(pool string) bool { return slices.Contains(o.existing, pool) }

// IsOnlyRecorded reports whether only a pool's name in a record is left, as after an interrupted removal.
func (o Owners) IsOnlyRecorded(pool string) bool {
	recorded := slices.ContainsFunc(ownClasses(o.snapshot), func(class *cluster.Object) bool {
		return slices.Contains(recordedPools(class), pool)
	})
	return recorded && !o.exists(pool) && !slices.Contains(listedPools(o.config), pool)
}

// ForgetPools adds the steps that remove pools from the owner records. They come last in a removal.
func (o Owners) ForgetPools(p *plan.Plan, pools []string) {
	forgetPools(p, ownClasses(o.snapshot), pools)
}

// RefuseOthers blocks a removal that names another file's pool, or removes one of its machines.
// It allows anything if the user gave no file.
// It also allows a pool when there are no records and this file names no owner, since the pool may have been this file's.
func (o Owners) RefuseOthers(p *plan.Plan, pools []string, resets []plan.Reset) {
	for _, other := range o.others {
		if o.config.Pools == nil || !other.recorded && !o.own.recorded && !o.own.named {
			continue
		}
		for _, pool := range other.Pools {
			if slices.Contains(pools, pool) || o.removesMachineOf(p, pool, resets) {
				p.Block(fmt.Sprintf("Pool %s belongs to %s.", pool, other), "Name that file with -f."+o.ifSameFile(other))
			}
		}
	}
}

// removesMachineOf reports whether a step of a removal works on a node of the pool, or on one of its hosts whose reset is unfinished.
func (o Owners) removesMachineOf(p *plan.Plan, pool string, resets []plan.Reset) bool {
	nodes := snapshot.Names(NodesOf(o.snapshot, pool))
	return slices.ContainsFunc(p.Steps, func(step *plan.Step) bool {
		target := step.Target
		isNode := target.Object.Type == cluster.Nodes && slices.Contains(nodes, target.Object.Name)
		return isNode || slices.ContainsFunc(resets, func(reset plan.Reset) bool { return reset.Pool == pool && reset.Host == target.Host })
	})
}

// RemoveUnshared ends `remove --all` when other files have pools. It deletes only the objects that belong to this file alone.
func (o Owners) RemoveUnshared(p *plan.Plan, restore bool, deleteOwn func(p *plan.Plan, keep func(*cluster.Object) bool)) {
	var staying []*corev1.Node
	for _, other := range o.inUse() {
		for _, pool := range other.Pools {
			staying = append(staying, NodesOf(o.snapshot, pool)...)
		}
		switch {
		case o.config.Pools == nil:
			p.Block("Several files have pools in this cluster, and none was named.", "Name one with -f, or name the pools with --pool.")
		case restore:
			p.Block(fmt.Sprintf("The changes that --restore reverses are still needed by %s, which has %s.", other, poolsPhrase(other.Pools)),
				"Leave out --restore, and pass it when you remove the last file's pools."+o.ifSameFile(other))
		default:
			p.Notef("dormer leaves %s to %s. "+
				"The pins, the pod network and everything else that files share stay until the last file is removed.%s",
				poolsPhrase(other.Pools), other, o.ifSameFile(other))
		}
	}
	var kept []*cluster.Object
	for _, class := range ownClasses(o.snapshot) {
		if users := o.usersOf(class.Ref.Name, staying); o.Owns(class) && len(users) > 0 {
			p.Notef("%s stays, because %s can use it to run on another file's nodes. Once no workload does, run this command again.",
				class.Ref, words.List(users))
			kept = append(kept, class)
		}
	}
	deleteOwn(p, func(object *cluster.Object) bool { return IsShared(object.Ref) || slices.Contains(kept, object) })
	forgetPools(p, kept, slices.Concat(o.own.Pools, listedPools(o.config)))
}

// usersOf names the workloads that use a RuntimeClass and fit one of the nodes.
func (o Owners) usersOf(class string, nodes []*corev1.Node) (names []string) {
	nodes = lists.Map(nodes, placement.WithoutTransientTaints)
	for _, workload := range o.snapshot.Workloads() {
		if name := workload.Pod.RuntimeClassName; name == nil || *name != class {
			continue
		}
		if slices.ContainsFunc(nodes, placement.Schedulable(o.snapshot, workload)) {
			names = append(names, workload.Ref.String())
		}
	}
	return names
}
