package config

import (
	"cmp"
	"reflect"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Azure is the block of the azure platform. When it is set, the kubeconfig must point to the management cluster.
type Azure struct {
	// Cluster and Namespace name Cluster API's Cluster object.
	Cluster   string            `json:"cluster,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	// New lets dormer create the cluster if it does not exist.
	New *NewCluster `json:"new,omitempty"`
}

// NewCluster describes the control plane and the Linux nodes of an Azure cluster that dormer creates.
type NewCluster struct {
	Version       string `json:"version"`
	Location      string `json:"location"`
	Subscription  string `json:"subscription"`
	ResourceGroup string `json:"resourceGroup,omitempty"`

	// Tenant and ClientID identify the principal that Cluster API's Azure provider logs in as.
	// It uses workload identity, or the password in the Secret that ClientSecretName names.
	Tenant           string `json:"tenant"`
	ClientID         string `json:"clientID"`
	ClientSecretName string `json:"clientSecretName,omitempty"`
	// Identity is the control plane's managed identity, which the cloud provider uses.
	Identity string `json:"identity"`
	// WorkerIdentity is for pulling images. Any pod can get a token for the identity of its node.
	WorkerIdentity string `json:"workerIdentity,omitempty"`
	SSHKey         string `json:"sshKey,omitempty"`

	ControlPlane LinuxMachines `json:"controlPlane,omitzero"`
	Linux        LinuxMachines `json:"linux,omitzero"`
	PodCIDR      string        `json:"podCIDR,omitempty"`
	ServiceCIDR  string        `json:"serviceCIDR,omitempty"`
	// Kubeconfig is the file for the new cluster's credentials.
	Kubeconfig string `json:"kubeconfig,omitempty"`
}

// LinuxMachines is the control plane or the Linux pool of a new cluster.
type LinuxMachines struct {
	Size   int        `json:"size,omitempty"`
	VMSize string     `json:"vmSize,omitempty"`
	Image  AzureImage `json:"image,omitzero"`
}

// AzurePool describes a pool's machines on Azure.
type AzurePool struct {
	Size *int `json:"size,omitempty"`
	// MinSize and MaxSize let the cluster autoscaler decide the size.
	MinSize *int `json:"minSize,omitempty"`
	MaxSize *int `json:"maxSize,omitempty"`

	// Class is a worker class of the ClusterClass. If it is set, the fields below must be empty.
	Class string `json:"class,omitempty"`
	// Standalone creates the pool outside the cluster's managed topology.
	Standalone bool `json:"standalone,omitempty"`

	Version  string            `json:"version,omitempty"`
	Image    AzureImage        `json:"image,omitzero"`
	VMSize   string            `json:"vmSize,omitempty"`
	DiskSize int               `json:"diskSize,omitempty"`
	DiskType string            `json:"diskType,omitempty"`
	Subnet   string            `json:"subnet,omitempty"`
	Identity string            `json:"identity,omitempty"`
	SSHKey   string            `json:"sshKey,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`

	// IdentityRole is the role assignment of the system-assigned identity.
	IdentityRole AzureRole `json:"identityRole,omitzero"`
	// Zone is an availability zone of the cluster's region.
	Zone              int    `json:"zone,omitempty"`
	DiskEncryptionSet string `json:"diskEncryptionSet,omitempty"`
	EncryptionAtHost  bool   `json:"encryptionAtHost,omitempty"`
	// SecureBoot and VTPM each turn on Trusted Launch.
	SecureBoot bool `json:"secureBoot,omitempty"`
	VTPM       bool `json:"vTPM,omitempty"`

	// Revision replaces a pool's machines to give them newer defaults. Machines that are replaced for another reason
	// also get the newest defaults, but they keep the control plane's identity until Revision is set.
	Revision int `json:"revision,omitempty"`
}

// AzureRole is a role assignment in Azure. Both fields are resource IDs.
type AzureRole struct {
	Scope        string `json:"scope"`
	DefinitionID string `json:"definitionID"`
}

// AzureImage is a resource ID, or a version in a gallery. Empty gallery fields default to those of the reference image.
type AzureImage struct {
	ID            string `json:"id,omitempty"`
	Gallery       string `json:"gallery,omitempty"`
	Name          string `json:"name,omitempty"`
	Version       string `json:"version,omitempty"`
	Subscription  string `json:"subscription,omitempty"`
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// CredentialProvider says that a custom image contains the credential provider for Azure Container Registry.
	CredentialProvider bool `json:"credentialProvider,omitempty"`
}

// Values and defaults of the azure blocks.
const (
	SystemIdentity = "system"
	DefaultVMSize  = "Standard_D4s_v3"
	// AzureRevision is the current version of the setup that dormer gives a new machine.
	AzureRevision = 2
)

// IsReference reports whether the image is one of those that Cluster API publishes.
func (i AzureImage) IsReference() bool { return i.ID == "" && i.Gallery == "" }

// ClusterNamespace is the namespace of the Cluster object.
func (a Azure) ClusterNamespace() string { return cmp.Or(a.Namespace, "default") }

// WithDefaults fills in the empty fields for a cluster with the given name.
func (n NewCluster) WithDefaults(name string) NewCluster {
	n.Version = "v" + strings.TrimPrefix(n.Version, "v")
	n.ResourceGroup = cmp.Or(n.ResourceGroup, name)
	n.Kubeconfig = cmp.Or(n.Kubeconfig, name+".kubeconfig")
	n.PodCIDR = cmp.Or(n.PodCIDR, "192.168.0.0/16")
	n.ServiceCIDR = cmp.Or(n.ServiceCIDR, "10.96.0.0/12")
	n.ControlPlane.Size = cmp.Or(n.ControlPlane.Size, 3)
	n.ControlPlane.VMSize = cmp.Or(n.ControlPlane.VMSize, DefaultVMSize)
	n.Linux.Size = cmp.Or(n.Linux.Size, DefaultSize)
	n.Linux.VMSize = cmp.Or(n.Linux.VMSize, DefaultVMSize)
	return n
}

// Autoscaled reports whether the cluster autoscaler decides the size.
func (p AzurePool) Autoscaled() bool { return p.MaxSize != nil }

// Sizes returns the minimum and maximum number of nodes. They are equal without an autoscaler.
func (p AzurePool) Sizes() (minSize, maxSize int) {
	if p.Autoscaled() {
		return *cmp.Or(p.MinSize, new(1)), *p.MaxSize
	}
	size := *cmp.Or(p.Size, new(DefaultSize))
	return size, size
}

// BareSSHKey returns a public key without its options and comment. It returns "" if text is not exactly one public key.
func BareSSHKey(text string) string {
	key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(rest) > 0 {
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// DescribesMachines reports whether the pool sets any field other than its class and its size.
func (p AzurePool) DescribesMachines() bool {
	p.Size, p.MinSize, p.MaxSize, p.Class = nil, nil, nil, ""
	return !reflect.ValueOf(p).IsZero()
}
