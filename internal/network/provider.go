// Package network defines what dormer needs from a pod network, and selects the one that a cluster runs.
// Each package below it implements Provider for one network.
package network

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/windows"
)

// Provider is a pod network that dormer can set up on Windows. Only Read does I/O. Embed Defaults for the methods that you do not need.
type Provider interface {
	// Info returns what is true of the network in every cluster.
	Info() Info
	// Rules lists what `dormer check` can find wrong with the network.
	Rules() []check.Rule
	// Artifacts lists the images of the network's pods. It is also called without Read.
	Artifacts(site artifact.Site) artifact.Set
	// Detect reports whether the cluster has this network. It is also called without Read.
	Detect(s *snapshot.Snapshot) bool
	// Read returns a Provider that has what the methods below need beyond the snapshot. It is called whichever network the cluster runs.
	Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot) (Provider, error)

	// Plan adds the steps that give the pools' nodes a pod network. If it blocks the plan, it may return an empty HNS.
	// The first Provider of a List must also handle a cluster in which no network was detected.
	Plan(in steps.Input, p *plan.Plan, c Cluster) HNS
	// MaxPods returns how many pods a node of the pool has addresses for, or zero if that is not known.
	MaxPods(s *snapshot.Snapshot, pool config.Pool) int
	// CheckAdapters blocks the plan if the network would not use nodeIP on a host that is about to join.
	CheckAdapters(p *plan.Plan, address, nodeIP string, adapters []host.Adapter)
	// NoteSurge warns of what happens while the rolling update of a pool adds one extra node.
	NoteSurge(s *snapshot.Snapshot, p *plan.Plan, c Cluster, pool string)

	// Keeps reports whether one of dormer's objects must be left for Remove or Uninstall when all the others are deleted.
	Keeps(object *cluster.Object) bool
	// Remove adds the steps that revert Plan's changes to existing objects. Without restore, it must not interrupt Linux pods.
	Remove(in steps.Input, p *plan.Plan, restore bool)
	// Uninstall adds the steps that delete a Linux side that Plan installed. They come last, because other steps probe through it.
	Uninstall(in steps.Input, p *plan.Plan, restore bool)
}

// Info is what is true of a network in every cluster.
type Info struct {
	// Name must be the name that WellKnown returns, if that function knows the network.
	Name string
	// Supported names the setups that dormer supports, such as "Flannel with the vxlan backend".
	Supported string
	Host      Host
	// BlocksWireServer is set if the network can keep pods away from Azure's WireServer, which serves the secrets of a VM.
	BlocksWireServer bool
	// Installer is nil unless dormer can create a cluster with this network.
	Installer Installer
}

// Host is what a network needs on a Windows host.
type Host struct {
	// Port is the UDP port that must be open between all nodes.
	Port int
	// HNSNetworks has the names or wildcards of the HNS networks that a reset of the host deletes.
	HNSNetworks []string
	// Downloads are the programs that dormer must install on the host.
	Downloads []windows.Download
	// Leftovers is what the network's pods create on the host.
	Leftovers host.Leftovers
}

// HNS is the network in Windows' Host Networking Service to which a node's pods are attached.
type HNS struct {
	Name string
	// SourceVIPScript takes the name as -Network, and returns the address that kube-proxy may use on that network.
	SourceVIPScript string
}

// Cluster is what a platform tells the network about the cluster.
type Cluster struct {
	// APIEndpoint is the API server's host:port as nodes reach it, never the address of its Service.
	APIEndpoint string
	ServiceCIDR string
	// PodCIDR is used only to install a network. One that is running has its own setting.
	PodCIDR string
	// OnAzure is set if nodes are Azure VMs, whose pods must not reach the WireServer.
	OnAzure bool
	Pools   []Pool
	// PendingLinuxNodes counts the Linux nodes that a new cluster is still creating.
	PendingLinuxNodes int
	// Supported names all the networks that the platform supports, for Advice. Selection.Plan sets it.
	Supported string
}

// Pool is a pool of the configuration, with what its platform knows about its nodes.
type Pool struct {
	config.Pool
	Nodes []*corev1.Node
	// MaxNodes is the largest size that the configuration allows.
	MaxNodes int
	// Grows is set if MaxNodes is more than the pool can have before the plan is applied.
	Grows bool
	// Subnet has the CIDRs from which new nodes get their addresses. It is empty if they are not known.
	Subnet []netip.Prefix
}

// Installer sets up a network in a cluster that dormer creates, so that Provider.Plan only has to add to it.
type Installer interface {
	// Validate blocks the plan if the network could not serve the pools beside that many Linux nodes.
	Validate(p *plan.Plan, podCIDR string, linuxNodes int, pools []Pool)
	// Chart returns the Helm chart that installs the network.
	Chart(c NewCluster) Chart
	// Await waits until the chart has installed everything that Provider.Plan needs.
	Await(ctx context.Context, client *cluster.Client, waiter wait.Waiter) error
}

// NewCluster is what an Installer is told about a cluster that has no network yet.
type NewCluster struct {
	PodCIDR string
	// APIEndpoint is the API server's host:port.
	APIEndpoint string
	// MTU is zero if the network should detect it.
	MTU int
	// Resolver is the nodes' own name server, which resolves APIEndpoint before cluster DNS runs.
	Resolver string
}

// Chart is a Helm chart, with the namespace and the values of its release.
type Chart struct{ Repository, Name, Version, Namespace, Values string }

// Defaults implements the methods of Provider that a simple network does not need.
type Defaults struct{}

// Rules returns no rules.
func (Defaults) Rules() []check.Rule { return nil }

// Artifacts returns no images.
func (Defaults) Artifacts(artifact.Site) artifact.Set { return artifact.Set{} }

// MaxPods sets no limit.
func (Defaults) MaxPods(*snapshot.Snapshot, config.Pool) int { return 0 }

// CheckAdapters accepts any adapters.
func (Defaults) CheckAdapters(*plan.Plan, string, string, []host.Adapter) {}

// NoteSurge adds no note.
func (Defaults) NoteSurge(*snapshot.Snapshot, *plan.Plan, Cluster, string) {}

// Keeps keeps no object.
func (Defaults) Keeps(*cluster.Object) bool { return false }

// Remove adds no steps.
func (Defaults) Remove(steps.Input, *plan.Plan, bool) {}

// Uninstall adds no steps.
func (Defaults) Uninstall(steps.Input, *plan.Plan, bool) {}
