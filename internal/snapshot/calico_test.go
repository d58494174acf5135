package snapshot

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
)

func TestCheckListsTheGroupThatCalicoUses(t *testing.T) {
	for _, used := range []string{calicoV3, cluster.CalicoIPPools.APIVersion} {
		answers := map[string]string{
			"/version": `{"gitVersion": "v1.34.3"}`,
			"/api":     `{"versions": ["v1"]}`,
			"/apis": `{"groups": [{"name": "apps", "preferredVersion": {"groupVersion": "apps/v1"}},
				{"name": "projectcalico.org", "preferredVersion": {"groupVersion": "projectcalico.org/v3"}},
				{"name": "crd.projectcalico.org", "preferredVersion": {"groupVersion": "crd.projectcalico.org/v1"}}]}`,
			"/apis/apps/v1/daemonsets": `{"items": [{"metadata": {"namespace": "calico-system", "name": "calico-node"},
				"spec": {"template": {"spec": {"containers": [{"name": "node", "env": [{"name": "CALICO_API_GROUP", "value": "` + used + `"}]}]}}}}]}`,
		}
		var mutex sync.Mutex
		var listed []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mutex.Lock()
			defer mutex.Unlock()
			if strings.Contains(r.URL.Path, calicoV3Group) {
				listed = append(listed, path.Dir(r.URL.Path))
			}
			answer, exists := answers[r.URL.Path]
			if !exists {
				answer = "{}"
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, answer)
		}))
		t.Cleanup(server.Close)
		client, err := cluster.NewClient(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		mustRead(t, Input{Client: client}, ForRules)
		if !slices.Equal(slices.Compact(slices.Clone(listed)), []string{"/apis/" + used}) {
			t.Errorf("Calico uses %s, and the lists were of %q", used, listed)
		}
	}
}
