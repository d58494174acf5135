// Package ownership tells which pools and objects belong to a configuration file, when several files share a cluster.
package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Owner is one configuration file, as the cluster knows it.
type Owner struct {
	Name  string
	Pools []string

	// named is set if the file states its owner. Otherwise dormer recognizes the file by its pools.
	named bool
	// hasClass is set if the owner has a RuntimeClass, and recorded if that RuntimeClass also has an owner record.
	recorded, hasClass bool
	// unrecorded lists the pools that no record names.
	unrecorded []string
	// since is when the owner's first RuntimeClass was created.
	since time.Time
}

func (o Owner) hasPools() bool { return len(o.Pools) > 0 }

func (o Owner) String() string { return "another file (owner " + o.Name + ")" }

// Owners says which pools and objects belong to the current file. The zero value describes a cluster's only file.
type Owners struct {
	// snapshot and config are nil in the zero value. Only FindOwners and the methods for a removal use them.
	snapshot *snapshot.Snapshot
	config   *config.Config

	own    Owner
	others []Owner
	// merged names other owners whose pools and objects this file takes over.
	merged []string
	// existing lists the Windows pools that still have nodes or other resources.
	existing []string
	// sharedBy names the other owner whose settings the shared objects follow, or is empty.
	sharedBy  string
	conflicts []plan.Blocker
	// isNew is set where the cluster shows no sign of this file.
	isNew bool
	// fromEksctl is set for eksctl's flags and files, which have no field for an owner.
	fromEksctl bool
}

// FindOwners works out which owner the file is. existing lists the Windows pools for which the platform has resources.
func FindOwners(s *snapshot.Snapshot, c *config.Config, ledger plan.State, existing []string) Owners {
	o := Owners{snapshot: s, config: c, existing: withPoolsOfNodes(s, existing)}
	o.fromEksctl = c.Origin == config.EksctlFlags || c.Origin == config.EksctlFile
	known := readOwners(s, o.existing)
	// A machine that still has to be reset keeps its pool in the record.
	// It is added after readOwners, because it must not imply an owner that has no record.
	for _, reset := range ledger.Resets {
		o.existing = append(o.existing, reset.Pool)
	}
	o.own = Owner{Name: o.identify(known), named: c.Owner != ""}
	position := indexOf(known, o.own.Name)
	if position >= 0 {
		o.own.Pools = known[position].Pools
		o.own.recorded = known[position].recorded
	}
	for i, owner := range known {
		if i == position {
			o.checkSameFile(owner)
			continue
		}
		other, stays := o.splitPools(owner, known)
		if !stays {
			continue
		}
		o.others = append(o.others, other)
		// The oldest file keeps the shared objects, so that a newer one never changes what runs already.
		if o.sharedBy == "" && len(other.Pools) > 0 && (position < 0 || i < position) {
			o.sharedBy = other.Name
		}
	}
	o.isNew = position < 0 && len(o.own.Pools) == 0
	return o
}

func indexOf(owners []Owner, name string) int {
	return slices.IndexFunc(owners, func(o Owner) bool { return o.Name == name })
}

func withPoolsOfNodes(s *snapshot.Snapshot, pools []string) []string {
	for _, node := range PoolNodes(s) {
		pools = append(pools, node.Labels[config.PoolLabel])
	}
	return lists.SortedSet(pools)
}

// identify names the file's owner. It is empty for a file that has nothing in the cluster, and lists no pool to add.
func (o Owners) identify(known []Owner) string {
	c := o.config
	inUse := lists.Where(known, Owner.hasPools)
	sharing := lists.Find(known, func(k *Owner) bool { return len(o.sharedPools(*k)) > 0 })
	// An owner whose pools were all removed is still named after its first pool.
	returning := lists.Find(known, func(k *Owner) bool {
		return len(k.Pools) == 0 && !k.named && slices.Contains(listedPools(c), k.Name)
	})
	switch {
	case c.Owner != "":
		return c.Owner
	case sharing != nil:
		return sharing.Name
	case returning != nil:
		return returning.Name
	case len(c.Pools) == 0 && len(inUse) == 1 && (c.Pools == nil || !inUse[0].recorded):
		return inUse[0].Name
	case len(c.Pools) == 0 && len(inUse) > 0:
		return ""
	case indexOf(inUse, DefaultOwner) < 0:
		return DefaultOwner
	}
	return freeName(c.Pools[0].Name, known)
}

