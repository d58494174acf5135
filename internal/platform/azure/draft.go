package azure

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

// linuxPool returns the specs of the cluster's first Linux MachineDeployment, or zero values.
func (c *Cluster) linuxPool() (machineSpec, vmSpec) {
	for _, deployment := range c.machineDeployments {
		machines := deployment.Is.Spec.Template.Spec
		stored := findByName(c.vmTemplates, machines.InfrastructureRef.Name)
		vm := stored.Is.Spec.Template.Spec
		if deployment.Is.Spec.ClusterName == c.Name && stored.Object != nil && vm.OSDisk.OSType != "Windows" {
			return machines, vm
		}
	}
	return machineSpec{}, vmSpec{}
}

// draftPool copies what a Windows pool can share with the cluster's first Linux pool.
func (c *Cluster) draftPool() config.AzurePool {
	if len(c.windowsClasses) > 0 {
		return config.AzurePool{Class: c.windowsClasses[0].name}
	}
	machines, vm := c.linuxPool()
	security := vm.SecurityProfile
	pool := config.AzurePool{
		// Use the control plane's version, because Cluster API creates no Machine for a pool with an older minor version.
		Version: c.controlPlane.Is.Spec.Version,
		Subnet:  vm.SubnetName, Identity: vm.identity(), IdentityRole: vm.SystemRole,
		DiskEncryptionSet: vm.OSDisk.ManagedDisk.DiskEncryptionSet.ID, EncryptionAtHost: security.EncryptionAtHost,
		SecureBoot: security.UEFISettings.SecureBootEnabled, VTPM: security.UEFISettings.VTPMEnabled,
	}
	// Zone is 0 if the Linux pool has none.
	pool.Zone, _ = strconv.Atoi(cmp.Or(machines.FailureDomain, vm.FailureDomain))
	if len(vm.NetworkInterfaces) > 0 {
		pool.Subnet = vm.NetworkInterfaces[0].SubnetName
	}
	// Prefer the key of a user in the bootstrap template, because the Azure provider may have generated the machine template's key.
	key, _ := base64.StdEncoding.DecodeString(vm.SSHPublicKey)
	for _, login := range findByName(c.bootstrapTemplates, machines.Bootstrap.ConfigRef.Name).Is.Spec.Template.Spec.Users {
		pool.SSHKey = cmp.Or(pool.SSHKey, config.BareSSHKey(cmp.Or(login.SSHAuthorizedKeys...)))
	}
	pool.SSHKey = cmp.Or(pool.SSHKey, config.BareSSHKey(string(key)))
	return pool
}

// Draft names the Cluster, and copies settings from its Linux pool.
func (c *Cluster) Draft(_ context.Context, _ platform.Request, draft *platform.Draft, _ platform.Prompter) error {
	draft.Azure = config.Azure{Cluster: c.Name, Namespace: c.Namespace}
	return addDraftPool(draft, c.draftPool())
}

// addDraftPool sets the draft's pool to the given machines, with the size from the flags.
func addDraftPool(draft *platform.Draft, pool config.AzurePool) error {
	if len(draft.Flags.Hosts) > 0 {
		return errors.New("--host: Cluster API creates the machines itself; use --size")
	}
	if draft.Flags.InstanceType != config.DefaultInstanceType {
		return errors.New("--instance-type is for EKS; leave it out, and then set the pool's azure.vmSize in the file")
	}
	pool.Size = &draft.Flags.Size
	draft.AddComments(draftComments)
	if pool.Class == "" {
		pool.VMSize = config.DefaultVMSize
		draft.Comments["pools.azure.image"] = config.Comment{
			Above:   "Without an image the pool gets Cluster API's reference image, which is not for production.",
			Example: "{id: /subscriptions/.../images/windows/versions/1.0.0}",
		}
	}
	if pool.Identity == config.SystemIdentity {
		draft.Comments["pools.azure.identityRole"] = config.Comment{
			Inline:  "The role of that identity. Any pod on the node can use it.",
			Example: "\n  scope: \"\"\n  definitionID: \"\"",
		}
	} else {
		pool.IdentityRole = config.AzureRole{}
	}
	draft.Pools[0].Azure = pool
	return nil
}

var draftComments = config.Comments{
	"pools.azure.size": {Inline: "Or minSize and maxSize, for the cluster autoscaler."},
	"azure":            {Inline: "The kubeconfig points to the management cluster, which has this Cluster."},
	"azure.tags":       {Example: "{owner: team-a}"},

	"azure.new":                  {Inline: "apply creates the cluster. Fill in the empty fields."},
	"azure.new.version":          {Inline: "Such as v1.34.3. The images must exist for it."},
	"azure.new.location":         {Inline: "Such as westeurope."},
	"azure.new.subscription":     {Inline: "az account show --query id"},
	"azure.new.tenant":           {Inline: "az account show --query tenantId"},
	"azure.new.clientID":         {Inline: "The client that the provider logs in as, with workload identity."},
	"azure.new.clientSecretName": {Example: "azure-login", Inline: "To log in with the password under the key clientSecret of this Secret."},
	"azure.new.identity": {
		Inline: "The control plane's managed identity, with Contributor on the resource group: az identity show --query id",
	},
	"azure.new.workerIdentity": {Example: "/subscriptions/...", Inline: "The workers' identity, to pull images. Any pod can use it."},
	"azure.new.sshKey":         {Example: "ssh-rsa AAAA..."},
}

// DraftNew records the management cluster's ID in the configuration, because the new cluster has no ID yet.
func (Provider) DraftNew(ctx context.Context, r platform.Request, draft *platform.Draft) (platform.Drafted, error) {
	r.Config.Azure.New = &config.NewCluster{}
	c, err := connect(ctx, r)
	if err != nil {
		return platform.Drafted{}, err
	}
	m := c.management
	if m == nil || c.API.Unreachable == nil {
		return platform.Drafted{}, fmt.Errorf("--new: the cluster %s already exists; leave out --new, or choose another name",
			r.Config.Azure.Cluster)
	}
	identity, err := snapshot.ReadIdentity(ctx, m.Client)
	if err := errors.Join(err, m.requireProviders(ctx)); err != nil {
		return platform.Drafted{}, err
	}
	draft.Cluster.ID = m.ID
	draft.Azure = r.Config.Azure
	draft.Azure.New = &config.NewCluster{
		ControlPlane: config.LinuxMachines{Size: 3, VMSize: config.DefaultVMSize},
		Linux:        config.LinuxMachines{Size: config.DefaultSize, VMSize: config.DefaultVMSize},
	}
	found := []string{"the management cluster of the new cluster " + m.Name}
	return platform.Drafted{Snapshot: identity, Found: found, Next: "Fill in its empty fields"}, addDraftPool(draft, config.AzurePool{})
}
