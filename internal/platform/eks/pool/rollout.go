package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// The kinds of step that other steps look for. The subject of DeleteStep is the name of what it deletes, and that of the others is a pool.
const (
	accessStep    plan.StepKind = "access"
	groupStep     plan.StepKind = "group"
	scaleStep     plan.StepKind = "scale"
	shrinkStep    plan.StepKind = "shrink"
	configureStep plan.StepKind = "configure"
	tagsStep      plan.StepKind = "tags"
	DeleteStep    plan.StepKind = "delete"
)

// rollout is how a pool gets from its current groups to the group that the configuration asks for.
// A change to the nodes' settings never modifies a running group: a new group is created and verified first.
type rollout struct {
	Pool
	// group is the group that is kept, or the one to create if isNew is set.
	group  inventory.Group
	isNew  bool
	old    []inventory.Group
	target inventory.Sizes
	// minDesired is the lowest desired size that dormer sets for an autoscaled group.
	minDesired int
	nodes      []*corev1.Node
	// external is set if another tool manages the group. Its nodes are only verified.
	external bool
	ledger   plan.State
	aws      resource.Binder
	// addons must be ready on a new Windows node before it counts as ready.
	addons addon.List
	// artifacts are what a new Windows instance fetches.
	artifacts artifact.Set
}

func (pl GroupPlanner) newRollout(in steps.Input, np Pool) rollout {
	r := rollout{Pool: np, nodes: np.inv.NodesOfPool(np.Name), ledger: in.Ledger, aws: pl.aws, addons: pl.addons}
	if np.IsManual() {
		r.old = np.inv.GroupsOf(np.Name)
		return r
	}
	current, old := np.currentGroup()
	r.group = *cmp.Or(current, new(np.newGroup()))
	r.isNew = current == nil
	r.old = old
	r.target = np.Sizes
	if np.keepsDesiredSize() {
		for _, g := range old {
			r.minDesired += g.Sizes.Desired
		}
		if len(old) == 0 && (r.isNew || r.isUnfinished(groupStep) || r.isUnfinished(scaleStep)) {
			r.minDesired = r.target.Desired
		}
		r.target = r.target.WithDesired(max(r.minDesired, r.group.Sizes.Desired))
	}
	if r.isNew && np.IsLinux() {
		r.group.Sizes = r.target
	} else if r.isNew {
		r.group.Sizes = inventory.Sizes{Min: min(r.target.Min, 1), Desired: min(r.target.Desired, 1), Max: r.target.Max}
	}
	return r
}

// isUnfinished reports whether an earlier run started the pool's step of this kind and did not finish it.
func (r rollout) isUnfinished(kind plan.StepKind) bool {
	return r.ledger.IsUnfinished(kind.ID(r.Name))
}

func (r rollout) nodesOf(g inventory.Group) []*corev1.Node {
	return inventory.NodesOfGroup(r.nodes, g.Name)
}

func (r rollout) replacesNodes() bool {
	return slices.ContainsFunc(r.old, func(g inventory.Group) bool { return len(r.nodesOf(g)) > 0 })
}

// describeSizes leaves out an autoscaled group's desired size, which can change at any time and must not change the plan.
func (r rollout) describeSizes(s inventory.Sizes) string {
	if r.keepsDesiredSize() {
		return fmt.Sprintf("minSize: %d\nmaxSize: %d\n", s.Min, s.Max)
	}
	return fmt.Sprintf("minSize: %d\nsize: %d\nmaxSize: %d\n", s.Min, s.Desired, s.Max)
}

