package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// The steps of a pool's group, each followed by the pool's name.
const (
	groupStep  = "group/"
	scaleStep  = "scale/"
	shrinkStep = "shrink/"
	tuneStep   = "configure/"
	tagsStep   = "tags/"
)

// currentGroup finds the group that is as the file says, if any, and lists the pool's others.
// A stock image stays until it goes private, unless the file asks for the latest.
func (k *Cluster) currentGroup(one pool) (current *group, others []group) {
	others = k.groupsOf(one.Name)
	for i, g := range slices.Backward(others) {
		_, visible := k.Images[g.release]
		if k.fits(g, one) && !g.isLost() && (g.release == one.image || one.image == "" || visible && one.EKS.AMI != config.LatestAMI) {
			return &g, slices.Delete(others, i, i+1)
		}
	}
	return nil, others
}

// course is how a pool gets from its groups to the one that the file asks for.
// A change to what nodes are made of never touches a running group: a new one is proved beside it.
type course struct {
	pool
	// group is the one that stays, or the one to make if isNew.
	group  group
	isNew  bool
	old    []group
	target sizes
	// floor is the least count that is set for an autoscaler's group.
	floor int
	nodes []*corev1.Node
	// kept is set where another tool runs the group, so that its nodes are only proved.
	kept bool
}

func (k *Cluster) courseOf(b steps.Input, one pool) course {
	current, old := k.currentGroup(one)
	c := course{pool: one, group: *cmp.Or(current, new(k.newGroup(one))), isNew: current == nil, old: old, nodes: k.nodesIn(one.Name)}
	if one.isManual() {
		return course{pool: one, old: k.groupsOf(one.Name), nodes: c.nodes}
	}
	c.target.Wanted, c.target.Least, c.target.Most = one.EKS.Sizes()
	if one.keepsCount() {
		for _, g := range old {
			c.floor += g.Sizes.Wanted
		}
		if len(old) == 0 && (c.isNew || b.Ledger.IsUnfinished(groupStep+one.Name) || b.Ledger.IsUnfinished(scaleStep+one.Name)) {
			c.floor = c.target.Wanted
		}
		c.target = c.target.around(max(c.floor, c.group.Sizes.Wanted))
	}
	if c.isNew && one.isLinux() {
		c.group.Sizes = c.target
	} else if c.isNew {
		c.group.Sizes = sizes{min(c.target.Least, 1), min(c.target.Wanted, 1), c.target.Most}
	}
	return c
}

func (c course) replacesNodes() bool {
	return slices.ContainsFunc(c.old, func(g group) bool { return len(nodesOf(c.nodes, g.Name)) > 0 })
}

// around aims at the count, as far as the bounds allow.
func (s sizes) around(count int) sizes {
	s.Wanted = min(max(count, s.Least), s.Most)
	return s
}

// shown leaves out an autoscaler's count, which may move at any time and is no part of a plan.
func (c course) shown(s sizes) string {
	if c.keepsCount() {
		return fmt.Sprintf("minSize: %d\nmaxSize: %d\n", s.Least, s.Most)
	}
	return fmt.Sprintf("minSize: %d\nsize: %d\nmaxSize: %d\n", s.Least, s.Wanted, s.Most)
}

// planGroups launches one node of each new group, proves them, launches the rest, proves all, and then takes out what is left over.
func (k *Cluster) planGroups(b steps.Input, p *plan.Plan, pools, kept []pool) {
	var courses []course
	for _, one := range pools {
		c := k.courseOf(b, one)
		k.noteCourse(p, c)
		k.refuseLinuxItem(p, c)
		// A group that failed cannot be mended, and holds the name.
		if i := slices.IndexFunc(c.old, func(g group) bool { return g.Name == c.group.Name }); i >= 0 {
			p.Then(k.deleteGroupStep(p, c.old[i], "It has failed, and is made anew."))
			c.old = slices.Delete(c.old, i, i+1)
		}
		p.Satisfied(groupStep+one.Name, scaleStep+one.Name, shrinkStep+one.Name)
		k.planTags(p, c)
		k.planTuning(p, c)
		courses = append(courses, c)
	}
	launched := sideBySide(p, courses, func(c course) *plan.Step { return k.launchStep(b, c) })
	proved := slices.DeleteFunc(slices.Clone(courses), course.isLinux)
	for _, one := range kept {
		if !one.isLinux() {
			proved = append(proved, course{pool: one, kept: true, nodes: k.nodesIn(one.Name)})
		}
	}
	grows := slices.ContainsFunc(proved, func(c course) bool { return c.group.Sizes.Wanted > 0 && c.target.Wanted > c.group.Sizes.Wanted })
	b.VerifyFirst(p, grows, launched, k.provable(proved))
	sideBySide(p, courses, func(c course) *plan.Step { return k.scaleStep(b, c) })
	b.VerifyAll(p, slices.ContainsFunc(proved, func(c course) bool { return c.target.Wanted > 0 || (c.isManual() || c.kept) && len(c.nodes) > 0 }), k.provable(proved))
	k.planLeftovers(b, p, courses)
}

