package snapshot

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWronglyCasedFieldIsIgnored(t *testing.T) {
	for _, kind := range []string{"apps/v1 DaemonSet", "apps/v1 Deployment", "apps/v1 StatefulSet", "batch/v1 Job"} {
		for _, more := range []string{"", ", uid: u1", ", labels: {uid: a}"} {
			for key, want := range map[string]int{"nodeSelector": 1, "nodeselector": 0} {
				version, name, _ := strings.Cut(kind, " ")
				text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a%s}\nspec: {template: {spec: {%s: {disk: ssd}}}}\n",
					version, name, more, key)
				s := mustRead(t, fromText(text), ForRules)
				if got := s.Workloads()[0].Pod.NodeSelector; len(got) != want {
					t.Errorf("the selector is %v in:\n%s", got, text)
				}
			}
		}
	}
}
