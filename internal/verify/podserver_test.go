package verify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/wait"
)

// podStage is what the cluster shows of a pod from some time on.
type podStage struct {
	from   time.Duration
	status corev1.PodStatus
	event  corev1.Event
	gone   bool
}

// podServer is an API server for one pod. It is a transport, because synctest's clock does not advance while a socket is read.
type podServer struct {
	pod    corev1.Pod
	stages []podStage
	// refusal answers each creation until refusedFor has passed.
	refusal    *apierrors.StatusError
	refusedFor time.Duration

	start   time.Time
	deleted bool
}

func (s *podServer) RoundTrip(request *http.Request) (*http.Response, error) {
	status, body := http.StatusOK, s.serve(request)
	if refusal, ok := body.(*metav1.Status); ok {
		status, refusal.Kind, refusal.APIVersion = int(refusal.Code), "Status", "v1"
	}
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", runtime.ContentTypeJSON)
	answer.WriteHeader(status)
	err := json.NewEncoder(answer).Encode(body)
	return answer.Result(), err
}

func (s *podServer) serve(request *http.Request) runtime.Object {
	var now podStage
	for _, stage := range s.stages {
		if time.Since(s.start) >= stage.from {
			now = stage
		}
	}
	pod := s.pod
	pod.Status, now.event.InvolvedObject.Name = now.status, pod.Name
	switch {
	case request.Method == http.MethodPost && time.Since(s.start) < s.refusedFor:
		return new(s.refusal.Status())
	case request.Method != http.MethodGet:
		s.deleted = s.deleted || request.Method == http.MethodDelete
		return &pod
	case path.Base(request.URL.Path) == "events":
		return &corev1.EventList{Items: []corev1.Event{now.event}}
	case now.gone:
		return &corev1.PodList{}
	}
	return &corev1.PodList{Items: []corev1.Pod{pod}}
}

// open starts the server's time, and returns a session on it and the probe whose pod it serves.
func (s *podServer) open(t *testing.T, timeout time.Duration) (*session, *probe) {
	t.Helper()
	client, err := cluster.NewClient(&rest.Config{Host: "http://cluster.invalid", Transport: s})
	must(t, err)
	s.start = time.Now()
	s.pod.Name, s.pod.CreationTimestamp, s.pod.Spec.Containers = "probe", metav1.Now(), []corev1.Container{{Name: serverName}}
	waiter := wait.Waiter{Timeout: timeout, Say: func(string) {}}
	return &session{Prober: &Prober{Client: client}, wait: waiter, namespace: "probes"}, &probe{node: nodeWith("win-1", "", ""), pod: &s.pod}
}

// expectEnd allows for the 2 seconds between two polls, both at the event that starts a timer and at its end.
func (s *podServer) expectEnd(t *testing.T, want time.Duration) {
	t.Helper()
	if took := time.Since(s.start); (took - want).Abs() > 4*time.Second {
		t.Errorf("it ended after %s, want %s", took, want)
	}
}
