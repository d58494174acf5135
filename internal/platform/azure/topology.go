package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
)

var entriesPath = []string{"spec", "topology", "workers", "machineDeployments"}

// syncedLabel names a node's pool. Cluster API copies labels in this domain from a topology entry to its nodes.
const syncedLabel = "dormer.node.cluster.x-k8s.io/pool"

// entry is a pool in a Cluster's topology.
type entry struct {
	Name     string   `json:"name"`
	Class    string   `json:"class"`
	Replicas *int     `json:"replicas,omitempty"`
	Metadata metadata `json:"metadata"`

	// raw is the complete entry, including the fields that dormer does not set.
	raw json.RawMessage
}

// pool is empty for an entry that dormer did not add.
func (e entry) pool() string { return e.Metadata.Labels[config.PoolLabel] }

func entriesOf(object *cluster.Object) []entry {
	stored, _ := object.Lookup(entriesPath)
	var items []json.RawMessage
	_ = json.Unmarshal(stored, &items)
	entries := make([]entry, len(items))
	for i, item := range items {
		_ = json.Unmarshal(item, &entries[i])
		entries[i].raw = item
	}
	return entries
}

func (c *Cluster) entryOf(pool string) (entry, bool) {
	return lists.Lookup(entriesOf(c.object.Object), func(e entry) bool { return e.pool() == pool })
}

// withEntry returns a Cluster's entries with the pool's entry added or replaced. If wanted is nil, the entry is removed.
func withEntry(object *cluster.Object, pool string, wanted json.RawMessage) []json.RawMessage {
	var items []json.RawMessage
	for _, e := range entriesOf(object) {
		if e.pool() != pool {
			items = append(items, e.raw)
		} else if wanted != nil {
			items = append(items, wanted)
			wanted = nil
		}
	}
	if wanted != nil {
		items = append(items, wanted)
	}
	return items
}

// topologyDeployment is a pool whose MachineDeployment Cluster API creates from an entry in the Cluster's topology.
type topologyDeployment struct {
	*Cluster
	pool  config.Pool
	class workerClass
	// unlabelled is set if syncedLabel must not be added to an entry that does not have it.
	unlabelled bool
}

// lacksOnlyLabel reports whether the entry is as the first release wrote it.
func (d topologyDeployment) lacksOnlyLabel(s size) bool {
	earlier := d
	earlier.unlabelled = true
	stored := asYAML(d.stored(s))
	return stored != asYAML(d.render(s)) && stored == asYAML(earlier.render(s))
}

// entryKind is the kind under which the ledger records the topology entries that dormer has written.
const entryKind plan.StepKind = "topology"

func (d topologyDeployment) title() string {
	return fmt.Sprintf("%s, entry %s of %s", d.ref(), d.pool.Name, strings.Join(entriesPath, "."))
}

// render keeps what others have added to the entry, such as variables.
func (d topologyDeployment) render(s size) json.RawMessage {
	live, _ := d.entryOf(d.pool.Name)
	meta := metadata{Labels: map[string]string{config.PoolLabel: d.pool.Name}, Annotations: map[string]string{}}
	maps.Copy(meta.Labels, live.Metadata.Labels)
	if !d.unlabelled {
		meta.Labels[syncedLabel] = d.pool.Name
	}
	maps.Copy(meta.Annotations, live.Metadata.Annotations)
	for key := range (size{autoscaled: true}).annotations(d.pool) {
		delete(meta.Annotations, key)
	}
	maps.Copy(meta.Annotations, s.annotations(d.pool))

	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(live.raw, &fields)
	delete(fields, "replicas")
	_ = json.Unmarshal(cluster.JSON(entry{Name: d.pool.Name, Class: d.class.name, Replicas: s.replicas(), Metadata: meta}), &fields)
	return cluster.JSON(fields)
}

func (d topologyDeployment) stored(size) json.RawMessage {
	live, _ := d.entryOf(d.pool.Name)
	return live.raw
}

func (d topologyDeployment) replacesMachines() bool {
	live, _ := d.entryOf(d.pool.Name)
	return live.Class != d.class.name
}

// templateKey is empty if the class changes, because Cluster API copies the new class's templates under names that it generates.
func (d topologyDeployment) templateKey() string {
	if d.replacesMachines() {
		return ""
	}
	return d.machineSpecOf(d.pool.Name).templateKey()
}

func (d topologyDeployment) nodeProperties() (vmSize string, labels map[string]string) {
	return d.class.vmSize, d.class.labels
}

func (topologyDeployment) desiredTemplates() []*cluster.Object { return nil }
func (d topologyDeployment) access() []cluster.Access          { return d.ref().Access("get", "patch") }

func (d topologyDeployment) edit(s size) cluster.Edit {
	return cluster.NewEdit(d.object.Object, entriesPath, cluster.JSON(withEntry(d.object.Object, d.pool.Name, d.render(s))))
}

func (d topologyDeployment) write(ctx context.Context, run *plan.Run, s size) error {
	wanted := d.render(s)
	change := plan.ExternalChange{Step: entryKind.ID(d.pool.Name), Object: d.title(), After: string(wanted)}
	if err := run.Ledger.RecordExternal(ctx, change); err != nil {
		return err
	}
	return run.Client.Rewrite(ctx, d.ref(), entriesPath, func(live *cluster.Object) (json.RawMessage, error) {
		return cluster.JSON(withEntry(live, d.pool.Name, wanted)), nil
	})
}

// removeEntry removes a pool from the topology. v1beta2 accepts neither an empty list nor an empty parent.
func (c *Cluster) removeEntry(ctx context.Context, run *plan.Run, pool string) error {
	err := run.Client.Rewrite(ctx, c.ref(), entriesPath, func(live *cluster.Object) (json.RawMessage, error) {
		if rest := withEntry(live, pool, nil); len(rest) > 0 {
			return cluster.JSON(rest), nil
		}
		return nil, nil
	})
	if err != nil {
		return err
	}
	// If this was the last entry, remove the list, or its parent if that contains nothing else.
	path := entriesPath
	if others, _ := c.object.Lookup([]string{"spec", "topology", "workers", "machinePools"}); others == nil {
		path = path[:len(path)-1]
	}
	return run.Client.Unset(ctx, c.ref(), path, func(live *cluster.Object) bool { return len(withEntry(live, pool, nil)) == 0 })
}
