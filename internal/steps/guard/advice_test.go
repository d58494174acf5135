package guard

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// refusalFor returns the refusal for a new pool, in a cluster with more Deployments than words.List would name.
func refusalFor(c *config.Config) error {
	s := &snapshot.Snapshot{}
	for i := range 9 {
		app := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("app-", i)}}
		app.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "nginx:1.27"}}
		s.Deployments = append(s.Deployments, app)
	}
	p := plan.New()
	RefuseUnpinned(steps.Input{Snapshot: s, Config: c}, p, []PoolChange{{Pool: c.Pools[0], Grows: true}}, false)
	return p.Refusal()
}

func TestTheAdvisedLinesWork(t *testing.T) {
	ownFile := func(taints, leaveAlone string) (*config.Config, error) {
		const file = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n%s\npools:\n- name: win\n  windows: 2022\n  %s"
		return config.Parse("dormer.yaml", fmt.Appendf(nil, file, leaveAlone, taints))
	}
	clusterConfig := func(taints, leaveAlone string) (*config.Config, error) {
		const file = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata:\n  name: shop\n  %s\n" +
			"managedNodeGroups:\n- name: win\n  amiFamily: WindowsServer2022CoreContainer\n  %s"
		source, err := eksctl.Parse("cluster.yaml", fmt.Appendf(nil, file, leaveAlone, taints))
		if err != nil {
			return nil, err
		}
		result, err := source.Translate(eksctl.Options{})
		if err != nil {
			return nil, err
		}
		return result.Config, nil
	}
	for name, parse := range map[string]func(taints, leaveAlone string) (*config.Config, error){
		"dormer.yaml": ownFile, "eksctl": clusterConfig,
	} {
		t.Run(name, func(t *testing.T) {
			refusalOf := func(taints, leaveAlone string) string {
				c, err := parse(taints, leaveAlone)
				if err != nil {
					t.Fatal(err)
				}
				return fmt.Sprint(refusalFor(c))
			}
			first := refusalOf("taints: []", "")
			var advised []string
			for line := range strings.Lines(first) {
				if text, indented := strings.CutPrefix(line, "      "); indented {
					advised = append(advised, strings.TrimSpace(text))
				}
			}
			if len(advised) != 2 || strings.Count(first, "- Deployment shop/app-") != 9 {
				t.Fatalf("want nine workloads and two lines to add:\n%s", first)
			}
			if tainted := refusalOf(advised[0], ""); tainted != "<nil>" {
				t.Errorf("with %s: %s", advised[0], tainted)
			}
			rest := refusalOf("taints: []", advised[1])
			if strings.Contains(rest, "- Deployment shop/app-0") || !strings.Contains(rest, "8 workloads") {
				t.Errorf("with %s: %s", advised[1], rest)
			}
		})
	}
}