// sideBySide adds a step for each course that has one, and reports whether any had.
func sideBySide(p *plan.Plan, courses []course, stepFor func(course) *plan.Step) (added bool) {
	before := p.Leaves()
	for _, c := range courses {
		if step := stepFor(c); step != nil {
			step.Needs, added = before, true
			p.Add(step)
		}
	}
	return added
}

func (k *Cluster) noteCourse(p *plan.Plan, c course) {
	if c.isManual() && len(c.nodes) == 0 {
		p.Note(fmt.Sprintf("Pool %s is manual. `dormer export user-data --pool %[1]s` prints what an instance needs. %s", c.Name, k.density(c.pool)))
	}
	for _, problem := range c.group.Issues {
		p.Note(fmt.Sprintf("EKS says of %s: %s", c.group, problem))
	}
	cordoned := snapshot.Names(slices.DeleteFunc(nodesOf(c.nodes, c.group.Name), func(node *corev1.Node) bool { return !node.Spec.Unschedulable }))
	if uncordon := "kubectl uncordon " + strings.Join(cordoned, " "); len(cordoned) > 0 && c.replacesNodes() {
		p.Block(fmt.Sprintf("Pool %s: the pods of its other group would have nowhere to go, with %s cordoned.", c.Name, words.List(cordoned)), uncordon)
	} else if len(cordoned) > 0 && c.target.Wanted >= c.group.Sizes.Wanted {
		p.Note(fmt.Sprintf("Cordoned in pool %s: %s. To use them: %s", c.Name, words.List(cordoned), uncordon))
	}
	for _, note := range k.advice(c) {
		p.Note(note)
	}
	// A node takes its own address and three for pods to come.
	const perNode = 4
	free, more := 0, c.target.Wanted
	for _, s := range c.subnets {
		free += s.Free
	}
	if !c.isNew {
		more -= c.group.Sizes.Wanted
	}
	if free < more*perNode {
		p.Block(fmt.Sprintf("Pool %s: its subnets have %d free addresses, which is too few for %s.", c.Name, free, words.Count(more, "more node")), "Name subnets with room under eks.subnets.")
	}
}

func (k *Cluster) launchStep(b steps.Input, c course) *plan.Step {
	if c.isManual() || !c.isNew && !b.Ledger.IsUnfinished(groupStep+c.Name) && c.group.Status != "CREATING" {
		return nil
	}
	step := &plan.Step{
		ID: groupStep + c.Name, Description: "Wait for the first node of " + c.group.String(), Reason: "An earlier run was cut off.",
		Impact: plan.Impact{Effect: plan.Adds}, Does: k.joining(c, c.group.Sizes.Wanted), Tracking: plan.WhileRunning,
		Action: inAWS(func(ctx context.Context, run *plan.Run) error { return k.launch(ctx, run, c) }),
	}
	if c.isNew {
		step.Description, step.Reason = fmt.Sprintf("Create %s with %s", c.group, words.Count(c.group.Sizes.Wanted, "node")), k.density(c.pool)
		step.Changes = []plan.Change{{Object: c.group.title(), After: k.describeGroup(c)}, {Object: "Launch template " + c.group.Name, After: k.describeTemplate(c)}}
	}
	if c.isNew && len(c.old) > 0 {
		old := c.old[len(c.old)-1]
		difference := cmp.Or(k.misfit(old, c.pool), otherSettings)
		step.Reason += " It replaces " + old.Name + ", " + difference + ", and which runs until this one is proved."
	}
	if k.writesRoles() && !c.isLinux() {
		step.Access = editsRoles
	}
	return step
}

