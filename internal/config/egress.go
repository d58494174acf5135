package config

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // Windows names a certificate by it.
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/windows"
)

// Mirror says where nodes get what they would otherwise get from the internet.
type Mirror struct {
	// Folder is what `dormer mirror --save` fills.
	Folder string `json:"folder,omitempty"`
	// Registry is a host, and a path under which the images keep their own.
	Registry string `json:"registry,omitempty"`
	// Downloads is a URL under which each file lies at its own host and path.
	Downloads string `json:"downloads,omitempty"`
}

// Proxy is the nodes' way out.
type Proxy struct {
	URL    string   `json:"url,omitempty"`
	Except []string `json:"except,omitempty"`
}

// Files is the part of the folder that holds the downloads, or empty.
func (m Mirror) Files() string {
	if m.Folder == "" {
		return ""
	}
	return filepath.Join(m.Folder, "files")
}

// Contains reports whether an image's name is one of the mirror's own host.
func (m Mirror) Contains(image string) bool {
	ours, _, _ := strings.Cut(m.Registry, "/")
	theirs, _ := windows.SplitImage(image)
	return ours == theirs
}

// Image is the name under which nodes ask for an image.
func (m Mirror) Image(source string) string {
	if m.Registry == "" || m.Contains(source) {
		return source
	}
	_, rest := windows.SplitImage(source)
	return m.Registry + "/" + rest
}

// mirrorImages renames the images of dormer's own pods, since Linux nodes know nothing of the mirror.
func (c *Config) mirrorImages() {
	rename := func(source string) string {
		name := c.Mirror.Image(source)
		if name != source {
			if c.Sources == nil {
				c.Sources = map[string]string{}
			}
			c.Sources[name] = source
		}
		return name
	}
	images := &c.Images
	for _, image := range []*string{&images.Pause, &images.HostProcess, &images.LinuxProbe, &images.WindowsProbe, &images.Flannel, &images.FlannelCNI} {
		*image = rename(*image)
	}
	for year, image := range c.Verify.ServerCoreImages {
		c.Verify.ServerCoreImages[year] = rename(image)
	}
}

// SourceOf is the name that one of Images had before it was given the mirror's.
func (c *Config) SourceOf(image string) string { return cmp.Or(c.Sources[image], image) }

// Egress is how a pool's nodes reach registries and sites, and what they pull first.
type Egress struct {
	Registry    string      `json:"registry"`
	Proxy       string      `json:"proxy"`
	NoProxy     string      `json:"noProxy"`
	Authorities []Authority `json:"authorities"`
	Pulls       []Pull      `json:"pulls"`
	// Digest is empty if the file has none of this. It goes by the file alone,
	// and must stay the same in every release: a new one replaces nodes.
	Digest string `json:"-"`
}

// Authority is a certificate for Windows' store of roots.
type Authority struct {
	Thumbprint string `json:"thumbprint"`
	DER        []byte `json:"der"`
}

// Pull is an image to fetch under one name, and to keep under the one that pods use. Both are in full.
type Pull struct {
	From string `json:"from"`
	As   string `json:"as"`
}

// alwaysDirect is the machine itself, the cluster's DNS names, and the link-local services of clouds.
var alwaysDirect = []string{"localhost", "127.0.0.1", ".svc", ".cluster.local", "169.254.0.0/16"}

// EgressOf gathers a pool's settings. own lists the cluster's ranges and names, which never go through the proxy.
func (c *Config) EgressOf(pool Pool, own ...string) Egress {
	e := Egress{Registry: c.Mirror.Registry, Proxy: c.Proxy.URL, Authorities: []Authority{}, Pulls: []Pull{}}
	var thumbprints []string
	for block, rest := pem.Decode([]byte(strings.Join(c.ExtraCAs, "\n"))); block != nil; block, rest = pem.Decode(rest) {
		if thumbprint := fmt.Sprintf("%X", sha1.Sum(block.Bytes)); !slices.Contains(thumbprints, thumbprint) { //nolint:gosec // As above.
			thumbprints, e.Authorities = append(thumbprints, thumbprint), append(e.Authorities, Authority{thumbprint, block.Bytes})
		}
	}
	for _, image := range pool.PrePull {
		e.Pulls = append(e.Pulls, Pull{From: windows.FullImage(c.Mirror.Image(image)), As: windows.FullImage(image)})
	}
	if e.Proxy != "" {
		var direct []string
		for _, name := range slices.Concat(alwaysDirect, own, c.Proxy.Except) {
			// curl knows no wildcard, and takes a leading dot as Go does.
			name = strings.TrimPrefix(name, "*")
			if name != "" && !slices.Contains(direct, name) {
				direct = append(direct, name)
			}
		}
		e.NoProxy = strings.Join(direct, ",")
	}
	if e.Registry+e.Proxy != "" || len(thumbprints)+len(e.Pulls) > 0 {
		sorted := func(items []string) []string { return slices.Sorted(slices.Values(items)) }
		// Strings always encode.
		text, _ := json.Marshal([][]string{{e.Registry, e.Proxy}, sorted(c.Proxy.Except), sorted(thumbprints), sorted(pool.PrePull)})
		e.Digest = fmt.Sprintf("%.8x", sha256.Sum256(text))
	}
	return e
}

