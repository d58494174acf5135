package sim

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/lab/tools"
)

// backOff is much shorter than a real kubelet's, to keep tests fast.
const backOff = time.Second

// podWorker takes one pod from its binding to its deletion.
type podWorker struct {
	kubelet   *Kubelet
	pod       *corev1.Pod
	logs      map[string]*Log
	life      context.Context
	terminate context.CancelFunc
	// shownUnready is set if the API server has shown the pod as not ready since the last report. The node controller
	// marks pods as not ready while their node is not Ready, and the kubelet must mark them as ready again.
	shownUnready atomic.Bool

	mutex  sync.Mutex
	status corev1.PodStatus
}

func newPodWorker(ctx context.Context, k *Kubelet, pod *corev1.Pod) *podWorker {
	w := &podWorker{kubelet: k, pod: pod, logs: map[string]*Log{}}
	w.life, w.terminate = context.WithCancel(ctx)
	w.status = corev1.PodStatus{Phase: corev1.PodPending, HostIP: k.Machine.IP}
	for _, container := range pod.Spec.Containers {
		w.logs[container.Name] = &Log{}
		w.status.ContainerStatuses = append(w.status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: waiting("ContainerCreating", "")})
	}
	if pod.DeletionTimestamp != nil {
		w.terminate()
	}
	return w
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (w *podWorker) run(ctx context.Context) {
	if phase := w.pod.Status.Phase; phase != corev1.PodSucceeded && phase != corev1.PodFailed {
		var reporting sync.WaitGroup
		reporting.Go(func() { w.report(w.life) })
		w.runContainers(w.life)
		reporting.Wait()
	}
	<-w.life.Done()
	// If the kubelet itself is stopping, this request fails and the pod stays, as it should.
	_ = retryRequest(ctx, func() error {
		return w.kubelet.client.CoreV1().Pods(w.pod.Namespace).Delete(ctx, w.pod.Name,
			metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(w.pod.UID))})
	})
}

// stop ends a pod that was deleted.
func (w *podWorker) stop() {
	_ = tools.Until(w.life, func() bool { return !w.pod.Spec.HostNetwork || !w.kubelet.Machine.network.currentFaults().Linger })
	w.terminate()
}

func (w *podWorker) runContainers(ctx context.Context) {
	if os := w.pod.Spec.OS; os != nil && os.Name != w.kubelet.Machine.OS {
		w.update(func(s *corev1.PodStatus) {
			s.Phase = corev1.PodFailed
			s.Reason = "PodOSNotSupported"
			s.Message = "Pod was rejected: Failed to admit pod as the OS field doesn't match node OS"
		})
		return
	}
	for w.runSandbox(ctx) && w.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		continue
	}
}

// runSandbox reports whether the sandbox was stopped on the node, so that the pod needs a new one.
func (w *podWorker) runSandbox(life context.Context) bool {
	ctx, stop := context.WithCancel(life)
	defer stop()
	stack, err := w.sandbox(ctx)
	for message := ""; err != nil; stack, err = w.sandbox(ctx) {
		if err.Error() != message {
			message = err.Error()
			w.event(ctx, corev1.EventTypeWarning, "FailedCreatePodSandBox", message)
		}
		if tools.Sleep(ctx, 100*time.Millisecond) != nil {
			return false
		}
	}
	sandbox := Sandbox{Pod: w.pod, IP: stack.IP, Disconnect: func() {}, Stop: stop}
	if !w.pod.Spec.HostNetwork {
		sandbox.Disconnect = sync.OnceFunc(stack.release)
		defer sandbox.Disconnect()
	}
	if runtime, ok := w.kubelet.Runtime.(Sandboxes); ok {
		defer runtime.Add(sandbox)()
	}
	w.update(func(s *corev1.PodStatus) { s.PodIP, s.PodIPs = stack.IP, []corev1.PodIP{{IP: stack.IP}} })
	var containers sync.WaitGroup
	for i := range w.pod.Spec.Containers {
		containers.Go(func() {
			for w.runContainer(ctx, i, stack) && tools.Sleep(ctx, backOff) == nil {
				continue
			}
		})
	}
	containers.Wait()
	return ctx.Err() != nil && life.Err() == nil
}

