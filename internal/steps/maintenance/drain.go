// Package maintenance cordons, drains and relabels nodes. It evicts pods in the way that package impact predicts.
package maintenance

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const drainStep plan.StepKind = "drain"

// PlanDrain adds the steps that drain nodes before their removal, and returns the ID of each node's drain step.
// All nodes are cordoned first, so that no pod moves twice. They are drained one at a time, in the order of the forecast.
func PlanDrain(in steps.Input, p *plan.Plan, nodes []*corev1.Node) map[string]string {
	if len(nodes) == 0 {
		return nil
	}
	previous := &plan.Step{
		ID: "cordon", Description: "Stop new pods from being scheduled on " + words.List(snapshot.Names(nodes)),
		Does: []impact.Operation{impact.Cordon(snapshot.Names(nodes))}, Access: cluster.Nodes.Named("", "").Access("get", "update"),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			for _, node := range nodes {
				if err := updateNode(ctx, run, node.Name, cordon); ignoreNotFound(err) != nil {
					return err
				}
			}
			return nil
		}),
	}
	p.Then(previous)
	last := map[string]string{}
	for _, node := range NotReadyFirst(nodes) {
		step := &plan.Step{
			ID: drainStep.ID(node.Name), Target: plan.Target{Object: cluster.Nodes.Named("", node.Name)}, Needs: []string{previous.ID},
			Description: "Evict the pods of " + node.Name + ", within their disruption budgets",
			Does:        []impact.Operation{impact.Drain{node.Name}}, Access: EvictionAccess(),
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error { return drain(ctx, run, in.Snapshot, node) }),
		}
		p.Add(step)
		previous = step
		last[node.Name] = step.ID
	}
	return last
}

// HasDrain reports whether PlanDrain has added a step for the node.
func HasDrain(p *plan.Plan, node string) bool { return p.HasStep(drainStep.ID(node)) }

// NotReadyFirst orders nodes for a drain.
// Pods from a NotReady node may become ready elsewhere, which lets disruption budgets allow other evictions.
func NotReadyFirst(nodes []*corev1.Node) []*corev1.Node {
	down := lists.Where(nodes, snapshot.IsNotReady)
	return append(down, lists.Without(nodes, down...)...)
}

// Drain cordons and drains a node, for a step that then removes it. seen is the snapshot that the plan was made from.
// A node that has been deleted since then is not an error.
func Drain(ctx context.Context, run *plan.Run, seen *snapshot.Snapshot, node *corev1.Node) error {
	if err := updateNode(ctx, run, node.Name, cordon); err != nil {
		return ignoreNotFound(err)
	}
	return drain(ctx, run, seen, node)
}

func drain(ctx context.Context, run *plan.Run, seen *snapshot.Snapshot, node *corev1.Node) error {
	e := &eviction{snapshot: seen, node: node, consequence: "stays cordoned"}
	predicted := slices.ContainsFunc(run.Step.Impact.Workloads, func(w impact.Workload) bool { return w.HasPendingPod })
	if err := e.Do(ctx, run); err != nil || predicted || run.Consent.Force {
		return err
	}
	return e.awaitScheduled(ctx, run)
}

// ignoreNotFound drops the error for a Node that an autoscaler or a cloud has deleted.
func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func cordon(node *corev1.Node) { node.Spec.Unschedulable = true }
