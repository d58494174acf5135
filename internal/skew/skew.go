// Package skew compares the versions of a node's programs with those that dormer would install.
package skew

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// InstalledAnnotation on a Node lists the pinned downloads that dormer put on its host, since a kubelet reports few of them.
const InstalledAnnotation = "dormer.dev/installed"

const installedFormat = "v1"

// Difference is a program on a node whose version differs from the one that dormer would install.
type Difference struct {
	Program string `json:"program"`
	Current string `json:"has"`
	Desired string `json:"wants"`
}

func (l Difference) String() string {
	return fmt.Sprintf("%s %s to %s", l.Program, l.Current, l.Desired)
}

// versionAndDigest identifies a download. The digest is needed because the configuration can name another file for the same version.
func versionAndDigest(download windows.Download) string {
	return fmt.Sprintf("%s@%.12s", download.Version, download.SHA256)
}

// Installed returns the value of InstalledAnnotation for a host with these downloads. It omits those that follow the cluster's version.
func Installed(downloads []windows.Download) string {
	items := []string{installedFormat}
	for _, download := range downloads {
		if slices.ContainsFunc(pinned(), func(d windows.Download) bool { return d.Name == download.Name }) {
			items = append(items, download.Name+"="+versionAndDigest(download))
		}
	}
	return strings.Join(items, " ")
}

// pinned lists the downloads whose version is dormer's choice, containerd first.
func pinned() []windows.Download {
	all := windows.NodeDownloads(version.MajorMinor(1, 0))
	return append(slices.DeleteFunc(all, func(d windows.Download) bool { return d.Name != "containerd" }), windows.FlannelDownloads()...)
}

func installedOn(node *corev1.Node) map[string]string {
	items := strings.Fields(node.Annotations[InstalledAnnotation])
	installed := map[string]string{}
	if len(items) > 0 && items[0] == installedFormat {
		for _, item := range items[1:] {
			name, value, _ := strings.Cut(item, "=")
			installed[name] = value
		}
	}
	return installed
}

// Behind lists a node's programs that are older than those that dormer would install.
// It compares only the kubelet, unless dormer installed the host.
func Behind(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) []Difference {
	behind, _ := compare(s, c, node)
	return behind
}

// Ahead lists a node's programs that are newer than those that dormer would install.
func Ahead(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) []Difference {
	_, ahead := compare(s, c, node)
	return ahead
}

func compare(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) (behind, ahead []Difference) {
	if current, desired := snapshot.KubeletVersion(node), s.NodeVersion(); current != nil && desired != nil {
		// AWS patches its images and its control planes at different times.
		if s.IsEKS() {
			current = version.MajorMinor(current.Major(), current.Minor())
			desired = version.MajorMinor(desired.Major(), desired.Minor())
		}
		if kubelet := (Difference{"kubelet", "v" + current.String(), "v" + desired.String()}); current.LessThan(desired) {
			behind = append(behind, kubelet)
		} else if desired.LessThan(current) {
			ahead = append(ahead, kubelet)
		}
	}
	installed := installedOn(node)
	defaults := pinned()
	for i, download := range c.Override(defaults) {
		had, recorded := installed[download.Name]
		has, _, _ := strings.Cut(had, "@")
		if !recorded && download.Name == "containerd" && node.Labels[config.HostLabel] != "" && download.SHA256 == defaults[i].SHA256 {
			has, _ = strings.CutPrefix(node.Status.NodeInfo.ContainerRuntimeVersion, "containerd://")
		}
		current, err := version.ParseGeneric(has)
		switch desired := version.MustParseGeneric(download.Version); {
		case err != nil:
		case desired.LessThan(current):
			ahead = append(ahead, Difference{download.Name, has, download.Version})
		case current.LessThan(desired):
			behind = append(behind, Difference{download.Name, has, download.Version})
		case recorded && had != versionAndDigest(download):
			behind = append(behind, Difference{download.Name, had, versionAndDigest(download)})
		}
	}
	return behind, ahead
}

// MixedControlPlane says which versions the API servers have while they differ, and is otherwise empty.
func MixedControlPlane(s *snapshot.Snapshot) string {
	if oldest, newest := s.APIServerVersions(); oldest != nil && oldest.LessThan(newest) {
		return fmt.Sprintf("The control plane is partly upgraded from v%s to v%s", oldest, newest)
	}
	return ""
}

// NoteKubelets names the nodes of a pool whose kubelet is behind the control plane. remedy is a sentence.
func NoteKubelets(s *snapshot.Snapshot, c *config.Config, p *plan.Plan, nodes []*corev1.Node, remedy string) {
	var order []Difference
	names := map[Difference][]string{}
	for _, node := range nodes {
		if behind := Behind(s, c, node); len(behind) > 0 && behind[0].Program == "kubelet" {
			names[behind[0]] = append(names[behind[0]], node.Name)
			order = lists.AppendNew(order, behind[0])
		}
	}
	for _, difference := range order {
		p.Notef("The kubelet of %s is %s, behind the control plane's %s. %s",
			words.List(names[difference]), difference.Current, difference.Desired, remedy)
	}
}
