package maintenance

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// marksAnnotation on a Node holds the Marks that dormer last gave it, so that it can take off those that leave the file.
const marksAnnotation = "dormer.dev/applied"

// csiAnnotation is on a Node whose kubelet has registered a storage driver. The kubelet then sets that driver's labels as its own.
const csiAnnotation = "csi.volume.kubernetes.io/nodeid"

// NodeMetadata are the labels and taints that the file gives a node.
type NodeMetadata struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`

	// registered is set where dormer gives them to the kubelet, which registers with no others.
	registered bool
}

// MetadataOf are those of a pool whose kubelets dormer sets up.
func MetadataOf(pool config.Pool) NodeMetadata {
	return NodeMetadata{Labels: pool.NodeLabels(), Taints: pool.NodeTaints(), registered: true}
}

func (m NodeMetadata) has(taint corev1.Taint) bool {
	return slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool { return t.ToString() == taint.ToString() })
}

func (m NodeMetadata) recordOn(node *corev1.Node) {
	m.Labels = maps.Clone(m.Labels)
	maps.DeleteFunc(m.Labels, func(key, _ string) bool { return isDormers(key) })
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, marksAnnotation, string(cluster.JSON(m)))
}

// RecordMetadata notes what a node has registered with, unless it has a record already.
func RecordMetadata(ctx context.Context, run *plan.Run, name string, marks NodeMetadata) error {
	return updateNode(ctx, run, name, func(node *corev1.Node) {
		if _, recorded := recordedOn(node); !recorded {
			marks.recordOn(node)
		}
	})
}

func recordedOn(node *corev1.Node) (marks NodeMetadata, recorded bool) {
	err := json.Unmarshal([]byte(node.Annotations[marksAnnotation]), &marks)
	return marks, err == nil
}

// StaleMetadata lists what dormer put on a node and is no longer wanted. A value that someone has changed since is theirs.
func StaleMetadata(b steps.Input, node *corev1.Node, wanted NodeMetadata) NodeMetadata {
	put, recorded := recordedOn(node)
	if !recorded {
		put = deduceMarks(b, node, wanted.registered)
	}
	stale := NodeMetadata{Labels: map[string]string{}}
	for key, value := range put.Labels {
		_, isWanted := wanted.Labels[key]
		if has, found := node.Labels[key]; found && has == value && !isWanted {
			stale.Labels[key] = value
		}
	}
	for _, taint := range node.Spec.Taints {
		if put.has(taint) && !wanted.has(taint) {
			stale.Taints = append(stale.Taints, taint)
		}
	}
	return stale
}

// deduceMarks is for a node without a record, such as one that joined by script. Its labels show who set them.
// Its taints do not, but dormer's RuntimeClass tolerates only taints that came from a file.
func deduceMarks(b steps.Input, node *corev1.Node, byKubelet bool) NodeMetadata {
	put := NodeMetadata{Labels: map[string]string{}}
	for key, value := range node.Labels {
		if isSetBy(node, key, cluster.Manager) && !isDormers(key) || byKubelet && isRegistered(node, key) && node.Annotations[csiAnnotation] == "" {
			put.Labels[key] = value
		}
	}
	for _, class := range b.Snapshot.RuntimeClasses {
		own := b.Snapshot.OwnObject(cluster.RuntimeClasses.Named("", class.Name)) != nil
		if !own || !byKubelet || class.Scheduling == nil || placement.Unmet(class.Scheduling.NodeSelector, node) != nil {
			continue
		}
		for _, taint := range node.Spec.Taints {
			if slices.Contains(class.Scheduling.Tolerations, placement.Tolerate([]corev1.Taint{taint})[0]) {
				put.Taints = append(put.Taints, taint)
			}
		}
	}
	return put
}

// unknownLabels is a note on the labels that may have come from the file or from a storage driver, or empty.
func unknownLabels(node *corev1.Node, wanted NodeMetadata) string {
	if _, recorded := recordedOn(node); recorded || !wanted.registered || node.Annotations[csiAnnotation] == "" {
		return ""
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(node.Labels)), func(key string) bool {
		_, isWanted := wanted.Labels[key]
		return isWanted || !isRegistered(node, key) || strings.Contains(key, "topology") || strings.Contains(key, "csi")
	})
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("Node %s has %s, which the file does not. It stays, since a storage driver may have set it. To take it off: %s %s-",
		node.Name, words.List(keys), cluster.Nodes.Named("", node.Name).Kubectl("label"), strings.Join(keys, "- "))
}

// isRegistered reports whether the kubelet set a label that is not one of Kubernetes' or dormer's own.
func isRegistered(node *corev1.Node, key string) bool {
	prefix, _, prefixed := strings.Cut(key, "/")
	builtIn := prefixed && (strings.HasSuffix("."+prefix, ".kubernetes.io") || strings.HasSuffix("."+prefix, ".k8s.io"))
	return !builtIn && !isDormers(key) && isSetBy(node, key, "kubelet", "kubelet.exe")
}

func isDormers(key string) bool { return strings.HasPrefix(key, "dormer.dev/") }

// isSetBy reports whether one of the managers has set a label, and nobody else has since.
func isSetBy(node *corev1.Node, key string, managers ...string) bool {
	found := false
	for _, entry := range node.ManagedFields {
		if cluster.Manages(entry, []string{"metadata", "labels", key}) {
			if !slices.Contains(managers, entry.Manager) {
				return false
			}
			found = true
		}
	}
	return found
}
