package calico

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

func typedFrom[T any](t *testing.T, ref cluster.Ref, spec string) snapshot.Typed[T] {
	t.Helper()
	typed := snapshot.Typed[T]{Object: &cluster.Object{Ref: ref}}
	if err := yaml.Unmarshal([]byte("spec: {"+spec+"}"), &typed.Is); err != nil {
		t.Fatal(err)
	}
	return typed
}

// providerWith takes the Installation's calicoNetwork, and the spec of each IPPool.
func providerWith(t *testing.T, network string, ipPools ...string) *Provider {
	cal := &Provider{state: state{kinds: v1Store, installation: typedFrom[installation](t, installationRef, "calicoNetwork: {"+network+"}")}}
	for i, spec := range ipPools {
		cal.ipPools = append(cal.ipPools, typedFrom[ipPool](t, v1Store.ipPools.Named("", fmt.Sprint("pool-", i)), spec))
	}
	return cal
}

func wantRefusal(t *testing.T, p *plan.Plan, want string) {
	t.Helper()
	if err := p.Refusal(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("want the refusal %q, got %v", want, err)
	}
}

var windowsPool = config.Pool{Name: "win", Windows: 2022}

func TestMaxPodsFollowsTheBlocksThatWindowsGets(t *testing.T) {
	for want, ipPools := range map[int][]string{
		60:  {"cidr: 10.0.0.0/16"},
		12:  {"cidr: 10.0.0.0/16, blockSize: 28", "cidr: 10.1.0.0/16, blockSize: 24"},
		0:   {"cidr: 10.0.0.0/16, blockSize: 31"},
		124: {"cidr: 10.0.0.0/16, blockSize: 25", "cidr: 10.1.0.0/16, blockSize: 30"},
		252: {
			"cidr: 10.0.0.0/16, blockSize: 24", "cidr: 10.1.0.0/16, disabled: true", "cidr: 10.2.0.0/16, assignmentMode: Manual",
			"cidr: 10.3.0.0/16, allowedUses: [Tunnel]", `cidr: 10.4.0.0/16, nodeSelector: "kubernetes.io/os == 'linux'"`, `cidr: "fd00::/64"`,
		},
	} {
		if got := providerWith(t, "", ipPools...).MaxPods(nil, windowsPool); got != want {
			t.Errorf("%q gives %d pods, want %d", ipPools, got, want)
		}
	}
}

