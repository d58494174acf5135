package eks

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
)

var errHostFlag = errors.New("--host: on EKS dormer launches the instances itself; use --size")

// Draft records how the cluster was reached, and asks what dormer must leave to other tools.
func (k *Cluster) Draft(ctx context.Context, r platform.Request, draft *config.Draft, user platform.Prompter) error {
	if len(draft.Hosts) > 0 {
		return errHostFlag
	}
	settings, err := settingsOf(r)
	if err != nil {
		return err
	}
	draft.EKS.Cluster, draft.EKS.Region = k.Identity()
	draft.EKS.Profile, draft.EKS.Connect = settings.Profile, settings.Connect
	draft.EKS.Proxy, draft.EKS.JumpHost = storableProxy(settings.Proxy), settings.JumpHost
	draft.StockImage = k.NeedsStockImage()
	draft.Isolated = k.IsIsolated()
	if draft.EKS.ManagedElsewhere != nil || !user.Interactive() {
		return nil
	}
	user.Say("If Terraform or another tool manages a resource, its next run would undo dormer's change. " +
		"dormer then prints the change instead.")
	for _, thing := range k.Delegable() {
		yes, err := user.Confirm(ctx, "Does another tool manage "+thing.Description+"? [y/N] ")
		if err != nil {
			return err
		}
		if yes {
			draft.EKS.ManagedElsewhere = append(draft.EKS.ManagedElsewhere, thing.Name)
		}
	}
	return nil
}

// DraftNew contacts nothing.
func (p Provider) DraftNew(_ context.Context, r platform.Request, draft *config.Draft) (platform.Drafted, error) {
	if len(draft.Hosts) > 0 {
		return platform.Drafted{}, errHostFlag
	}
	if len(draft.EKS.ManagedElsewhere) > 0 {
		return platform.Drafted{}, errors.New("--managed-elsewhere: no other tool manages a cluster that dormer creates; remove the flag")
	}
	name := r.Flags.Clusters[platformName]
	r.Config.EKS = config.EKS{Cluster: name, New: &config.NewEKS{Version: config.LatestVersion}}
	if err := p.StoreFlags(r); err != nil {
		return platform.Drafted{}, err
	}
	draft.EKS = r.Config.EKS
	// eks.new implies it.
	draft.EKS.Connect = ""
	return platform.Drafted{Found: []string{"the new EKS cluster " + name}}, draft.Validate()
}

// StoreFlags leaves out a proxy with a login.
func (Provider) StoreFlags(r platform.Request) error {
	settings, err := settingsOf(r)
	if err != nil {
		return err
	}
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
