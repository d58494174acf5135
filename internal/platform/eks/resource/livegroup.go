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
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/wait"
)

// LiveGroup is a managed node group or an Auto Scaling group that exists.
type LiveGroup struct {
	inventory.Group
	cluster inventory.Cluster
}

// ExistingGroup gives access to a group of the cluster.
func ExistingGroup(c inventory.Cluster, g inventory.Group) LiveGroup { return LiveGroup{g, c} }

func (g LiveGroup) Describe(ctx context.Context, api *awsapi.Client) (*inventory.Group, error) {
	if g.Managed {
		return inventory.DescribeManaged(ctx, api, g.cluster, g.Name)
	}
	return inventory.DescribeSelfManaged(ctx, api, g.cluster, g.Name)
}

// FailedLaunch is an Auto Scaling group's latest activity, if that failed. EKS watches a managed group's.
func (g LiveGroup) FailedLaunch(ctx context.Context, api *awsapi.Client) (scalingtypes.Activity, error) {
	if g.Managed {
		return scalingtypes.Activity{}, nil
	}
	out, err := api.Scaling.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &g.Name, MaxRecords: new(int32(1))})
	if err == nil && len(out.Activities) > 0 && out.Activities[0].StatusCode == scalingtypes.ScalingActivityStatusCodeFailed {
		return out.Activities[0], nil
	} else if awsapi.IsMissing(err) {
		err = nil
	}
	return scalingtypes.Activity{}, err
}

// Resize sets a group's sizes, given those that it has at that moment.
func (g LiveGroup) Resize(ctx context.Context, run *plan.Run, api *awsapi.Client, to func(now inventory.Sizes) inventory.Sizes) error {
	live, err := g.Describe(ctx, api)
	if err != nil {
		return err
	} else if live == nil {
		return fmt.Errorf("%s no longer exists", g)
	}
	size := ScalingConfig(to(live.Sizes))
	if g.Managed {
		return g.updateManaged(ctx, run, api, ekssdk.UpdateNodegroupConfigInput{ScalingConfig: size})
	}
	if int(*size.DesiredSize) == live.Sizes.Desired {
		size.DesiredSize = nil
	}
	_, err = retryWhileBusy(ctx, run, g.String(), api.Scaling.UpdateAutoScalingGroup, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, MinSize: size.MinSize, DesiredCapacity: size.DesiredSize, MaxSize: size.MaxSize,
	})
	return err
}

// updateManaged changes a node group, and waits until EKS has done so.
func (g LiveGroup) updateManaged(ctx context.Context, run *plan.Run, api *awsapi.Client, input ekssdk.UpdateNodegroupConfigInput) error {
	input.ClusterName, input.NodegroupName = &g.cluster.Name, &g.Name
	started, err := retryWhileBusy(ctx, run, g.String(), api.EKS.UpdateNodegroupConfig, &input)
	if err != nil {
		return err
	}
	return awaitUpdate(ctx, run, api, g.cluster, g.String(), &ekssdk.DescribeUpdateInput{NodegroupName: &g.Name, UpdateId: started.Update.Id})
}

// ZoneRebalancing ends instances that no one has drained, to even out the zones. EKS drains those of a managed group.
const ZoneRebalancing = "AZRebalance"

func (g LiveGroup) SetOptions(ctx context.Context, run *plan.Run, api *awsapi.Client, wanted inventory.GroupOptions) error {
	if g.Managed && wanted.MaxUnavailable > g.Sizes.Max {
		// The maximum must make room for the limit first. A later step brings it to the file's.
		if err := g.Resize(ctx, run, api, func(now inventory.Sizes) inventory.Sizes {
			return inventory.Sizes{Min: now.Min, Desired: now.Desired, Max: max(now.Max, wanted.MaxUnavailable)}
		}); err != nil {
			return err
		}
	}
	if g.Managed {
		return g.updateManaged(ctx, run, api, ekssdk.UpdateNodegroupConfigInput{UpdateConfig: updateConfig(wanted)})
	}
	if wanted.CapacityRebalance != g.Options.CapacityRebalance {
		input := &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &g.Name, CapacityRebalance: &wanted.CapacityRebalance}
		if _, err := retryWhileBusy(ctx, run, g.String(), api.Scaling.UpdateAutoScalingGroup, input); err != nil {
			return err
		}
	}
	return g.Suspend(ctx, run, api, g.Options, wanted)
}

// Suspend resumes, records and then suspends, so that the tag names every process of the file's that is suspended, wherever a run is cut off.
// Auto Scaling takes an empty list for all processes.
func (g LiveGroup) Suspend(ctx context.Context, run *plan.Run, api *awsapi.Client, had, wanted inventory.GroupOptions) (err error) {
	if resumed := pick.Except(had.Suspended, wanted.Suspended); len(resumed) > 0 {
		_, err = retryUntilVisible(ctx, run, api.Scaling.ResumeProcesses, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: resumed})
	}
	if err == nil && !slices.Equal(had.Configured, wanted.Configured) {
		err = TagScalingGroup(ctx, api, g.Name, inventory.Tags{inventory.SuspendedTag: strings.Join(wanted.Configured, " ")}, false)
	}
	more := pick.Except(wanted.Suspended, had.Suspended)
	if err != nil || len(more) == 0 {
		return err
	}
	_, err = retryUntilVisible(ctx, run, api.Scaling.SuspendProcesses, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: more})
	// An older IAM policy lacks this call. A default of dormer's must not keep its holder from scaling or replacing the group.
	if awsapi.IsDenied(err) && slices.Equal(more, []string{ZoneRebalancing}) {
		run.Note(fmt.Sprintf("%s is not suspended in %s, so Auto Scaling may end its instances undrained. %s.", ZoneRebalancing, g.Name, awsapi.Explain(err)))
		return nil
	}
	return err
}

// Delete deletes the group with its instances, and waits until it is gone.
func (g LiveGroup) Delete(ctx context.Context, run *plan.Run, api *awsapi.Client) (err error) {
	switch {
	case g.IsDeleting():
	case g.Managed:
		input := &ekssdk.DeleteNodegroupInput{ClusterName: &g.cluster.Name, NodegroupName: &g.Name}
		err = ensureDeleted(ctx, run, g.String(), api.EKS.DeleteNodegroup, input)
	default:
		input := &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &g.Name, ForceDelete: new(true)}
		err = ensureDeleted(ctx, run, g.String(), api.Scaling.DeleteAutoScalingGroup, input)
	}
	if err != nil {
		return err
	}
	return SlowWaiter(run).Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := g.Describe(ctx, api)
		if live == nil {
			return wait.Done, err
		}
		if live.Status == "DELETE_FAILED" {
			return wait.Done, fmt.Errorf("EKS could not delete %s: %v. Fix that, and run the command again", g, live.Issues)
		}
		return wait.For(g.String() + " to go"), err
	})
}

// TerminateInstance terminates an instance of an Auto Scaling group, which replaces it unless decrement is set.
func TerminateInstance(ctx context.Context, run *plan.Run, api *awsapi.Client, i inventory.Instance, decrement bool) error {
	input := &autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &i.ID, ShouldDecrementDesiredCapacity: &decrement}
	return ensureDeleted(ctx, run, i.Group, api.Scaling.TerminateInstanceInAutoScalingGroup, input)
}
