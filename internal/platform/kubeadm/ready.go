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

// awaitReady returns once the node has registered and is Ready, with that kubelet unless it is nil.
func awaitReady(ctx context.Context, run *plan.Run, name string, kubelet *version.Version) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		node, err := run.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return wait.For(name + " to register"), nil
		} else if err != nil {
			return wait.Done, err
		}
		if own := snapshot.KubeletVersion(node); kubelet != nil && (own == nil || !own.EqualTo(kubelet)) {
			return wait.For(fmt.Sprintf("%s to report the kubelet v%s", name, kubelet)), nil
		}
		if snapshot.NotReady(node) != "" {
			return wait.For(name + " to get its pod network and be Ready"), nil
		}
		return wait.Done, nil
	})
}

// awaitNetwork returns once a node that was Ready has its add-ons and is still Ready. After a restart of Windows, the old CNI
// file makes a node Ready too early. Flannel's pod then takes the file away, and may put it back only after kube-proxy has started.
func awaitNetwork(ctx context.Context, run *plan.Run, name string, addons addon.List) error {
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) { return addons.Status(ctx, run.Client, name) })
	if err != nil {
		return err
	}
	return awaitReady(ctx, run, name, nil)
}
