package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
)

// AzureNetwork is the CIDR that contains the subnets of a new cluster.
var AzureNetwork = netip.MustParsePrefix("10.0.0.0/15")

var (
	isNewClusterName = matching(`^[a-z]([a-z0-9-]{0,42}[a-z0-9])?$`)
	isFullVersion    = matching(`^v?1\.[1-9]\d\.(0|[1-9]\d{0,2})$`)
	isImageVersion   = matching(`^\d+\.\d+\.\d+$`)
	isGUID           = matching(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	isAzureLocation  = matching(`^[a-z][a-z0-9]+$`)
	isAzureName      = matching(`^\w[\w.()-]{0,89}$`)
	isVMSize         = matching(`^Standard_[\w-]+$`)
	isIdentityID     = matching(
		`(?i)^/subscriptions/[\w-]+/resourceGroups/[\w.()-]+/providers/Microsoft\.ManagedIdentity/userAssignedIdentities/[\w-]+$`)
	isImageID       = matching(`(?i)^/(subscriptions|communityGalleries|sharedGalleries)(/[\w.()-]+)+$`)
	isEncryptionSet = matching(
		`(?i)^/subscriptions/[\w-]+/resourceGroups/[\w.()-]+/providers/Microsoft\.Compute/diskEncryptionSets/[\w-]+$`)
	isRoleScope = matching(`(?i)^/(subscriptions|providers)(/[\w.()-]+)+/?$`)
	isRoleID    = matching(`(?i)^(/subscriptions/[\w-]+)?/providers/Microsoft\.Authorization/roleDefinitions/[\w-]+$`)
	// These do not limit the length, because a counted Unicode class is slow to compile and would delay every command.
	isAzureTag      = matching(`^[^<>%&\\?/\pC]+$`)
	isAzureTagValue = matching(`^\PC*$`)
)

const (
	allowedVersion  = "use a full Kubernetes version, such as v1.34.3"
	allowedVMSize   = "use a size such as " + DefaultVMSize
	allowedIdentity = "use a managed identity's resource ID, as `az identity show --query id` prints it"
)

// requireGUID does not echo the value, since people paste passwords into these fields.
func (r *reader) requireGUID(field, value, what string) {
	if !isGUID(value) {
		r.fail(field, "must be "+what+", a GUID such as 00000000-0000-0000-0000-000000000000")
	}
}

func (r *reader) validateSSHKey(field, value string) {
	if value != "" && BareSSHKey(value) == "" {
		// The message omits the value, which may be the private key.
		r.fail(field, "must be one public key, as in id_rsa.pub")
	}
}

func (r *reader) validateAzure(c *Config) {
	a := c.Azure
	if !reflect.ValueOf(a).IsZero() {
		r.check(isDNSName, "azure.cluster", a.Cluster, "use the name of the Cluster object, as `kubectl get clusters -A` lists it")
		r.require(c.Platform == "" || c.Platform == "azure", "platform", c.Platform, "use azure, or remove the azure block")
	}
	r.optional(isDNSLabel, "azure.namespace", a.Namespace, "use a namespace's name")
	r.validateAzureTags("azure.tags", a.Tags)
	if a.New != nil {
		r.optional(isNewClusterName, "azure.cluster", a.Cluster,
			"a new cluster's name has up to 44 lower-case letters, digits and dashes, and starts with a letter")
		r.validateNewCluster(*a.New, "azure.new")
	}
	for i, pool := range c.Pools {
		field := Item("pools", i)
		r.require(a.Cluster == "" || len(a.Cluster+"-"+pool.Name) <= validation.LabelValueMaxLength, field+".name",
			pool.Name, "the names of the pool and the cluster may have up to 62 characters together; use a shorter name")
		r.validateAzurePool(pool.Azure, field+".azure")
	}
}

func (r *reader) validateAzureTags(parent string, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		r.require(isAzureTag(key) && utf8.RuneCountInString(key) <= 512,
			parent+"."+key, key, `use up to 512 characters, without < > % & \ ? and /`)
		r.require(isAzureTagValue(tags[key]) && utf8.RuneCountInString(tags[key]) <= 256,
			parent+"."+key, tags[key], "use up to 256 characters on one line")
	}
}

func (r *reader) validateNewCluster(n NewCluster, parent string) {
	r.check(isFullVersion, parent+".version", n.Version, allowedVersion)
	r.check(isAzureLocation, parent+".location", n.Location, "use a region such as westeurope")
	r.optional(isAzureName, parent+".resourceGroup", n.ResourceGroup, "use a resource group's name")
	r.requireGUID(parent+".subscription", n.Subscription, "the subscription's ID")
	r.requireGUID(parent+".tenant", n.Tenant, "the tenant's ID")
	r.requireGUID(parent+".clientID", n.ClientID, "the client ID that the provider logs in with")
	if n.ClientSecretName != "" && !isDNSName(n.ClientSecretName) {
		r.fail(parent+".clientSecretName", "must be the name of a Secret, never the password itself")
	}
	r.check(isIdentityID, parent+".identity", n.Identity, allowedIdentity)
	r.optional(isIdentityID, parent+".workerIdentity", n.WorkerIdentity, allowedIdentity)
	r.validateSSHKey(parent+".sshKey", n.SSHKey)

	n = n.WithDefaults("")
	r.require(n.ControlPlane.Size > 0 && n.ControlPlane.Size%2 == 1, parent+".controlPlane.size",
		strconv.Itoa(n.ControlPlane.Size), "use an odd number for etcd, such as 1 or 3")
	r.require(n.Linux.Size > 0, parent+".linux.size", strconv.Itoa(n.Linux.Size), "use 1 or more")
	for field, machines := range map[string]LinuxMachines{parent + ".controlPlane": n.ControlPlane, parent + ".linux": n.Linux} {
		r.optional(isVMSize, field+".vmSize", machines.VMSize, allowedVMSize)
		r.validateAzureImage(machines.Image, field+".image")
	}
	taken := []netip.Prefix{AzureNetwork}
	for _, cidr := range [][2]string{{".podCIDR", n.PodCIDR}, {".serviceCIDR", n.ServiceCIDR}} {
		prefix, _ := netip.ParsePrefix(cidr[1])
		r.require(isCIDR(cidr[1], 0, 32) && !slices.ContainsFunc(taken, prefix.Overlaps), parent+cidr[0], cidr[1],
			"use an IPv4 CIDR; the CIDRs of pods, Services and nodes ("+AzureNetwork.String()+") must not overlap")
		taken = append(taken, prefix)
	}
}

