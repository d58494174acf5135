package pool

import (
	"context"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
)

// tagUpdate is the tags that one of a pool's resources lacks.
// If it has several targets, the one that was read comes last, so that the next run finishes an interrupted update.
type tagUpdate struct {
	object  string
	missing inventory.Tags
	targets []tagTarget
}

// tagTarget is a resource, with the call that tags its kind.
type tagTarget struct {
	id    string
	write func(ctx context.Context, run resource.Run, id string, tags inventory.Tags) error
}

// planTags adds the configuration's tags to a pool's existing resources. It removes no tag, because other tools tag them too.
func (r rollout) planTags(p *plan.Plan) {
	work := identityTagUpdates(r.Pool)
	if !r.isNew && !r.IsManual() {
		work = append(work, groupTagUpdates(r)...)
	}
	work = slices.DeleteFunc(work, func(t tagUpdate) bool { return len(t.missing) == 0 })
	step := &plan.Step{
		ID: tagsStep.ID(r.Name), Housekeeping: true, Description: "Tag the resources of pool " + r.Name, Reason: "No node is replaced.",
	}
	p.Satisfied(step.ID)
	if len(work) == 0 {
		return
	}
	for _, t := range work {
		step.Changes = append(step.Changes, plan.Change{Object: t.object, After: t.missing.String()})
	}
	r.aws.Then(p, plan.Changes, step, func(ctx context.Context, run resource.Run) error {
		for _, t := range work {
			for _, target := range t.targets {
				if err := target.write(ctx, run, target.id, t.missing); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func identityTagUpdates(np Pool) (work []tagUpdate) {
	desired := np.tags.UserTags()
	ours := inventory.OwnedBy(np.Name)
	if sg := np.inv.OwnSecurityGroup(np.Name); sg != nil {
		missing := desired.MissingFrom(sg.Tags)
		// A security group keeps its own name.
		delete(missing, "Name")
		work = append(work, tagUpdate{"Security group " + np.resourceName, missing, []tagTarget{{sg.ID, resource.TagInEC2}}})
	}
	if found := np.inv.Roles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"IAM role " + np.resourceName, desired.MissingFrom(found.Tags),
			[]tagTarget{{np.resourceName, resource.TagRole}}})
	}
	if found := np.inv.Profiles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"Instance profile " + np.resourceName, desired.MissingFrom(found.Tags),
			[]tagTarget{{np.resourceName, resource.TagProfile}}})
	}
	if found := np.inv.AccessEntries[np.roleName()]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"Access entry " + found.Principal, desired.MissingFrom(found.Tags),
			[]tagTarget{{found.ARN, resource.TagInEKS}}})
	}
	return work
}

// groupTagUpdates does not change the launch template's data, because EKS replaces the nodes for a new version.
// New instances get the tags from the Auto Scaling group instead.
func groupTagUpdates(r rollout) (work []tagUpdate) {
	g, desired := r.group, r.tags.UserTags()
	template := tagTarget{g.Template.ID, resource.TagInEC2}
	if g.Managed {
		work = append(work, tagUpdate{g.Title(), desired.MissingFrom(g.Tags), []tagTarget{template, {g.ARN, resource.TagInEKS}}})
		// EKS sets these two on the Auto Scaling group and its instances.
		delete(desired, inventory.AutoscalerTag+"enabled")
		delete(desired, inventory.AutoscalerTag+r.inv.Cluster.Name)
	}
	if g.AutoScalingGroup == "" {
		return work
	}
	propagate := func(ctx context.Context, run resource.Run, name string, t inventory.Tags) error {
		return resource.TagScalingGroup(ctx, run, name, t, true)
	}
	onNewInstances := inventory.Tags{}.With(g.LaunchTags).With(g.PropagatedTags)
	work = append(work, tagUpdate{"Auto Scaling group " + g.AutoScalingGroup, desired.MissingFrom(onNewInstances),
		[]tagTarget{template, {g.AutoScalingGroup, propagate}}})

	instances := tagUpdate{object: "Instances of " + g.Name + " and their root volumes", missing: inventory.Tags{}}
	for _, i := range r.inv.InstancesOf(g) {
		missing := desired.MissingFrom(i.Tags)
		if i.Terminating || len(missing) == 0 {
			continue
		}
		maps.Copy(instances.missing, missing)
		for id := range strings.FieldsSeq(i.RootVolume + " " + i.ID) {
			instances.targets = append(instances.targets, tagTarget{id, resource.TagInEC2})
		}
	}
	return append(work, instances)
}
