package snapshot

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
)

func fromText(text string) Input { return Input{Paths: []string{"-"}, Stdin: strings.NewReader(text)} }

// fromServer serves an empty cluster, except for the given responses.
func fromServer(t *testing.T, responses map[string]string) Input {
	t.Helper()
	defaults := map[string]string{"/version": `{"gitVersion": "v1.34.3"}`, "/api": `{"versions": ["v1"]}`}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, cmp.Or(responses[r.URL.Path], defaults[r.URL.Path], "{}"))
	}))
	t.Cleanup(server.Close)
	client, err := cluster.NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return Input{Client: client}
}

func mustRead(t *testing.T, in Input, contents Contents) *Snapshot {
	t.Helper()
	s, err := Read(t.Context(), in, contents)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAKindThatWasNotLoadedDoesNotLookEmpty(t *testing.T) {
	s := mustRead(t, fromServer(t, nil), Contents{Kinds: []cluster.Kind{cluster.Nodes}})
	if !s.Covers(cluster.Nodes, "") || s.Require(cluster.Nodes) != nil {
		t.Error("nodes were loaded, but the snapshot does not cover them")
	}
	if s.Covers(cluster.Pods, "") || s.Require(cluster.Pods) == nil {
		t.Error("pods were not loaded, but the snapshot covers them")
	}
	if _, err := s.ConfigMap(AWSAuth.Namespace, AWSAuth.Name); err == nil {
		t.Error("a ConfigMap that was not read is reported as absent")
	}
	for name, ask := range map[string]func(){
		"All":       func() { All[struct{}](s, cluster.Services) },
		"OwnObject": func() { s.OwnObject(AWSAuth) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it answered although the objects were not loaded")
				}
			}()
			ask()
		})
	}
}

func TestDetailDecidesWhatIsKept(t *testing.T) {
	const spec = `"spec": {"containers": [{"name": "a", "env": [{"name": "PASSWORD", "value": "hunter2"}]}]}`
	in := fromServer(t, map[string]string{
		"/apis/apps/v1/daemonsets": `{"items": [{"metadata": {"name": "a"}, "spec": {"template": {` + spec + `}}}]}`,
		"/api/v1/pods":             `{"items": [{"metadata": {"name": "a"}, "status": {"phase": "Running"}, ` + spec + `}]}`,
	})
	for _, contents := range []Contents{ForPlans, ForRules} {
		s, full := mustRead(t, in, contents), contents.Detail == Full
		if kept := strings.Contains(string(cluster.JSON(s.DaemonSets)), "hunter2"); kept != full {
			t.Errorf("full detail is %t, and keeping the variable is %t", full, kept)
		}
		if has := s.Pods[0].Demands != nil; has != full {
			t.Errorf("full detail is %t, and having demands is %t", full, has)
		}
	}
	in.Bundle = &Bundle{Out: io.Discard}
	if _, err := Read(t.Context(), in, ForPlans); err == nil {
		t.Error("objects that are not redacted went into a bundle")
	}
}

func TestAServerThatIsNotKubernetesIsNamed(t *testing.T) {
	_, err := Read(t.Context(), fromServer(t, map[string]string{"/version": "<html>"}), ForPlans)
	if err == nil || !strings.Contains(err.Error(), "Kubernetes API server") {
		t.Errorf("got %v", err)
	}
}
