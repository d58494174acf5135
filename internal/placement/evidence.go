package placement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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

// evidence holds the strongest thing that speaks for each system.
type evidence map[corev1.OSName]string

func (e evidence) add(os corev1.OSName, why string) { e[os] = cmp.Or(e[os], why) }

// weighImages reports whether every image is known to run on both systems.
func (e evidence) weighImages(spec *corev1.PodSpec, asked map[string]windows.Variants) (portable bool) {
	images := ImagesOf(spec)
	portable = len(images) > 0
	for _, image := range images {
		onLinux, onWindows := asked[image].Linux, len(asked[image].Builds) > 0
		switch portable = portable && onLinux && onWindows; {
		case onLinux && onWindows:
		case onLinux:
			e.add(corev1.Linux, "its image "+image+" is built only for Linux")
		case onWindows:
			e.add(corev1.Windows, "its image "+image+" is built only for Windows")
		case windows.LooksLikeWindowsImage(image):
			e.add(corev1.Windows, "the name of its image "+image+" suggests Windows")
		}
	}
	return portable
}

func (e evidence) weighPod(s *snapshot.Snapshot, spec *corev1.PodSpec) {
	if spec.OS != nil {
		e.add(spec.OS.Name, "its spec.os is "+string(spec.OS.Name))
	}
	class, name := s.ClassOf(spec), ptr.Deref(spec.RuntimeClassName, "")
	if class != nil && class.Handler == windows.ProcessIsolationHandler || class == nil && WindowsClassName.MatchString(name) {
		e.add(corev1.Windows, "its RuntimeClass is "+name)
	}
	// A chart for both systems may set the other options on its Linux pods too.
	if isHostProcess(spec) || e[corev1.Linux] == "" && hasWindowsOptions(spec) {
		e.add(corev1.Windows, "it has windowsOptions")
	}
}

// isForWindows passes over a toleration of everything, which says nothing of a system.
func isForWindows(t corev1.Toleration, pools []config.Pool) bool {
	return strings.EqualFold(t.Value, string(corev1.Windows)) || slices.ContainsFunc(pools, func(pool config.Pool) bool {
		return slices.ContainsFunc(pool.NodeTaints(), func(taint corev1.Taint) bool {
			return taint.Key == t.Key && (t.Operator == corev1.TolerationOpExists || t.Value == taint.Value) && cmp.Or(t.Effect, taint.Effect) == taint.Effect
		})
	})
}

// systemOf differs from IntentOf in that stronger evidence does not outweigh weaker: an edit on a wrong guess stops a workload.
func systemOf(s *snapshot.Snapshot, w snapshot.Workload, wish Wish) Mend {
	onLinux, onWindows := Admits(s, w, corev1.Linux), Admits(s, w, corev1.Windows)
	e := evidence{}
	switch {
	case w.Meta.Annotations[LeaveAloneAnnotation] == "true":
		return Mend{Why: "it has the annotation " + LeaveAloneAnnotation}
	case IsListed(wish.LeaveAlone, w.Ref):
		return Mend{Why: "it is listed under leaveAlone"}
	case StatedIntent(s, w) == ForBoth:
		return Mend{Why: "its affinity names both systems"}
	case w.Pod.NodeName != "":
		return Mend{Why: "its nodeName decides where it runs"}
	case w.Pod.OS != nil && w.Pod.OS.Name != corev1.Linux && w.Pod.OS.Name != corev1.Windows:
		return conflict("its spec.os is %q, and Kubernetes takes only linux and windows", w.Pod.OS.Name)
	case !onLinux && !onWindows:
		return conflict("its selector, affinity and RuntimeClass admit neither Linux nor Windows")
	case !onWindows:
		e.add(corev1.Linux, "it selects Linux")
	case !onLinux:
		e.add(corev1.Windows, "it selects Windows")
	}
	if pool := w.Pod.NodeSelector[config.PoolLabel]; pool != "" {
		e.add(corev1.Windows, "it selects the Windows pool "+pool)
	}
	e.weighPod(s, w.Pod)
	portable := e.weighImages(w.Pod, wish.Images)
	if wish.OS != "" && onLinux && onWindows {
		e.add(wish.OS, "--os says "+string(wish.OS))
	}
	switch {
	case e[corev1.Linux] != "" && e[corev1.Windows] != "":
		return conflict("%s, but %s", e[corev1.Linux], e[corev1.Windows])
	case e[corev1.Linux] != "":
		return Mend{OS: corev1.Linux}
	case e[corev1.Windows] != "":
		return Mend{OS: corev1.Windows}
	case portable:
		return Mend{Why: "its images are built for both systems"}
	case slices.ContainsFunc(w.Pod.Tolerations, func(t corev1.Toleration) bool { return isForWindows(t, wish.Pools) }):
		return conflict("it tolerates a taint for Windows, but nothing else says that it is for Windows; --os or --images settles it")
	}
	return Mend{OS: corev1.Linux, Presumed: true}
}
