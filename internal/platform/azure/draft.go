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

// linuxPool gives the cluster's first Linux pool, or zero values.
func (k *Cluster) linuxPool() (machineSpec, vmSpec) {
	for _, group := range k.groups {
		machines := group.Is.Spec.Template.Spec
		stored := named(k.vmTemplates, machines.InfrastructureRef.Name)
		vm := stored.Is.Spec.Template.Spec
		if group.Is.Spec.ClusterName == k.Name && stored.Object != nil && vm.OSDisk.OSType != "Windows" {
			return machines, vm
		}
	}
	return machineSpec{}, vmSpec{}
}

// draftPool copies what a Windows pool can share with the cluster's first Linux pool.
func (k *Cluster) draftPool() config.AzurePool {
	if len(k.windowsClasses) > 0 {
		return config.AzurePool{Class: k.windowsClasses[0].name}
	}
	machines, vm := k.linuxPool()
	security := vm.SecurityProfile
	pool := config.AzurePool{
		// The control plane's, since Cluster API makes no Machine for a pool that lags behind.
		Version: k.controlPlane.Is.Spec.Version,
		Subnet:  vm.SubnetName, Identity: vm.identity(), IdentityRole: vm.SystemRole,
		DiskEncryptionSet: vm.OSDisk.ManagedDisk.DiskEncryptionSet.ID, EncryptionAtHost: security.EncryptionAtHost,
		SecureBoot: security.UEFISettings.SecureBootEnabled, VTPM: security.UEFISettings.VTPMEnabled,
	}
	// A pool without a zone gives 0.
	pool.Zone, _ = strconv.Atoi(cmp.Or(machines.FailureDomain, vm.FailureDomain))
	if len(vm.NetworkInterfaces) > 0 {
		pool.Subnet = vm.NetworkInterfaces[0].SubnetName
	}
	// A user's key comes first: the machine's may be one that the provider made up.
	key, _ := base64.StdEncoding.DecodeString(vm.SSHPublicKey)
	for _, login := range named(k.joins, machines.Bootstrap.ConfigRef.Name).Is.Spec.Template.Spec.Users {
		pool.SSHKey = cmp.Or(pool.SSHKey, config.BareSSHKey(cmp.Or(login.SSHAuthorizedKeys...)))
	}
	pool.SSHKey = cmp.Or(pool.SSHKey, config.BareSSHKey(string(key)))
	return pool
}

// Draft names the Cluster, and copies settings from its Linux pool.
func (k *Cluster) Draft(_ context.Context, _ platform.Request, draft *config.Draft, _ platform.Prompter) error {
	if len(draft.Hosts) > 0 {
		return errors.New("--host: Cluster API makes the machines itself; use --size")
	}
	draft.Azure = config.Azure{Cluster: k.Name, Namespace: k.Namespace}
	draft.AzurePool = k.draftPool()
	return nil
}

// DraftNew ties the configuration to the management cluster, since the new cluster has no identity yet.
func (Provider) DraftNew(ctx context.Context, r platform.Request, draft *config.Draft) (platform.Drafted, error) {
	r.Config.Azure.New = &config.NewCluster{}
	c, err := connect(ctx, r)
	if err != nil {
		return platform.Drafted{}, err
	}
	m := c.management
	if m == nil || c.API.Unreachable == nil {
		return platform.Drafted{}, fmt.Errorf("--new: the cluster %s exists already; leave out --new, or choose another name", r.Config.Azure.Cluster)
	}
	identity, err := snapshot.ReadIdentity(ctx, m.Client)
	if err := errors.Join(err, m.RequireProviders(ctx)); err != nil {
		return platform.Drafted{}, err
	}
	draft.ClusterID, draft.Azure = m.ID, r.Config.Azure
	found := []string{"the management cluster of the new cluster " + m.Name}
	return platform.Drafted{Snapshot: identity, Found: found, Next: "Fill in its empty fields"}, nil
}
