package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Portability says on which nodes a workload's images run, by the same evidence as the rules. The scheduler does not know that.
type Portability struct {
	in       *Input
	subjects map[cluster.Ref]*Subject
	systems  map[cluster.Ref][]corev1.OSName
}

// NewPortability judges the workloads of a snapshot.
func NewPortability(s *snapshot.Snapshot) *Portability {
	p := &Portability{in: NewInput(s, Options{}), subjects: map[cluster.Ref]*Subject{}, systems: map[cluster.Ref][]corev1.OSName{}}
	for _, w := range p.in.Subjects {
		p.subjects[w.Ref] = w
		onLinux := slices.ContainsFunc(w.Pods, func(pod *snapshot.Pod) bool { return pod.Ready && p.in.isLinux(pod.Node) })
		if !usesWindows(w) || onLinux || w.Intent == placement.ForBoth {
			p.systems[w.Ref] = []corev1.OSName{corev1.Linux}
		}
		if usesWindows(w) {
			p.systems[w.Ref] = append(p.systems[w.Ref], corev1.Windows)
		}
	}
	return p
}

// RunsOn reports whether the workload is for that operating system.
func (p *Portability) RunsOn(workload cluster.Ref, os corev1.OSName) bool {
	return slices.Contains(p.systems[workload], os)
}

// OSOf names the workload's operating systems.
func (p *Portability) OSOf(workload cluster.Ref) string {
	var names []string
	for _, os := range p.systems[workload] {
		names = append(names, words.Capital(string(os)))
	}
	return strings.Join(names, " or ")
}

// Mismatch says why the workload's images do not run on a node's Windows build, or is empty.
// unknown lists the images of which nothing shows it either way.
func (p *Portability) Mismatch(workload cluster.Ref, node *corev1.Node) (why string, unknown []string) {
	w := p.subjects[workload]
	if w == nil {
		return "", nil
	}
	obstacles, unknown := p.in.imageObstacles(w, node)
	if len(obstacles) == 0 && len(unknown) > 0 && w.ReadyOnWindows {
		return "its pods run only on a Windows whose images the other nodes do not run, and nothing shows that " + words.List(unknown) + " is built for both", nil
	}
	return prospect{obstacles: obstacles}.why(), unknown
}
