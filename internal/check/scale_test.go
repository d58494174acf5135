package check

import (
	"fmt"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/snapshot"
)

// largeCluster has what could make a rule compare each workload with each node or binding: nodes that differ slightly, workloads that
// name a node, and a service account for each workload.
func largeCluster(t *testing.T, nodes int) *snapshot.Snapshot {
	var items []string
	add := func(format string, i, node int) {
		items = append(items, strings.NewReplacer("$I", fmt.Sprint(i), "$NODE", fmt.Sprint(node)).Replace(format))
	}
	for i := range nodes {
		for _, os := range []string{"linux", "windows"} {
			add(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"`+os+
				`-$I","labels":{"kubernetes.io/os":"`+os+`","kubernetes.io/hostname":"`+os+`-$I"}},
				"status":{"allocatable":{"memory":"1600$IKi"}}}`, i, i)
		}
	}
	for i := range 3 * nodes {
		selector := []string{`"kubernetes.io/os":"windows"`, `"kubernetes.io/hostname":"windows-$NODE"`, `"pool":"absent"`}[i%3]
		add(
			`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web-$I","namespace":"shop"},"spec":{"template":{
			"metadata":{"labels":{"app":"web-$I","team":"shop"}},
			"spec":{"nodeSelector":{`+selector+
				`},"serviceAccountName":"web-$I","securityContext":{"windowsOptions":{"gmsaCredentialSpecName":"web"}},
			"containers":[{"name":"app","image":"web:ltsc2022"}]}}}}`, i, i/3)
		add(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"web-$I",`+
			`"namespace":"shop"},"spec":{"selector":{"app":"web-$I","team":"shop"}}}`, i, 0)
		add(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"name":"web-$I","namespace":"shop"},
			"roleRef":{"kind":"ClusterRole","name":"use-web"},"subjects":[{"kind":"ServiceAccount","name":"web-$I"}]}`, i, 0)
		for replica := range 10 {
			add(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web-$I-7d4b9c6f5-`+
				fmt.Sprint(replica)+`","namespace":"shop","labels":{"pod-template-hash":"7d4b9c6f5"},
				"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web-$I-7d4b9c6f5","uid":"$I","controller":true}]},
				"spec":{"nodeName":"windows-$NODE"},
				"status":{"phase":"Pending","containerStatuses":[{"name":"app",
				"state":{"waiting":{"reason":"ErrImagePull","message":"There is not enough space on the disk."}}}]}}`, i, i/3)
		}
	}
	list := `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(items, ",") + "]}"
	s, err := snapshot.Read(t.Context(), snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(list)}, snapshot.ForRules)
	if err != nil || len(s.Files.Problems) > 0 {
		t.Fatal(err, s)
	}
	return s
}

// The test counts allocations instead of time, which varies on a busy machine.
func TestWorkGrowsLinearly(t *testing.T) {
	work := func(nodes int) float64 {
		s := largeCluster(t, nodes)
		return testing.AllocsPerRun(1, func() { Run(NewInput(s, Options{}), Common) })
	}
	if small, large := work(30), work(120); large > 5*small {
		t.Errorf("four times the cluster takes %.1f times the allocations", large/small)
	}
}
