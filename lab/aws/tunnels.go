package aws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"dormer.dev/dormer/lab/winhost"
)

var bastionCIDR = netip.MustParsePrefix("10.20.0.0/24")

// JumpHost is an SSH server in the VPC that only forwards connections, and only to the API server.
// It is written in Go, because OpenSSH could forward only to addresses that dormer can also reach directly.
type JumpHost struct {
	// Name is its Host in ConfigFile, which also names the user, the key and known_hosts.
	Name, ConfigFile string
	// Address is its host:port.
	Address string
}

// JumpHost returns the SSH server through which a private endpoint can be reached.
func (c *Cloud) JumpHost() JumpHost { return c.jumpHost }

// Proxy is the URL of an HTTP CONNECT proxy in the VPC, which reaches only the API server.
// Go never takes a proxy from the environment for a loopback address.
func (c *Cloud) Proxy() string { return c.proxy.URL }

// EnterVPC makes a private Endpoint answer directly from now on, as it does on a bastion.
func (c *Cloud) EnterVPC() error {
	address := strings.TrimPrefix(c.Endpoint, "https://")
	_, err := c.listen(address, func(client net.Conn) {
		if server, err := c.dialFromBastion(address); err == nil {
			c.splice(client, server)
		}
	})
	return err
}

// PlaceBastion gives the jump host and the proxy security groups, in place of those that they had.
func (c *Cloud) PlaceBastion(groups ...string) { c.bastionGroups.Store(&groups) }

// dialFromBastion connects to the API server from the bastion. The prebuilt cluster's security groups always allow that.
func (c *Cloud) dialFromBastion(address string) (net.Conn, error) {
	cluster := c.serving.Load()
	if cluster == nil || "https://"+address != cluster.Endpoint {
		return nil, errors.New("no route to host")
	}
	bastion := peer{*c.bastionGroups.Load(), bastionCIDR.Addr().Next()}
	admitted := cluster.VPC.Private && c.snapshot.Load().admits(cluster.peer, bastion, https, false)
	if c.options.Empty && !admitted && !cluster.admitsOperator() {
		return nil, errors.New("connection timed out")
	}
	return net.Dial("tcp", c.site.Endpoint)
}

// splice copies both ways until either side, or the lab, ends.
func (c *Cloud) splice(a, b io.ReadWriteCloser) {
	end := func() { _, _ = a.Close(), b.Close() }
	defer context.AfterFunc(c.life, end)()
	go func() {
		_, _ = io.Copy(a, b)
		end()
	}()
	_, _ = io.Copy(b, a)
	end()
}

func (c *Cloud) listen(address string, serve func(net.Conn)) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	context.AfterFunc(c.life, func() { _ = listener.Close() })
	c.running.Go(func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			c.running.Go(func() {
				defer connection.Close()
				defer context.AfterFunc(c.life, func() { _ = connection.Close() })()
				serve(connection)
			})
		}
	})
	return listener.Addr().String(), nil
}

func (c *Cloud) connectProxy() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			http.Error(w, "only CONNECT", http.StatusMethodNotAllowed)
			return
		}
		server, err := c.dialFromBastion(r.Host)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
		if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
			c.splice(client, server)
		}
	})
}

func (c *Cloud) startJumpHost() error {
	const user = "ec2-user"
	path := func(name string) string { return filepath.Join(c.dir, name) }
	authorized, err := winhost.WriteKey(path("id_ed25519"))
	public, keyErr := winhost.WriteKey(path("host_key"))
	private, readErr := os.ReadFile(path("host_key"))
	hostKey, parseErr := ssh.ParsePrivateKey(private)
	if err := errors.Join(err, keyErr, readErr, parseErr); err != nil {
		return err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(login ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if login.User() != user || !bytes.Equal(ssh.MarshalAuthorizedKey(key), []byte(authorized)) {
			return nil, errors.New("permission denied")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(hostKey)
	address, err := c.listen("127.0.0.1:0", func(connection net.Conn) { c.forward(connection, config) })
	if err != nil {
		return err
	}
	c.jumpHost = JumpHost{Name: "bastion", ConfigFile: path("ssh_config"), Address: address}
	ip, port, _ := net.SplitHostPort(address)
	settings := fmt.Appendf(nil, "Host %s\n  HostName %s\n  Port %s\n  User %s\n  IdentityFile %s\n  UserKnownHostsFile %s\n",
		c.jumpHost.Name, ip, port, user, path("id_ed25519"), path("known_hosts"))
	return errors.Join(os.WriteFile(c.jumpHost.ConfigFile, settings, 0o600),
		os.WriteFile(path("known_hosts"), []byte(knownhosts.Normalize(address)+" "+public), 0o600))
}

func (c *Cloud) forward(connection net.Conn, config *ssh.ServerConfig) {
	_, channels, requests, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for newChannel := range channels {
		var target struct {
			Host string
			Port uint32
			Rest []byte `ssh:"rest"`
		}
		if newChannel.ChannelType() != "direct-tcpip" || ssh.Unmarshal(newChannel.ExtraData(), &target) != nil {
			_ = newChannel.Reject(ssh.Prohibited, "this host only forwards")
		} else if server, err := c.dialFromBastion(net.JoinHostPort(target.Host, fmt.Sprint(target.Port))); err != nil {
			_ = newChannel.Reject(ssh.ConnectionFailed, err.Error())
		} else if channel, requests, err := newChannel.Accept(); err != nil {
			_ = server.Close()
		} else {
			go ssh.DiscardRequests(requests)
			c.running.Go(func() { c.splice(channel, server) })
		}
	}
}