func (r *reader) validateAzurePool(p AzurePool, parent string) {
	r.optional(isFullVersion, parent+".version", p.Version, allowedVersion)
	r.optional(isVMSize, parent+".vmSize", p.VMSize, allowedVMSize)
	r.optional(isAzureName, parent+".subnet", p.Subnet, "use the name of a subnet of the AzureCluster")
	r.between(30, 2048, parent+".diskSize", p.DiskSize, "use 30 to 2048, in GB")
	r.oneOf(parent+".diskType", p.DiskType, "Premium_LRS", "Premium_ZRS", "StandardSSD_LRS", "StandardSSD_ZRS", "Standard_LRS")
	if p.Identity != SystemIdentity {
		r.optional(isIdentityID, parent+".identity", p.Identity, allowedIdentity+", or "+SystemIdentity)
	}
	r.validateAzureRole(p, parent+".identityRole")
	r.optional(isEncryptionSet, parent+".diskEncryptionSet", p.DiskEncryptionSet,
		"use a resource ID, as `az disk-encryption-set show --query id` prints it")
	r.between(1, 9, parent+".zone", p.Zone, "use the number of an availability zone, such as 1")
	r.require(p.Revision == 0 || p.Revision == AzureRevision, parent+".revision", strconv.Itoa(p.Revision),
		fmt.Sprintf("use %d, the newest that this dormer knows", AzureRevision))
	r.validateSSHKey(parent+".sshKey", p.SSHKey)
	r.validateAzureImage(p.Image, parent+".image")
	r.validateAzureTags(parent+".tags", p.Tags)
	if p.Class != "" && p.DescribesMachines() {
		r.fail(parent+".class", "the class decides the machines' settings; with a class, set only size, or minSize and maxSize")
	}
	minSize, maxSize := p.Sizes()
	switch {
	case p.MinSize != nil && p.MaxSize == nil:
		r.fail(parent+".maxSize", "is missing; the autoscaler needs a maximum size")
	case p.Size != nil && p.Autoscaled():
		r.fail(parent+".size", "the autoscaler decides the size between minSize and maxSize; remove size, or remove those two")
	case p.Autoscaled() && (minSize < 0 || maxSize < max(minSize, 1)):
		r.fail(parent, fmt.Sprintf("minSize %d and maxSize %d are not allowed; use 0 <= minSize <= maxSize, with maxSize at least 1",
			minSize, maxSize))
	case minSize < 0 || maxSize > 5000:
		r.fail(parent, "the size is not allowed; use 0 to 5000 nodes")
	}
}

// validateAzureRole accepts a missing role, because a pool of revision 1 has none. The planner checks the other pools.
func (r *reader) validateAzureRole(p AzurePool, parent string) {
	role := p.IdentityRole
	if role == (AzureRole{}) {
		return
	}
	if p.Identity != SystemIdentity {
		r.fail(parent, "is only for identity: "+SystemIdentity+"; remove it, and assign the roles of a user-assigned identity in Azure")
	}
	r.check(isRoleScope, parent+".scope", role.Scope,
		"use the resource ID that the role applies to, such as a registry")
	r.check(isRoleID, parent+".definitionID", role.DefinitionID,
		"use a role's resource ID, as `az role definition list --name AcrPull --query '[].id'` prints it")
}

func (r *reader) validateAzureImage(i AzureImage, parent string) {
	r.optional(isImageID, parent+".id", i.ID, "use an image's resource ID")
	// "latest" would change the nodes without a change to the file.
	r.optional(isImageVersion, parent+".version", i.Version, "use an exact version, such as 1.34.3")
	for field, name := range map[string]string{".gallery": i.Gallery, ".name": i.Name, ".resourceGroup": i.ResourceGroup} {
		r.optional(isAzureName, parent+field, name, "use letters, digits, dots, dashes and underscores")
	}
	if i.Subscription != "" {
		r.requireGUID(parent+".subscription", i.Subscription, "the subscription's ID")
	}
	switch {
	case i.ID != "" && cmp.Or(i.Gallery, i.Name, i.Version, i.Subscription, i.ResourceGroup) != "":
		r.fail(parent, "set either id or the fields of a gallery image, not both")
	case i.Gallery != "" && (i.Name == "" || i.Version == ""):
		r.fail(parent, "an image in your own gallery needs its name and its version")
	case (i.Subscription == "") != (i.ResourceGroup == "") || i.Subscription != "" && i.Gallery == "":
		r.fail(parent, "a private gallery needs gallery, subscription and resourceGroup; a community gallery needs only gallery")
	}
}
