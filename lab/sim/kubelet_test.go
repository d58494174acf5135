//go:build full

package sim

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// plainRuntime has no programs of its own.
type plainRuntime struct{ Runtime }

func (plainRuntime) Program(*Container) Program { return nil }

// runKubelet runs the pods that are created through the client, until the test ends.
func runKubelet(t *testing.T, client *fake.Clientset) {
	// A real watch ends with its context, and a fake one does not.
	client.PrependWatchReactor("pods", func(action clienttesting.Action) (bool, watch.Interface, error) {
		events, err := client.Tracker().Watch(action.GetResource(), metav1.NamespaceAll)
		if err == nil {
			context.AfterFunc(t.Context(), events.Stop)
		}
		return true, events, err
	})
	k := &Kubelet{
		Node:    NewNode("linux-1", corev1.Linux, corev1.NodeSystemInfo{}),
		Machine: NewNetwork(client, "cluster.local").Attach(corev1.Linux, "127.0.1.1", func(Port) bool { return true }),
		Runtime: plainRuntime{}, Registry: &Registry{}, client: client, pods: map[types.UID]*podWorker{}, Images: &sync.Map{},
	}
	k.Images.Store("agent", true)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { k.watchPods(t.Context(), &running) })
	synctest.Wait()
}

// The node controller marks pods as not ready while their node is not Ready. The kubelet must mark them as ready again.
func TestKubeletMarksPodsReadyAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset()
		runKubelet(t, client)
		pods := client.CoreV1().Pods(metav1.NamespaceDefault)
		must := func(pod *corev1.Pod, err error) *corev1.Pod {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
			return pod
		}
		wantReady := func(when string) *corev1.Pod {
			t.Helper()
			time.Sleep(time.Second)
			pod := must(pods.Get(t.Context(), "agent", metav1.GetOptions{}))
			if !isReady(pod.Status) {
				t.Fatalf("the pod is not ready %s: %+v", when, pod.Status)
			}
			return pod
		}
		must(pods.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "agent"},
			Spec:       corev1.PodSpec{NodeName: "linux-1", HostNetwork: true, Containers: []corev1.Container{{Name: "main", Image: "agent"}}},
		}, metav1.CreateOptions{}))
		pod := wantReady("after its start")

		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		must(pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))
		wantReady("after the mark")
	})
}
