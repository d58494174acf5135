package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/lab/tools"
)

var kubeletPort = Port{corev1.ProtocolTCP, 10250}

// Runtime is the part of a node that differs between Linux and Windows.
type Runtime interface {
	// HasNetwork reports whether a CNI configuration exists.
	HasNetwork() bool
	// SetUpPod runs the CNI plugin for a new pod.
	SetUpPod() (PodNetwork, error)
	// Program returns the runtime's own simulation of a container's program, or nil if it has none.
	Program(c *Container) Program
}

// Kubelet registers a node and runs its pods.
type Kubelet struct {
	Config *rest.Config
	// Node is the Node object that the kubelet registers.
	Node     *corev1.Node
	Machine  *Machine
	Runtime  Runtime
	Registry *Registry
	// ReservedMemory is subtracted from the node's allocatable memory.
	ReservedMemory resource.Quantity
	// MaxPods is 110 when zero.
	MaxPods int64
	// Addresses returns the CIDR or the single address for a pod. If it is nil, the address comes from the node's podCIDR.
	Addresses func(*corev1.Pod) (netip.Prefix, error)
	// Images has the names of the pulled images. A host passes the same map again when its kubelet restarts.
	Images *sync.Map
	// Down makes the node report that it is not Ready.
	Down atomic.Bool

	client kubernetes.Interface
	mutex  sync.Mutex
	pods   map[types.UID]*podWorker
}

// NewNode is a node as a kubelet first describes it.
func NewNode(name string, os corev1.OSName, info corev1.NodeSystemInfo) *corev1.Node {
	info.OperatingSystem, info.Architecture = string(os), "amd64"
	return &corev1.Node{Status: corev1.NodeStatus{NodeInfo: info}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		corev1.LabelHostname: name, corev1.LabelOSStable: string(os), corev1.LabelArchStable: "amd64",
		"beta.kubernetes.io/os": string(os), "beta.kubernetes.io/arch": "amd64",
	}}}
}

// Run returns when ctx ends and the pods have stopped. Like a real kubelet, it
// registers only at its start.
func (k *Kubelet) Run(ctx context.Context) (err error) {
	config := rest.CopyConfig(k.Config)
	config.UserAgent = k.userAgent()
	k.client, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(k.Machine.IP, "0"))
	if err != nil {
		return err
	}
	k.pods, k.Images = map[types.UID]*podWorker{}, cmp.Or(k.Images, &sync.Map{})
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(k.serveLogs)}}
	server.StartTLS()
	defer server.Close()

	node := k.Node.DeepCopy()
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods: *resource.NewQuantity(cmp.Or(k.MaxPods, 110), resource.DecimalSI),
	}
	allocatable := node.Status.Capacity.Memory().DeepCopy()
	allocatable.Sub(k.ReservedMemory)
	// A Windows kubelet runs even if it reserves more than the machine has.
	if allocatable.Sign() < 0 {
		allocatable.Set(0)
	}
	node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	node.Status.Allocatable[corev1.ResourceMemory] = allocatable
	node.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: k.Machine.IP}, {Type: corev1.NodeHostName, Address: node.Name},
	}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(listener.Addr().(*net.TCPAddr).Port)
	node.Status.Conditions = []corev1.NodeCondition{k.readiness()}
	err = retryRequest(ctx, func() error {
		_, err := k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		return err
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("registering %s: %w", node.Name, err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { k.report(ctx, node.Status) })
	for ctx.Err() == nil {
		k.watchPods(ctx, &running)
		_ = tools.Sleep(ctx, 200*time.Millisecond)
	}
	return nil
}

// userAgent starts with the program's name, which the API server puts into managedFields.
func (k *Kubelet) userAgent() string {
	info, program := k.Node.Status.NodeInfo, "kubelet"
	if info.OperatingSystem == string(corev1.Windows) {
		program += ".exe"
	}
	return fmt.Sprintf("%s/%s (%s/%s) kubernetes/unknown", program, info.KubeletVersion, info.OperatingSystem, info.Architecture)
}

// retryRequest sends a request until the API server accepts or rejects it, as a real kubelet does.
func retryRequest(ctx context.Context, send func() error) (err error) {
	_ = tools.Until(ctx, func() bool {
		err = send()
		refusal, answered := errors.AsType[*apierrors.StatusError](err)
		return err == nil || answered && refusal.Status().Code < http.StatusTooManyRequests
	})
	return err
}

func (k *Kubelet) readiness() corev1.NodeCondition {
	condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady"}
	switch {
	case k.Down.Load():
		condition.Message = "container runtime is down"
	case !k.Runtime.HasNetwork():
		condition.Message = "container runtime network not ready: " +
			"NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"
	default:
		condition.Status, condition.Reason = corev1.ConditionTrue, "KubeletReady"
	}
	return condition
}

// report sends the node's status whenever it changes, and renews the node's Lease.
func (k *Kubelet) report(ctx context.Context, status corev1.NodeStatus) {
	var sent corev1.NodeCondition
	var beat time.Time
	for ; ctx.Err() == nil; _ = tools.Sleep(ctx, 30*time.Millisecond) {
		if now := k.readiness(); now != sent && k.sendStatus(ctx, status, now) == nil {
			sent = now
		}
		if time.Since(beat) > 10*time.Second {
			beat = time.Now()
			// Once the node controller has seen a Lease without a renewTime, it treats no later renewal as newer.
			lease := &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Name: k.Node.Name}, Spec: coordinationv1.LeaseSpec{RenewTime: ptr.To(metav1.NowMicro())},
			}
			leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
			_, _ = leases.Create(ctx, lease, metav1.CreateOptions{})
			if lease, err := leases.Get(ctx, lease.Name, metav1.GetOptions{}); err == nil {
				lease.Spec.RenewTime = ptr.To(metav1.NowMicro())
				_, _ = leases.Update(ctx, lease, metav1.UpdateOptions{})
			}
		}
	}
}

