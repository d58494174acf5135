package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// moment is a pool of size 1 at some time: its Machines as NAME:TRAIT:TRAIT, separated by spaces. Each has a node of its name.
//
//	old       it has the drain hook, with another template key than the MachineDeployment's
//	hooked    it has the drain hook, with the same template key
//	deleting  Cluster API has begun to delete it
//	down      its node is not Ready
//	bare      its node has no kube-proxy
//	booting   Azure is creating its VM, so it has no node
//	failed    Azure has refused to create its VM
type moment string

func (m moment) has(machine, trait string) bool {
	return slices.ContainsFunc(strings.Fields(string(m)), func(one string) bool {
		parts := strings.Split(one, ":")
		return parts[0] == machine && slices.Contains(parts, trait)
	})
}

func (m moment) machines() (items []string) {
	for one := range strings.FieldsSeq(string(m)) {
		name, _, _ := strings.Cut(one, ":")
		meta := fmt.Sprintf(`"name": %q, "namespace": "fleet"`, name)
		for trait, value := range map[string]string{"old": "earlier", "hooked": machineSpec{}.templateKey()} {
			if m.has(name, trait) {
				meta += fmt.Sprintf(`, "annotations": {%q: %q}`, drainHook, value)
			}
		}
		if m.has(name, "deleting") {
			meta += `, "deletionTimestamp": "2030-01-01T00:00:00Z"`
		}
		status := fmt.Sprintf(`"nodeRef": {"name": %q}`, name)
		for trait, reason := range map[string]string{"booting": "Creating", "failed": "Failed"} {
			if m.has(name, trait) {
				status = fmt.Sprintf(`"phase": "Provisioning", "conditions": [{"type": "InfrastructureReady", "status": "False", "reason": %q}]`,
					reason)
			}
		}
		items = append(items, fmt.Sprintf(`{"metadata": {%s}, "status": {%s}}`, meta, status))
	}
	return items
}

// timeline answers the requests to both clusters, and advances to its next moment each minute.
// The status always says that one machine is up to date.
type timeline struct {
	start    time.Time
	moments  []moment
	maxSurge int
}

func (s timeline) RoundTrip(request *http.Request) (*http.Response, error) {
	now := s.moments[min(int(time.Since(s.start).Minutes()), len(s.moments)-1)]
	readyUnless := func(machine, trait string) string {
		status := "True"
		if !now.has(machine, machine) || now.has(machine, trait) {
			status = "False"
		}
		return fmt.Sprintf(`{"metadata": {"name": %q}, "status": {"conditions": [{"type": "Ready", "status": %q}]}}`, machine, status)
	}
	deployment := fmt.Sprintf(`{"metadata": {"name": "c-win", "namespace": "fleet", "labels": {%q: "win"}},
		"spec": {"clusterName": "c", "replicas": 1, "strategy": {"rollingUpdate": {"maxSurge": %d}}},
		"status": {"replicas": %d, "updatedReplicas": 1}}`, config.PoolLabel, s.maxSurge, len(now.machines()))
	var body string
	switch parent, name := path.Split(request.URL.Path); {
	case name == "machinedeployments":
		body = `{"items": [` + deployment + `]}`
	case name == "machines":
		body = `{"items": [` + strings.Join(now.machines(), ",") + `]}`
	case name == "pods":
		body = `{"items": [` + readyUnless(strings.TrimPrefix(request.URL.Query().Get("fieldSelector"), "spec.nodeName="), "bare") + `]}`
	case path.Base(parent) == "nodes":
		body = readyUnless(name, "down")
	case path.Base(parent) == "machines":
		body = fmt.Sprintf(`{"metadata": {"name": %q}}`, name)
	default:
		body = deployment
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (s timeline) cluster(t *testing.T) *Cluster {
	s.start = time.Now()
	client, err := cluster.NewClient(&rest.Config{Host: "http://cluster.invalid", Transport: s})
	if err != nil {
		t.Fatal(err)
	}
	m := &Management{Management: plan.NewManagement(client, "fleet", "c"), Namespace: "fleet", Name: "c"}
	m.deployments = cluster.Kind{APIVersion: "cluster.x-k8s.io/v1beta1", Kind: "MachineDeployment", Resource: "machinedeployments"}
	m.machines = cluster.Kind{APIVersion: "cluster.x-k8s.io/v1beta1", Kind: "Machine", Resource: "machines"}
	deployments, err := list[liveDeployment](t.Context(), client, m.deployments, m.Namespace, "")
	if err != nil {
		t.Fatal(err)
	}
	addons := addon.List{kubeproxy.Provider{}}
	return &Cluster{Management: m, workload: client, machineDeployments: deployments, software: software{addons: addons}}
}

func TestWhenARolloutContinues(t *testing.T) {
	for name, test := range map[string]struct {
		// The wait must end at the last moment, with the Machine to drain, or with none if the rollout is complete.
		moments []moment
		next    string
		noSurge bool
	}{
		"the replacement is Ready and has kube-proxy": {
			moments: []moment{"a:old:deleting b:down", "a:old:deleting b:bare", "a:old:deleting b"}, next: "a",
		},
		"the old node flapped, so it is deleted too early": {moments: []moment{"a:old:deleting", "a:old:deleting b"}, next: "a"},
		"the strategy adds no machine first":               {moments: []moment{"a:old:deleting"}, next: "a", noSurge: true},
		"an up-to-date machine gets no replacement":        {moments: []moment{"a:hooked:deleting"}, next: "a"},
		"the replacement goes down as kube-proxy starts": {
			moments: []moment{"a:old:deleting b:bare", "a:old:deleting b:down", "a:old:deleting b"}, next: "a",
		},
		"the new machine is replaced before kube-proxy": {
			moments: []moment{"a:old:deleting b:bare", "a:old:deleting", "a:old:deleting c"}, next: "a",
		},
		"the last machine is replaced before kube-proxy": {moments: []moment{"b:bare", "c"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := timeline{moments: test.moments, maxSurge: 1}
				if test.noSurge {
					s.maxSurge = 0
				}
				s.expectNextDrain(t, s.cluster(t), nil, test.next)
			})
		})
	}
}

