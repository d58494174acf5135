package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kevinburke/ssh_config"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/config"
)

const maxHops = 8

// hop is one SSH login on the way to a host.
type hop struct {
	address string
	user    string
	// keyFile is the key that dormer.yaml names, and must work. The others may be missing.
	keyFile       string
	otherKeyFiles []string
	knownHosts    []string
	// knownAs is the address under which known_hosts lists the host.
	knownAs     string
	fingerprint string
	// jump is set for a jump host. dormer.yaml has no hostKey for those.
	jump bool
}

// route lists the logins that lead to a host, the host's own last. dormer.yaml
// overrides ssh_config, which overrides the defaults.
func route(host config.Host) ([]hop, error) {
	file, err := readSSHConfig(host.SSH.ConfigFile)
	if err != nil {
		return nil, err
	}
	name, port := host.Endpoint()
	login := host.SSH
	login.Port = port
	hops, err := sshConfig{file}.hops(name, login, "Administrator", 0)
	if err != nil {
		return nil, err
	}
	hops[len(hops)-1].fingerprint = host.HostKey
	return hops, nil
}

func readSSHConfig(path string) (*ssh_config.Config, error) {
	var data []byte
	var err error
	file := expandHome(cmp.Or(path, "~/.ssh/config"))
	if path != "none" {
		data, err = bounded.ReadFile(file, 16*bounded.MiB)
	}
	if err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("ssh.configFile: %w", err)
	}
	parsed, err := ssh_config.DecodeBytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w); set ssh.configFile to another file, or to \"none\"", file, err)
	}
	return parsed, nil
}

type sshConfig struct{ *ssh_config.Config }

func (c sshConfig) get(alias, key string) string {
	value, _ := c.Get(alias, key)
	return value
}

func (c sshConfig) hops(alias string, login config.SSH, defaultUser string, depth int) ([]hop, error) {
	if depth > maxHops {
		return nil, fmt.Errorf("the jump hosts on the way to %s form a loop", alias)
	}
	name := strings.ReplaceAll(cmp.Or(c.get(alias, "HostName"), alias), "%h", alias)
	port := cmp.Or(c.get(alias, "Port"), "22")
	if login.Port != 0 {
		port = strconv.Itoa(login.Port)
	}
	last := hop{
		address: net.JoinHostPort(name, port),
		user:    cmp.Or(login.User, c.get(alias, "User"), defaultUser),
		keyFile: expandHome(login.IdentityFile),
	}
	last.knownAs = last.address
	if c.get(alias, "HostKeyAlias") != "" {
		last.knownAs = net.JoinHostPort(c.get(alias, "HostKeyAlias"), "22")
	}
	tokens := strings.NewReplacer("%d", "~", "%h", name, "%r", last.user, "%p", port, "%%", "%", `"`, "")
	keyFiles, _ := c.GetAll(alias, "IdentityFile")
	if len(keyFiles) == 0 && last.keyFile == "" {
		keyFiles = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}
	}
	for _, file := range keyFiles {
		last.otherKeyFiles = append(last.otherKeyFiles, expandHome(tokens.Replace(file)))
	}
	for file := range strings.FieldsSeq(cmp.Or(c.get(alias, "UserKnownHostsFile"), "~/.ssh/known_hosts /etc/ssh/ssh_known_hosts")) {
		last.knownHosts = append(last.knownHosts, expandHome(tokens.Replace(file)))
	}
	if login.KnownHostsFile != "" {
		last.knownHosts = []string{expandHome(login.KnownHostsFile)}
	}

	jumps := cmp.Or(login.JumpHost, c.get(alias, "ProxyJump"), "none")
	if command := c.get(alias, "ProxyCommand"); jumps == "none" && command != "" && command != "none" {
		return nil, fmt.Errorf("ssh_config reaches %s by ProxyCommand, which dormer does not run; "+
			"use ProxyJump or ssh.jumpHost, or `dormer export join-script`", alias)
	}
	if jumps == "none" {
		return []hop{last}, nil
	}
	before, err := c.jumpHops(jumps, login, depth)
	return append(before, last), err
}

// jumpHops resolves a list of [user@]host[:port]. The jump hosts share the
// host's key file and known_hosts, but not its user.
func (c sshConfig) jumpHops(jumps string, target config.SSH, depth int) ([]hop, error) {
	earlier, text := "", jumps
	if i := strings.LastIndex(jumps, ","); i >= 0 {
		earlier, text = jumps[:i], jumps[i+1:]
	}
	jump, err := url.Parse("ssh://" + strings.TrimPrefix(strings.TrimSpace(text), "ssh://"))
	if err != nil || jump.Hostname() == "" {
		return nil, fmt.Errorf("%q is not a jump host; use [user@]host[:port]", text)
	}
	port, _ := strconv.Atoi(jump.Port())
	login := config.SSH{
		User: jump.User.Username(), Port: port, IdentityFile: target.IdentityFile, KnownHostsFile: target.KnownHostsFile, JumpHost: earlier,
	}
	localUser := ""
	if current, err := user.Current(); err == nil {
		localUser = current.Username[strings.LastIndex(current.Username, `\`)+1:]
	}
	hops, err := c.hops(jump.Hostname(), login, localUser, depth+1)
	for i := range hops {
		hops[i].jump = true
	}
	return hops, err
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)) {
		return filepath.Join(home, path[2:])
	}
	return path
}
