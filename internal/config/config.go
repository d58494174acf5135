// Package config reads, defaults and validates dormer.yaml.
package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
)

// The apiVersion, the kind and the default name of the file.
const (
	APIVersion  = "dormer.dev/v1alpha1"
	Kind        = "WindowsNodes"
	DefaultFile = "dormer.yaml"
)

// Labels that a node registers with. dormer finds its nodes by them.
const (
	PoolLabel  = "dormer.dev/pool"
	HostLabel  = "dormer.dev/host"
	GroupLabel = "dormer.dev/group"
)

// DefaultTaint keeps workloads that select no operating system off Windows nodes.
const DefaultTaint = "os=windows:NoSchedule"

// Config is the content of dormer.yaml. It contains no secrets.
type Config struct {
	APIVersion string              `json:"apiVersion"`
	Kind       string              `json:"kind"`
	Platform   string              `json:"platform,omitempty"`
	Owner      string              `json:"owner,omitempty"`
	Cluster    Cluster             `json:"cluster,omitzero"`
	Pools      []Pool              `json:"pools"`
	SSH        SSH                 `json:"ssh,omitzero"`
	Kubeadm    Kubeadm             `json:"kubeadm,omitzero"`
	EKS        EKS                 `json:"eks,omitzero"`
	Azure      Azure               `json:"azure,omitzero"`
	Network    Network             `json:"network,omitzero"`
	LeaveAlone []string            `json:"leaveAlone,omitempty"`
	Images     Images              `json:"images,omitzero"`
	Verify     Verify              `json:"verify,omitzero"`
	Downloads  map[string]Download `json:"downloads,omitempty"`
	Mirror     Mirror              `json:"mirror,omitzero"`
	Proxy      Proxy               `json:"proxy,omitzero"`
	// ExtraCAs are file names or PEM in the file, and always PEM after Parse.
	ExtraCAs []string `json:"extraCAs,omitempty"`

	// AdmissionWarning makes the API server warn about a new DaemonSet that would be scheduled on Windows nodes.
	AdmissionWarning bool `json:"admissionWarning,omitempty"`

	// Sources maps an image's name in the mirror to its original name.
	Sources map[string]string `json:"-"`
	// Origin lets a message give its advice in the form that the user wrote.
	Origin Origin `json:"-"`
}

// Origin is what a configuration was read from.
type Origin int

// The origins.
const (
	OwnFile Origin = iota
	EksctlFile
	EksctlFlags
)

// Cluster ties the file to one cluster.
type Cluster struct {
	// ID is the UID of the namespace kube-system.
	ID string `json:"id,omitempty"`
}

// Pool is a set of nodes with one Windows release.
type Pool struct {
	Name        string            `json:"name"`
	Windows     windows.Release   `json:"windows"`
	Taints      []string          `json:"taints"`
	Labels      map[string]string `json:"labels,omitempty"`
	AllowReboot bool              `json:"allowReboot,omitempty"`
	Hosts       []Host            `json:"hosts,omitempty"`
	EKS         EKSPool           `json:"eks,omitzero"`
	Azure       AzurePool         `json:"azure,omitzero"`

	// MaxUnavailable is how many hosts may be upgraded at the same time.
	MaxUnavailable int `json:"maxUnavailable,omitempty"`
	// SkipHostChecks names the HostChecks that a host may fail and still join.
	SkipHostChecks []string `json:"skipHostChecks,omitempty"`
	// PrePull names the images that a node pulls before it joins.
	PrePull []string `json:"prePull,omitempty"`

	// The fields below are for kubeadm and Azure. EKSPool has their equivalents for EKS.

	// ReservedMemory is the memory that is reserved for Windows, and that pods cannot use.
	ReservedMemory string `json:"reservedMemory,omitempty"`
	MaxPods        int    `json:"maxPods,omitempty"`
	// FirewallPorts are opened in Windows Firewall. PortRanges parses them.
	FirewallPorts []string `json:"firewallPorts,omitempty"`
	// PreJoinCommands are PowerShell.
	PreJoinCommands []string `json:"preJoinCommands,omitempty"`
	// DefenderExclusions keeps Microsoft Defender from scanning what containerd opens.
	DefenderExclusions bool `json:"defenderExclusions,omitempty"`
}

// Host is a Windows machine that dormer reaches over SSH.
type Host struct {
	Address  string `json:"address"`
	NodeName string `json:"nodeName,omitempty"`
	NodeIP   string `json:"nodeIP,omitempty"`
	HostKey  string `json:"hostKey,omitempty"`
	SSH      SSH    `json:"ssh,omitzero"`
	// ProviderID is the name by which a cloud controller knows the machine.
	ProviderID string `json:"providerID,omitempty"`
}

// SSH says how to log in. Empty fields come from ssh_config.
type SSH struct {
	User           string `json:"user,omitempty"`
	Port           int    `json:"port,omitempty"`
	IdentityFile   string `json:"identityFile,omitempty"`
	KnownHostsFile string `json:"knownHostsFile,omitempty"`
	ConfigFile     string `json:"configFile,omitempty"`
	JumpHost       string `json:"jumpHost,omitempty"`
}

// Kubeadm is the block of the kubeadm platform.
type Kubeadm struct {
	APIEndpoint string `json:"apiEndpoint,omitempty"`
	// CloudProvider is ExternalCloud, NoCloud or empty.
	CloudProvider string `json:"cloudProvider,omitempty"`
}

// Network configures the pod network.
type Network struct {
	InstallFlannel bool `json:"installFlannel,omitempty"`
}

