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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// afterExport is the advice at the end of an export. Cluster API acts on exported objects without dormer.
const afterExport = "Cluster API now creates the machines. When their nodes are Ready, run `dormer verify`.\n\n" +
	"If these files replace machines or scale a pool down, Cluster API picks and drains the machines itself, without dormer's checks. " +
	"It evicts all pods of a node at once, deletes their emptyDir data, and waits forever for a disruption budget that cannot be met. " +
	"Give each workload that must stay up a PodDisruptionBudget first."

// Plan pins Linux workloads, sets up the network and the add-ons, verifies one node of each new pool, and only then adds the other nodes.
func (c *Cluster) Plan(in steps.Input, p *plan.Plan) {
	p.Management = &plan.Files{Next: afterExport}
	guard.Plan(in, p)
	c.planNetwork(in, p)

	var growing, last []*plan.Step
	var surplus []*corev1.Node
	anyNew, anyNodes := false, false
	for _, pool := range in.Config.Pools {
		d := c.desiredDeployment(in, p, pool)
		if d == nil {
			continue
		}
		planned := c.planPool(in, p, pool, d)
		for _, step := range []*plan.Step{planned.setUp, planned.scale} {
			if step != nil {
				step.Artifacts = c.machineArtifacts(artifact.SiteOf(in.Config, in.Snapshot), pool)
			}
		}
		switch {
		case planned.setUp == nil:
			skew.NoteKubelets(in.Snapshot, in.Config, p, c.nodesOf(in.Snapshot, pool.Name), c.howToUpgrade(pool, d))
		case planned.shrinks:
			last = append(last, planned.setUp)
		default:
			p.Then(planned.setUp)
			anyNew = true
		}
		if planned.scale != nil && planned.shrinks {
			last = append(last, planned.scale)
		} else if planned.scale != nil {
			growing = append(growing, planned.scale)
		}
		if planned.clear != nil {
			last = append(last, planned.clear)
		}
		surplus = append(surplus, planned.surplus...)
		anyNodes = anyNodes || sizeOf(pool).maxSize > 0
	}
	nodes := c.currentNodes(in.Config.Pools)
	in.VerifyFirst(p, len(growing) > 0, anyNew, nodes)
	for _, step := range growing {
		p.Then(step)
	}
	// Pools are scaled down last, so that their pods can move to the new nodes of other pools.
	maintenance.PlanDrain(in, p, surplus)
	for _, step := range last {
		p.Then(step)
	}
	in.VerifyAll(p, anyNodes, nodes)

	for _, name := range c.poolNames() {
		c.noteDrainHooks(p, name)
		if _, listed := in.Config.Pool(name); !listed && len(in.NodesOf(name)) == 0 {
			platform.NoteUnlisted(in, p, name)
		}
	}
	if in.Config.Azure.New != nil {
		c.noteLinuxDrift(p, in.Config.Azure)
	}
}

// plannedSteps is the work on one pool. Each step may be nil.
type plannedSteps struct {
	// setUp creates or replaces the machines.
	setUp *plan.Step
	// scale sets the final size, after the first node is verified.
	scale *plan.Step
	// clear deletes the old templates.
	clear *plan.Step
	// shrinks is set if setUp and scale must wait until the surplus nodes are drained.
	shrinks bool
	surplus []*corev1.Node
}

func (c *Cluster) planPool(in steps.Input, p *plan.Plan, pool config.Pool, d poolDeployment) (planned plannedSteps) {
	setUpID, scaleID, clearID := poolKind.ID(pool.Name), poolKind.PartID(pool.Name, scalePart), poolKind.PartID(pool.Name, clearPart)
	p.Satisfied(setUpID, scaleID, clearID)
	wanted := sizeOf(pool)
	r := c.newRollout(in, pool, d, wanted)
	hasHooks := slices.ContainsFunc(c.machinesOf(pool.Name), hasDrainHook)
	if c.isManagedByTool(p, pool, d) {
		if hasHooks {
			planned.setUp = &plan.Step{ID: setUpID, Description: "Finish replacing the machines of pool " + pool.Name, Reason: c.howReplaced(r)}
			c.attachRollout(planned.setUp, r, false, func(ctx context.Context, run *plan.Run) error { return c.runRollout(ctx, run, r, r.to, nil) })
		}
		return planned
	}
	stored := d.stored(wanted)
	missing := without(d.desiredTemplates(), c.templatesOf(pool.Name))
	setsUp := stored == nil || r.replaces || hasHooks || len(missing) > 0 ||
		r.from == 0 && wanted.minSize > 0 || c.ledger.IsUnfinished(setUpID)
	if setsUp && (r.from <= 1 && wanted.minSize > 1 || stored == nil && wanted.autoscaled) {
		r = c.newRollout(in, pool, d, oneNode)
	}
	planned.shrinks = r.shrinks()
	planned.surplus = nodesOn(in.Snapshot, r.surplus)
	r.noteCordoned(p)
	if setsUp {
		planned.setUp = c.rolloutStep(setUpID, r, d.stored(r.to), missing)
		if r.replaces {
			vmSize, labels := d.nodeProperties()
			after := workerClass{vmSize: vmSize, taints: pool.Taints, labels: labels}.applyTo(pool)
			planned.setUp.Does = append(planned.setUp.Does, c.emptyPoolImpact(in.Snapshot, pool, &after)...)
		}
		c.describeSetUp(planned.setUp, r)
		describeEntry(planned.setUp, r)
		r.noteUnknownSize(p)
		if len(r.outdated) > 0 && c.deploymentOf(pool.Name).Is.surge() > 0 {
			c.network.NoteSurge(in.Snapshot, p, c.forNetwork(in), pool.Name)
		}
		stored = d.render(r.to)
		r = c.nextRollout(r, wanted)
	}
	if asYAML(stored) != asYAML(d.render(wanted)) || r.shrinks() || c.ledger.IsUnfinished(scaleID) {
		planned.scale = c.rolloutStep(scaleID, r, stored, nil)
		planned.scale.Description = fmt.Sprintf("Scale pool %s to %s", pool.Name, wanted)
		if len(r.surplus) > 0 {
			planned.scale.Reason = "dormer annotates the drained Machines, so that Cluster API deletes those and no others."
		}
		describeEntry(planned.scale, r)
	}
	if planned.setUp != nil || planned.scale != nil {
		c.requireMachines(p, pool, d, planned.setUp != nil || r.count > r.from)
	}
	old := steps.SkipManaged(p, without(c.templatesOf(pool.Name), d.desiredTemplates()))
	if len(old) > 0 {
		planned.clear = deleteObjects(clearID, plan.Target{Pool: pool.Name}, "Delete the templates that pool "+pool.Name+" no longer uses", old)
	}
	return planned
}

