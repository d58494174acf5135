package kubeadm

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

func TestWaitForNetworkWaitsUntilTheNodeIsReadyAgain(t *testing.T) {
	node := func(ready corev1.ConditionStatus) *corev1.Node {
		status := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "win-1"}, Status: status}
	}
	proxy := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: "proxy", Labels: map[string]string{"app.kubernetes.io/name": "dormer-kube-proxy-windows"},
		},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	synctest.Test(t, func(t *testing.T) {
		client, nodes, start := fake.NewSimpleClientset(node(corev1.ConditionTrue)), corev1.SchemeGroupVersion.WithResource("nodes"), time.Now()
		defer time.AfterFunc(time.Minute, func() { _ = client.Tracker().Update(nodes, node(corev1.ConditionFalse), "") }).Stop()
		defer time.AfterFunc(2*time.Minute, func() { _ = client.Tracker().Add(proxy) }).Stop()
		defer time.AfterFunc(3*time.Minute, func() { _ = client.Tracker().Update(nodes, node(corev1.ConditionTrue), "") }).Stop()

		run := &plan.Run{Client: &cluster.Client{Interface: client}, Wait: wait.Waiter{Timeout: time.Hour, Say: func(string) {}}}
		err := waitForNetwork(t.Context(), run, "win-1", addon.List{kubeproxy.Provider{}})
		if took := time.Since(start); err != nil || took < 3*time.Minute {
			t.Errorf("the wait ended after %s with %v, want no error once the node is Ready again", took, err)
		}
	})
}
