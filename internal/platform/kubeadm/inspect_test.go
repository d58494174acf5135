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

// testCluster returns a cluster with the nodes "up" and "down", and a pool that lists those two and the given hosts.
func testCluster(t *testing.T, hosts string, more ...corev1.Node) (*Cluster, steps.Input) {
	t.Helper()
	const file = "{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, pools: " +
		"[{name: win, windows: 2022, allowReboot: true, hosts: [up, down, %s]}]}"
	tc, err := config.Parse("dormer.yaml", fmt.Appendf(nil, file, hosts))
	if err != nil {
		t.Fatal(err)
	}
	nodes := []corev1.Node{
		windowsNode("down", "down", "dd", "192.0.2.2", corev1.ConditionUnknown), windowsNode("up", "up", "AA", "192.0.2.1", corev1.ConditionTrue),
	}
	s := &snapshot.Snapshot{Version: version.MustParse("1.34.3"), Nodes: append(nodes, more...)}
	selected := network.List{flannel.Provider{}}.Select(s)
	return &Cluster{snapshot: s, software: newSoftware(selected, addon.List{kubeproxy.Provider{}})}, steps.Input{Snapshot: s, Config: tc}
}

func unjoinedResponse(name, uuid string, addresses ...string) hostResponse {
	return hostResponse{Facts: host.Facts{NodeName: name, Identity: &host.Identity{SystemUUID: uuid, Addresses: addresses}}}
}

func joinedResponse(name, uuid string, addresses ...string) hostResponse {
	response := unjoinedResponse(name, uuid, addresses...)
	response.Joined, response.Identity.NodeName = true, name
	return response
}

// wantPlan checks that the plan's only blocker contains refusal, or that it has none if refusal is empty.
// It also checks that a note or a step's reason contains phrase.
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

func TestResponsesOfNewHostsAreChecked(t *testing.T) {
	lacksFeature := unjoinedResponse("b", "2", "192.0.2.4")
	lacksFeature.NeedsReboot = true
	for name, tc := range map[string]struct {
		second          hostResponse
		refusal, phrase string
	}{
		"another machine":               {second: unjoinedResponse("b", "2", "192.0.2.4"), phrase: "Windows is not restarted"},
		"one that lacks the feature":    {second: lacksFeature, phrase: "Windows will restart"},
		"a clone with the same UUID":    {second: unjoinedResponse("b", "1", "192.0.2.4", "10.0.0.1")},
		"the same machine, renamed":     {second: unjoinedResponse("b", "1", "10.0.0.1", "192.0.2.3"), refusal: "same machine as host a."},
		"a clone with the same name":    {second: unjoinedResponse("a", "2", "192.0.2.4"), refusal: "and so would a"},
		"a listed node":                 {second: joinedResponse("up", "AA", "192.0.2.1"), refusal: "same machine as host up, which is node up"},
		"a clone of a node":             {second: joinedResponse("up", "BB", "192.0.2.4"), refusal: "clone of that node"},
		"a host whose Node was deleted": {second: joinedResponse("gone", "2", "192.0.2.4"), phrase: "loses all pods"},
		"a host that the script refuses": {
			second: hostResponse{Facts: host.Facts{Problems: []host.Problem{{Problem: "No."}}}}, refusal: "Host b: No.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, in := testCluster(t, "a, b")
			hosts, p := c.hosts(in), plan.New()
			p.Add(c.prepareStep(hosts[3]))
			checkResponses(in, p, hosts, hosts[2:], []hostResponse{unjoinedResponse("a", "1", "192.0.2.3", "10.0.0.1"), tc.second})
			wantPlan(t, p, tc.refusal, tc.phrase)
		})
	}
}

func TestAHostsIdentityIsCheckedBeforeItsReset(t *testing.T) {
	for name, tc := range map[string]struct {
		host            string
		response        hostResponse
		refusal, phrase string
	}{
		"the node":             {host: "up", response: joinedResponse("up", "AA", "192.0.2.1")},
		"the node, just reset": {host: "up", response: unjoinedResponse("up", "AA", "192.0.2.1")},
		"an unjoined clone of a Ready node": {
			host: "up", response: unjoinedResponse("up", "AA", "192.0.2.9"), refusal: "cannot confirm that it was node up",
		},
		"the node, reset and at a new address": {host: "down", response: unjoinedResponse("down", "DD", "192.0.2.9")},
		"a machine without a UUID": {
			host: "down", response: unjoinedResponse("down", "", "192.0.2.9"), refusal: "cannot confirm that it was node down",
		},
		"a node behind an unjoined host": {
			host: "new", response: joinedResponse("up", "AA", "192.0.2.1"), refusal: "node up, which has not been drained",
		},
		"a changed host key": {
			host: "up", response: hostResponse{err: &host.HostKeyError{Changed: true}}, refusal: "--host up --forget",
		},
		"no answer": {
			host: "down", response: hostResponse{err: errors.New("no route")}, phrase: "could not be checked: no route",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, in := testCluster(t, "new")
			all, p := c.removableHosts(in), plan.New()
			h := all[slices.IndexFunc(all, func(h removableHost) bool { return h.hasName(tc.host) })]
			p.Add(h.resetStep())
			checkRemoval(in, p, h, tc.response)
			wantPlan(t, p, tc.refusal, tc.phrase)
		})
	}
}

func TestTheAddressesOfAnUnlistedHost(t *testing.T) {
	for address, want := range map[string]string{
		"Web-1.example.com": "web-1.example.com 192.0.2.9",
		"192.0.2.9":         "192.0.2.9",
		"192.0.2.8:2222":    "192.0.2.8:2222 192.0.2.9",
		"web_1":             "web:1 web_1 192.0.2.9",
		"2001:db8::9":       "192.0.2.9",
	} {
		id := config.Host{Address: address}.ID()
		c, in := testCluster(t, "", windowsNode("web", id, "ab-9", "192.0.2.9", corev1.ConditionTrue))
		h := c.removableHosts(in)[2]
		if got := strings.Join(append([]string{h.Host.Address}, h.Fallbacks...), " "); got != want {
			t.Errorf("%s has the addresses %s, want %s", address, got, want)
		}
		if want := (host.Expected{HostID: id, NodeName: "web", SystemUUID: "AB-9"}); h.Expected != want {
			t.Errorf("%s must be %v, want %v", address, h.Expected, want)
		}
	}
}

func TestTwoNodesOfOneHostGetAStepEach(t *testing.T) {
	c, in := testCluster(t, "", windowsNode("was-up", "up", "AA", "192.0.2.1", corev1.ConditionUnknown))
	var ids []string
	for _, h := range c.removableHosts(in) {
		ids = append(ids, h.resetStepID())
	}
	if want := []string{"reset/down", "reset/up", "reset/up.was-up"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}

func TestPreparingARejoiningHostCountsTheDeletedPods(t *testing.T) {
	c, in := testCluster(t, "a")
	in.Snapshot.Pods = []snapshot.Pod{{Name: "web-1", Node: "gone"}, {Name: "web-2", Node: "gone"}, {Name: "web-3", Node: "up"}}
	step := c.prepareStep(c.hosts(in)[2])
	describePreparation(in, step, joinedResponse("gone", "2", "192.0.2.4").Facts)
	if step.Impact.Effect != plan.Restarts || step.Impact.Pods != 2 || !strings.Contains(step.Reason, "deletes the 2 pods") {
		t.Errorf("got %v: %s", step.Impact, step.Reason)
	}
}
