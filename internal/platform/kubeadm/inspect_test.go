package kubeadm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/network/flannel"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

func windowsNode(name, label, uuid, ip string, ready corev1.ConditionStatus) corev1.Node {
	labels := map[string]string{corev1.LabelOSStable: "windows", config.PoolLabel: "win", config.HostLabel: label}
	return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Status: corev1.NodeStatus{
		NodeInfo:   corev1.NodeSystemInfo{SystemUUID: uuid},
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: ip}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
	}}
}

// clusterWith has the nodes up and down, and a pool with those and more hosts.
func clusterWith(t *testing.T, hosts string, more ...corev1.Node) (*Cluster, steps.Input) {
	t.Helper()
	const file = "{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, pools: [{name: win, windows: 2022, allowReboot: true, hosts: [up, down, %s]}]}"
	c, err := config.Parse("dormer.yaml", fmt.Appendf(nil, file, hosts))
	if err != nil {
		t.Fatal(err)
	}
	nodes := []corev1.Node{
		windowsNode("down", "down", "dd", "192.0.2.2", corev1.ConditionUnknown), windowsNode("up", "up", "AA", "192.0.2.1", corev1.ConditionTrue),
	}
	s := &snapshot.Snapshot{Version: version.MustParse("1.34.3"), Nodes: append(nodes, more...)}
	selected := network.List{flannel.Provider{}}.Select(s)
	return &Cluster{snapshot: s, software: newSoftware(selected, addon.List{kubeproxy.Provider{}})}, steps.Input{Snapshot: s, Config: c}
}

func fresh(name, uuid string, addresses ...string) answer {
	return answer{Facts: host.Facts{NodeName: name, Identity: &host.Identity{SystemUUID: uuid, Addresses: addresses}}}
}

func joined(name, uuid string, addresses ...string) answer {
	said := fresh(name, uuid, addresses...)
	said.Joined, said.Identity.NodeName = true, name
	return said
}

// wantPlan takes the phrase of the one blocker, or an empty one, and a phrase of the steps or notes.
func wantPlan(t *testing.T, p *plan.Plan, refusal, phrase string) {
	t.Helper()
	if err := p.Refusal(); refusal == "" && err != nil || refusal != "" && (len(p.Blockers) != 1 || !strings.Contains(err.Error(), refusal)) {
		t.Errorf("want the refusal %q, got %v", refusal, err)
	}
	text := slices.Clone(p.Notes)
	for _, step := range p.Steps {
		text = append(text, step.Reason)
	}
	if !strings.Contains(strings.Join(text, "\n"), phrase) {
		t.Errorf("%q is missing from %q", phrase, text)
	}
}

func TestWhatNewHostsAnswer(t *testing.T) {
	lacksFeature := fresh("b", "2", "192.0.2.4")
	lacksFeature.NeedsReboot = true
	for name, c := range map[string]struct {
		second          answer
		refusal, phrase string
	}{
		"another machine":                {second: fresh("b", "2", "192.0.2.4"), phrase: "Windows is not restarted"},
		"one that lacks the feature":     {second: lacksFeature, phrase: "Windows will restart"},
		"a clone with the same UUID":     {second: fresh("b", "1", "192.0.2.4", "10.0.0.1")},
		"the same machine, named anew":   {second: fresh("b", "1", "10.0.0.1", "192.0.2.3"), refusal: "same machine as host a."},
		"a clone with the same name":     {second: fresh("a", "2", "192.0.2.4"), refusal: "and so would a"},
		"a listed node":                  {second: joined("up", "AA", "192.0.2.1"), refusal: "same machine as host up, which is node up"},
		"a clone of a node":              {second: joined("up", "BB", "192.0.2.4"), refusal: "clone of that node"},
		"a host whose Node was deleted":  {second: joined("gone", "2", "192.0.2.4"), phrase: "loses all pods"},
		"a host that the script refuses": {second: answer{Facts: host.Facts{Problems: []host.Problem{{Problem: "No."}}}}, refusal: "Host b: No."},
	} {
		t.Run(name, func(t *testing.T) {
			k, b := clusterWith(t, "a, b")
			members, p := k.members(b), plan.New()
			p.Add(k.prepareStep(b, members[3]))
			judgeMembers(b, p, members, members[2:], []answer{fresh("a", "1", "192.0.2.3", "10.0.0.1"), c.second})
			wantPlan(t, p, c.refusal, c.phrase)
		})
	}
}

func TestWhatLeavingHostsAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		host            string
		said            answer
		refusal, phrase string
	}{
		"the node":                             {host: "up", said: joined("up", "AA", "192.0.2.1")},
		"the node, just reset":                 {host: "up", said: fresh("up", "AA", "192.0.2.1")},
		"an unjoined clone of a Ready node":    {host: "up", said: fresh("up", "AA", "192.0.2.9"), refusal: "nothing shows that it was node up"},
		"the node, reset and at a new address": {host: "down", said: fresh("down", "DD", "192.0.2.9")},
		"a machine with nothing to go by":      {host: "down", said: fresh("down", "", "192.0.2.9"), refusal: "nothing shows that it was node down"},
		"a node behind an unjoined host":       {host: "new", said: joined("up", "AA", "192.0.2.1"), refusal: "node up, which has not been drained"},
		"a changed host key":                   {host: "up", said: answer{err: &host.HostKeyError{Changed: true}}, refusal: "--host up --forget"},
		"no answer":                            {host: "down", said: answer{err: errors.New("no route")}, phrase: "could not be checked: no route"},
	} {
		t.Run(name, func(t *testing.T) {
			k, b := clusterWith(t, "new")
			all, p := k.leavers(b), plan.New()
			l := all[slices.IndexFunc(all, func(l leaver) bool { return l.isCalled(c.host) })]
			p.Add(l.resetStep())
			judgeLeaver(b, p, l, c.said)
			wantPlan(t, p, c.refusal, c.phrase)
		})
	}
}

func TestWhereAHostThatLeftTheFileIsSought(t *testing.T) {
	for address, want := range map[string]string{
		"Web-1.example.com": "web-1.example.com 192.0.2.9",
		"192.0.2.9":         "192.0.2.9",
		"192.0.2.8:2222":    "192.0.2.8:2222 192.0.2.9",
		"web_1":             "web:1 web_1 192.0.2.9",
		"2001:db8::9":       "192.0.2.9",
	} {
		id := config.Host{Address: address}.ID()
		k, b := clusterWith(t, "", windowsNode("web", id, "ab-9", "192.0.2.9", corev1.ConditionTrue))
		l := k.leavers(b)[2]
		if got := strings.Join(append([]string{l.Host.Address}, l.Fallbacks...), " "); got != want {
			t.Errorf("%s is sought at %s, want %s", address, got, want)
		}
		if want := (host.Expected{HostID: id, NodeName: "web", SystemUUID: "AB-9"}); l.Expected != want {
			t.Errorf("%s must be %v, want %v", address, l.Expected, want)
		}
	}
}

func TestTwoNodesOfOneHostGetAStepEach(t *testing.T) {
	k, b := clusterWith(t, "", windowsNode("was-up", "up", "AA", "192.0.2.1", corev1.ConditionUnknown))
	var ids []string
	for _, l := range k.leavers(b) {
		ids = append(ids, l.resetStepID())
	}
	if want := []string{"reset/down", "reset/up", "reset/up.was-up"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}

func TestAReturningHostIsLabelledByThePodsThatItLoses(t *testing.T) {
	k, b := clusterWith(t, "a")
	b.Snapshot.Pods = []snapshot.Pod{{Name: "web-1", Node: "gone"}, {Name: "web-2", Node: "gone"}, {Name: "web-3", Node: "up"}}
	step := k.prepareStep(b, k.members(b)[2])
	describePreparation(b, step, joined("gone", "2", "192.0.2.4").Facts)
	if step.Impact.Effect != plan.Restarts || step.Impact.Pods != 2 || !strings.Contains(step.Reason, "deletes the 2 pods") {
		t.Errorf("got %v: %s", step.Impact, step.Reason)
	}
}
