package guard

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// After the last pin, dormer watches this long for a controller that reverts one. longWatch is for a tool that is known to reconcile.
const (
	shortWatch = 2 * time.Second
	longWatch  = 10 * time.Second
)

// pinWatch runs a pin's action and then checks all pins so far. Every step that adds a node comes after it.
type pinWatch struct {
	pin   plan.Action
	known *snapshot.Snapshot
	nodes []*corev1.Node
	sets  []cluster.Ref
	watch time.Duration
}

// watchPins makes each pin fail if it or an earlier pin has been reverted. Only the last pin waits to see whether that happens.
func watchPins(s *snapshot.Snapshot, pins []*plan.Step, nodes []*corev1.Node) {
	var last *pinWatch
	var sets []cluster.Ref
	watch := shortWatch
	for _, step := range pins {
		ref := step.Target.Object
		object := cluster.Wrap(cluster.DaemonSets, s.DaemonSet(ref.Namespace, ref.Name))
		if owner, managed := object.ManagingTool(); managed && owner.Tool != cluster.Helm {
			watch = longWatch
		}
		sets = append(sets, object.Ref)
		last = &pinWatch{pin: step.Action, known: s, nodes: nodes, sets: sets}
		step.Action = last
	}
	if last != nil {
		last.watch = watch
	}
}

func (h *pinWatch) Do(ctx context.Context, run *plan.Run) error {
	clock := wait.Clock(ctx)
	start := clock.Now()
	if err := h.pin.Do(ctx, run); err != nil {
		return err
	}
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		over := clock.Since(start) >= h.watch
		for _, ref := range h.sets {
			set, err := run.Client.AppsV1().DaemonSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return wait.Done, err
			}
			if placement.CanRunOnWindowsNode(h.known, snapshot.DaemonSetWorkload(set), h.nodes) {
				return wait.Done, revertedPinError(cluster.Wrap(cluster.DaemonSets, set))
			}
		}
		if over {
			return wait.Done, nil
		}
		return wait.State{PausesTimeout: true, For: "a moment, to check that nothing reverts the pins"}, nil
	})
}

func revertedPinError(set *cluster.Object) error {
	who := "a controller or an admission webhook"
	how := "Find it with `" + set.Ref.Kubectl("get") + " -o yaml --show-managed-fields`, and pin the DaemonSet in its source."
	if owner, managed := set.ManagingTool(); managed {
		who = owner.String() + ", most likely"
		how = owner.HowToPin()
	}
	return fmt.Errorf("the pin of %s was reverted immediately, by %s. The DaemonSet would be scheduled on Windows, so no node was added.\n%s",
		set.Ref, who, how)
}
