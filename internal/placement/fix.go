package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// FixOptions is what is known beside the workloads themselves.
type FixOptions struct {
	// OS and Release are for workloads that do not say. Either may be zero.
	OS      corev1.OSName
	Release windows.Release
	// Pools gives the taints to tolerate. There is at least one.
	Pools []config.Pool
	// LinuxTaints are those that the user says every Linux node has.
	LinuxTaints []corev1.Taint
	// Images holds what registries said, if they were asked.
	Images     map[string]windows.Variants
	LeaveAlone []string
	// HintsOnly presumes Linux even where it is not known which nodes a workload asks for. It is for reports, never for edits.
	HintsOnly bool
}

// Fix is what a workload's source lacks.
type Fix struct {
	// OS is empty for a workload that is to stay as it is, and Why then says why.
	OS     corev1.OSName
	Reason string
	// NeedsDecision is set where a person has to decide.
	NeedsDecision bool
	// Presumed is set where nothing at all speaks for a system.
	Presumed bool
	// ByName lists the decisions that rest on a name alone.
	ByName []string
	// OverriddenHint is the sign of Windows that --os linux overruled, if any.
	OverriddenHint string

	Selector map[string]string
	// Builds is set where several Windows builds run it, but not all. Only an affinity can select those.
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

func conflict(format string, args ...any) Fix {
	return Fix{NeedsDecision: true, Reason: fmt.Sprintf(format, args...)}
}

// FixFor decides which system a workload is for, and what it lacks to land there and nowhere else.
func FixFor(s *snapshot.Snapshot, w snapshot.Workload, wish FixOptions) Fix {
	f := systemOf(s, w, wish)
	switch {
	case f.OS == "":
		return f
	case Admits(s, w, corev1.Linux) && Admits(s, w, corev1.Windows):
		f.Selector = OSSelector(f.OS)
	}
	if f.OS == corev1.Linux {
		stated := Untolerated(s, w, &corev1.Node{Spec: corev1.NodeSpec{Taints: wish.LinuxTaints}})
		f.Tolerations = Tolerate(slices.Concat(stated, LinuxTaints(s, w, s.NodesOf(corev1.Linux))))
		return f
	}
	able := ableReleases(s, w.Pod, wish.Images)
	admitted := slices.DeleteFunc(slices.Clone(able), func(r windows.Release) bool { return !admitsRelease(s, w, r) })
	chosen := slices.ContainsFunc(windows.Releases, func(r windows.Release) bool { return !admitsRelease(s, w, r) })
	switch {
	case len(able) == 0:
		return conflict("no one release of Windows that can be a node runs all its images")
	case len(admitted) == 0 && len(able) == len(windows.Releases):
		return conflict("its selector, affinity and RuntimeClass agree on no Windows build")
	case len(admitted) == 0:
		return conflict("its images need Windows Server %d, and it asks for another build", able[0])
	case !chosen && wish.Release != 0 && !slices.Contains(able, wish.Release):
		return conflict("its images need Windows Server %d, and --windows says %d", able[0], wish.Release)
	case chosen || isHostProcess(w.Pod):
	case wish.Release != 0:
		f.Selector = merged(f.Selector, map[string]string{corev1.LabelWindowsBuild: wish.Release.Build()})
	case len(able) < len(windows.Releases):
		f.selectBuilds(able)
		f.ByName = append(f.ByName, buildsByTag(w.Pod, wish.Images)...)
	}
	spec := *w.Pod
	spec.NodeSelector, spec.Affinity = merged(spec.NodeSelector, f.Selector), f.BuildAffinity(w.Pod)
	w.Pod = &spec
	f.Tolerations = Tolerate(barring(s, w, wish.Pools))
	return f
}

func (f *Fix) selectBuilds(releases []windows.Release) {
	if len(releases) == 1 {
		f.Selector = merged(f.Selector, map[string]string{corev1.LabelWindowsBuild: releases[0].Build()})
		return
	}
	for _, release := range releases {
		f.Builds = append(f.Builds, release.Build())
	}
}

// buildsByTag names the images of which only the tag told the build.
func buildsByTag(spec *corev1.PodSpec, images map[string]windows.Variants) []string {
	var told []string
	for _, image := range ImagesOf(spec) {
		if build := windows.BuildInTag(image); build != 0 && len(images[image].Builds) == 0 {
			told = append(told, fmt.Sprintf("the tag %s says that it is built for %s", windows.Tag(image), windows.BuildName(build)))
		}
	}
	return slices.Compact(told)
}

// ableReleases lists the releases that run all of a pod's images, as far as is known.
func ableReleases(s *snapshot.Snapshot, spec *corev1.PodSpec, images map[string]windows.Variants) []windows.Release {
	able := slices.Clone(windows.Releases)
	if isHostProcess(spec) || IsHyperV(s.ClassOf(spec)) {
		return able
	}
	for _, image := range ImagesOf(spec) {
		builds := images[image].Builds
		if len(builds) == 0 {
			builds = []int{windows.BuildInTag(image)}
		}
		able = slices.DeleteFunc(able, func(r windows.Release) bool {
			return !slices.ContainsFunc(builds, func(build int) bool { return build == 0 || windows.CanRun(r.BuildNumber(), build) })
		})
	}
	return able
}

// admitsRelease looks only at what the workload and its class ask of the build.
func admitsRelease(s *snapshot.Snapshot, w snapshot.Workload, release windows.Release) bool {
	selector := w.Pod.NodeSelector
	if cmp.Or(selector[corev1.LabelWindowsBuild], release.Build()) != release.Build() {
		return false
	} else if class := s.ClassOf(w.Pod); class != nil && class.Scheduling != nil {
		selector = merged(selector, class.Scheduling.NodeSelector)
	}
	refuses := func(r corev1.NodeSelectorRequirement) bool {
		listed := slices.Contains(r.Values, release.Build())
		return r.Key == corev1.LabelWindowsBuild && (r.Operator == corev1.NodeSelectorOpIn && !listed || r.Operator == corev1.NodeSelectorOpNotIn && listed)
	}
	return cmp.Or(selector[corev1.LabelWindowsBuild], release.Build()) == release.Build() && anyTermWithout(requiredTerms(w.Pod), refuses)
}

// barring lists the taints to tolerate. A DaemonSet is for every pool that it selects.
// Another workload needs one, and is not to be let into pools that are set aside.
func barring(s *snapshot.Snapshot, w snapshot.Workload, pools []config.Pool) []corev1.Taint {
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
	} else if selected == nil {
		// It asks for a label or a build that no pool has yet.
		selected = all
	}
	return slices.MinFunc(selected, func(a, b []corev1.Taint) int { return len(a) - len(b) })
}

