package azure

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"dormer.dev/dormer/internal/config"
)

const (
	referenceGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"
	providerPrefix   = "azure://"
	defaultDiskSize  = 128
)

// vmSpec is the spec.template.spec of an AzureMachineTemplate. Its JSON is part of the digest in the templates' names.
type vmSpec struct {
	VMSize                 string             `json:"vmSize"`
	Image                  vmImage            `json:"image"`
	OSDisk                 osDisk             `json:"osDisk"`
	DataDisks              []dataDisk         `json:"dataDisks,omitempty"`
	Identity               string             `json:"identity,omitempty"`
	UserAssignedIdentities []assignedIdentity `json:"userAssignedIdentities,omitempty"`
	SystemRole             config.AzureRole   `json:"systemAssignedIdentityRole,omitzero"`
	SecurityProfile        securityProfile    `json:"securityProfile,omitzero"`
	NetworkInterfaces      []networkInterface `json:"networkInterfaces,omitempty"`
	// dormer only reads FailureDomain and SubnetName. Older releases of the Azure provider have them here.
	FailureDomain  string            `json:"failureDomain,omitempty"`
	SubnetName     string            `json:"subnetName,omitempty"`
	SSHPublicKey   string            `json:"sshPublicKey,omitempty"`
	AdditionalTags map[string]string `json:"additionalTags,omitempty"`
}

type securityProfile struct {
	EncryptionAtHost bool   `json:"encryptionAtHost,omitempty"`
	SecurityType     string `json:"securityType,omitempty"`
	UEFISettings     struct {
		SecureBootEnabled bool `json:"secureBootEnabled,omitempty"`
		VTPMEnabled       bool `json:"vTpmEnabled,omitempty"`
	} `json:"uefiSettings,omitzero"`
}

const trustedLaunch, confidentialVM = "TrustedLaunch", "ConfidentialVM"

type vmImage struct {
	ID             string       `json:"id,omitempty"`
	ComputeGallery galleryImage `json:"computeGallery,omitzero"`
	// dormer only reads these two sources.
	Marketplace   struct{ Offer string } `json:"marketplace,omitzero"`
	SharedGallery struct{ Name string }  `json:"sharedGallery,omitzero"`
}

type galleryImage struct {
	Gallery        string `json:"gallery"`
	Name           string `json:"name"`
	Version        string `json:"version"`
	SubscriptionID string `json:"subscriptionID,omitempty"`
	ResourceGroup  string `json:"resourceGroup,omitempty"`
}

type osDisk struct {
	OSType      string `json:"osType"`
	DiskSizeGB  int    `json:"diskSizeGB"`
	ManagedDisk struct {
		StorageAccountType string `json:"storageAccountType"`
		DiskEncryptionSet  struct {
			ID string `json:"id"`
		} `json:"diskEncryptionSet,omitzero"`
	} `json:"managedDisk"`
}

type dataDisk struct {
	NameSuffix string `json:"nameSuffix"`
	DiskSizeGB int    `json:"diskSizeGB"`
	LUN        int    `json:"lun"`
}

type assignedIdentity struct {
	ProviderID string `json:"providerID"`
}

type networkInterface struct {
	SubnetName string `json:"subnetName"`
}

// imageOf always names an image, because the Azure provider's default may be one that is no longer published.
func imageOf(image config.AzureImage, referenceName, kubernetes string) vmImage {
	if image.ID != "" {
		return vmImage{ID: image.ID}
	}
	return vmImage{ComputeGallery: galleryImage{
		Gallery:        cmp.Or(image.Gallery, referenceGallery),
		Name:           cmp.Or(image.Name, referenceName),
		Version:        cmp.Or(image.Version, strings.TrimPrefix(kubernetes, "v")),
		SubscriptionID: image.Subscription, ResourceGroup: image.ResourceGroup,
	}}
}

func referenceWarning(image galleryImage, location string) string {
	return fmt.Sprintf("The image %s %s is a Cluster API reference image. Reference images are not for production: "+
		"they get no security fixes, and are withdrawn with their Kubernetes release. Set the image field to your own image. "+
		"dormer cannot tell whether that version exists in the region. To list the versions that do, run:\n"+
		"az sig image-version list-community --public-gallery-name %s --gallery-image-definition %[1]s --location %[4]s",
		image.Name, image.Version, image.Gallery, location)
}

func newVM(osType, size, identity string, image vmImage) vmSpec {
	vm := vmSpec{VMSize: cmp.Or(size, config.DefaultVMSize), Image: image, OSDisk: osDisk{OSType: osType, DiskSizeGB: defaultDiskSize}}
	vm.OSDisk.ManagedDisk.StorageAccountType = "Premium_LRS"
	if identity == config.SystemIdentity {
		vm.Identity = "SystemAssigned"
	} else if identity != "" {
		vm.Identity = "UserAssigned"
		vm.UserAssignedIdentities = []assignedIdentity{{providerPrefix + identity}}
	}
	return vm
}

// identity returns the VM's identity in the form that the configuration uses. If there are several, the cloud provider uses the first.
func (vm vmSpec) identity() string {
	switch {
	case len(vm.UserAssignedIdentities) > 0:
		return "/" + strings.TrimLeft(strings.TrimPrefix(vm.UserAssignedIdentities[0].ProviderID, providerPrefix), "/")
	case vm.Identity == "SystemAssigned":
		return config.SystemIdentity
	}
	return ""
}

func windowsVM(pool config.Pool, kubernetes string, tags map[string]string) vmSpec {
	settings := pool.Azure
	image := imageOf(settings.Image, fmt.Sprintf("capi-win-%d-containerd", pool.Windows), kubernetes)
	vm := newVM("Windows", settings.VMSize, settings.Identity, image)
	vm.SystemRole = settings.IdentityRole
	disk := &vm.OSDisk
	disk.DiskSizeGB = cmp.Or(settings.DiskSize, disk.DiskSizeGB)
	disk.ManagedDisk.StorageAccountType = cmp.Or(settings.DiskType, disk.ManagedDisk.StorageAccountType)
	disk.ManagedDisk.DiskEncryptionSet.ID = settings.DiskEncryptionSet
	security := &vm.SecurityProfile
	security.EncryptionAtHost = settings.EncryptionAtHost
	if settings.SecureBoot || settings.VTPM {
		security.SecurityType = trustedLaunch
		security.UEFISettings.SecureBootEnabled = settings.SecureBoot
		security.UEFISettings.VTPMEnabled = settings.VTPM
	}
	if settings.Subnet != "" {
		vm.NetworkInterfaces = []networkInterface{{settings.Subnet}}
	}
	vm.AdditionalTags = map[string]string{}
	maps.Copy(vm.AdditionalTags, tags)
	maps.Copy(vm.AdditionalTags, settings.Tags)
	return vm
}
