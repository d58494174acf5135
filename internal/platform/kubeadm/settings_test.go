package kubeadm

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
)

func TestAnUnreachableHostDoesNotBlockOtherJoins(t *testing.T) {
	noRoute := errors.New("no route")
	inspect := func(egress string, more ...*plan.Step) *plan.Plan {
		c, in := testCluster(t, "silent, new", windowsNode("silent", "silent", "BB", "192.0.2.3", corev1.ConditionTrue))
		in.Snapshot.Node("silent").Labels[egressLabel] = egress
		hosts, p := c.hosts(in), plan.New()
		independentSettings := c.planSettings(in, p, hosts)
		p.Add(c.joinStep(hosts[3], p.Leaves()))
		p.Steps = append(p.Steps, more...)
		addIsolatedSettings(p, independentSettings)
		checkResponses(in, p, hosts, hosts[2:3], []hostResponse{{err: noRoute}})
		return p
	}

	p := inspect("")
	wantPlan(t, p, "", "Host silent keeps its old settings: No route.")
	if needs := p.Step("join/new").Needs; len(needs) > 0 {
		t.Errorf("the join needs %v", needs)
	}
	step := p.Step("settings/silent")
	if err := step.Action.Do(t.Context(), nil); !errors.Is(err, noRoute) || !step.Isolated || step.Tracking != plan.Untracked {
		t.Errorf("the step gives %v, and is %+v", err, step)
	}

	// Later steps may need a new CA, and a drain needs its host.
	wantPlan(t, inspect("earlier"), "Host silent: no route", "")
	wantPlan(t, inspect("", &plan.Step{ID: "restart/silent", Target: plan.Target{Host: "silent"}, OnHost: true}), "Host silent: no route", "")
}

func TestOnlyAHostsOwnStepsNeedItsSettings(t *testing.T) {
	c, in := testCluster(t, "other, new", windowsNode("other", "other", "BB", "192.0.2.3", corev1.ConditionTrue))
	in.NoVerify = true
	hosts, p := c.hosts(in), plan.New()
	independentSettings := c.planSettings(in, p, hosts)
	p.Add(c.joinStep(hosts[3], p.Leaves()))
	c.planRollout(in, p, nil, hosts[:1])
	addIsolatedSettings(p, independentSettings)
	for id, want := range map[string][]string{
		"settings/up": nil, "settings/other": nil, "join/new": nil, "restart/up": {"settings/up", "join/new"},
	} {
		if step := p.Step(id); !slices.Equal(step.Needs, want) || step.Isolated != strings.HasPrefix(id, "settings/") {
			t.Errorf("%s needs %v, and Isolated is %t", id, step.Needs, step.Isolated)
		}
	}

	refused := []hostResponse{{Facts: host.Facts{Problems: []host.Problem{{Problem: "A user owns a folder.", Fix: "Delete it."}}}}}
	checkResponses(in, p, hosts, hosts[2:3], refused)
	wantPlan(t, p, "", "Host other keeps its old settings: A user owns a folder. Delete it.")
	if err := p.Step("settings/other").Action.Do(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "A user owns a folder") {
		t.Errorf("the step gives %v", err)
	}
	checkResponses(in, p, hosts, hosts[:1], refused)
	wantPlan(t, p, "Host up: A user owns a folder", "")
}

func TestAnInterruptedRestartKeepsThePrograms(t *testing.T) {
	for name, tc := range map[string]struct {
		kubelet, restarting string
		want                []string
	}{
		"current programs":  {"v1.34.3", "true", []string{"restart/up"}},
		"newer programs":    {"v1.34.9", "true", []string{"restart/up"}},
		"an upgrade is due": {"v1.34.1", "true", []string{"stage/up", "upgrade/up"}},
		"a killed upgrade":  {"v1.34.3", "", []string{"stage/up", "upgrade/up"}},
	} {
		// With a new mirror or proxy, the unfinished host is planned early, and must not be planned twice.
		for _, egress := range []string{"", "earlier"} {
			c, in := testCluster(t, "")
			in.NoVerify = true
			node := in.Snapshot.Node("up")
			node.Status.NodeInfo.KubeletVersion, node.Spec.Unschedulable, node.Labels[egressLabel] = tc.kubelet, true, egress
			node.Annotations = map[string]string{"dormer.dev/upgrading": "uncordon-after", "dormer.dev/restarting": tc.restarting}
			hosts, p := c.hosts(in), plan.New()
			c.planEgressRestarts(in, p, hosts)
			c.planUpgrades(in, p, hosts)
			if !slices.Equal(p.IDs(), tc.want) {
				t.Errorf("%s, with the egress %q: %v", name, egress, p.IDs())
			}
		}
	}
}

