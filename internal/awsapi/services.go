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
// The constructors need no field names: each call has its own type, so a wrong order does not compile.

// Call is a method of one of the SDK's clients.
type Call[In, Out, Options any] = func(context.Context, *In, ...func(*Options)) (*Out, error)

type (
	asgCall[In, Out any] = Call[In, Out, asg.Options]
	ec2Call[In, Out any] = Call[In, Out, ec2.Options]
	eksCall[In, Out any] = Call[In, Out, eks.Options]
	iamCall[In, Out any] = Call[In, Out, iam.Options]
)

// EC2 has the calls that dormer makes to EC2.
type EC2 struct {
	AllocateAddress                ec2Call[ec2.AllocateAddressInput, ec2.AllocateAddressOutput]
	AssociateRouteTable            ec2Call[ec2.AssociateRouteTableInput, ec2.AssociateRouteTableOutput]
	AttachInternetGateway          ec2Call[ec2.AttachInternetGatewayInput, ec2.AttachInternetGatewayOutput]
	AuthorizeSecurityGroupIngress  ec2Call[ec2.AuthorizeSecurityGroupIngressInput, ec2.AuthorizeSecurityGroupIngressOutput]
	CreateInternetGateway          ec2Call[ec2.CreateInternetGatewayInput, ec2.CreateInternetGatewayOutput]
	CreateLaunchTemplate           ec2Call[ec2.CreateLaunchTemplateInput, ec2.CreateLaunchTemplateOutput]
	CreateNatGateway               ec2Call[ec2.CreateNatGatewayInput, ec2.CreateNatGatewayOutput]
	CreateRoute                    ec2Call[ec2.CreateRouteInput, ec2.CreateRouteOutput]
	CreateRouteTable               ec2Call[ec2.CreateRouteTableInput, ec2.CreateRouteTableOutput]
	CreateSecurityGroup            ec2Call[ec2.CreateSecurityGroupInput, ec2.CreateSecurityGroupOutput]
	CreateSubnet                   ec2Call[ec2.CreateSubnetInput, ec2.CreateSubnetOutput]
	CreateTags                     ec2Call[ec2.CreateTagsInput, ec2.CreateTagsOutput]
	CreateVpc                      ec2Call[ec2.CreateVpcInput, ec2.CreateVpcOutput]
	CreateVpcEndpoint              ec2Call[ec2.CreateVpcEndpointInput, ec2.CreateVpcEndpointOutput]
	DeleteInternetGateway          ec2Call[ec2.DeleteInternetGatewayInput, ec2.DeleteInternetGatewayOutput]
	DeleteLaunchTemplate           ec2Call[ec2.DeleteLaunchTemplateInput, ec2.DeleteLaunchTemplateOutput]
	DeleteNatGateway               ec2Call[ec2.DeleteNatGatewayInput, ec2.DeleteNatGatewayOutput]
	DeleteNetworkInterface         ec2Call[ec2.DeleteNetworkInterfaceInput, ec2.DeleteNetworkInterfaceOutput]
	DeleteRouteTable               ec2Call[ec2.DeleteRouteTableInput, ec2.DeleteRouteTableOutput]
	DeleteSecurityGroup            ec2Call[ec2.DeleteSecurityGroupInput, ec2.DeleteSecurityGroupOutput]
	DeleteSubnet                   ec2Call[ec2.DeleteSubnetInput, ec2.DeleteSubnetOutput]
	DeleteVpc                      ec2Call[ec2.DeleteVpcInput, ec2.DeleteVpcOutput]
	DeleteVpcEndpoints             ec2Call[ec2.DeleteVpcEndpointsInput, ec2.DeleteVpcEndpointsOutput]
	DescribeAddresses              ec2Call[ec2.DescribeAddressesInput, ec2.DescribeAddressesOutput]
	DescribeAvailabilityZones      ec2Call[ec2.DescribeAvailabilityZonesInput, ec2.DescribeAvailabilityZonesOutput]
	DescribeImages                 ec2Call[ec2.DescribeImagesInput, ec2.DescribeImagesOutput]
	DescribeInstanceAttribute      ec2Call[ec2.DescribeInstanceAttributeInput, ec2.DescribeInstanceAttributeOutput]
	DescribeInstanceTypeOfferings  ec2Call[ec2.DescribeInstanceTypeOfferingsInput, ec2.DescribeInstanceTypeOfferingsOutput]
	DescribeInstanceTypes          ec2Call[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput]
	DescribeInstances              ec2Call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	DescribeInternetGateways       ec2Call[ec2.DescribeInternetGatewaysInput, ec2.DescribeInternetGatewaysOutput]
	DescribeKeyPairs               ec2Call[ec2.DescribeKeyPairsInput, ec2.DescribeKeyPairsOutput]
	DescribeLaunchTemplateVersions ec2Call[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput]
	DescribeLaunchTemplates        ec2Call[ec2.DescribeLaunchTemplatesInput, ec2.DescribeLaunchTemplatesOutput]
	DescribeNatGateways            ec2Call[ec2.DescribeNatGatewaysInput, ec2.DescribeNatGatewaysOutput]
	DescribeNetworkInterfaces      ec2Call[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput]
	DescribeRouteTables            ec2Call[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput]
	DescribeSecurityGroupRules     ec2Call[ec2.DescribeSecurityGroupRulesInput, ec2.DescribeSecurityGroupRulesOutput]
	DescribeSecurityGroups         ec2Call[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	DescribeSubnets                ec2Call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	DescribeVpcAttribute           ec2Call[ec2.DescribeVpcAttributeInput, ec2.DescribeVpcAttributeOutput]
	DescribeVpcEndpoints           ec2Call[ec2.DescribeVpcEndpointsInput, ec2.DescribeVpcEndpointsOutput]
	DescribeVpcs                   ec2Call[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput]
	DetachInternetGateway          ec2Call[ec2.DetachInternetGatewayInput, ec2.DetachInternetGatewayOutput]
	ModifySubnetAttribute          ec2Call[ec2.ModifySubnetAttributeInput, ec2.ModifySubnetAttributeOutput]
	ModifyVpcAttribute             ec2Call[ec2.ModifyVpcAttributeInput, ec2.ModifyVpcAttributeOutput]
	ReleaseAddress                 ec2Call[ec2.ReleaseAddressInput, ec2.ReleaseAddressOutput]
	RevokeSecurityGroupIngress     ec2Call[ec2.RevokeSecurityGroupIngressInput, ec2.RevokeSecurityGroupIngressOutput]
}

func newEC2(c *ec2.Client) *EC2 {
	return &EC2{
		c.AllocateAddress,
		c.AssociateRouteTable,
		c.AttachInternetGateway,
		c.AuthorizeSecurityGroupIngress,
		c.CreateInternetGateway,
		c.CreateLaunchTemplate,
		c.CreateNatGateway,
		c.CreateRoute,
		c.CreateRouteTable,
		c.CreateSecurityGroup,
		c.CreateSubnet,
		c.CreateTags,
		c.CreateVpc,
		c.CreateVpcEndpoint,
		c.DeleteInternetGateway,
		c.DeleteLaunchTemplate,
		c.DeleteNatGateway,
		c.DeleteNetworkInterface,
		c.DeleteRouteTable,
		c.DeleteSecurityGroup,
		c.DeleteSubnet,
		c.DeleteVpc,
		c.DeleteVpcEndpoints,
		c.DescribeAddresses,
		c.DescribeAvailabilityZones,
		c.DescribeImages,
		c.DescribeInstanceAttribute,
		c.DescribeInstanceTypeOfferings,
		c.DescribeInstanceTypes,
		c.DescribeInstances,
		c.DescribeInternetGateways,
		c.DescribeKeyPairs,
		c.DescribeLaunchTemplateVersions,
		c.DescribeLaunchTemplates,
		c.DescribeNatGateways,
		c.DescribeNetworkInterfaces,
		c.DescribeRouteTables,
		c.DescribeSecurityGroupRules,
		c.DescribeSecurityGroups,
		c.DescribeSubnets,
		c.DescribeVpcAttribute,
		c.DescribeVpcEndpoints,
		c.DescribeVpcs,
		c.DetachInternetGateway,
		c.ModifySubnetAttribute,
		c.ModifyVpcAttribute,
		c.ReleaseAddress,
		c.RevokeSecurityGroupIngress,
	}
}

// EKS has the calls that dormer makes to EKS.
type EKS struct {
	CreateAccessEntry          eksCall[eks.CreateAccessEntryInput, eks.CreateAccessEntryOutput]
	CreateAddon                eksCall[eks.CreateAddonInput, eks.CreateAddonOutput]
	CreateCluster              eksCall[eks.CreateClusterInput, eks.CreateClusterOutput]
	CreateNodegroup            eksCall[eks.CreateNodegroupInput, eks.CreateNodegroupOutput]
	DeleteAccessEntry          eksCall[eks.DeleteAccessEntryInput, eks.DeleteAccessEntryOutput]
	DeleteCluster              eksCall[eks.DeleteClusterInput, eks.DeleteClusterOutput]
	DeleteNodegroup            eksCall[eks.DeleteNodegroupInput, eks.DeleteNodegroupOutput]
	DescribeAccessEntry        eksCall[eks.DescribeAccessEntryInput, eks.DescribeAccessEntryOutput]
	DescribeAddon              eksCall[eks.DescribeAddonInput, eks.DescribeAddonOutput]
	DescribeAddonConfiguration eksCall[eks.DescribeAddonConfigurationInput, eks.DescribeAddonConfigurationOutput]
	DescribeCluster            eksCall[eks.DescribeClusterInput, eks.DescribeClusterOutput]
	DescribeClusterVersions    eksCall[eks.DescribeClusterVersionsInput, eks.DescribeClusterVersionsOutput]
	DescribeNodegroup          eksCall[eks.DescribeNodegroupInput, eks.DescribeNodegroupOutput]
	DescribeUpdate             eksCall[eks.DescribeUpdateInput, eks.DescribeUpdateOutput]
	ListAccessEntries          eksCall[eks.ListAccessEntriesInput, eks.ListAccessEntriesOutput]
	ListClusters               eksCall[eks.ListClustersInput, eks.ListClustersOutput]
	ListFargateProfiles        eksCall[eks.ListFargateProfilesInput, eks.ListFargateProfilesOutput]
	ListNodegroups             eksCall[eks.ListNodegroupsInput, eks.ListNodegroupsOutput]
	TagResource                eksCall[eks.TagResourceInput, eks.TagResourceOutput]
	UpdateAddon                eksCall[eks.UpdateAddonInput, eks.UpdateAddonOutput]
	UpdateNodegroupConfig      eksCall[eks.UpdateNodegroupConfigInput, eks.UpdateNodegroupConfigOutput]
}

func newEKS(c *eks.Client) *EKS {
	return &EKS{
		c.CreateAccessEntry,
		c.CreateAddon,
		c.CreateCluster,
		c.CreateNodegroup,
		c.DeleteAccessEntry,
		c.DeleteCluster,
		c.DeleteNodegroup,
		c.DescribeAccessEntry,
		c.DescribeAddon,
		c.DescribeAddonConfiguration,
		c.DescribeCluster,
		c.DescribeClusterVersions,
		c.DescribeNodegroup,
		c.DescribeUpdate,
		c.ListAccessEntries,
		c.ListClusters,
		c.ListFargateProfiles,
		c.ListNodegroups,
		c.TagResource,
		c.UpdateAddon,
		c.UpdateNodegroupConfig,
	}
}

// IAM has the calls that dormer makes to IAM.
type IAM struct {
	AddRoleToInstanceProfile      iamCall[iam.AddRoleToInstanceProfileInput, iam.AddRoleToInstanceProfileOutput]
	AttachRolePolicy              iamCall[iam.AttachRolePolicyInput, iam.AttachRolePolicyOutput]
	CreateInstanceProfile         iamCall[iam.CreateInstanceProfileInput, iam.CreateInstanceProfileOutput]
	CreateRole                    iamCall[iam.CreateRoleInput, iam.CreateRoleOutput]
	DeleteInstanceProfile         iamCall[iam.DeleteInstanceProfileInput, iam.DeleteInstanceProfileOutput]
	DeleteRole                    iamCall[iam.DeleteRoleInput, iam.DeleteRoleOutput]
	DetachRolePolicy              iamCall[iam.DetachRolePolicyInput, iam.DetachRolePolicyOutput]
	GetInstanceProfile            iamCall[iam.GetInstanceProfileInput, iam.GetInstanceProfileOutput]
	GetPolicy                     iamCall[iam.GetPolicyInput, iam.GetPolicyOutput]
	GetRole                       iamCall[iam.GetRoleInput, iam.GetRoleOutput]
	ListAttachedRolePolicies      iamCall[iam.ListAttachedRolePoliciesInput, iam.ListAttachedRolePoliciesOutput]
	ListRolePolicies              iamCall[iam.ListRolePoliciesInput, iam.ListRolePoliciesOutput]
	PutRolePermissionsBoundary    iamCall[iam.PutRolePermissionsBoundaryInput, iam.PutRolePermissionsBoundaryOutput]
	RemoveRoleFromInstanceProfile iamCall[iam.RemoveRoleFromInstanceProfileInput, iam.RemoveRoleFromInstanceProfileOutput]
	TagInstanceProfile            iamCall[iam.TagInstanceProfileInput, iam.TagInstanceProfileOutput]
	TagRole                       iamCall[iam.TagRoleInput, iam.TagRoleOutput]
}

func newIAM(c *iam.Client) *IAM {
	return &IAM{
		c.AddRoleToInstanceProfile,
		c.AttachRolePolicy,
		c.CreateInstanceProfile,
		c.CreateRole,
		c.DeleteInstanceProfile,
		c.DeleteRole,
		c.DetachRolePolicy,
		c.GetInstanceProfile,
		c.GetPolicy,
		c.GetRole,
		c.ListAttachedRolePolicies,
		c.ListRolePolicies,
		c.PutRolePermissionsBoundary,
		c.RemoveRoleFromInstanceProfile,
		c.TagInstanceProfile,
		c.TagRole,
	}
}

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
		c.CreateAutoScalingGroup,
		c.CreateOrUpdateTags,
		c.DeleteAutoScalingGroup,
		c.DescribeAutoScalingGroups,
		c.DescribeScalingActivities,
		c.ResumeProcesses,
		c.SuspendProcesses,
		c.TerminateInstanceInAutoScalingGroup,
		c.UpdateAutoScalingGroup,
	}
}