// NameForNewFile returns the owner that a new file with this pool should state. It returns "" if the cluster has no other pools.
func NameForNewFile(s *snapshot.Snapshot, pool string, existing []string) string {
	known := readOwners(s, withPoolsOfNodes(s, existing))
	if !slices.ContainsFunc(known, Owner.hasPools) {
		return ""
	}
	return freeName(pool, known)
}

func freeName(pool string, known []Owner) string {
	name := pool
	for n := 2; name == DefaultOwner || indexOf(known, name) >= 0; n++ {
		name = fmt.Sprintf("%.58s-%d", pool, n)
	}
	return name
}

// checkSameFile refuses a file that shares a pool name with an owner, if there is evidence that the owner is a different file.
func (o *Owners) checkSameFile(owner Owner) {
	shared := o.sharedPools(owner)
	switch {
	case o.own.named || len(shared) == 0:
	case owner.named:
		o.refuse(fmt.Sprintf("The file that made %s has `owner: %s`, and this file names no owner.", poolsPhrase(shared), owner.Name), owner)
	case o.listsOtherHosts(owner.Pools):
		o.refuse(fmt.Sprintf("This file lists none of the hosts in %s, so another file may have made it.", poolsPhrase(shared)), owner)
	}
}

// splitPools moves to this file the pools that it may take over, and returns what the other owner keeps.
// It refuses the file for any other pool that both have.
func (o *Owners) splitPools(other Owner, known []Owner) (Owner, bool) {
	shared := o.sharedPools(other)
	whole := len(shared) == len(other.Pools)
	othersHavePools := slices.ContainsFunc(known, func(k Owner) bool { return k.Name != o.own.Name && k.hasPools() })
	withoutFile := o.config.Pools == nil && !othersHavePools
	switch {
	case withoutFile, o.config.Owner == DefaultOwner && !other.named && whole && len(shared) > 0:
		o.merged = append(o.merged, other.Name)
		o.own.Pools = slices.Concat(o.own.Pools, other.Pools)
		return other, false
	case len(shared) == 0:
	case o.own.named && len(lists.Without(shared, other.unrecorded...)) == 0 && (!whole || !other.hasClass) && !o.listsOtherHosts(shared):
		// Files that were applied before there were records are told apart by naming one of them.
		o.own.Pools = slices.Concat(o.own.Pools, shared)
		other.Pools = lists.Without(other.Pools, shared...)
	default:
		o.refuse(fmt.Sprintf("This file lists %s, which belongs to %s.", poolsPhrase(shared), other), other)
	}
	return other, other.hasClass || len(other.Pools) > 0
}

func (o *Owners) refuse(problem string, owner Owner) {
	name := owner.Name
	if !owner.named && (o.own.Name == DefaultOwner || name == DefaultOwner) {
		name = DefaultOwner
	}
	o.conflicts = append(o.conflicts, plan.Blocker{
		Problem: problem,
		Fix: "If you mean a new pool, give it another name and hosts of its own. If the pool is this file's, " +
			o.howToName(name, "the file"),
	})
}

func (o Owners) howToName(owner, file string) string {
	if o.fromEksctl {
		return fmt.Sprintf("turn it into a dormer.yaml with `dormer init --from` or --dry-run, and set `owner: %s` there.", owner)
	}
	return fmt.Sprintf("set `owner: %s` in %s.", owner, file)
}

// sharedPools lists the owner's pools that the file lists, by their name or by all of their hosts.
func (o Owners) sharedPools(owner Owner) []string {
	return lists.Where(owner.Pools, func(pool string) bool {
		listed, all := o.countHosts([]string{pool})
		return slices.Contains(listedPools(o.config), pool) || all > 0 && listed == all
	})
}

// listsOtherHosts reports whether both the file and the cluster have hosts in the pools, and no host is in both.
func (o Owners) listsOtherHosts(pools []string) bool {
	listed, all := o.countHosts(pools)
	return all > 0 && listed == 0 && slices.ContainsFunc(o.config.Pools, func(pool config.Pool) bool {
		return slices.Contains(pools, pool.Name) && len(pool.Hosts) > 0
	})
}

