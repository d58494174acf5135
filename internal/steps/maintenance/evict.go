package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// EvictionAccess is what a step needs to evict pods.
func EvictionAccess() []cluster.Access {
	pods := cluster.Pods.Named("", "")
	evict := cluster.Access{Verb: "create", Object: pods, Subresource: "eviction"}
	return slices.Concat(pods.Access("list"), []cluster.Access{evict}, cluster.Jobs.Named("", "").Access("get"))
}

// eviction evicts the pods of one node.
// kubectl drain evicts them all at once, which takes down a workload that has all its replicas there and no disruption budget.
// This keeps one ready pod of each workload, unless the plan showed an outage.
type eviction struct {
	snapshot *snapshot.Snapshot
	node     *corev1.Node
	// only selects the pods to evict. If it is nil, all pods are evicted.
	only func(*corev1.Pod) bool
	// consequence says what happens to the node if a pod cannot be evicted. It is used in errors.
	consequence string

	// down is set while the node is not Ready. That may have changed since node was read.
	down   bool
	scales map[cluster.Ref]snapshot.Scale
	// pods contains the pods that were on the node at the start. A replacement that is scheduled on the same node is not evicted.
	pods map[types.UID]bool
	// moved contains one evicted pod of each workload.
	moved map[cluster.Ref]*corev1.Pod
	// retries says how many more evictions each Job survives. A Job is read only once, because its status counts an eviction late.
	retries  map[types.UID]int
	messages map[string]bool
}

func (e *eviction) Do(ctx context.Context, run *plan.Run) error {
	e.scales = e.snapshot.Scales()
	e.moved = map[cluster.Ref]*corev1.Pod{}
	e.retries = map[types.UID]int{}
	e.messages = map[string]bool{}
	var held *delay
	fewest := -1
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		// Without the lock, two drains could each evict a replica while relying on the other's.
		run.Evictions.Lock()
		defer run.Evictions.Unlock()
		if err := e.refreshNodeState(ctx, run); err != nil {
			return wait.Done, err
		}
		pods, err := e.remaining(ctx, run)
		if err != nil || len(pods) == 0 {
			return wait.Done, err
		}
		advanced := len(pods) < fewest
		fewest = len(pods)
		held, err = e.evictSome(ctx, run, pods)
		if held != nil {
			return wait.State{For: held.waitingFor, PausesTimeout: advanced}, err
		}
		names := words.List(lists.Map(pods, nameOf))
		return wait.State{For: fmt.Sprintf("the pods of %s to terminate: %s", e.node.Name, names), PausesTimeout: advanced}, err
	})
	if wait.IsTimeout(err) && held != nil {
		return fmt.Errorf("%s %s, because %s. %s, and run the command again", e.node.Name, e.consequence, held.why, held.fix)
	}
	return err
}

func (e *eviction) refreshNodeState(ctx context.Context, run *plan.Run) error {
	live, err := run.Client.CoreV1().Nodes().Get(ctx, e.node.Name, metav1.GetOptions{})
	e.down = err != nil || snapshot.IsNotReady(live)
	return ignoreNotFound(err)
}

func nameOf(pod *corev1.Pod) string { return pod.Name + " -n " + pod.Namespace }

// remaining lists the pods that have not terminated yet. It fails for a pod that needs more consent than the user gave.
func (e *eviction) remaining(ctx context.Context, run *plan.Run) ([]*corev1.Pod, error) {
	list, err := run.Client.PodsOn(ctx, e.node.Name)
	if err != nil {
		return nil, err
	}
	first := e.pods == nil
	if first {
		e.pods = map[types.UID]bool{}
	}
	var pods []*corev1.Pod
	var refusals []error
	for i := range list.Items {
		pod := &list.Items[i]
		summary := snapshot.Summarize(pod)
		belongsToNode := summary.ControllerKind == cluster.DaemonSets.Kind || summary.ControllerKind == cluster.Nodes.Kind
		stays := belongsToNode || e.only != nil && !e.only(pod)
		// No kubelet will confirm the end of a pod on a node that is down.
		ended := summary.Finished || pod.DeletionTimestamp != nil && e.down
		if stays || ended || !first && !e.pods[pod.UID] {
			continue
		}
		e.pods[pod.UID] = true
		pods = append(pods, pod)
		if pod.DeletionTimestamp == nil && !summary.Own {
			refusals = append(refusals, e.requireConsent(run.Consent, pod))
		}
	}
	return pods, errors.Join(refusals...)
}