func (w *podWorker) sandbox(ctx context.Context) (*Stack, error) {
	k := w.kubelet
	if err := k.pullSandbox(); err != nil {
		return nil, err
	}
	if w.pod.Spec.HostNetwork {
		return k.Machine.Stack, nil
	}
	podNetwork, err := k.Runtime.SetUpPod()
	if err != nil {
		return nil, fmt.Errorf("failed to setup network for sandbox: %w", err)
	}
	addresses, err := w.addresses(ctx)
	if err != nil {
		return nil, err
	}
	return k.Machine.addPod(addresses, w.pod.Namespace, podNetwork)
}

func (w *podWorker) addresses(ctx context.Context) (netip.Prefix, error) {
	k := w.kubelet
	if k.Addresses != nil {
		pod, err := k.client.CoreV1().Pods(w.pod.Namespace).Get(ctx, w.pod.Name, metav1.GetOptions{})
		if err != nil {
			return netip.Prefix{}, err
		}
		return k.Addresses(pod)
	}
	node, err := k.client.CoreV1().Nodes().Get(ctx, k.Node.Name, metav1.GetOptions{})
	if err != nil {
		return netip.Prefix{}, err
	}
	return netip.ParsePrefix(node.Spec.PodCIDR)
}

// runContainer runs a container once, and reports whether it should be restarted.
func (w *podWorker) runContainer(ctx context.Context, i int, stack *Stack) bool {
	spec := w.pod.Spec.Containers[i]
	set := func(change func(*corev1.ContainerStatus)) {
		w.update(func(s *corev1.PodStatus) { change(&s.ContainerStatuses[i]) })
	}
	if err := w.pull(ctx, spec); err != nil {
		set(func(s *corev1.ContainerStatus) { s.State = waiting("ErrImagePull", err.Error()) })
		return true
	}
	container, err := w.newContainer(ctx, spec, stack)
	if err != nil {
		set(func(s *corev1.ContainerStatus) { s.State = waiting("CreateContainerConfigError", err.Error()) })
		return true
	}
	started, ended := metav1.Now(), make(chan error, 1)
	go func() { ended <- w.runProgram(ctx, container) }()
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(30 * time.Millisecond):
			set(func(s *corev1.ContainerStatus) {
				s.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
				s.Ready = container.ready()
			})
		}
	}
	end := corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: started, FinishedAt: metav1.Now()},
	}
	if err != nil {
		_, _ = fmt.Fprintln(container.Log, err)
		end.Terminated.Reason, end.Terminated.ExitCode = "Error", 1
		if spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
			message := container.Log.String()
			end.Terminated.Message = message[max(0, len(message)-2048):]
		}
	}
	again := w.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || err != nil && w.pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	set(func(s *corev1.ContainerStatus) {
		s.State, s.Ready = end, false
		if again {
			s.State = waiting("CrashLoopBackOff", "back-off restarting failed container")
			s.LastTerminationState = end
			s.RestartCount++
		}
	})
	return again
}

func (w *podWorker) runProgram(ctx context.Context, c *Container) error {
	mayStart := func() bool { return !w.pod.Spec.HostNetwork || !w.kubelet.Machine.network.currentFaults().Stalled }
	if err := tools.Until(ctx, mayStart); err != nil {
		return err
	}
	return programOf(w.kubelet.Runtime, c)(ctx, c)
}

func (k *Kubelet) egress() Egress {
	if runtime, ok := k.Runtime.(EgressRuntime); ok {
		return runtime.Egress()
	}
	return Egress{}
}