// SSM has the calls that dormer makes to Systems Manager.
type SSM struct {
	GetParameter Call[ssm.GetParameterInput, ssm.GetParameterOutput, ssm.Options]
}

// ELB has the calls that dormer makes for Application and Network Load Balancers.
type ELB struct {
	DescribeLoadBalancers Call[elb.DescribeLoadBalancersInput, elb.DescribeLoadBalancersOutput, elb.Options]
	DescribeTags          Call[elb.DescribeTagsInput, elb.DescribeTagsOutput, elb.Options]
}

func newELB(c *elb.Client) *ELB {
	return &ELB{
		c.DescribeLoadBalancers,
		c.DescribeTags,
	}
}

// KMS has the calls that dormer makes to KMS.
type KMS struct {
	DescribeKey Call[kms.DescribeKeyInput, kms.DescribeKeyOutput, kms.Options]
}

// Logs has the calls that dormer makes to CloudWatch Logs.
type Logs struct {
	CreateLogGroup     Call[logs.CreateLogGroupInput, logs.CreateLogGroupOutput, logs.Options]
	PutRetentionPolicy Call[logs.PutRetentionPolicyInput, logs.PutRetentionPolicyOutput, logs.Options]
}

func newLogs(c *logs.Client) *Logs {
	return &Logs{
		c.CreateLogGroup,
		c.PutRetentionPolicy,
	}
}
