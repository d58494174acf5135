package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/rules"
	"dormer.dev/dormer/internal/snapshot"
)

const platformName = "eks"

// Provider is the platform of Amazon EKS.
type Provider struct{ platform.BaseProvider }

// Info describes the platform.
func (Provider) Info() platform.Info {
	return platform.Info{
		Name: platformName, HasServerCore: true,
		ClusterFlag: "Reach the EKS cluster of this `NAME` with your AWS credentials, and no kubeconfig",
	}
}

// Detect decides from the snapshot if there is one, unless the user has named an EKS cluster.
func (Provider) Detect(r platform.Request, s *snapshot.Snapshot) platform.Match {
	settings := overridden(r)
	hasBlock := func(listed config.Pool) bool { return !reflect.ValueOf(listed.EKS).IsZero() }
	switch {
	case settings.Cluster != "":
		return platform.Certain
	case s != nil && s.IsEKS():
		return platform.Likely
	case s != nil:
		return platform.NoMatch
	case r.ClusterToDelete() != "" && (settings.Region != "" || settings.Profile != ""):
		return platform.Certain
	case r.ClusterToDelete() != "":
		// Neither a pool nor the kubeconfig says in which account to delete a cluster.
		return platform.NoMatch
	case slices.ContainsFunc(r.Config.Pools, hasBlock):
		return platform.Likely
	}
	learned := &account{}
	if kubeconfig, name, err := r.Kubeconfig(); err == nil {
		learned.learn(name, kubeconfig)
	}
	if learned.settings.Cluster != "" {
		return platform.Likely
	}
	return platform.NoMatch
}

// overridden is the configuration's eks block, with the flags and a saved removal applied to it.
func overridden(r platform.Request) config.EKS {
	settings := r.Config.EKS
	saved := cmp.Or(r.Removal, &plan.Removal{})
	settings.Cluster = cmp.Or(r.Flags.Clusters[platformName], saved.EKSCluster, settings.Cluster)
	settings.Region = cmp.Or(r.Flags.Region, saved.Region, settings.Region)
	settings.Profile = cmp.Or(r.Flags.Profile, settings.Profile)
	settings.Proxy, settings.JumpHost = r.Route()
	return settings
}

// settingsOf also decides whether the cluster is reached through AWS or through the kubeconfig.
func settingsOf(r platform.Request) (config.EKS, error) {
	settings := overridden(r)
	kubectl := r.Flags.Kubectl
	namesContext := *kubectl.Context != "" || *kubectl.APIServer != ""
	switch {
	case settings.New != nil && settings.Cluster != r.Config.EKS.Cluster:
		return settings, fmt.Errorf("--eks-cluster names %s, and the configuration creates %s; remove the flag, or name another file with -f",
			settings.Cluster, r.Config.EKS.Cluster)
	case settings.New != nil && namesContext:
		return settings, errors.New("a cluster that dormer creates or deletes on EKS is found by its name in an AWS account; " +
			"use --profile and --region in place of --context or --server")
	case settings.New != nil:
		// Here --kubeconfig says where to write the new cluster's entry, and may name any other cluster.
		settings.Connect = config.ConnectByAWS
	case *kubectl.KubeConfig != "" || namesContext:
		settings.Connect = ""
	case r.Flags.Clusters[platformName] != "" || r.Removal != nil && r.Removal.EKSCluster != "":
		settings.Connect = config.ConnectByAWS
	}
	return settings, nil
}

// Connect does not fail for a cluster that dormer creates or deletes, since that work needs only AWS.
func (Provider) Connect(ctx context.Context, r platform.Request) (platform.Connection, error) {
	if r.Removal != nil {
		if err := recordInRemoval(r); err != nil {
			return nil, err
		}
	}
	settings, err := settingsOf(r)
	if err != nil {
		return nil, err
	}
	c := &connection{request: r, account: &account{settings: settings}}
	c.API.MayNotExist = settings.New != nil
	c.API.Client, c.API.Unreachable = c.newClient(ctx)
	if !c.API.MayNotExist && c.API.Unreachable != nil {
		return nil, c.API.Unreachable
	}
	return c, nil
}

// recordInRemoval keeps the flags that name the cluster. It treats a cluster to delete as one that the configuration created.
func recordInRemoval(r platform.Request) error {
	removal, file := r.Removal, &r.Config.EKS
	removal.EKSCluster = cmp.Or(r.Flags.Clusters[platformName], removal.EKSCluster)
	removal.Region = cmp.Or(r.Flags.Region, removal.Region)
	if removal.Cluster == "" {
		return nil
	}
	for _, other := range []string{file.Cluster, removal.EKSCluster} {
		if other != "" && other != removal.Cluster {
			return fmt.Errorf("--delete-cluster names %s, and the configuration is for %s; correct the name, or name another file with -f",
				removal.Cluster, other)
		}
	}
	// The name alone must identify the platform later, because the next user may not pass --profile.
	removal.EKSCluster, file.Cluster = removal.Cluster, removal.Cluster
	file.New = cmp.Or(file.New, &config.NewEKS{})
	return nil
}

// CredentialFiles lists the files of the AWS SDK, and the kubeconfig of a new cluster.
func (Provider) CredentialFiles(c *config.Config) []output.Input {
	inputs := []output.Input{{Path: cmp.Or(c.EKS.New, &config.NewEKS{}).Kubeconfig, Role: "a kubeconfig"}}
	home, _ := os.UserHomeDir()
	for _, path := range []string{
		os.Getenv("AWS_CONFIG_FILE"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), os.Getenv("AWS_CA_BUNDLE"),
		os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), filepath.Join(home, ".aws", "config"), filepath.Join(home, ".aws", "credentials"),
	} {
		inputs = append(inputs, output.Input{Path: path, Role: "a file of AWS settings"})
	}
	return inputs
}

// PoolSize is zero for a manual pool, whose instances the user launches.
func (Provider) PoolSize(listed config.Pool) int {
	if listed.EKS.Group == config.Manual {
		return 0
	}
	size, _, _ := listed.EKS.Sizes()
	return size
}

// Rules are the rules for EKS.
func (Provider) Rules() []check.Rule { return rules.All }
