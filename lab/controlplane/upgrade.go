package controlplane

import (
	"context"
	"os"
	"strings"

	"dormer.dev/dormer/lab/tools"
)

// RestartAPIServer kills the API server, starts it again, and returns once it is ready.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	const name = "kube-apiserver"
	c.processes[name].end()
	c.run(c.life, c.Release, name, c.processes[name].args...)
	return c.awaitReady(ctx)
}

// Upgrade restarts the API server, the scheduler and the controller manager from another release, with the
// same etcd. The new kubeadm then uploads its configuration, as at the end of `kubeadm upgrade apply`.
func (c *ControlPlane) Upgrade(ctx context.Context, release string) error {
	if err := tools.Require(release); err != nil {
		return err
	}
	clients := []string{"kube-scheduler", "kube-controller-manager"}
	for _, name := range clients {
		c.processes[name].end()
	}
	c.Release = release
	if err := c.RestartAPIServer(ctx); err != nil {
		return err
	}
	for _, name := range clients {
		c.run(c.life, release, name, c.processes[name].args...)
	}
	version, err := c.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	old := c.Version
	c.Version = version.GitVersion
	config, err := os.ReadFile(c.path("kubeadm.yaml"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path("kubeadm.yaml"), []byte(strings.Replace(string(config), old, c.Version, 1)), 0o600); err != nil {
		return err
	}
	_, err = tools.Output(tools.Command(ctx, c.dir, tools.Path(release, "bin/kubeadm"),
		"init", "phase", "upload-config", "all", "--config=kubeadm.yaml", "--kubeconfig="+c.Kubeconfig(Lab)))
	return err
}
