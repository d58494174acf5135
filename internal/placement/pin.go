package placement

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
)

// Pin is one field of a pod spec and the value that keeps the pod on Linux.
type Pin struct {
	// Path starts at the pod spec.
	Path  []string
	Value json.RawMessage
}

// LinuxPins lists the ways to keep a pod on Linux, best first. An existing
// nodeSelector is never extended: it is one atomic field, so whoever applied it
// would conflict with the change.
func LinuxPins(spec *corev1.PodSpec) []Pin {
	var pins []Pin
	if len(spec.NodeSelector) == 0 {
		pins = append(pins, Pin{[]string{"nodeSelector"}, cluster.JSON(OSSelector(corev1.Linux))})
	}
	return append(pins, Pin{requiredPath, cluster.JSON(narrowed(spec, OSSelector(corev1.Linux), nil))})
}

var requiredPath = []string{"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"}

// narrowed returns the pod's required node affinity, restricted to a selector and to some Windows builds. Either may be empty.
func narrowed(spec *corev1.PodSpec, selector map[string]string, builds []string) *corev1.NodeSelector {
	added := Requirements(&corev1.PodSpec{NodeSelector: selector})
	if len(builds) > 0 {
		added = append(added, labelIn(corev1.LabelWindowsBuild, builds...))
	}
	terms := slices.Clone(requiredTerms(spec))
	// Terms are alternatives, so each needs the requirement. An empty one
	// matches no node, and must stay so.
	for i, term := range terms {
		if len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			terms[i].MatchExpressions = slices.Concat(term.MatchExpressions, added)
		}
	}
	if len(terms) == 0 {
		terms = []corev1.NodeSelectorTerm{{MatchExpressions: added}}
	}
	return &corev1.NodeSelector{NodeSelectorTerms: terms}
}

// LinuxTaints lists the taints that a Linux workload must tolerate to run on the nodes that it selects.
// It lists only taints that mark a node as Linux, such as Rancher's cattle.io/os=linux, and none that dedicates a node to a purpose.
func LinuxTaints(s *snapshot.Snapshot, w snapshot.Workload, linuxNodes []*corev1.Node) []corev1.Taint {
	isMarked := func(node *corev1.Node) bool { return slices.ContainsFunc(node.Spec.Taints, marksLinux) }
	if !slices.ContainsFunc(linuxNodes, isMarked) {
		return nil
	}
	var needed []corev1.Taint
	fitOn, pinned := Fitter(s, w), !Admits(s, w, corev1.Windows)
	for _, node := range linuxNodes {
		node = WithoutTransientTaints(node)
		fit := fitOn(node)
		// A workload that selects Linux and already fits a node is not edited, since that would restart it for no benefit.
		if fit.Schedulable() && pinned {
			return nil
		}
		if !fit.Selected || fit.Taint == nil || slices.Contains(needed, *fit.Taint) {
			continue
		}
		taints := Untolerated(s, w, node)
		if !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !marksLinux(taint) }) {
			needed = append(needed, taints...)
		}
	}
	return needed
}

func marksLinux(taint corev1.Taint) bool {
	says := func(word string) bool { return isLinux(word) || strings.EqualFold(word, "linux-only") }
	return says(taint.Value) || says(path.Base(taint.Key)) && !isNegative(taint.Value)
}

// OSSelector is the nodeSelector for an operating system.
func OSSelector(os corev1.OSName) map[string]string {
	return map[string]string{corev1.LabelOSStable: string(os)}
}

// Require is the affinity for nodes that match any of the terms.
func Require(terms ...corev1.NodeSelectorTerm) *corev1.Affinity {
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
	}}
}
