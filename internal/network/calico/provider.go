// Package calico sets up Calico on Windows nodes through the Tigera operator.
package calico

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// Provider is Calico as a network.Provider. Its fields are what Read found, and are empty in a cluster without Calico.
type Provider struct {
	network.Defaults
	state
	// linuxAgent is calico-node. It and the operator are nil if the cluster does not have them.
	linuxAgent *appsv1.DaemonSet
	operator   *appsv1.Deployment

	felix    snapshot.Typed[felixConfig]
	proxy    snapshot.Typed[configMap]
	peers    []snapshot.Typed[struct{}]
	policies []snapshot.Typed[policy]

	apiService, dnsService snapshot.Typed[corev1.Service]
	blocks                 []snapshot.Typed[block]
	// blocksDenied is set if the user may not list the blocks. That is not an error, since only a plan that adds to Calico needs them.
	blocksDenied bool
}

// Info describes Calico. A host needs no downloads, because Calico's own pods install its programs.
func (*Provider) Info() network.Info {
	// The start script of calico-node creates these, and so does the kubelet for that pod's volumes.
	leftovers := host.Leftovers{
		Folders:       []string{`C:\var\run\calico`, `C:\var\lib\calico`, `C:\var\log\calico`},
		FirewallRules: []string{"OverlayTraffic4789UDP"},
		RegistryKeys:  []string{`HKLM:\Software\Tigera\Calico`},
	}
	return network.Info{
		Name: network.Calico, Supported: "Calico under the Tigera operator", BlocksWireServer: true, Installer: installer{},
		Host: network.Host{Port: vxlanPort, HNSNetworks: []string{hnsNetwork, "External"}, Leftovers: leftovers},
	}
}

// Rules lists what can be wrong with Calico.
func (*Provider) Rules() []check.Rule { return rules }

// Detect reports whether Read found an Installation, even one that has no pods yet. network.WellKnown recognises Calico's pods.
func (cal *Provider) Detect(*snapshot.Snapshot) bool { return cal.hasInstallation() }

// Artifacts lists the images that the operator runs on Windows. They have the registry and the tag of the Linux image.
func (*Provider) Artifacts(site artifact.Site) artifact.Set {
	linux := linuxImage(site)
	tag := ":" + windows.Tag(linux)
	prefix, isTagged := strings.CutSuffix(linux, "node"+tag)
	if !isTagged {
		return artifact.ChosenByCluster(network.Calico)
	}
	use := artifact.Image{For: "Calico on Windows", FallsBack: true}
	return artifact.Join(
		artifact.UpstreamImage(site.Config, prefix+"node-windows"+tag, use),
		artifact.UpstreamImage(site.Config, prefix+"cni-windows"+tag, use),
	)
}

func linuxImage(site artifact.Site) string {
	if site.NetworkVersion != "" {
		return "quay.io/calico/node:v" + strings.TrimPrefix(site.NetworkVersion, "v")
	}
	image := ""
	for _, set := range site.Snapshot.DaemonSets {
		for _, container := range set.Spec.Template.Spec.Containers {
			if set.Name == linuxAgentRef.Name && container.Name == set.Name {
				image = container.Image
			}
		}
	}
	return image
}
