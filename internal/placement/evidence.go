package placement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// WindowsClassName matches the name of a RuntimeClass that is probably for Windows.
var WindowsClassName = regexp.MustCompile(`(^|[-.])win(dows|\d|[-.]|$)`)

// ImagesOf lists a pod's images. An operator's resource may list a container without one, only to adjust it.
func ImagesOf(spec *corev1.PodSpec) []string {
	var images []string
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		if c.Image != "" {
			images = append(images, c.Image)
		}
	}
	return images
}

func isHostProcess(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(snapshot.WindowsOptionsOf(spec), func(o *corev1.WindowsSecurityContextOptions) bool { return ptr.Deref(o.HostProcess, false) })
}

// IsHyperV reports whether a RuntimeClass, which may be nil, runs each pod in a virtual machine. Its image then need not match the node's build.
func IsHyperV(class *nodev1.RuntimeClass) bool {
	return class != nil && strings.Contains(class.Handler, "hypervisor")
}

// evidence holds the strongest thing that speaks for each system.
type evidence map[corev1.OSName]fact

type fact struct {
	why string
	// byName is set where only the name of an image or a RuntimeClass says so.
	byName bool
}

func (e evidence) has(os corev1.OSName) bool { return e[os].why != "" }

func (e evidence) add(os corev1.OSName, f fact) {
	if !e.has(os) || e[os].byName && !f.byName {
		e[os] = f
	}
}

func (e evidence) weighPod(s *snapshot.Snapshot, spec *corev1.PodSpec, pools []config.Pool) {
	// The Linux pools that dormer makes have this label too.
	pool := spec.NodeSelector[config.PoolLabel]
	if pool != "" && slices.ContainsFunc(pools, func(known config.Pool) bool { return known.Name == pool }) {
		e.add(corev1.Windows, fact{why: "it selects the Windows pool " + pool})
	}
	if spec.OS != nil {
		e.add(spec.OS.Name, fact{why: "its spec.os is " + string(spec.OS.Name)})
	}
	class, name := s.ClassOf(spec), ptr.Deref(spec.RuntimeClassName, "")
	if class != nil && class.Handler == windows.ProcessIsolationHandler || class == nil && WindowsClassName.MatchString(name) {
		e.add(corev1.Windows, fact{why: "its RuntimeClass is " + name, byName: class == nil})
	}
	// A chart for both systems may set the other options on its Linux pods too.
	if isHostProcess(spec) || !e.has(corev1.Linux) && hasWindowsOptions(spec) {
		e.add(corev1.Windows, fact{why: "it has windowsOptions"})
	}
}

// weighImages reports whether every image is known to run on both systems.
func (e evidence) weighImages(spec *corev1.PodSpec, asked map[string]windows.Variants) (portable bool) {
	images := ImagesOf(spec)
	portable = len(images) > 0
	for _, image := range images {
		onLinux, onWindows := asked[image].Linux, len(asked[image].Builds) > 0
		portable = portable && onLinux && onWindows
		switch {
		case onLinux && onWindows:
		case onLinux:
			e.add(corev1.Linux, fact{why: "its image " + image + " is built only for Linux"})
		case onWindows:
			e.add(corev1.Windows, fact{why: "its image " + image + " is built only for Windows"})
		case windows.IsBaseImage(image):
			e.add(corev1.Windows, fact{why: "its image " + image + " is one of Microsoft's Windows base images", byName: true})
		}
	}
	return portable
}

// HowToDecide tells the owner of a workload that needs a decision how to record one in the workload.
const HowToDecide = "Give its pods the nodeSelector " + corev1.LabelOSStable + ": linux or windows. " +
	"If it runs on both, annotate it " + LeaveAloneAnnotation + "=true."

// DecisionReason says why a workload needs a decision before it can be pinned, as in "it tolerates the taint windows". It is empty if it needs none.
func DecisionReason(s *snapshot.Snapshot, w snapshot.Workload, wish FixOptions) string {
	if m := systemOf(s, w, wish); m.NeedsDecision {
		return m.Reason
	}
	return ""
}

// systemOf differs from IntentOf in that stronger evidence does not outweigh weaker: an edit on a wrong guess stops a workload.
func systemOf(s *snapshot.Snapshot, w snapshot.Workload, wish FixOptions) Fix {
	onLinux, onWindows := Admits(s, w, corev1.Linux), Admits(s, w, corev1.Windows)
	e := evidence{}
	switch {
	case w.Meta.Annotations[LeaveAloneAnnotation] == "true":
		return Fix{Reason: "it has the annotation " + LeaveAloneAnnotation}
	case IsListed(wish.LeaveAlone, w.Ref):
		return Fix{Reason: "it is listed under leaveAlone"}
	case StatedIntent(s, w) == ForBoth:
		return Fix{Reason: "its affinity names both systems"}
	case w.Pod.NodeName != "" && !w.FromPod:
		return Fix{Reason: "its nodeName decides where it runs"}
	case w.Pod.OS != nil && w.Pod.OS.Name != corev1.Linux && w.Pod.OS.Name != corev1.Windows:
		return conflict("its spec.os is %q, and Kubernetes takes only linux and windows", w.Pod.OS.Name)
	case !onLinux && !onWindows:
		return conflict("its selector, affinity and RuntimeClass admit neither Linux nor Windows")
	case !onWindows:
		e.add(corev1.Linux, fact{why: "it selects Linux"})
	case !onLinux:
		e.add(corev1.Windows, fact{why: "it selects Windows"})
	}
	e.weighPod(s, w.Pod, wish.Pools)
	portable := e.weighImages(w.Pod, wish.Images)
	open := onLinux && onWindows
	if open && wish.OS == corev1.Linux && len(e) == 0 && !portable {
		return Fix{OS: corev1.Linux, OverriddenHint: presume(s, w, wish).Reason}
	}
	if open && wish.OS != "" {
		e.add(wish.OS, fact{why: "--os says " + string(wish.OS)})
	} else if open && e.has(corev1.Windows) && !e.has(corev1.Linux) && w.Pod.OS == nil {
		e.add(corev1.Linux, fact{why: linuxHint(w.Pod, wish.Images)})
	}
	switch {
	case e.has(corev1.Linux) && e.has(corev1.Windows):
		return conflict("%s, but %s", e[corev1.Linux].why, e[corev1.Windows].why)
	case e.has(corev1.Linux):
		return Fix{OS: corev1.Linux}
	case e[corev1.Windows].byName:
		return Fix{OS: corev1.Windows, ByName: []string{e[corev1.Windows].why}}
	case e.has(corev1.Windows):
		return Fix{OS: corev1.Windows}
	case portable:
		return Fix{Reason: "its images are built for both systems"}
	}
	return presume(s, w, wish)
}

// presume judges a workload of which nothing is known for certain.
func presume(s *snapshot.Snapshot, w snapshot.Workload, wish FixOptions) Fix {
	if hint := cmp.Or(w.WindowsSign(), placementHint(s, w, wish.Pools)); hint != "" {
		return conflict("%s", hint)
	}
	hint := nameHint(w, wish.Images)
	if hint == "" && !wish.HintsOnly {
		hint = unknownPlacement(s, w)
	}
	switch {
	case hint == "":
		return Fix{OS: corev1.Linux, Presumed: true}
	case isReadyOn(s, w, corev1.Linux):
		return Fix{OS: corev1.Linux}
	}
	return conflict("%s", hint)
}
