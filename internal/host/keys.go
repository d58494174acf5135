package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
)

// keyring is the keys offered at one login.
type keyring struct {
	signers []ssh.Signer
	// tried says where the keys came from, for the error if none is accepted.
	tried []string
	agent io.Closer
}

func (k *keyring) close() {
	if k.agent != nil {
		_ = k.agent.Close()
	}
}

// keys loads the keys for a login. The configured key comes first, because servers allow only a few attempts.
func (h hop) keys() (*keyring, error) {
	k := &keyring{}
	if h.keyFile != "" {
		if err := k.addFile(h.keyFile); err != nil {
			return nil, fmt.Errorf("ssh.identityFile: %w", err)
		}
	}
	if connection, err := dialAgent(); err == nil {
		k.agent = connection
		// Hiding Close makes the client read only after it writes. Otherwise a Windows pipe would block.
		signers, _ := agent.NewClient(struct{ io.ReadWriter }{connection}).Signers()
		k.signers = append(k.signers, signers...)
		k.tried = append(k.tried, fmt.Sprintf("%d from the agent", len(signers)))
	}
	for _, file := range h.otherKeyFiles {
		if err := k.addFile(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			k.tried = append(k.tried, "skipped "+err.Error())
		}
	}
	return k, nil
}

func (k *keyring) addFile(file string) error {
	data, err := bounded.ReadFile(file, bounded.MiB)
	if err != nil {
		return err
	}
	signer, err := ssh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		k.tried = append(k.tried, "skipped "+file+", which has a passphrase: load it with ssh-add")
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: not a private key: %w", file, err)
	}
	k.signers = append(k.signers, signer)
	k.tried = append(k.tried, file)
	return nil
}

func dialAgent() (io.ReadWriteCloser, error) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" && runtime.GOOS == "windows" {
		socket = `\\.\pipe\openssh-ssh-agent`
	}
	if strings.HasPrefix(socket, `\\.\pipe\`) {
		return os.OpenFile(socket, os.O_RDWR, 0)
	}
	return net.Dial("unix", socket)
}

// HostKeyError means that a host's key could not be verified.
type HostKeyError struct {
	message string
	// Changed is set if another key is on record for the address.
	Changed bool
}

func (e *HostKeyError) Error() string { return e.message }

// setHostKeyCheck sets how the host's key is verified. An unknown key is never accepted.
func (h hop) setHostKeyCheck(client *ssh.ClientConfig) error {
	files := lists.Where(h.knownHosts, func(file string) bool {
		_, err := os.Stat(file)
		return !errors.Is(err, fs.ErrNotExist)
	})
	// A fingerprint does not show the key's type. A fixed order makes the host offer the same key that an earlier error printed.
	client.HostKeyAlgorithms = []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	}
	if h.fingerprint != "" {
		client.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if ssh.FingerprintSHA256(key) == h.fingerprint {
				return nil
			}
			return h.changedKey(key, "hostKey in the configuration")
		}
		return nil
	}
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return fmt.Errorf("reading known hosts: %w", err)
	}
	if algorithms := known.HostKeyAlgorithms(h.knownAs); len(algorithms) > 0 {
		client.HostKeyAlgorithms = algorithms
	}
	client.HostKeyCallback = func(_ string, remote net.Addr, key ssh.PublicKey) error {
		err := known.HostKeyCallback()(h.knownAs, remote, key)
		switch {
		case knownhosts.IsHostKeyChanged(err):
			return h.changedKey(key, strings.Join(files, " and "))
		case knownhosts.IsHostUnknown(err) && h.jump:
			return unknownKey(h.address, key, "Log in there once with ssh, and verify the fingerprint")
		case knownhosts.IsHostUnknown(err):
			return unknownKey(h.address, key, `Verify the fingerprint on the host (run ssh-keygen -l -f on its key in C:\ProgramData\ssh), `+
				"then log in once with ssh, or set it as the host's hostKey")
		case err != nil:
			return &HostKeyError{message: fmt.Sprintf("the host key of %s is not accepted: %v", h.address, err)}
		}
		return nil
	}
	return nil
}

func (h hop) changedKey(key ssh.PublicKey, record string) error {
	return &HostKeyError{Changed: true, message: fmt.Sprintf("the host key of %s has changed: it is now %s %s, which does not match %s. "+
		"If the host was rebuilt, correct that entry; if not, this may be a man-in-the-middle attack",
		h.address, key.Type(), ssh.FingerprintSHA256(key), record)}
}

func unknownKey(address string, key ssh.PublicKey, advice string) error {
	return &HostKeyError{
		message: fmt.Sprintf("the host key of %s is unknown: %s %s. %s", address, key.Type(), ssh.FingerprintSHA256(key), advice),
	}
}
