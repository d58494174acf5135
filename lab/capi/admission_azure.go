package capi

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"golang.org/x/crypto/ssh"
)

// This file has the defaulting and validation of the Azure provider's webhooks.

func generateSSHKey() string {
	public, _, _ := ed25519.GenerateKey(nil)
	key, _ := ssh.NewPublicKey(public)
	return base64.StdEncoding.EncodeToString(ssh.MarshalAuthorizedKey(key))
}

func admitVM(now object[templated[json.RawMessage]], old *object[templated[json.RawMessage]]) (patch jsonPatch, err error) {
	if old != nil {
		return nil, problemIf(string(old.Spec.Template.Spec) != string(now.Spec.Template.Spec),
			"AzureMachineTemplate spec.template.spec field is immutable")
	}
	var vm vmSpec
	if err := json.Unmarshal(now.Spec.Template.Spec, &vm); err != nil {
		return nil, err
	}
	const spec = "/spec/template/spec/"
	if vm.SSHPublicKey == "" {
		vm.SSHPublicKey = generateSSHKey()
		patch.add(spec+"sshPublicKey", encode(vm.SSHPublicKey))
	}
	patch.add(spec+"osDisk/cachingType", encode(cmp.Or(vm.OSDisk.CachingType, "None")))
	if len(vm.NetworkInterfaces) == 0 {
		patch.add(spec+"networkInterfaces", fmt.Sprintf(`[{"subnetName": %q}]`, vm.SubnetName))
		if vm.SubnetName != "" {
			patch = append(patch, `{"op": "remove", "path": "`+spec+`subnetName"}`)
		}
	}
	patch.add(spec+"networkInterfaces/0/privateIPConfigs", "1")

	key, undecodable := base64.StdEncoding.DecodeString(vm.SSHPublicKey)
	_, _, _, _, notAKey := ssh.ParseAuthorizedKey(key)
	size := *cmp.Or(vm.OSDisk.DiskSizeGB, new(30))
	role := vm.SystemAssignedIdentityRole
	return patch, errors.Join(vm.imageProblem(),
		problemIf((role.Scope == "") != (role.DefinitionID == ""), "neither the scope nor the definitionID of a role can be empty"),
		problemIf(role.Scope != "" && vm.Identity != "SystemAssigned",
			"systemAssignedIdentityRole can only be set when identity is set to SystemAssigned"),
		problemIf(undecodable != nil || notAKey != nil, "sshPublicKey is not a base64 encoded SSH public key"),
		problemIf(size < 1 || size > 2048, "the Disk size should be a value between 1 and 2048"),
		problemIf(vm.OSDisk.ManagedDisk.StorageAccountType == "UltraSSD_LRS", "UltraSSD_LRS can only be used with data disks"),
		problemIf((vm.Identity == "UserAssigned") != (len(vm.UserAssignedIdentities) > 0),
			"userAssignedIdentities go with the identity UserAssigned, and only with it"),
		problemIf(len(vm.NetworkInterfaces) > 0 && (vm.SubnetName != "" || vm.AcceleratedNetworking != nil),
			"cannot set both networkInterfaces and machine subnetName or acceleratedNetworking"),
		problemIf(vm.RoleAssignmentName+vm.SystemAssignedIdentityRole.Name != "", "a role assignment's name cannot be set in a template"))
}

func (vm vmSpec) imageProblem() error {
	image := vm.Image
	if image == nil {
		return nil
	}
	sources := slices.DeleteFunc([]bool{image.ID != "", image.Marketplace != nil, image.SharedGallery != nil, image.ComputeGallery != nil},
		func(set bool) bool { return !set })
	gallery := image.ComputeGallery
	return errors.Join(problemIf(len(sources) != 1, "you must supply exactly one of ID, Marketplace or ComputeGallery"),
		problemIf(gallery != nil && (gallery.SubscriptionID == "") != (gallery.ResourceGroup == ""),
			"subscriptionID and resourceGroup go together"))
}

var azureClusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$`)

func admitAzureCluster(now object[azureClusterSpec], old *object[azureClusterSpec]) (patch jsonPatch, err error) {
	spec := now.Spec
	network := spec.NetworkSpec.VNet.CIDRBlocks
	if len(network) == 0 {
		network = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	}
	for _, subnet := range spec.NetworkSpec.Subnets {
		for _, block := range subnet.CIDRBlocks {
			inside := func(vnet netip.Prefix) bool { return vnet.Contains(block.Addr()) && vnet.Bits() <= block.Bits() }
			err = errors.Join(err, problemIf(!slices.ContainsFunc(network, inside), "subnet CIDR not in vnet address space"))
		}
	}
	patch.add("/spec/azureEnvironment", `"AzurePublicCloud"`)
	return patch, errors.Join(err,
		problemIf(!azureClusterName.MatchString(now.Name), "the name must be up to 44 lower-case letters, digits and dashes"),
		problemIf(spec.IdentityRef.Name == "", "identityRef is required"),
		problemIf(old != nil &&
			(old.Spec.Location != spec.Location || old.Spec.ResourceGroup != spec.ResourceGroup || old.Spec.SubscriptionID != spec.SubscriptionID),
			"location, resourceGroup and subscriptionID are immutable"))
}
