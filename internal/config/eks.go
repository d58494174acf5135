package config

import (
	"cmp"
	"slices"
)

// EKS is the block of the eks platform.
type EKS struct {
	// Cluster, Region and Profile come from the kubeconfig if they are empty.
	Cluster string `json:"cluster,omitempty"`
	Region  string `json:"region,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Connect is ConnectByAWS if dormer signs its own token with the AWS credentials, and uses no kubeconfig.
	Connect  string `json:"connect,omitempty"`
	Proxy    string `json:"proxy,omitempty"`
	JumpHost string `json:"jumpHost,omitempty"`

	PrefixDelegation bool     `json:"prefixDelegation,omitempty"`
	Endpoints        string   `json:"endpoints,omitempty"`
	ManagedElsewhere []string `json:"managedElsewhere,omitempty"`
	// PermissionsBoundary is the permissions boundary of the IAM roles that dormer creates.
	PermissionsBoundary string            `json:"permissionsBoundary,omitempty"`
	Tags                map[string]string `json:"tags,omitempty"`

	New        *NewEKS     `json:"new,omitempty"`
	LinuxPools []LinuxPool `json:"linuxPools,omitempty"`
}

// EKSPool describes a pool's node group on EKS.
type EKSPool struct {
	Group         string   `json:"group,omitempty"`
	Edition       string   `json:"edition,omitempty"`
	AMI           string   `json:"ami,omitempty"`
	InstanceTypes []string `json:"instanceTypes,omitempty"`
	Spot          bool     `json:"spot,omitempty"`

	Size       *int `json:"size,omitempty"`
	MinSize    *int `json:"minSize,omitempty"`
	MaxSize    *int `json:"maxSize,omitempty"`
	Autoscaler bool `json:"autoscaler,omitempty"`

	Subnets []string `json:"subnets,omitempty"`
	// PublicSubnets and Zones choose among the cluster's subnets, if Subnets is empty.
	PublicSubnets  bool     `json:"publicSubnets,omitempty"`
	Zones          []string `json:"zones,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	Role           string   `json:"role,omitempty"`
	// Policies are attached to the role that dormer creates. Each is an ARN, or the name of an AWS managed policy.
	Policies   []string `json:"policies,omitempty"`
	VolumeSize int      `json:"volumeSize,omitempty"`
	VolumeType string   `json:"volumeType,omitempty"`
	KMSKey     string   `json:"kmsKey,omitempty"`

	Tags                 map[string]string `json:"tags,omitempty"`
	PreBootstrapCommands []string          `json:"preBootstrapCommands,omitempty"`
	ReservedMemory       string            `json:"reservedMemory,omitempty"`
	MaxPods              int               `json:"maxPods,omitempty"`

	KeyPair string   `json:"keyPair,omitempty"`
	SSM     bool     `json:"ssm,omitempty"`
	RDPFrom []string `json:"rdpFrom,omitempty"`

	// DisablePodIMDS stops pods from using the instance's role.
	// If it is nil, a new pool gets true, and an existing pool keeps its setting.
	DisablePodIMDS *bool `json:"disablePodIMDS,omitempty"`
	// PodIMDSUnstated is set if DisablePodIMDS is only eksctl's default. A default must not cause a group to be replaced.
	PodIMDSUnstated bool `json:"-"`
	// MaxUnavailable or its percentage limits the updates that EKS itself makes to a managed group.
	MaxUnavailable           int `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int `json:"maxUnavailablePercentage,omitempty"`
	// SuspendProcesses and CapacityRebalance are settings of a self-managed group. AZRebalance is always suspended.
	SuspendProcesses  []string `json:"suspendProcesses,omitempty"`
	CapacityRebalance *bool    `json:"capacityRebalance,omitempty"`
}

// Values and defaults of the eks blocks.
const (
	ConnectByAWS = "aws"

	RequireEndpoints = "require"
	CreateEndpoints  = "create"
	SharedEndpoints  = "shared"

	AddOn          = "addon"
	ClusterRole    = "clusterRole"
	AWSAuth        = "awsAuth"
	SecurityGroups = "securityGroups"

	Managed     = "managed"
	SelfManaged = "self-managed"
	Manual      = "manual"

	LatestAMI           = "latest"
	DefaultInstanceType = "m5.large"
	DefaultSize         = 2
	// RecommendedReservedMemory is the memory that AWS recommends reserving for Windows.
	RecommendedReservedMemory = "2Gi"
)

// ManageableElsewhere lists the allowed values of managedElsewhere.
var ManageableElsewhere = []string{AddOn, ClusterRole, AWSAuth, SecurityGroups}

// Elsewhere reports whether another tool manages a resource, which is one of ManageableElsewhere.
func (e EKS) Elsewhere(resource string) bool { return slices.Contains(e.ManagedElsewhere, resource) }

// WithDefaults fills in the empty fields, except for the sizes.
func (p EKSPool) WithDefaults() EKSPool {
	p.Group = cmp.Or(p.Group, Managed)
	p.Edition = cmp.Or(p.Edition, "core")
	p.VolumeSize = cmp.Or(p.VolumeSize, 80)
	p.VolumeType = cmp.Or(p.VolumeType, "gp3")
	if len(p.InstanceTypes) == 0 {
		p.InstanceTypes = []string{DefaultInstanceType}
	}
	return p
}

// OwnAMI reports whether the file sets a specific AMI ID.
func (p EKSPool) OwnAMI() bool { return p.AMI != "" && p.AMI != LatestAMI }

// Sizes returns the desired, minimum and maximum size. A size that is not set is derived from the others.
func (p EKSPool) Sizes() (size, minSize, maxSize int) {
	size = *cmp.Or(p.Size, p.MinSize, new(min(DefaultSize, *cmp.Or(p.MaxSize, new(DefaultSize)))))
	// EKS rejects a group whose maximum is 0.
	return size, *cmp.Or(p.MinSize, &size), *cmp.Or(p.MaxSize, new(max(size, 1)))
}
