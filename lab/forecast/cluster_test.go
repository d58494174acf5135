package forecast

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

const (
	// waitLimit is generous, because only a failing test reaches it.
	waitLimit = 3 * time.Minute
	// startDelay leaves a window in which a new pod is not ready. No result depends on its length.
	startDelay = 150 * time.Millisecond
)

// world is a control plane whose kubelets only report status.
type world struct {
	lab    kubernetes.Interface
	dormer *cluster.Client

	mutex sync.Mutex
	// ready has the names of each workload's ready pods. It is updated on every watch event.
	ready map[app]map[string]bool
	// fewest is the lowest number to which a workload's ready pods have dropped. A workload that has lost no pod has no entry.
	fewest map[app]int
}

// app names a workload by its pods' label.
type app struct{ namespace, name string }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *world {
	klog.SetLogger(klog.Logger{})
	must(t, tools.Require(tools.Common, tools.Newest))
	server, err := controlplane.Start(t.Context(), t.TempDir(), controlplane.Options{Release: tools.Newest})
	must(t, err)
	t.Cleanup(server.Stop)
	settings, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig(controlplane.Operator))
	must(t, err)
	w := &world{lab: server.Client, ready: map[app]map[string]bool{}, fewest: map[app]int{}}
	w.dormer, err = cluster.NewClient(settings)
	must(t, err)

	ctx := t.Context()
	events, err := w.lab.CoreV1().Pods("").Watch(ctx, metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(24 * 60 * 60))})
	must(t, err)
	go func() {
		for event := range events.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod {
				w.see(ctx, pod, event.Type == watch.Deleted)
			}
		}
	}()
	go w.renewLeases(ctx)
	return w
}

func isReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
		}
	}
	return false
}

func (w *world) see(ctx context.Context, pod *corev1.Pod, gone bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	of := app{pod.Namespace, pod.Labels["app"]}
	if w.ready[of] == nil {
		w.ready[of] = map[string]bool{}
	}
	switch ready := w.ready[of]; {
	case isReady(pod) && !gone:
		ready[string(pod.UID)] = true
	case ready[string(pod.UID)]:
		delete(ready, string(pod.UID))
		if fewest, dropped := w.fewest[of]; !dropped || len(ready) < fewest {
			w.fewest[of] = len(ready)
		}
	case !gone && pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending:
		time.AfterFunc(startDelay, func() { w.run(ctx, pod.DeepCopy()) })
	}
}

// run starts a pod, unless its image is broken or for the other OS. If the pod has changed meanwhile, its next event retries.
func (w *world) run(ctx context.Context, pod *corev1.Pod) {
	image, state := pod.Spec.Containers[0].Image, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	ready := corev1.ConditionTrue
	if image == brokenImage || strings.HasPrefix(pod.Spec.NodeName, "win") == (image == linuxImage) {
		ready, state = corev1.ConditionFalse, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, Image: image, State: state}}
	_, _ = w.lab.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
}

// observed returns a workload's current number of ready pods, and the lowest number since resetFewest.
func (w *world) observed(of app) (ready, fewest int, dropped bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	fewest, dropped = w.fewest[of]
	return len(w.ready[of]), fewest, dropped
}

func (w *world) resetFewest() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	clear(w.fewest)
}

// renewLeases keeps the node controller from marking the nodes as unreachable.
func (w *world) renewLeases(ctx context.Context) {
	leases := w.lab.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	for ticks := time.Tick(5 * time.Second); ctx.Err() == nil; <-ticks {
		nodes, _ := w.lab.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		for _, node := range nodes.Items {
			lease := &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())},
			}
			if old, err := leases.Get(ctx, node.Name, metav1.GetOptions{}); err == nil {
				lease.ResourceVersion = old.ResourceVersion
				_, _ = leases.Update(ctx, lease, metav1.UpdateOptions{})
			} else {
				_, _ = leases.Create(ctx, lease, metav1.CreateOptions{})
			}
		}
	}
}

// register returns once pods can be scheduled on the nodes. Each node has room for two pods that request a CPU.
func (w *world) register(ctx context.Context, nodes ...*corev1.Node) (err error) {
	for _, node := range nodes {
		node = node.DeepCopy()
		node.Status.Capacity = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100"), corev1.ResourceCPU: resource.MustParse("2")}
		node.Status.Allocatable = node.Status.Capacity
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
		_, failed := w.lab.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		err = errors.Join(err, failed)
	}
	for _, node := range nodes {
		err = errors.Join(err, tools.Until(ctx, func() bool {
			live, err := w.lab.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
			return err == nil && len(live.Spec.Taints) == len(node.Spec.Taints)
		}))
	}
	return err
}

// powerOff ends the pods that are left on a machine.
func (w *world) powerOff(ctx context.Context, namespace, node string) error {
	return w.lab.CoreV1().Pods(namespace).DeleteCollection(ctx,
		metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
}

// eventually polls until check returns "", and otherwise fails with the last problem that it returned.
func eventually(t *testing.T, check func() string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	var last string
	if tools.Until(ctx, func() bool { last = check(); return last == "" }) != nil {
		t.Fatal(last)
	}
}
