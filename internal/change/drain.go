package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// Drain adds the steps that empty the nodes, and returns the ID of each node's
// last one. All are cordoned first, so that no pod moves twice.
func (b Basis) Drain(p *plan.Plan, nodes []*corev1.Node, force bool) map[string]string {
	if len(nodes) == 0 {
		return nil
	}
	cordon := &plan.Step{
		ID: "cordon", Description: "Stop new pods from going to " + words.List(snapshot.Names(nodes)),
		Impact: plan.Impact{Effect: plan.Adds}, Access: cluster.Nodes.Named("", "").Access("get", "update"),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			for _, node := range nodes {
				if err := updateNode(ctx, run, node.Name, cordoned); err != nil && !apierrors.IsNotFound(err) {
					return err
				}
			}
			return nil
		}),
	}
	p.Then(cordon)
	last := map[string]string{}
	for _, node := range nodes {
		pods := evictable(b.Snapshot, node.Name)
		if bare := unmanaged(pods); len(bare) > 0 && !force {
			p.Block(fmt.Sprintf("%s runs %s, which no controller would start again elsewhere.", node.Name, words.List(bare)), "Move or delete them. `dormer remove --force` evicts them all the same.")
		}
		last[node.Name] = "drain/" + node.Name
		p.Add(&plan.Step{
			ID: last[node.Name], Needs: []string{cordon.ID},
			Description: "Evict the pods of " + node.Name + ", within their disruption budgets",
			Impact:      plan.Impact{Effect: plan.Restarts, Pods: len(pods)},
			Access:      evictionAccess(), Action: eviction{node: node},
		})
	}
	return last
}

func evictionAccess() []cluster.Access {
	return slices.Concat(cluster.Pods.Named("", "").Access("get", "list"), cluster.DaemonSets.Named("", "").Access("get"),
		[]cluster.Access{{Verb: "create", Object: cluster.Pods.Named("", ""), Subresource: "eviction"}})
}

// Empty cordons and drains a node that came after the plan was made.
func Empty(ctx context.Context, run *plan.Run, node *corev1.Node) error {
	if err := updateNode(ctx, run, node.Name, cordoned); err != nil {
		return err
	}
	return eviction{node: node}.Do(ctx, run)
}

func cordoned(node *corev1.Node) { node.Spec.Unschedulable = true }

func unmanaged(pods []snapshot.Pod) []string {
	var names []string
	for _, pod := range pods {
		if pod.Controller == "" {
			names = append(names, cluster.Pods.Named(pod.Namespace, pod.Name).String())
		}
	}
	return names
}

type eviction struct {
	node *corev1.Node
	// sparesBare fails for a pod that has no controller, which may have come since the plan dealt with those.
	sparesBare bool
}

func (e eviction) Do(ctx context.Context, run *plan.Run) error {
	return e.run(ctx, run, "stays cordoned")
}

// run takes what becomes of the node if a budget holds, for the error.
func (e eviction) run(ctx context.Context, run *plan.Run, fate string) error {
	// The helper's own Timeout knows only the real clock.
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := wait.Clock(ctx).AfterFunc(run.Wait.Timeout, cancel)
	defer timer.Stop()
	refusals := &refusalLog{say: run.Say}
	helper := &drain.Helper{
		Ctx: limited, Client: run.Client, GracePeriodSeconds: -1,
		IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, Out: io.Discard, ErrOut: refusals,
		Force: !e.sparesBare, EvictErrorRetryDelay: run.Wait.Timeout / 120,
	}
	if e.sparesBare {
		// A probe that a killed run has left has no controller either, and the next probes delete it.
		helper.PodSelector = cluster.ManagedByLabel + "!=" + cluster.Manager
	}
	if snapshot.NotReady(e.node) != "" {
		// No kubelet will confirm that the pods have ended.
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	err := drain.RunNodeDrain(helper, e.node.Name)
	if err == nil || limited.Err() == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	// The time is up. The pods that are left say why: a budget that refused at first may have let its pod go since.
	gaveUp := fmt.Sprintf("gave up after %s waiting for the pods of %s to end", run.Wait.Timeout, e.node.Name)
	helper.Ctx = ctx
	left, failures := helper.GetPodsForDeletion(e.node.Name)
	if len(failures) > 0 {
		return fmt.Errorf("%s: %w", gaveUp, errors.Join(failures...))
	}
	pods := left.Pods()
	var terminating []string
	for _, pod := range pods {
		name := pod.Name + " -n " + pod.Namespace
		if pod.DeletionTimestamp != nil {
			terminating = append(terminating, name)
		} else if refusals.has(name) {
			return fmt.Errorf("%s %s, because %s. Scale that workload down or change its PodDisruptionBudget, and run the command again",
				e.node.Name, fate, heldBack+name)
		}
	}
	if len(terminating) == 0 || len(terminating) < len(pods) {
		return fmt.Errorf("%s: %w", gaveUp, err)
	}
	return fmt.Errorf("%s; still terminating: %s", gaveUp, words.List(terminating))
}

const heldBack = "a disruption budget holds back the pod "

// refusalLog turns the drain library's complaints into progress.
type refusalLog struct {
	say   func(string)
	mutex sync.Mutex
	// pods are those that a budget has refused, each as "NAME -n NAMESPACE".
	pods []string
}

func (l *refusalLog) Write(line []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	pod, found := strings.CutPrefix(string(line), "error when evicting pods/")
	pod, _, _ = strings.Cut(strings.ReplaceAll(pod, `"`, ""), " (will retry")
	if found && strings.Contains(string(line), "disruption budget") && !slices.Contains(l.pods, pod) {
		l.pods = append(l.pods, pod)
		l.say(heldBack + pod)
	}
	return len(line), nil
}

func (l *refusalLog) has(pod string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Contains(l.pods, pod)
}

// DeleteNode is the step that deletes a Node.
func DeleteNode(node *corev1.Node, needs string) *plan.Step {
	object := cluster.Wrap(cluster.Nodes, node)
	return &plan.Step{
		ID: "delete/" + node.Name, Needs: []string{needs}, Description: "Delete " + object.Ref.String(),
		Impact: plan.Impact{Effect: plan.Deletes}, Access: object.Ref.Access("get", "delete"), Action: deleteObjects{object},
	}
}
