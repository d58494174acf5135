package pool

import (
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
)

func groupFor(t *testing.T, version, fields string) inventory.Group {
	t.Helper()
	c, err := config.Parse("file",
		[]byte("{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, pools: [{name: win, windows: 2022, "+fields+"}]}"))
	if err != nil {
		t.Fatal(err)
	}
	prod := inventory.Cluster{Name: "prod", ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/prod", Version: version}
	k := &inventory.Inventory{Facts: inventory.Facts{Cluster: prod}, Snapshot: snapshot.CloudOnly(prod.ARN, version)}
	return List(k, c)[0].newGroup()
}

// A release that gave another digest would replace everyone's nodes.
func TestWhatReplacesNodes(t *testing.T) {
	const released = "v1-622c3869763935a5"
	for _, fields := range []string{
		"", "eks: {size: 5, maxSize: 9, autoscaler: true, ssm: true, policies: [P], rdpFrom: [10.0.0.0/8]}",
		"eks: {ami: latest, edition: core, volumeSize: 80}", "eks: {disablePodIMDS: true, maxUnavailable: 2}",
	} {
		if got := groupFor(t, "1.34", fields).SettingsDigest; got != released {
			t.Errorf("%q gives %s", fields, got)
		}
	}
	seen := map[string]bool{released: true, groupFor(t, "1.35", "").SettingsDigest: true}
	changes := []string{"labels: {a: b}", "taints: []"}
	for _, field := range []string{
		"group: self-managed", "edition: full", "ami: ami-01234567", "instanceTypes: [m5.xlarge]",
		"spot: true", "subnets: [subnet-01234567]", "securityGroups: [sg-01234567]",
		"volumeSize: 81", "volumeType: gp2", "kmsKey: k", "tags: {a: b}", "preBootstrapCommands: [a]", "reservedMemory: 1Gi", "keyPair: k",
		"maxPods: 5", "publicSubnets: true", "zones: [eu-west-1a]",
	} {
		changes = append(changes, "eks: {"+field+"}")
	}
	for _, fields := range changes {
		seen[groupFor(t, "1.34", fields).SettingsDigest] = true
	}
	if len(seen) != len(changes)+2 {
		t.Errorf("%d changes give %d digests", len(changes)+2, len(seen))
	}
}

// The first release gave these names and digests for this file, which sets every field that is part of a digest.
func TestEveryFieldKeepsItsReleasedDigest(t *testing.T) {
	const file = `
apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
proxy: {url: 'http://proxy.example:3128'}
eks:
  prefixDelegation: true
  tags: {cost: shop}
  linuxPools: [{name: linux, labels: {a: b}, taints: ['c=d:NoSchedule'], instanceTypes: [m6g.large], policies: [P]}]
pools:
  - {name: managed, windows: 2019, labels: {a: b}, eks: {edition: full, publicSubnets: true,
      zones: [eu-west-1b, eu-west-1a], tags: {Name: web}}}
  - name: own
    windows: 2022
    taints: []
    eks: {group: self-managed, ami: ami-01234567, instanceTypes: [m6i.large, m5.large], spot: true, autoscaler: true, maxSize: 3,
      subnets: [subnet-01234567], securityGroups: [sg-01234567], role: 'arn:aws:iam::111122223333:role/r', keyPair: k,
      volumeSize: 100, volumeType: gp2, kmsKey: k, reservedMemory: 1Gi, maxPods: 20, preBootstrapCommands: [a, b]}
`
	c, err := config.Parse("file", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	k := testCluster()
	k.Settings = c.EKS
	var got []string
	for _, np := range List(k, c) {
		g := np.newGroup()
		got = append(got, g.Name+" "+g.SettingsDigest)
	}
	released := []string{
		"dormer-linux-e9d1a181 v1-921f577c409201bb", "dormer-managed-05b2e69c v1-b92444650eb7dd84", "dormer-own-9cf425d0 v1-2df6d9b30538409a",
	}
	if !slices.Equal(got, released) {
		t.Errorf("got %q, want %q", got, released)
	}
}

func TestNamesFitAndDiffer(t *testing.T) {
	long := strings.Repeat("a", 62)
	c := inventory.Cluster{Name: strings.Repeat("c", 100), ARN: "arn:aws-cn:eks:cn-north-1:111122223333:cluster/c", Region: "cn-north-1"}
	if item, other := c.NameFor(long+"1"), c.NameFor(long+"2"); len(item) > 64 || item == other {
		t.Errorf("got %s and %s", item, other)
	}
	got := c.PolicyARN("P") + " " + c.RoleARN("r") + " " + c.ServiceName("ec2")
	if got != "arn:aws-cn:iam::aws:policy/P arn:aws-cn:iam::111122223333:role/r cn.com.amazonaws.cn-north-1.ec2" {
		t.Errorf("in another partition: %s", got)
	}
}

func TestAQuotaErrorIsNotMistakenForInsufficientCapacity(t *testing.T) {
	for message, want := range map[string]string{
		"You have requested more vCPU capacity than your current vCPU limit of 32": "quota",
		"We currently do not have sufficient m5.large capacity":                    "instanceTypes",
	} {
		if got := (inventory.HealthIssue{Code: "AsgInstanceLaunchFailures", Message: message}).Fix(); !strings.Contains(got, want) {
			t.Errorf("%q gives %q", message, got)
		}
	}
}

func TestOnlyInsufficientCapacityIsWaitedFor(t *testing.T) {
	capacity := inventory.HealthIssue{
		Code:    "AsgInstanceLaunchFailures",
		Message: "We currently do not have sufficient m5.large capacity in the Availability Zone you requested",
	}
	quota := inventory.HealthIssue{
		Code: "AsgInstanceLaunchFailures", Message: "You have requested more vCPU capacity than your current vCPU limit of 32",
	}
	k := testCluster()
	watcherWith := func(zones, types string) *watcher {
		r := rollout{Pool: Pool{inv: k, Pool: config.Pool{EKS: config.EKSPool{InstanceTypes: strings.Fields(types)}}}}
		for zone := range strings.FieldsSeq(zones) {
			r.subnets = append(r.subnets, inventory.Subnet{Zone: zone})
		}
		return &watcher{rollout: r}
	}
	spread := watcherWith("a b", "m5.large")
	if !spread.recovers(capacity) || !watcherWith("a", "m5.large m6i.large").recovers(capacity) {
		t.Error("a group with another zone or type is given up")
	}
	if watcherWith("a a", "m5.large").recovers(capacity) || spread.recovers(capacity, quota) || spread.recovers() {
		t.Error("a group that cannot recover is waited for")
	}
}

func TestThePodCountFollowsMaxPods(t *testing.T) {
	k := &inventory.Inventory{InstanceTypes: map[string]*inventory.InstanceType{"m5.large": {Addresses: 10, Nitro: true}}}
	for _, test := range []struct {
		prefixes      bool
		maxPods, want int
	}{{false, 0, 9}, {false, 5, 5}, {false, 30, 9}, {true, 0, 110}, {true, 30, 30}, {true, 250, 144}} {
		k.Settings.PrefixDelegation = test.prefixes
		if got := (Pool{inv: k, Pool: config.Pool{EKS: config.EKSPool{MaxPods: test.maxPods}}}).podsOn("m5.large"); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
