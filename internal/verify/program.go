package verify

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

const (
	serverName = "server"
	serverPort = 8080
	// largeReply is more than a jumbo frame holds.
	largeReply = 12000
	// A pod cannot be a Service's endpoint before it runs, so it tries hairpinTries times, hairpinPause seconds apart.
	hairpinTries, hairpinPause = 10, 3
)

// action is what a client does with a host.
type action string

const (
	resolve action = "resolve"
	connect action = "connect"
	fetch   action = "fetch"
	sendUDP action = "udp"
	// verifyTLS makes an HTTPS request that accepts only the cluster's certificate authority.
	verifyTLS action = "trust"
	// hairpin listens, and connects to a Service whose endpoint is the client itself.
	hairpin   action = "hairpin"
	readFile  action = "read"
	writeFile action = "write"
)

// request is one thing for a client to try.
type request struct {
	// Name is unique among the requests of one pod.
	Name   string `json:"name"`
	Action action `json:"action"`
	Host   string `json:"host,omitempty"`
	Port   int    `json:"port,omitempty"`
	Path   string `json:"path,omitempty"`
	// source names the Secret to read, or the Service whose endpoint the client is.
	source string
}

func (r request) address() string { return net.JoinHostPort(r.Host, strconv.Itoa(r.Port)) }

// program is what the probe pods of a node run.
type program interface {
	server() corev1.Container
	clients(requests []request) []corev1.Container
	// limits is for each container, where a quota or a policy demands some.
	limits() corev1.ResourceList
	// verdict returns the outcome of a request. ran is false if its container has not ended.
	verdict(pod *corev1.Pod, r request) (outcome Outcome, evidence string, ran bool)
}

// Setup is the probe that a Windows node gets.
type Setup struct {
	Node  string       `json:"node"`
	Probe config.Probe `json:"probe"`
	Image string       `json:"image"`

	onEKS bool
	// build is the Windows build number, or 0.
	build int
}

// setUp chooses a Windows node's probe.
func setUp(node *corev1.Node, choice config.Verify, agnhostImage string) (Setup, error) {
	setup := Setup{Node: node.Name, Probe: config.AgnhostProbe, Image: agnhostImage}
	setup.onEKS = strings.Contains(node.Status.NodeInfo.KubeletVersion, "-eks-")
	build := cmp.Or(node.Labels[corev1.LabelWindowsBuild], node.Status.NodeInfo.KernelVersion)
	setup.build, _ = windows.ParseBuild(build)
	release, known := windows.ReleaseOf(build)
	if known {
		setup.Probe, setup.Image = choice.ProbeFor(release, setup.onEKS, agnhostImage)
	} else if choice.Probe == config.PowerShellProbe {
		return setup, fmt.Errorf("no Server Core image is known for the Windows build %q; use --probe agnhost", build)
	}
	return setup, nil
}

func (s *session) programOn(node *corev1.Node) program {
	if snapshot.OS(node) != corev1.Windows {
		return agnhost{s.LinuxImage, corev1.Linux}
	}
	setup := s.setups[node.Name]
	if setup.Probe == config.PowerShellProbe {
		return powerShell{setup.Image}
	}
	return agnhost{setup.Image, corev1.Windows}
}

// abortReason says why a container ended before its program had a result, or returns "".
func abortReason(end *corev1.ContainerStateTerminated) string {
	switch end.Reason {
	case "StartError", "ContainerCannotRun", "ContainerStatusUnknown":
		return "the client could not start: " + words.OneLine(end.Message)
	case "OOMKilled":
		return "the client ran out of memory"
	}
	return ""
}
