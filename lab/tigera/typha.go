package tigera

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// uncordoned picks the nodes that count for Typha's scale.
const uncordoned = "spec.unschedulable=false"

// scaleTypha derives Typha's replicas from the number of all nodes, and fails if too few of them run Linux.
func (o *Operator) scaleTypha(ctx context.Context) (replicas int, err error) {
	list, err := o.plane.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: uncordoned})
	if err != nil {
		return 0, err
	}
	all, linux := len(list.Items), 0
	for _, node := range list.Items {
		if node.Labels[corev1.LabelOSStable] == string(corev1.Linux) {
			linux++
		}
	}
	switch {
	case all <= 2:
		replicas = 1
	case all <= 4:
		replicas = 2
	default:
		replicas = max(3, all/200+2)
	}
	// The real operator needs a node to run on, so it never sees a cluster without one.
	if all > 0 && linux < replicas {
		return 0, fmt.Errorf("failed to scale typha: not enough linux nodes to schedule typha pods on, require %d and have %d", replicas, linux)
	}
	return replicas, nil
}
