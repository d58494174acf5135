package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// group is a pool in the form in which the management cluster holds it.
type group interface {
	title() string
	// render is the pool at a size, and stored what there is now, in the same shape, or nil.
	render(size) json.RawMessage
	stored(size) json.RawMessage
	replacesMachines() bool
	// recipe is that of the wanted machines. It is empty while only Cluster API can tell.
	recipe() string
	// nodeShape gives the VM size, and as KEY=VALUE the labels that nodes get beside the pool's.
	nodeShape() (vmSize string, labels []string)
	wantedTemplates() []*cluster.Object
	access() []cluster.Access
	write(context.Context, *plan.Run, size) error
}

// groupFor gives nil if it has blocked the plan.
func (k *Cluster) groupFor(b steps.Input, p *plan.Plan, pool config.Pool) group {
	refuseForeignSettings(p, pool)
	live, inTopology := groupOf(k.groups, k.Name, pool.Name), k.object.Is.Spec.Topology != nil && !pool.Azure.Standalone
	if _, entered := k.entryOf(pool.Name); entered && !inTopology || inTopology && live.Object != nil && k.isOwn(live.Object) {
		p.Block(fmt.Sprintf("Pool %s cannot move into or out of the cluster's topology.", pool.Name), "Add a pool of another name, and then run `dormer remove --pool "+pool.Name+"`.")
		return nil
	}
	if inTopology {
		return k.inTopology(b, p, pool)
	} else if pool.Azure.Class != "" {
		p.Block(fmt.Sprintf("Pool %s names a class, and %s has no ClusterClass.", pool.Name, k.ref()), "Take class out.")
		return nil
	}
	kubernetes, err := version.ParseSemantic(cmp.Or(pool.Azure.Version, k.controlPlane.Is.Spec.Version))
	if err != nil {
		p.Block(fmt.Sprintf("%s has no control plane that states its version.", k.ref()), "Wait until Cluster API has made it.")
		return nil
	}
	g := k.newOwnGroup(b.Config, pool, kubernetes)
	g.offerRevision(b.Config, p)
	g.noteTooManyPods(p)
	g.requireMemory(b.Snapshot, p)
	wanted := append(g.wantedTemplates(), g.at(sizeOf(pool)))
	for _, other := range append(k.templates(), objectsOf(k.groups)...) {
		if slices.ContainsFunc(wanted, func(o *cluster.Object) bool { return o.Ref == other.Ref }) && !k.isOwn(other) {
			p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this cluster.", other.Ref), "Give pool "+pool.Name+" another name.")
		}
	}
	p.Management.Objects = append(p.Management.Objects, wanted...)
	return g
}

func (k *Cluster) inTopology(b steps.Input, p *plan.Plan, pool config.Pool) group {
	refuseNodeFields(b.Config, p, pool)
	class, found := k.classFor(p, pool)
	if !found {
		return nil
	}
	if slices.ContainsFunc(entriesOf(k.object.Object), func(e entry) bool { return e.Name == pool.Name && e.pool() != pool.Name }) {
		p.Block(fmt.Sprintf("The topology of %s has an entry %s, and dormer did not add it.", k.ref(), pool.Name), "Give the pool another name.")
	}
	g, s := topologyGroup{Cluster: k, pool: pool, class: class}, sizeOf(pool)
	if owner, owned := k.object.Owner(); owned && g.lacksOnlyLabel(s) {
		// The label stems from a newer dormer, and must not hold up all other work.
		g.unlabelled = true
		p.Note(fmt.Sprintf("A node that Cluster API adds to pool %s has no kube-proxy until the next apply. %s manages %s. "+
			"There, add `%s: %[1]s` to metadata.labels of the entry %[1]s. That replaces no machine.", pool.Name, owner, k.ref(), syncedLabel))
	}
	if asYAML(g.stored(s)) != asYAML(g.render(s)) {
		patch := plan.Patch{Edit: g.edit(s), Instructions: "Adds pool " + pool.Name + " to the topology."}
		owner, owned := k.object.Owner()
		patch.Owned = owned
		if owned {
			patch.Instructions = fmt.Sprintf("Put this entry into %s there:\n%s", strings.Join(entriesPath, "."), cluster.YAML(g.render(s)))
			p.Blockers = append(p.Blockers, plan.Blocker{Problem: fmt.Sprintf("%s manages %s, and would undo a change to its topology.", owner, k.ref()), Fix: patch.Instructions, Owned: true})
		}
		p.Management.Patches = append(p.Management.Patches, patch)
	}
	for _, node := range k.nodesOf(b.Snapshot, pool.Name) {
		maintenance.UpdateMetadata(b, p, node, maintenance.NodeMetadata{Labels: pool.NodeLabels()})
	}
	if label := config.PoolLabel + "=" + pool.Name; !slices.Contains(class.labels, label) && !g.unlabelled {
		p.Note(fmt.Sprintf("A node that Cluster API adds to pool %s by itself gets the label %s, and gets %s and the file's labels only at the next apply. "+
			"Have workloads select the first, or put %s into the kubelet's node-labels in the class %s.",
			pool.Name, syncedLabel, config.PoolLabel, label, class.name))
	}
	return g
}