// planGroups launches one node of each new group and verifies them, launches and verifies the rest, and then removes the old nodes.
func (pl GroupPlanner) planGroups(in steps.Input, p *plan.Plan, pools, external []Pool) {
	var rollouts []rollout
	for _, np := range pools {
		r := pl.newRollout(in, np)
		if !np.IsLinux() {
			r.artifacts = Artifacts(pl.addons, artifact.SiteOf(in.Config, in.Snapshot), np.Pool)
		}
		checkRollout(p, r)
		refuseLinuxMapping(p, r)
		// A failed group cannot be repaired, and the new group needs its name.
		if i := slices.IndexFunc(r.old, func(g inventory.Group) bool { return g.Name == r.group.Name }); i >= 0 {
			p.Then(pl.DeleteGroupStep(p, r.old[i], "It has failed, and is created again."))
			r.old = slices.Delete(r.old, i, i+1)
		}
		p.Satisfied(groupStep.ID(np.Name), scaleStep.ID(np.Name), shrinkStep.ID(np.Name))
		r.planTags(p)
		r.planOptions(p)
		rollouts = append(rollouts, r)
	}
	launched := addInParallel(p, rollouts, rollout.launchStep)
	verified := slices.DeleteFunc(slices.Clone(rollouts), rollout.IsLinux)
	for _, np := range external {
		if !np.IsLinux() {
			verified = append(verified, rollout{Pool: np, external: true, nodes: pl.inv.NodesOfPool(np.Name)})
		}
	}
	grows := slices.ContainsFunc(verified, func(r rollout) bool {
		return r.group.Sizes.Desired > 0 && r.target.Desired > r.group.Sizes.Desired
	})
	nodes := nodesToVerify(pl.inv, verified)
	in.VerifyFirst(p, grows, launched, nodes)
	addInParallel(p, rollouts, rollout.scaleStep)
	hasNodes := func(r rollout) bool { return r.target.Desired > 0 || (r.IsManual() || r.external) && len(r.nodes) > 0 }
	in.VerifyAll(p, slices.ContainsFunc(verified, hasNodes), nodes)
	pl.planScaleDown(in, p, rollouts)
}

// addInParallel adds the rollouts' steps so that they run in parallel, and reports whether there were any.
func addInParallel(p *plan.Plan, rollouts []rollout, stepFor func(rollout) *plan.Step) (added bool) {
	before := p.Leaves()
	for _, r := range rollouts {
		if step := stepFor(r); step != nil {
			step.Needs = before
			added = true
			p.Add(step)
		}
	}
	return added
}

func checkRollout(p *plan.Plan, r rollout) {
	if r.IsManual() && len(r.nodes) == 0 {
		p.Notef("Pool %s is manual. `dormer export user-data --pool %[1]s` prints what an instance needs. %s",
			r.Name, r.DescribeCapacity())
	}
	for _, problem := range r.group.Issues {
		p.Notef("EKS reports an issue with %s: %s", r.group, problem)
	}
	cordoned := snapshot.Names(lists.Where(r.nodesOf(r.group), func(node *corev1.Node) bool { return node.Spec.Unschedulable }))
	uncordon := "kubectl uncordon " + strings.Join(cordoned, " ")
	if len(cordoned) > 0 && r.replacesNodes() {
		p.Block(fmt.Sprintf("Pool %s: the pods of its old nodes could not be rescheduled while these nodes are cordoned: %s.",
			r.Name, words.List(cordoned)), uncordon)
	} else if len(cordoned) > 0 && r.target.Desired >= r.group.Sizes.Desired {
		p.Notef("These nodes of pool %s are cordoned: %s. To use them, run: %s", r.Name, words.List(cordoned), uncordon)
	}
	for _, note := range r.advice() {
		p.Note(note)
	}
	// A node needs one address for itself, and keeps three ready for pods.
	const perNode = 4
	free, more := 0, r.target.Desired
	for _, s := range r.subnets {
		free += s.Free
	}
	if !r.isNew {
		more -= r.group.Sizes.Desired
	}
	if free < more*perNode {
		p.Block(fmt.Sprintf("Pool %s: its subnets have %d free IP addresses, which is too few for %s.", r.Name,
			free, words.Count(more, "more node")), "Name subnets with more free IP addresses under eks.subnets.")
	}
}

func (r rollout) launchStep() *plan.Step {
	if r.IsManual() || !r.isNew && !r.isUnfinished(groupStep) && r.group.Status != "CREATING" {
		return nil
	}
	step := &plan.Step{
		ID: groupStep.ID(r.Name), Target: plan.Target{Pool: r.Name},
		Description: "Wait for the first node of " + r.group.String(), Reason: "An earlier run was interrupted.",
		Impact: plan.Impact{Effect: plan.Adds}, Does: r.predictNodes(r.group.Sizes.Desired), Tracking: plan.WhileRunning,
		Artifacts: r.artifacts, Action: r.aws.Bind(r.launch),
	}
	if r.isNew {
		step.Description = fmt.Sprintf("Create %s with %s", r.group, words.Count(r.group.Sizes.Desired, "node"))
		step.Reason = r.DescribeCapacity()
		step.Changes = []plan.Change{
			{Object: r.group.Title(), After: r.describeGroup()}, {Object: "Launch template " + r.group.Name, After: r.describeTemplate()},
		}
	}
	if r.isNew && len(r.old) > 0 {
		old := r.old[len(r.old)-1]
		difference := cmp.Or(r.mismatch(old), otherSettings)
		step.Reason += " It replaces " + old.Name + ", " + difference + ". That one runs until the new nodes are verified."
	}
	if r.inv.EditsAWSAuth() && !r.IsLinux() {
		step.Access = editsRoles
	}
	return step
}

