package resource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/wait"
)

// LiveGroup is a managed node group or an Auto Scaling group that exists.
type LiveGroup struct {
	inventory.Group
	Cluster inventory.Cluster
}

// Describe reads the group again. It returns nil if the group no longer exists.
func (g LiveGroup) Describe(ctx context.Context, run Run) (*inventory.Group, error) {
	if g.Managed {
		return inventory.DescribeManaged(ctx, run.AWS, g.Cluster, g.Name)
	}
	return inventory.DescribeSelfManaged(ctx, run.AWS, g.Cluster, g.Name)
}

// FailedLaunch returns an Auto Scaling group's latest activity if it failed.
// For a managed node group, EKS reports failures as health issues.
func (g LiveGroup) FailedLaunch(ctx context.Context, run Run) (scalingtypes.Activity, error) {
	if g.Managed {
		return scalingtypes.Activity{}, nil
	}
	input := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &g.Name, MaxRecords: new(int32(1))}
	out, err := run.AWS.Scaling.DescribeScalingActivities(ctx, input)
	if err == nil && len(out.Activities) > 0 && out.Activities[0].StatusCode == scalingtypes.ScalingActivityStatusCodeFailed {
		return out.Activities[0], nil
	}
	return scalingtypes.Activity{}, awsapi.IgnoreMissing(err)
}

// Resize reads the group's current sizes, and sets those that the function returns for them.
func (g LiveGroup) Resize(ctx context.Context, run Run, to func(now inventory.Sizes) inventory.Sizes) error {
	live, err := g.Describe(ctx, run)
	if err != nil {
		return err
	}
	if live == nil {
		return fmt.Errorf("%s no longer exists; run the command again to make a new plan", g)
	}
	size := ScalingConfig(to(live.Sizes))
	if g.Managed {
		return g.updateManaged(ctx, run, ekssdk.UpdateNodegroupConfigInput{ScalingConfig: size})
	}
	if int(*size.DesiredSize) == live.Sizes.Desired {
		size.DesiredSize = nil
	}
	_, err = retryWhileBusy(ctx, run, g.String(), run.AWS.Scaling.UpdateAutoScalingGroup, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, MinSize: size.MinSize, DesiredCapacity: size.DesiredSize, MaxSize: size.MaxSize,
	})
	return err
}

// updateManaged changes a node group, and waits until EKS has done so.
func (g LiveGroup) updateManaged(ctx context.Context, run Run, input ekssdk.UpdateNodegroupConfigInput) error {
	input.ClusterName = &g.Cluster.Name
	input.NodegroupName = &g.Name
	started, err := retryWhileBusy(ctx, run, g.String(), run.AWS.EKS.UpdateNodegroupConfig, &input)
	if err != nil {
		return err
	}
	return awaitUpdate(ctx, run, g.Cluster, g.String(), &ekssdk.DescribeUpdateInput{NodegroupName: &g.Name, UpdateId: started.Update.Id})
}

// ZoneRebalancing is the Auto Scaling process that terminates instances without a drain, to balance the zones.
// EKS drains those of a managed node group.
const ZoneRebalancing = "AZRebalance"

// SetOptions changes the group's options in place.
func (g LiveGroup) SetOptions(ctx context.Context, run Run, desired inventory.GroupOptions) error {
	if g.Managed && desired.MaxUnavailable > g.Sizes.Max {
		// The maximum size must be raised to the limit first. A later step sets it to the configured value.
		if err := g.Resize(ctx, run, func(now inventory.Sizes) inventory.Sizes {
			now.Max = max(now.Max, desired.MaxUnavailable)
			return now
		}); err != nil {
			return err
		}
	}
	if g.Managed {
		return g.updateManaged(ctx, run, ekssdk.UpdateNodegroupConfigInput{UpdateConfig: updateConfig(desired)})
	}
	if desired.CapacityRebalance != g.Options.CapacityRebalance {
		input := &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &g.Name, CapacityRebalance: &desired.CapacityRebalance}
		if _, err := retryWhileBusy(ctx, run, g.String(), run.AWS.Scaling.UpdateAutoScalingGroup, input); err != nil {
			return err
		}
	}
	return g.Suspend(ctx, run, g.Options, desired)
}

// Suspend resumes processes, writes the tag, and then suspends processes.
// In that order, the tag lists every process that dormer suspended even if the run is interrupted.
// Empty lists are not sent, because Auto Scaling takes them to mean all processes.
func (g LiveGroup) Suspend(ctx context.Context, run Run, current, desired inventory.GroupOptions) (err error) {
	if resumed := lists.Without(current.Suspended, desired.Suspended...); len(resumed) > 0 {
		input := &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: resumed}
		_, err = retryUntilVisible(ctx, run, run.AWS.Scaling.ResumeProcesses, input)
	}
	if err == nil && !slices.Equal(current.Configured, desired.Configured) {
		err = TagScalingGroup(ctx, run, g.Name, inventory.Tags{inventory.SuspendedTag: strings.Join(desired.Configured, " ")}, false)
	}
	more := lists.Without(desired.Suspended, current.Suspended...)
	if err != nil || len(more) == 0 {
		return err
	}
	input := &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: more}
	_, err = retryUntilVisible(ctx, run, run.AWS.Scaling.SuspendProcesses, input)
	// An older IAM policy does not allow this call. A default of dormer's must not stop its user from scaling or replacing the group.
	if awsapi.IsDenied(err) && slices.Equal(more, []string{ZoneRebalancing}) {
		run.Note(fmt.Sprintf("%s is not suspended in %s, so Auto Scaling may terminate its instances without draining them. %s.",
			ZoneRebalancing, g.Name, awsapi.Explain(err)))
		return nil
	}
	return err
}

// Delete deletes the group with its instances, and waits until it is gone.
func (g LiveGroup) Delete(ctx context.Context, run Run) (err error) {
	switch {
	case g.IsDeleting():
	case g.Managed:
		input := &ekssdk.DeleteNodegroupInput{ClusterName: &g.Cluster.Name, NodegroupName: &g.Name}
		err = ensureDeleted(ctx, run, g.String(), run.AWS.EKS.DeleteNodegroup, input)
	default:
		input := &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &g.Name, ForceDelete: new(true)}
		err = ensureDeleted(ctx, run, g.String(), run.AWS.Scaling.DeleteAutoScalingGroup, input)
	}
	if err != nil {
		return err
	}
	return SlowWaiter(run).Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := g.Describe(ctx, run)
		if live == nil {
			return wait.Done, err
		}
		if live.Status == "DELETE_FAILED" {
			return wait.Done, fmt.Errorf("EKS could not delete %s: %v. Fix that, and run the command again", g, live.Issues)
		}
		return wait.For(g.String() + " to be deleted"), err
	})
}

// TerminateInstance terminates an instance of an Auto Scaling group, which replaces it unless decrement is set.
func TerminateInstance(ctx context.Context, run Run, i inventory.Instance, decrement bool) error {
	input := &autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &i.ID, ShouldDecrementDesiredCapacity: &decrement}
	return ensureDeleted(ctx, run, i.Group, run.AWS.Scaling.TerminateInstanceInAutoScalingGroup, input)
}
