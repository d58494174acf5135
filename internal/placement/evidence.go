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
	return slices.ContainsFunc(snapshot.WindowsOptionsOf(spec), func(o *corev1.WindowsSecurityContextOptions) bool {
		return ptr.Deref(o.HostProcess, false)
	})
}

// IsHyperV reports whether a RuntimeClass, which may be nil, runs each pod in a virtual machine.
// Its image then need not match the node's build.
func IsHyperV(class *nodev1.RuntimeClass) bool {
	return class != nil && strings.Contains(class.Handler, "hypervisor")
}

// evidence has the strongest fact that points to each OS.
type evidence map[corev1.OSName]fact

type fact struct {
	reason string
	// byName is set if the fact comes only from the name of an image or a RuntimeClass.
	byName bool
}

func (e evidence) has(os corev1.OSName) bool { return e[os].reason != "" }

func (e evidence) add(os corev1.OSName, f fact) {
	if !e.has(os) || e[os].byName && !f.byName {
		e[os] = f
	}
}

func (e evidence) addPod(s *snapshot.Snapshot, spec *corev1.PodSpec, pools []config.Pool) {
	// The Linux pools that dormer creates have this label too.
	pool := spec.NodeSelector[config.PoolLabel]
	if pool != "" && slices.ContainsFunc(pools, func(known config.Pool) bool { return known.Name == pool }) {
		e.add(corev1.Windows, fact{reason: "it selects the Windows pool " + pool})
	}
	if spec.OS != nil {
		e.add(spec.OS.Name, fact{reason: "its spec.os is " + string(spec.OS.Name)})
	}
	class, name := s.ClassOf(spec), ptr.Deref(spec.RuntimeClassName, "")
	if class != nil && class.Handler == windows.ProcessIsolationHandler || class == nil && WindowsClassName.MatchString(name) {
		e.add(corev1.Windows, fact{reason: "its RuntimeClass is " + name, byName: class == nil})
	}
	// A chart for both Linux and Windows may set options other than hostProcess on its Linux pods too.
	if isHostProcess(spec) || !e.has(corev1.Linux) && hasWindowsOptions(spec) {
		e.add(corev1.Windows, fact{reason: "it has windowsOptions"})
	}
}

// addImages adds the facts about a pod's images, and reports whether all of them are known to run on both Linux and Windows.
func (e evidence) addImages(spec *corev1.PodSpec, variants map[string]windows.Variants) (portable bool) {
	images := ImagesOf(spec)
	portable = len(images) > 0
	for _, image := range images {
		onLinux, onWindows := variants[image].Linux, len(variants[image].Builds) > 0
		portable = portable && onLinux && onWindows
		switch {
		case onLinux && onWindows:
		case onLinux:
			e.add(corev1.Linux, fact{reason: "its image " + image + " is built only for Linux"})
		case onWindows:
			e.add(corev1.Windows, fact{reason: "its image " + image + " is built only for Windows"})
		case windows.IsBaseImage(image):
			e.add(corev1.Windows, fact{reason: "its image " + image + " is one of Microsoft's Windows base images", byName: true})
		}
	}
	return portable
}

// HowToDecide tells the owner of a workload that needs a decision how to record one in the workload.
const HowToDecide = "Give its pods the nodeSelector " + corev1.LabelOSStable + ": linux or windows. " +
	"If it runs on both, annotate it " + LeaveAloneAnnotation + "=true."

// DecisionReason says why a workload needs a decision before it can be pinned, as in "it tolerates the taint windows".
// It is empty if it needs none.
func DecisionReason(s *snapshot.Snapshot, w snapshot.Workload, options FixOptions) string {
	if m := decideOS(s, w, options); m.NeedsDecision {
		return m.Reason
	}
	return ""
}

// decideOS differs from IntentOf in that strong evidence does not override weak evidence, since an edit on a wrong guess stops a workload.
func decideOS(s *snapshot.Snapshot, w snapshot.Workload, options FixOptions) Fix {
	onLinux, onWindows := Admits(s, w, corev1.Linux), Admits(s, w, corev1.Windows)
	e := evidence{}
	switch {
	case w.Meta.Annotations[LeaveAloneAnnotation] == "true":
		return Fix{Reason: "it has the annotation " + LeaveAloneAnnotation}
	case IsListed(options.LeaveAlone, w.Ref):
		return Fix{Reason: "it is listed under leaveAlone"}
	case StatedIntent(s, w) == ForBoth:
		return Fix{Reason: "its affinity names both Linux and Windows"}
	case w.Pod.NodeName != "" && !w.FromPod:
		return Fix{Reason: "its nodeName decides where it runs"}
	case w.Pod.OS != nil && w.Pod.OS.Name != corev1.Linux && w.Pod.OS.Name != corev1.Windows:
		return needsDecision("its spec.os is %q, and Kubernetes accepts only linux and windows", w.Pod.OS.Name)
	case !onLinux && !onWindows:
		return needsDecision("its selector, affinity and RuntimeClass allow neither Linux nor Windows")
	case !onWindows:
		e.add(corev1.Linux, fact{reason: "it selects Linux"})
	case !onLinux:
		e.add(corev1.Windows, fact{reason: "it selects Windows"})
	}
	e.addPod(s, w.Pod, options.Pools)
	portable := e.addImages(w.Pod, options.Images)
	allowsBoth := onLinux && onWindows
	if allowsBoth && options.OS == corev1.Linux && len(e) == 0 && !portable {
		return Fix{OS: corev1.Linux, OverriddenHint: presume(s, w, options).Reason}
	}
	if allowsBoth && options.OS != "" {
		e.add(options.OS, fact{reason: "--os says " + string(options.OS)})
	} else if allowsBoth && e.has(corev1.Windows) && !e.has(corev1.Linux) && w.Pod.OS == nil {
		e.add(corev1.Linux, fact{reason: linuxHint(w.Pod, options.Images)})
	}
	switch {
	case e.has(corev1.Linux) && e.has(corev1.Windows):
		return needsDecision("%s, but %s", e[corev1.Linux].reason, e[corev1.Windows].reason)
	case e.has(corev1.Linux):
		return Fix{OS: corev1.Linux}
	case e[corev1.Windows].byName:
		return Fix{OS: corev1.Windows, ByName: []string{e[corev1.Windows].reason}}
	case e.has(corev1.Windows):
		return Fix{OS: corev1.Windows}
	case portable:
		return Fix{Reason: "its images are built for both Linux and Windows"}
	}
	return presume(s, w, options)
}

// presume decides on a workload whose OS is not known for certain.
func presume(s *snapshot.Snapshot, w snapshot.Workload, options FixOptions) Fix {
	if hint := cmp.Or(w.WindowsSign(), placementHint(s, w, options.Pools)); hint != "" {
		return needsDecision("%s", hint)
	}
	hint := nameHint(w, options.Images)
	if hint == "" && !options.HintsOnly {
		hint = unknownPlacement(s, w)
	}
	switch {
	case hint == "":
		return Fix{OS: corev1.Linux, Presumed: true}
	case isReadyOn(s, w, corev1.Linux):
		return Fix{OS: corev1.Linux}
	}
	return needsDecision("%s", hint)
}
