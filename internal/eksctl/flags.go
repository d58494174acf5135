package eksctl

import (
	"strings"

	"dormer.dev/dormer/internal/config"
)

// Command is an eksctl command, or a bit mask of several.
type Command int

// The commands.
const (
	CreateCluster Command = 1 << iota
	CreateNodeGroup
	InstallVPCControllers

	creating = CreateCluster | CreateNodeGroup
	all      = creating | InstallVPCControllers
)

type valueType int

const (
	stringFlag valueType = iota
	intFlag
	boolFlag
	listFlag
	mapFlag
)

// flag is an eksctl flag. It sets a field of a ClusterConfig.
type flag struct {
	commands Command
	// names is the long name and, after a space, the optional short name.
	names     string
	valueType valueType
	// field starts with a dot if it belongs to the node group. A flag without a field accepts only its default value.
	field, defaultValue string
	// usage is empty for a hidden flag, which exists only so that dormer can refuse or ignore it by name.
	usage string
}

const subnetsField = "vpc.subnets."

var flags = []flag{
	{CreateCluster, "name n", stringFlag, "metadata.name", "", "The cluster's `NAME` (default: generated from the flags)"},
	{CreateNodeGroup | InstallVPCControllers, "cluster c", stringFlag, "metadata.name", "", "The cluster's `NAME`"},
	{InstallVPCControllers, "name n", stringFlag, "metadata.name", "", "The cluster's `NAME`, in the older spelling"},
	{all, "region r", stringFlag, "metadata.region", "", "The AWS `REGION` (default: from your AWS configuration)"},
	{CreateCluster, "version", stringFlag, "metadata.version", "", "The Kubernetes `VERSION`, or latest (default: EKS's default)"},
	{
		CreateCluster, "support-type", stringFlag, "upgradePolicy.supportType", config.ExtendedSupport,
		"The support `TYPE`; with STANDARD, EKS upgrades the cluster when standard support ends",
	},
	{creating, "tags", mapFlag, "metadata.tags", "", "Tags for the AWS resources, as `KEY=VALUE,...`"},
	{CreateCluster, "zones", listFlag, "availabilityZones", "", "The cluster's `ZONES`"},
	{CreateCluster, "vpc-cidr", stringFlag, "vpc.cidr", config.DefaultVPCCIDR, "The new VPC's `CIDR`"},
	{CreateCluster, "vpc-private-subnets", listFlag, subnetsField + "private", "", "The `IDS` of private subnets in an existing VPC"},
	{CreateCluster, "vpc-public-subnets", listFlag, subnetsField + "public", "", "The `IDS` of public subnets in an existing VPC"},

	{CreateCluster, "nodegroup-name", stringFlag, ".name", "", "The node group's `NAME` (default: generated from the flags)"},
	{CreateNodeGroup, "name n", stringFlag, ".name", "", "The node group's `NAME` (default: generated from the flags)"},
	{creating, "node-ami-family", stringFlag, ".amiFamily", linuxFamily, "The AMI `FAMILY`, such as WindowsServer2022CoreContainer"},
	{creating, "node-ami", stringFlag, ".ami", "", "The `ID` of a custom Windows AMI"},
	{creating, managedFlag, boolFlag, ".", "true", "Create a managed node group; --managed=false creates a self-managed one"},
	{creating, "node-type t", stringFlag, ".instanceType", config.DefaultInstanceType, "The instance `TYPE`"},
	{creating, "instance-types", listFlag, ".instanceTypes", "", "Several instance `TYPES`, for a managed group"},
	{creating, "spot", boolFlag, ".spot", "", "Use Spot instances, in a managed group"},
	{creating, "nodes N", intFlag, ".desiredCapacity", "", "The `NUMBER` of nodes (default: --nodes-min, or 2)"},
	{creating, "nodes-min m", intFlag, ".minSize", "", "The minimum `NUMBER` of nodes"},
	{creating, "nodes-max M", intFlag, ".maxSize", "", "The maximum `NUMBER` of nodes"},
	{creating, "node-volume-size", stringFlag, ".volumeSize", "80", "The volume's size in `GIB`"},
	{creating, "node-volume-type", stringFlag, ".volumeType", "gp3", "The volume's `TYPE`: gp3 or gp2"},
	{creating, "node-labels", mapFlag, ".labels", "", "The nodes' labels, as `KEY=VALUE,...`"},
	{creating, "node-taints", listFlag, ".taints", "", "The nodes' `TAINTS`, such as " + config.DefaultTaint + " (not in eksctl)"},
	{creating, "node-private-networking P", boolFlag, ".privateNetworking", "", "Use the private subnets, not the public ones"},
	{creating, "node-zones", listFlag, ".availabilityZones", "", "Use only the subnets in these `ZONES`"},
	{CreateNodeGroup, "subnet-ids", listFlag, ".subnets", "", "Use the subnets with these `IDS`"},
	{creating, "node-security-groups", listFlag, ".securityGroups.attachIDs", "", "The `IDS` of more security groups"},
	{creating, "ssh-access", boolFlag, ".ssh.allow", "", "Give the nodes the key pair of --ssh-public-key"},
	{creating, "ssh-public-key", stringFlag, ".ssh.publicKeyPath", "", "The `NAME` of an EC2 key pair"},
	{creating, "enable-ssm", boolFlag, ".ssh.enableSsm", "true", "Let Session Manager reach the nodes"},
	{creating, "max-pods-per-node", intFlag, ".maxPodsPerNode", "", "The maximum `NUMBER` of pods on a Windows node"},
	{creating, "full-ecr-access", boolFlag, ".iam.withAddonPolicies.imageBuilder", "", "Let the nodes push to ECR"},
	{creating, "disable-pod-imds", boolFlag, ".disablePodIMDS", "", "Stop pods from using the nodes' IAM role"},
	{creating, "instance-name", stringFlag, ".instanceName", "", "The instances' `NAME`"},
	{creating, "instance-prefix", stringFlag, ".instancePrefix", "", "A `PREFIX` for the instances' name"},

	{CreateCluster, "with-oidc", boolFlag, "iam.withOIDC", "", ""},
	{CreateCluster, "vpc-nat-mode", stringFlag, "vpc.nat.gateway", "", ""},
	{creating, "asg-access", boolFlag, ".iam.withAddonPolicies.autoScaler", "", ""},
	{creating, "external-dns-access", boolFlag, ".iam.withAddonPolicies.externalDNS", "", ""},
	{creating, "appmesh-access", boolFlag, ".iam.withAddonPolicies.appMesh", "", ""},
	{creating, "appmesh-preview-access", boolFlag, ".iam.withAddonPolicies.appMeshPreview", "", ""},
	{creating, "alb-ingress-access", boolFlag, ".iam.withAddonPolicies.awsLoadBalancerController", "", ""},

	{CreateCluster, "fargate", boolFlag, "", "", ""},
	{CreateCluster, "enable-auto-mode", boolFlag, "", "", ""},
	{CreateCluster, "vpc-from-kops-cluster", stringFlag, "", "", ""},
	{CreateCluster, "authenticator-role-arn", stringFlag, "", "", ""},
	{CreateCluster, "auto-kubeconfig", boolFlag, "", "", ""},
	{CreateCluster, "write-kubeconfig", boolFlag, "", "true", ""},
	{CreateCluster, "set-kubeconfig-context", boolFlag, "", "true", ""},
	{CreateNodeGroup, "update-auth-configmap", boolFlag, "", "true", ""},
	{creating, "cfn-role-arn", stringFlag, "", "", ""},
	{creating, "enable-node-repair", boolFlag, "", "", ""},
	{creating, "node-repair-max-unhealthy-percentage", intFlag, "", "", ""},
	{creating, "node-repair-max-unhealthy-count", intFlag, "", "", ""},
	{creating, "node-repair-max-parallel-percentage", intFlag, "", "", ""},
	{creating, "node-repair-max-parallel-count", intFlag, "", "", ""},
	{creating, "instance-selector-vcpus", intFlag, "", "", ""},
	{creating, "instance-selector-memory", stringFlag, "", "", ""},
	{creating, "instance-selector-cpu-architecture", stringFlag, "", "", ""},
	{creating, "instance-selector-gpus", stringFlag, "", "", ""},
	{creating, "instance-selector-neuron-devices", stringFlag, "", "", ""},

	{CreateCluster, "install-vpc-controllers", boolFlag, superseded, "", "Not needed: dormer always turns on Windows IPAM"},
	{CreateNodeGroup, "version", stringFlag, ignored, "the nodes get the cluster's version.", ""},
	{CreateNodeGroup, "skip-outdated-addons-check", boolFlag, ignored, "dormer makes no such check.", ""},
	{creating, "cfn-disable-rollback", boolFlag, ignored, "dormer rolls nothing back; run the same command again to continue.", ""},
	{creating, "install-nvidia-plugin", boolFlag, ignored, noPlugin, ""},
	{creating, "install-neuron-plugin", boolFlag, ignored, noPlugin, ""},
	{creating, "nodegroup-parallelism", intFlag, ignored, "dormer has --parallel for this.", ""},
	{all, "verbose v", intFlag, ignored, "dormer has one level of output.", ""},
	{all, "color C", stringFlag, ignored, "dormer uses colour on a terminal, unless NO_COLOR is set.", ""},
}

const (
	managedFlag = "managed"
	// These replace the field of a flag that has no effect, and only prints a note. For ignored, defaultValue is that note.
	ignored    = "(ignored)"
	superseded = "(superseded)"

	noPlugin     = "dormer installs no device plugin."
	noController = "EKS now runs the VPC resource controller itself, so dormer installs none. " +
		"It turns on Windows IPAM instead, if that is off."
)

func (f flag) name() string { return strings.Fields(f.names)[0] }
