package placement

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// A hint is too weak to decide the OS of a workload, but too strong to ignore.
// Each hint function describes the first hint that it finds, or returns "".

// placementHint looks for placement that suggests Windows nodes without using the OS label.
func placementHint(s *snapshot.Snapshot, w snapshot.Workload, pools []config.Pool) string {
	for _, r := range Requirements(w.Pod) {
		if asksForWindows(r) {
			return "it selects nodes by " + describe(r) + ", which suggests Windows"
		}
		if pool := poolWith(r, pools); pool != "" && !selectsNodeOf(s, w, corev1.Linux) {
			return fmt.Sprintf("it selects nodes by %s, a label of the Windows pool %s", describe(r), pool)
		}
		asksForPool := r.Key == config.PoolLabel && (r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpExists)
		if asksForPool && !selectsNodeOf(s, w, corev1.Linux) {
			return "it selects nodes by " + describe(r) + ", which may be a Windows pool"
		}
	}
	for _, r := range preferences(w.Pod) {
		if asksForWindows(r) {
			return "it prefers nodes with " + describe(r) + ", which suggests Windows"
		}
	}
	for _, t := range w.Pod.Tolerations {
		if isForWindows(t, pools) {
			return "it tolerates the taint " + strings.TrimSuffix(t.Key+"="+t.Value, "=") + ", which suggests Windows"
		}
	}
	if class := ptr.Deref(w.Pod.RuntimeClassName, ""); windows.InName(class) || class == "hyperv" {
		return "the name of its RuntimeClass " + class + " suggests Windows"
	}
	for _, spread := range w.Pod.TopologySpreadConstraints {
		if windows.InName(spread.TopologyKey) {
			return "it spreads its pods by " + spread.TopologyKey + ", which suggests Windows"
		}
	}
	if selectsOnlyWindowsNodes(s, w) {
		return "its selector or affinity matches only Windows nodes"
	}
	return ""
}

func preferences(spec *corev1.PodSpec) []corev1.NodeSelectorRequirement {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	var all []corev1.NodeSelectorRequirement
	for _, term := range spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		all = slices.Concat(all, term.Preference.MatchExpressions, term.Preference.MatchFields)
	}
	return all
}

func describe(r corev1.NodeSelectorRequirement) string {
	if r.Operator == corev1.NodeSelectorOpIn {
		return r.Key + "=" + strings.Join(r.Values, ",")
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ",")))
}

func isNegative(value string) bool {
	return slices.Contains([]string{"false", "no", "disabled"}, strings.ToLower(value))
}

func isLinux(value string) bool { return strings.EqualFold(value, string(corev1.Linux)) }

// asksForWindows is false for a requirement that excludes Windows, such as NotIn [windows].
func asksForWindows(r corev1.NodeSelectorRequirement) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpDoesNotExist:
		return false
	case corev1.NodeSelectorOpNotIn:
		return slices.ContainsFunc(r.Values, isLinux)
	}
	return slices.ContainsFunc(r.Values, windows.InNodeName) ||
		windows.InNodeName(r.Key) && !slices.ContainsFunc(r.Values, isNegative)
}

// poolWith returns the name of a pool whose configured labels match the requirement, or nothing.
func poolWith(r corev1.NodeSelectorRequirement, pools []config.Pool) string {
	for _, pool := range pools {
		value, has := pool.Labels[r.Key]
		if has && r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, value) {
			return pool.Name
		}
	}
	return ""
}

func selectsNodeOf(s *snapshot.Snapshot, w snapshot.Workload, os corev1.OSName) bool {
	fitOn := Fitter(s, w)
	for i := range s.Nodes {
		if snapshot.OS(&s.Nodes[i]) == os && fitOn(&s.Nodes[i]).Selected {
			return true
		}
	}
	return false
}

func selectsOnlyWindowsNodes(s *snapshot.Snapshot, w snapshot.Workload) bool {
	if w.FromPod || len(Requirements(w.Pod)) == 0 {
		return false
	}
	return !selectsNodeOf(s, w, corev1.Linux) && selectsNodeOf(s, w, corev1.Windows) && len(s.NodesOf(corev1.Linux)) > 0
}

// osTaintKey matches the key of a taint that names a node's OS.
var osTaintKey = regexp.MustCompile(`(?i)(^|[/._-])(os([._-]?(type|name|family))?|operating[._-]?system)$`)

// isForWindows is false for a toleration of everything, which suggests no OS.
func isForWindows(t corev1.Toleration, pools []config.Pool) bool {
	if windows.InNodeName(t.Value) || windows.InNodeName(t.Key) && !isNegative(t.Value) {
		return true
	}
	if osTaintKey.MatchString(t.Key) && !windows.NamesLinux(t.Value) {
		return true
	}
	return slices.ContainsFunc(pools, func(pool config.Pool) bool {
		return slices.ContainsFunc(pool.NodeTaints(), func(taint corev1.Taint) bool {
			matchesValue := t.Operator == corev1.TolerationOpExists || t.Value == taint.Value
			return taint.Key == t.Key && matchesValue && cmp.Or(t.Effect, taint.Effect) == taint.Effect
		})
	})
}

func isKnown(v windows.Variants) bool { return v.Linux || len(v.Builds) > 0 }

// nameHint looks at the names of images, labels, containers and the workload. A pod that is ready on Linux overrides such a hint.
func nameHint(w snapshot.Workload, variants map[string]windows.Variants) string {
	for _, image := range ImagesOf(w.Pod) {
		if isKnown(variants[image]) {
			continue
		}
		if reason := windows.Unresolved(image); reason != "" {
			return "its image " + image + " " + reason
		}
		if windows.ImageHintsAtWindows(image) {
			return "the name of its image " + image + " suggests Windows"
		}
	}
	for _, labels := range []map[string]string{w.Labels, w.Meta.Labels} {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if windows.InName(labels[key]) || windows.InName(key) && !isNegative(labels[key]) {
				return fmt.Sprintf("its label %s=%s suggests Windows", key, labels[key])
			}
		}
	}
	for _, c := range slices.Concat(w.Pod.Containers, w.Pod.InitContainers) {
		if windows.InName(c.Name) {
			return "the name of its container " + c.Name + " suggests Windows"
		}
	}
	if windows.InName(w.Ref.Name) {
		return "its name suggests Windows"
	}
	if windows.InName(w.Ref.Namespace) {
		return "the name of its namespace suggests Windows"
	}
	return ""
}

// linuxHint is used only to contradict evidence of Windows.
func linuxHint(spec *corev1.PodSpec, variants map[string]windows.Variants) string {
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		switch {
		case isKnown(variants[c.Image]):
		case windows.IsLinuxProgram(c.Command):
			return fmt.Sprintf("its container %s runs %s", c.Name, c.Command[0])
		case windows.ImageHintsAtLinux(c.Image):
			return "the tag of its image " + c.Image + " suggests Linux"
		}
	}
	for _, r := range slices.Concat(Requirements(spec), preferences(spec)) {
		if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && isLinux(r.Values[0]) {
			return "it selects or prefers nodes with " + describe(r)
		}
	}
	return ""
}
