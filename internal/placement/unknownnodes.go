package placement

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

var (
	// machineLabel matches the labels for a node's location and hardware. Nobody uses them to name a pool.
	machineLabel = regexp.MustCompile(`^(beta\.)?kubernetes\.io/(os|arch)$|^(node|beta)\.kubernetes\.io/instance-type$|` +
		`^(topology|failure-domain)\.[^/]+/(zone|zone-id|region)$|^karpenter\.k8s\.aws/instance-|^node-role\.kubernetes\.io/worker$|` +
		`^(karpenter\.sh/capacity-type|eks\.amazonaws\.com/(capacityType|compute-type))$`)
	// linuxLabel matches the roles of the control plane, and what Node Feature Discovery and NVIDIA's agents set. All of these run on Linux.
	linuxLabel = regexp.MustCompile(`^node-role\.kubernetes\.io/(control-?plane|master|etcd)$|^(feature\.node\.kubernetes\.io|nvidia\.com)/`)
)

// unknownPlacement says why the nodes that a workload asks for could all be Windows nodes, though nothing suggests that they are.
// A selector for Linux would then leave its pods Pending.
func unknownPlacement(s *snapshot.Snapshot, w snapshot.Workload) string {
	required := Requirements(w.Pod)
	texts := []string{ptr.Deref(w.Pod.RuntimeClassName, "")}
	for _, r := range slices.Concat(required, preferences(w.Pod)) {
		texts = append(append(texts, r.Key), r.Values...)
	}
	for _, t := range w.Pod.Tolerations {
		texts = append(texts, t.Key, t.Value)
	}
	for _, text := range texts {
		if variable := windows.VariableIn(text); variable != "" {
			return "its placement contains the unresolved variable " + variable
		}
	}
	for _, r := range required {
		// A controller has tied this pod to its node, which says nothing of the other pods.
		isTie := w.FromPod && r.Key == metav1.ObjectNameField
		if !isTie && mayNamePool(r) && !selectsNodeOf(s, w, corev1.Linux) {
			return "it selects nodes by " + describe(r) + ", and nothing shows that those run Linux"
		}
	}
	return ""
}

// mayNamePool is false for a requirement that only excludes some nodes.
func mayNamePool(r corev1.NodeSelectorRequirement) bool {
	if r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist {
		return false
	}
	return !machineLabel.MatchString(r.Key) && !linuxLabel.MatchString(r.Key) && !slices.ContainsFunc(r.Values, windows.NamesLinux)
}