func TestNodesThatCalicoCannotServeAreRefused(t *testing.T) {
	const small, linuxOnly = "cidr: 10.0.0.0/24", `cidr: 10.0.0.0/24, nodeSelector: "kubernetes.io/os == 'linux'"`
	// linux-0 has an address in the block of linux-1, and the pool has no other block to give.
	borrowed := []string{
		"cidr: 10.0.0.0/26, affinity: 'host:linux-0'", "cidr: 10.0.0.64/26, affinity: 'host:linux-0'",
		"cidr: 10.0.0.128/26, affinity: 'host:linux-1'",
		"cidr: 10.0.0.192/26, affinity: 'host:linux-1', allocations: [null, 0], attributes: [{secondary: {node: linux-0}}]",
	}
	for name, c := range map[string]struct {
		linux, cordoned, coming, windows, maxPods int
		network, want                             string
		ipPools, blocks                           []string
		subnet                                    []netip.Prefix
	}{
		"2 Linux and 2 Windows":      {linux: 2, windows: 2},
		"3 Linux and 3 Windows":      {linux: 3, windows: 3},
		"2 Linux and 3 Windows":      {linux: 2, windows: 3, want: "needs 3 uncordoned Linux nodes"},
		"1 Linux and 2 Windows":      {linux: 1, windows: 2, want: "needs 2 uncordoned Linux nodes"},
		"1 Linux and 3 Windows":      {linux: 1, windows: 3, want: "Add or uncordon 2 Linux nodes"},
		"3 Linux and 400 Windows":    {linux: 3, windows: 400, want: "needs 4 uncordoned Linux nodes"},
		"a control plane that grows": {linux: 2, coming: 2, windows: 3},
		"a cordoned Linux node":      {linux: 3, cordoned: 1, windows: 3, want: "Add or uncordon 1 Linux node"},

		"a /24 with room for a replacement": {linux: 2, windows: 1, ipPools: []string{small}},
		"a /24 without":                     {linux: 2, windows: 2, ipPools: []string{small}, want: "needs 3 more blocks"},
		"a /24 with four Linux nodes":       {linux: 4, windows: 1, ipPools: []string{small}, want: "has 0 free in IPPool pool-0"},
		"a /24 with five Linux nodes":       {linux: 5, windows: 1, ipPools: []string{small}, want: "no free block for linux-4"},
		"a borrowed address": {
			linux: 2, windows: 1, blocks: borrowed, want: "no free block for linux-0",
			ipPools: []string{linuxOnly, `cidr: 10.1.0.0/16, nodeSelector: "kubernetes.io/os == 'windows'"`},
		},
		"a borrowed address, and a second pool": {linux: 2, windows: 1, blocks: borrowed, ipPools: []string{small, "cidr: 10.1.0.0/16"}},

		"no pool for Windows": {linux: 2, windows: 1, ipPools: []string{linuxOnly}, want: "No enabled IPPool selects"},
		"blocks of /31":       {linux: 2, windows: 1, ipPools: []string{"cidr: 10.0.0.0/16, blockSize: 31"}, want: "too small"},
		"maxPods that fits":   {linux: 2, windows: 1, maxPods: 60},
		"maxPods too high":    {linux: 2, windows: 1, maxPods: 61, want: "addresses for 60 pods"},

		"an interface of Linux": {
			linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {interface: 'eth.*,ens192'}", want: "excludes",
		},
		"an interface of both": {linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {interface: 'eth.*, vEthernet .Ethernet'}"},
		"Calico's own adapter too": {
			linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {interface: 'eth.*, vEth.*'}", want: "Calico_ep",
		},
		"cidrs with the pods too": {
			linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {cidrs: [10.0.0.0/8]}", want: "of IPPool pool-0",
		},
		"cidrs without the subnet": {
			linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {cidrs: [10.8.0.0/16]}", subnet: subnet, want: "10.9.0.0",
		},
		"cidrs with the subnet too": {linux: 2, windows: 1, network: "nodeAddressAutodetectionV4: {cidrs: [10.8.0.0/15]}", subnet: subnet},
	} {
		t.Run(name, func(t *testing.T) {
			s := &snapshot.Snapshot{}
			for i := range c.linux {
				meta := metav1.ObjectMeta{Name: fmt.Sprint("linux-", i), Labels: map[string]string{corev1.LabelOSStable: "linux"}}
				s.Nodes = append(s.Nodes, corev1.Node{ObjectMeta: meta, Spec: corev1.NodeSpec{Unschedulable: i < c.cordoned}})
			}
			if c.ipPools == nil {
				c.ipPools = []string{"cidr: 10.0.0.0/16"}
			}
			cal := providerWith(t, c.network, c.ipPools...)
			for _, spec := range c.blocks {
				cal.blocks = append(cal.blocks, typedFrom[block](t, cluster.Ref{}, spec))
			}
			pool := network.Pool{Pool: windowsPool, MaxNodes: c.windows, Grows: true, Subnet: c.subnet}
			pool.MaxPods = c.maxPods
			p := plan.New()
			cal.refuseNodes(s, p, network.Cluster{Pools: []network.Pool{pool}, PendingLinuxNodes: c.coming})
			wantRefusal(t, p, c.want)

			// The same cluster, once it is set up and the plan adds nothing. maxPods is newer than any such cluster.
			cal.installation.Is.Spec.CalicoNetwork.WindowsDataplane = "HNS"
			cal.ipam.Is.Spec.StrictAffinity = true
			pool.Grows = false
			pool.MaxPods = 0
			p = plan.New()
			cal.refuseNodes(s, p, network.Cluster{Pools: []network.Pool{pool}, PendingLinuxNodes: c.coming})
			wantRefusal(t, p, "")
			if noted := len(p.Notes) > 0; noted != (c.want != "" && c.maxPods == 0) {
				t.Errorf("%s: the notes are %q", cmp.Or(c.want, "no problem"), p.Notes)
			}
		})
	}
}

func TestASurgeNodeCountsForTypha(t *testing.T) {
	// The keys are the Linux and the Windows nodes. With 2 and 3, the shortage is permanent and has its own message.
	for nodes, want := range map[[2]int]bool{{1, 1}: true, {2, 1}: false, {2, 2}: true, {2, 3}: false, {3, 2}: false, {3, 396}: true} {
		p := plan.New()
		new(Provider).NoteSurge(&snapshot.Snapshot{}, p,
			network.Cluster{PendingLinuxNodes: nodes[0], Pools: []network.Pool{{Pool: windowsPool, MaxNodes: nodes[1]}}}, "win")
		wantRefusal(t, p, "")
		if noted := len(p.Notes) > 0; noted != want {
			t.Errorf("%d Linux and %d Windows nodes give the notes %q", nodes[0], nodes[1], p.Notes)
		}
	}
}

var subnet = []netip.Prefix{netip.MustParsePrefix("10.9.0.0/24")}
