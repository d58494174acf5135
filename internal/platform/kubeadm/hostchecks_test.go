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
	// The local clock is an hour behind the cluster's.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	c, in := testCluster(t, "a")
	if _, err := c.isClusterInfoPublic(t.Context(), &cluster.Client{Config: &rest.Config{Host: server.URL}}); err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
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
			now, h, p := time.Now(), c.hosts(in)[2], plan.New()
			h.pool.SkipHostChecks = tc.skip
			checkClock(p, h, hostResponse{Facts: host.Facts{Clock: now.Add(tc.ahead), Joined: tc.joined}, sent: now, received: now.Add(tc.took)},
				c.clockAhead)
			wantPlan(t, p, tc.refusal, tc.phrase)
		})
	}
}

func TestAHostNeedsMoreMemoryThanIsReserved(t *testing.T) {
	c, in := testCluster(t, "a")
	for reserved, want := range map[string]int64{"": 3584, "6Gi": 7168} {
		if got := c.hostChecks(in.Config, config.Pool{ReservedMemory: reserved}).MinMemoryMB; got != want {
			t.Errorf("with %q reserved, got %d MiB, want %d", reserved, got, want)
		}
	}
}
