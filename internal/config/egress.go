package config

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // Windows identifies a certificate by its SHA-1.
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

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
)

// Mirror says where nodes get images and files when they cannot reach the internet.
type Mirror struct {
	// Folder is the folder that `dormer mirror --save` writes.
	Folder string `json:"folder,omitempty"`
	// Registry is a registry host with an optional path prefix. Images keep their repository paths below it.
	Registry string `json:"registry,omitempty"`
	// Downloads is a base URL. Each file is found below it, at the host and path of its original URL.
	Downloads string `json:"downloads,omitempty"`
}

// Proxy is the HTTP proxy that the nodes use.
type Proxy struct {
	URL    string   `json:"url,omitempty"`
	Except []string `json:"except,omitempty"`
}

// Files returns the subfolder with the downloads, or "" if no folder is set.
func (m Mirror) Files() string {
	if m.Folder == "" {
		return ""
	}
	return filepath.Join(m.Folder, "files")
}

// Contains reports whether an image name already refers to the mirror's registry host.
func (m Mirror) Contains(image string) bool {
	ours, _, _ := strings.Cut(m.Registry, "/")
	theirs, _ := windows.SplitImage(image)
	return ours == theirs
}

// Image returns the name that an image has in the mirror.
func (m Mirror) Image(source string) string {
	if m.Registry == "" || m.Contains(source) {
		return source
	}
	_, rest := windows.SplitImage(source)
	return m.Registry + "/" + rest
}

// mirrorImages renames the images of dormer's own pods, because Linux nodes are not configured to use the mirror.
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
	for _, image := range []*string{
		&images.Pause, &images.HostProcess, &images.LinuxProbe, &images.WindowsProbe, &images.Flannel, &images.FlannelCNI,
	} {
		*image = rename(*image)
	}
	for year, image := range c.Verify.ServerCoreImages {
		c.Verify.ServerCoreImages[year] = rename(image)
	}
}

// SourceOf returns the original name of an image that mirrorImages renamed.
func (c *Config) SourceOf(image string) string { return cmp.Or(c.Sources[image], image) }

// Egress describes how a pool's nodes reach registries and websites, and which images they pull before they join.
type Egress struct {
	Registry    string          `json:"registry"`
	Proxy       string          `json:"proxy"`
	NoProxy     string          `json:"noProxy"`
	Authorities []CACertificate `json:"authorities"`
	Pulls       []Pull          `json:"pulls"`
	// Digest is empty if the file has none of these settings. It depends only on the file.
	// It must stay the same in every release, because a different digest replaces nodes.
	Digest string `json:"-"`
}

// CACertificate is a CA certificate for the trusted root store of Windows.
type CACertificate struct {
	Thumbprint string `json:"thumbprint"`
	DER        []byte `json:"der"`
}

// Pull is an image to pull from one name, and to tag with the name that pods use. Both names are fully qualified.
type Pull struct {
	From string `json:"from"`
	As   string `json:"as"`
}

// alwaysDirect never goes through the proxy: the machine itself, the cluster's DNS names, and the link-local services of clouds.
var alwaysDirect = []string{"localhost", "127.0.0.1", ".svc", ".cluster.local", "169.254.0.0/16"}

