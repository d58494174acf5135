//go:build full

package aws_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

func (w *world) updateAddon(values string) result[*eks.UpdateAddonOutput] {
	return try(w.eks.UpdateAddon(w.ctx,
		&eks.UpdateAddonInput{ClusterName: w.cluster, AddonName: new("vpc-cni"), ConfigurationValues: &values}))
}

func (w *world) setAddon(values string) {
	w.t.Helper()
	id := w.updateAddon(values).ok(w).Update.Id
	w.updateAddon(values).fails(w, "ResourceInUseException")
	w.await("Successful", func() any {
		return try(w.eks.DescribeUpdate(w.ctx, &eks.DescribeUpdateInput{Name: w.cluster, AddonName: new("vpc-cni"), UpdateId: id})).
			ok(w).Update.Status
	})
}

func (w *world) cniSetting(key string) string {
	return w.kubectl("", "-n kube-system get configmap amazon-vpc-cni -o jsonpath={.data."+key+"}")
}

func TestManagedGroup(t *testing.T) {
	w := start(t, tools.Newest, aws.Options{})
	role := w.role("win")
	template := w.template("win", ec2types.RequestLaunchTemplateData{
		UserData: userData("Write-Output hello; Set-Content C:\\note.txt here\n$env:SERVICE_IPV4_CIDR = '" +
			controlplane.ServiceCIDR + "'"),
		MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{HttpTokens: "required", HttpPutResponseHopLimit: new(int32(2))},
		BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{{
			DeviceName: new("/dev/sda1"), Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{
				VolumeSize: new(int32(80)), VolumeType: "gp3", Encrypted: new(true),
			},
		}},
		TagSpecifications: []ec2types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: "instance", Tags: []ec2types.Tag{{Key: new("owner"), Value: new("test")}}},
		},
	})
	withTemplate := func(in *eks.CreateNodegroupInput) {
		in.LaunchTemplate = &ekstypes.LaunchTemplateSpecification{Id: template}
		in.InstanceTypes = []string{"m5.large"}
		in.CapacityType = "SPOT"
		in.Labels = map[string]string{"team": "a"}
		in.Taints = []ekstypes.Taint{{Key: new("os"), Value: new("windows"), Effect: "NO_SCHEDULE"}}
	}
	before := w.AWS.Inventory()

	w.part("the cluster looks like EKS", func(w *world) {
		cluster := try(w.eks.DescribeCluster(w.ctx, &eks.DescribeClusterInput{Name: w.cluster})).ok(w).Cluster
		w.equal(*cluster.Endpoint, w.Config.Host)
		w.equal(strings.TrimSpace(w.kubectl("", "config current-context")), *cluster.Arn)
		w.equal(strings.Contains(w.Version, "-eks-"), true)
		w.equal(*try(w.ec2.DescribeVpcAttribute(w.ctx, &ec2.DescribeVpcAttributeInput{VpcId: &w.AWS.VPC.ID, Attribute: "enableDnsHostnames"})).
			ok(w).EnableDnsHostnames.Value, true)
		try(w.eks.DescribeCluster(w.ctx, &eks.DescribeClusterInput{Name: new("other")})).fails(w, "ResourceNotFoundException")
	})
	w.part("what cannot work is refused", func(w *world) {
		for _, change := range []func(*eks.CreateNodegroupInput){
			func(in *eks.CreateNodegroupInput) { in.AmiType = "WINDOWS_CORE_2025_x86_64" },
			func(in *eks.CreateNodegroupInput) { in.Subnets = []string{"subnet-1"} },
			func(in *eks.CreateNodegroupInput) { in.InstanceTypes = []string{"m6g.large"} },
			func(in *eks.CreateNodegroupInput) {
				in.Taints = []ekstypes.Taint{{Key: new("os"), Effect: "NoSchedule"}}
			},
			func(in *eks.CreateNodegroupInput) { withTemplate(in); in.DiskSize = new(int32(80)) },
		} {
			w.nodegroup("win", role, change).fails(w, "InvalidParameterException")
		}
		w.updateAddon(`{"enableWindowsIpam":true}`).fails(w, "InvalidParameterException")
		w.updateAddon(`{"env":{"enableWindowsIpam":"true"}}`).fails(w, "InvalidParameterException")
		w.equal(w.added(before), "")
	})
	w.part("a node joins", func(w *world) {
		w.equal(w.nodegroup("win", role, withTemplate).ok(w).Nodegroup.Status, ekstypes.NodegroupStatusCreating)
		w.nodegroup("win", role, withTemplate).fails(w, "ResourceInUseException")
		group, node := w.awaitStatus("win", "ACTIVE"), w.awaitNodes(1)[0]
		w.equal([]string{node.Labels["team"], node.Labels["eks.amazonaws.com/nodegroup"], node.Labels[corev1.LabelWindowsBuild]},
			[]string{"a", "win", "10.0.20348"})
		w.equal(slices.Contains(node.Spec.Taints, corev1.Taint{Key: "os", Value: "windows", Effect: corev1.TaintEffectNoSchedule}), true)
		i := try(w.ec2.DescribeInstances(w.ctx, &ec2.DescribeInstancesInput{Filters: ours})).ok(w).Reservations[0].Instances[0]
		w.equal([]string{
			*i.PrivateDnsName, string(i.Platform), string(i.MetadataOptions.HttpTokens), *i.SecurityGroups[0].GroupId, string(i.InstanceLifecycle),
		},
			[]string{node.Name, "windows", "required", w.AWS.VPC.ClusterGroup, "spot"})
		w.equal(w.AWS.Consoles()[*i.InstanceId], aws.Console{Output: "hello\n", Files: map[string]string{"note.txt": "here\n"}})
		scaling := try(w.scaling.DescribeAutoScalingGroups(w.ctx,
			&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{*group.Resources.AutoScalingGroups[0].Name}})).ok(w)
		w.equal(scaling.AutoScalingGroups[0].Instances[0].InstanceId, i.InstanceId)
	})
	w.part("pods get addresses only once Windows is on", func(w *world) {
		w.pod("early", serverCore, "", onWindows)
		w.awaitEvent("pod does not have label " + privateAddress)
		w.setAddon(`enableWindowsIpam: "true"`)
		w.equal(w.cniSetting("branch-eni-cooldown"), "60")
		w.pod("late", serverCore, "", onWindows)
		w.awaitEvent("Insufficient " + privateAddress)
		w.attach("lab-cluster", "AmazonEKSVPCResourceController")
		w.awaitAddresses("9")
		w.awaitPod("late", "Running")
		w.awaitPod("early", "ContainerCreating")
		w.pod("bound", serverCore, "", "os: {name: windows}, nodeName: "+w.windowsNodes()[0].Name)
		w.equal(w.kubectl("", "get pod bound -o jsonpath={.spec.containers[0].resources.limits}"), "")
		w.setAddon(`{"enableWindowsIpam":"true","enableWindowsPrefixDelegation":"true"}`)
		w.must(w.AWS.UpdateAddon("OVERWRITE"))
		w.awaitAddresses("144")
	})
	w.part("DNS needs the Linux nodes' group", func(w *world) {
		w.lookUp("closed", corev1.PodFailed)
		rule := w.admit(w.AWS.VPC.LinuxGroup, w.AWS.VPC.ClusterGroup)
		w.await(rule, func() any { return w.AWS.Inventory() })
		w.lookUp("open", corev1.PodSucceeded)
		try(w.ec2.RevokeSecurityGroupIngress(w.ctx,
			&ec2.RevokeSecurityGroupIngressInput{GroupId: &w.AWS.VPC.LinuxGroup, SecurityGroupRuleIds: []string{rule}})).ok(w)
	})
	w.part("each conflict mode handles a manual edit", func(w *world) {
		w.setAddon(aws.UserValues)
		w.enableWindowsIPAM()
		w.must(w.AWS.UpdateAddon("PRESERVE"))
		w.equal(w.cniSetting("enable-windows-ipam"), "true")
		w.await("ConfigurationConflict", func() any { return w.AWS.UpdateAddon("NONE") })
		w.must(w.AWS.UpdateAddon("OVERWRITE"))
		w.awaitAddresses("0")
	})
	w.part("it scales, and takes new labels", func(w *world) {
		try(w.eks.UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
			ClusterName: w.cluster, NodegroupName: new("win"), ScalingConfig: &ekstypes.NodegroupScalingConfig{DesiredSize: new(int32(2))},
			Labels: &ekstypes.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"team": "b"}},
		})).ok(w)
		w.await("b b", func() any { return w.kubectl("", "get nodes -l team -o jsonpath={.items[*].metadata.labels.team}") })
		try(w.eks.TagResource(w.ctx,
			&eks.TagResourceInput{ResourceArn: w.awaitStatus("win", "ACTIVE").NodegroupArn, Tags: map[string]string{"a": "b"}})).ok(w)
		w.equal(w.describeNodegroup("win").ok(w).Nodegroup.Tags, map[string]string{"a": "b"})
	})
	w.part("deleting leaves the access entry", func(w *world) {
		w.deleteNodegroup("win")
		w.awaitNodes(0)
		w.equal(w.added(before), "access-entry "+*role+" EC2_WINDOWS\nrole-policy lab-cluster AmazonEKSVPCResourceController")
	})
	w.part("a custom AMI is mapped as Linux", func(w *world) {
		other := w.role("custom")
		custom := &ekstypes.LaunchTemplateSpecification{Id: w.template("custom", ec2types.RequestLaunchTemplateData{
			ImageId: new(w.AWS.CustomAMI(2019)), UserData: userData(w.join() + serviceCIDRFlag), SecurityGroupIds: []string{w.AWS.VPC.LinuxGroup},
		})}
		w.nodegroup("custom", other, func(in *eks.CreateNodegroupInput) { in.LaunchTemplate = custom }).fails(w, "InvalidParameterException")
		w.nodegroup("custom", other, func(in *eks.CreateNodegroupInput) { in.LaunchTemplate, in.AmiType = custom, "" }).ok(w)
		w.enableWindowsIPAM()
		w.awaitStatus("custom", "ACTIVE")
		w.lookUp("as-linux", corev1.PodFailed)
		w.entry(other, "EC2_WINDOWS").fails(w, "ResourceInUseException")
		try(w.eks.DeleteAccessEntry(w.ctx, &eks.DeleteAccessEntryInput{ClusterName: w.cluster, PrincipalArn: other})).ok(w)
		w.await("Unauthorized", func() any { return w.AWS.JoinErrors() })
		w.entry(other, "WINDOWS").fails(w, "InvalidParameterException")
		w.entry(other, "EC2_WINDOWS").ok(w)
		w.await("map[]", func() any { return w.AWS.JoinErrors() })
		w.lookUp("as-windows", corev1.PodSucceeded)
	})
	w.part("a stock group must not call the script", func(w *world) {
		twice := w.template("twice", ec2types.RequestLaunchTemplateData{UserData: userData(w.join())})
		w.nodegroup("twice", role, func(in *eks.CreateNodegroupInput) {
			in.LaunchTemplate = &ekstypes.LaunchTemplateSpecification{Id: twice}
		}).ok(w)
		w.equal(w.awaitStatus("twice", aws.CreateFailed).Health.Issues[0].Code, ekstypes.NodegroupIssueCodeNodeCreationFailure)
		w.await("ran twice", func() any { return w.AWS.JoinErrors() })
	})
}

