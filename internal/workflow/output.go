package workflow

import (
	"os"
	"path/filepath"
	"regexp"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/output"
)

// The kinds of file that commands write. Each replaces only an earlier file of its kind, which also protects
// the files that a command depends on without knowing them, such as a certificate or a credential plugin's cache.
var (
	planOutput = output.Kind{
		Name: "a saved plan", Recognizes: regexp.MustCompile(`(?s)^\s*\{(.*"kind":\s*"Plan".*"clusterID"|.*"clusterID".*"kind":\s*"Plan")`).Match,
	}
	joinScriptOutput = output.Kind{
		Name: "a join script of dormer's", Recognizes: regexp.MustCompile(`Written by dormer for one pool`).Match,
	}
	diagnoseScriptOutput = output.Kind{
		Name: "dormer's diagnose script", Recognizes: regexp.MustCompile(`to a JSON file, for "dormer check FILE"`).Match,
	}
	// A bundle is evidence that cannot be collected again.
	bundleOutput = output.Kind{Private: true}
	// `init` has its own check, with --force.
	configOutput = output.Kind{Recognizes: func([]byte) bool { return true }}
)

// prepareOutput refuses a path that the command must not write to. It returns nil for an empty path.
func (e *Env) prepareOutput(path string, kind output.Kind, c *config.Config) (*output.File, error) {
	if path == "" {
		return nil, nil
	}
	return output.Prepare(path, kind, append(e.credentialFiles(c), output.Input{Path: e.File, Role: "the configuration"}))
}

// credentialFiles lists the files by which dormer reaches the cluster, the hosts and the cloud.
func (e *Env) credentialFiles(c *config.Config) []output.Input {
	var inputs []output.Input
	add := func(role string, paths ...string) {
		for _, path := range paths {
			inputs = append(inputs, output.Input{Path: path, Role: role})
		}
	}
	home, _ := os.UserHomeDir()
	kubectl := e.Connection.Kubectl
	loader := kubectl.ToRawKubeConfigLoader()
	add("a kubeconfig", *kubectl.KubeConfig, filepath.Join(home, ".kube", "config"))
	add("a kubeconfig", filepath.SplitList(os.Getenv("KUBECONFIG"))...)

	const credential = "a credential for a cluster"
	add(credential, *kubectl.CAFile, *kubectl.CertFile, *kubectl.KeyFile)
	// A kubeconfig that cannot be read is reported by the command that needs it.
	kubeconfig, _ := loader.RawConfig()
	for _, cluster := range kubeconfig.Clusters {
		add(credential, cluster.CertificateAuthority)
	}
	for _, user := range kubeconfig.AuthInfos {
		add(credential, user.ClientCertificate, user.ClientKey, user.TokenFile)
	}

	const ssh = "a file that SSH needs"
	add(ssh, host.LoginFiles(config.Host{SSH: c.SSH})...)
	for _, pool := range c.Pools {
		for _, listed := range pool.Hosts {
			add(ssh, host.LoginFiles(listed)...)
		}
	}
	for _, provider := range e.Providers.Platforms {
		inputs = append(inputs, provider.CredentialFiles(c)...)
	}
	return inputs
}
