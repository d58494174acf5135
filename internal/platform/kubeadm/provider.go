package kubeadm

import (
	"context"
	"time"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// Provider is the platform of clusters that kubeadm built.
type Provider struct{ platform.BaseProvider }

// Info describes the platform.
func (Provider) Info() platform.Info { return platform.Info{Name: "kubeadm", HasHosts: true} }

// Detect accepts any cluster that no other platform recognizes. Read returns an error if kubeadm did not build it.
func (Provider) Detect(platform.Request, *snapshot.Snapshot) platform.Match { return platform.Possible }

// Connect uses the kubeconfig.
func (Provider) Connect(_ context.Context, r platform.Request) (platform.Connection, error) {
	base, err := r.ConnectByKubeconfig()
	return &connection{BaseConnection: base, request: r}, err
}

type connection struct {
	platform.BaseConnection
	request platform.Request
}

func (conn *connection) Read(ctx context.Context, s *snapshot.Snapshot) (platform.Cluster, error) {
	return Read(ctx, conn.API.Client, s, conn.request)
}

// Exports offers the join script and its token.
func (c *Cluster) Exports() platform.Exports {
	return platform.Exports{
		JoinScript: c.script,
		JoinToken: func(ctx context.Context, client *cluster.Client, ttl time.Duration) (string, time.Time, error) {
			return c.NewToken(ctx, client, wait.Waiter{Timeout: time.Minute, Say: func(string) {}}, ttl, nil)
		},
	}
}
