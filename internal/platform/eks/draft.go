package eks

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/words"
)

var draftComments = config.Comments{
	"pools.eks.group":          {Example: config.Managed, Inline: "Or self-managed, or manual for instances that you launch."},
	"pools.eks.subnets":        {Example: "[subnet-0123456789abcdef0]", Inline: "The default is the subnets of the Linux nodes."},
	"pools.eks.reservedMemory": {Inline: "For Windows itself."},
	"eks.prefixDelegation":     {Example: "true", Inline: "Allows up to 110 pods on a node, instead of one for each IP address."},
	"eks.managedElsewhere": {
		Above: "List what Terraform or another tool manages, and dormer prints its changes instead of making them.\n" +
			"The values are " + words.List(config.ManageableElsewhere) + ".",
	},

	"eks.new":         {Inline: "Lets apply create the cluster, with two Linux nodes unless you list linuxPools."},
	"eks.new.version": {Inline: "The newest that EKS has for these pools. Or a minor version, in quotes."},
	"eks.new.subnets": {Example: "[subnet-0123456789abcdef0, subnet-0123456789abcdef1]", Inline: "To use an existing VPC."},
	"eks.new.vpcCIDR": {Example: config.DefaultVPCCIDR, Inline: "For a new VPC."},
	"eks.new.private": {Example: "true", Inline: "No public endpoint, and no route from a new VPC to the internet."},
	"eks.new.apiFrom": {Example: "[10.20.0.0/24]", Inline: "Who may reach a private API server, such as your bastion host."},

	"eks.new.logs":             {Example: "[audit, authenticator]", Inline: "The control plane logs to send to CloudWatch."},
	"eks.new.logRetentionDays": {Example: "90", Inline: "By default, the logs never expire."},
}

// Draft records how the cluster was reached, and asks what dormer must leave to other tools.
func (k *Cluster) Draft(ctx context.Context, r platform.Request, draft *platform.Draft, user platform.Prompter) error {
	draft.EKS.ManagedElsewhere = append([]string{}, draft.Flags.ManagedElsewhere...)
	if err := draftPool(draft); err != nil {
		return err
	}
	settings, err := settingsOf(r)
	if err != nil {
		return err
	}
	draft.EKS.Cluster = k.inv.Cluster.Name
	draft.EKS.Region = k.inv.Cluster.Region
	draft.EKS.Profile = settings.Profile
	draft.EKS.Connect = settings.Connect
	draft.EKS.Proxy = storableProxy(settings.Proxy)
	draft.EKS.JumpHost = settings.JumpHost
	if draft.Flags.ManagedElsewhere == nil && user.Interactive() {
		if err := k.askManagedElsewhere(ctx, draft, user); err != nil {
			return err
		}
	}
	if k.inv.NeedsStockImage() || draft.EKS.Elsewhere(config.AWSAuth) {
		// A managed node group must then use EKS's own AMI, and so cannot reserve memory.
		draft.Pools[0].EKS.ReservedMemory = ""
		draft.Comments["pools.eks.reservedMemory"] = config.Comment{
			Example: config.RecommendedReservedMemory,
			Inline:  "For Windows itself. It needs group: self-managed, because dormer may not change aws-auth.",
		}
	}
	if k.isIsolated() {
		draft.Comments["eks.endpoints"] = config.Comment{
			Example: config.CreateEndpoints,
			Inline:  "The nodes have no route to the internet. This lets dormer create the missing VPC endpoints.",
		}
	}
	return nil
}

// draftPool copies the flags that apply to both a new and an existing cluster, and validates the draft.
func draftPool(draft *platform.Draft) error {
	flags := draft.Flags
	if len(flags.Hosts) > 0 {
		return errors.New("--host: on EKS dormer launches the instances itself; use --size")
	}
	draft.Pools[0].EKS = config.EKSPool{
		Size:           &flags.Size,
		InstanceTypes:  []string{flags.InstanceType},
		ReservedMemory: config.RecommendedReservedMemory,
	}
	if flags.CreateEndpoints {
		draft.EKS.Endpoints = config.CreateEndpoints
	}
	draft.AddComments(draftComments)
	return draft.Validate()
}

func (k *Cluster) askManagedElsewhere(ctx context.Context, draft *platform.Draft, user platform.Prompter) error {
	user.Say("If Terraform or another tool manages a resource, its next run would undo dormer's change. " +
		"dormer then prints the change instead.")
	things := []struct{ name, description string }{
		{config.AddOn, "the VPC CNI or its add-on"}, {config.ClusterRole, "the cluster's IAM role"},
		{config.SecurityGroups, "the Linux nodes' security groups"}, {config.AWSAuth, "the ConfigMap aws-auth"},
	}
	for _, thing := range things {
		if thing.name == config.AWSAuth && k.inv.Cluster.AuthMode != inventory.AuthConfigMap {
			continue
		}
		yes, err := user.Confirm(ctx, "Does another tool manage "+thing.description+"? [y/N] ")
		if err != nil {
			return err
		}
		if yes {
			draft.EKS.ManagedElsewhere = append(draft.EKS.ManagedElsewhere, thing.name)
		}
	}
	return nil
}

// DraftNew drafts the configuration of a new cluster. It makes no request.
func (Provider) DraftNew(_ context.Context, r platform.Request, draft *platform.Draft) (platform.Drafted, error) {
	if len(draft.Flags.ManagedElsewhere) > 0 {
		return platform.Drafted{}, errors.New("--managed-elsewhere: no other tool manages a cluster that dormer creates; remove the flag")
	}
	name := r.Flags.Clusters[platformName]
	r.Config.EKS = config.EKS{Cluster: name, New: &config.NewEKS{Version: config.LatestVersion}}
	if err := storeSettings(r, overridden(r)); err != nil {
		return platform.Drafted{}, err
	}
	draft.EKS = r.Config.EKS
	return platform.Drafted{Found: []string{"the new EKS cluster " + name}}, draftPool(draft)
}

// StoreFlags copies the connection flags into the configuration, except for a proxy URL with credentials.
func (Provider) StoreFlags(r platform.Request) error {
	settings, err := settingsOf(r)
	if err != nil {
		return err
	}
	return storeSettings(r, settings)
}

func storeSettings(r platform.Request, settings config.EKS) (err error) {
	settings.Proxy = storableProxy(settings.Proxy)
	if path := *r.Flags.Kubectl.KubeConfig; settings.New != nil && path != "" {
		settings.New.Kubeconfig, err = filepath.Abs(path)
	}
	r.Config.EKS = settings
	return err
}

// storableProxy is empty for a URL with a login, since a configuration contains no password.
func storableProxy(url string) string {
	if strings.Contains(url, "@") {
		return ""
	}
	return url
}
