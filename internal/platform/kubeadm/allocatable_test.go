package kubeadm

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
)

var tenGi = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("10Gi")}

func TestAllocatableResources(t *testing.T) {
	for _, tc := range []struct {
		cluster string
		pool    config.Pool
		want    string
	}{
		{"", config.Pool{}, "8204Mi 110"},
		{"", config.Pool{ReservedMemory: "20Gi", MaxPods: 40}, "0 40"},
		{"maxPods: 300", config.Pool{}, "8204Mi 252"},
		{"{maxPods: 50, kubeReserved: {memory: 1Gi}, evictionHard: {memory.available: 10%}}", config.Pool{ReservedMemory: "2Gi"}, "6Gi 50"},
		{"evictionHard: {memory.available: 100%}", config.Pool{ReservedMemory: "2Gi"}, "8Gi 110"},
	} {
		settings, err := platform.ParseKubeletSettings(tc.cluster)
		if err != nil {
			t.Fatal(err)
		}
		allocatable := settings.AllocatableFor(tc.pool, 252, tenGi)
		if got := fmt.Sprint(allocatable.Memory(), allocatable.Pods()); got != tc.want {
			t.Errorf("%q: got %s, want %s", tc.cluster, got, tc.want)
		}
	}
}

func TestAJoinedNodeKeepsMemoryForPods(t *testing.T) {
	node := &corev1.Node{Status: corev1.NodeStatus{Capacity: tenGi}}
	for _, tc := range []struct {
		pool    config.Pool
		refusal string
	}{
		{config.Pool{ReservedMemory: "9Gi"}, ""},
		{config.Pool{ReservedMemory: "9217Mi"}, "less than 1024 MiB for pods"},
		{config.Pool{ReservedMemory: "9217Mi", SkipHostChecks: []string{"memory"}}, ""},
	} {
		p := &plan.Plan{}
		checkReservedMemory(p, poolHost{pool: tc.pool, node: node})
		wantPlan(t, p, tc.refusal, "")
	}
}
