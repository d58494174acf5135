package controlplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/lab/tools"
)

// documentationAddress is used where kubeadm rejects a loopback address. Nothing connects to it.
const documentationAddress = "192.0.2.1"

const kubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: %s}
nodeRegistration: {name: %s, criSocket: "unix:///run/lab/none.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
kubernetesVersion: %s
controlPlaneEndpoint: %s
networking: {serviceSubnet: %s, podSubnet: %s, dnsDomain: %s}
`

// grantRoles gives the users dormer's own roles, as they are shipped, and nothing more.
func (c *ControlPlane) grantRoles(ctx context.Context) error {
	_, err := c.Kubectl(ctx, "", "create", "--validate=false", "-f", filepath.Join(tools.Checkout(), "deploy", "roles.yaml"))
	return err
}

// Bootstrap has kubeadm create the objects that it adds to a new cluster. The node must already be registered.
func (c *ControlPlane) Bootstrap(ctx context.Context, node string) error {
	config := fmt.Sprintf(kubeadmConfig, documentationAddress, node, c.Version, c.Endpoint, ServiceCIDR, PodCIDR, Domain)
	if err := os.WriteFile(c.path("kubeadm.yaml"), []byte(config), 0o600); err != nil {
		return err
	}
	for _, phase := range []string{"upload-config all", "bootstrap-token", "addon all"} {
		args := append(strings.Fields("init phase "+phase), "--config=kubeadm.yaml", "--kubeconfig="+c.Kubeconfig(Lab))
		if _, err := tools.Output(tools.Command(ctx, c.dir, tools.Path(c.Release, "bin/kubeadm"), args...)); err != nil {
			return err
		}
	}
	return nil
}

// Kubectl runs kubectl as the lab.
func (c *ControlPlane) Kubectl(ctx context.Context, input string, args ...string) (string, error) {
	return c.asLab(ctx, tools.Path(tools.Newest, "bin/kubectl"), input, args)
}

// Helm runs Helm as the lab.
func (c *ControlPlane) Helm(ctx context.Context, args ...string) (string, error) {
	return c.asLab(ctx, tools.Path(tools.Common, "bin/helm"), "", args)
}

func (c *ControlPlane) asLab(ctx context.Context, program, input string, args []string) (string, error) {
	cmd := tools.Command(ctx, c.dir, program, args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+c.Kubeconfig(Lab))
	return tools.Output(cmd)
}
