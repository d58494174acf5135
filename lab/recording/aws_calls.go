package recording

// region is the region of the recordings.
const region = "eu-west-1"

const eksCluster = "Cluster"

// offeringKind is an instance type in one zone. It is named TYPE/ZONE.
const offeringKind = "InstanceTypeOffering"

// listCall is a read in the query protocol that returns a list. A recording stores each item as an object.
type listCall struct {
	service, action, kind string
	// list is the element that contains the items, and id is the field that identifies an item.
	list, id string
	// param selects items in a request. missing is the error code for an unknown item; if it is empty, the item is omitted.
	param, missing string
}

var listCalls = []listCall{
	{"ec2", "DescribeAddresses", "Address", "addressesSet", "allocationId", "AllocationId", "InvalidAllocationID.NotFound"},
	{"ec2", "DescribeAvailabilityZones", "AvailabilityZone", "availabilityZoneInfo", "zoneName", "ZoneName", "InvalidParameterValue"},
	{"ec2", "DescribeImages", "Image", "imagesSet", "imageId", "ImageId", "InvalidAMIID.NotFound"},
	{"ec2", "DescribeInstanceTypeOfferings", offeringKind, "instanceTypeOfferingSet", "instanceType", "", ""},
	{"ec2", "DescribeInstanceTypes", "InstanceType", "instanceTypeSet", "instanceType", "InstanceType", "InvalidInstanceType"},
	{"ec2", "DescribeInstances", "Instance", "reservationSet/item/instancesSet", "instanceId", "InstanceId", "InvalidInstanceID.NotFound"},
	{"ec2", "DescribeInternetGateways", "InternetGateway", "internetGatewaySet", "internetGatewayId", "InternetGatewayId", notFound},
	{"ec2", "DescribeKeyPairs", "KeyPair", "keySet", "keyName", "KeyName", "InvalidKeyPair.NotFound"},
	{"ec2", "DescribeLaunchTemplates", "LaunchTemplate", "launchTemplates", "launchTemplateId", "LaunchTemplateId", notFound},
	{"ec2", "DescribeNatGateways", "NatGateway", "natGatewaySet", "natGatewayId", "NatGatewayId", "NatGatewayNotFound"},
	{"ec2", "DescribeNetworkInterfaces", "NetworkInterface", "networkInterfaceSet", "networkInterfaceId", "NetworkInterfaceId", notFound},
	{"ec2", "DescribeRouteTables", "RouteTable", "routeTableSet", "routeTableId", "RouteTableId", "InvalidRouteTableID.NotFound"},
	{"ec2", "DescribeSecurityGroupRules", "SecurityGroupRule", "securityGroupRuleSet", "securityGroupRuleId", "SecurityGroupRuleId", notFound},
	{"ec2", "DescribeSecurityGroups", "SecurityGroup", "securityGroupInfo", "groupId", "GroupId", "InvalidGroup.NotFound"},
	{"ec2", "DescribeSubnets", "Subnet", "subnetSet", "subnetId", "SubnetId", "InvalidSubnetID.NotFound"},
	{"ec2", "DescribeVpcEndpoints", "VpcEndpoint", "vpcEndpointSet", "vpcEndpointId", "VpcEndpointId", "InvalidVpcEndpointId.NotFound"},
	{"ec2", "DescribeVpcs", "Vpc", "vpcSet", "vpcId", "VpcId", "InvalidVpcID.NotFound"},
	{
		"autoscaling", "DescribeAutoScalingGroups", "AutoScalingGroup",
		"AutoScalingGroups", "AutoScalingGroupName", "AutoScalingGroupNames.member", "",
	},
}

// balancerCalls are answered from what a fixture adds. No recorded lab has such a load balancer, a KMS key or a policy to attach.
var balancerCalls = []listCall{
	{
		"elasticloadbalancing", "DescribeLoadBalancers", "LoadBalancer", "LoadBalancers",
		"LoadBalancerArn", "LoadBalancerArns.member", "LoadBalancerNotFound",
	},
	{
		"elasticloadbalancing", "DescribeTags", "LoadBalancerTags",
		"TagDescriptions", "ResourceArn", "ResourceArns.member", "LoadBalancerNotFound",
	},
}

// notFound stands for EC2's longer codes, which all end like this.
const notFound = "InvalidID.NotFound"

// getCall is a read of one resource in the query protocol. A recording stores the whole response as an object.
type getCall struct {
	service, action, kind string
	// param names the resource, and missing is the error for one that does not exist.
	param, missing string
}

var (
	getIdentity         = getCall{"sts", "GetCallerIdentity", "CallerIdentity", "", "InvalidClientTokenId"}
	getUserData         = getCall{"ec2", "DescribeInstanceAttribute", "InstanceAttributes", "InstanceId", "InvalidInstanceID.NotFound"}
	getVPCAttributes    = getCall{"ec2", "DescribeVpcAttribute", "VpcAttributes", "VpcId", "InvalidVpcID.NotFound"}
	getTemplateVersions = getCall{"ec2", "DescribeLaunchTemplateVersions", "LaunchTemplateVersions", "LaunchTemplateId", notFound}
	getProfile          = getCall{"iam", "GetInstanceProfile", "InstanceProfile", "InstanceProfileName", "NoSuchEntity"}
	getPolicy           = getCall{"iam", "GetPolicy", "Policy", "PolicyArn", "NoSuchEntity"}
	getRole             = getCall{"iam", "GetRole", "Role", "RoleName", "NoSuchEntity"}
	getAttachedPolicies = getCall{"iam", "ListAttachedRolePolicies", "AttachedRolePolicies", "RoleName", "NoSuchEntity"}
	getInlinePolicies   = getCall{"iam", "ListRolePolicies", "InlineRolePolicies", "RoleName", "NoSuchEntity"}

	getCalls = []getCall{
		getIdentity, getUserData, getVPCAttributes, getTemplateVersions, getProfile, getPolicy, getRole, getAttachedPolicies, getInlinePolicies,
	}
)

// eksCollection is a kind of resource in EKS's REST API.
type eksCollection struct {
	kind, path string
	// list is the response field that lists the names, and item is the response field that describes one resource.
	list, item string
}

var (
	eksClusters = eksCollection{eksCluster, "clusters", "clusters", "cluster"}
	// ofEKSCluster lists the collections that belong to a cluster.
	ofEKSCluster = []eksCollection{
		{"AccessEntry", "access-entries", "accessEntries", "accessEntry"},
		{"Addon", "addons", "addons", "addon"},
		{"FargateProfile", "fargate-profiles", "fargateProfileNames", "fargateProfile"},
		{"Nodegroup", "node-groups", "nodegroups", "nodegroup"},
	}
)

const (
	addonSchemaKind = "AddonConfiguration"
	addonSchemaPath = "/addons/configuration-schemas"
	parameterKind   = "Parameter"
	versionsKind    = "ClusterVersions"
	versionsPath    = "/cluster-versions"
	keyKind         = "Key"
	// deniedKind is an action that the user may not call, named as in an IAM policy.
	deniedKind = "Denied"
)
