package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// poolKind is the kind of the steps for a pool. Their subject is the pool's name, which "/size" or another suffix may follow.
const poolKind plan.StepKind = "pool"

// unpaced ends an export, whose objects Cluster API acts on without dormer.
const unpaced = "Cluster API now makes the machines. When their nodes are Ready, run `dormer verify`.\n\n" +
	"If these files replace machines or lower a size, Cluster API picks and drains the machines itself, and dormer cannot pace that. " +
	"It evicts all pods of a node at once, deletes their emptyDir data, and waits without end for a disruption budget that cannot be met. " +
	"Give each workload that must stay up a PodDisruptionBudget first."

// Plan pins, sets up the network and the cloud provider, proves one node of each new pool, and only then adds the rest.
func (k *Cluster) Plan(b steps.Input, p *plan.Plan) {
	p.Management = &plan.Files{Next: unpaced}
	guard.Plan(b, p)
	k.planNetwork(b, p)

	var growing, last []*plan.Step
	var surplus []*corev1.Node
	anyNew, anyNodes := false, false
	for _, pool := range b.Config.Pools {
		g := k.groupFor(b, p, pool)
		if g == nil {
			continue
		}
		planned := k.planGroup(b, p, pool, g)
		for _, step := range []*plan.Step{planned.first, planned.size} {
			if step != nil {
				step.Target.Pool, step.Artifacts = pool.Name, k.machineArtifacts(artifact.SiteOf(b.Config, b.Snapshot), pool)
			}
		}
		switch {
		case planned.first == nil:
			skew.NoteKubelets(b.Snapshot, b.Config, p, k.nodesOf(b.Snapshot, pool.Name), k.remedyForLag(pool, g))
		case planned.shrinks:
			last = append(last, planned.first)
		default:
			p.Then(planned.first)
			anyNew = true
		}
		if planned.size != nil && planned.shrinks {
			last = append(last, planned.size)
		} else if planned.size != nil {
			growing = append(growing, planned.size)
		}
		if planned.clear != nil {
			last = append(last, planned.clear)
		}
		surplus, anyNodes = append(surplus, planned.surplus...), anyNodes || sizeOf(pool).most > 0
	}
	nodes := k.presentNodes(b.Config.Pools)
	b.VerifyFirst(p, len(growing) > 0, anyNew, nodes)
	for _, step := range growing {
		p.Then(step)
	}
	// Pools shrink last, so that their pods can go to the nodes that other pools gain.
	maintenance.PlanDrain(b, p, surplus)
	for _, step := range last {
		p.Then(step)
	}
	b.VerifyAll(p, anyNodes, nodes)

	for _, name := range k.poolNames() {
		k.noteHeld(p, name)
		if _, listed := b.Config.Pool(name); !listed && len(b.NodesOf(name)) == 0 {
			platform.NoteUnlisted(b, p, name)
		}
	}
	if created := b.Config.Azure.New; created != nil {
		k.noteCreated(p, b.Config.Azure)
	}
}

// poolSteps is the work on one pool. Each step may be nil.
type poolSteps struct {
	// first makes or replaces the machines, size waits for their verification, and clear deletes old templates.
	first, size, clear *plan.Step
	// shrinks is set if first and size must wait until the surplus is drained.
	shrinks bool
	surplus []*corev1.Node
}

