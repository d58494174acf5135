package awsapi

import (
	"context"

	asg "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

// Each service is a struct of the calls that dormer makes, instead of the SDK's client, to keep the binary small.
// Helm's templates call methods by name, so the linker keeps every method of a type that an
// interface can reach, and a client has up to 800.

type call[In, Out, Options any] = func(context.Context, *In, ...func(*Options)) (*Out, error)

// EC2 has the calls that dormer makes to EC2.
type EC2 struct {
	AllocateAddress                call[ec2.AllocateAddressInput, ec2.AllocateAddressOutput, ec2.Options]
	AssociateRouteTable            call[ec2.AssociateRouteTableInput, ec2.AssociateRouteTableOutput, ec2.Options]
	AttachInternetGateway          call[ec2.AttachInternetGatewayInput, ec2.AttachInternetGatewayOutput, ec2.Options]
	AuthorizeSecurityGroupIngress  call[ec2.AuthorizeSecurityGroupIngressInput, ec2.AuthorizeSecurityGroupIngressOutput, ec2.Options]
	CreateInternetGateway          call[ec2.CreateInternetGatewayInput, ec2.CreateInternetGatewayOutput, ec2.Options]
	CreateLaunchTemplate           call[ec2.CreateLaunchTemplateInput, ec2.CreateLaunchTemplateOutput, ec2.Options]
	CreateNatGateway               call[ec2.CreateNatGatewayInput, ec2.CreateNatGatewayOutput, ec2.Options]
	CreateRoute                    call[ec2.CreateRouteInput, ec2.CreateRouteOutput, ec2.Options]
	CreateRouteTable               call[ec2.CreateRouteTableInput, ec2.CreateRouteTableOutput, ec2.Options]
	CreateSecurityGroup            call[ec2.CreateSecurityGroupInput, ec2.CreateSecurityGroupOutput, ec2.Options]
	CreateSubnet                   call[ec2.CreateSubnetInput, ec2.CreateSubnetOutput, ec2.Options]
	CreateTags                     call[ec2.CreateTagsInput, ec2.CreateTagsOutput, ec2.Options]
	CreateVpc                      call[ec2.CreateVpcInput, ec2.CreateVpcOutput, ec2.Options]
	CreateVpcEndpoint              call[ec2.CreateVpcEndpointInput, ec2.CreateVpcEndpointOutput, ec2.Options]
	DeleteInternetGateway          call[ec2.DeleteInternetGatewayInput, ec2.DeleteInternetGatewayOutput, ec2.Options]
	DeleteLaunchTemplate           call[ec2.DeleteLaunchTemplateInput, ec2.DeleteLaunchTemplateOutput, ec2.Options]
	DeleteNatGateway               call[ec2.DeleteNatGatewayInput, ec2.DeleteNatGatewayOutput, ec2.Options]
	DeleteNetworkInterface         call[ec2.DeleteNetworkInterfaceInput, ec2.DeleteNetworkInterfaceOutput, ec2.Options]
	DeleteRouteTable               call[ec2.DeleteRouteTableInput, ec2.DeleteRouteTableOutput, ec2.Options]
	DeleteSecurityGroup            call[ec2.DeleteSecurityGroupInput, ec2.DeleteSecurityGroupOutput, ec2.Options]
	DeleteSubnet                   call[ec2.DeleteSubnetInput, ec2.DeleteSubnetOutput, ec2.Options]
	DeleteVpc                      call[ec2.DeleteVpcInput, ec2.DeleteVpcOutput, ec2.Options]
	DeleteVpcEndpoints             call[ec2.DeleteVpcEndpointsInput, ec2.DeleteVpcEndpointsOutput, ec2.Options]
	DescribeAddresses              call[ec2.DescribeAddressesInput, ec2.DescribeAddressesOutput, ec2.Options]
	DescribeAvailabilityZones      call[ec2.DescribeAvailabilityZonesInput, ec2.DescribeAvailabilityZonesOutput, ec2.Options]
	DescribeImages                 call[ec2.DescribeImagesInput, ec2.DescribeImagesOutput, ec2.Options]
	DescribeInstanceAttribute      call[ec2.DescribeInstanceAttributeInput, ec2.DescribeInstanceAttributeOutput, ec2.Options]
	DescribeInstanceTypeOfferings  call[ec2.DescribeInstanceTypeOfferingsInput, ec2.DescribeInstanceTypeOfferingsOutput, ec2.Options]
	DescribeInstanceTypes          call[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput, ec2.Options]
	DescribeInstances              call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput, ec2.Options]
	DescribeInternetGateways       call[ec2.DescribeInternetGatewaysInput, ec2.DescribeInternetGatewaysOutput, ec2.Options]
	DescribeKeyPairs               call[ec2.DescribeKeyPairsInput, ec2.DescribeKeyPairsOutput, ec2.Options]
	DescribeLaunchTemplateVersions call[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput, ec2.Options]
	DescribeLaunchTemplates        call[ec2.DescribeLaunchTemplatesInput, ec2.DescribeLaunchTemplatesOutput, ec2.Options]
	DescribeNatGateways            call[ec2.DescribeNatGatewaysInput, ec2.DescribeNatGatewaysOutput, ec2.Options]
	DescribeNetworkInterfaces      call[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput, ec2.Options]
	DescribeRouteTables            call[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput, ec2.Options]
	DescribeSecurityGroupRules     call[ec2.DescribeSecurityGroupRulesInput, ec2.DescribeSecurityGroupRulesOutput, ec2.Options]
	DescribeSecurityGroups         call[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput, ec2.Options]
	DescribeSubnets                call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput, ec2.Options]
	DescribeVpcAttribute           call[ec2.DescribeVpcAttributeInput, ec2.DescribeVpcAttributeOutput, ec2.Options]
	DescribeVpcEndpoints           call[ec2.DescribeVpcEndpointsInput, ec2.DescribeVpcEndpointsOutput, ec2.Options]
	DescribeVpcs                   call[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput, ec2.Options]
	DetachInternetGateway          call[ec2.DetachInternetGatewayInput, ec2.DetachInternetGatewayOutput, ec2.Options]
	ModifySubnetAttribute          call[ec2.ModifySubnetAttributeInput, ec2.ModifySubnetAttributeOutput, ec2.Options]
	ModifyVpcAttribute             call[ec2.ModifyVpcAttributeInput, ec2.ModifyVpcAttributeOutput, ec2.Options]
	ReleaseAddress                 call[ec2.ReleaseAddressInput, ec2.ReleaseAddressOutput, ec2.Options]
	RevokeSecurityGroupIngress     call[ec2.RevokeSecurityGroupIngressInput, ec2.RevokeSecurityGroupIngressOutput, ec2.Options]
}

