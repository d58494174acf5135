package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// LeaveAloneAnnotation, set to "true" on a workload, stops dormer from pinning it.
const LeaveAloneAnnotation = "dormer.dev/leave-alone"

// Intent is the operating system that a workload is meant for.
type Intent int

// A workload that states nothing is presumed to be for Linux.
const (
	Unstated Intent = iota
	ForLinux
	ForWindows
	ForBoth
)

// IntentOf uses the strongest evidence: first the placement of the workload, then the fields of its pod, then the names of its images.
func IntentOf(s *snapshot.Snapshot, workload snapshot.Workload) Intent {
	intent := StatedIntent(s, workload)
	looksLikeWindows := func(c corev1.Container) bool { return windows.LooksLikeWindowsImage(c.Image) }
	if intent == Unstated && slices.ContainsFunc(workload.Pod.Containers, looksLikeWindows) {
		return ForWindows
	}
	return intent
}

// StatedIntent ignores the names of the images, which are only a hint.
func StatedIntent(s *snapshot.Snapshot, workload snapshot.Workload) Intent {
	spec := workload.Pod
	class := s.ClassOf(spec)
	onLinux, onWindows := Admits(s, workload, corev1.Linux), Admits(s, workload, corev1.Windows)
	switch {
	case onLinux && !onWindows:
		return ForLinux
	case onWindows && !onLinux:
		return ForWindows
	case spec.OS != nil && spec.OS.Name == corev1.Linux:
		return ForLinux
	case spec.OS != nil && spec.OS.Name == corev1.Windows:
		return ForWindows
	case onWindows && namesWindows(requiredTerms(spec)):
		return ForBoth
	case class != nil && class.Handler == windows.ProcessIsolationHandler, hasWindowsOptions(spec):
		return ForWindows
	}
	return Unstated
}

// certainIntent is StatedIntent, but also counts Microsoft's Windows base images.
func certainIntent(s *snapshot.Snapshot, workload snapshot.Workload) Intent {
	intent := StatedIntent(s, workload)
	if intent == Unstated && slices.ContainsFunc(ImagesOf(workload.Pod), windows.IsBaseImage) {
		return ForWindows
	}
	return intent
}

// CanRunOnWindowsNode reports whether a workload could be scheduled on one of the nodes, although it is neither known to be for Windows
// nor exempt. A hint of Windows does not exempt it, so call DecisionReason before pinning it to Linux.
func CanRunOnWindowsNode(s *snapshot.Snapshot, workload snapshot.Workload, nodes []*corev1.Node) bool {
	intent := certainIntent(s, workload)
	if intent == ForWindows || intent == ForBoth || workload.Meta.Annotations[LeaveAloneAnnotation] == "true" {
		return false
	}
	return slices.ContainsFunc(nodes, Schedulable(s, workload)) && !isReadyOn(s, workload, corev1.Windows)
}

// LockedOutBy returns the taint that keeps a Windows workload off every node it
// selects, or nil.
func LockedOutBy(s *snapshot.Snapshot, workload snapshot.Workload, nodes []*corev1.Node) *corev1.Taint {
	if intent := certainIntent(s, workload); intent != ForWindows && intent != ForBoth {
		return nil
	}
	var taint *corev1.Taint
	for _, node := range nodes {
		fit := FitOn(s, workload, node)
		if fit.Schedulable() {
			return nil
		}
		if fit.Selected {
			taint = fit.Taint
		}
	}
	return taint
}

// isReadyOn reports whether a pod of the workload is ready on a node with that OS.
func isReadyOn(s *snapshot.Snapshot, workload snapshot.Workload, os corev1.OSName) bool {
	for i := range s.Pods {
		pod := &s.Pods[i]
		owned := pod.Owner.Name == workload.Ref.Name && pod.Owner == workload.Ref || pod.Controller != "" && pod.Controller == workload.Meta.UID
		if !owned || !pod.Ready {
			continue
		}
		if node := s.Node(pod.Node); node != nil && snapshot.OS(node) == os {
			return true
		}
	}
	return false
}