// EgressOf collects a pool's settings. internal lists the cluster's CIDRs and host names, which never go through the proxy.
func (c *Config) EgressOf(pool Pool, internal ...string) Egress {
	e := Egress{Registry: c.Mirror.Registry, Proxy: c.Proxy.URL, Authorities: []CACertificate{}, Pulls: []Pull{}}
	var thumbprints []string
	for block, rest := pem.Decode([]byte(strings.Join(c.ExtraCAs, "\n"))); block != nil; block, rest = pem.Decode(rest) {
		thumbprint := fmt.Sprintf("%X", sha1.Sum(block.Bytes)) //nolint:gosec // Windows identifies a certificate by its SHA-1.
		if !slices.Contains(thumbprints, thumbprint) {
			thumbprints = append(thumbprints, thumbprint)
			e.Authorities = append(e.Authorities, CACertificate{thumbprint, block.Bytes})
		}
	}
	for _, image := range pool.PrePull {
		e.Pulls = append(e.Pulls, Pull{From: windows.FullImage(c.Mirror.Image(image)), As: windows.FullImage(image)})
	}
	if e.Proxy != "" {
		var direct []string
		for _, name := range slices.Concat(alwaysDirect, internal, c.Proxy.Except) {
			// curl does not support a wildcard. Both curl and Go match subdomains by a leading dot.
			direct = lists.AppendNew(direct, strings.TrimPrefix(name, "*"))
		}
		e.NoProxy = strings.Join(lists.Without(direct, ""), ",")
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
	for field, set := range map[string]bool{
		"mirror.registry": e.Registry != "", "proxy": e.Proxy != "", "extraCAs": len(e.Authorities) > 0, "prePull": len(e.Pulls) > 0,
	} {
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
	pullableImage  = regexp.MustCompile(`^(` + registryHost + `/)?` + pathPart +
		`(/` + pathPart + `)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)
	isDomainName = matching(`^(\*?\.)?[A-Za-z0-9_][A-Za-z0-9._-]*$`)
)

// Advice for an invalid registry or image name.
const (
	AllowedRegistries = "use a registry's host without https://, with an optional port and path, such as registry.example.com/dormer"
	AllowedImages     = "use an image name such as mcr.microsoft.com/windows/servercore:ltsc2022"
)

// IsRegistry reports whether text can be the mirror's registry.
func IsRegistry(text string) bool { return registryPrefix.MatchString(text) }

// IsPullable is stricter than IsImage, for names that dormer splits into registry, repository and tag.
func IsPullable(text string) bool { return pullableImage.MatchString(text) }

func (r *reader) validateEgress(c *Config) {
	c.Mirror.Registry = strings.TrimSuffix(c.Mirror.Registry, "/")
	c.Mirror.Downloads = strings.TrimSuffix(c.Mirror.Downloads, "/")
	if strings.Contains(c.Mirror.Registry, "@") {
		r.fail("mirror.registry", "a user or a password is not allowed; run `docker login`, whose credentials dormer uses")
	} else {
		r.optional(IsRegistry, "mirror.registry", c.Mirror.Registry, AllowedRegistries)
	}
	r.validateURL("mirror.downloads", c.Mirror.Downloads)
	r.validateProxy(c.Proxy)
	r.readExtraCAs(c.ExtraCAs)
	for i, pool := range c.Pools {
		seen := map[string]string{}
		for j, image := range pool.PrePull {
			field := fmt.Sprintf("pools[%d].prePull[%d]", i, j)
			r.check(IsPullable, field, image, AllowedImages)
			r.unique(seen, field, windows.FullImage(image))
		}
	}
}

func (r *reader) validateProxy(proxy Proxy) {
	if strings.ContainsAny(proxy.URL, "@?") {
		// The message omits the value, which may be a credential.
		r.fail("proxy.url", "a user, a password or a query is not allowed, because plans and user data show this URL; "+
			"configure the proxy to allow the nodes' IP addresses")
	} else if proxy.URL != "" || len(proxy.Except) > 0 {
		parsed, err := url.Parse(proxy.URL)
		valid := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") &&
			isHost(parsed.Hostname()) && isPort(parsed.Port()) &&
			strings.TrimSuffix(proxy.URL, "/") == parsed.Scheme+"://"+parsed.Host
		r.require(valid, "proxy.url", proxy.URL, "use a URL with a port, such as http://proxy.example.com:3128")
	}
	for i, name := range proxy.Except {
		_, err := netip.ParsePrefix(name)
		r.require(err == nil || isHost(name) || isDomainName(name), Item("proxy.except", i),
			name, "use one name, domain, address or CIDR in each item, such as .example.com or 10.0.0.0/8")
	}
}
