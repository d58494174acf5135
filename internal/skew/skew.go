// Package skew compares the versions of a node's programs with those that dormer would install.
package skew

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// InstalledAnnotation on a Node lists the pinned downloads that dormer put on its host, since a kubelet reports few of them.
const InstalledAnnotation = "dormer.dev/installed"

const installedFormat = "v1"

// Difference is a program of a node that is behind.
type Difference struct {
	Program string `json:"program"`
	Current string `json:"has"`
	Desired string `json:"wants"`
}

func (l Difference) String() string {
	return fmt.Sprintf("%s %s to %s", l.Program, l.Current, l.Desired)
}

// edition tells two files apart, also where the configuration names another under the pinned version.
func edition(download windows.Download) string {
	return fmt.Sprintf("%s@%.12s", download.Version, download.SHA256)
}

// Installed is the value of installedAnnotation for a host with these downloads. Those that follow the cluster's version are left out.
func Installed(downloads []windows.Download) string {
	items := []string{installedFormat}
	for _, download := range downloads {
		if slices.ContainsFunc(pinned(), func(d windows.Download) bool { return d.Name == download.Name }) {
			items = append(items, download.Name+"="+edition(download))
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
	items, editions := strings.Fields(node.Annotations[InstalledAnnotation]), map[string]string{}
	if len(items) > 0 && items[0] == installedFormat {
		for _, item := range items[1:] {
			name, value, _ := strings.Cut(item, "=")
			editions[name] = value
		}
	}
	return editions
}

// Behind lists what a node has that is older than it could be. Only a host that dormer installed lags in more than its kubelet.
func Behind(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) []Difference {
	lags, _ := compare(s, c, node)
	return lags
}

// Ahead lists what a node has that is newer than what dormer would install.
func Ahead(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) []Difference {
	_, leads := compare(s, c, node)
	return leads
}

func compare(s *snapshot.Snapshot, c *config.Config, node *corev1.Node) (lags, leads []Difference) {
	if own, wanted := snapshot.KubeletVersion(node), s.NodeVersion(); own != nil && wanted != nil {
		// AWS patches its images and its control planes at different times.
		if s.IsEKS() {
			own, wanted = version.MajorMinor(own.Major(), own.Minor()), version.MajorMinor(wanted.Major(), wanted.Minor())
		}
		if kubelet := (Difference{"kubelet", "v" + own.String(), "v" + wanted.String()}); own.LessThan(wanted) {
			lags = append(lags, kubelet)
		} else if wanted.LessThan(own) {
			leads = append(leads, kubelet)
		}
	}
	editions, defaults := installedOn(node), pinned()
	for i, download := range c.Override(defaults) {
		had, recorded := editions[download.Name]
		has, _, _ := strings.Cut(had, "@")
		if !recorded && download.Name == "containerd" && node.Labels[config.HostLabel] != "" && download.SHA256 == defaults[i].SHA256 {
			has, _ = strings.CutPrefix(node.Status.NodeInfo.ContainerRuntimeVersion, "containerd://")
		}
		own, err := version.ParseGeneric(has)
		switch wanted := version.MustParseGeneric(download.Version); {
		case err != nil:
		case wanted.LessThan(own):
			leads = append(leads, Difference{download.Name, has, download.Version})
		case own.LessThan(wanted):
			lags = append(lags, Difference{download.Name, has, download.Version})
		case recorded && had != edition(download):
			lags = append(lags, Difference{download.Name, had, edition(download)})
		}
	}
	return lags, leads
}

// MixedControlPlane says which versions the API servers have while they differ, and is otherwise empty.
func MixedControlPlane(s *snapshot.Snapshot) string {
	if oldest, newest := s.APIServerVersions(); oldest != nil && oldest.LessThan(newest) {
		return fmt.Sprintf("The control plane is part-way from v%s to v%s", oldest, newest)
	}
	return ""
}

// NoteKubelets names the nodes of a pool whose kubelet is behind the control plane. remedy is a sentence.
func NoteKubelets(s *snapshot.Snapshot, c *config.Config, p *plan.Plan, nodes []*corev1.Node, remedy string) {
	var order []Difference
	names := map[Difference][]string{}
	for _, node := range nodes {
		if lags := Behind(s, c, node); len(lags) > 0 && lags[0].Program == "kubelet" {
			names[lags[0]] = append(names[lags[0]], node.Name)
			if len(names[lags[0]]) == 1 {
				order = append(order, lags[0])
			}
		}
	}
	for _, lag := range order {
		p.Note(fmt.Sprintf("The kubelet of %s is %s, behind the control plane's %s. %s", words.List(names[lag]), lag.Current, lag.Desired, remedy))
	}
}
