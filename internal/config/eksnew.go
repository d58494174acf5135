package config

import (
	"cmp"
	"strings"
)

// NewEKS lets dormer create the cluster if it does not exist.
type NewEKS struct {
	// Version is a minor release such as 1.36, or LatestVersion. If it is empty, the cluster gets EKS's default version.
	Version string `json:"version,omitempty"`

	// Subnets are existing subnets. Without them, dormer creates a VPC with VPCCIDR in Zones.
	Subnets []string `json:"subnets,omitempty"`
	VPCCIDR string   `json:"vpcCIDR,omitempty"`
	Zones   []string `json:"zones,omitempty"`

	ServiceCIDR string `json:"serviceCIDR,omitempty"`
	// Private turns off the public endpoint. A VPC that dormer creates then has no route to the internet.
	Private bool `json:"private,omitempty"`
	// APIFrom lists the security groups and CIDRs that may reach the private endpoint.
	APIFrom []string `json:"apiFrom,omitempty"`
	// PublicAPIFrom restricts the public endpoint to these CIDRs.
	PublicAPIFrom []string `json:"publicAPIFrom,omitempty"`
	// Kubeconfig is the file that gets the cluster's entry. The default is the file that kubectl uses.
	Kubeconfig string `json:"kubeconfig,omitempty"`

	// AuthenticationMode, SupportType and Logs take the values of the EKS API.
	AuthenticationMode string   `json:"authenticationMode,omitempty"`
	SupportType        string   `json:"supportType,omitempty"`
	Logs               []string `json:"logs,omitempty"`
	// LogRetentionDays is how long CloudWatch keeps the logs. Without it, they never expire.
	LogRetentionDays int `json:"logRetentionDays,omitempty"`
}

// LinuxPool is a managed group of Amazon Linux 2023 nodes. It repeats fields of EKSPool, since sharing
// a struct would reorder the JSON from which `dormer eksctl` derives names.
type LinuxPool struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []string          `json:"taints,omitempty"`

	InstanceTypes []string `json:"instanceTypes,omitempty"`
	Spot          bool     `json:"spot,omitempty"`
	Size          *int     `json:"size,omitempty"`
	MinSize       *int     `json:"minSize,omitempty"`
	MaxSize       *int     `json:"maxSize,omitempty"`
	Autoscaler    bool     `json:"autoscaler,omitempty"`

	Subnets        []string `json:"subnets,omitempty"`
	PublicSubnets  bool     `json:"publicSubnets,omitempty"`
	Zones          []string `json:"zones,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	Policies       []string `json:"policies,omitempty"`
	VolumeSize     int      `json:"volumeSize,omitempty"`
	VolumeType     string   `json:"volumeType,omitempty"`
	KMSKey         string   `json:"kmsKey,omitempty"`

	Tags    map[string]string `json:"tags,omitempty"`
	KeyPair string            `json:"keyPair,omitempty"`
	SSM     bool              `json:"ssm,omitempty"`

	// AMI is empty or LatestAMI.
	AMI                      string `json:"ami,omitempty"`
	DisablePodIMDS           *bool  `json:"disablePodIMDS,omitempty"`
	PodIMDSUnstated          bool   `json:"-"`
	MaxUnavailable           int    `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int    `json:"maxUnavailablePercentage,omitempty"`
}

// The defaults of a new cluster.
const (
	DefaultVPCCIDR = "192.168.0.0/16"
	// DefaultLinuxPool names the pool that a new cluster gets where the file lists none.
	DefaultLinuxPool = "linux"
)

// Values of the fields of eks.new.
const (
	// LatestVersion is the newest version in standard support that has AMIs for all pools.
	LatestVersion = "latest"

	AuthByAPI = "API"
	// AuthByAPIAndConfigMap can later be narrowed to AuthByAPI, which cannot be undone.
	AuthByAPIAndConfigMap = "API_AND_CONFIG_MAP"

	StandardSupport = "STANDARD"
	ExtendedSupport = "EXTENDED"
)

// LogTypes lists the logs that a control plane can send to CloudWatch.
var LogTypes = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}

// logRetentions lists the numbers of days that CloudWatch accepts.
var logRetentions = strings.Fields("1 3 5 7 14 30 60 90 120 150 180 365 400 545 731 1096 1827 2192 2557 2922 3288 3653")

// WithDefaults fills in the empty fields, except for the version, whose default changes over time.
func (n NewEKS) WithDefaults() NewEKS {
	n.AuthenticationMode = cmp.Or(n.AuthenticationMode, AuthByAPIAndConfigMap)
	if len(n.Subnets) == 0 {
		n.VPCCIDR = cmp.Or(n.VPCCIDR, DefaultVPCCIDR)
	}
	return n
}

// Machines returns the settings that the pool has in common with a Windows pool.
func (p LinuxPool) Machines() EKSPool {
	return EKSPool{
		InstanceTypes: p.InstanceTypes, Spot: p.Spot, Size: p.Size, MinSize: p.MinSize, MaxSize: p.MaxSize, Autoscaler: p.Autoscaler,
		Subnets: p.Subnets, PublicSubnets: p.PublicSubnets, Zones: p.Zones, SecurityGroups: p.SecurityGroups, Policies: p.Policies,
		VolumeSize: p.VolumeSize, VolumeType: p.VolumeType, KMSKey: p.KMSKey, Tags: p.Tags, KeyPair: p.KeyPair, SSM: p.SSM,
		AMI: p.AMI, DisablePodIMDS: p.DisablePodIMDS, PodIMDSUnstated: p.PodIMDSUnstated,
		MaxUnavailable: p.MaxUnavailable, MaxUnavailablePercentage: p.MaxUnavailablePercentage,
	}
}

// WithMachines is the reverse of Machines. It drops what only a Windows pool can have.
func (p LinuxPool) WithMachines(m EKSPool) LinuxPool {
	return LinuxPool{
		Name: p.Name, Labels: p.Labels, Taints: p.Taints,
		InstanceTypes: m.InstanceTypes, Spot: m.Spot, Size: m.Size, MinSize: m.MinSize, MaxSize: m.MaxSize, Autoscaler: m.Autoscaler,
		Subnets: m.Subnets, PublicSubnets: m.PublicSubnets, Zones: m.Zones, SecurityGroups: m.SecurityGroups, Policies: m.Policies,
		VolumeSize: m.VolumeSize, VolumeType: m.VolumeType, KMSKey: m.KMSKey, Tags: m.Tags, KeyPair: m.KeyPair, SSM: m.SSM,
		AMI: m.AMI, DisablePodIMDS: m.DisablePodIMDS, PodIMDSUnstated: m.PodIMDSUnstated,
		MaxUnavailable: m.MaxUnavailable, MaxUnavailablePercentage: m.MaxUnavailablePercentage,
	}
}
