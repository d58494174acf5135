package kubeadm

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// waitForReady waits until the node has registered and is Ready. If kubelet is not nil, the node must also report that version.
func waitForReady(ctx context.Context, run *plan.Run, name string, kubelet *version.Version) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		node, err := run.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return wait.For(name + " to register"), nil
		}
		if err != nil {
			return wait.Done, err
		}
		if own := snapshot.KubeletVersion(node); kubelet != nil && (own == nil || !own.EqualTo(kubelet)) {
			return wait.For(fmt.Sprintf("%s to report the kubelet v%s", name, kubelet)), nil
		}
		if !isReady(node) {
			return wait.For(name + " to get its pod network and be Ready"), nil
		}
		return wait.Done, nil
	})
}

// waitForNetwork waits until a Ready node runs its add-ons, and then until it is Ready again.
// After Windows restarts, the old CNI configuration makes the node Ready too early.
// Flannel's pod then deletes that file, and may write it again only after kube-proxy has started.
func waitForNetwork(ctx context.Context, run *plan.Run, name string, addons addon.List) error {
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) { return addons.Status(ctx, run.Client, name) })
	if err != nil {
		return err
	}
	return waitForReady(ctx, run, name, nil)
}