// requirements is what it asks of a node, in the terms of an affinity.
func (f Fix) requirements() []corev1.NodeSelectorRequirement {
	all := Requirements(&corev1.PodSpec{NodeSelector: f.Selector})
	if len(f.Builds) > 0 {
		all = append(all, corev1.NodeSelectorRequirement{Key: corev1.LabelWindowsBuild, Operator: corev1.NodeSelectorOpIn, Values: f.Builds})
	}
	return all
}

// Affinity is the pod's own, narrowed to the selector and the builds.
func (f Fix) Affinity(spec *corev1.PodSpec) *corev1.Affinity {
	affinity := cmp.Or(spec.Affinity.DeepCopy(), &corev1.Affinity{})
	affinity.NodeAffinity = cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = narrowed(spec, f.requirements())
	return affinity
}

// BuildAffinity is the affinity that goes with the selector: the pod's own, narrowed to the builds if there are any.
func (f Fix) BuildAffinity(spec *corev1.PodSpec) *corev1.Affinity {
	if len(f.Builds) == 0 {
		return spec.Affinity
	}
	return Fix{Builds: f.Builds}.Affinity(spec)
}

// Alternatives lists the pod's spec as it is once fixed: by its nodeSelector, or else by its affinity.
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
		written = manifest.With(written, requiredPath, cluster.JSON(narrowed(spec, Fix{Builds: f.Builds}.requirements())))
	}
	if len(f.Selector) == 0 {
		return []json.RawMessage{written}
	}
	selected := written
	for key, value := range f.Selector {
		selected = manifest.With(selected, []string{"nodeSelector", key}, cluster.JSON(value))
	}
	return []json.RawMessage{selected, manifest.With(written, requiredPath, cluster.JSON(narrowed(spec, f.requirements())))}
}
