package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/lists"
)

// PermanentTolerations drops the tolerations with tolerationSeconds, which only delay an eviction.
func PermanentTolerations(tolerations []corev1.Toleration) []corev1.Toleration {
	return lists.Where(tolerations, func(t corev1.Toleration) bool { return t.TolerationSeconds == nil })
}

// Tolerates reports whether a pod can stay permanently on a node with all the taints.
func Tolerates(tolerations []corev1.Toleration, taints ...corev1.Taint) bool {
	lasting := PermanentTolerations(tolerations)
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return !scheduling.TolerationsTolerateTaint(klog.Background(), lasting, &taint, true)
	})
}

// NewNoExecute lists the NoExecute taints that a change gives a node.
func NewNoExecute(before, after *corev1.Node) []corev1.Taint {
	return lists.Where(after.Spec.Taints, func(taint corev1.Taint) bool {
		old := slices.ContainsFunc(before.Spec.Taints, func(t corev1.Taint) bool { return t.ToString() == taint.ToString() })
		return !old && taint.Effect == corev1.TaintEffectNoExecute
	})
}

// WithClass returns a copy of a pod's spec with the selector and the tolerations that admission adds for a class, which may be nil.
func WithClass(spec *corev1.PodSpec, class *nodev1.RuntimeClass) *corev1.PodSpec {
	admitted := *spec
	if class != nil && class.Scheduling != nil {
		admitted.NodeSelector = labels.Merge(spec.NodeSelector, class.Scheduling.NodeSelector)
		admitted.Tolerations = slices.Concat(spec.Tolerations, class.Scheduling.Tolerations)
	}
	return &admitted
}

// MissingLabels lists, as KEY=VALUE, what a node selector asks for and the node lacks.
func MissingLabels(selector map[string]string, node *corev1.Node) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if node.Labels[key] != selector[key] {
			pairs = append(pairs, key+"="+selector[key])
		}
	}
	return pairs
}