func TestAStaleStatusDoesNotEndARolloutOfMachinesThatThePlanDidNotSee(t *testing.T) {
	for name, planned := range map[string][]poolMachine{
		"the pool had no machine":        nil,
		"a health check has replaced it": {{Object: &cluster.Object{Ref: cluster.Ref{Name: "gone"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := timeline{moments: []moment{"a:old", "a:old:deleting b"}, maxSurge: 1}
				c := s.cluster(t)
				outdated, err := c.annotateMachines(t.Context(),
					rollout{pool: config.Pool{Name: "win"}, to: oneNode, replaces: true, outdated: planned})
				if err != nil {
					t.Fatal(err)
				}
				s.expectNextDrain(t, c, outdated, "a")
			})
		})
	}
}

func TestAMachineHasHalfAnHourToBoot(t *testing.T) {
	for trait, minutes := range map[moment]int{"booting": 30, "failed": 10} {
		synctest.Test(t, func(t *testing.T) {
			c, waiter := timeline{moments: []moment{"a:" + trait}}.cluster(t), wait.Waiter{Timeout: 10 * time.Minute, Say: func(string) {}}
			_, _, err := c.waitForNextDrain(t.Context(), waiter, rollout{pool: config.Pool{Name: "win"}}, oneNode, nil)
			timeout, timedOut := errors.AsType[*wait.TimeoutError](err)
			if !timedOut || timeout.After.Round(time.Minute) != time.Duration(minutes)*time.Minute {
				t.Errorf("%s: got %v, want a timeout after %d minutes", trait, err, minutes)
			}
		})
	}
}

func TestNoMachineIsDrainedIfTheFirstNewNodeFailsVerification(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := timeline{moments: []moment{"a:old:deleting b:bare", "a:old:deleting b"}, maxSurge: 1}.cluster(t)
		r := rollout{pool: config.Pool{Name: "win"}, verify: func(_ context.Context, _ *plan.Run, nodes []string) error {
			return fmt.Errorf("no DNS on %s", nodes)
		}}
		run := &plan.Run{Wait: wait.Waiter{Timeout: 10 * time.Minute, Say: func(string) {}}}
		if err := c.runRollout(t.Context(), run, r, oneNode, nil); err == nil || err.Error() != "no DNS on [b]" {
			t.Errorf("got %v", err)
		}
	})
}

func (s timeline) expectNextDrain(t *testing.T, c *Cluster, outdated []poolMachine, want string) {
	start, waiter := time.Now(), wait.Waiter{Timeout: 10 * time.Minute, Say: func(string) {}}
	next, _, err := c.waitForNextDrain(t.Context(), waiter,
		rollout{pool: config.Pool{Name: "win"}, snapshot: &snapshot.Snapshot{}}, oneNode, outdated)
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	if next.Object != nil {
		got = next.Ref.Name
	}
	if at := int(time.Since(start).Minutes()); got != want || at != len(s.moments)-1 {
		t.Errorf("got the Machine %q at moment %d, want %q at the last", got, at, want)
	}
}
