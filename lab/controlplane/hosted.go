package controlplane

import (
	"context"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/lab/tools"
)

// Hosted configures a control plane like a cloud provider's. Its nodes get no podCIDR.
type Hosted struct {
	// Context names the cluster, user and context of each kubeconfig.
	Context string
	// VersionSuffix is appended to the version that the API server reports.
	VersionSuffix string
	// TokenWebhook is the URL that authenticates the tokens that the API server does not know.
	TokenWebhook string
}

func (c *ControlPlane) hostedFlags(ctx context.Context) ([]string, error) {
	if c.hosted == nil {
		return nil, nil
	}
	// The API server accepts another version only if its major, minor and patch numbers are unchanged.
	output, err := tools.Output(tools.Command(ctx, c.dir, tools.Path(c.Release, "bin/kube-apiserver"), "--version"))
	if err != nil {
		return nil, err
	}
	version := strings.TrimSpace(strings.TrimPrefix(output, "Kubernetes "))
	return []string{
		"--version=" + version + c.hosted.VersionSuffix, "--authentication-token-webhook-config-file=webhook.kubeconfig",
		"--authentication-token-webhook-version=v1", "--authentication-token-webhook-cache-ttl=1s",
	}, WriteKubeconfig(c.path("webhook.kubeconfig"), &api.Cluster{Server: c.hosted.TokenWebhook}, &api.AuthInfo{})
}
