package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
)

var entriesPath = []string{"spec", "topology", "workers", "machineDeployments"}

// workerClass is a Windows worker of the cluster's ClusterClass.
type workerClass struct {
	name, vmSize string
	// taints and labels are those that its nodes register with, less the taints that go by themselves.
	taints, labels []string
}

type templateRefs struct {
	Bootstrap, Infrastructure struct{ Ref, TemplateRef reference }
}

type liveClass struct {
	Spec struct {
		Workers struct {
			MachineDeployments []struct {
				Class string
				// v1beta1 has them under template.
				templateRefs
				Template templateRefs
			}
		}
	}
}

func (k *Cluster) readClass(ctx context.Context) error {
	topology := k.object.Is.Spec.Topology
	if topology == nil {
		return nil
	}
	namespace := cmp.Or(topology.ClassRef.Namespace, topology.ClassNamespace, k.Namespace)
	class, err := get[liveClass](ctx, k.Client, k.classes.Named(namespace, cmp.Or(topology.ClassRef.Name, topology.Class)))
	for _, worker := range class.Is.Spec.Workers.MachineDeployments {
		vm, noVM := get[template[vmSpec]](ctx, k.Client, k.vms.Named(namespace, cmp.Or(worker.Infrastructure.TemplateRef.Name, worker.Template.Infrastructure.Ref.Name)))
		join, noJoin := get[template[liveBootstrap]](ctx, k.Client, k.bootstraps.Named(namespace, cmp.Or(worker.Bootstrap.TemplateRef.Name, worker.Template.Bootstrap.Ref.Name)))
		if err = errors.Join(err, noVM, noJoin); vm.Is.Spec.Template.Spec.OSDisk.OSType == "Windows" {
			k.windowsClasses = append(k.windowsClasses, newWorkerClass(worker.Class, vm.Is.Spec.Template.Spec.VMSize, join.Is.Spec.Template.Spec))
		}
	}
	return err
}

func newWorkerClass(name, vmSize string, join liveBootstrap) workerClass {
	node := join.JoinConfiguration.NodeRegistration
	items := func(flag string) []string {
		return strings.FieldsFunc(node.KubeletExtraArgs[flag], func(r rune) bool { return r == ',' })
	}
	class := workerClass{name: name, vmSize: vmSize, taints: items("register-with-taints"), labels: items("node-labels")}
	if len(class.taints) == 0 {
		for _, taint := range node.Taints {
			class.taints = append(class.taints, taint.ToString())
		}
	}
	class.taints = slices.DeleteFunc(class.taints, func(taint string) bool { return strings.Contains(taint, "/uninitialized") })
	return class
}

// classFor picks the pool's worker class, or blocks the plan with the choices.
func (k *Cluster) classFor(p *plan.Plan, pool config.Pool) (workerClass, bool) {
	const standalone = "set azure.standalone: true in the pool, for a MachineDeployment of dormer's own beside the topology, which cluster upgrades pass over until the next `dormer apply`."
	var names []string
	for _, class := range k.windowsClasses {
		names = append(names, class.name)
	}
	i := slices.Index(names, pool.Azure.Class)
	if pool.Azure.Class == "" && len(names) == 1 && !pool.Azure.DescribesMachines() {
		i = 0
	}
	switch {
	case len(names) == 0:
		p.Block(fmt.Sprintf("%s is made from a ClusterClass, which has no Windows worker class.", k.ref()), "Add one to the class. Or "+standalone)
	case i < 0:
		p.Block(fmt.Sprintf("%s is made from a ClusterClass, and pool %s names none of its Windows worker classes: %s.", k.ref(), pool.Name, strings.Join(names, ", ")),
			"Give the pool's azure block one of them as its class, and beside it only the size. Or "+standalone)
	case !slices.Equal(slices.Sorted(slices.Values(k.windowsClasses[i].taints)), slices.Sorted(slices.Values(pool.Taints))):
		p.Block(fmt.Sprintf("The nodes of the worker class %s register with the taints [%s], and pool %s has [%s].", names[i], strings.Join(k.windowsClasses[i].taints, ", "), pool.Name, strings.Join(pool.Taints, ", ")),
			"Put the pool's taints into the class's KubeadmConfigTemplate, or the class's under the pool's taints. Or "+standalone)
	default:
		return k.windowsClasses[i], true
	}
	return workerClass{}, false
}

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
	if err := run.Ledger.EnterOutside(ctx, plan.Outside{Step: entryInLedger(g.pool.Name), Object: g.title(), After: string(wanted)}); err != nil {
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
