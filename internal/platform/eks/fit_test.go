package eks

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

func TestADefaultOfEksctlsReplacesNoGroup(t *testing.T) {
	for name, test := range map[string]struct {
		unstated  bool
		had, want int
	}{
		"no group yet":     {true, 0, reachesPods},
		"as it was made":   {true, reachesPods, reachesPods},
		"lowered by hand":  {true, hostOnly, hostOnly},
		"the file says so": {false, hostOnly, reachesPods},
	} {
		k, spec := clusterWith(nil), config.EKSPool{DisablePodIMDS: new(false), PodIMDSUnstated: test.unstated}
		c := &config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}}
		c.EKS.LinuxPools = []config.LinuxPool{config.LinuxPool{Name: "linux"}.WithMachines(spec)}
		for _, one := range k.pools(c) {
			g := k.newGroup(one)
			g.hops = test.had
			k.allGroups = append(k.allGroups, g)
		}
		k.keepHopLimits(c)
		// A saved plan holds the configuration as JSON.
		var saved config.Config
		if err := json.Unmarshal(cluster.JSON(c), &saved); err != nil {
			t.Fatal(err)
		}
		for i, one := range k.pools(&saved) {
			if why := k.misfit(k.allGroups[i], one); one.hops != test.want || (why == "") != test.unstated {
				t.Errorf("%s: pool %s has the limit %d, and the misfit %q", name, one.Name, one.hops, why)
			}
		}
	}
}

func TestANewGroupNeverTakesTheNameOfARunningOne(t *testing.T) {
	k := clusterWith(nil)
	one := k.poolWith(config.EKSPool{DisablePodIMDS: new(true)})
	for range 4 {
		next := k.newGroup(one)
		if slices.ContainsFunc(k.allGroups, func(g group) bool { return g.Name == next.Name }) {
			t.Fatalf("after %d groups, %s is taken", len(k.allGroups), next.Name)
		}
		k.allGroups = append(k.allGroups, next)
		if again := k.newGroup(one).Name; again != next.Name {
			t.Errorf("%s fits, and the next run wants %s", next.Name, again)
		}
		k.allGroups[len(k.allGroups)-1].hops = reachesPods
	}
}

func TestATagReplacesNoNodeOfTerraforms(t *testing.T) {
	for _, kind := range []string{config.Managed, config.Manual} {
		k, spec := clusterWith(nil), config.EKSPool{Group: kind, Tags: tags{"team": "a"}}
		made := k.poolWith(spec)
		settings := k.groupSettings(made)
		k.Firewalls = []firewall{{tags: made.tags.exported().with(tags{settingsTag: settings}).named(made.own)}}
		if !made.isManual() {
			k.allGroups = []group{{exportedPool: "win", settings: settings, launchTags: spec.Tags}}
		}
		spec.Tags = tags{"team": "a", "cost": "shop"}
		for _, replaces := range []bool{false, true} {
			spec.Spot = replaces
			c := &config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}}
			in := k.PoolChanges(steps.Input{Config: c}, plan.New())[0]
			if stale := k.isExportStale(k.poolWith(spec)); in.Replaced != replaces || in.Maintained != replaces || !stale {
				t.Errorf("%s, with spot %t: replaced %t, maintained %t, stale %t", kind, replaces, in.Replaced, in.Maintained, stale)
			}
		}
	}
}

func TestATagThatWasAddedInPlaceAndLeftTheFileIsNoted(t *testing.T) {
	k := clusterWith(nil)
	one := k.poolWith(config.EKSPool{Tags: tags{"team": "a"}})
	added, ofEKS := tags{"team": "a", "cost": "shop"}, tags{nodeGroupTag: "g", k.Cluster.tag(): "owned", autoscalerTag + "enabled": "true"}
	ours := mark{true, "win"}
	for name, test := range map[string]struct {
		group group
		noted bool
	}{
		"managed":         {group{mark: ours, Managed: true, tags: added, passedOn: added.with(ofEKS)}, true},
		"self-managed":    {group{mark: ours, tags: added, passedOn: added}, true},
		"deleted by hand": {group{mark: ours, Managed: true, tags: added, passedOn: ofEKS}, false},
		"Terraform's":     {group{exportedPool: "win", tags: added, passedOn: added}, false},
	} {
		notes := strings.Join(k.advice(course{pool: one, group: test.group}), "\n")
		if strings.Contains(notes, "does not list: cost.") != test.noted || strings.Contains(notes, "does not list") != test.noted {
			t.Errorf("%s: %s", name, notes)
		}
	}
}

func TestTheReserveOfAManualPoolIsJudgedByItsNodes(t *testing.T) {
	memory := func(size string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(size)}
	}
	for _, test := range []struct {
		kind, node string
		refused    bool
	}{{config.Manual, "64Gi", false}, {config.Manual, "8Gi", true}, {config.SelfManaged, "64Gi", true}} {
		k, p, refused := clusterWith(nil), plan.New(), false
		k.types = map[string]*instanceType{config.DefaultInstanceType: {capacity: memory("8Gi")}}
		k.seen.Nodes = []corev1.Node{{
			ObjectMeta: metav1.ObjectMeta{Labels: tags{config.PoolLabel: "win"}}, Status: corev1.NodeStatus{Capacity: memory(test.node)},
		}}
		k.refuseReserve(p, k.poolWith(config.EKSPool{Group: test.kind, ReservedMemory: "8Gi"}), func(_, _ string) { refused = true })
		if refused != test.refused || (len(p.Notes) == 0) != refused {
			t.Errorf("%+v: refused %t, with the notes %q", test, refused, p.Notes)
		}
	}
}
