package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Move is a Windows release that the workloads are to go to. It is zero unless one was asked about.
type Move struct {
	Release windows.Release
	// Pools are the configuration's, of any release.
	Pools []config.Pool
}

var moveRules = []Rule{{
	Name: "would-not-run-on-release", Severity: Error, Reads: onWorkloads, When: func(in *Input) bool { return in.Move.Release != 0 }, Find: heldBack,
	Summary: "A workload would not run on the Windows release that --windows names",
	Why: "Its RuntimeClass, selector or affinity asks for the old nodes, it does not tolerate the new pool's taints, or an image is for a build that the release does not run. " +
		"Server 2025 runs images of 2025 and 2022, and none of 2019. It is a warning where only a tag speaks for it, and for a DaemonSet, which may have a twin for each build.",
	Next: "dormer check --windows 2025 --images",
}}

// obstacle is one thing that keeps a workload from running on a node.
type obstacle struct {
	why, fix string
	// hinted is set where only an image's tag says so.
	hinted bool
}

// prospect is how a workload would fare on a node.
type prospect struct {
	obstacles []obstacle
	// untold lists the images of which nothing says whether they run there.
	untold []string
}

func (p prospect) why() string {
	var reasons []string
	for _, o := range p.obstacles {
		reasons = append(reasons, o.why)
	}
	return strings.Join(reasons, "; ")
}

// bestProspect is that on the node with the fewest obstacles. There must be a node.
func (in *Input) bestProspect(w *Subject, nodes []*corev1.Node) prospect {
	var prospects []prospect
	for _, node := range nodes {
		images, untold := in.imageObstacles(w, node)
		prospects = append(prospects, prospect{append(in.placementObstacles(w, node), images...), untold})
	}
	return slices.MinFunc(prospects, func(a, b prospect) int {
		return cmp.Or(cmp.Compare(len(a.obstacles), len(b.obstacles)), cmp.Compare(len(a.untold), len(b.untold)))
	})
}

func (in *Input) placementObstacles(w *Subject, node *corev1.Node) (found []obstacle) {
	class := in.ClassOf(w.Pod)
	for _, release := range windows.Releases {
		// Manifests name dormer's classes without holding them.
		if name := w.Pod.RuntimeClassName; class == nil && name != nil && *name == release.RuntimeClass() {
			class = placement.RuntimeClass(release, nil)
		}
	}
	if class != nil && class.Scheduling != nil {
		if pairs := placement.MissingLabels(class.Scheduling.NodeSelector, node); pairs != nil {
			found = append(found, obstacle{why: fmt.Sprintf("its RuntimeClass %s selects %s", class.Name, words.List(pairs)), fix: "set runtimeClassName to " + in.Move.Release.RuntimeClass()})
		}
	}
	if pairs := placement.MissingLabels(w.Pod.NodeSelector, node); pairs != nil {
		found = append(found, obstacle{why: "its nodeSelector asks for " + words.List(pairs), fix: "change or drop that selector"})
	}
	bound := w.Workload
	bound.Pod = &corev1.PodSpec{Affinity: w.Pod.Affinity, NodeName: w.Pod.NodeName}
	if selected := placement.FitOn(in.Snapshot, bound, node).Selected; !selected && w.Pod.NodeName != "" {
		found = append(found, obstacle{why: "it is bound to the node " + w.Pod.NodeName, fix: "create it again without nodeName"})
	} else if !selected {
		keys := slices.Compact(slices.Sorted(slices.Values(placement.LabelKeys(bound.Pod))))
		found = append(found, obstacle{why: "its node affinity on " + words.List(keys) + " rules the node out", fix: "widen that affinity"})
	}
	// Another RuntimeClass brings other tolerations.
	if taint := placement.FitOn(in.Snapshot, w.Workload, node).Taint; taint != nil && (class == nil || found == nil && in.ClassOf(w.Pod) != nil) {
		found = append(found, obstacle{why: "it does not tolerate the taint " + taint.ToString(), fix: "add that toleration"})
	}
	return found
}