func (k *Kubelet) sendStatus(ctx context.Context, status corev1.NodeStatus, ready corev1.NodeCondition) error {
	ready.LastHeartbeatTime, ready.LastTransitionTime = metav1.Now(), metav1.Now()
	status.Conditions = []corev1.NodeCondition{ready}
	// Cluster API does not count a Machine as ready if its node lacks one of these conditions.
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := k.client.CoreV1().Nodes().Get(ctx, k.Node.Name, metav1.GetOptions{})
		if err == nil {
			// A controller reports the extended resources, so the kubelet keeps them.
			status.Capacity = withExtended(status.Capacity, node.Status.Capacity)
			status.Allocatable = withExtended(status.Allocatable, node.Status.Allocatable)
			node.Status = status
			_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}

func withExtended(own, reported corev1.ResourceList) corev1.ResourceList {
	all := own.DeepCopy()
	for name, amount := range reported {
		if strings.Contains(string(name), "/") {
			all[name] = amount
		}
	}
	return all
}

// watchPods starts with every pod that exists, and returns when the watch breaks.
func (k *Kubelet) watchPods(ctx context.Context, running *sync.WaitGroup) {
	options := metav1.ListOptions{ResourceVersion: "0", FieldSelector: fields.OneTermEqualSelector("spec.nodeName", k.Node.Name).String()}
	events, err := k.client.CoreV1().Pods("").Watch(ctx, options)
	if err != nil {
		return
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return
		}
		k.mutex.Lock()
		worker := k.pods[pod.UID]
		if worker == nil {
			k.Registry.noteBinding(k.Node, pod)
			worker = newPodWorker(ctx, k, pod)
			k.pods[pod.UID] = worker
			running.Go(func() { worker.run(ctx) })
		}
		if event.Type == watch.Deleted {
			delete(k.pods, pod.UID)
		}
		k.mutex.Unlock()
		worker.shownUnready.Store(!isReady(pod.Status))
		if event.Type == watch.Deleted || pod.DeletionTimestamp != nil {
			running.Go(worker.stop)
		}
	}
}

// serveLogs answers /containerLogs/NAMESPACE/POD/CONTAINER.
func (k *Kubelet) serveLogs(w http.ResponseWriter, r *http.Request) {
	if !k.Machine.Reachable(kubeletPort) {
		panic(http.ErrAbortHandler)
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, worker := range k.pods {
		name, found := strings.CutPrefix(r.URL.Path, "/containerLogs/"+worker.pod.Namespace+"/"+worker.pod.Name+"/")
		if found && worker.logs[name] != nil {
			_, _ = w.Write([]byte(worker.logs[name].String()))
			return
		}
	}
	http.NotFound(w, r)
}