// without returns the objects that are not in others.
func without(objects, others []*cluster.Object) []*cluster.Object {
	return lists.Where(objects, func(o *cluster.Object) bool { return findObject(others, o.Ref) == nil })
}

func (c *Cluster) describeSetUp(step *plan.Step, r rollout) {
	switch {
	case len(r.outdated) == 0:
		step.Description = fmt.Sprintf("Set up pool %s for Windows Server %d with %s", r.pool.Name, r.pool.Windows, r.to)
	case r.replaces:
		step.Description = "Replace the machines of pool " + r.pool.Name
		step.Reason = c.howReplaced(r)
	default:
		step.Description = "Finish replacing the machines of pool " + r.pool.Name
		step.Reason = c.howReplaced(r)
	}
}

func (c *Cluster) howReplaced(r rollout) string {
	how := "Cluster API adds a new machine, dormer drains an old one within disruption budgets, and Cluster API then deletes it."
	if c.deploymentOf(r.pool.Name).Is.surge() == 0 {
		how = "This pool's rollout strategy has no surge, so Cluster API deletes an old machine before it adds a new one. " +
			"dormer drains each old machine first."
	}
	if r.verify != nil {
		how += " The rollout continues only if the first new node passes verification."
	}
	return how
}

// describeEntry adjusts the description of a step that writes a pool's entry in the topology.
func describeEntry(step *plan.Step, r rollout) {
	entry, inTopology := r.deployment.(topologyDeployment)
	switch {
	case !inTopology:
	case len(r.newNodes) > 0:
		step.Reason = strings.TrimSpace(step.Reason + " If a new node registers without the class's taints, dormer cordons it and stops.")
	case entry.lacksOnlyLabel(r.to) && !r.shrinks() && len(r.outdated) == 0:
		step.Description = "Make Cluster API label the nodes of pool " + r.pool.Name
		step.Reason = "A node that Cluster API adds by itself then gets kube-proxy. No machine is replaced."
	}
}

// noteCordoned names the nodes that remain but are cordoned, as happens when a scale-down is interrupted and then reverted.
func (r rollout) noteCordoned(p *plan.Plan) {
	cordoned := snapshot.Names(lists.Where(nodesOn(r.snapshot, r.current), func(node *corev1.Node) bool { return node.Spec.Unschedulable }))
	if len(cordoned) > 0 {
		p.Notef("These nodes of pool %s are cordoned: %s. To use them, run: kubectl uncordon %s",
			r.pool.Name, words.List(cordoned), strings.Join(cordoned, " "))
	}
}

func asYAML(data json.RawMessage) string {
	if data == nil {
		return ""
	}
	return cluster.YAML(data)
}

// howToUpgrade says how to upgrade a pool whose kubelets are older than the control plane, when no step replaces its machines.
func (c *Cluster) howToUpgrade(pool config.Pool, d poolDeployment) string {
	standalone, isStandalone := d.(standaloneDeployment)
	switch plane := c.controlPlane.Is.Spec.Version; {
	case !isStandalone:
		return "Cluster API replaces the machines of pool " + pool.Name + " as part of the topology's upgrade."
	case standalone.kubernetes != plane:
		return fmt.Sprintf("To replace the machines, set azure.version of pool %s to %s, with an image of that version. "+
			"Without azure.version, a pool follows the control plane.", pool.Name, plane)
	}
	return fmt.Sprintf("The kubelet is part of the image, so give pool %s an image of that version.", pool.Name)
}