func newEC2(c *ec2.Client) *EC2 {
	return &EC2{
		AllocateAddress:                c.AllocateAddress,
		AssociateRouteTable:            c.AssociateRouteTable,
		AttachInternetGateway:          c.AttachInternetGateway,
		AuthorizeSecurityGroupIngress:  c.AuthorizeSecurityGroupIngress,
		CreateInternetGateway:          c.CreateInternetGateway,
		CreateLaunchTemplate:           c.CreateLaunchTemplate,
		CreateNatGateway:               c.CreateNatGateway,
		CreateRoute:                    c.CreateRoute,
		CreateRouteTable:               c.CreateRouteTable,
		CreateSecurityGroup:            c.CreateSecurityGroup,
		CreateSubnet:                   c.CreateSubnet,
		CreateTags:                     c.CreateTags,
		CreateVpc:                      c.CreateVpc,
		CreateVpcEndpoint:              c.CreateVpcEndpoint,
		DeleteInternetGateway:          c.DeleteInternetGateway,
		DeleteLaunchTemplate:           c.DeleteLaunchTemplate,
		DeleteNatGateway:               c.DeleteNatGateway,
		DeleteNetworkInterface:         c.DeleteNetworkInterface,
		DeleteRouteTable:               c.DeleteRouteTable,
		DeleteSecurityGroup:            c.DeleteSecurityGroup,
		DeleteSubnet:                   c.DeleteSubnet,
		DeleteVpc:                      c.DeleteVpc,
		DeleteVpcEndpoints:             c.DeleteVpcEndpoints,
		DescribeAddresses:              c.DescribeAddresses,
		DescribeAvailabilityZones:      c.DescribeAvailabilityZones,
		DescribeImages:                 c.DescribeImages,
		DescribeInstanceAttribute:      c.DescribeInstanceAttribute,
		DescribeInstanceTypeOfferings:  c.DescribeInstanceTypeOfferings,
		DescribeInstanceTypes:          c.DescribeInstanceTypes,
		DescribeInstances:              c.DescribeInstances,
		DescribeInternetGateways:       c.DescribeInternetGateways,
		DescribeKeyPairs:               c.DescribeKeyPairs,
		DescribeLaunchTemplateVersions: c.DescribeLaunchTemplateVersions,
		DescribeLaunchTemplates:        c.DescribeLaunchTemplates,
		DescribeNatGateways:            c.DescribeNatGateways,
		DescribeNetworkInterfaces:      c.DescribeNetworkInterfaces,
		DescribeRouteTables:            c.DescribeRouteTables,
		DescribeSecurityGroupRules:     c.DescribeSecurityGroupRules,
		DescribeSecurityGroups:         c.DescribeSecurityGroups,
		DescribeSubnets:                c.DescribeSubnets,
		DescribeVpcAttribute:           c.DescribeVpcAttribute,
		DescribeVpcEndpoints:           c.DescribeVpcEndpoints,
		DescribeVpcs:                   c.DescribeVpcs,
		DetachInternetGateway:          c.DetachInternetGateway,
		ModifySubnetAttribute:          c.ModifySubnetAttribute,
		ModifyVpcAttribute:             c.ModifyVpcAttribute,
		ReleaseAddress:                 c.ReleaseAddress,
		RevokeSecurityGroupIngress:     c.RevokeSecurityGroupIngress,
	}
}

