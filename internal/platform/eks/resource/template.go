package resource

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
)

// LaunchTemplate is a launch template to create. Image, InstanceType and Profile are empty if EKS supplies them.
type LaunchTemplate struct {
	Name, Device, UserData       string
	Image, InstanceType, Profile string
	Spec                         config.EKSPool
	SecurityGroups               []string
	Tags, InstanceTags           inventory.Tags
	HopLimit                     int
}

// Create creates the launch template.
func (t LaunchTemplate) Create(ctx context.Context, run Run) error {
	disk := &ec2types.LaunchTemplateEbsBlockDeviceRequest{
		VolumeSize: new(int32(t.Spec.VolumeSize)), VolumeType: ec2types.VolumeType(t.Spec.VolumeType),
		Encrypted: new(true), KmsKeyId: optional(t.Spec.KMSKey), DeleteOnTermination: new(true),
	}
	data := &ec2types.RequestLaunchTemplateData{
		ImageId: optional(t.Image), InstanceType: ec2types.InstanceType(t.InstanceType),
		KeyName: optional(t.Spec.KeyPair), SecurityGroupIds: t.SecurityGroups,
		UserData:            optional(base64.StdEncoding.EncodeToString([]byte(t.UserData))),
		BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{{DeviceName: &t.Device, Ebs: disk}},
		MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{
			HttpTokens: ec2types.LaunchTemplateHttpTokensStateRequired, HttpPutResponseHopLimit: new(int32(t.HopLimit)),
		},
		TagSpecifications: []ec2types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: ec2types.ResourceTypeInstance, Tags: t.InstanceTags.ToEC2()},
			{ResourceType: ec2types.ResourceTypeVolume, Tags: t.Tags.ToEC2()},
		},
	}
	if t.Profile != "" {
		data.IamInstanceProfile = &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: &t.Profile}
	}
	input := &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &t.Name, LaunchTemplateData: data, TagSpecifications: tagSpecifications(t.Tags, ec2types.ResourceTypeLaunchTemplate),
	}
	return ensureCreated(ctx, run, run.AWS.EC2.CreateLaunchTemplate, input)
}

// HCL writes the launch template as Terraform, and returns a reference to it.
func (t LaunchTemplate) HCL(f *terraform.File, name string) inventory.TemplateRef {
	b := f.Resource("aws_launch_template", name).Text("name", t.Name).Text("image_id", t.Image).Text("instance_type", t.InstanceType).
		Text("key_name", t.Spec.KeyPair).
		Texts("vpc_security_group_ids", t.SecurityGroups).Script("user_data", t.UserData)
	if t.Profile != "" {
		b.Block("iam_instance_profile").Text("name", t.Profile)
	}
	b.Block("block_device_mappings").Text("device_name", t.Device).Block("ebs").Number("volume_size", t.Spec.VolumeSize).
		Text("volume_type", t.Spec.VolumeType).
		Bool("encrypted", true).Text("kms_key_id", t.Spec.KMSKey).Bool("delete_on_termination", true)
	b.Block("metadata_options").Text("http_tokens", string(ec2types.LaunchTemplateHttpTokensStateRequired)).
		Number("http_put_response_hop_limit", t.HopLimit)
	b.Block("tag_specifications").Text("resource_type", string(ec2types.ResourceTypeInstance)).Map("tags", t.InstanceTags)
	b.Block("tag_specifications").Text("resource_type", string(ec2types.ResourceTypeVolume)).Map("tags", t.Tags)
	b.Map("tags", t.Tags).Block("lifecycle").Bool("create_before_destroy", true)
	return inventory.TemplateRef{ID: b.Ref("id"), Version: b.Ref("latest_version")}
}

// FindTemplate waits until EC2 lists a launch template of dormer's, and returns its ID.
func FindTemplate(ctx context.Context, run Run, c inventory.Cluster, name string) (id string, err error) {
	input := &ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{name}}
	found, err := retry(ctx, run.Wait, "EC2 to list the launch template", awsapi.IsMissing, run.AWS.EC2.DescribeLaunchTemplates, input)
	if err != nil {
		return "", err
	}
	if len(found.LaunchTemplates) != 1 || !c.OwnershipOf(inventory.EC2Tags(found.LaunchTemplates[0].Tags)).Own {
		return "", fmt.Errorf("the launch template %s lacks dormer's tags; delete it", name)
	}
	return aws.ToString(found.LaunchTemplates[0].LaunchTemplateId), nil
}

// DeleteTemplate deletes a launch template.
func DeleteTemplate(ctx context.Context, run Run, name string) error {
	return ensureDeleted(ctx, run, name, run.AWS.EC2.DeleteLaunchTemplate, &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: &name})
}