// Images overrides container images.
type Images struct {
	Pause        string `json:"pause,omitempty"`
	HostProcess  string `json:"hostProcess,omitempty"`
	LinuxProbe   string `json:"linuxProbe,omitempty"`
	WindowsProbe string `json:"windowsProbe,omitempty"`
	Flannel      string `json:"flannel,omitempty"`
	FlannelCNI   string `json:"flannelCNI,omitempty"`
}

// Download overrides where a file comes from, or its checksum.
type Download struct {
	URL    string `json:"url,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

// Empty returns the default configuration, for commands that run without a file.
func Empty() *Config {
	c := &Config{APIVersion: APIVersion, Kind: Kind}
	c.setDefaults()
	return c
}

func (c *Config) setDefaults() {
	images := &c.Images
	images.Pause = cmp.Or(images.Pause, windows.PauseImage)
	images.HostProcess = cmp.Or(images.HostProcess, windows.HostProcessImage)
	images.LinuxProbe = cmp.Or(images.LinuxProbe, windows.ProbeImage)
	images.WindowsProbe = cmp.Or(images.WindowsProbe, windows.ProbeImage)
	images.Flannel = cmp.Or(images.Flannel, "ghcr.io/flannel-io/flannel:"+windows.FlannelVersion)
	images.FlannelCNI = cmp.Or(images.FlannelCNI, "ghcr.io/flannel-io/flannel-cni-plugin:"+windows.FlannelCNIVersion)
	c.mirrorImages()
	for i := range c.Pools {
		pool := &c.Pools[i]
		if pool.Taints == nil {
			pool.Taints = []string{DefaultTaint}
		}
		for j := range pool.Hosts {
			pool.Hosts[j].SSH = pool.Hosts[j].SSH.withDefaults(c.SSH)
		}
	}
}

func (s SSH) withDefaults(base SSH) SSH {
	return SSH{
		User:           cmp.Or(s.User, base.User),
		Port:           cmp.Or(s.Port, base.Port),
		IdentityFile:   cmp.Or(s.IdentityFile, base.IdentityFile),
		KnownHostsFile: cmp.Or(s.KnownHostsFile, base.KnownHostsFile),
		ConfigFile:     cmp.Or(s.ConfigFile, base.ConfigFile),
		JumpHost:       cmp.Or(s.JumpHost, base.JumpHost),
	}
}

// APIRoute returns the proxy and the jump host through which the API server is reached. All platforms take them from the eks block.
func (c *Config) APIRoute() (proxy, jumpHost string) { return c.EKS.Proxy, c.EKS.JumpHost }

// RouteOnly returns an empty configuration that reaches an API server in the same way.
func (c *Config) RouteOnly() *Config {
	empty := Empty()
	empty.SSH = c.SSH
	empty.EKS.Proxy, empty.EKS.JumpHost = c.APIRoute()
	return empty
}

// CreatesCluster reports whether the configuration describes a cluster for dormer to create.
func (c *Config) CreatesCluster() bool { return c.EKS.New != nil || c.Azure.New != nil }

// Pool finds a pool by name.
func (c *Config) Pool(name string) (Pool, bool) {
	return lists.Lookup(c.Pools, func(p Pool) bool { return p.Name == name })
}

// versionPlaceholder in a download's URL is replaced with its version.
const versionPlaceholder = "{version}"

// Override applies the file's URLs and checksums. A new URL alone keeps the
// pinned checksum, since a mirror serves the same file.
func (c *Config) Override(downloads []windows.Download) []windows.Download {
	downloads = slices.Clone(downloads)
	for i, download := range downloads {
		override := c.Downloads[download.Name]
		downloads[i].Path = strings.TrimPrefix(download.URL, "https://")
		if c.Mirror.Downloads != "" {
			download.URL = c.Mirror.Downloads + "/" + downloads[i].Path
		}
		url := cmp.Or(override.URL, download.URL)
		downloads[i].URL = strings.ReplaceAll(url, versionPlaceholder, cmp.Or(download.Version, versionPlaceholder))
		downloads[i].SHA256 = strings.ToLower(cmp.Or(override.SHA256, download.SHA256))
	}
	return downloads
}

// NodeTaints returns the pool's taints as Kubernetes API objects.
func (p Pool) NodeTaints() []corev1.Taint { return lists.Map(p.Taints, splitTaint) }

func splitTaint(text string) corev1.Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// NodeLabels are the labels that the pool's nodes register with.
func (p Pool) NodeLabels() map[string]string {
	return labels.Merge(labels.Set{PoolLabel: p.Name}, p.Labels)
}

// LabelPairs formats labels for the kubelet's --node-labels flag: key=value, sorted by key.
func LabelPairs(set map[string]string) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		pairs = append(pairs, key+"="+set[key])
	}
	return pairs
}

// Endpoint splits the address into a host name and the SSH port. The port is 0 if the file does not set it.
func (h Host) Endpoint() (string, int) {
	if name, text, err := net.SplitHostPort(h.Address); err == nil {
		if port, err := strconv.Atoi(text); err == nil {
			return name, port
		}
	}
	return h.Address, h.SSH.Port
}

// ID names the host in step IDs and in its node's HostLabel. The port is part
// of it because hosts behind one NAT address differ in nothing else.
func (h Host) ID() string {
	name, port := h.Endpoint()
	id := strings.ToLower(name)
	if port != 0 && port != 22 {
		id += "_" + strconv.Itoa(port)
	}
	if len(content.IsLabelValue(id)) > 0 {
		return fmt.Sprintf("%.10x", sha256.Sum256([]byte(id)))
	}
	return id
}
