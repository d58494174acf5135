package flannel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// restart deletes all Linux pods together. A rolling restart would lengthen the
// outage, since nodes on different tunnels cannot talk.
type restart struct {
	linux *installation
	// nodes names the Linux nodes that Flannel must run on.
	nodes []string
}

func (r restart) Do(ctx context.Context, run *plan.Run) error {
	configMap, err := run.Client.CoreV1().ConfigMaps(r.linux.configMapRef.Namespace).Get(ctx, r.linux.configMapRef.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conf, err := parseNetConf(configMap.Data[r.linux.key])
	if err != nil {
		return err
	}
	pods, err := r.pods(ctx, run)
	if err != nil {
		return err
	}
	run.Say("restarting " + words.Count(len(pods), "pod"))
	old := map[types.UID]bool{}
	var deletions errgroup.Group
	deletions.SetLimit(32)
	for _, pod := range pods {
		old[pod.UID] = true
		deletions.Go(func() error { return run.Client.Delete(ctx, cluster.Pods.Named(pod.Namespace, pod.Name), pod.UID) })
	}
	if err := deletions.Wait(); err != nil {
		return err
	}
	fewest := math.MaxInt
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pending, err := r.pendingNodes(ctx, run, old, conf.Backend.VNI)
		if err != nil || len(pending) == 0 {
			return wait.Done, err
		}
		advanced := len(pending) < fewest
		fewest = min(fewest, len(pending))
		return wait.State{
			PausesTimeout: advanced, For: fmt.Sprintf("Flannel to run with VNI %d on %s", conf.Backend.VNI, words.List(pending)),
		}, nil
	})
}

func (r restart) pods(ctx context.Context, run *plan.Run) ([]snapshot.Pod, error) {
	list, err := run.Client.CoreV1().Pods(r.linux.set.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(r.linux.set.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	var pods []snapshot.Pod
	for i := range list.Items {
		if pod := snapshot.Summarize(&list.Items[i]); pod.Controller == r.linux.set.UID {
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

// pendingNodes names the nodes with an old pod, no ready new one, or another VNI.
func (r restart) pendingNodes(ctx context.Context, run *plan.Run, old map[types.UID]bool, vni int) ([]string, error) {
	pods, err := r.pods(ctx, run)
	if err != nil {
		return nil, err
	}
	nodes, err := run.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	hasOld, hasNew := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		hasOld[pod.Node] = hasOld[pod.Node] || old[pod.UID]
		hasNew[pod.Node] = hasNew[pod.Node] || !old[pod.UID] && pod.Ready
	}
	var pending []string
	for _, node := range nodes.Items {
		if slices.Contains(r.nodes, node.Name) &&
			(hasOld[node.Name] || !hasNew[node.Name] || reportedVNI(&node, r.linux.prefix()) != vni) {
			pending = append(pending, node.Name)
		}
	}
	return pending, nil
}
