//go:build full

package journey

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"dormer.dev/dormer/lab/aws"
)

const singleApp = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app},
  spec: {selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}},
  spec: {runtimeClassName: windows-2022, containers: [{name: app, image: "registry.example.com/app:windows-ltsc2022"}]}}}}`

func (w *world) wantNodes(count int) {
	w.t.Helper()
	w.eventually(func() string {
		if nodes, instances := len(w.windowsNodes()), len(w.inventoryOf("instance"))-len(w.Linux); nodes != count || instances != count {
			return fmt.Sprintf("want %d Windows nodes, got %d on %d instances", count, nodes, instances)
		}
		return ""
	})
}

func (w *world) setDesired(count int32) {
	w.t.Helper()
	try(w.scaling().UpdateAutoScalingGroup(w.t.Context(),
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &w.inventoryOf("auto-scaling-group")[0], DesiredCapacity: &count})).ok(w)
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
		equal(w, "launch templates and groups", []int{len(slices.DeleteFunc(w.inventoryOf("launch-template"),
			func(name string) bool { return !strings.HasPrefix(name, "dormer-") })), len(w.inventoryOf("auto-scaling-group"))}, []int{1, 1})
		return r
	}
	apply("size: 1", 1)
	firstNode := w.windowsNodes()[0].Name
	w.kubectl(singleApp, "apply -f -")
	w.forbidEvictions("app")
	w.awaitRollout("app")

	apply("size: 3", 3).omits("\ngroup/win", "drain/")
	apply("size: 2", 2).says("drain/", "shrink/win")
	apply("size: 2, minSize: 1, maxSize: 4, autoscaler: "+fmt.Sprint(kind == "managed"), 2).omits("\ngroup/win")
	apply("size: 1, maxSize: 4, minSize: 0", 1)
	if !slices.ContainsFunc(strings.Fields(w.kubectl("", "get nodes -o name")), func(name string) bool { return name == "node/"+firstNode }) {
		t.Fatal("the oldest node should have stayed")
	}

	// Another instance type needs a new group, and the old group's drain waits for the disruption budget.
	w.pool("group: "+kind+", size: 1, maxSize: 4, autoscaler: true, instanceTypes: [m5.xlarge]", "")
	w.dormer(0, "apply --yes --until verify").says("It replaces dormer-win-", "checks pass")
	w.refuses("could never evict the pods of Deployment default/app")
	w.kubectl("", "delete poddisruptionbudget app")
	w.once("/nodes/"+firstNode, func() { w.forbidEvictions("app") }).
		timesOutAt("a disruption budget blocks the eviction", 2, applyQuickly).
		failsWith("a disruption budget blocks the eviction of the pod app-")
	w.wantNodes(2)
	w.pool("group: "+kind+", size: 1", "")
	w.refuses("could not be rescheduled", "kubectl uncordon "+firstNode)
	w.kubectl("", "delete poddisruptionbudget app")
	apply("size: 1, maxSize: 4, autoscaler: true, instanceTypes: [m5.xlarge]", 1).omits("\ngroup/win")
	equal(w, "the type", w.instanceOf(w.windowsNodes()[0]).InstanceType, "m5.xlarge")
	w.awaitRollout("app")

	hints := try(w.scaling().DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{})).
		ok(w).AutoScalingGroups[0].Tags
	equal(w, "the autoscaler learns the build", slices.ContainsFunc(hints, func(tag scalingtypes.TagDescription) bool {
		return *tag.Key == "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/windows-build"
	}), true)
	w.setDesired(2)
	w.changesNothing(func() { w.dormer(0, applyQuickly) })
	apply("size: 1, maxSize: 3, autoscaler: true, instanceTypes: [m5.xlarge]", 2)

	old := *w.instanceOf(w.windowsNodes()[0]).ImageId
	w.AWS.PublishImages()
	w.changesNothing(func() { w.dormer(0, applyQuickly).says("newest AMI") })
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
	w.dormer(0, "remove --yes --host "+replaced).says("Its Auto Scaling group launches a replacement")
	w.wantNodes(2)
	equal(w, "the node is still there", strings.Contains(w.kubectl("", "get nodes"), replaced), false)
	w.changesNothing(func() { w.dormer(2, removeAll).failsWith("Deployment default/app", "--force") })
	w.dormer(0, removeAll+" --force")
	equal(w, "the account", w.AWS.Inventory(), before)
}

func TestEKSScalesAndRollsASelfManagedGroup(t *testing.T) { scaleAndRoll(t, "self-managed") }

func TestEKSPoolSettings(t *testing.T) {
	w := startEKS(t, aws.Options{OwnNodeGroup: true})
	try(w.ec2().CreateKeyPair(t.Context(), &ec2.CreateKeyPairInput{KeyName: new("admins")})).ok(w)
	role := w.addRole("mine")
	w.attach("mine", nodePolicies...)
	before := w.AWS.Inventory()
	const note = `it's $HOME </powershell> “é”`
	file := func(rdp string) {
		w.write("dormer.yaml", `apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
eks: {tags: {cost: shop}}
pools:
  - name: full
    windows: 2019
    labels: {team: shop}
    taints: [legacy=yes:NoExecute]
    eks:
      size: 1
      edition: full
      reservedMemory: 2Gi
      spot: true
      subnets: [`+w.AWS.VPC.PrivateSubnets[1]+`]
      volumeSize: 120
      keyPair: admins
      tags: {team: shop}
      `+rdp+`
      preBootstrapCommands:
        - $note = "kept"
        - |
          Write-Output @'
          `+note+`
          '@
        - Write-Output "$note hunter2"
  - {name: a, windows: 2022, eks: {size: 1, group: self-managed, autoscaler: true, maxSize: 2, role: "`+role+`"}}
  - {name: b, windows: 2022, eks: {size: 0, role: "`+role+`"}}
`)
	}
	file("rdpFrom: [192.0.2.0/24]\n      ssm: true")
	w.dormer(0, "plan --full").omits("hunter2").says("-ServiceCIDR", "-DNSClusterIP", "-APIServerEndpoint", "-Base64ClusterCA")
	w.dormer(0, "apply --yes").says("ltsc2019", "ltsc2022", "checks pass")
	w.changesNothing(func() { w.dormer(0, "apply --yes") })

	node := w.node(w.kubectl("", "get nodes -l dormer.dev/pool=full,team=shop -o jsonpath={.items[0].metadata.name}"))
	instance := w.instanceOf(*node)
	equal(w, "the taint", node.Spec.Taints[0].ToString(), "legacy=yes:NoExecute")
	equal(w, "reserved memory", (node.Status.Capacity.Memory().Value()-node.Status.Allocatable.Memory().Value())>>30, 2)
	equal(w, "subnet, key and metadata", []string{*instance.SubnetId, *instance.KeyName, string(instance.MetadataOptions.HttpTokens)},
		[]string{w.AWS.VPC.PrivateSubnets[1], "admins", "required"})
	tags := map[string]string{}
	for _, tag := range instance.Tags {
		tags[*tag.Key] = *tag.Value
	}
	equal(w, "tags", []string{tags["cost"], tags["team"], tags["kubernetes.io/cluster/lab"]}, []string{"shop", "shop", "owned"})
	equal(w, "what the commands printed", strings.Contains(w.AWS.Consoles()[*instance.InstanceId].Output, note+"\nkept hunter2"), true)
	group := try(w.eks().DescribeNodegroup(t.Context(),
		&eks.DescribeNodegroupInput{ClusterName: &w.AWS.ClusterName, NodegroupName: new(node.Labels["dormer.dev/group"])})).ok(w).Nodegroup
	equal(w, "the capacity type", group.CapacityType, "SPOT")
	disk := try(w.ec2().DescribeLaunchTemplateVersions(t.Context(),
		&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: group.LaunchTemplate.Id})).ok(w).
		LaunchTemplateVersions[0].LaunchTemplateData.BlockDeviceMappings[0].Ebs
	equal(w, "the volume", fmt.Sprint(*disk.VolumeSize, *disk.Encrypted), "120 true")
	own := w.kubectl("", `get nodes -l dormer.dev/pool=a -o jsonpath={.items[0].metadata.labels.dormer\.dev/group}`)
	clear(tags)
	for _, tag := range try(w.scaling().DescribeAutoScalingGroups(t.Context(),
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{own}})).ok(w).AutoScalingGroups[0].Tags {
		tags[strings.TrimPrefix(*tag.Key, "k8s.io/cluster-autoscaler/")] = *tag.Value
	}
	equal(w, "the autoscaler's tags", []string{
		tags["enabled"], tags["lab"], tags["node-template/resources/vpc.amazonaws.com/PrivateIPv4Address"], tags["node-template/taint/os"],
	},
		[]string{"true", "owned", "9", "windows:NoSchedule"})

	openTo := func() int {
		return len(try(w.ec2().DescribeSecurityGroups(t.Context(), &ec2.DescribeSecurityGroupsInput{
			Filters: []ec2types.Filter{{Name: new("ip-permission.from-port"), Values: []string{"3389"}}},
		})).ok(w).SecurityGroups)
	}
	equal(w, "groups that admit RDP", openTo(), 1)
	file("")
	equal(w, "steps", w.steps("--no-verify"), []string{"security-group/full changes", "role/full deletes"})
	w.dormer(0, applyQuickly)
	equal(w, "groups that admit RDP", openTo(), 0)

	w.dormer(0, "remove --yes --pool a").omits("Access entry")
	w.changesNothing(func() { w.dormer(2, removeAll).failsWith("dormer did not add") })
	w.dormer(0, "remove --all --yes").says("enableWindowsIpam of the add-on vpc-cni stays")
	left := slices.DeleteFunc(w.AWS.Inventory(), func(line string) bool { return slices.Contains(before, line) })
	equal(w, "what is left", []string{strings.Fields(left[0])[0], strings.Join(left[1:], "; ")},
		[]string{"addon", "role-policy lab-cluster AmazonEKSVPCResourceController"})
	equal(w, "their group", w.inventoryOf("nodegroup"), []string{"theirs"})
	try(w.iam().GetRole(t.Context(), &iam.GetRoleInput{RoleName: new("mine")})).ok(w)
}

