package kubeadm

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
)

func TestAHostsClockIsComparedWithTheAPIServers(t *testing.T) {
	// This machine is an hour behind the cluster.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	k, b := clusterWith(t, "a")
	if _, err := k.isPublic(t.Context(), &cluster.Client{Config: &rest.Config{Host: server.URL}}); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		ahead, took     time.Duration
		joined          bool
		skip            []string
		refusal, phrase string
	}{
		"right":                 {ahead: time.Hour},
		"as wrong as this one":  {refusal: "behind the API server's"},
		"ahead":                 {ahead: 70 * time.Minute, refusal: "ahead of the API server's"},
		"right, and slow":       {ahead: 70 * time.Minute, took: 11 * time.Minute},
		"wrong, but skipped":    {skip: []string{config.ClockCheck}},
		"wrong, but has joined": {joined: true, phrase: "w32tm"},
	} {
		t.Run(name, func(t *testing.T) {
			now, m, p := time.Now(), k.members(b)[2], plan.New()
			m.pool.SkipHostChecks = c.skip
			judgeClock(p, m, answer{Facts: host.Facts{Clock: now.Add(c.ahead), Joined: c.joined}, asked: now, answered: now.Add(c.took)}, k.clockAhead)
			wantPlan(t, p, c.refusal, c.phrase)
		})
	}
}

func TestAHostNeedsMemoryBesideWhatIsReserved(t *testing.T) {
	k, b := clusterWith(t, "a")
	for reserved, want := range map[string]int64{"": 3584, "6Gi": 7168} {
		if got := k.checks(b.Config, config.Pool{ReservedMemory: reserved}).MinMemoryMB; got != want {
			t.Errorf("with %q reserved, got %d MiB, want %d", reserved, got, want)
		}
	}
}
