package host

import (
	"context"
	"fmt"
	"net"
	"sync"

	"dormer.dev/dormer/internal/config"
)

// Tunnel makes connections from a jump host. It logs in when first used, and again if the login is lost.
type Tunnel struct {
	hops []hop

	mutex sync.Mutex
	login *connection
}

// NewTunnel takes a list of [user@]host[:port], as ssh -J does.
func NewTunnel(jumps string, login config.SSH) (*Tunnel, error) {
	file, err := readSSHConfig(login.ConfigFile)
	if err != nil {
		return nil, err
	}
	hops, err := sshConfig{file}.jumpHops(jumps, login, 0)
	return &Tunnel{hops: hops}, err
}

// DialContext works like that of net.Dialer. The jump host resolves the name.
func (t *Tunnel) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	login, err := t.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("jump host: %w", err)
	}
	socket, err := login.DialContext(ctx, network, address)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("the jump host cannot reach %s: %w", address, err)}
	}
	return socket, nil
}

func (t *Tunnel) open(ctx context.Context) (_ *connection, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.login != nil && !t.login.alive() {
		t.login.close()
		t.login = nil
	}
	if t.login == nil {
		// The login outlives the request that happened to need it.
		t.login, err = dialRoute(context.WithoutCancel(ctx), t.hops)
	}
	return t.login, err
}
