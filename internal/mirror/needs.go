// Package mirror knows every file and image that a configuration needs. It confirms
// that they exist, saves them into a folder, and pushes the images to a registry.
package mirror

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// Site is what the needs depend on beside the configuration.
type Site struct {
	Platform string
	// Kubernetes is the nodes' version. Without it no file is listed.
	Kubernetes *version.Version
	// Calico is the image of calico-node on Linux, or empty for Flannel.
	Calico string
	// NodeManager is the image of Azure's cloud-node-manager, if that is known.
	NodeManager string
	NoVerify    bool
}

// SiteOf reads a cluster.
func SiteOf(platform string, s *snapshot.Snapshot) Site {
	site := Site{Platform: platform, Kubernetes: s.NodeVersion()}
	for _, set := range s.DaemonSets {
		pod := set.Spec.Template.Spec
		for _, container := range pod.Containers {
			if container.Name == "calico-node" && set.Name == container.Name {
				site.Calico = container.Image
			} else if snapshot.ContainerRuns(container, "cloud-node-manager") && (site.NodeManager == "" || pod.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows)) {
				site.NodeManager = container.Image
			}
		}
	}
	return site
}

// File is a download, with the URL at which nodes ask for it.
type File struct {
	windows.Download
	// Source is where the mirror gets it.
	Source string
	// steps are patterns for the IDs of the steps that need it.
	steps []string
}

// Image is one use of an image.
type Image struct {
	// Source is where the mirror gets it, and Name what nodes ask for.
	Source, Name string
	For          string
	// Field is the setting that names another, if any does.
	Field string

	linux bool
	// releases must each run it. Where it is for Windows and there are none, any build will do.
	releases []windows.Release
	// anonymous is set where the node has no login, whatever the user has.
	anonymous bool
	// fallsBack is set where containerd goes on to the source if the mirror lacks it.
	fallsBack bool
	steps     []string
}

// Needs is what nodes fetch.
type Needs struct {
	Files  []File
	Images []Image
}

// List is all that the configuration needs at a site.
func List(c *config.Config, site Site) Needs {
	l := lister{config: c, Site: site}
	for _, pool := range c.Pools {
		l.pool(pool)
	}
	if site.Platform == "kubeadm" && site.Calico == "" && c.Network.InstallFlannel {
		l.own(c.Images.Flannel, Image{For: "Flannel on Linux", Field: "images.flannel", linux: true, steps: []string{"flannel/install"}})
		l.own(c.Images.FlannelCNI, Image{For: "Flannel on Linux", Field: "images.flannelCNI", linux: true, steps: []string{"flannel/install"}})
	}
	if !site.NoVerify {
		l.own(c.Images.LinuxProbe, Image{For: "the probes", Field: "images.linuxProbe", linux: true, steps: append([]string{"flannel/vni", "calico/*"}, proofs...)})
	}
	return l.Needs
}

var proofs = []string{"verify", "verify/*"}

type lister struct {
	Needs
	Site
	config *config.Config
}

// own adds an image that dormer names itself, under the name in the configuration.
func (l *lister) own(name string, image Image) {
	image.Source, image.Name = l.config.SourceOf(name), name
	l.Images = append(l.Images, image)
}

// other adds an image that pods ask for by its source.
func (l *lister) other(source string, image Image) {
	image.Source, image.Name = source, l.config.Mirror.Image(source)
	l.Images = append(l.Images, image)
}

func (l *lister) files(downloads []windows.Download, steps []string) {
	direct := *l.config
	direct.Mirror = config.Mirror{}
	sources := direct.Override(downloads)
	for i, download := range l.config.Override(downloads) {
		l.Files = append(l.Files, File{download, sources[i].URL, steps})
	}
}

