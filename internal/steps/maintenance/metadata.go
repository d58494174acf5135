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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// appliedAnnotation on a Node stores the NodeMetadata that dormer last applied, so that dormer can remove what is no longer in the file.
const appliedAnnotation = "dormer.dev/applied"

// csiAnnotation is on a Node whose kubelet has registered a storage driver. The kubelet then sets that driver's labels as its own.
const csiAnnotation = "csi.volume.kubernetes.io/nodeid"

// NodeMetadata are the labels and taints that the file gives a node.
type NodeMetadata struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`

	// registered is set if dormer passes them to the kubelet, which then registers with no others.
	registered bool
}

// MetadataOf returns the labels and taints of a pool whose kubelets dormer configures.
func MetadataOf(pool config.Pool) NodeMetadata {
	return NodeMetadata{Labels: pool.NodeLabels(), Taints: pool.NodeTaints(), registered: true}
}

func (m NodeMetadata) has(taint corev1.Taint) bool {
	return slices.ContainsFunc(m.Taints, func(t corev1.Taint) bool { return t.ToString() == taint.ToString() })
}

func (m NodeMetadata) recordOn(node *corev1.Node) {
	m.Labels = maps.Clone(m.Labels)
	maps.DeleteFunc(m.Labels, func(key, _ string) bool { return isDormerKey(key) })
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, appliedAnnotation, string(cluster.JSON(m)))
}

// RecordMetadata records what a node has registered with, unless the node already has a record.
func RecordMetadata(ctx context.Context, run *plan.Run, name string, metadata NodeMetadata) error {
	return updateNode(ctx, run, name, func(node *corev1.Node) {
		if _, recorded := recordedOn(node); !recorded {
			metadata.recordOn(node)
		}
	})
}

func recordedOn(node *corev1.Node) (metadata NodeMetadata, recorded bool) {
	err := json.Unmarshal([]byte(node.Annotations[appliedAnnotation]), &metadata)
	return metadata, err == nil
}

// StaleMetadata lists the labels and taints that dormer set on a node and that are no longer desired.
// It skips a value that someone else has changed since.
func StaleMetadata(in steps.Input, node *corev1.Node, desired NodeMetadata) NodeMetadata {
	applied, recorded := recordedOn(node)
	if !recorded {
		applied = inferMetadata(in, node, desired.registered)
	}
	stale := NodeMetadata{Labels: map[string]string{}}
	for key, value := range applied.Labels {
		_, isDesired := desired.Labels[key]
		if has, found := node.Labels[key]; found && has == value && !isDesired {
			stale.Labels[key] = value
		}
	}
	stale.Taints = lists.Where(node.Spec.Taints, func(taint corev1.Taint) bool { return applied.has(taint) && !desired.has(taint) })
	return stale
}

// inferMetadata works out what dormer set on a node without a record, such as one that joined by script.
// managedFields shows who set a label. It does not for taints, but dormer's RuntimeClass tolerates only taints that came from a file.
func inferMetadata(in steps.Input, node *corev1.Node, byKubelet bool) NodeMetadata {
	applied := NodeMetadata{Labels: map[string]string{}}
	for key, value := range node.Labels {
		patched := isSetBy(node, key, cluster.Manager) && !isDormerKey(key)
		registered := byKubelet && isRegistered(node, key) && node.Annotations[csiAnnotation] == ""
		if patched || registered {
			applied.Labels[key] = value
		}
	}
	for _, class := range in.Snapshot.RuntimeClasses {
		own := in.Snapshot.OwnObject(cluster.RuntimeClasses.Named("", class.Name)) != nil
		if !own || !byKubelet || class.Scheduling == nil || placement.MissingLabels(class.Scheduling.NodeSelector, node) != nil {
			continue
		}
		for _, taint := range node.Spec.Taints {
			if slices.Contains(class.Scheduling.Tolerations, placement.Tolerate([]corev1.Taint{taint})[0]) {
				applied.Taints = append(applied.Taints, taint)
			}
		}
	}
	return applied
}

// unknownLabels returns a note about labels that may have come either from the file or from a storage driver, or "".
func unknownLabels(node *corev1.Node, desired NodeMetadata) string {
	if _, recorded := recordedOn(node); recorded || !desired.registered || node.Annotations[csiAnnotation] == "" {
		return ""
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(node.Labels)), func(key string) bool {
		_, isDesired := desired.Labels[key]
		return isDesired || !isRegistered(node, key) || strings.Contains(key, "topology") || strings.Contains(key, "csi")
	})
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("Node %s has %s, which the file does not list. "+
		"dormer keeps it, since a storage driver may have set it. To remove it: %s %s-",
		node.Name, words.List(keys), cluster.Nodes.Named("", node.Name).Kubectl("label"), strings.Join(keys, "- "))
}

// isRegistered reports whether the kubelet set a label that is not one of Kubernetes' or dormer's own.
func isRegistered(node *corev1.Node, key string) bool {
	prefix, _, prefixed := strings.Cut(key, "/")
	builtIn := prefixed && (strings.HasSuffix("."+prefix, ".kubernetes.io") || strings.HasSuffix("."+prefix, ".k8s.io"))
	return !builtIn && !isDormerKey(key) && isSetBy(node, key, "kubelet", "kubelet.exe")
}

func isDormerKey(key string) bool { return strings.HasPrefix(key, "dormer.dev/") }

// isSetBy reports whether one of the managers has set a label, and nobody else has since.
func isSetBy(node *corev1.Node, key string, managers ...string) bool {
	return cluster.IsSetBy(node.ManagedFields, []string{"metadata", "labels", key}, managers...)
}