type launch struct {
	Image, InstanceProfile, UserData string
	SecurityGroups, Subnets          []string
	Tags                             map[string]string
}

func (w *world) launch(l launch) string {
	w.t.Helper()
	input := &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)), ImageId: &l.Image,
		InstanceType: "m5.large", SubnetId: &l.Subnets[0], SecurityGroupIds: l.SecurityGroups,
		UserData:           new(base64.StdEncoding.EncodeToString([]byte(l.UserData))),
		IamInstanceProfile: &ec2types.IamInstanceProfileSpecification{Name: &l.InstanceProfile},
	}
	for key, value := range l.Tags {
		input.TagSpecifications = []ec2types.TagSpecification{{ResourceType: "instance", Tags: []ec2types.Tag{{Key: &key, Value: &value}}}}
	}
	return *try(w.ec2().RunInstances(w.t.Context(), input)).ok(w).Instances[0].InstanceId
}

func (w *world) terminate(id string) {
	w.t.Helper()
	try(w.ec2().TerminateInstances(w.t.Context(), &ec2.TerminateInstancesInput{InstanceIds: []string{id}})).ok(w)
}

func TestEKSManualPool(t *testing.T) {
	w := startEKS(t, aws.Options{})
	before := w.AWS.Inventory()
	w.dormer(2, "export user-data").failsWith("launches its own instances")
	w.pool("group: manual", "")
	w.dormer(2, "export user-data").failsWith("dormer apply")
	w.dormer(0, "apply --yes").says("export user-data", "9 pods").omits("\ngroup/win")
	equal(w, "launch templates", w.inventoryOf("launch-template"), nil)

	var needs launch
	w.changesNothing(func() {
		needs = decode[launch](w.dormer(0, "export user-data -o json"))
		r := w.dormer(0, "export user-data").says("aws ec2 run-instances", "Key=kubernetes.io/cluster/lab,Value=owned")
		equal(w, "standard output", r.stdout.String(), needs.UserData)
	})
	id := w.launch(needs)
	w.awaitOutput(`get nodes -l dormer.dev/pool=win -o jsonpath={.items[*].status.allocatable.vpc\.amazonaws\.com/PrivateIPv4Address}`, "9")
	w.awaitWindowsNodes(1)
	w.dormer(0, "verify")

	w.changesNothing(func() { w.dormer(2, removeAll).failsWith("which dormer did not launch", "--instance-ids "+id) })
	w.dormer(2, "remove --yes --host "+id).failsWith("stays cordoned", "--instance-ids "+id)
	w.awaitOutput("get nodes -l dormer.dev/pool=win -o jsonpath={.items[*].spec.unschedulable}", "true")
	w.terminate(id)
	w.wantNodes(0)
	w.dormer(0, removeAll)
	equal(w, "the account", w.AWS.Inventory(), before)
}
