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

// poolDeployment is a pool's MachineDeployment. dormer either creates it (standaloneDeployment), or adds an entry to the Cluster's
// topology from which Cluster API creates it (topologyDeployment).
type poolDeployment interface {
	title() string
	// render returns the desired object or entry at a size.
	render(size) json.RawMessage
	// stored returns the current one in the same form as render, or nil if there is none.
	stored(size) json.RawMessage
	replacesMachines() bool
	// templateKey identifies the desired version and templates. It is empty if Cluster API has yet to name the templates.
	templateKey() string
	// nodeProperties returns the VM size, and the labels that nodes get in addition to the pool's.
	nodeProperties() (vmSize string, labels map[string]string)
	desiredTemplates() []*cluster.Object
	access() []cluster.Access
	write(context.Context, *plan.Run, size) error
}

// desiredDeployment returns the MachineDeployment that the configuration asks for, or nil if it has blocked the plan.
func (c *Cluster) desiredDeployment(in steps.Input, p *plan.Plan, pool config.Pool) poolDeployment {
	refuseOtherPlatforms(p, pool)
	live := c.deploymentOf(pool.Name)
	inTopology := c.object.Is.Spec.Topology != nil && !pool.Azure.Standalone
	if _, hasEntry := c.entryOf(pool.Name); hasEntry && !inTopology || inTopology && live.Object != nil && c.isOwn(live.Object) {
		p.Block(fmt.Sprintf("Pool %s cannot move into or out of the cluster's topology.", pool.Name),
			"Add a pool with another name, and then run `dormer remove --pool "+pool.Name+"`.")
		return nil
	}
	if inTopology {
		return c.desiredTopologyEntry(in, p, pool)
	}
	if pool.Azure.Class != "" {
		p.Block(fmt.Sprintf("Pool %s names a worker class, but %s has no ClusterClass.", pool.Name, c.ref()), "Remove azure.class from the pool.")
		return nil
	}
	kubernetes, err := version.ParseSemantic(cmp.Or(pool.Azure.Version, c.controlPlane.Is.Spec.Version))
	if err != nil {
		p.Block(fmt.Sprintf("%s has no control plane that reports its version.", c.ref()),
			"Wait until Cluster API has created the control plane.")
		return nil
	}
	d := c.standaloneFor(in.Config, pool, kubernetes)
	d.offerRevision(in.Config, p)
	d.noteTooManyPods(p)
	d.requireMemory(in.Snapshot, p)
	wanted := append(d.desiredTemplates(), d.at(sizeOf(pool)))
	for _, other := range c.poolObjects() {
		if findObject(wanted, other.Ref) != nil && !c.isOwn(other) {
			p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this cluster.", other.Ref), "Give pool "+pool.Name+" another name.")
		}
	}
	p.Management.Objects = append(p.Management.Objects, wanted...)
	return d
}

func (c *Cluster) desiredTopologyEntry(in steps.Input, p *plan.Plan, pool config.Pool) poolDeployment {
	refuseNodeFields(in.Config, p, pool)
	class, found := c.classFor(p, pool)
	if !found {
		return nil
	}
	if slices.ContainsFunc(entriesOf(c.object.Object), func(e entry) bool { return e.Name == pool.Name && e.pool() != pool.Name }) {
		p.Block(fmt.Sprintf("The topology of %s has an entry %s that dormer did not add.", c.ref(), pool.Name), "Give the pool another name.")
	}
	d := topologyDeployment{Cluster: c, pool: pool, class: class}
	s := sizeOf(pool)
	owner, owned := c.object.Owner()
	if owned && d.lacksOnlyLabel(s) {
		// Earlier releases did not set this label. Its absence must not block all other work.
		d.unlabelled = true
		p.Notef("A node that Cluster API adds to pool %s has no kube-proxy until the next apply. %s manages %s. "+
			"In its source, add `%s: %[1]s` to metadata.labels of the entry %[1]s. This does not replace any machine.",
			pool.Name, owner, c.ref(), syncedLabel)
	}
	if asYAML(d.stored(s)) != asYAML(d.render(s)) {
		patch := plan.Patch{Edit: d.edit(s), Instructions: "Adds pool " + pool.Name + " to the topology.", Owned: owned}
		if owned {
			patch.Instructions = fmt.Sprintf("Add this entry to %s in the Cluster's source:\n%s",
				strings.Join(entriesPath, "."), cluster.YAML(d.render(s)))
			problem := fmt.Sprintf("%s manages %s, and would undo a change to its topology.", owner, c.ref())
			p.Blockers = append(p.Blockers, plan.Blocker{Problem: problem, Fix: patch.Instructions, Owned: true})
		}
		p.Management.Patches = append(p.Management.Patches, patch)
	}
	for _, node := range c.nodesOf(in.Snapshot, pool.Name) {
		maintenance.UpdateMetadata(in, p, node, maintenance.NodeMetadata{Labels: pool.NodeLabels()})
	}
	if class.labels[config.PoolLabel] != pool.Name && !d.unlabelled {
		p.Notef("When Cluster API adds a node to pool %s by itself, the node gets the label %s. "+
			"It gets %s and the pool's other labels only at the next apply. "+
			"Make workloads select the first label, or add %s to the kubelet's node-labels in the worker class %s.",
			pool.Name, syncedLabel, config.PoolLabel, config.PoolLabel+"="+pool.Name, class.name)
	}
	return d
}