func (in *Input) imageObstacles(w *Subject, node *corev1.Node) (found []obstacle, untold []string) {
	if w.IsHostProcess() || placement.IsHyperV(in.ClassOf(w.Pod)) || snapshot.OS(node) != corev1.Windows || buildOf(node) == 0 {
		return nil, nil
	}
	// A pod that runs on a build whose images the node runs too outweighs a tag.
	proved := slices.ContainsFunc(w.Pods, func(pod *snapshot.Pod) bool {
		return pod.Ready && in.IsWindows(pod.Node) && windows.CanRun(buildOf(node), buildOf(in.Node(pod.Node)))
	})
	for _, c := range w.Containers() {
		builds, certain := in.buildsOf(c.Image)
		if proved && !certain || runsAny(node, builds) {
			continue
		} else if len(builds) == 0 {
			// Other rules report an image that has no Windows variant at all.
			if !certain {
				untold = append(untold, c.Image)
			}
			continue
		}
		var names []string
		for _, build := range builds {
			names = append(names, windows.BuildName(build))
		}
		o := obstacle{fmt.Sprintf("%s is built for %s", c.Image, words.List(names)), "use an image built for " + windows.BuildName(buildOf(node)), !certain}
		if o.hinted {
			o.why = fmt.Sprintf("the tag of %s suggests %s (a hint; --images can tell)", c.Image, names[0])
		}
		found = append(found, o)
	}
	return found, untold
}

// successors lists nodes of the release as a workload would meet them: those that exist, or else the
// present ones with the new build and pool, so that their other labels, such as a zone, still count.
func (in *Input) successors(w *Subject) []*corev1.Node {
	release, present := in.Move.Release, in.targets.candidates(in.Snapshot, w)
	if arrived := where(present, func(node *corev1.Node) bool { return buildOf(node) == release.BuildNumber() }); len(arrived) > 0 {
		return arrived
	}
	pools := slices.DeleteFunc(slices.Clone(in.Move.Pools), func(pool config.Pool) bool { return pool.Windows != release })
	var nodes []*corev1.Node
	for _, old := range present {
		succeed := func(pool config.Pool) *corev1.Node {
			node := placement.FutureNode(pool, "")
			labels := map[string]string{}
			maps.Copy(labels, old.Labels)
			delete(labels, config.HostLabel)
			maps.Copy(labels, node.Labels)
			node.Labels = labels
			nodes = append(nodes, node)
			return node
		}
		for _, pool := range pools {
			succeed(pool)
		}
		if len(pools) == 0 {
			succeed(config.Pool{Name: release.RuntimeClass() + "-to-come", Windows: release}).Spec.Taints = old.Spec.Taints
		}
	}
	return nodes
}

func usesWindows(w *Subject) bool {
	return w.Intent == placement.ForWindows || w.Intent == placement.ForBoth || w.ReadyOnWindows
}

func heldBack(in *Input) {
	told := map[cluster.Ref]bool{}
	for _, f := range in.findings {
		// With no Windows node, these have judged against the same release.
		told[f.Object] = told[f.Object] || in.Assumes() && (f.Rule == "image-build-mismatch" || f.Rule == "locked-out-of-windows")
	}
	for _, w := range where(in.Subjects, usesWindows) {
		nodes := in.successors(w)
		if len(nodes) == 0 || told[w.Ref] {
			continue
		}
		best := in.bestProspect(w, nodes)
		if len(best.untold) > 0 && in.Images == nil {
			in.Skip("only --images can tell what " + words.List(best.untold) + " is built for")
		}
		if len(best.obstacles) == 0 {
			continue
		}
		var fixes []string
		for _, o := range best.obstacles {
			fixes = append(fixes, o.fix)
		}
		f := in.Flag(w, fmt.Sprintf("It would not run on Server %d: %s.", in.Move.Release, best.why()),
			in.Edit(w, strings.TrimSuffix(words.Sentence(words.List(slices.Compact(fixes))), ".")))
		if w.IsDaemon() || !slices.ContainsFunc(best.obstacles, func(o obstacle) bool { return !o.hinted }) {
			f.As(Warning)
		}
	}
}
