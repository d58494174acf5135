package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
)

var entriesPath = []string{"spec", "topology", "workers", "machineDeployments"}

// syncedLabel names a pool in a domain whose labels Cluster API copies from an entry to its nodes.
const syncedLabel = "dormer.node.cluster.x-k8s.io/pool"

// entry is a pool in a Cluster's topology.
type entry struct {
	Name     string   `json:"name"`
	Class    string   `json:"class"`
	Replicas *int     `json:"replicas,omitempty"`
	Metadata metadata `json:"metadata"`

	// whole has the fields that dormer does not set too.
	whole json.RawMessage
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
		entries[i].whole = item
	}
	return entries
}

func (k *Cluster) entryOf(pool string) (entry, bool) {
	entries := entriesOf(k.object.Object)
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.pool() == pool }); i >= 0 {
		return entries[i], true
	}
	return entry{}, false
}

// withEntry is a Cluster's list with the pool's entry put in, or taken out if wanted is nil.
func withEntry(object *cluster.Object, pool string, wanted json.RawMessage) []json.RawMessage {
	var items []json.RawMessage
	for _, e := range entriesOf(object) {
		if e.pool() != pool {
			items = append(items, e.whole)
		} else if wanted != nil {
			items, wanted = append(items, wanted), nil
		}
	}
	if wanted != nil {
		items = append(items, wanted)
	}
	return items
}

// topologyGroup is a pool as an entry in the Cluster's topology.
type topologyGroup struct {
	*Cluster
	pool  config.Pool
	class workerClass
	// unlabelled leaves syncedLabel out of an entry that lacks it.
	unlabelled bool
}

// lacksOnlyLabel reports whether the entry is as the first release wrote it.
func (g topologyGroup) lacksOnlyLabel(s size) bool {
	earlier := g
	earlier.unlabelled = true
	stored := asYAML(g.stored(s))
	return stored != asYAML(g.render(s)) && stored == asYAML(earlier.render(s))
}

func entryInLedger(pool string) string { return "topology/" + pool }

func (g topologyGroup) title() string {
	return fmt.Sprintf("%s, entry %s of %s", g.ref(), g.pool.Name, strings.Join(entriesPath, "."))
}

// render keeps what others have added to the entry, such as variables.
func (g topologyGroup) render(s size) json.RawMessage {
	live, _ := g.entryOf(g.pool.Name)
	marks := metadata{Labels: map[string]string{config.PoolLabel: g.pool.Name}, Annotations: map[string]string{}}
	maps.Copy(marks.Labels, live.Metadata.Labels)
	if !g.unlabelled {
		marks.Labels[syncedLabel] = g.pool.Name
	}
	maps.Copy(marks.Annotations, live.Metadata.Annotations)
	for key := range (size{autoscaled: true}).annotations(g.pool) {
		delete(marks.Annotations, key)
	}
	maps.Copy(marks.Annotations, s.annotations(g.pool))

	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(live.whole, &fields)
	delete(fields, "replicas")
	_ = json.Unmarshal(cluster.JSON(entry{Name: g.pool.Name, Class: g.class.name, Replicas: s.replicas(), Metadata: marks}), &fields)
	return cluster.JSON(fields)
}

func (g topologyGroup) stored(size) json.RawMessage {
	live, _ := g.entryOf(g.pool.Name)
	return live.whole
}

func (g topologyGroup) replacesMachines() bool {
	live, _ := g.entryOf(g.pool.Name)
	return live.Class != g.class.name
}

// recipe is not known for another class, whose templates Cluster API copies under new names.
func (g topologyGroup) recipe() string {
	if g.replacesMachines() {
		return ""
	}
	return groupOf(g.groups, g.Name, g.pool.Name).Is.Spec.Template.Spec.recipe()
}

func (g topologyGroup) nodeShape() (vmSize string, labels []string) {
	return g.class.vmSize, g.class.labels
}

func (topologyGroup) wantedTemplates() []*cluster.Object { return nil }
func (g topologyGroup) access() []cluster.Access         { return g.ref().Access("get", "patch") }

func (g topologyGroup) edit(s size) cluster.Edit {
	return cluster.NewEdit(g.object.Object, entriesPath, cluster.JSON(withEntry(g.object.Object, g.pool.Name, g.render(s))))
}

func (g topologyGroup) write(ctx context.Context, run *plan.Run, s size) error {
	wanted := g.render(s)
	if err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: entryInLedger(g.pool.Name), Object: g.title(), After: string(wanted)}); err != nil {
		return err
	}
	return run.Client.Rewrite(ctx, g.ref(), entriesPath, func(live *cluster.Object) (json.RawMessage, error) {
		return cluster.JSON(withEntry(live, g.pool.Name, wanted)), nil
	})
}

// dropEntry takes a pool out of the topology. v1beta2 takes neither an empty list nor an empty parent.
func (k *Cluster) dropEntry(ctx context.Context, run *plan.Run, pool string) error {
	err := run.Client.Rewrite(ctx, k.ref(), entriesPath, func(live *cluster.Object) (json.RawMessage, error) {
		if rest := withEntry(live, pool, nil); len(rest) > 0 {
			return cluster.JSON(rest), nil
		}
		return nil, nil
	})
	if err != nil {
		return err
	}
	// The list, or its parent if that holds nothing else.
	path := entriesPath
	if others, _ := k.object.Lookup([]string{"spec", "topology", "workers", "machinePools"}); others == nil {
		path = path[:len(path)-1]
	}
	return run.Client.Unset(ctx, k.ref(), path, func(live *cluster.Object) bool { return len(withEntry(live, pool, nil)) == 0 })
}
