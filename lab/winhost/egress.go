package winhost

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"dormer.dev/dormer/lab/sim"
)

// EgressProfile has the stand-ins for services' environment variables and for the root certificate store.
//
//go:embed egress.ps1
var EgressProfile string

const (
	serviceKeys = `C:\Windows\Lab\HKLM\SYSTEM\CurrentControlSet\Services\`
	rootStore   = `C:\Windows\Lab\Cert\LocalMachine\Root`
	// atStart is the folder that records what each service read when it started.
	atStart    = `C:\Windows\Lab\started\`
	pulledFile = `C:\Windows\Lab\images`
)

func (h *Host) lines(file string) []string {
	text, _ := os.ReadFile(h.Path(file))
	return strings.Fields(string(text))
}

// readAtStart saves a service's environment variables, and containerd's configuration, which a service reads only at its start.
func (h *Host) readAtStart(service string) error {
	err := h.write(h.Path(atStart+service), []byte(strings.Join(h.lines(serviceKeys+service), "\n")))
	if service == "containerd" {
		config, _ := os.ReadFile(h.Path(containerdConfig))
		err = errors.Join(err, toml.Unmarshal(config, &containerdSettings{}), h.write(h.Path(atStart+"config.toml"), config))
	}
	return err
}

// Variable returns an environment variable that a service was last started with.
func (h *Host) Variable(service, name string) string {
	for _, line := range h.lines(atStart + service) {
		if value, found := strings.CutPrefix(line, name+"="); found {
			return value
		}
	}
	return ""
}

// Roots lists the certificates that were added to the root store, as DER.
func (h *Host) Roots() (roots [][]byte) {
	files, _ := filepath.Glob(h.Path(rootStore + `\*`))
	for _, file := range files {
		root, _ := os.ReadFile(file)
		roots = append(roots, root)
	}
	return roots
}

// Pulled lists the images that ctr has put where the kubelet finds them.
func (h *Host) Pulled() []string { return h.lines(pulledFile) }

type containerdSettings struct {
	Plugins map[string]struct {
		Pinned   struct{ Sandbox string } `toml:"pinned_images"`
		Registry struct {
			ConfigPath string `toml:"config_path"`
		}
	}
}

// Egress returns containerd's network settings.
func (h *Host) Egress() sim.Egress {
	var settings containerdSettings
	_, _ = toml.DecodeFile(h.Path(atStart+"config.toml"), &settings)
	images := settings.Plugins["io.containerd.cri.v1.images"]
	e := sim.Egress{
		Proxy: h.Variable("containerd", "HTTPS_PROXY"), NoProxy: h.Variable("containerd", "NO_PROXY"),
		VerifyCompanyCA: true, Roots: h.Roots(), Sandbox: images.Pinned.Sandbox, Pulled: h.Pulled(),
	}
	if folder := images.Registry.ConfigPath; folder != "" {
		e.Mirror = func(registry string) string { return h.mirrorFor(folder, registry) }
	}
	return e
}

func (h *Host) mirrorFor(folder, registry string) string {
	name := strings.ReplaceAll(registry, ":", "")
	if !h.exists(folder + "/" + name) {
		name = "_default"
	}
	var hosts struct {
		Host map[string]struct {
			Capabilities []string
			OverridePath bool `toml:"override_path"`
		}
	}
	_, _ = toml.DecodeFile(h.Path(folder+"/"+name+"/hosts.toml"), &hosts)
	for address, host := range hosts.Host {
		if !host.OverridePath {
			address += "/v2"
		}
		if slices.Contains(host.Capabilities, "pull") && slices.Contains(host.Capabilities, "resolve") {
			return address
		}
	}
	return ""
}

func (h *Host) nodeName() string { return strings.ToLower(h.State().Name) }

// ctr ignores the mirrors in containerd's configuration, and needs fully qualified image names, like the real one.
func (h *Host) ctr(ctx context.Context, c *call) error {
	args, ok := strings.CutPrefix(strings.Join(c.args, " "), "--namespace k8s.io images ")
	words, have := strings.Fields(args), h.Pulled()
	switch containerd := h.State().Service("containerd"); {
	case containerd == nil || !containerd.Running:
		return errors.New(`ctr: failed to dial "\\\\.\\pipe\\containerd-containerd"`)
	case !ok && len(c.args) > 0:
		return h.ctrTasks(c)
	case args == "check --quiet":
		_, err := fmt.Fprintln(c.out, strings.Join(have, "\n"))
		return err
	case len(words) == 4 && words[0] == "tag" && words[1] == "--force" && slices.Contains(have, words[2]):
	case len(words) == 2 && words[0] == "pull" && strings.Contains(words[1], "/") && strings.Contains(filepath.Base(words[1]), ":"):
		e := h.Egress()
		e.Mirror = nil
		node := kubeletFlags{}.node(h.State(), "", "")
		if err := h.site.Registry.Pull(ctx, node, e, words[1]); err != nil {
			return fmt.Errorf("ctr: %w", err)
		}
		h.Change(func(s *State) { s.FreeGB -= s.PullGB })
	default:
		return unknownUse(c)
	}
	return h.write(h.Path(pulledFile), []byte(strings.Join(append(have, words[len(words)-1]), "\n")))
}

// curl makes real connections only to loopback addresses. A host name must belong to the lab's simulated internet.
func (h *Host) curl(ctx context.Context, c *call) error {
	flags := sim.NewFlags()
	fail, output := flags.Bool("fail", false, ""), flags.String("output", "", "")
	proxy := flags.String("proxy", c.env["HTTPS_PROXY"], "")
	noProxy := flags.String("noproxy", c.env["NO_PROXY"], "")
	defaults, _ := os.ReadFile(h.path(c, c.env["CURL_HOME"]+`\_curlrc`))
	lenient := flags.Bool("ssl-revoke-best-effort", slices.Contains(strings.Fields(string(defaults)), "ssl-revoke-best-effort"), "")
	for _, name := range []string{"location", "silent", "show-error"} {
		flags.Bool(name, false, "")
	}
	for _, name := range []string{"retry", "connect-timeout", "speed-time"} {
		flags.Int(name, 0, "")
	}
	if err := flags.Parse(c.args); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, flags.Arg(0), nil)
	if err != nil {
		return err
	}
	if request.Host == sim.CompanyFiles && !*lenient {
		return errors.New("curl: (35) schannel: the revocation function was unable to check revocation for the certificate")
	}
	response, err := h.request(request, sim.Egress{Proxy: *proxy, NoProxy: *noProxy, VerifyCompanyCA: true, Roots: h.Roots()})
	if err != nil {
		return fmt.Errorf("curl: (7) %w", err)
	}
	defer response.Body.Close()
	if *fail && response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("curl: (22) The requested URL returned error: %d", response.StatusCode)
	}
	content, err := io.ReadAll(response.Body)
	return errors.Join(err, os.WriteFile(h.path(c, *output), content, 0o755))
}

func (h *Host) request(request *http.Request, e sim.Egress) (*http.Response, error) {
	if ip, err := netip.ParseAddr(request.URL.Hostname()); err == nil && ip.IsLoopback() {
		return (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	}
	answer, err := h.site.Registry.Get(h.nodeName(), e, request.URL.String())
	if err != nil {
		return nil, err
	}
	return answer.Result(), nil
}