func (r rollout) scaleStep() *plan.Step {
	// Before old nodes are removed, the nodes of an earlier run are awaited and verified again.
	unfinished := r.isUnfinished(scaleStep) || r.isUnfinished(shrinkStep) || !r.isNew && r.replacesNodes()
	if r.IsManual() || r.target.Desired < r.group.Sizes.Desired || r.target == r.group.Sizes && !unfinished {
		return nil
	}
	step := r.sizeStep(scaleStep, plan.Adds)
	if r.target.Desired > len(r.nodesOf(r.group)) {
		step.Does = r.predictNodes(r.target.Desired)
	}
	step.Artifacts = r.artifacts
	step.Tracking = plan.UntilDone
	step.Action = r.aws.Bind(r.scale)
	return step
}

func (r rollout) sizeStep(kind plan.StepKind, effect plan.Effect) *plan.Step {
	step := &plan.Step{
		ID: kind.ID(r.Name), Target: plan.Target{Pool: r.Name},
		Description: fmt.Sprintf("Scale pool %s to %s", r.Name, words.Count(r.target.Desired, "node")), Impact: plan.Impact{Effect: effect},
	}
	if before, after := r.describeSizes(r.group.Sizes), r.describeSizes(r.target); before != after {
		step.Changes = []plan.Change{{Object: r.group.Title(), Before: before, After: after}}
	}
	if r.autoscaled {
		step.Reason = "The autoscaler's desired size is kept if it is between minSize and maxSize."
	} else if r.keepsDesiredSize() {
		step.Reason = "The file sets no size, so the desired size is kept if it is between minSize and maxSize."
	}
	return step
}

// planScaleDown drains the nodes of old groups and those beyond a pool's size, and deletes them.
func (pl GroupPlanner) planScaleDown(in steps.Input, p *plan.Plan, rollouts []rollout) {
	var nodes []*corev1.Node
	surplus := map[string][]inventory.Instance{}
	for _, r := range rollouts {
		for _, g := range r.old {
			nodes = append(nodes, r.nodesOf(g)...)
		}
		if r.target.Desired < r.group.Sizes.Desired {
			surplus[r.Name] = r.surplus()
			nodes = append(nodes, pl.inv.NodesOn(surplus[r.Name])...)
		}
	}
	maintenance.PlanDrain(in, p, nodes)
	addInParallel(p, rollouts, func(r rollout) *plan.Step {
		leaving, shrinks := surplus[r.Name]
		if !shrinks {
			return nil
		}
		step := r.sizeStep(shrinkStep, plan.Deletes)
		for _, i := range leaving {
			step.AddDeletion(strings.TrimSpace("Instance " + i.ID + " " + i.Node))
		}
		step.Tracking = plan.WhileRunning
		step.Access = deletesNodes
		step.Does = []impact.Operation{impact.RemoveNodes(pl.inv.NodesOn(leaving))}
		step.Action = pl.aws.Bind(func(ctx context.Context, run resource.Run) error {
			return r.shrink(ctx, run, leaving)
		})
		return step
	})
	for _, r := range rollouts {
		for _, g := range r.old {
			step := pl.DeleteGroupStep(p, g, "")
			step.Does = append(step.Does, EmptyPoolImpact(pl.inv, g, r.Pool.Pool, &r.Pool.Pool)...)
			p.Then(step)
		}
		pl.RemoveTemplates(p, r.Name, r.group.Name)
	}
}