// EKS has the calls that dormer makes to EKS.
type EKS struct {
	CreateAccessEntry          call[eks.CreateAccessEntryInput, eks.CreateAccessEntryOutput, eks.Options]
	CreateAddon                call[eks.CreateAddonInput, eks.CreateAddonOutput, eks.Options]
	CreateCluster              call[eks.CreateClusterInput, eks.CreateClusterOutput, eks.Options]
	CreateNodegroup            call[eks.CreateNodegroupInput, eks.CreateNodegroupOutput, eks.Options]
	DeleteAccessEntry          call[eks.DeleteAccessEntryInput, eks.DeleteAccessEntryOutput, eks.Options]
	DeleteCluster              call[eks.DeleteClusterInput, eks.DeleteClusterOutput, eks.Options]
	DeleteNodegroup            call[eks.DeleteNodegroupInput, eks.DeleteNodegroupOutput, eks.Options]
	DescribeAccessEntry        call[eks.DescribeAccessEntryInput, eks.DescribeAccessEntryOutput, eks.Options]
	DescribeAddon              call[eks.DescribeAddonInput, eks.DescribeAddonOutput, eks.Options]
	DescribeAddonConfiguration call[eks.DescribeAddonConfigurationInput, eks.DescribeAddonConfigurationOutput, eks.Options]
	DescribeCluster            call[eks.DescribeClusterInput, eks.DescribeClusterOutput, eks.Options]
	DescribeClusterVersions    call[eks.DescribeClusterVersionsInput, eks.DescribeClusterVersionsOutput, eks.Options]
	DescribeNodegroup          call[eks.DescribeNodegroupInput, eks.DescribeNodegroupOutput, eks.Options]
	DescribeUpdate             call[eks.DescribeUpdateInput, eks.DescribeUpdateOutput, eks.Options]
	ListAccessEntries          call[eks.ListAccessEntriesInput, eks.ListAccessEntriesOutput, eks.Options]
	ListClusters               call[eks.ListClustersInput, eks.ListClustersOutput, eks.Options]
	ListFargateProfiles        call[eks.ListFargateProfilesInput, eks.ListFargateProfilesOutput, eks.Options]
	ListNodegroups             call[eks.ListNodegroupsInput, eks.ListNodegroupsOutput, eks.Options]
	TagResource                call[eks.TagResourceInput, eks.TagResourceOutput, eks.Options]
	UpdateAddon                call[eks.UpdateAddonInput, eks.UpdateAddonOutput, eks.Options]
	UpdateNodegroupConfig      call[eks.UpdateNodegroupConfigInput, eks.UpdateNodegroupConfigOutput, eks.Options]
}

