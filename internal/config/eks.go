package config

import (
	"cmp"
	"slices"
)

// EKS is the block of the eks platform.
type EKS struct {
	// Cluster, Region and Profile come from the kubeconfig where they are left out.
	Cluster string `json:"cluster,omitempty"`
	Region  string `json:"region,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Connect is ConnectByAWS for a token that dormer signs, with no kubeconfig.
	Connect  string `json:"connect,omitempty"`
	Proxy    string `json:"proxy,omitempty"`
	JumpHost string `json:"jumpHost,omitempty"`

	PrefixDelegation bool     `json:"prefixDelegation,omitempty"`
	Endpoints        string   `json:"endpoints,omitempty"`
	ManagedElsewhere []string `json:"managedElsewhere,omitempty"`
	// PermissionsBoundary is the policy that bounds the roles that dormer creates.
	PermissionsBoundary string            `json:"permissionsBoundary,omitempty"`
	Tags                map[string]string `json:"tags,omitempty"`

	New        *NewEKS     `json:"new,omitempty"`
	LinuxPools []LinuxPool `json:"linuxPools,omitempty"`
}

// EKSPool says what a pool is made of on EKS.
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
	// PublicSubnets and Zones choose among the cluster's subnets, where none is named.
	PublicSubnets  bool     `json:"publicSubnets,omitempty"`
	Zones          []string `json:"zones,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	Role           string   `json:"role,omitempty"`
	// Policies are attached to the role that dormer makes, by a name of Amazon's or an ARN.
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

	// DisablePodIMDS keeps pods from the instance's role. Left out, it holds for a new pool, and a pool that exists stays as it is.
	DisablePodIMDS *bool `json:"disablePodIMDS,omitempty"`
	// PodIMDSUnstated is set where DisablePodIMDS is only eksctl's default, which must not replace a group.
	PodIMDSUnstated bool `json:"-"`
	// MaxUnavailable or its percentage limits the updates that EKS itself makes to a managed group.
	MaxUnavailable           int `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int `json:"maxUnavailablePercentage,omitempty"`
	// SuspendProcesses and CapacityRebalance are settings of a self-managed group. AZRebalance is always suspended.
	SuspendProcesses  []string `json:"suspendProcesses,omitempty"`
	CapacityRebalance *bool    `json:"capacityRebalance,omitempty"`
}

// The words of the eks blocks.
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
	// AdvisedReserve is the memory that AWS advises to keep for Windows.
	AdvisedReserve = "2Gi"
)

// ManageableElsewhere lists what managedElsewhere may hold.
var ManageableElsewhere = []string{AddOn, ClusterRole, AWSAuth, SecurityGroups}

// Elsewhere reports whether another tool manages the thing.
func (e EKS) Elsewhere(thing string) bool { return slices.Contains(e.ManagedElsewhere, thing) }

// WithDefaults fills in what is left out, but for the sizes.
func (p EKSPool) WithDefaults() EKSPool {
	p.Group, p.Edition = cmp.Or(p.Group, Managed), cmp.Or(p.Edition, "core")
	p.VolumeSize, p.VolumeType = cmp.Or(p.VolumeSize, 80), cmp.Or(p.VolumeType, "gp3")
	if len(p.InstanceTypes) == 0 {
		p.InstanceTypes = []string{DefaultInstanceType}
	}
	return p
}

// OwnAMI reports whether the file names the image itself.
func (p EKSPool) OwnAMI() bool { return p.AMI != "" && p.AMI != LatestAMI }

// Sizes gives each size that is left out the value of its neighbour.
func (p EKSPool) Sizes() (size, least, most int) {
	size = *cmp.Or(p.Size, p.MinSize, new(min(DefaultSize, *cmp.Or(p.MaxSize, new(DefaultSize)))))
	// EKS takes no group whose maximum is 0.
	return size, *cmp.Or(p.MinSize, &size), *cmp.Or(p.MaxSize, new(max(size, 1)))
}