func (l *lister) pool(pool config.Pool) {
	c, release := l.config, []windows.Release{pool.Windows}
	onHosts := func(prefixes ...string) (steps []string) {
		for _, host := range pool.Hosts {
			for _, prefix := range prefixes {
				steps = append(steps, prefix+host.ID())
			}
		}
		return steps
	}
	newNodes := append(onHosts("prepare/", "settings/"), "group/"+pool.Name, "scale/"+pool.Name, "pool/"+pool.Name, "pool/"+pool.Name+"/size")
	switch downloads := l.downloads(pool); l.Platform {
	case "kubeadm":
		l.files(downloads, onHosts("prepare/", "stage/"))
		l.own(c.Images.Pause, Image{For: "every pod's sandbox", Field: "images.pause", releases: release, anonymous: true, steps: newNodes})
	case "azure":
		l.files(slices.DeleteFunc(downloads, func(d windows.Download) bool { return d.Name != "kube-proxy" }), newNodes)
		if l.NodeManager != "" {
			l.other(l.NodeManager, Image{For: "cloud-node-manager", fallsBack: true, steps: newNodes})
		}
	}
	if l.Platform != "eks" {
		l.own(c.Images.HostProcess, Image{For: "the Windows DaemonSets", Field: "images.hostProcess", steps: append([]string{"flannel/windows", "kube-proxy/windows"}, newNodes...)})
		for _, image := range calicoOnWindows(l.Calico) {
			l.other(image, Image{For: "Calico on Windows", fallsBack: true, steps: append([]string{"calico/windows"}, newNodes...)})
		}
	}
	for _, image := range pool.PrePull {
		l.other(image, Image{For: "prePull of pool " + pool.Name, Field: "prePull", releases: release, anonymous: l.Platform != "eks" || !strings.Contains(c.Mirror.Image(image), ".dkr.ecr."), steps: newNodes})
	}
	probe, name := c.Verify.ProbeFor(pool.Windows, l.Platform == "eks", c.Images.WindowsProbe)
	switch use := (Image{For: "the probes", Field: "verify.serverCoreImages", releases: release, steps: proofs}); {
	case l.NoVerify:
	case probe == config.AgnhostProbe:
		use.Field = "images.windowsProbe"
		l.own(name, use)
	case name != config.ServerCore(pool.Windows):
		l.own(name, use)
	case l.Platform != "eks":
		use.fallsBack = true
		l.other(name, use)
	}
}

func (l *lister) downloads(pool config.Pool) []windows.Download {
	own, _ := version.ParseSemantic(pool.Azure.Version)
	switch kubernetes := cmp.Or(own, l.Kubernetes); {
	case kubernetes == nil:
		return nil
	case l.Calico != "":
		return windows.NodeDownloads(kubernetes)
	default:
		return slices.Concat(windows.NodeDownloads(kubernetes), windows.FlannelDownloads())
	}
}

// calicoOnWindows names the images that the operator gives Windows, which lie beside the Linux one. A digest says nothing of them.
func calicoOnWindows(linux string) []string {
	tag := ":" + windows.Tag(linux)
	if prefix, found := strings.CutSuffix(linux, "node"+tag); found {
		return []string{prefix + "node-windows" + tag, prefix + "cni-windows" + tag}
	}
	return nil
}

// Also adds images that the user names.
func (n *Needs) Also(mirror config.Mirror, sources []string) {
	for _, source := range sources {
		n.Images = append(n.Images, Image{Source: source, Name: mirror.Image(source), For: "--image"})
	}
}

// Of keeps what the steps with these IDs need.
func (n Needs) Of(ids []string) Needs {
	idle := func(patterns []string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(ids, func(id string) bool { matches, _ := path.Match(pattern, id); return matches })
		})
	}
	return Needs{
		slices.DeleteFunc(slices.Clone(n.Files), func(f File) bool { return idle(f.steps) }),
		slices.DeleteFunc(slices.Clone(n.Images), func(i Image) bool { return idle(i.steps) }),
	}
}

// Distinct has each file and image once, with all that an image is for.
func (n Needs) Distinct() (once Needs) {
	for _, file := range n.Files {
		if !slices.ContainsFunc(once.Files, func(f File) bool { return f.Path == file.Path }) {
			once.Files = append(once.Files, file)
		}
	}
	for _, image := range n.Images {
		switch at := slices.IndexFunc(once.Images, func(i Image) bool { return windows.FullImage(i.Source) == windows.FullImage(image.Source) }); {
		case at < 0:
			once.Images = append(once.Images, image)
		case !slices.Contains(strings.Split(once.Images[at].For, ", "), image.For):
			once.Images[at].For += ", " + image.For
		}
	}
	return once
}
