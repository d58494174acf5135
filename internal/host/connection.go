package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/wait"
)

const (
	loginTimeout      = 20 * time.Second
	keepAliveInterval = 5 * time.Second
	// keepAliveTimeout ends a connection that stopped answering. A host whose adapter restarts sends no TCP reset.
	keepAliveTimeout = 30 * time.Second
	// A server closes the connection during a login if its adapter restarts, or if too many logins come at once.
	loginTries = 3
	loginPause = time.Second
)

var errClosedAtLogin = errors.New("the server closed the connection during the login")

// connection is a login on a host, through any jump hosts. It closes when its context ends.
type connection struct {
	*ssh.Client
	close context.CancelFunc
}

func (m Machine) connect(ctx context.Context) (*connection, error) {
	connection, failures := connect(ctx, m.Host)
	if failures == nil {
		return connection, nil
	}
	for _, address := range m.Fallbacks {
		other := m.Host
		other.Address = address
		connection, err := connect(ctx, other)
		if err == nil {
			return connection, nil
		}
		if !strings.Contains(failures.Error(), err.Error()) {
			failures = fmt.Errorf("%w; %w", failures, err)
		}
	}
	return nil, failures
}

func connect(ctx context.Context, host config.Host) (*connection, error) {
	hops, err := route(host)
	if err != nil {
		return nil, err
	}
	return dialRoute(ctx, hops)
}

// dialRoute logs in to each hop through the one before it. It retries if a server closes the connection during the login.
func dialRoute(ctx context.Context, hops []hop) (*connection, error) {
	for try := 1; ; try++ {
		connection, err := dialRouteOnce(ctx, hops)
		if !errors.Is(err, errClosedAtLogin) || try == loginTries {
			return connection, err
		}
		if interrupted := wait.Sleep(ctx, loginPause); interrupted != nil {
			return nil, err
		}
	}
}

func dialRouteOnce(ctx context.Context, hops []hop) (_ *connection, err error) {
	ctx, cancel := context.WithCancel(ctx)
	dial := (&net.Dialer{}).DialContext
	var client *ssh.Client
	for i, hop := range hops {
		client, err = hop.login(ctx, dial)
		if err != nil {
			cancel()
			if i < len(hops)-1 {
				err = fmt.Errorf("jump host: %w", err)
			}
			return nil, err
		}
		dial = client.DialContext
	}
	c := &connection{client, cancel}
	go c.keepAlive(ctx)
	return c, nil
}

func (h hop) login(ctx context.Context, dial func(ctx context.Context, network, address string) (net.Conn, error)) (*ssh.Client, error) {
	keys, err := h.keys()
	if err != nil {
		return nil, err
	}
	defer keys.close()
	settings := &ssh.ClientConfig{User: h.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(keys.signers...)}}
	if err := h.setHostKeyCheck(settings); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	socket, err := dial(limited, "tcp", h.address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s over SSH: %w", h.address, err)
	}
	disconnect := func() { _ = socket.Close() }
	context.AfterFunc(ctx, disconnect)
	defer context.AfterFunc(limited, disconnect)()

	secured, channels, requests, err := ssh.NewClientConn(socket, h.address, settings)
	if untrusted, ok := errors.AsType[*HostKeyError](err); ok {
		return nil, untrusted
	}
	_, cutOff := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return ssh.NewClient(secured, channels, requests), nil
	case strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "Too many authentication failures"):
		return nil, fmt.Errorf("%s accepts no key for the user %s (keys: %s). "+
			"On Windows, add an administrator's public key to C:\\ProgramData\\ssh\\administrators_authorized_keys",
			h.address, h.user, cmp.Or(strings.Join(keys.tried, "; "), "none found; set ssh.identityFile or start an agent"))
	case limited.Err() != nil:
		err = fmt.Errorf("no answer in %s", loginTimeout)
	case cutOff || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errClosedAtLogin
	}
	return nil, fmt.Errorf("cannot reach %s over SSH: %w", h.address, err)
}

func (c *connection) keepAlive(ctx context.Context) {
	for wait.Sleep(ctx, keepAliveInterval) == nil {
		silence := time.AfterFunc(keepAliveTimeout, c.close)
		_ = c.alive()
		silence.Stop()
	}
}

// alive reports whether the server still answers. It distinguishes a failed request from a lost connection.
func (c *connection) alive() bool {
	_, _, err := c.SendRequest("keepalive@openssh.com", true, nil)
	return err == nil
}