func TestAnEgressRestartWaitsOnlyForANodeThatWasReady(t *testing.T) {
	for name, tc := range map[string]struct {
		ready              corev1.ConditionStatus
		egress             string
		unfinished, isDown bool
	}{
		"Ready":                        {ready: corev1.ConditionTrue, egress: "earlier"},
		"down":                         {ready: corev1.ConditionFalse, egress: "earlier", isDown: true},
		"down since its restart began": {ready: corev1.ConditionFalse, egress: "earlier", unfinished: true},
		"down, with the same egress":   {ready: corev1.ConditionFalse},
	} {
		c, in := testCluster(t, "other", windowsNode("other", "other", "BB", "192.0.2.3", tc.ready))
		node := in.Snapshot.Node("other")
		node.Labels[egressLabel] = tc.egress
		if tc.unfinished {
			node.Spec.Unschedulable = true
			node.Annotations = map[string]string{"dormer.dev/upgrading": "uncordon-after", "dormer.dev/restarting": "true"}
		}
		if got := c.hosts(in)[2].wasDownBeforeEgressRestart(in); got != tc.isDown {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestANewImageToPullDrainsNoHostOfTheFirstRelease(t *testing.T) {
	for name, tc := range map[string]struct {
		pending string
		maxPods int
		flag    bool
		drains  bool
	}{
		"only newer defaults":      {pending: "kubelet-flags containerd-config"},
		"the mirror changed too":   {pending: "kubelet-flags mirror", drains: true},
		"the proxy changed too":    {pending: "kubelet-flags proxy", drains: true},
		"maxPods changed too":      {pending: "kubelet-flags", maxPods: 40, drains: true},
		"the user asks to restart": {pending: "kubelet-flags", flag: true, drains: true},
	} {
		c, in := testCluster(t, "")
		in.Config.Pools[0].PrePull, in.Config.Pools[0].MaxPods, in.RestartServices = []string{"example.com/shop:2"}, tc.maxPods, tc.flag
		in.Snapshot.Node("up").Labels[egressLabel] = "earlier"
		u := upgrade{poolHost: c.hosts(in)[0], input: in, settingsOnly: true}
		if u.restartCause(in) != newMirrorOrProxy || u.lacksOnlyDefaults(strings.Fields(tc.pending)) == tc.drains {
			t.Errorf("%s: want a restart step whose draining is %t", name, tc.drains)
		}
	}
}

func TestAnUnlistedNodeIsRestartedOnlyAfterADrain(t *testing.T) {
	c, in := testCluster(t, "", windowsNode("other", "", "BB", "192.0.2.3", corev1.ConditionTrue))
	pool := in.Config.Pools[0]
	for services, advice := range map[string]string{
		"": "drain the node", c.desiredStateOf(in.Config, pool).services.String(): "-Action Configure -NoRestart",
	} {
		in.Snapshot.Node("other").Labels[servicesLabel] = services
		p := plan.New()
		c.noteUnlisted(in, p, c.hosts(in), pool)
		wantPlan(t, p, "", advice)
	}
}

func TestAJoinTokenOutlastsSlowCommands(t *testing.T) {
	var h poolHost
	plain := h.tokenTTL()
	h.pool.PreJoinCommands = []string{"Install-WindowsFeature Web-Server"}
	if plain > 15*time.Minute || h.tokenTTL() < plain+time.Hour {
		t.Errorf("a token lasts %s, and %s with commands", plain, h.tokenTTL())
	}
}
