package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// FixOptions is what is known in addition to the workloads.
type FixOptions struct {
	// OS and Release are for workloads that select none. Either may be zero.
	OS      corev1.OSName
	Release windows.Release
	// Pools gives the taints to tolerate. There is at least one.
	Pools []config.Pool
	// LinuxTaints are those that the user says every Linux node has.
	LinuxTaints []corev1.Taint
	// Images has the responses of the registries, if they were asked.
	Images     map[string]windows.Variants
	LeaveAlone []string
	// HintsOnly presumes Linux unless there is a hint of Windows, even if the selected nodes are unknown.
	// It is for reports, and never for edits.
	HintsOnly bool
}

// Fix is what must be added to a workload so that it is scheduled only on nodes that can run it.
type Fix struct {
	// OS is empty for a workload that must not be edited. Reason then says why.
	OS     corev1.OSName
	Reason string
	// NeedsDecision is set if a person has to decide.
	NeedsDecision bool
	// Presumed is set if there is no evidence for either OS.
	Presumed bool
	// ByName lists the decisions that are based on a name alone.
	ByName []string
	// OverriddenHint is the hint of Windows that --os linux overrode, if any.
	OverriddenHint string

	Selector map[string]string
	// Builds is set if several Windows builds can run the workload, but not all. Only an affinity can select those.
	Builds      []string
	Tolerations []corev1.Toleration
}

// IsNeeded reports whether there is anything to add.
func (f Fix) IsNeeded() bool { return len(f.Selector)+len(f.Builds)+len(f.Tolerations) > 0 }

// AddsSame reports whether two fixes add the same fields.
func (f Fix) AddsSame(other Fix) bool {
	return maps.Equal(f.Selector, other.Selector) && slices.Equal(f.Builds, other.Builds) && slices.Equal(f.Tolerations, other.Tolerations)
}

// SelectsBuild reports whether it narrows the workload to some Windows builds.
func (f Fix) SelectsBuild() bool {
	return f.Selector[corev1.LabelWindowsBuild] != "" || len(f.Builds) > 0
}

func needsDecision(format string, args ...any) Fix {
	return Fix{NeedsDecision: true, Reason: fmt.Sprintf(format, args...)}
}

// FixFor decides which OS a workload is for, and what it needs in order to be scheduled only on that OS.
func FixFor(s *snapshot.Snapshot, w snapshot.Workload, options FixOptions) Fix {
	f := decideOS(s, w, options)
	if f.OS == "" {
		return f
	}
	if Admits(s, w, corev1.Linux) && Admits(s, w, corev1.Windows) {
		f.Selector = OSSelector(f.OS)
	}
	if f.OS == corev1.Linux {
		stated := Untolerated(s, w, &corev1.Node{Spec: corev1.NodeSpec{Taints: options.LinuxTaints}})
		f.Tolerations = Tolerate(slices.Concat(stated, LinuxTaints(s, w, s.NodesOf(corev1.Linux))))
		return f
	}
	compatible := compatibleReleases(s, w.Pod, options.Images)
	excluded := lists.Where(windows.Releases, func(r windows.Release) bool { return !admitsRelease(s, w, r) })
	admitted := lists.Without(compatible, excluded...)
	selectsBuild := len(excluded) > 0
	switch {
	case len(compatible) == 0:
		return needsDecision("no supported Windows Server release can run all its images")
	case len(admitted) == 0 && len(compatible) == len(windows.Releases):
		return needsDecision("its selector, affinity and RuntimeClass together allow no Windows build")
	case len(admitted) == 0:
		return needsDecision("its images need Windows Server %d, but it selects another build", compatible[0])
	case !selectsBuild && options.Release != 0 && !slices.Contains(compatible, options.Release):
		return needsDecision("its images need Windows Server %d, but --windows says %d", compatible[0], options.Release)
	case selectsBuild || isHostProcess(w.Pod):
	case options.Release != 0:
		f.selectBuilds(options.Release)
	case len(compatible) < len(windows.Releases):
		f.selectBuilds(compatible...)
		f.ByName = append(f.ByName, buildsByTag(w.Pod, options.Images)...)
	}
	spec := *w.Pod
	spec.NodeSelector, spec.Affinity = labels.Merge(spec.NodeSelector, f.Selector), f.BuildAffinity(w.Pod)
	w.Pod = &spec
	f.Tolerations = Tolerate(taintsToTolerate(s, w, options.Pools))
	return f
}

func (f *Fix) selectBuilds(releases ...windows.Release) {
	if len(releases) == 1 {
		f.Selector = labels.Merge(f.Selector, labels.Set{corev1.LabelWindowsBuild: releases[0].Build()})
		return
	}
	f.Builds = lists.Map(releases, windows.Release.Build)
}