// countHosts counts the nodes of the pools that joined over SSH, and those of them that the file lists.
func (o Owners) countHosts(pools []string) (listed, all int) {
	for _, node := range PoolNodes(o.snapshot) {
		if node.Labels[config.HostLabel] == "" || !slices.Contains(pools, node.Labels[config.PoolLabel]) {
			continue
		}
		all++
		if slices.ContainsFunc(o.config.Pools, func(pool config.Pool) bool { return listsHost(pool, node) }) {
			listed++
		}
	}
	return listed, all
}

func listsHost(pool config.Pool, node *corev1.Node) bool {
	ip := snapshot.InternalIP(node)
	return slices.ContainsFunc(pool.Hosts, func(host config.Host) bool {
		address, _ := host.Endpoint()
		return host.ID() == node.Labels[config.HostLabel] || host.NodeName == node.Name || ip != "" && (ip == host.NodeIP || ip == address)
	})
}

// Name is the file's owner.
func (o Owners) Name() string { return cmp.Or(o.own.Name, DefaultOwner) }

// Names lists the owners whose objects are this file's, its own name first.
func (o Owners) Names() []string {
	if o.own.Name == "" && !o.IsOnlyOwner() {
		return nil
	}
	return append([]string{o.Name()}, o.merged...)
}

// IsOnlyOwner reports whether no other file has a pool in the cluster.
func (o Owners) IsOnlyOwner() bool { return len(o.inUse()) == 0 }

// SharedBy names the other owner whose file the shared objects follow. It is empty where they follow this file.
func (o Owners) SharedBy() string { return o.sharedBy }

func (o Owners) inUse() []Owner { return lists.Where(o.others, Owner.hasPools) }

// BelongsToAnother reports whether a pool belongs to another file.
func (o Owners) BelongsToAnother(pool string) bool {
	return slices.ContainsFunc(o.others, func(other Owner) bool { return slices.Contains(other.Pools, pool) })
}

// Owns reports whether an object that is not shared belongs to this file.
func (o Owners) Owns(object *cluster.Object) bool { return slices.Contains(o.Names(), OwnerOf(object)) }

// RefuseConflicts blocks the plan for each pool that may be this file's or another's.
func (o Owners) RefuseConflicts(p *plan.Plan) {
	for _, conflict := range o.conflicts {
		p.Block(conflict.Problem, conflict.Fix)
	}
}

// NoteNewFile tells the user of a file that is not the cluster's first how it was recognized.
func (o Owners) NoteNewFile(p *plan.Plan) {
	// Each of eksctl's commands names only the groups that it adds.
	if !o.isNew || o.own.named || o.own.Name == "" || o.fromEksctl {
		return
	}
	for _, other := range o.inUse() {
		p.Notef("This file has no pool in common with the cluster, so it leaves %s to %s.%s",
			poolsPhrase(other.Pools), other, o.ifSameFile(other))
	}
}

// ifSameFile returns a sentence on how to take over from another owner. It returns "" if this file cannot have been that owner.
func (o Owners) ifSameFile(other Owner) string {
	if !o.isNew && (o.own.named || other.Name != DefaultOwner) {
		return ""
	}
	return " If that is an earlier version of this file, " + o.howToName(other.Name, "this one")
}

func poolsPhrase(pools []string) string {
	if len(pools) == 1 {
		return "pool " + pools[0]
	}
	return "the pools " + words.List(pools)
}

// PoolNodes lists the nodes that joined through dormer, whether or not their
// pool is still in the file.
func PoolNodes(s *snapshot.Snapshot) []*corev1.Node {
	return slices.DeleteFunc(s.NodesOf(corev1.Windows), func(node *corev1.Node) bool { return node.Labels[config.PoolLabel] == "" })
}

// NodesOf lists the nodes of a pool.
func NodesOf(s *snapshot.Snapshot, pool string) []*corev1.Node {
	return slices.DeleteFunc(PoolNodes(s), func(node *corev1.Node) bool { return node.Labels[config.PoolLabel] != pool })
}
