package kubeadm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/windows"
)

// These labels hold digests of what a host has, so that planning needs no login. A kubelet registers with them.
const (
	// egressLabel covers the file's mirror, proxy, CAs and images to pull.
	egressLabel = "dormer.dev/egress"
	// stateLabel covers host.State.
	stateLabel = "dormer.dev/state"
	// servicesLabel covers what takes a restart. It holds the three digests of services.
	servicesLabel = "dormer.dev/services"
)

func (k *Cluster) kubeletFlags(pool config.Pool) []string {
	flags := append(slices.Clone(windows.KubeletFlags), "--system-reserved="+k.kubelet.ReservedFor(pool))
	if maxPods := k.kubelet.MaxPodsFor(pool, k.network.MaxPods(k.snapshot, pool)); maxPods != 0 {
		flags = append(flags, "--max-pods="+strconv.Itoa(maxPods))
	}
	return flags
}

// services are digests of what the kubelet and containerd start with.
type services struct {
	// route is the file's mirror and proxy, and limits its reservedMemory and maxPods. A change to either is the user's own.
	route, limits string
	// whole also covers what follows from the cluster and from this release of dormer.
	whole string
}

func (s services) String() string { return s.route + "." + s.limits + "." + s.whole }

// unknownDigest equals no digest.
const unknownDigest = "unknown"

// digest must stay the same in every release for route and limits, or all nodes would be drained.
func digest[T any](value T) string {
	// Plain data always encodes.
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.4x", sha256.Sum256(text))
}

func routeDigest(registry string, proxy config.Proxy) string {
	return digest(append([]string{registry, proxy.URL}, slices.Sorted(slices.Values(proxy.Except))...))
}

func limitsDigest(pool config.Pool) string {
	return digest([]string{pool.ReservedMemory, strconv.Itoa(pool.MaxPods)})
}

// setup is what the hosts of a pool should have.
type setup struct {
	host.Settings
	state    string
	services services
	// artifacts is all that a new host fetches.
	artifacts artifact.Set
}

func newSetup(c *config.Config, pool config.Pool, settings host.Settings) setup {
	route := settings.Egress
	whole := digest(append([]string{settings.PauseImage, route.Registry, route.Proxy, route.NoProxy}, settings.KubeletFlags...))
	return setup{Settings: settings, state: digest(settings.State()), services: services{routeDigest(c.Mirror.Registry, c.Proxy), limitsDigest(pool), whole}}
}

// labels has an empty value for a label that the node should not have.
func (s setup) labels() map[string]string {
	return map[string]string{egressLabel: s.Egress.Digest, stateLabel: s.state, servicesLabel: s.services.String()}
}

func (s setup) hasState(node *corev1.Node) bool {
	return node.Labels[egressLabel] == s.Egress.Digest && node.Labels[stateLabel] == s.state
}

// servicesOf says what a node's services were started with.
func (s setup) servicesOf(node *corev1.Node) services {
	if parts := strings.Split(node.Labels[servicesLabel], "."); len(parts) == 3 {
		return services{parts[0], parts[1], parts[2]}
	}
	// The first release set no limits, and recorded the route only as part of egressLabel.
	has := services{unknownDigest, limitsDigest(config.Pool{}), unknownDigest}
	switch node.Labels[egressLabel] {
	case s.Egress.Digest:
		has.route = s.services.route
	case "":
		has.route = routeDigest("", config.Proxy{})
	}
	return has
}

// restartCause says why a node's services must be restarted.
type restartCause int

const (
	noCause restartCause = iota
	// newDefaults come from a newer dormer or from the cluster, and wait until the user asks for them.
	newDefaults
	newLimits
	newRoute
)

func (s setup) causeFor(node *corev1.Node) restartCause {
	switch has := s.servicesOf(node); {
	case has.route != s.services.route:
		return newRoute
	case has.limits != s.services.limits:
		return newLimits
	case has.whole != s.services.whole:
		return newDefaults
	}
	return noCause
}

// describeState lists all that a host gets without a restart.
func (s setup) describeState() string {
	state := s.State()
	var private, ports []string
	for _, folder := range state.Folders {
		if folder.Access == host.Private {
			private = append(private, folder.Path)
		}
	}
	for _, port := range state.Firewall {
		if port.Program != "" {
			ports = append(ports, port.Protocol+" to "+port.Program)
		} else {
			ports = append(ports, port.Protocol+" "+port.Port)
		}
	}
	lines := []string{
		"private folders: " + strings.Join(private, ", "),
		"also private: dormer's own folder, and the FlexVolume folder of an older kubelet; no user may rename their parents",
		"open ports: " + strings.Join(ports, ", "),
	}
	for _, recovery := range state.Recovery {
		lines = append(lines, "restart on failure: "+recovery.Service)
	}
	for _, task := range state.Tasks {
		lines = append(lines, "scheduled task: "+task.Name)
	}
	for _, program := range state.Exclusions {
		lines = append(lines, "Defender excludes: "+program)
	}
	for _, authority := range s.Egress.Authorities {
		lines = append(lines, "trust: "+authority.Thumbprint)
	}
	for _, pull := range s.Egress.Pulls {
		lines = append(lines, "pull: "+pull.From)
	}
	return strings.Join(lines, "\n") + "\n"
}

// describeServices lists what the kubelet and containerd start with.
func (s setup) describeServices() string {
	text := fmt.Sprintf("kubelet flags: %s\npause image: %s\nregistry mirror: %s\nproxy: %s\n",
		strings.Join(s.KubeletFlags, " "), s.PauseImage, cmp.Or(s.Egress.Registry, "none"), cmp.Or(s.Egress.Proxy, "none"))
	if s.Egress.Proxy != "" {
		text += "not through the proxy: " + s.Egress.NoProxy + "\n"
	}
	return text
}