// buildsByTag describes the images whose build is known only from their tag.
func buildsByTag(spec *corev1.PodSpec, images map[string]windows.Variants) []string {
	var reasons []string
	for _, image := range ImagesOf(spec) {
		if build := windows.BuildInTag(image); build != 0 && len(images[image].Builds) == 0 {
			reasons = append(reasons, fmt.Sprintf("the tag %s says that it is built for %s", windows.Tag(image), windows.BuildName(build)))
		}
	}
	return slices.Compact(reasons)
}

// compatibleReleases lists the releases that run all of a pod's images, as far as is known.
func compatibleReleases(s *snapshot.Snapshot, spec *corev1.PodSpec, images map[string]windows.Variants) []windows.Release {
	compatible := windows.Releases
	if isHostProcess(spec) || IsHyperV(s.ClassOf(spec)) {
		return compatible
	}
	for _, image := range ImagesOf(spec) {
		builds := images[image].Builds
		if len(builds) == 0 {
			builds = []int{windows.BuildInTag(image)}
		}
		compatible = lists.Where(compatible, func(r windows.Release) bool {
			return slices.ContainsFunc(builds, func(build int) bool { return build == 0 || windows.CanRun(r.BuildNumber(), build) })
		})
	}
	return compatible
}

// admitsRelease checks only what the workload and its RuntimeClass require of the build label.
func admitsRelease(s *snapshot.Snapshot, w snapshot.Workload, release windows.Release) bool {
	for _, spec := range []*corev1.PodSpec{w.Pod, WithClass(w.Pod, s.ClassOf(w.Pod))} {
		if build := spec.NodeSelector[corev1.LabelWindowsBuild]; build != "" && build != release.Build() {
			return false
		}
	}
	refuses := func(r corev1.NodeSelectorRequirement) bool {
		listed := slices.Contains(r.Values, release.Build())
		excludes := r.Operator == corev1.NodeSelectorOpIn && !listed || r.Operator == corev1.NodeSelectorOpNotIn && listed
		return r.Key == corev1.LabelWindowsBuild && excludes
	}
	return anyTermWithout(requiredTerms(w.Pod), refuses)
}

// taintsToTolerate lists the taints that a Windows workload must tolerate. A DaemonSet needs those of every pool that it selects.
// Any other workload needs only one pool, so it gets the fewest taints and stays out of dedicated pools.
func taintsToTolerate(s *snapshot.Snapshot, w snapshot.Workload, pools []config.Pool) []corev1.Taint {
	var selected, all [][]corev1.Taint
	for _, pool := range pools {
		node := FutureNode(pool, "")
		all = append(all, Untolerated(s, w, node))
		if FitOn(s, w, node).Selected {
			selected = append(selected, all[len(all)-1])
		}
	}
	if w.IsDaemon() && selected != nil {
		return slices.Concat(selected...)
	}
	if selected == nil {
		// It asks for a label or a build that no pool has yet.
		selected = all
	}
	return slices.MinFunc(selected, func(a, b []corev1.Taint) int { return len(a) - len(b) })
}

// Affinity returns the pod's affinity, restricted to the selector and the builds.
func (f Fix) Affinity(spec *corev1.PodSpec) *corev1.Affinity {
	affinity := cmp.Or(spec.Affinity.DeepCopy(), &corev1.Affinity{})
	affinity.NodeAffinity = cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = narrowed(spec, f.Selector, f.Builds)
	return affinity
}

// BuildAffinity returns the affinity to use with the selector. That is the pod's own, restricted to the builds if the fix has any.
func (f Fix) BuildAffinity(spec *corev1.PodSpec) *corev1.Affinity {
	if len(f.Builds) == 0 {
		return spec.Affinity
	}
	return Fix{Builds: f.Builds}.Affinity(spec)
}

// Alternatives returns the fixed pod spec in two forms, best first: with a nodeSelector, and with an affinity in its place.
func (f Fix) Alternatives(spec *corev1.PodSpec, written json.RawMessage) []json.RawMessage {
	if len(f.Tolerations) > 0 {
		var all []json.RawMessage
		_ = json.Unmarshal(manifest.At(written, "tolerations"), &all)
		for _, toleration := range f.Tolerations {
			all = append(all, cluster.JSON(toleration))
		}
		written = manifest.With(written, []string{"tolerations"}, cluster.JSON(all))
	}
	if len(f.Builds) > 0 {
		written = manifest.With(written, requiredPath, cluster.JSON(narrowed(spec, nil, f.Builds)))
	}
	if len(f.Selector) == 0 {
		return []json.RawMessage{written}
	}
	selected := written
	for key, value := range f.Selector {
		selected = manifest.With(selected, []string{"nodeSelector", key}, cluster.JSON(value))
	}
	return []json.RawMessage{selected, manifest.With(written, requiredPath, cluster.JSON(narrowed(spec, f.Selector, f.Builds)))}
}
