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

// tagging is the tags that one of a pool's resources lacks.
// Where write tags several things, the one that was read comes last, so that the next run finishes one that was cut off.
type tagging struct {
	object  string
	lacking inventory.Tags
	write   tagWriter
}

type tagWriter func(context.Context, *awsapi.Client, inventory.Tags) error

// planTags gives the file's tags to what a pool has already. It removes none, since others tag these resources too.
func (pl GroupPlanner) planTags(p *plan.Plan, r rollout) {
	work := identityTagging(r.Pool)
	if !r.isNew && !r.IsManual() {
		work = append(work, groupTagging(r)...)
	}
	work = slices.DeleteFunc(work, func(t tagging) bool { return len(t.lacking) == 0 })
	step := &plan.Step{ID: tagsStep.ID(r.Name), Housekeeping: true, Description: "Tag the resources of pool " + r.Name, Reason: "No node is replaced."}
	p.Satisfied(step.ID)
	if len(work) == 0 {
		return
	}
	for _, t := range work {
		step.Changes = append(step.Changes, plan.Change{Object: t.object, After: t.lacking.String()})
	}
	pl.aws.Then(p, plan.Changes, step, func(ctx context.Context, _ *plan.Run, api *awsapi.Client) error {
		for _, t := range work {
			if err := t.write(ctx, api, t.lacking); err != nil {
				return err
			}
		}
		return nil
	})
}

func identityTagging(np Pool) (work []tagging) {
	wanted, ours := np.tags.UserTags(), inventory.OwnedBy(np.Name)
	if sg := np.inv.OwnSecurityGroup(np.Name); sg != nil {
		lacking := wanted.MissingFrom(sg.Tags)
		// A security group keeps its own name.
		delete(lacking, "Name")
		work = append(work, tagging{"Security group " + np.resourceName, lacking, func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			return resource.TagInEC2(ctx, api, sg.ID, t)
		}})
	}
	if found := np.inv.Roles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagging{"IAM role " + np.resourceName, wanted.MissingFrom(found.Tags), func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			return resource.TagRole(ctx, api, np.resourceName, t)
		}})
	}
	if found := np.inv.Profiles[np.resourceName]; found != nil && found.Ownership == ours {
		work = append(work, tagging{"Instance profile " + np.resourceName, wanted.MissingFrom(found.Tags), func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			return resource.TagProfile(ctx, api, np.resourceName, t)
		}})
	}
	if found := np.inv.AccessEntries[np.roleName()]; found != nil && found.Ownership == ours {
		work = append(work, tagging{"Access entry " + found.Principal, wanted.MissingFrom(found.Tags), func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
			return resource.TagInEKS(ctx, api, found.ARN, t)
		}})
	}
	return work
}

// groupTagging leaves the launch template's data alone, since EKS replaces the nodes for a new version.
// Later instances get the tags from the Auto Scaling group instead.
func groupTagging(r rollout) (work []tagging) {
	g, wanted := r.group, r.tags.UserTags()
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
		work = append(work, tagging{g.Title(), wanted.MissingFrom(g.Tags), write})
		// EKS sets these two on the Auto Scaling group and its instances.
		delete(wanted, inventory.AutoscalerTag+"enabled")
		delete(wanted, inventory.AutoscalerTag+r.inv.Cluster.Name)
	}
	if g.AutoScalingGroup == "" {
		return work
	}
	passOn := withTemplate(func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
		return resource.TagScalingGroup(ctx, api, g.AutoScalingGroup, t, true)
	})
	work = append(work, tagging{"Auto Scaling group " + g.AutoScalingGroup, wanted.MissingFrom(inventory.Tags{}.With(g.LaunchTags).With(g.PropagatedTags)), passOn})

	lacking := inventory.Tags{}
	untagged := slices.DeleteFunc(r.inv.InstancesOf(g), func(i inventory.Instance) bool { return i.Terminating || len(wanted.MissingFrom(i.Tags)) == 0 })
	for _, i := range untagged {
		lacking = lacking.With(wanted.MissingFrom(i.Tags))
	}
	return append(work, tagging{"Instances of " + g.Name + " and their root volumes", lacking, func(ctx context.Context, api *awsapi.Client, t inventory.Tags) error {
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
