package workflow

import (
	"context"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
)

// session is one command's connection to a cluster.
type session struct {
	*Env
	request    platform.Request
	config     *config.Config
	provider   platform.Provider
	connection platform.Connection
	// identityUnknown says why cluster.id could not be compared with the cluster's. It is nil if it was, or if there is none.
	identityUnknown error
	// verified is the result of the latest probes.
	verified *verify.Result
}

func (e *Env) request(c *config.Config) platform.Request {
	return platform.Request{Config: c, Flags: e.Connection, Networks: e.Providers.Networks, Addons: e.Providers.Addons}
}

// connect reaches the configuration's cluster, which must exist.
func (e *Env) connect(ctx context.Context, c *config.Config) (*session, error) {
	s, err := e.connectForPlanning(ctx, e.request(c))
	if err != nil {
		return nil, err
	}
	return s, s.connection.Clients().Unreachable
}

// connectForPlanning also accepts a cluster that is to be created or deleted, and so may not answer.
// It refuses a cluster other than the one in cluster.id, so that no command has to remember to.
func (e *Env) connectForPlanning(ctx context.Context, request platform.Request) (*session, error) {
	s, err := e.connectWithoutIDCheck(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := s.checkIdentity(ctx); err != nil {
		return nil, err
	}
	if s.identityUnknown != nil && request.ClusterToDelete() == "" {
		e.ErrOut.Line("Warning: " + s.identityUnknown.Error() + ".")
	}
	return s, nil
}

// connectWithoutIDCheck ignores cluster.id.
func (e *Env) connectWithoutIDCheck(ctx context.Context, request platform.Request) (*session, error) {
	s := &session{Env: e, request: request, config: request.Config}
	return s, s.resolveAndConnect(ctx, nil)
}

// resolveAndConnect connects through the provider that matches best. It runs before the cluster is read, with a nil snapshot,
// and again afterwards, because a kubeconfig seldom shows which platform a cluster has.
func (s *session) resolveAndConnect(ctx context.Context, seen *snapshot.Snapshot) error {
	provider, err := s.Providers.Resolve(s.request, seen)
	if err != nil {
		return err
	}
	if s.provider != nil && s.provider.Info() == provider.Info() {
		return nil
	}
	connection, err := provider.Connect(ctx, s.request)
	if err != nil {
		return err
	}
	s.provider, s.connection = provider, connection
	return nil
}

// client is nil while the cluster is unreachable.
func (s *session) client() *cluster.Client { return s.connection.Clients().Client }
