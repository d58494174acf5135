package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

// kubeconfig is the user's kubeconfig. A cluster's entries in it are named by its ARN, as with the AWS CLI.
type kubeconfig struct {
	files    *clientcmd.PathOptions
	settings config.EKS
}

func (f Finder) kubeconfig() kubeconfig {
	files := clientcmd.NewDefaultPathOptions()
	files.LoadingRules.ExplicitPath = cmp.Or(f.Kubeconfig, cmp.Or(f.Config.EKS.New, &config.NewEKS{}).Kubeconfig)
	return kubeconfig{files, f.Settings}
}

func (k kubeconfig) path() string { return k.files.GetDefaultFilename() }

// kubeconfigOutput tells a kubeconfig from other YAML, which the library reads as a kubeconfig with no entries.
var kubeconfigOutput = output.Kind{
	Name: "a kubeconfig", Private: true,
	Recognizes: regexp.MustCompile(`\bkind"?:\s*["']?Config\b|\b(clusters|contexts|users|current-context)"?:|^(\s*(#.*|\{\}|---))*\s*$`).Match,
}

func (k kubeconfig) check() error {
	if _, err := k.files.GetStartingConfig(); err != nil {
		return fmt.Errorf("the kubeconfig cannot be read: %w", err)
	}
	return kubeconfigOutput.Check(k.path())
}

func (k kubeconfig) add(c inventory.Cluster) error {
	ca, err := c.DecodeCA()
	if err != nil {
		return err
	}
	credentialPlugin := &clientapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1beta1", Command: "aws", InteractiveMode: clientapi.IfAvailableExecInteractiveMode,
		Args: []string{"--region", c.Region, "eks", "get-token", "--cluster-name", c.Name, "--output", "json"},
	}
	if profile := cmp.Or(k.settings.Profile, os.Getenv("AWS_PROFILE")); profile != "" {
		credentialPlugin.Env = []clientapi.ExecEnvVar{{Name: "AWS_PROFILE", Value: profile}}
	}
	all, err := readKubeconfig(k.path())
	if err != nil {
		return err
	}
	all.Clusters[c.ARN] = &clientapi.Cluster{Server: c.Endpoint, CertificateAuthorityData: ca, ProxyURL: k.settings.Proxy}
	all.AuthInfos[c.ARN] = &clientapi.AuthInfo{Exec: credentialPlugin}
	all.Contexts[c.ARN] = &clientapi.Context{Cluster: c.ARN, AuthInfo: c.ARN}
	all.CurrentContext = c.ARN
	if err := os.MkdirAll(filepath.Dir(k.path()), 0o700); err != nil {
		return err
	}
	return writeKubeconfig(k.path(), all)
}

func (k kubeconfig) contains(c inventory.Cluster) bool {
	all, err := k.files.GetStartingConfig()
	return err == nil && all.Clusters[c.ARN] != nil
}

func (k kubeconfig) remove(c inventory.Cluster) error {
	for _, path := range k.files.GetLoadingPrecedence() {
		all, err := readKubeconfig(path)
		if err != nil {
			return err
		}
		if all.Clusters[c.ARN] == nil && all.AuthInfos[c.ARN] == nil && all.Contexts[c.ARN] == nil && all.CurrentContext != c.ARN {
			continue
		}
		delete(all.Clusters, c.ARN)
		delete(all.AuthInfos, c.ARN)
		delete(all.Contexts, c.ARN)
		if all.CurrentContext == c.ARN {
			all.CurrentContext = ""
		}
		if err := writeKubeconfig(path, all); err != nil {
			return err
		}
	}
	return nil
}

func readKubeconfig(path string) (*clientapi.Config, error) {
	all, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return clientapi.NewConfig(), nil
	}
	return all, err
}

// writeKubeconfig does not use clientcmd.ModifyConfig, which empties the file first.
// A full disk would lose every other cluster's credentials.
func writeKubeconfig(path string, all *clientapi.Config) error {
	data, err := clientcmd.Write(*all)
	if err != nil {
		return err
	}
	file, err := output.Prepare(path, kubeconfigOutput, nil)
	if err != nil {
		return err
	}
	return file.Write(data)
}
