package winhost

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"dormer.dev/dormer/lab/tools"
)

// User returns the name to log in with. An sshd that does not run as root accepts only its own user.
func User() string {
	if current, err := user.Current(); err == nil && os.Getuid() != 0 {
		return current.Username
	}
	return "Administrator"
}

// WriteKey generates an SSH key pair, and returns the public key in the format of authorized_keys.
func WriteKey(file string) (string, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return "", err
	}
	public, err := ssh.NewPublicKey(private.Public())
	if err != nil {
		return "", err
	}
	line := ssh.MarshalAuthorizedKey(public)
	return string(line), errors.Join(os.WriteFile(file, pem.EncodeToMemory(block), 0o600), os.WriteFile(file+".pub", line, 0o600))
}

// HostKeyFile returns the path of the SSH server's private key. The public key has the suffix .pub.
func (h *Host) HostKeyFile() string { return filepath.Join(h.dir, "host_key") }

// NewHostKey replaces the SSH server's key.
func (h *Host) NewHostKey() error {
	_, err := WriteKey(h.HostKeyFile())
	return err
}

func (h *Host) serveSSH(ip string) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(ip)})
	if err != nil {
		return err
	}
	h.Address = listener.Addr().String()
	context.AfterFunc(h.life, func() { _ = listener.Close() })
	h.running.Go(func() {
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			h.running.Go(func() { h.serveConnection(connection) })
		}
	})
	return os.WriteFile(filepath.Join(h.dir, "passwd"), fmt.Appendf(nil, "Administrator:x:1000:1000::%s:/bin/sh\n", h.home()), 0o600)
}

// serveConnection gives each connection an sshd of its own, so that it can be dropped.
func (h *Host) serveConnection(connection *net.TCPConn) {
	defer connection.Close()
	socket, err := connection.File()
	if err != nil {
		return
	}
	defer socket.Close()
	if h.State().Offline {
		return
	}
	ctx, drop := context.WithCancel(h.life)
	defer drop()
	id := fmt.Sprint(h.nextID())
	defer h.track("ssh/"+id+"/", func() { _ = errors.Join(connection.CloseRead(), connection.CloseWrite()); drop() })()
	// On Windows, the processes of a session end with its connection.
	defer h.stop("session/" + id + "/")

	cmd := h.sshd(ctx, id)
	cmd.Stdin, cmd.Stdout = socket, socket
	if _, ended := errors.AsType[*exec.ExitError](cmd.Run()); !ended && cmd.ProcessState == nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "lab: sshd does not start. As root, the lab needs user namespaces; otherwise run it as an ordinary user.")
	}
}

func (h *Host) sshd(ctx context.Context, id string) *exec.Cmd {
	args := []string{
		tools.Path(tools.Common, "bin/sshd"), "-i", "-f", os.DevNull, "-E", filepath.Join(h.dir, "sshd.log"), "-h", h.HostKeyFile(),
	}
	for _, option := range []string{
		"AuthorizedKeysFile " + h.site.AuthorizedKeys, "StrictModes no",
		"PasswordAuthentication no", "KbdInteractiveAuthentication no", "UseDNS no",
		"Subsystem sftp sftp-server.exe", "ForceCommand " + filepath.Join(h.dir, "login"),
		"SetEnv LAB_SOCKET=" + h.socket() + " LAB_CONNECTION=" + id,
	} {
		args = append(args, "-o", option)
	}
	if os.Getuid() != 0 {
		return tools.Command(ctx, h.dir, args[0], args[1:]...)
	}
	// As root, sshd needs a user and a folder of its own on this machine. In a user
	// namespace it runs as an ordinary user, so nothing on the machine has to change.
	const capSysAdmin = 21
	cmd := tools.Command(ctx, h.dir, h.site.Standin, append([]string{"with-passwd", filepath.Join(h.dir, "passwd")}, args...)...)
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	cmd.SysProcAttr.AmbientCaps = []uintptr{capSysAdmin}
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Getgid(), Size: 1}}
	return cmd
}

// login is the login shell.
func (h *Host) login(ctx context.Context, c *call) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer h.track(fmt.Sprintf("session/%s/%d", c.env["LAB_CONNECTION"], h.nextID()), cancel)()
	line := strings.TrimSpace(c.env["SSH_ORIGINAL_COMMAND"])
	c.dir, c.env = h.home(), map[string]string{}
	switch {
	case line == "sftp-server.exe":
		return c.run(tools.Command(ctx, h.home(), tools.Path(tools.Common, "libexec/sftp-server")))
	case h.State().PowerShellLogin:
		return c.run(h.pwsh(ctx, c, "-NoProfile", "-Command", line))
	}
	c.warm = true
	return h.commandLine(ctx, c, line)
}

// Disconnect closes the host's SSH connections, and closes new ones until reconnect is called.
func (h *Host) Disconnect() (reconnect func()) {
	h.Change(func(s *State) { s.Offline = true })
	h.stop("ssh/")
	return func() { h.Change(func(s *State) { s.Offline = false }) }
}
