package sim

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// AzureNodeManager is the name of an image that exists for both Linux and Windows.
const AzureNodeManager = "azure-cloud-node-manager"

// CloudTaint is the taint that a kubelet with an external cloud provider adds, even if it already has it.
var CloudTaint = corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}

// AzureProviderID returns the providerID of the VM with the given name.
func AzureProviderID(name string) string {
	return "azure:///subscriptions/lab/resourceGroups/lab/providers/Microsoft.Compute/virtualMachines/" + name
}

// InitializeAzureNode simulates cloud-node-manager, which skips a node that has no taint with CloudTaint's key.
func InitializeAzureNode(ctx context.Context, client kubernetes.Interface, name string) error {
	isCloudTaint := func(taint corev1.Taint) bool { return taint.Key == CloudTaint.Key }
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil || !slices.ContainsFunc(node.Spec.Taints, isCloudTaint) {
			return err
		}
		node.Spec.ProviderID = AzureProviderID(name)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isCloudTaint)
		_, err = client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