func newEKS(c *eks.Client) *EKS {
	return &EKS{
		CreateAccessEntry:          c.CreateAccessEntry,
		CreateAddon:                c.CreateAddon,
		CreateCluster:              c.CreateCluster,
		CreateNodegroup:            c.CreateNodegroup,
		DeleteAccessEntry:          c.DeleteAccessEntry,
		DeleteCluster:              c.DeleteCluster,
		DeleteNodegroup:            c.DeleteNodegroup,
		DescribeAccessEntry:        c.DescribeAccessEntry,
		DescribeAddon:              c.DescribeAddon,
		DescribeAddonConfiguration: c.DescribeAddonConfiguration,
		DescribeCluster:            c.DescribeCluster,
		DescribeClusterVersions:    c.DescribeClusterVersions,
		DescribeNodegroup:          c.DescribeNodegroup,
		DescribeUpdate:             c.DescribeUpdate,
		ListAccessEntries:          c.ListAccessEntries,
		ListClusters:               c.ListClusters,
		ListFargateProfiles:        c.ListFargateProfiles,
		ListNodegroups:             c.ListNodegroups,
		TagResource:                c.TagResource,
		UpdateAddon:                c.UpdateAddon,
		UpdateNodegroupConfig:      c.UpdateNodegroupConfig,
	}
}

// IAM has the calls that dormer makes to IAM.
type IAM struct {
	AddRoleToInstanceProfile      call[iam.AddRoleToInstanceProfileInput, iam.AddRoleToInstanceProfileOutput, iam.Options]
	AttachRolePolicy              call[iam.AttachRolePolicyInput, iam.AttachRolePolicyOutput, iam.Options]
	CreateInstanceProfile         call[iam.CreateInstanceProfileInput, iam.CreateInstanceProfileOutput, iam.Options]
	CreateRole                    call[iam.CreateRoleInput, iam.CreateRoleOutput, iam.Options]
	DeleteInstanceProfile         call[iam.DeleteInstanceProfileInput, iam.DeleteInstanceProfileOutput, iam.Options]
	DeleteRole                    call[iam.DeleteRoleInput, iam.DeleteRoleOutput, iam.Options]
	DetachRolePolicy              call[iam.DetachRolePolicyInput, iam.DetachRolePolicyOutput, iam.Options]
	GetInstanceProfile            call[iam.GetInstanceProfileInput, iam.GetInstanceProfileOutput, iam.Options]
	GetPolicy                     call[iam.GetPolicyInput, iam.GetPolicyOutput, iam.Options]
	GetRole                       call[iam.GetRoleInput, iam.GetRoleOutput, iam.Options]
	ListAttachedRolePolicies      call[iam.ListAttachedRolePoliciesInput, iam.ListAttachedRolePoliciesOutput, iam.Options]
	ListRolePolicies              call[iam.ListRolePoliciesInput, iam.ListRolePoliciesOutput, iam.Options]
	PutRolePermissionsBoundary    call[iam.PutRolePermissionsBoundaryInput, iam.PutRolePermissionsBoundaryOutput, iam.Options]
	RemoveRoleFromInstanceProfile call[iam.RemoveRoleFromInstanceProfileInput, iam.RemoveRoleFromInstanceProfileOutput, iam.Options]
	TagInstanceProfile            call[iam.TagInstanceProfileInput, iam.TagInstanceProfileOutput, iam.Options]
	TagRole                       call[iam.TagRoleInput, iam.TagRoleOutput, iam.Options]
}

func newIAM(c *iam.Client) *IAM {
	return &IAM{
		AddRoleToInstanceProfile:      c.AddRoleToInstanceProfile,
		AttachRolePolicy:              c.AttachRolePolicy,
		CreateInstanceProfile:         c.CreateInstanceProfile,
		CreateRole:                    c.CreateRole,
		DeleteInstanceProfile:         c.DeleteInstanceProfile,
		DeleteRole:                    c.DeleteRole,
		DetachRolePolicy:              c.DetachRolePolicy,
		GetInstanceProfile:            c.GetInstanceProfile,
		GetPolicy:                     c.GetPolicy,
		GetRole:                       c.GetRole,
		ListAttachedRolePolicies:      c.ListAttachedRolePolicies,
		ListRolePolicies:              c.ListRolePolicies,
		PutRolePermissionsBoundary:    c.PutRolePermissionsBoundary,
		RemoveRoleFromInstanceProfile: c.RemoveRoleFromInstanceProfile,
		TagInstanceProfile:            c.TagInstanceProfile,
		TagRole:                       c.TagRole,
	}
}

