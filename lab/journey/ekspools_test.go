package journey

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"dormer.dev/dormer/lab/aws"
)

const guardedApp = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}},
  spec: {runtimeClassName: windows-2022, containers: [{name: app, image: "registry.example.com/app:windows-ltsc2022"}]}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: app}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: app}}}}`

func (w *world) wantNodes(count int) {
	w.t.Helper()
	w.eventually(func() string {
		if nodes, instances := len(w.windowsNodes()), len(w.stock("instance"))-len(w.Linux); nodes != count || instances != count {
			return fmt.Sprintf("want %d Windows nodes, got %d on %d instances", count, nodes, instances)
		}
		return ""
	})
}

func (w *world) setDesired(count int32) {
	w.t.Helper()
	try(w.scaling().UpdateAutoScalingGroup(w.t.Context(), &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &w.stock("auto-scaling-group")[0], DesiredCapacity: &count})).ok(w)
	w.wantNodes(int(count))
}

func TestEKSScalesAndRollsAManagedGroup(t *testing.T) { scaleAndRoll(t, "managed") }

func scaleAndRoll(t *testing.T, kind string) {
	w := startEKS(t, aws.Options{})
	before := w.AWS.Inventory()
	apply := func(pool string, nodes int) *run {
		w.t.Helper()
		w.pool("group: "+kind+", "+pool, "")
		r := w.dormer(0, applyQuickly)
		w.wantNodes(nodes)
		w.changesNothing(func() { w.dormer(0, applyQuickly) })
		equal(w, "launch templates and groups", []int{len(slices.DeleteFunc(w.stock("launch-template"), func(name string) bool { return !strings.HasPrefix(name, "dormer-") })), len(w.stock("auto-scaling-group"))}, []int{1, 1})
		return r
	}
	apply("size: 1", 1)
	firstNode := w.windowsNodes()[0].Name
	w.kubectl(guardedApp, "apply -f -")
	w.awaitRollout("app")

	apply("size: 3", 3).omits("\ngroup/win", "drain/")
	apply("size: 2", 2).says("drain/", "shrink/win")
	apply("size: 2, minSize: 1, maxSize: 4, autoscaler: "+fmt.Sprint(kind == "managed"), 2).omits("\ngroup/win")
	apply("size: 1, maxSize: 4, minSize: 0", 1)
	if !slices.ContainsFunc(strings.Fields(w.kubectl("", "get nodes -o name")), func(name string) bool { return name == "node/"+firstNode }) {
		t.Fatal("the oldest node should have stayed")
	}

	// Another type is another group, and the old one waits for the disruption budget.
	w.pool("group: "+kind+", size: 1, maxSize: 4, autoscaler: true, instanceTypes: [m5.xlarge]", "")
	w.dormer(0, "apply --yes --until verify").says("It replaces dormer-win-", "checks pass")
	w.timesOutAt("a disruption budget holds back", 2, applyQuickly).failsWith("a disruption budget holds back the pod app-")
	w.wantNodes(2)
	w.pool("group: "+kind+", size: 1", "")
	w.refuses("would have nowhere to go", "kubectl uncordon "+firstNode)
	w.kubectl("", "delete poddisruptionbudget app")
	apply("size: 1, maxSize: 4, autoscaler: true, instanceTypes: [m5.xlarge]", 1).omits("\ngroup/win")
	equal(w, "the type", w.instanceOf(w.windowsNodes()[0]).InstanceType, "m5.xlarge")
	w.awaitRollout("app")

	hints := try(w.scaling().DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{})).ok(w).AutoScalingGroups[0].Tags
	equal(w, "the autoscaler learns the build", slices.ContainsFunc(hints, func(tag scalingtypes.TagDescription) bool {
		return *tag.Key == "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/windows-build"
	}), true)
	w.setDesired(2)
	w.changesNothing(func() { w.dormer(0, applyQuickly) })
	apply("size: 1, maxSize: 3, autoscaler: true, instanceTypes: [m5.xlarge]", 2)

	old := *w.instanceOf(w.windowsNodes()[0]).ImageId
	w.AWS.PublishImages()
	w.changesNothing(func() { w.dormer(0, applyQuickly).says("newest image") })
	pool := "size: 1, maxSize: 3, autoscaler: true, instanceTypes: [m5.xlarge]"
	if kind == "managed" {
		pool += ", ami: latest"
	} else {
		w.AWS.MakePrivate(old)
		w.dormer(1, "check").says("eks-ami-private", old)
	}
	apply(pool, 2).says("drain/")
	equal(w, "the old image runs", *w.instanceOf(w.windowsNodes()[0]).ImageId == old, false)

	replaced := w.windowsNodes()[0].Name
	w.dormer(0, "remove --yes --host "+replaced).says("Its group launches another")
	w.wantNodes(2)
	equal(w, "the node is still there", strings.Contains(w.kubectl("", "get nodes"), replaced), false)
	w.dormer(0, removeAll)
	equal(w, "the account", w.AWS.Inventory(), before)
}