func (k *Cluster) planGroup(b steps.Input, p *plan.Plan, pool config.Pool, g group) (planned poolSteps) {
	id, wanted := poolKind.ID(pool.Name), sizeOf(pool)
	p.Satisfied(id, id+"/size", id+"/clear")
	r, held := k.newRollout(b, pool, g, wanted), slices.ContainsFunc(k.membersOf(pool.Name), isHeld)
	if k.isLeftToTool(p, pool, g) {
		if held {
			planned.first = &plan.Step{ID: id, Description: "Finish replacing the machines of pool " + pool.Name, Reason: k.howReplaced(r)}
			k.follow(planned.first, r, false, func(ctx context.Context, run *plan.Run) error { return k.awaitPool(ctx, run, r, r.to, nil) })
		}
		return planned
	}
	stored := g.stored(wanted)
	missing := slices.DeleteFunc(g.wantedTemplates(), func(wanted *cluster.Object) bool {
		return slices.ContainsFunc(k.templatesOf(pool.Name), func(o *cluster.Object) bool { return o.Ref == wanted.Ref })
	})
	setsUp := stored == nil || r.replaces || held || len(missing) > 0 || r.from == 0 && wanted.least > 0 || k.ledger.IsUnfinished(id)
	if setsUp && (r.from <= 1 && wanted.least > 1 || stored == nil && wanted.autoscaled) {
		r = k.newRollout(b, pool, g, oneNode)
	}
	planned.shrinks, planned.surplus = r.shrinks(), nodesOn(b.Snapshot, r.surplus)
	r.noteCordoned(p)
	if setsUp {
		planned.first = k.groupStep(id, r, g.stored(r.to), missing)
		if r.replaces {
			vmSize, labels := g.nodeShape()
			after := workerClass{vmSize: vmSize, taints: pool.Taints, labels: labels}.shape(pool)
			planned.first.Does = append(planned.first.Does, k.ifEmpty(b.Snapshot, pool, &after)...)
		}
		k.describeFirst(planned.first, r)
		describeEntry(planned.first, r)
		r.noteUnknownSize(p)
		if len(r.outdated) > 0 && groupOf(k.groups, k.Name, pool.Name).Is.surge() > 0 {
			k.network.NoteSurge(b.Snapshot, p, k.forNetwork(b), pool.Name)
		}
		stored, r = g.render(r.to), k.then(r, wanted)
	}
	if asYAML(stored) != asYAML(g.render(wanted)) || r.shrinks() || k.ledger.IsUnfinished(id+"/size") {
		planned.size = k.groupStep(id+"/size", r, stored, nil)
		planned.size.Description = fmt.Sprintf("Bring pool %s to %s", pool.Name, wanted)
		if len(r.surplus) > 0 {
			planned.size.Reason = "dormer marks the drained machines, so that Cluster API deletes those and no others."
		}
		describeEntry(planned.size, r)
	}
	if planned.first != nil || planned.size != nil {
		k.requireMachines(p, pool, g, planned.first != nil || r.count > r.from)
	}
	old := slices.DeleteFunc(k.templatesOf(pool.Name), func(o *cluster.Object) bool {
		return slices.ContainsFunc(g.wantedTemplates(), func(wanted *cluster.Object) bool { return o.Ref == wanted.Ref })
	})
	old = steps.SkipManaged(p, old)
	if len(old) > 0 {
		planned.clear = deletion(id+"/clear", "Delete the templates that pool "+pool.Name+" no longer uses", old)
	}
	return planned
}

func (k *Cluster) describeFirst(step *plan.Step, r rollout) {
	switch {
	case len(r.outdated) == 0:
		step.Description = fmt.Sprintf("Set up pool %s for Windows Server %d with %s", r.pool.Name, r.pool.Windows, r.to)
	case r.replaces:
		step.Description, step.Reason = "Replace the machines of pool "+r.pool.Name, k.howReplaced(r)
	default:
		step.Description, step.Reason = "Finish replacing the machines of pool "+r.pool.Name, k.howReplaced(r)
	}
}

func (k *Cluster) howReplaced(r rollout) string {
	how := "Cluster API adds a new machine, dormer drains an old one within disruption budgets, and Cluster API then deletes it."
	if groupOf(k.groups, k.Name, r.pool.Name).Is.surge() == 0 {
		how = "With this pool's rollout strategy, an old machine goes before its successor comes. dormer drains each before Cluster API deletes it."
	}
	if r.verify != nil {
		how += " The roll goes on only if the first new node passes verification."
	}
	return how
}

// describeEntry adds what is particular to a step that writes a pool's entry in the topology.
func describeEntry(step *plan.Step, r rollout) {
	entry, inTopology := r.group.(topologyGroup)
	switch {
	case !inTopology:
	case len(r.joining) > 0:
		step.Reason = strings.TrimSpace(step.Reason + " If a new node registers without the class's taints, dormer cordons it and stops.")
	case entry.lacksOnlyLabel(r.to) && !r.shrinks() && len(r.outdated) == 0:
		step.Description = "Have Cluster API label the nodes of pool " + r.pool.Name
		step.Reason = "A node that Cluster API adds by itself then gets kube-proxy. No machine is replaced."
	}
}

// noteCordoned names the nodes that stay and take no pods, as after a shrink that was cut off and then taken back.
func (r rollout) noteCordoned(p *plan.Plan) {
	cordoned := snapshot.Names(slices.DeleteFunc(nodesOn(r.seen, r.current), func(node *corev1.Node) bool { return !node.Spec.Unschedulable }))
	if len(cordoned) > 0 {
		p.Note(fmt.Sprintf("Cordoned in pool %s: %s. To use them: kubectl uncordon %s", r.pool.Name, words.List(cordoned), strings.Join(cordoned, " ")))
	}
}

func asYAML(data json.RawMessage) string {
	if data == nil {
		return ""
	}
	return cluster.YAML(data)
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
