// Package flannel sets up Flannel on Windows nodes. It also changes Flannel on Linux to a VNI and port that Windows supports,
// and installs it in a cluster that has no pod network.
package flannel

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// Provider is Flannel as a network.Provider.
type Provider struct{ network.Defaults }

// Info describes Flannel.
func (Provider) Info() network.Info {
	return network.Info{
		Name: "Flannel", Supported: "Flannel with the vxlan backend",
		Host: network.Host{Port: vxlanPort, HNSNetworks: []string{"flannel.*"}, Downloads: windows.FlannelDownloads()},
	}
}

// Rules lists what can be wrong with Flannel.
func (Provider) Rules() []check.Rule { return rules }

// Artifacts lists the image of the Windows DaemonSet, and the Linux images if dormer may install Flannel.
func (Provider) Artifacts(site artifact.Site) artifact.Set {
	if !site.Config.Network.InstallFlannel {
		return hostprocess.BaseImage(site.Config)
	}
	return artifact.Join(hostprocess.BaseImage(site.Config), linuxImages(site.Config))
}

// Detect reports whether a DaemonSet runs flanneld on Linux.
func (Provider) Detect(s *snapshot.Snapshot) bool { return findInstallation(s) != nil }

// Read adds the ConfigMap with net-conf.json to the snapshot.
func (f Provider) Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot) (network.Provider, error) {
	linux := findInstallation(s)
	if linux == nil || linux.configMapRef.Name == "" {
		return f, nil
	}
	return f, s.ReadConfigMaps(ctx, client, linux.configMapRef)
}

// MaxPods counts the addresses in a node's pod CIDR.
func (Provider) MaxPods(s *snapshot.Snapshot, pool config.Pool) int {
	// Pods cannot use the first and the last address, the gateway's address, or kube-proxy's source VIP.
	const reserved = 4
	var inPool, all []int
	for _, node := range s.Nodes {
		cidr, err := netip.ParsePrefix(node.Spec.PodCIDR)
		if err != nil || !cidr.Addr().Is4() {
			continue
		}
		addresses := max(1<<min(32-cidr.Bits(), 30)-reserved, 0)
		all = append(all, addresses)
		if node.Labels[config.PoolLabel] == pool.Name {
			inPool = append(inPool, addresses)
		}
	}
	if len(inPool) > 0 {
		return slices.Min(inPool)
	}
	// The controller manager gives all nodes CIDRs of one size.
	return slices.Max(append(all, 0))
}

func (f Provider) refuseMaxPods(s *snapshot.Snapshot, p *plan.Plan, pools []config.Pool) {
	for _, pool := range pools {
		if addresses := f.MaxPods(s, pool); addresses > 0 && pool.MaxPods > addresses {
			p.Block(fmt.Sprintf("Pool %s has maxPods %d, but a node's pod CIDR has addresses for %d pods. Any more pods would never start.",
				pool.Name, pool.MaxPods, addresses),
				"Lower maxPods or leave it out. The controller manager's --node-cidr-mask-size sets the size for new nodes.")
		}
	}
}
