package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/lab/tools"
)

// UpgradeLinux has the Linux nodes report the control plane's version, as they do once their own upgrade is done.
// Until then, the control plane's node looks like one whose API server has not been upgraded yet.
func (l *Lab) UpgradeLinux(ctx context.Context) error {
	nodes, err := l.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=linux"})
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"status":{"nodeInfo":{"kubeletVersion":%q}}}`, l.Version)
	for _, node := range nodes.Items {
		if _, err := l.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	return nil
}

const shopWithBudget = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      runtimeClassName: windows-2022
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor,
           labelSelector: {matchLabels: {app: shop}}}
      containers: [{name: shop, image: "registry.example.com/windows/shop:ltsc2022"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 2, selector: {matchLabels: {app: shop}}}
`

// AddShopWithBudget spreads three pods over the Windows nodes, with a disruption budget that keeps two of them.
func (l *Lab) AddShopWithBudget(ctx context.Context) error {
	_, err := l.Kubectl(ctx, shopWithBudget, "create", "-f", "-")
	return errors.Join(err, l.AwaitWorkloads(ctx))
}

// WatchShop watches those pods until ctx ends, and then sends the lowest number of ready pods that it saw.
func (l *Lab) WatchShop(ctx context.Context) <-chan int32 {
	result := make(chan int32, 1)
	go func() {
		fewest := int32(math.MaxInt32)
		for ; ctx.Err() == nil; _ = tools.Sleep(ctx, 50*time.Millisecond) {
			if shop, err := l.Client.AppsV1().Deployments(metav1.NamespaceDefault).Get(ctx, "shop", metav1.GetOptions{}); err == nil {
				fewest = min(fewest, shop.Status.ReadyReplicas)
			}
		}
		// If the Deployment was never read, the result is 0.
		result <- fewest % math.MaxInt32
	}()
	return result
}
