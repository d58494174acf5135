package calico

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
)

func TestANewClustersCalicoStartsEarlyAndLeavesACordonedNode(t *testing.T) {
	var values struct {
		Tolerations  []corev1.Toleration
		Installation struct {
			TyphaDeployment struct {
				Spec struct{ Template corev1.PodTemplateSpec }
			}
		}
	}
	chart := installer{}.Chart(network.NewCluster{PodCIDR: "10.0.0.0/16", APIEndpoint: "api:6443"})
	if err := yaml.Unmarshal([]byte(chart.Values), &values); err != nil {
		t.Fatal(err)
	}
	pods := map[string][]corev1.Toleration{
		"the operator": values.Tolerations, "Typha": values.Installation.TyphaDeployment.Spec.Template.Spec.Tolerations,
	}
	for name, tolerations := range pods {
		for key, want := range map[string]bool{
			"node.kubernetes.io/unschedulable": false, "node-role.kubernetes.io/control-plane": true, "node.kubernetes.io/not-ready": true,
			"node.cloudprovider.kubernetes.io/uninitialized": true, "node.cluster.x-k8s.io/uninitialized": true,
		} {
			got := false
			for _, toleration := range tolerations {
				got = got || toleration.Operator == corev1.TolerationOpExists && (toleration.Key == "" || toleration.Key == key)
			}
			if got != want {
				t.Errorf("%s tolerates %s: %t", name, key, got)
			}
		}
	}
}

func TestANewClusterIsRefusedBeforeItIsCreated(t *testing.T) {
	for _, c := range []struct {
		podCIDR        string
		linux, windows int
		want           string
	}{
		{"10.0.0.0/16", 2, 2, ""}, {"10.0.0.0/16", 2, 3, "needs 3 uncordoned Linux nodes"},
		{"10.0.0.0/24", 2, 1, ""}, {"10.0.0.0/24", 2, 2, "has 4 blocks, but needs 5"},
	} {
		p := plan.New()
		installer{}.Validate(p, c.podCIDR, c.linux, []network.Pool{{Pool: windowsPool, MaxNodes: c.windows}})
		wantRefusal(t, p, c.want)
	}
}
