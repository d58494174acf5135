package capi

import (
	"encoding/json"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These types decode both v1beta1 and v1beta2.

type reference struct{ Name string }

type metadata struct{ Labels, Annotations map[string]string }

type clusterSpec struct {
	Paused                             bool
	ClusterNetwork                     struct{ Pods, Services struct{ CIDRBlocks []string } }
	ControlPlaneRef, InfrastructureRef reference
	Topology                           *struct {
		Version, Class string
		ClassRef       reference
		Workers        struct {
			MachineDeployments []topologyEntry
		}
	}
}

type topologyEntry struct {
	Name, Class string
	Replicas    *int
	Metadata    metadata
}

type classTemplates struct {
	Bootstrap, Infrastructure struct{ Ref, TemplateRef reference }
}

type classSpec struct {
	Workers struct {
		MachineDeployments []struct {
			Class    string
			Template classTemplates
			classTemplates
		}
	}
}

type azureClusterSpec struct {
	Location, ResourceGroup, SubscriptionID string
	IdentityRef                             reference
	AdditionalTags                          map[string]string
	NetworkSpec                             struct {
		VNet    struct{ CIDRBlocks []netip.Prefix }
		Subnets []struct {
			Name, Role string
			CIDRBlocks []netip.Prefix
		}
	}
}

type identitySpec struct {
	Type, TenantID, ClientID string
	ClientSecret             reference
	AllowedNamespaces        *struct{ List []string }
}

// flags is a map in v1beta1, and a list in v1beta2.
type flags map[string]string

func (f *flags) UnmarshalJSON(data []byte) error {
	var items []struct{ Name, Value string }
	if json.Unmarshal(data, &items) != nil {
		return json.Unmarshal(data, (*map[string]string)(f))
	}
	*f = flags{}
	for _, item := range items {
		(*f)[item.Name] = item.Value
	}
	return nil
}

type registration struct {
	Name, CRISocket  string
	KubeletExtraArgs flags
	Taints           []corev1.Taint

	// generated is the whole JoinConfiguration as JSON, if the real bootstrap provider wrote one.
	generated string
}

type secretSource struct{ Secret struct{ Name, Key string } }

type bootstrapUser struct {
	Groups            string
	SSHAuthorizedKeys []string
	Passwd            string
	PasswdFrom        *secretSource
}

type bootstrapSpec struct {
	Files []struct {
		Path, Content string
		ContentFrom   *secretSource
	}
	Users                                   []bootstrapUser
	InitConfiguration, JoinConfiguration    struct{ NodeRegistration registration }
	ClusterConfiguration                    struct{ ControlPlaneEndpoint string }
	PreKubeadmCommands, PostKubeadmCommands []string
}

type controlPlaneSpec struct {
	Version         string
	Replicas        *int
	MachineTemplate struct {
		InfrastructureRef reference
		Spec              struct{ InfrastructureRef reference }
	}
	KubeadmConfigSpec bootstrapSpec
}

// machineSpec is what a Machine is created from. A Machine whose spec differs from its template's is out of date.
type machineSpec struct {
	ClusterName, Version string
	Bootstrap            struct {
		ConfigRef      reference
		DataSecretName string
	}
	InfrastructureRef reference
}

type strategy struct {
	RollingUpdate struct{ MaxSurge, MaxUnavailable json.RawMessage }
}

type deploymentSpec struct {
	ClusterName string
	Replicas    *int
	Selector    metav1.LabelSelector
	Template    struct {
		Metadata metadata
		Spec     machineSpec
	}
	Strategy                             *strategy
	Rollout                              *struct{ Strategy strategy }
	MachineNaming, MachineNamingStrategy struct{ Template string }
}

type vmSpec struct {
	VMSize, Identity, SSHPublicKey, SubnetName, RoleAssignmentName string
	AcceleratedNetworking                                          *bool
	Image                                                          *struct {
		ID                         string
		Marketplace, SharedGallery *struct{}
		ComputeGallery             *struct{ Gallery, Name, Version, SubscriptionID, ResourceGroup string }
	}
	OSDisk struct {
		OSType, CachingType string
		DiskSizeGB          *int
		ManagedDisk         struct{ StorageAccountType string }
	}
	UserAssignedIdentities     []struct{ ProviderID string }
	SystemAssignedIdentityRole struct{ Name, Scope, DefinitionID string }
	NetworkInterfaces          []struct {
		SubnetName       string
		PrivateIPConfigs int
	}
	AdditionalTags map[string]string
}

type resourceSetSpec struct {
	Strategy        string
	ClusterSelector metav1.LabelSelector
}

type chartSpec struct {
	ClusterSelector                               metav1.LabelSelector
	ChartName, Version, Namespace, ValuesTemplate string
}
