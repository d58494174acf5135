package kubeadm

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/windows"
)

// These labels contain digests of a host's settings, so that planning needs no login. The kubelet sets them when it registers.
const (
	// egressLabel covers the file's mirror, proxy, CAs and images to pull.
	egressLabel = "dormer.dev/egress"
	// stateLabel covers host.State.
	stateLabel = "dormer.dev/state"
	// servicesLabel covers the settings that need a restart. Its value is a serviceDigests.
	servicesLabel = "dormer.dev/services"
)

func (c *Cluster) kubeletFlags(pool config.Pool) []string {
	flags := append(slices.Clone(windows.KubeletFlags), "--system-reserved="+c.kubelet.ReservedFor(pool))
	if maxPods := c.kubelet.MaxPodsFor(pool, c.network.MaxPods(c.snapshot, pool)); maxPods != 0 {
		flags = append(flags, "--max-pods="+strconv.Itoa(maxPods))
	}
	return flags
}

// serviceDigests contains digests of the settings that the kubelet and containerd start with.
type serviceDigests struct {
	// mirrorProxy covers the file's mirror and proxy, and limits covers reservedMemory and maxPods. Only the user changes these.
	mirrorProxy, limits string
	// all also covers the settings that come from the cluster and from this release of dormer.
	all string
}

func (s serviceDigests) String() string { return s.mirrorProxy + "." + s.limits + "." + s.all }

// unknownDigest is a placeholder that never equals a real digest.
const unknownDigest = "unknown"

// digest returns a short hash. For mirrorProxy and limits it must be the same in every release, or all nodes would be drained.
func digest[T any](value T) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(cluster.JSON(value)))
}

func mirrorProxyDigest(registry string, proxy config.Proxy) string {
	return digest(append([]string{registry, proxy.URL}, slices.Sorted(slices.Values(proxy.Except))...))
}

func limitsDigest(pool config.Pool) string {
	return digest([]string{pool.ReservedMemory, strconv.Itoa(pool.MaxPods)})
}

// desiredState is the settings that the hosts of a pool should have, and their digests.
type desiredState struct {
	host.Settings
	state    string
	services serviceDigests
	// artifacts is everything that a new host downloads.
	artifacts artifact.Set
}

// labels returns the digest labels of a node. An empty value means that the node should not have the label.
func (s desiredState) labels() map[string]string {
	return map[string]string{egressLabel: s.Egress.Digest, stateLabel: s.state, servicesLabel: s.services.String()}
}

func (s desiredState) matchesState(node *corev1.Node) bool {
	return node.Labels[egressLabel] == s.Egress.Digest && node.Labels[stateLabel] == s.state
}

// servicesOf returns the digests of the settings that a node's services were started with.
func (s desiredState) servicesOf(node *corev1.Node) serviceDigests {
	if parts := strings.Split(node.Labels[servicesLabel], "."); len(parts) == 3 {
		return serviceDigests{parts[0], parts[1], parts[2]}
	}
	// The first release set no limits, and recorded the mirror and proxy only as part of egressLabel.
	current := serviceDigests{unknownDigest, limitsDigest(config.Pool{}), unknownDigest}
	switch node.Labels[egressLabel] {
	case s.Egress.Digest:
		current.mirrorProxy = s.services.mirrorProxy
	case "":
		current.mirrorProxy = mirrorProxyDigest("", config.Proxy{})
	}
	return current
}

// restartCause says why a node's services must be restarted.
type restartCause int

const (
	noRestartNeeded restartCause = iota
	// newDefaults come from a newer dormer or from the cluster. They are applied only when the user asks for a restart.
	newDefaults
	newLimits
	newMirrorOrProxy
)

func (s desiredState) restartCauseOf(node *corev1.Node) restartCause {
	switch current := s.servicesOf(node); {
	case current.mirrorProxy != s.services.mirrorProxy:
		return newMirrorOrProxy
	case current.limits != s.services.limits:
		return newLimits
	case current.all != s.services.all:
		return newDefaults
	}
	return noRestartNeeded
}

// describeState lists the settings that a host gets without a restart.
func (s desiredState) describeState() string {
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
		lines = append(lines, "trusted CA: "+authority.Thumbprint)
	}
	for _, pull := range s.Egress.Pulls {
		lines = append(lines, "pre-pulled image: "+pull.From)
	}
	return strings.Join(lines, "\n") + "\n"
}

// describeServices lists the settings that the kubelet and containerd start with.
func (s desiredState) describeServices() string {
	text := fmt.Sprintf("kubelet flags: %s\npause image: %s\n", strings.Join(s.KubeletFlags, " "), s.PauseImage)
	if s.Egress.Registry != "" {
		text += "registry mirror: " + s.Egress.Registry + "\n"
	}
	if s.Egress.Proxy != "" {
		text += "proxy: " + s.Egress.Proxy + "\nproxy exceptions: " + s.Egress.NoProxy + "\n"
	}
	return text
}
