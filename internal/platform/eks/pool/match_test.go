package pool

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/steps"
)

func TestEksctlsDefaultHopLimitReplacesNoGroup(t *testing.T) {
	for name, test := range map[string]struct {
		unstated  bool
		had, want int
	}{
		"no group yet":     {true, 0, inventory.HopLimitPods},
		"as it was made":   {true, inventory.HopLimitPods, inventory.HopLimitPods},
		"lowered by hand":  {true, inventory.HopLimitHostOnly, inventory.HopLimitHostOnly},
		"the file says so": {false, inventory.HopLimitHostOnly, inventory.HopLimitPods},
	} {
		k := testCluster()
		spec := config.EKSPool{DisablePodIMDS: new(false), PodIMDSUnstated: test.unstated}
		c := &config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}}
		c.EKS.LinuxPools = []config.LinuxPool{config.LinuxPool{Name: "linux"}.WithMachines(spec)}
		for _, np := range List(k, c) {
			g := np.newGroup()
			g.HopLimit = test.had
			k.AllGroups = append(k.AllGroups, g)
		}
		k.KeepHopLimits(c)
		// A saved plan holds the configuration as JSON.
		var saved config.Config
		if err := json.Unmarshal(cluster.JSON(c), &saved); err != nil {
			t.Fatal(err)
		}
		for i, np := range List(k, &saved) {
			if why := np.mismatch(k.AllGroups[i]); np.hopLimit != test.want || (why == "") != test.unstated {
				t.Errorf("%s: pool %s has the limit %d, and the misfit %q", name, np.Name, np.hopLimit, why)
			}
		}
	}
}

func TestANewGroupNeverTakesTheNameOfARunningOne(t *testing.T) {
	k := testCluster()
	np := poolWith(k, config.EKSPool{DisablePodIMDS: new(true)})
	for range 4 {
		next := np.newGroup()
		if slices.ContainsFunc(k.AllGroups, func(g inventory.Group) bool { return g.Name == next.Name }) {
			t.Fatalf("after %d groups, %s is taken", len(k.AllGroups), next.Name)
		}
		k.AllGroups = append(k.AllGroups, next)
		if again := np.newGroup().Name; again != next.Name {
			t.Errorf("%s fits, and the next run wants %s", next.Name, again)
		}
		k.AllGroups[len(k.AllGroups)-1].HopLimit = inventory.HopLimitPods
	}
}

func TestANewTagReplacesNoNodeThatTerraformCreated(t *testing.T) {
	for _, kind := range []string{config.Managed, config.Manual} {
		k := testCluster()
		spec := config.EKSPool{Group: kind, Tags: inventory.Tags{"team": "a"}}
		made := poolWith(k, spec)
		settings := made.settingsDigest()
		k.SecurityGroups = []inventory.SecurityGroup{
			{Tags: made.tags.ForTerraform().With(inventory.Tags{inventory.SettingsTag: settings}).Named(made.resourceName)},
		}
		if !made.IsManual() {
			k.AllGroups = []inventory.Group{{ExportedPool: "win", SettingsDigest: settings, LaunchTags: spec.Tags}}
		}
		spec.Tags = inventory.Tags{"team": "a", "cost": "shop"}
		for _, replaces := range []bool{false, true} {
			spec.Spot = replaces
			c := &config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}}
			in := NewPlanner(k, resource.Binder{}, nil).PoolChanges(steps.Input{Config: c}, plan.New())[0]
			if stale := poolWith(k, spec).isExportStale(); in.Replaced != replaces || in.Maintained != replaces || !stale {
				t.Errorf("%s, with spot %t: replaced %t, maintained %t, stale %t", kind, replaces, in.Replaced, in.Maintained, stale)
			}
		}
	}
}

func TestATagThatWasAddedInPlaceAndLeftTheFileIsNoted(t *testing.T) {
	k := testCluster()
	np := poolWith(k, config.EKSPool{Tags: inventory.Tags{"team": "a"}})
	added := inventory.Tags{"team": "a", "cost": "shop"}
	ofEKS := inventory.Tags{inventory.NodeGroupTag: "g", k.Cluster.KubernetesTag(): "owned", inventory.AutoscalerTag + "enabled": "true"}
	ours := inventory.OwnedBy("win")
	for name, test := range map[string]struct {
		group inventory.Group
		noted bool
	}{
		"managed":         {inventory.Group{Ownership: ours, Managed: true, Tags: added, PropagatedTags: added.With(ofEKS)}, true},
		"self-managed":    {inventory.Group{Ownership: ours, Tags: added, PropagatedTags: added}, true},
		"deleted by hand": {inventory.Group{Ownership: ours, Managed: true, Tags: added, PropagatedTags: ofEKS}, false},
		"Terraform's":     {inventory.Group{ExportedPool: "win", Tags: added, PropagatedTags: added}, false},
	} {
		notes := strings.Join(rollout{Pool: np, group: test.group}.advice(), "\n")
		if strings.Contains(notes, "does not list: cost.") != test.noted || strings.Contains(notes, "does not list") != test.noted {
			t.Errorf("%s: %s", name, notes)
		}
	}
}

func TestReservedMemoryOfAManualPoolIsCheckedAgainstItsNodes(t *testing.T) {
	memory := func(size string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: apiresource.MustParse(size)}
	}
	for _, test := range []struct {
		kind, node string
		refused    bool
	}{{config.Manual, "64Gi", false}, {config.Manual, "8Gi", true}, {config.SelfManaged, "64Gi", true}} {
		k := testCluster()
		p := plan.New()
		refused := false
		k.InstanceTypes = map[string]*inventory.InstanceType{config.DefaultInstanceType: {Capacity: memory("8Gi")}}
		k.Snapshot.Nodes = []corev1.Node{{
			ObjectMeta: metav1.ObjectMeta{Labels: inventory.Tags{config.PoolLabel: "win"}}, Status: corev1.NodeStatus{Capacity: memory(test.node)},
		}}
		refuseReservedMemory(p, poolWith(k, config.EKSPool{Group: test.kind, ReservedMemory: "8Gi"}), func(_, _ string) { refused = true })
		if refused != test.refused || (len(p.Notes) == 0) != refused {
			t.Errorf("%+v: refused %t, with the notes %q", test, refused, p.Notes)
		}
	}
}
