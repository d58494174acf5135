package skew

import corev1 "k8s.io/api/core/v1"

// UpgradeAnnotation is on a Node from its cordon to the end of its upgrade, and says whose the cordon is.
// It is written with the cordon, so no kill can part the two.
const UpgradeAnnotation = "dormer.dev/upgrading"

// RestartAnnotation is beside UpgradeAnnotation while only a node's settings are changing.
const RestartAnnotation = "dormer.dev/restarting"

// IsUpgrading reports whether a node's upgrade was begun and not ended.
func IsUpgrading(node *corev1.Node) bool { return node.Annotations[UpgradeAnnotation] != "" }

// IsRestarting reports whether the upgrade that was begun leaves the node's programs as they are.
func IsRestarting(node *corev1.Node) bool {
	return IsUpgrading(node) && node.Annotations[RestartAnnotation] != ""
}
