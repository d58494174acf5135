//go:build full

package aws_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/tools"
)

func TestSelfManaged(t *testing.T) {
	w := start(t, tools.Newest, aws.Options{AuthMode: aws.API})
	vpc := w.AWS.VPC
	w.enableWindowsIPAM()
	before := w.AWS.Inventory()
	role, group := w.role("win"), w.securityGroup("win")
	w.profile("win")
	rules := map[string]string{vpc.LinuxGroup: w.admit(vpc.LinuxGroup, *group)}

	w.part("an instance joins only when all is right", func(w *world) {
		id := w.launch(userData(w.join()), "owned", *group)
		w.awaitJoinError(id, "not mapped")
		w.entry(role, "EC2_WINDOWS").ok(w)
		w.awaitJoinError(id, "security groups")
		rules[vpc.ClusterGroup] = w.admit(vpc.ClusterGroup, *group)
		w.awaitNodes(1)
		w.awaitAddresses("5")
		// The bootstrap script guessed the Service CIDR.
		w.lookUp("guessed", corev1.PodFailed)
		w.terminate(id)
		w.awaitNodes(0)

		for want, id := range map[string]string{
			"lacks the tag":     w.launch(userData(w.join()), "shared", *group),
			"<powershell>":      w.launch(new(base64.StdEncoding.EncodeToString([]byte("#!/bin/bash"))), "owned", *group),
			"NoSuchParameter":   w.launch(userData(w.join()+" -NoSuchParameter 1"), "owned", *group),
			"another CA":        w.launch(userData(strings.Replace(w.join(), "CA '", "CA 'x", 1)), "owned", *group),
			"real kubelet":      w.launch(userData(w.join()+" -KubeletExtraArgs '--node-labels=node-role.kubernetes.io/win=a'"), "owned", *group),
			"names the cluster": w.launch(userData(bootstrap+" -EKSClusterName other"), "owned", *group),
		} {
			w.awaitJoinError(id, want)
			w.terminate(id)
		}
	})

	name, ami := new("win"), w.stockAMI()
	template := w.template("win", ec2types.RequestLaunchTemplateData{
		ImageId: ami, IamInstanceProfile: &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: name},
		NetworkInterfaces: []ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest{
			{DeviceIndex: new(int32(0)), Groups: []string{*group}},
		},
		UserData: userData(w.join() + serviceCIDRFlag +
			" -KubeletExtraArgs '--max-pods=20 --system-reserved=memory=2Gi --register-with-taints=os=windows:NoSchedule'"),
	})
	describe := func() []scalingtypes.AutoScalingGroup {
		return try(w.scaling.DescribeAutoScalingGroups(w.ctx, &autoscaling.DescribeAutoScalingGroupsInput{
			Filters: []scalingtypes.Filter{{Name: new("tag:kubernetes.io/cluster/lab"), Values: []string{"owned"}}},
		})).ok(w).AutoScalingGroups
	}
	w.part("an Auto Scaling group makes nodes", func(w *world) {
		try(w.scaling.CreateAutoScalingGroup(w.ctx, &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: name, MinSize: new(int32(1)), MaxSize: new(int32(3)),
			DesiredCapacity: new(int32(2)), VPCZoneIdentifier: new(strings.Join(vpc.PrivateSubnets, ",")),
			Tags: []scalingtypes.Tag{{Key: new("kubernetes.io/cluster/lab"), Value: new("owned"), PropagateAtLaunch: new(true)}},
			MixedInstancesPolicy: &scalingtypes.MixedInstancesPolicy{LaunchTemplate: &scalingtypes.LaunchTemplate{
				LaunchTemplateSpecification: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: template},
				Overrides:                   []scalingtypes.LaunchTemplateOverrides{{InstanceType: new("m5.xlarge")}},
			}},
		})).ok(w)
		node := w.awaitNodes(2)[0]
		w.equal([]string{node.Status.Allocatable.Pods().String(), node.Status.Allocatable.Memory().String(), node.Spec.Taints[0].Key},
			[]string{"20", "14Gi", "os"})
		w.awaitAddresses("14")
		w.lookUp("passed", corev1.PodSucceeded)
		shrink := func() result[*autoscaling.TerminateInstanceInAutoScalingGroupOutput] {
			return try(w.scaling.TerminateInstanceInAutoScalingGroup(w.ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
				InstanceId: describe()[0].Instances[0].InstanceId, ShouldDecrementDesiredCapacity: new(true),
			}))
		}
		shrink().ok(w)
		shrink().fails(w, "ValidationError")
		w.awaitNodes(1)
	})
	w.part("an AMI goes private", func(w *world) {
		w.AWS.PublishImages()
		w.AWS.MakePrivate(*ami)
		w.equal(*w.stockAMI() == *ami, false)
		w.equal(len(try(w.ec2.DescribeImages(w.ctx, &ec2.DescribeImagesInput{ImageIds: []string{*ami, *w.stockAMI()}})).ok(w).Images), 1)
		try(w.scaling.UpdateAutoScalingGroup(w.ctx,
			&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, MinSize: new(int32(2))})).
			ok(w)
		w.await("Not authorized for images", func() any {
			return *try(w.scaling.DescribeScalingActivities(w.ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: name})).
				ok(w).Activities[0].Description
		})
		got := describe()[0]
		w.equal([]any{*got.DesiredCapacity, got.LaunchTemplate == nil, *got.MixedInstancesPolicy.LaunchTemplate.Overrides[0].InstanceType},
			[]any{int32(2), true, "m5.xlarge"})
	})
	w.part("resources are found by tag", func(w *world) {
		found := try(w.ec2.DescribeSecurityGroupRules(w.ctx, &ec2.DescribeSecurityGroupRulesInput{Filters: ours})).ok(w).SecurityGroupRules
		w.equal([]any{len(found), found[0].Description, found[0].ReferencedGroupInfo.GroupId, len(found[0].Tags)},
			[]any{2, new("nodes"), group, 1})
		try(w.ec2.AuthorizeSecurityGroupIngress(w.ctx, &ec2.AuthorizeSecurityGroupIngressInput{
			GroupId: &vpc.LinuxGroup, IpPermissions: []ec2types.IpPermission{
				{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: group}}},
			},
		})).fails(w, "InvalidPermission.Duplicate")
		w.equal(len(try(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{Filters: ours})).ok(w).SecurityGroups), 1)
		w.equal(len(try(w.ec2.DescribeLaunchTemplates(w.ctx, &ec2.DescribeLaunchTemplatesInput{Filters: ours})).ok(w).LaunchTemplates[0].Tags), 1)
		data := try(w.ec2.DescribeLaunchTemplateVersions(w.ctx,
			&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: template, Versions: []string{"$Latest"}})).
			ok(w).LaunchTemplateVersions[0].LaunchTemplateData
		w.equal([]any{data.ImageId, data.IamInstanceProfile.Name, data.NetworkInterfaces[0].Groups, len(data.TagSpecifications)},
			[]any{ami, name, []string{*group}, 0})
		w.await("-EKSClusterName", func() any { return string(try(base64.StdEncoding.DecodeString(*data.UserData)).ok(w)) })
		entry := try(w.eks.DescribeAccessEntry(w.ctx, &eks.DescribeAccessEntryInput{ClusterName: w.cluster, PrincipalArn: role})).
			ok(w).AccessEntry
		w.equal([]any{
			entry.Tags["owner"], entry.CreatedAt.After(*try(w.iam.GetRole(w.ctx, &iam.GetRoleInput{RoleName: name})).ok(w).Role.CreateDate),
		}, []any{"test", true})
	})
	deleteRole := func(w *world) {
		try(w.iam.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: name})).fails(w, "DeleteConflict")
		try(w.iam.RemoveRoleFromInstanceProfile(w.ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: name, RoleName: name})).ok(w)
		try(w.iam.RemoveRoleFromInstanceProfile(w.ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: name, RoleName: name})).
			fails(w, "NoSuchEntity")
		try(w.iam.DeleteInstanceProfile(w.ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: name})).ok(w)
		for _, policy := range try(w.iam.ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name})).
			ok(w).AttachedPolicies {
			try(w.iam.DetachRolePolicy(w.ctx, &iam.DetachRolePolicyInput{RoleName: name, PolicyArn: policy.PolicyArn})).ok(w)
		}
		try(w.iam.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: name})).ok(w)
	}
	w.part("an access entry does not apply to a recreated role", func(w *world) {
		deleteRole(w)
		w.role("win")
		w.profile("win")
		w.await("win is not mapped", func() any { return w.AWS.JoinErrors() })
	})
	w.part("everything can be deleted in order", func(w *world) {
		deleteGroup := func() result[*ec2.DeleteSecurityGroupOutput] {
			return try(w.ec2.DeleteSecurityGroup(w.ctx, &ec2.DeleteSecurityGroupInput{GroupId: group}))
		}
		try(w.scaling.DeleteAutoScalingGroup(w.ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name})).fails(w,
			"ResourceInUse")
		try(w.scaling.DeleteAutoScalingGroup(w.ctx,
			&autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name, ForceDelete: new(true)})).
			ok(w)
		w.await("0", func() any { return len(describe()) })
		for group, rule := range rules {
			deleteGroup().fails(w, "DependencyViolation")
			try(w.ec2.RevokeSecurityGroupIngress(w.ctx,
				&ec2.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: []string{rule}})).
				ok(w)
		}
		deleteGroup().ok(w)
		try(w.ec2.DeleteLaunchTemplate(w.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: template})).ok(w)
		try(w.ec2.DeleteLaunchTemplate(w.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: template})).
			fails(w, "InvalidLaunchTemplateId.NotFound")
		try(w.eks.DeleteAccessEntry(w.ctx, &eks.DeleteAccessEntryInput{ClusterName: w.cluster, PrincipalArn: role})).ok(w)
		deleteRole(w)
		w.equal(w.AWS.Inventory(), before)
	})
}