type asgCall[In, Out any] = call[In, Out, asg.Options]

// Scaling has the calls that dormer makes to EC2 Auto Scaling.
type Scaling struct {
	CreateAutoScalingGroup              asgCall[asg.CreateAutoScalingGroupInput, asg.CreateAutoScalingGroupOutput]
	CreateOrUpdateTags                  asgCall[asg.CreateOrUpdateTagsInput, asg.CreateOrUpdateTagsOutput]
	DeleteAutoScalingGroup              asgCall[asg.DeleteAutoScalingGroupInput, asg.DeleteAutoScalingGroupOutput]
	DescribeAutoScalingGroups           asgCall[asg.DescribeAutoScalingGroupsInput, asg.DescribeAutoScalingGroupsOutput]
	DescribeScalingActivities           asgCall[asg.DescribeScalingActivitiesInput, asg.DescribeScalingActivitiesOutput]
	ResumeProcesses                     asgCall[asg.ResumeProcessesInput, asg.ResumeProcessesOutput]
	SuspendProcesses                    asgCall[asg.SuspendProcessesInput, asg.SuspendProcessesOutput]
	TerminateInstanceInAutoScalingGroup asgCall[asg.TerminateInstanceInAutoScalingGroupInput, asg.TerminateInstanceInAutoScalingGroupOutput]
	UpdateAutoScalingGroup              asgCall[asg.UpdateAutoScalingGroupInput, asg.UpdateAutoScalingGroupOutput]
}

func newScaling(c *asg.Client) *Scaling {
	return &Scaling{
		CreateAutoScalingGroup:              c.CreateAutoScalingGroup,
		CreateOrUpdateTags:                  c.CreateOrUpdateTags,
		DeleteAutoScalingGroup:              c.DeleteAutoScalingGroup,
		DescribeAutoScalingGroups:           c.DescribeAutoScalingGroups,
		DescribeScalingActivities:           c.DescribeScalingActivities,
		ResumeProcesses:                     c.ResumeProcesses,
		SuspendProcesses:                    c.SuspendProcesses,
		TerminateInstanceInAutoScalingGroup: c.TerminateInstanceInAutoScalingGroup,
		UpdateAutoScalingGroup:              c.UpdateAutoScalingGroup,
	}
}

// SSM has the calls that dormer makes to Systems Manager.
type SSM struct {
	GetParameter call[ssm.GetParameterInput, ssm.GetParameterOutput, ssm.Options]
}

func newSSM(c *ssm.Client) *SSM {
	return &SSM{
		GetParameter: c.GetParameter,
	}
}

// ELB has the calls that dormer makes for Application and Network Load Balancers.
type ELB struct {
	DescribeLoadBalancers call[elb.DescribeLoadBalancersInput, elb.DescribeLoadBalancersOutput, elb.Options]
	DescribeTags          call[elb.DescribeTagsInput, elb.DescribeTagsOutput, elb.Options]
}

func newELB(c *elb.Client) *ELB {
	return &ELB{
		DescribeLoadBalancers: c.DescribeLoadBalancers,
		DescribeTags:          c.DescribeTags,
	}
}

// KMS has the calls that dormer makes to KMS.
type KMS struct {
	DescribeKey call[kms.DescribeKeyInput, kms.DescribeKeyOutput, kms.Options]
}

func newKMS(c *kms.Client) *KMS {
	return &KMS{
		DescribeKey: c.DescribeKey,
	}
}

// Logs has the calls that dormer makes to CloudWatch Logs.
type Logs struct {
	CreateLogGroup     call[logs.CreateLogGroupInput, logs.CreateLogGroupOutput, logs.Options]
	PutRetentionPolicy call[logs.PutRetentionPolicyInput, logs.PutRetentionPolicyOutput, logs.Options]
}

func newLogs(c *logs.Client) *Logs {
	return &Logs{
		CreateLogGroup:     c.CreateLogGroup,
		PutRetentionPolicy: c.PutRetentionPolicy,
	}
}
