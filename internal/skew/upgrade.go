package skew

import corev1 "k8s.io/api/core/v1"

// UpgradeAnnotation is on a Node from its cordon to the end of its upgrade, and says whether dormer cordoned it.
// It is written together with the cordon, so that an interruption cannot leave one without the other.
const UpgradeAnnotation = "dormer.dev/upgrading"

// RestartAnnotation accompanies UpgradeAnnotation while only a node's settings are changing.
const RestartAnnotation = "dormer.dev/restarting"

// IsUpgrading reports whether a node's upgrade has started and not finished.
func IsUpgrading(node *corev1.Node) bool { return node.Annotations[UpgradeAnnotation] != "" }

// IsRestarting reports whether the upgrade in progress changes only the node's settings.
func IsRestarting(node *corev1.Node) bool {
	return IsUpgrading(node) && node.Annotations[RestartAnnotation] != ""
}
