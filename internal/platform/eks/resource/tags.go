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

// TagInEC2 skips what has gone meanwhile, as an instance can at any time.
func TagInEC2(ctx context.Context, api *awsapi.Client, id string, t inventory.Tags) error {
	if _, err := api.EC2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: t.ForEC2()}); !awsapi.IsMissing(err) {
		return err
	}
	return nil
}

func TagInEKS(ctx context.Context, api *awsapi.Client, arn string, t inventory.Tags) error {
	_, err := api.EKS.TagResource(ctx, &ekssdk.TagResourceInput{ResourceArn: &arn, Tags: t})
	return err
}

// TagScalingGroup sets tags that new instances get too, if passedOn.
func TagScalingGroup(ctx context.Context, api *awsapi.Client, name string, t inventory.Tags, propagate bool) error {
	list := toScalingTags(t)
	for i := range list {
		list[i].ResourceId, list[i].ResourceType, list[i].PropagateAtLaunch = &name, new("auto-scaling-group"), &propagate
	}
	_, err := api.Scaling.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: list})
	return err
}

// TagRole adds tags to an IAM role.
func TagRole(ctx context.Context, api *awsapi.Client, name string, t inventory.Tags) error {
	_, err := api.IAM.TagRole(ctx, &iam.TagRoleInput{RoleName: &name, Tags: toIAMTags(t)})
	return err
}

// TagProfile adds tags to an instance profile.
func TagProfile(ctx context.Context, api *awsapi.Client, name string, t inventory.Tags) error {
	_, err := api.IAM.TagInstanceProfile(ctx, &iam.TagInstanceProfileInput{InstanceProfileName: &name, Tags: toIAMTags(t)})
	return err
}

func tagSpecifications(t inventory.Tags, resource ec2types.ResourceType) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: resource, Tags: t.ForEC2()}}
}

func toIAMTags(t inventory.Tags) []iamtypes.Tag {
	return inventory.TagList(t, func(key, value *string) iamtypes.Tag { return iamtypes.Tag{Key: key, Value: value} })
}

// toScalingTags leaves the instances' tags to the launch template.
func toScalingTags(t inventory.Tags) []scalingtypes.Tag {
	return inventory.TagList(t, func(key, value *string) scalingtypes.Tag {
		return scalingtypes.Tag{Key: key, Value: value, PropagateAtLaunch: new(false)}
	})
}
