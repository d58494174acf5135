// Package artifact describes the files and images that nodes fetch. Steps declare them, so that a plan can confirm that they exist,
// and `dormer mirror` lists them through the same functions.
package artifact

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// File is a download, with the URL at which nodes ask for it.
type File struct {
	windows.Download
	// Source is the URL from which `dormer mirror` gets the file.
	Source string
	// MirrorFolder is set if dormer sends the file to the host from that folder, so that the host does not download it.
	MirrorFolder string
}

// Image is one use of a container image.
type Image struct {
	// Source is the name under which `dormer mirror` gets the image, and Name is the name that nodes pull.
	Source, Name string
	// For says what uses the image, such as "the probes".
	For string
	// Field is the configuration field that sets the image, if there is one.
	Field string
	// Linux is set if the image runs on Linux nodes. All others run on Windows.
	Linux bool
	// Release is the Windows release that must be able to run the image. It is zero if any build will do.
	Release windows.Release
	// Anonymous is set if the node pulls the image without credentials, even where the user has some.
	Anonymous bool
	// FallsBack is set if containerd pulls from Source when the mirror does not have the image.
	FallsBack bool
}

// Set is a list of files and images. It may have duplicates.
type Set struct {
	Files  []File
	Images []Image
	// Notes tell the user of `dormer mirror` what the list assumes or leaves out.
	Notes []string
}

// Site is what is known of the cluster whose files and images are listed.
type Site struct {
	Config *config.Config
	// Snapshot is empty, but not nil, if no cluster was read.
	Snapshot *snapshot.Snapshot
	// Kubernetes is the version of the Windows nodes, or nil if it is not known.
	Kubernetes *version.Version
	// Network and NetworkVersion are set if the user names the pod network on the command line.
	Network, NetworkVersion string
}

// SiteOf describes a cluster that was read.
func SiteOf(c *config.Config, s *snapshot.Snapshot) Site {
	return Site{Config: c, Snapshot: s, Kubernetes: s.NodeVersion()}
}

// WithoutCluster describes a cluster that was not read, or does not exist yet.
func WithoutCluster(c *config.Config) Site { return Site{Config: c, Snapshot: &snapshot.Snapshot{}} }

// Join concatenates sets.
func Join(sets ...Set) Set {
	var all Set
	for _, set := range sets {
		all.Files = append(all.Files, set.Files...)
		all.Images = append(all.Images, set.Images...)
		all.Notes = append(all.Notes, set.Notes...)
	}
	return all
}

// Files applies the configuration's overrides and mirror to downloads.
func Files(c *config.Config, downloads ...windows.Download) Set {
	withoutMirror := *c
	withoutMirror.Mirror = config.Mirror{}
	sources := withoutMirror.Override(downloads)
	var set Set
	for i, download := range c.Override(downloads) {
		set.Files = append(set.Files, File{Download: download, Source: sources[i].URL})
	}
	return set
}

// ConfiguredImage is for a name from the configuration's images, which already points to the mirror if there is one.
func ConfiguredImage(c *config.Config, name string, image Image) Set {
	image.Source, image.Name = c.SourceOf(name), name
	return Set{Images: []Image{image}}
}

// UpstreamImage is for an image that pods refer to by its original name, and that containerd looks for in the mirror.
func UpstreamImage(c *config.Config, source string, image Image) Set {
	image.Source, image.Name = source, c.Mirror.Image(source)
	return Set{Images: []Image{image}}
}

// ChosenByCluster stands in for the images of a component that cannot be listed, because only the cluster knows their names.
func ChosenByCluster(component string) Set {
	note := "The nodes also pull the Windows images of " + component + ", which the cluster chooses. --image adds any that this list lacks."
	return Set{Notes: []string{note}}
}

// PrePull lists the images that a pool's new nodes pull before they take pods. It assumes that the nodes have no credentials.
func PrePull(c *config.Config, pool config.Pool) Set {
	use := Image{For: "prePull of pool " + pool.Name, Field: "prePull", Release: pool.Windows, Anonymous: true}
	var set Set
	for _, source := range pool.PrePull {
		set = Join(set, UpstreamImage(c, source, use))
	}
	return set
}

// LinuxProbe is the image of the probe pods on Linux nodes.
func LinuxProbe(c *config.Config) Set {
	return ConfiguredImage(c, c.Images.LinuxProbe, Image{For: "the probes", Field: "images.linuxProbe", Linux: true})
}

// Probes lists the images of all probe pods. serverCoreCached is set if the machine images of the nodes include Server Core.
func Probes(c *config.Config, serverCoreCached bool) Set {
	var set Set
	for _, pool := range c.Pools {
		probe, name := c.Verify.ProbeFor(pool.Windows, serverCoreCached, c.Images.WindowsProbe)
		use := Image{For: "the probes", Field: "verify.serverCoreImages", Release: pool.Windows}
		switch {
		case probe == config.AgnhostProbe:
			use.Field = "images.windowsProbe"
			set = Join(set, ConfiguredImage(c, name, use))
		case name != config.ServerCore(pool.Windows):
			set = Join(set, ConfiguredImage(c, name, use))
		case !serverCoreCached:
			use.FallsBack = true
			set = Join(set, UpstreamImage(c, name, use))
		}
	}
	return Join(set, LinuxProbe(c))
}

// OnWindows leaves out the images for Linux nodes.
func (s Set) OnWindows() Set {
	s.Images = lists.Where(s.Images, func(image Image) bool { return !image.Linux })
	return s
}

// Distinct has each file, image and note once. An image lists all its uses in For.
func (s Set) Distinct() Set {
	var distinct Set
	for _, copies := range lists.GroupBy(s.Files, func(file File) string { return file.Path }) {
		distinct.Files = append(distinct.Files, copies[0])
	}
	for _, uses := range lists.GroupBy(s.Images, func(image Image) string { return windows.FullImage(image.Source) }) {
		image := uses[0]
		image.For = strings.Join(lists.Unique(lists.Map(uses, func(use Image) string { return use.For })), ", ")
		distinct.Images = append(distinct.Images, image)
	}
	distinct.Notes = slices.Compact(slices.Sorted(slices.Values(s.Notes)))
	return distinct
}