func (k *Kubelet) pullSandbox() error {
	e := k.egress()
	if _, present := k.Images.Load(e.Sandbox); present || e.Sandbox == "" {
		return nil
	}
	if err := k.Registry.Fetch(k.Node.Name, e, e.Sandbox); err != nil {
		return fmt.Errorf("failed to get sandbox image %q: %w", e.Sandbox, err)
	}
	k.Images.Store(e.Sandbox, true)
	return nil
}

func (w *podWorker) pull(ctx context.Context, spec corev1.Container) error {
	image := spec.Image
	e := w.kubelet.egress()
	_, present := w.kubelet.Images.Load(image)
	prePulled := spec.ImagePullPolicy != corev1.PullAlways && slices.Contains(e.Pulled, image)
	if present || prePulled || w.kubelet.Registry.isCached(w.kubelet.Node, spec) {
		return nil
	}
	w.event(ctx, corev1.EventTypeNormal, "Pulling", fmt.Sprintf("Pulling image %q", image))
	if err := w.kubelet.Registry.Pull(ctx, w.kubelet.Node, e, image); err != nil {
		err = fmt.Errorf("failed to pull and unpack image %q: %w", image, err)
		w.event(ctx, corev1.EventTypeWarning, "Failed", err.Error())
		return err
	}
	w.kubelet.Images.Store(image, true)
	w.event(ctx, corev1.EventTypeNormal, "Pulled", fmt.Sprintf("Successfully pulled image %q", image))
	return nil
}

func (w *podWorker) event(ctx context.Context, kind, reason, message string) {
	now := metav1.Now()
	_, _ = w.kubelet.client.CoreV1().Events(w.pod.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", w.pod.Name, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name, UID: w.pod.UID},
		Source:         corev1.EventSource{Component: "kubelet", Host: w.kubelet.Node.Name},
		Type:           kind, Reason: reason, Message: message, Count: 1, FirstTimestamp: now, LastTimestamp: now,
	}, metav1.CreateOptions{})
}

func (w *podWorker) update(change func(*corev1.PodStatus)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&w.status)
}

// summary works out the phase and readiness from the containers.
func (w *podWorker) summary() corev1.PodStatus {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	status := *w.status.DeepCopy()
	some := func(is func(corev1.ContainerStatus) bool) bool {
		return slices.ContainsFunc(status.ContainerStatuses, is)
	}
	switch {
	case status.Phase == corev1.PodFailed:
	case some(func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.RestartCount == 0 }):
	case some(func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
		status.Phase = corev1.PodRunning
	case some(func(c corev1.ContainerStatus) bool { return c.State.Terminated.ExitCode != 0 }):
		status.Phase = corev1.PodFailed
	default:
		status.Phase = corev1.PodSucceeded
	}
	ready := corev1.ConditionTrue
	if some(func(c corev1.ContainerStatus) bool { return !c.Ready }) {
		ready = corev1.ConditionFalse
	}
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: ready},
	}
	return status
}

func isReady(status corev1.PodStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (w *podWorker) report(ctx context.Context) {
	var sent corev1.PodStatus
	pods := w.kubelet.client.CoreV1().Pods(w.pod.Namespace)
	for tools.Sleep(ctx, 50*time.Millisecond) == nil {
		now := w.summary()
		if isReady(now) && !w.kubelet.Down.Load() && w.shownUnready.Swap(false) {
			sent = corev1.PodStatus{}
		}
		if equality.Semantic.DeepEqual(now, sent) {
			continue
		}
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			pod, err := pods.Get(ctx, w.pod.Name, metav1.GetOptions{})
			if err != nil || pod.UID != w.pod.UID {
				return err
			}
			class := pod.Status.QOSClass
			pod.Status = *now.DeepCopy()
			pod.Status.QOSClass = class
			pod.Status.Conditions[1].LastTransitionTime = metav1.Now()
			_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			return err
		})
		if err == nil {
			sent = now
		}
	}
}

// Log is a container's output.
type Log struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *Log) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(data)
}

func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