// requireConsent catches a pod that was created after the plan was made.
func (e *eviction) requireConsent(consent plan.Consent, pod *corev1.Pod) error {
	switch {
	case metav1.GetControllerOfNoCopy(pod) == nil && !consent.Force:
		return fmt.Errorf("%s %s, because no controller would create the pod %s again; move it, or pass %s",
			e.node.Name, e.consequence, nameOf(pod), plan.ForceFlag)
	case len(snapshot.NewDemands(pod).EmptyDirs) > 0 && !consent.DeleteEmptyDirData:
		return fmt.Errorf("%s %s, because the pod %s has an emptyDir; to allow deleting its data, pass %s",
			e.node.Name, e.consequence, nameOf(pod), plan.EmptyDirFlag)
	}
	return nil
}

// evictSome evicts each pod that can be evicted now, and returns the delay of the first pod that cannot.
func (e *eviction) evictSome(ctx context.Context, run *plan.Run, pods []*corev1.Pod) (*delay, error) {
	var first *delay
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		held, err := e.delayForReplica(ctx, run, pod)
		if held == nil && err == nil {
			held, err = e.delayForJob(ctx, run, pod)
		}
		if held == nil && err == nil {
			held, err = e.evict(ctx, run, pod)
		}
		if err != nil {
			return first, fmt.Errorf("evicting the pod %s: %w", nameOf(pod), err)
		}
		if held != nil && !e.messages[held.why] {
			e.messages[held.why] = true
			run.Say(held.why)
		}
		first = cmp.Or(first, held)
	}
	return first, nil
}

func (e *eviction) evict(ctx context.Context, run *plan.Run, pod *corev1.Pod) (*delay, error) {
	err := run.Client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		// A StatefulSet's next pod has the same name.
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
	switch {
	case err == nil:
		e.moved[e.snapshot.OwnerOf(pod)] = pod
		if job := jobOf(pod); job != nil {
			e.retries[job.UID]--
		}
	case apierrors.IsTooManyRequests(err):
		return &delay{
			waitingFor: "a disruption budget to allow the eviction of the pod " + nameOf(pod),
			why:        "a disruption budget blocks the eviction of the pod " + nameOf(pod),
			fix:        "Give that workload more ready pods or change its PodDisruptionBudget",
		}, nil
	case apierrors.IsInternalError(err):
		// This is how the API server refuses a pod with two budgets. The error is permanent, so its type is dropped to prevent a retry.
		return nil, errors.New(err.Error())
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil, err
	}
	return nil, nil
}

// awaitScheduled returns once all pods of the evicted workloads are scheduled.
// The forecast cannot predict everything that the scheduler does, so this is the last check before a node is deleted.
func (e *eviction) awaitScheduled(ctx context.Context, run *plan.Run) error {
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		for owner, evicted := range e.moved {
			replicas, err := e.replicasOf(ctx, run, evicted)
			if err != nil {
				return wait.Done, err
			}
			pending := lists.First(replicas, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0 })
			if pending != nil && !snapshot.IsBatch(owner.Type.Kind) {
				return wait.For(fmt.Sprintf("a node for the pod %s (%s)", nameOf(pending), snapshot.Summarize(pending).Trouble)), nil
			}
		}
		return wait.Done, nil
	})
	if wait.IsTimeout(err) {
		return fmt.Errorf("%w\n%s is drained, but was not removed. To use it again: kubectl uncordon %[2]s", err, e.node.Name)
	}
	return err
}
