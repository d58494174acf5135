package integration

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/kubeadm"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// labelling gives the nodes the labels and taints of a pool with these fields.
func labelling(fields string) job {
	return planned("pools: [{name: win, windows: 2022, "+fields+"}]", func(b steps.Input, p *plan.Plan) {
		pool := b.Config.Pools[0]
		for _, node := range b.NodesOf(pool.Name) {
			maintenance.UpdateMetadata(b, p, node, maintenance.MetadataOf(pool))
		}
	})
}

func TestInterruptedWhileLabellingAndTaintingNodes(t *testing.T) {
	sweep{
		files:  []string{"windows.yaml"},
		do:     labelling("labels: {team: shop}"),
		writes: []string{"PUT nodes/win-1", "PUT nodes/win-2"},
	}.run(t)
	node := mustGet[corev1.Node](t, "Node win-1")
	equal(t, "the label", node.Labels["team"], "shop")
	equal(t, "the number of taints", len(node.Spec.Taints), 1)
}

var evictingTaint = labelling("labels: {team: shop}, taints: ['spot:NoExecute']")

// failOnEarlyTaint fails if a taint would make Kubernetes evict all pods of shop.yaml at once.
func failOnEarlyTaint(ctx context.Context) error {
	node, err := get[corev1.Node](ctx, "Node win-1")
	if err != nil || !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }) {
		return err
	}
	pods, err := server.Client.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{})
	if err == nil && len(pods.Items) > 0 {
		return errors.New("win-1 has a NoExecute taint, and still runs " + pods.Items[0].Name)
	}
	return err
}

func TestInterruptedWhileMovingPodsAheadOfANoExecuteTaint(t *testing.T) {
	sweep{
		files: []string{"windows.yaml", "spare.yaml", "shop.yaml"}, controllers: controllers{failOnEarlyTaint}, do: evictingTaint,
		writes: []string{"PUT nodes/win-1", "POST pods/web-1/eviction", "POST pods/web-2/eviction", "PUT nodes/win-2"},
	}.run(t)
	equal(t, "the taints", mustGet[corev1.Node](t, "Node win-1").Spec.Taints,
		[]corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectNoExecute}})
}

// An interrupted run can leave the taint that keeps evicted pods from coming back. Applying the old file must remove it too.
func TestInterruptedWhileANoExecuteTaintComesAndTheFileIsReverted(t *testing.T) {
	plain := labelling("")
	sweep{files: []string{"windows.yaml"}, before: plain, do: evictingTaint, undo: plain, writes: []string{"PUT nodes/win-1"}}.run(t)
}

func TestInterruptedWhileRemovingNodes(t *testing.T) {
	sweep{
		files: []string{"kubeadm.yaml", "windows.yaml", "shop.yaml"}, do: removePool,
		writes: []string{"PUT nodes/win-1", "POST pods/web-1/eviction", "POST pods/web-2/eviction", "DELETE nodes/win-1", "DELETE nodes/win-2"},
	}.run(t)
}

// upgrading has what an upgrade writes to the cluster, without the work on the host between TakeOut and PutBack.
var upgrading = planned(onePool, func(b steps.Input, p *plan.Plan) {
	for _, node := range b.NodesOf("win") {
		if node.Annotations["dormer.dev/installed"] == "v1 new" && !skew.IsUpgrading(node) {
			continue
		}
		upgrade := step("upgrade/"+node.Name, func(ctx context.Context, run *plan.Run) error {
			if err := maintenance.StartUpgrade(ctx, run, b, node.Name, false); err != nil {
				return err
			}
			return maintenance.FinishUpgrade(ctx, run, node.Name, "v1 new")
		})
		upgrade.Does, upgrade.Access = maintenance.UpgradeOperations([]*corev1.Node{node}, node), maintenance.UpgradeAccess(b, node)
		p.Then(upgrade)
	}
})

func TestInterruptedWhileANodeIsDrainedAndUncordoned(t *testing.T) {
	sweep{
		files: []string{"windows.yaml", "shop.yaml"}, do: upgrading,
		writes: []string{"PUT nodes/win-1", "POST pods/web-1/eviction", "PUT nodes/win-2"},
	}.run(t)
	equal(t, "win-1 is cordoned", mustGet[corev1.Node](t, "Node win-1").Spec.Unschedulable, false)
	equal(t, "win-2 keeps the cordon that it had", mustGet[corev1.Node](t, "Node win-2").Spec.Unschedulable, true)
}

// A real join needs a host. This one only records itself and creates a token, so remove must find both through the ledger.
func TestInterruptedWhileMakingAJoinToken(t *testing.T) {
	const id = "join/win-9"
	joined := ownConfigMap("shop", "joined")
	joining := onKubeadm(onePool, func(k *kubeadm.Cluster, b steps.Input, p *plan.Plan) error {
		join := step(id, func(ctx context.Context, run *plan.Run) error {
			if _, _, err := k.NewToken(ctx, run.Client, run.Wait, time.Hour, nil); err != nil {
				return err
			}
			return run.Client.Apply(ctx, joined)
		})
		join.Tracking = plan.WhileRunning
		if b.Snapshot.OwnObject(joined.Ref) == nil || b.Ledger.IsUnfinished(id) {
			p.Then(join)
		}
		return nil
	})
	tokens := sweep{files: []string{"kubeadm.yaml"}, do: joining, undo: removeAll, writes: []string{"POST secrets"}}
	tokens.run(t)
}
