package resource

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

// TagInEC2 adds tags to an EC2 resource. It ignores a resource that no longer exists, because an instance can be terminated at any time.
func TagInEC2(ctx context.Context, run Run, id string, t inventory.Tags) error {
	_, err := run.AWS.EC2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: t.ToEC2()})
	return awsapi.IgnoreMissing(err)
}

// TagInEKS adds tags to an EKS resource.
func TagInEKS(ctx context.Context, run Run, arn string, t inventory.Tags) error {
	_, err := run.AWS.EKS.TagResource(ctx, &ekssdk.TagResourceInput{ResourceArn: &arn, Tags: t})
	return err
}

// TagScalingGroup adds tags to an Auto Scaling group. New instances get them too if propagate is set.
func TagScalingGroup(ctx context.Context, run Run, name string, t inventory.Tags, propagate bool) error {
	list := toScalingTags(t)
	for i := range list {
		list[i].ResourceId = &name
		list[i].ResourceType = new("auto-scaling-group")
		list[i].PropagateAtLaunch = &propagate
	}
	_, err := run.AWS.Scaling.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: list})
	return err
}

// TagRole adds tags to an IAM role.
func TagRole(ctx context.Context, run Run, name string, t inventory.Tags) error {
	_, err := run.AWS.IAM.TagRole(ctx, &iam.TagRoleInput{RoleName: &name, Tags: toIAMTags(t)})
	return err
}

// TagProfile adds tags to an instance profile.
func TagProfile(ctx context.Context, run Run, name string, t inventory.Tags) error {
	_, err := run.AWS.IAM.TagInstanceProfile(ctx, &iam.TagInstanceProfileInput{InstanceProfileName: &name, Tags: toIAMTags(t)})
	return err
}

func tagSpecifications(t inventory.Tags, resource ec2types.ResourceType) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: resource, Tags: t.ToEC2()}}
}

func toIAMTags(t inventory.Tags) []iamtypes.Tag {
	return inventory.TagList(t, func(key, value *string) iamtypes.Tag { return iamtypes.Tag{Key: key, Value: value} })
}

// toScalingTags does not propagate the tags, because instances get theirs from the launch template.
func toScalingTags(t inventory.Tags) []scalingtypes.Tag {
	return inventory.TagList(t, func(key, value *string) scalingtypes.Tag {
		return scalingtypes.Tag{Key: key, Value: value, PropagateAtLaunch: new(false)}
	})
}