// surplus picks the instances to terminate: first those that run no pods, then the newest in the fullest zone.
// Auto Scaling would otherwise rebalance the zones by terminating instances without a drain.
func (r rollout) surplus() (leaving []inventory.Instance) {
	staying := r.inv.InstancesWhere(func(i inventory.Instance) bool {
		return i.Group == r.group.AutoScalingGroup && !i.Terminating && !slices.Contains(r.group.Terminating, i.ID)
	})
	zone := func(i inventory.Instance) string {
		return lists.First(r.inv.Subnets, func(s inventory.Subnet) bool { return s.ID == i.Subnet }).Zone
	}
	for len(staying) > r.target.Desired {
		inZone := map[string]int{}
		for _, i := range staying {
			inZone[zone(i)]++
		}
		rank := func(i inventory.Instance) int {
			if node := r.inv.Snapshot.Node(i.Node); node == nil || node.Spec.Unschedulable || snapshot.NotReady(node) != "" {
				return len(staying) + 1
			}
			return inZone[zone(i)]
		}
		slices.SortFunc(staying, func(a, b inventory.Instance) int {
			return cmp.Or(cmp.Compare(rank(b), rank(a)), b.Launched.Compare(a.Launched), cmp.Compare(a.ID, b.ID))
		})
		leaving = append(leaving, staying[0])
		staying = staying[1:]
	}
	return leaving
}

// grows reports whether the pool's desired size rises, or the maximum size of an autoscaled pool.
func (r rollout) grows() bool {
	var had inventory.Sizes
	for _, g := range r.old {
		had.Desired += g.Sizes.Desired
		had.Max += g.Sizes.Max
	}
	if !r.isNew {
		had.Desired = max(had.Desired, r.group.Sizes.Desired)
		had.Max = max(had.Max, r.group.Sizes.Max)
	}
	if len(r.nodes) == 0 {
		had.Desired = 0
	}
	return r.isNew && len(r.old) == 0 || r.target.Desired > had.Desired || r.autoscaled && r.target.Max > had.Max
}

// planOptions changes the options of a group that is kept. A new group is created with them.
func (r rollout) planOptions(p *plan.Plan) {
	g := r.group
	desired := r.desiredOptions(g.Options)
	before, after := g.Options.String(), desired.String()
	p.Satisfied(configureStep.ID(r.Name))
	if r.isNew || r.IsManual() || before == after && slices.Equal(desired.Configured, g.Options.Configured) {
		return
	}
	step := &plan.Step{
		ID: configureStep.ID(r.Name), Housekeeping: true, Description: "Change the settings of " + g.String(), Reason: "No node is replaced.",
	}
	if before != after {
		step.Changes = []plan.Change{{Object: g.Title(), Before: before, After: after}}
	}
	if !g.Managed && !slices.Contains(g.Options.Suspended, resource.ZoneRebalancing) {
		step.Reason = "To balance its zones, Auto Scaling would terminate instances without draining them. " + step.Reason
	}
	r.aws.Then(p, plan.Changes, step, func(ctx context.Context, run resource.Run) error {
		return r.liveGroup().SetOptions(ctx, run, desired)
	})
}

// nodesToVerify picks, when the probes run, the nodes that are kept and have free IP addresses for them.
func nodesToVerify(inv *inventory.Inventory, rollouts []rollout) func(context.Context, *plan.Run) ([]string, error) {
	const probes = 2
	return func(ctx context.Context, run *plan.Run) ([]string, error) {
		nodes, err := listNodes(ctx, run.Client, config.PoolLabel)
		var names, skipped []string
		for _, node := range nodes {
			stays := slices.ContainsFunc(rollouts, func(r rollout) bool {
				return node.Labels[config.PoolLabel] == r.Name && (r.external || node.Labels[config.GroupLabel] == r.group.Name)
			})
			used := slices.DeleteFunc(inv.Snapshot.PodsOn(node.Name), func(pod snapshot.Pod) bool { return pod.Own })
			full := len(used) > 0 && int(snapshot.PodCapacity(&node))-len(used) < probes
			if stays && (snapshot.NotReady(&node) != "" || node.Spec.Unschedulable || full) {
				skipped = append(skipped, node.Name)
			} else if stays {
				names = append(names, node.Name)
			}
		}
		if len(skipped) > 0 {
			run.Note("These nodes were not verified, because they are full, cordoned or not Ready: " + words.List(skipped) + ".")
		}
		return names, err
	}
}