func TestConfigMapMode(t *testing.T) {
	w := start(t, tools.Oldest, aws.Options{AuthMode: aws.ConfigMap, NoAddon: true, LegacyController: true, OwnNodeGroup: true})
	mapRoles := func() string {
		return w.kubectl("", "-n kube-system get configmap aws-auth -o jsonpath={.data.mapRoles}")
	}
	w.entry(w.role("win"), "EC2_WINDOWS").fails(w, "InvalidRequestException")
	try(w.eks.DescribeAddon(w.ctx, &eks.DescribeAddonInput{ClusterName: w.cluster, AddonName: new("vpc-cni")})).
		fails(w, "ResourceNotFoundException")

	w.enableWindowsIPAM()
	w.pod("legacy", serverCore, "", onWindows)
	w.awaitEvent("pod does not have label " + privateAddress)
	w.kubectl("", "-n kube-system delete deployment vpc-resource-controller")
	w.awaitAddresses("9")
	w.lookUp("theirs", corev1.PodSucceeded)
	w.kubectl("", "delete mutatingwebhookconfiguration vpc-resource-mutating-webhook")
	w.awaitAddresses("0")

	w.equal(strings.Contains(mapRoles(), "eks:kube-proxy-windows"), true)
	w.deleteNodegroup("theirs")
	w.equal([]bool{strings.Contains(mapRoles(), "theirs"), strings.Contains(mapRoles(), "platform-team")}, []bool{false, true})
	w.kubectl("", `-n kube-system patch configmap aws-auth -p {"data":{"mapRoles":"["}}`)
	w.await("lab-linux-nodes is not mapped", func() any { return w.AWS.JoinErrors() })
}
