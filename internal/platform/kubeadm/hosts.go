package kubeadm

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const (
	kubeletPort = "10250"

	prepareKind  plan.StepKind = "prepare"
	joinKind     plan.StepKind = "join"
	settingsKind plan.StepKind = "settings"
	restartKind  plan.StepKind = "restart"
	stageKind    plan.StepKind = "stage"
	upgradeKind  plan.StepKind = "upgrade"
	resetKind    plan.StepKind = "reset"
	forgetKind   plan.StepKind = "forget"
	keepKind     plan.StepKind = "keep"
)

// poolHost is a host that a pool lists in the file.
type poolHost struct {
	host.Machine
	pool    config.Pool
	desired desiredState
	// node is nil until the host has joined.
	node *corev1.Node
}

func (h poolHost) stepID(kind plan.StepKind) string { return kind.ID(h.Host.ID()) }
func (h poolHost) target() plan.Target              { return plan.Target{Host: h.Host.ID()} }

// scriptInput makes a saved plan differ from a new one if the host's script has changed.
func (h poolHost) scriptInput() plan.Input {
	return plan.Input{Name: "script", Value: cluster.Digest(h.Script)}
}

// isInPool reports whether the host has a Node, and that Node is in the pool that lists the host.
func (h poolHost) isInPool() bool {
	return h.node != nil && h.node.Labels[config.PoolLabel] == h.pool.Name
}

// hosts matches the file's hosts with their Nodes by the host label.
// A Node that joined by script, or with another address, is matched by its name or IP address instead.
func (c *Cluster) hosts(in steps.Input) []poolHost {
	var hosts []poolHost
	unmatched := ownership.PoolNodes(in.Snapshot)
	takeNode := func(matches func(*corev1.Node) bool) *corev1.Node {
		i := slices.IndexFunc(unmatched, matches)
		if i < 0 {
			return nil
		}
		node := unmatched[i]
		unmatched = slices.Delete(unmatched, i, i+1)
		return node
	}
	for _, pool := range in.Config.Pools {
		desired := c.desiredStateOf(in.Config, pool)
		script := host.Script(desired.Settings)
		for _, listed := range pool.Hosts {
			node := takeNode(func(node *corev1.Node) bool { return node.Labels[config.HostLabel] == listed.ID() })
			hosts = append(hosts, poolHost{host.Machine{Host: listed, Script: script, Files: in.Config.Mirror.Files()}, pool, desired, node})
		}
	}
	for i := range hosts {
		h := &hosts[i]
		address, _ := h.Host.Endpoint()
		if h.node == nil {
			h.node = takeNode(func(node *corev1.Node) bool {
				ip := snapshot.InternalIP(node)
				return node.Name == h.Host.NodeName || ip != "" && (ip == h.Host.NodeIP || ip == address)
			})
		}
		record, _ := resetOf(in, h.Host.ID(), h.node)
		h.Expected = host.Expected{HostID: h.Host.ID(), NodeName: h.Host.NodeName, SystemUUID: record.SystemUUID}
		if h.node != nil {
			h.Expected.NodeName = h.node.Name
		}
	}
	return hosts
}

var uuid = regexp.MustCompile(`^[0-9A-F][0-9A-F-]*$`)

// systemUUID returns the UUID that the kubelet has reported, or an empty string.
func systemUUID(node *corev1.Node) string {
	return uuid.FindString(strings.ToUpper(node.Status.NodeInfo.SystemUUID))
}

func isListed(hosts []poolHost, id string) bool {
	return slices.ContainsFunc(hosts, func(h poolHost) bool { return h.Host.ID() == id })
}

// abandonedJoins lists the IDs of hosts that were removed from the file before they finished joining.
func abandonedJoins(in steps.Input, hosts []poolHost) []string {
	return slices.DeleteFunc(in.Ledger.UnfinishedSubjects(joinKind), func(id string) bool { return isListed(hosts, id) })
}

// hostOfNode returns nil if the file does not list the node's host.
func hostOfNode(hosts []poolHost, node *corev1.Node) *poolHost {
	return lists.Find(hosts, func(h *poolHost) bool { return h.node == node })
}

// unlistedNodes lists the nodes of a pool whose hosts are not in the file.
func unlistedNodes(in steps.Input, hosts []poolHost, pool config.Pool) []*corev1.Node {
	return lists.Where(in.NodesOf(pool.Name), func(node *corev1.Node) bool { return hostOfNode(hosts, node) == nil })
}

// script returns the PowerShell script that checks, prepares, joins and resets a pool's hosts.
func (c *Cluster) script(cfg *config.Config, pool config.Pool) []byte {
	return host.Script(c.desiredStateOf(cfg, pool).Settings)
}

func (c *Cluster) desiredStateOf(cfg *config.Config, pool config.Pool) desiredState {
	forNetwork := c.network.Info().Host
	ports := []host.Port{
		{Name: "kubelet", Protocol: "TCP", Port: kubeletPort}, {Name: "vxlan", Protocol: "UDP", Port: strconv.Itoa(forNetwork.Port)},
	}
	settings := host.Settings{
		Release: pool.Windows, Build: pool.Windows.BuildNumber(),
		Taints: []string{}, HostLabel: config.HostLabel,
		APIEndpoint: c.endpoint, CACert: c.caCert, CACertHash: c.caCertHash, PublicClusterInfo: c.publicClusterInfo,
		KubeadmAPI: "kubeadm.k8s.io/v1beta4", PauseImage: cfg.Images.Pause,
		Downloads: cfg.Override(c.programs(c.snapshot.NodeVersion())),
		Ports:     append(ports, host.PoolPorts(pool)...), KubeletFlags: c.kubeletFlags(pool), Leftovers: forNetwork.Leftovers,
		PreJoinCommands: pool.PreJoinCommands, DefenderExclusions: pool.DefenderExclusions,
		HNSNetworks: forNetwork.HNSNetworks, FromFolder: cfg.Mirror.Folder != "", Egress: c.egress(cfg, pool),
		Checks: c.hostChecks(cfg, pool), ExternalCloud: cfg.Kubeadm.CloudProvider == config.ExternalCloud,
	}
	settings.APIHost, settings.APIPort, _ = net.SplitHostPort(c.endpoint)
	if c.snapshot.NodeVersion().Minor() < 31 {
		settings.KubeadmAPI = "kubeadm.k8s.io/v1beta3"
	}
	for _, taint := range pool.NodeTaints() {
		settings.Taints = append(settings.Taints, taint.ToString())
	}
	egress := settings.Egress
	all := digest(append([]string{settings.PauseImage, egress.Registry, egress.Proxy, egress.NoProxy}, settings.KubeletFlags...))
	desired := desiredState{
		Settings: settings, state: digest(settings.State()),
		services:  serviceDigests{mirrorProxyDigest(cfg.Mirror.Registry, cfg.Proxy), limitsDigest(pool), all},
		artifacts: c.hostArtifacts(artifact.SiteOf(cfg, c.snapshot), pool),
	}
	labels := pool.NodeLabels()
	for key, value := range desired.labels() {
		if value != "" {
			labels[key] = value
		}
	}
	desired.Labels = config.LabelPairs(labels)
	return desired
}