// Admits reports whether a workload's selector, affinity and RuntimeClass let it onto nodes of an operating system.
func Admits(s *snapshot.Snapshot, workload snapshot.Workload, os corev1.OSName) bool {
	excludes := func(r corev1.NodeSelectorRequirement) bool { return rulesOut(r, os) }
	for key, value := range WithClass(workload.Pod, s.ClassOf(workload.Pod)).NodeSelector {
		if excludes(labelIn(key, value)) {
			return false
		}
	}
	return anyTermWithout(requiredTerms(workload.Pod), excludes)
}

func labelIn(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// LabelKeys lists the node labels that a pod's own selector and affinity ask about.
func LabelKeys(spec *corev1.PodSpec) []string {
	return lists.Map(Requirements(spec), func(r corev1.NodeSelectorRequirement) string { return r.Key })
}

// Requirements lists all that a pod's own selector and affinity ask of a node, in whichever term.
func Requirements(spec *corev1.PodSpec) []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		all = append(all, labelIn(key, spec.NodeSelector[key]))
	}
	for _, term := range requiredTerms(spec) {
		all = append(append(all, term.MatchExpressions...), term.MatchFields...)
	}
	return all
}

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

func isOSLabel(key string) bool { return key == corev1.LabelOSStable || key == BetaOSLabel }

// anyTermWithout reports whether a node could match some term that has no excluding requirement.
// It skips an empty term, which matches no node.
func anyTermWithout(terms []corev1.NodeSelectorTerm, excludes func(corev1.NodeSelectorRequirement) bool) bool {
	excluded := false
	for _, term := range terms {
		if slices.ContainsFunc(term.MatchExpressions, excludes) {
			excluded = true
		} else if len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			return true
		}
	}
	return !excluded
}

// rulesOut looks only at the labels that show the operating system.
func rulesOut(r corev1.NodeSelectorRequirement, os corev1.OSName) bool {
	switch {
	case r.Key == corev1.LabelWindowsBuild && os == corev1.Linux:
		return r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpExists
	case r.Key == corev1.LabelWindowsBuild:
		return r.Operator == corev1.NodeSelectorOpDoesNotExist
	case !isOSLabel(r.Key):
		return false
	case r.Operator == corev1.NodeSelectorOpIn:
		return !slices.Contains(r.Values, string(os))
	case r.Operator == corev1.NodeSelectorOpNotIn:
		return slices.Contains(r.Values, string(os))
	}
	return r.Operator != corev1.NodeSelectorOpExists
}

func namesWindows(terms []corev1.NodeSelectorTerm) bool {
	for _, term := range terms {
		for _, r := range term.MatchExpressions {
			isWindows := r.Key == corev1.LabelWindowsBuild || isOSLabel(r.Key) && slices.Contains(r.Values, string(corev1.Windows))
			if r.Operator == corev1.NodeSelectorOpIn && isWindows {
				return true
			}
		}
	}
	return false
}

// hasWindowsOptions ignores "hostProcess: false", which hardened Linux charts set.
// It also ignores runAsUserName next to runAsUser, which a chart sets to support both Linux and Windows.
func hasWindowsOptions(spec *corev1.PodSpec) bool {
	pod := ptr.Deref(spec.SecurityContext, corev1.PodSecurityContext{})
	numeric := pod.RunAsUser != nil
	options := []*corev1.WindowsSecurityContextOptions{pod.WindowsOptions}
	for _, c := range spec.Containers {
		if c.SecurityContext != nil {
			numeric = numeric || c.SecurityContext.RunAsUser != nil
			options = append(options, c.SecurityContext.WindowsOptions)
		}
	}
	return slices.ContainsFunc(options, func(o *corev1.WindowsSecurityContextOptions) bool {
		return o != nil && (ptr.Deref(o.HostProcess, false) || o.RunAsUserName != nil && !numeric || o.GMSACredentialSpecName != nil)
	})
}
