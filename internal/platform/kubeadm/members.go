package kubeadm

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
)

const (
	kubeletPort = "10250"

	joinKind     plan.StepKind = "join"
	settingsKind plan.StepKind = "settings"
)

// member is a host of the file.
type member struct {
	host.Machine
	pool  config.Pool
	setup setup
	// node is nil until the host has joined.
	node *corev1.Node
}

func (m member) prepareStep() string { return "prepare/" + m.Host.ID() }
func (m member) joinStep() string    { return joinKind.ID(m.Host.ID()) }
func (m member) target() plan.Target { return plan.Target{Host: m.Host.ID()} }

// isInPool reports whether the host is a node of the pool that the file puts it in.
func (m member) isInPool() bool {
	return m.node != nil && m.node.Labels[config.PoolLabel] == m.pool.Name
}

// members pairs the file's hosts with their nodes. The label decides; a node
// that joined by script, or under another address, is known by name or address.
func (k *Cluster) members(b steps.Input) []member {
	var members []member
	unclaimed := ownership.PoolNodes(b.Snapshot)
	claim := func(matches func(*corev1.Node) bool) *corev1.Node {
		i := slices.IndexFunc(unclaimed, matches)
		if i < 0 {
			return nil
		}
		node := unclaimed[i]
		unclaimed = slices.Delete(unclaimed, i, i+1)
		return node
	}
	for _, pool := range b.Config.Pools {
		setup := k.setup(b.Config, pool)
		script := host.Script(setup.Settings)
		for _, listed := range pool.Hosts {
			node := claim(func(node *corev1.Node) bool { return node.Labels[config.HostLabel] == listed.ID() })
			members = append(members, member{host.Machine{Host: listed, Script: script, Files: b.Config.Mirror.Files()}, pool, setup, node})
		}
	}
	for i, m := range members {
		address, _ := m.Host.Endpoint()
		if m.node == nil {
			members[i].node = claim(func(node *corev1.Node) bool {
				ip := snapshot.InternalIP(node)
				return node.Name == m.Host.NodeName || ip != "" && (ip == m.Host.NodeIP || ip == address)
			})
		}
		record, _ := resetOf(b, m.Host.ID(), members[i].node)
		members[i].Expected = host.Expected{HostID: m.Host.ID(), NodeName: m.Host.NodeName, SystemUUID: record.SystemUUID}
		if node := members[i].node; node != nil {
			members[i].Expected.NodeName = node.Name
		}
	}
	return members
}

var uuid = regexp.MustCompile(`^[0-9A-F][0-9A-F-]*$`)

// systemUUID is empty unless the kubelet has reported one.
func systemUUID(node *corev1.Node) string {
	return uuid.FindString(strings.ToUpper(node.Status.NodeInfo.SystemUUID))
}

func isListed(members []member, id string) bool {
	return slices.ContainsFunc(members, func(m member) bool { return m.Host.ID() == id })
}

// abandoned lists the IDs of hosts that left the file before their joining was finished.
func abandoned(b steps.Input, members []member) []string {
	return slices.DeleteFunc(b.Ledger.UnfinishedSubjects(joinKind), func(id string) bool { return isListed(members, id) })
}

func memberOf(members []member, node *corev1.Node) (member, bool) {
	if i := slices.IndexFunc(members, func(m member) bool { return m.node == node }); i >= 0 {
		return members[i], true
	}
	return member{}, false
}

func (k *Cluster) downloads(c *config.Config) []windows.Download {
	return c.Override(k.programs(k.snapshot.NodeVersion()))
}

// Script is the script that checks, prepares, joins and resets a pool's hosts.
func (k *Cluster) Script(c *config.Config, pool config.Pool) []byte {
	return host.Script(k.setup(c, pool).Settings)
}

func (k *Cluster) setup(c *config.Config, pool config.Pool) setup {
	forNetwork := k.network.Info().Host
	ports := []host.Port{{Name: "kubelet", Protocol: "TCP", Port: kubeletPort}, {Name: "vxlan", Protocol: "UDP", Port: strconv.Itoa(forNetwork.Port)}}
	settings := host.Settings{
		Release: pool.Windows, Build: pool.Windows.BuildNumber(),
		Taints: []string{}, HostLabel: config.HostLabel,
		APIEndpoint: k.endpoint, CACert: k.caCert, CACertHash: k.caCertHash, PublicClusterInfo: k.publicClusterInfo,
		KubeadmAPI: "kubeadm.k8s.io/v1beta4", PauseImage: c.Images.Pause, Downloads: k.downloads(c),
		Ports: append(ports, host.PoolPorts(pool)...), KubeletFlags: k.kubeletFlags(pool), Leftovers: forNetwork.Leftovers,
		PreJoinCommands: pool.PreJoinCommands, DefenderExclusions: pool.DefenderExclusions,
		HNSNetworks: forNetwork.HNSNetworks, FromFolder: c.Mirror.Folder != "", Egress: k.egress(c, pool),
	}
	settings.Checks, settings.ExternalCloud = k.checks(c, pool), c.Kubeadm.CloudProvider == config.ExternalCloud
	settings.APIHost, settings.APIPort, _ = net.SplitHostPort(k.endpoint)
	if k.snapshot.NodeVersion().Minor() < 31 {
		settings.KubeadmAPI = "kubeadm.k8s.io/v1beta3"
	}
	for _, taint := range pool.NodeTaints() {
		settings.Taints = append(settings.Taints, taint.ToString())
	}
	setup := newSetup(c, pool, settings)
	setup.artifacts = k.hostArtifacts(artifact.SiteOf(c, k.snapshot), pool)
	labels := pool.NodeLabels()
	for key, value := range setup.labels() {
		if value != "" {
			labels[key] = value
		}
	}
	setup.Labels = config.LabelPairs(labels)
	return setup
}
