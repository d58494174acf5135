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

func TestAHostWithoutAnAnswerKeepsNoOtherFromJoining(t *testing.T) {
	noRoute := errors.New("no route")
	inspect := func(egress string, more ...*plan.Step) *plan.Plan {
		k, b := clusterWith(t, "silent, new", windowsNode("silent", "silent", "BB", "192.0.2.3", corev1.ConditionTrue))
		b.Snapshot.Node("silent").Labels[egressLabel] = egress
		members, p := k.members(b), plan.New()
		isolated := k.planSettings(b, p, members)
		p.Add(k.joinStep(members[3], p.Leaves(), ""))
		p.Steps = append(p.Steps, more...)
		addIsolatedSettings(p, isolated)
		judgeMembers(b, p, members, members[2:3], []answer{{err: noRoute}})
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
	k, b := clusterWith(t, "other, new", windowsNode("other", "other", "BB", "192.0.2.3", corev1.ConditionTrue))
	b.NoVerify = true
	members, p := k.members(b), plan.New()
	isolated := k.planSettings(b, p, members)
	p.Add(k.joinStep(members[3], p.Leaves(), ""))
	k.planRoll(b, p, nil, members[:1])
	addIsolatedSettings(p, isolated)
	for id, want := range map[string][]string{"settings/up": nil, "settings/other": nil, "join/new": nil, "restart/up": {"settings/up", "join/new"}} {
		if step := p.Step(id); !slices.Equal(step.Needs, want) || step.Isolated != strings.HasPrefix(id, "settings/") {
			t.Errorf("%s needs %v, and Isolated is %t", id, step.Needs, step.Isolated)
		}
	}

	refused := []answer{{Facts: host.Facts{Problems: []host.Problem{{Problem: "A user owns a folder.", Fix: "Delete it."}}}}}
	judgeMembers(b, p, members, members[2:3], refused)
	wantPlan(t, p, "", "Host other keeps its old settings: A user owns a folder. Delete it.")
	if err := p.Step("settings/other").Action.Do(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "A user owns a folder") {
		t.Errorf("the step gives %v", err)
	}
	judgeMembers(b, p, members, members[:1], refused)
	wantPlan(t, p, "Host up: A user owns a folder", "")
}

func TestAKilledRestartLeavesTheProgramsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		kubelet, restarting string
		want                []string
	}{
		"current programs":  {"v1.34.3", "true", []string{"restart/up"}},
		"newer programs":    {"v1.34.9", "true", []string{"restart/up"}},
		"an upgrade is due": {"v1.34.1", "true", []string{"stage/up", "upgrade/up"}},
		"a killed upgrade":  {"v1.34.3", "", []string{"stage/up", "upgrade/up"}},
	} {
		// With a new route, the half-done host is planned early, and must not be planned twice.
		for _, egress := range []string{"", "earlier"} {
			k, b := clusterWith(t, "")
			b.NoVerify = true
			node := b.Snapshot.Node("up")
			node.Status.NodeInfo.KubeletVersion, node.Spec.Unschedulable, node.Labels[egressLabel] = c.kubelet, true, egress
			node.Annotations = map[string]string{"dormer.dev/upgrading": "uncordon-after", "dormer.dev/restarting": c.restarting}
			members, p := k.members(b), plan.New()
			k.planNewRoutes(b, p, members)
			k.planUpgrades(b, p, members)
			if !slices.Equal(p.IDs(), c.want) {
				t.Errorf("%s, with the egress %q: %v", name, egress, p.IDs())
			}
		}
	}
}

func TestANewRouteWaitsOnlyForANodeThatWorked(t *testing.T) {
	for name, c := range map[string]struct {
		ready            corev1.ConditionStatus
		egress           string
		halfDone, isDown bool
	}{
		"Ready":                          {ready: corev1.ConditionTrue, egress: "earlier"},
		"down":                           {ready: corev1.ConditionFalse, egress: "earlier", isDown: true},
		"down since its restart began":   {ready: corev1.ConditionFalse, egress: "earlier", halfDone: true},
		"down, and the route is not new": {ready: corev1.ConditionFalse},
	} {
		k, b := clusterWith(t, "other", windowsNode("other", "other", "BB", "192.0.2.3", c.ready))
		node := b.Snapshot.Node("other")
		node.Labels[egressLabel] = c.egress
		if c.halfDone {
			node.Spec.Unschedulable = true
			node.Annotations = map[string]string{"dormer.dev/upgrading": "uncordon-after", "dormer.dev/restarting": "true"}
		}
		if got := k.members(b)[2].isDownBeforeNewRoute(b); got != c.isDown {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestANewImageToPullDrainsNoHostOfTheFirstRelease(t *testing.T) {
	for name, c := range map[string]struct {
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
		k, b := clusterWith(t, "")
		b.Config.Pools[0].PrePull, b.Config.Pools[0].MaxPods, b.RestartServices = []string{"example.com/shop:2"}, c.maxPods, c.flag
		b.Snapshot.Node("up").Labels[egressLabel] = "earlier"
		u := upgrade{member: k.members(b)[0], basis: b, settingsOnly: true}
		if u.restartCause(b) != newRoute || u.lacksOnlyDefaults(strings.Fields(c.pending)) == c.drains {
			t.Errorf("%s: want a restart step whose draining is %t", name, c.drains)
		}
	}
}

func TestAnUnlistedNodeIsRestartedOnlyAfterADrain(t *testing.T) {
	k, b := clusterWith(t, "", windowsNode("other", "", "BB", "192.0.2.3", corev1.ConditionTrue))
	pool := b.Config.Pools[0]
	for services, advice := range map[string]string{"": "drain the node", k.setup(b.Config, pool).services.String(): "-Action Configure -NoRestart"} {
		b.Snapshot.Node("other").Labels[servicesLabel] = services
		p := plan.New()
		k.noteUnlisted(b, p, k.members(b), pool)
		wantPlan(t, p, "", advice)
	}
}

func TestAJoinTokenOutlastsSlowCommands(t *testing.T) {
	var m member
	plain := m.tokenLife()
	m.pool.PreJoinCommands = []string{"Install-WindowsFeature Web-Server"}
	if plain > 15*time.Minute || m.tokenLife() < plain+time.Hour {
		t.Errorf("a token lasts %s, and %s with commands", plain, m.tokenLife())
	}
}
