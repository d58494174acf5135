package pool

import (
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
)

func TestNodesThatJoinDuringADrainAreDrainedToo(t *testing.T) {
	node := func(name string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{config.GroupLabel: "old"}}}
	}
	client := fake.NewSimpleClientset(node("drained"), node("goes"), node("stays"))
	client.PrependReactor("get", "nodes", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if action.(clienttesting.GetAction).GetName() == "goes" {
			_, _ = client.Tracker().Delete(action.GetResource(), "", "goes"), client.Tracker().Add(node("comes"))
		}
		return false, nil, nil
	})
	run := &plan.Run{Client: &cluster.Client{Interface: client}, Step: &plan.Step{}, Evictions: &sync.Mutex{}}

	nodes, err := emptyGroup(t.Context(), run, &snapshot.Snapshot{}, inventory.Group{Name: "old"}, []string{"drained"})
	if err != nil {
		t.Fatal(err)
	}
	var cordoned []string
	for _, node := range nodes {
		if node.Spec.Unschedulable {
			cordoned = append(cordoned, node.Name)
		}
	}
	slices.Sort(cordoned)
	if !slices.Equal(cordoned, []string{"comes", "stays"}) {
		t.Errorf("it drained %q", cordoned)
	}
}