func (k *Cluster) scaleStep(b steps.Input, c course) *plan.Step {
	// Before old nodes go, those of an earlier run are waited for and proved again.
	owed := b.Ledger.IsUnfinished(scaleStep+c.Name) || b.Ledger.IsUnfinished(shrinkStep+c.Name) || !c.isNew && c.replacesNodes()
	if c.isManual() || c.target.Wanted < c.group.Sizes.Wanted || c.target == c.group.Sizes && !owed {
		return nil
	}
	step := c.sizeStep(scaleStep, plan.Adds)
	if c.target.Wanted > len(nodesOf(c.nodes, c.group.Name)) {
		step.Does = k.joining(c, c.target.Wanted)
	}
	step.Tracking, step.Action = plan.UntilDone, inAWS(func(ctx context.Context, run *plan.Run) error {
		return cmp.Or(k.scale(ctx, run, c), run.Ledger.Finish(ctx, shrinkStep+c.Name))
	})
	return step
}

func (c course) sizeStep(prefix string, effect plan.Effect) *plan.Step {
	step := &plan.Step{ID: prefix + c.Name, Description: fmt.Sprintf("Bring pool %s to %s", c.Name, words.Count(c.target.Wanted, "node")), Impact: plan.Impact{Effect: effect}}
	if before, after := c.shown(c.group.Sizes), c.shown(c.target); before != after {
		step.Changes = []plan.Change{{Object: c.group.title(), Before: before, After: after}}
	}
	if c.autoscaled {
		step.Reason = "Within its bounds, the autoscaler's count stays."
	} else if c.keepsCount() {
		step.Reason = "The file gives no size, so a count within the bounds stays."
	}
	return step
}

// planLeftovers drains the nodes of old groups and those beyond a pool's size, and deletes them.
func (k *Cluster) planLeftovers(b steps.Input, p *plan.Plan, courses []course) {
	var nodes []*corev1.Node
	surplus := map[string][]instance{}
	for _, c := range courses {
		for _, g := range c.old {
			nodes = append(nodes, nodesOf(c.nodes, g.Name)...)
		}
		if c.target.Wanted < c.group.Sizes.Wanted {
			surplus[c.Name] = k.surplus(c)
			nodes = append(nodes, k.nodesOn(surplus[c.Name])...)
		}
	}
	maintenance.PlanDrain(b, p, nodes)
	sideBySide(p, courses, func(c course) *plan.Step {
		leaving, shrinks := surplus[c.Name]
		if !shrinks {
			return nil
		}
		step := c.sizeStep(shrinkStep, plan.Deletes)
		for _, i := range leaving {
			step.Changes = append(step.Changes, plan.Change{Object: strings.TrimSpace("Instance " + i.ID + " " + i.Node)})
		}
		step.Tracking, step.Access, step.Does = plan.WhileRunning, deletesNodes, []impact.Operation{impact.RemoveNodes(k.nodesOn(leaving))}
		step.Action = inAWS(func(ctx context.Context, run *plan.Run) error { return k.shrink(ctx, run, c, leaving) })
		return step
	})
	for _, c := range courses {
		for _, g := range c.old {
			step := k.deleteGroupStep(p, g, "")
			step.Does = append(step.Does, k.ifEmpty(g, c.Pool, &c.Pool)...)
			p.Then(step)
		}
		k.removeTemplates(p, c.Name, c.group.Name)
	}
}

func (k *Cluster) nodesOn(instances []instance) (nodes []*corev1.Node) {
	for _, i := range instances {
		if node := k.seen.Node(i.Node); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// surplus picks the instances to lose: first those that do no work, then the newest of the fullest zone,
// since Auto Scaling evens out zones by ending instances that no one has drained.
func (k *Cluster) surplus(c course) (leaving []instance) {
	staying := k.instances(func(i instance) bool {
		return i.Group == c.group.Scaling && !i.ending && !slices.Contains(c.group.leaving, i.ID)
	})
	zone := func(i instance) string {
		return cmp.Or(first(k.Subnets, func(s subnet) bool { return s.ID == i.Subnet }), &subnet{}).Zone
	}
	for len(staying) > c.target.Wanted {
		inZone := map[string]int{}
		for _, i := range staying {
			inZone[zone(i)]++
		}
		rank := func(i instance) int {
			if node := k.seen.Node(i.Node); node == nil || node.Spec.Unschedulable || snapshot.NotReady(node) != "" {
				return len(staying) + 1
			}
			return inZone[zone(i)]
		}
		slices.SortFunc(staying, func(a, b instance) int {
			return cmp.Or(cmp.Compare(rank(b), rank(a)), b.Launched.Compare(a.Launched), cmp.Compare(a.ID, b.ID))
		})
		leaving, staying = append(leaving, staying[0]), staying[1:]
	}
	return leaving
}
