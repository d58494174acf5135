package pool

import (
	"context"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
)

// tagUpdate is the tags that one of a pool's resources lacks.
// If write tags several resources, the one that was read comes last, so that the next run finishes an interrupted write.
type tagUpdate struct {
	object  string
	missing inventory.Tags
	write   tagWriter
}

type tagWriter func(context.Context, *awsapi.Client, inventory.Tags) error

// planTags adds the configuration's tags to a pool's existing resources. It removes no tag, because other tools tag them too.
func (pl GroupPlanner) planTags(p *plan.Plan, r rollout) {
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
	pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, _ *plan.Run, api *awsapi.Client) error {
		for _, t := range work {
			if err := t.write(ctx, api, t.missing); err != nil {
				return err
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
		work = append(work, tagUpdate{"Security group " + np.resourceName, missing,
			func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
				return resource.TagInEC2(ctx, api, sg.ID, t)
			}})
	}
	if found := np.inv.Roles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"IAM role " + np.resourceName, desired.MissingFrom(found.Tags),
			func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
				return resource.TagRole(ctx, api, np.resourceName, t)
			}})
	}
	if found := np.inv.Profiles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"Instance profile " + np.resourceName, desired.MissingFrom(found.Tags),
			func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
				return resource.TagProfile(ctx, api, np.resourceName, t)
			}})
	}
	if found := np.inv.AccessEntries[np.roleName()]; found != nil && found.Ownership == ours {
		work = append(work, tagUpdate{"Access entry " + found.Principal, desired.MissingFrom(found.Tags),
			func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
				return resource.TagInEKS(ctx, api, found.ARN, t)
			}})
	}
	return work
}

// groupTagUpdates does not change the launch template's data, because EKS replaces the nodes for a new version.
// New instances get the tags from the Auto Scaling group instead.
func groupTagUpdates(r rollout) (work []tagUpdate) {
	g, desired := r.group, r.tags.UserTags()
	withTemplate := func(write tagWriter) tagWriter {
		return func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			if err := resource.TagInEC2(ctx, api, g.Template.ID, t); err != nil {
				return err
			}
			return write(ctx, api, t)
		}
	}
	if g.Managed {
		write := withTemplate(func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			return resource.TagInEKS(ctx, api, g.ARN, t)
		})
		work = append(work, tagUpdate{g.Title(), desired.MissingFrom(g.Tags), write})
		// EKS sets these two on the Auto Scaling group and its instances.
		delete(desired, inventory.AutoscalerTag+"enabled")
		delete(desired, inventory.AutoscalerTag+r.inv.Cluster.Name)
	}
	if g.AutoScalingGroup == "" {
		return work
	}
	propagate := withTemplate(func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
		return resource.TagScalingGroup(ctx, api, g.AutoScalingGroup, t, true)
	})
	onNewInstances := inventory.Tags{}.With(g.LaunchTags).With(g.PropagatedTags)
	work = append(work, tagUpdate{"Auto Scaling group " + g.AutoScalingGroup, desired.MissingFrom(onNewInstances), propagate})

	missing := inventory.Tags{}
	untagged := slices.DeleteFunc(r.inv.InstancesOf(g), func(i inventory.Instance) bool {
		return i.Terminating || len(desired.MissingFrom(i.Tags)) == 0
	})
	for _, i := range untagged {
		missing = missing.With(desired.MissingFrom(i.Tags))
	}
	return append(work, tagUpdate{"Instances of " + g.Name + " and their root volumes",
		missing, func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			for _, i := range untagged {
				for id := range strings.FieldsSeq(i.RootVolume + " " + i.ID) {
					if err := resource.TagInEC2(ctx, api, id, t); err != nil {
						return err
					}
				}
			}
			return nil
		}})
}
