package kubeadm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/windows"
)

// Artifacts lists the files and images that the hosts download, and those that the pod network may install on Linux.
func (Provider) Artifacts(r platform.Request, site artifact.Site) (artifact.Set, error) {
	if site.Kubernetes == nil {
		return artifact.Set{}, platform.ErrNeedsVersion
	}
	s := newSoftware(r.Networks.At(site), r.Addons)
	var all artifact.Set
	for _, pool := range site.Config.Pools {
		all = artifact.Join(all, s.hostArtifacts(site, pool))
	}
	if site.Snapshot.Version == nil && site.Network == "" {
		all.Notes = append(all.Notes, "This is for a kubeadm cluster with "+s.network.Info().Name+". "+
			"For Calico, add --calico VERSION. For another platform, set platform in the file.")
	}
	return artifact.Join(all, s.network.Artifacts(site)), nil
}

// software is the pod network and the add-ons, which run on the hosts in addition to Kubernetes.
type software struct {
	network network.Selection
	addons  addon.List
}

func newSoftware(selected network.Selection, addons addon.List) software {
	return software{selected, addons.For(addon.Environment{Network: selected.Info().Name})}
}

// programs lists the downloads that dormer installs on a host.
func (s software) programs(kubernetes *version.Version) []windows.Download {
	return slices.Concat(windows.NodeDownloads(kubernetes), s.network.Info().Host.Downloads)
}

// programFiles returns the programs as artifacts. If mirror.folder is set, dormer copies them to the host.
func (s software) programFiles(site artifact.Site) artifact.Set {
	set := artifact.Files(site.Config, s.programs(site.Kubernetes)...)
	for i := range set.Files {
		set.Files[i].MirrorFolder = site.Config.Mirror.Folder
	}
	return set
}

// hostArtifacts lists everything that a new host of the pool downloads.
func (s software) hostArtifacts(site artifact.Site, pool config.Pool) artifact.Set {
	cfg := site.Config
	pause := artifact.Image{For: "every pod's sandbox", Field: "images.pause", Release: pool.Windows, Anonymous: true}
	return artifact.Join(
		s.programFiles(site), artifact.ConfiguredImage(cfg, cfg.Images.Pause, pause),
		s.addons.Artifacts(site), s.network.Artifacts(site).OnWindows(), artifact.PrePull(cfg, pool),
	)
}
