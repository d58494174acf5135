//go:build full

package journey

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/lab/aws"
)

func (w *world) groupOf(pool string) string {
	w.t.Helper()
	return strings.Fields(w.nodesOf("dormer.dev/pool="+pool, `metadata.labels.dormer\.dev/group`))[0]
}

func (w *world) managedGroupOf(pool string) *ekstypes.Nodegroup {
	w.t.Helper()
	input := &eks.DescribeNodegroupInput{ClusterName: &w.AWS.ClusterName, NodegroupName: new(w.groupOf(pool))}
	return try(w.eks().DescribeNodegroup(w.t.Context(), input)).ok(w).Nodegroup
}

func (w *world) scalingGroupOf(pool string) scalingtypes.AutoScalingGroup {
	w.t.Helper()
	input := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{w.groupOf(pool)}}
	return try(w.scaling().DescribeAutoScalingGroups(w.t.Context(), input)).ok(w).AutoScalingGroups[0]
}

func (w *world) suspendedIn(pool string) (names []string) {
	w.t.Helper()
	for _, process := range w.scalingGroupOf(pool).SuspendedProcesses {
		names = append(names, *process.ProcessName)
	}
	slices.Sort(names)
	return names
}

func (w *world) instancesIn(pool string) (instances []ec2types.Instance) {
	w.t.Helper()
	for name := range strings.FieldsSeq(w.nodesOf("dormer.dev/pool="+pool, "metadata.name")) {
		instances = append(instances, w.instanceOf(*w.node(name)))
	}
	return instances
}

func costTag(tags []ec2types.Tag) string {
	for _, tag := range tags {
		if *tag.Key == "cost" {
			return *tag.Value
		}
	}
	return ""
}

func TestEKSGroupsOverTime(t *testing.T) {
	w := startEKS(t, aws.Options{})
	// Of the cluster's two zones, only eu-west-1b has r8a.large.
	linux, own, tags := "size: 1, instanceTypes: [r8a.large]", "size: 2, suspendProcesses: [HealthCheck]", ""
	apply := func(w *world) *run {
		w.t.Helper()
		w.write("dormer.yaml",
			fmt.Sprintf(`{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, eks: {tags: {%s}, linuxPools: [{name: linux, %s}]},
  pools: [{name: own, windows: 2022, eks: {group: self-managed, %s}}]}`, tags, linux, own))
		r := w.dormer(0, applyQuickly)
		w.changesNothing(func() { w.dormer(0, applyQuickly).says("Nothing to do") })
		return r
	}
	w.part("a zone lacks one type, and has no capacity for another", func(w *world) {
		w.AWS.SetFaults(aws.Faults{NoCapacityIn: "eu-west-1a"})
		apply(w)
		w.AWS.SetFaults(aws.Faults{})
		input := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: new(w.groupOf("own"))}
		activities := try(w.scaling().DescribeScalingActivities(t.Context(), input)).ok(w).Activities
		equal(w, "a launch failed", slices.ContainsFunc(activities, func(a scalingtypes.Activity) bool { return a.StatusCode == "Failed" }), true)
		equal(w, "the Linux pool's subnets", len(w.managedGroupOf("linux").Subnets), 1)
		equal(w, "its hop limit", *w.instancesIn("linux")[0].MetadataOptions.HttpPutResponseHopLimit, 1)
		equal(w, "suspended", w.suspendedIn("own"), []string{"AZRebalance", "HealthCheck"})
	})
	w.part("tags and settings change in place", func(w *world) {
		groups := []string{w.groupOf("linux"), w.groupOf("own")}
		tags, linux, own = "cost: shop", linux+", maxUnavailablePercentage: 50", "size: 3, capacityRebalance: true"
		apply(w).says("tags/own", "tags/linux", "configure/own", "configure/linux").omits("\ngroup/", "drain/")
		equal(w, "the groups", []string{w.groupOf("linux"), w.groupOf("own")}, groups)
		equal(w, "suspended", w.suspendedIn("own"), []string{"AZRebalance"})
		equal(w, "capacity rebalancing", *w.scalingGroupOf("own").CapacityRebalance, true)
		equal(w, "EKS's limit", *w.managedGroupOf("linux").UpdateConfig.MaxUnavailablePercentage, 50)
		var costs []string
		for _, instance := range append(w.instancesIn("own"), w.instancesIn("linux")...) {
			costs = append(costs, costTag(instance.Tags))
		}
		equal(w, "the tag of each instance, the new one too", costs, []string{"shop", "shop", "shop", "shop"})
		root := *w.instancesIn("linux")[0].BlockDeviceMappings[0].Ebs.VolumeId
		volumes := try(w.ec2().DescribeVolumes(t.Context(), &ec2.DescribeVolumesInput{VolumeIds: []string{root}})).ok(w).Volumes
		equal(w, "the tag of a root volume", costTag(volumes[0].Tags), "shop")
	})
	w.part("a new certificate authority and a new Amazon Linux replace the groups", func(w *world) {
		w.must(w.AWS.AddAuthority())
		w.dormer(0, "check").says("eks-certificate-authority-stale")
		w.AWS.PublishImages()
		linux, own = linux+", ami: latest", "size: 1"
		apply(w).says("lacks the cluster's new certificate authority", "whose release of Amazon Linux is")
		w.dormer(0, "check").omits("eks-certificate-authority-stale")
		equal(w, "the release", *w.managedGroupOf("linux").ReleaseVersion, w.Release+".0-20251111")
	})
}