// Fields names the settings that are in use.
func (e Egress) Fields() []string {
	var fields []string
	for field, set := range map[string]bool{"mirror.registry": e.Registry != "", "proxy": e.Proxy != "", "extraCAs": len(e.Authorities) > 0, "prePull": len(e.Pulls) > 0} {
		if set {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

const (
	registryHost = `(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9.-]+:\d{1,5})`
	pathPart     = `[a-z0-9]+([._-]+[a-z0-9]+)*`
)

var (
	registryPrefix = regexp.MustCompile(`^` + registryHost + `(/` + pathPart + `)*$`)
	pullableImage  = regexp.MustCompile(`^(` + registryHost + `/)?` + pathPart + `(/` + pathPart + `)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)
	domainName     = regexp.MustCompile(`^(\*?\.)?[A-Za-z0-9_][A-Za-z0-9._-]*$`)
)

// What the mirror's registry and an image to pull may be.
const (
	AllowedRegistries = "use a registry's host, with a port and a path if need be and without https://, such as registry.example.com/dormer"
	AllowedImages     = "use an image name such as mcr.microsoft.com/windows/servercore:ltsc2022"
)

// IsRegistry reports whether text can be the mirror's registry.
func IsRegistry(text string) bool { return registryPrefix.MatchString(text) }

// IsPullable is stricter than IsImage, for names that are taken apart.
func IsPullable(text string) bool { return pullableImage.MatchString(text) }

func (r *reader) validateEgress(c *Config) {
	c.Mirror.Registry, c.Mirror.Downloads = strings.TrimSuffix(c.Mirror.Registry, "/"), strings.TrimSuffix(c.Mirror.Downloads, "/")
	if strings.Contains(c.Mirror.Registry, "@") {
		r.fail("mirror.registry", "a user or a password is not allowed; dormer uses those of `docker login`")
	} else if c.Mirror.Registry != "" {
		r.require(IsRegistry(c.Mirror.Registry), "mirror.registry", c.Mirror.Registry, AllowedRegistries)
	}
	r.validateURL("mirror.downloads", c.Mirror.Downloads)
	r.validateProxy(c.Proxy)
	r.readAuthorities(c.ExtraCAs)
	for i, pool := range c.Pools {
		seen := map[string]string{}
		for j, image := range pool.PrePull {
			field := fmt.Sprintf("pools[%d].prePull[%d]", i, j)
			r.require(IsPullable(image), field, image, AllowedImages)
			r.unique(seen, field, windows.FullImage(image))
		}
	}
}

func (r *reader) validateProxy(proxy Proxy) {
	if strings.ContainsAny(proxy.URL, "@?") {
		// Not echoed: it may be a credential.
		r.fail("proxy.url", "a user, a password or a query is not allowed, since plans and user data show this URL; have the proxy admit the nodes by their addresses")
	} else if proxy.URL != "" || len(proxy.Except) > 0 {
		parsed, err := url.Parse(proxy.URL)
		r.require(err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && isHost(parsed.Hostname()) && isPort(parsed.Port()) && strings.TrimSuffix(proxy.URL, "/") == parsed.Scheme+"://"+parsed.Host,
			"proxy.url", proxy.URL, "use a URL with a port, such as http://proxy.example.com:3128")
	}
	for i, name := range proxy.Except {
		_, err := netip.ParsePrefix(name)
		r.require(err == nil || isHost(name) || domainName.MatchString(name), fmt.Sprintf("proxy.except[%d]", i), name, "use one name, domain, address or range in each item, such as .example.com or 10.0.0.0/8")
	}
}
