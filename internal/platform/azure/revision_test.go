package azure

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

var testVersion = version.MustParseSemantic("1.34.3")

const (
	group1        = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/"
	nodesIdentity = group1 + "identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes"
)

func testCluster() *Cluster {
	m := &Management{Name: "prod", kinds: kinds{
		clusters: cluster.Kind{APIVersion: "cluster.x-k8s.io/v1beta1", Kind: "Cluster"}, deployments: cluster.MachineDeployments,
		bootstraps: cluster.KubeadmConfigTemplates, vms: cluster.AzureMachineTemplates,
	}}
	k := &Cluster{Management: m, serviceCIDR: "10.112.0.0/16"}
	k.network.Provider = &calico.Provider{}
	k.object.Object = &cluster.Object{}
	k.object.Is.Spec.ControlPlaneEndpoint.Host, k.object.Is.Spec.ClusterNetwork.Pods.CIDRBlocks = "127.0.0.1", []string{"10.210.0.0/16"}
	return k
}

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse("dormer.yaml", []byte("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func decode[T any](t *testing.T, object *cluster.Object) snapshot.Typed[T] {
	t.Helper()
	typed, err := snapshot.Decode[T](object)
	if err != nil {
		t.Fatal(err)
	}
	return typed
}

// everything sets each field that the first release had.
const everything = `
proxy: {url: "http://proxy.example.com:3128", except: [.example.com]}
mirror: {registry: registry.example.com/mirror}
azure: {cluster: prod, tags: {owner: "a: b, 'c'", stage: test}}
pools:
  - name: win
    windows: 2022
    labels: {team: shop}
    prePull: ["registry.example.com/shop:1"]
    azure:
      subnet: batch
      vmSize: Standard_D8s_v5
      diskSize: 200
      diskType: StandardSSD_LRS
      identity: ` + nodesIdentity + `
      sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFKydRIUZqgVwEaePTvOXUCdWhHgAItC3rwiJVMW/iu9
      tags: {stage: production}
      image: {gallery: company, name: windows, version: 1.0.0,
        subscription: 11111111-1111-1111-1111-111111111111, resourceGroup: images, credentialProvider: true}
`

// Another name replaces every machine of every pool. Revision 1 covers host.BootScript too: give it a copy before you change that.
func TestTemplateNamesStayTheSame(t *testing.T) {
	for file, want := range map[string][2]string{
		"pools: [{name: win, windows: 2022, azure: {subnet: apps}}]": {"prod-win-6b18c9e9", "prod-win-93af1365"},
		everything: {"prod-win-c41c977a", "prod-win-adccb5ae"},
	} {
		c, k := parse(t, file), testCluster()
		got := [2]string{k.firstRevision(c, c.Pools[0], testVersion).vm.Ref.Name, k.newestRevision(c, c.Pools[0], testVersion).vm.Ref.Name}
		if got != want {
			t.Errorf("got %s, want %s for %s", got, want, file)
		}
	}
}

// A template that exists is not written again, so a change to a script or a flag reaches no pool that is already at this revision.
func TestAChangeToWhatMachinesRunNeedsANewRevision(t *testing.T) {
	released := map[int]string{2: "84c9e202"}
	c := parse(t, everything)
	pool := c.Pools[0]
	pool.DefenderExclusions, pool.PreJoinCommands = true, []string{"hostname"}
	spec, _ := testCluster().newestRevision(c, pool, testVersion).bootstrap.Lookup([]string{"spec"})
	if got := cluster.Digest(spec)[:8]; got != released[config.AzureRevision] {
		t.Errorf("the bootstrap template of revision %d now has the digest %s, and pools that exist would never get the change. "+
			"If they need it, raise config.AzureRevision, and have standaloneFor keep the names of the earlier revisions. "+
			"If they do not, or this revision is not released yet, put the digest here.", config.AzureRevision, got)
	}
}

func TestTemplatesAreRenamedOnlyForAnotherMachine(t *testing.T) {
	name := func(k *Cluster, fields string) string {
		c := parse(t, "pools: [{name: win, windows: 2022, "+fields+"}]")
		return k.standaloneFor(c, c.Pools[0], testVersion).vm.Ref.Name
	}
	first, changed := name(testCluster(), ""), testCluster()
	changed.bootstraps.APIVersion, changed.kubelet.SystemReserved = "bootstrap.cluster.x-k8s.io/v1beta3", map[string]string{"cpu": "1"}
	if got := name(changed, "azure: {size: 7, revision: 2}"); got != first {
		t.Errorf("another size, API version and kubelet-config give %s in place of %s", got, first)
	}
	for _, fields := range []string{
		"taints: [a=b:NoSchedule]", "labels: {a: b}", "prePull: [a]", "reservedMemory: 2Gi", "maxPods: 20", "firewallPorts: [80]",
		"preJoinCommands: [hostname]", "defenderExclusions: true", "azure: {zone: 1}", "azure: {encryptionAtHost: true}",
		"azure: {sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFKydRIUZqgVwEaePTvOXUCdWhHgAItC3rwiJVMW/iu9}",
	} {
		if name(testCluster(), fields) == first {
			t.Errorf("%s keeps the name, and so reaches no machine", fields)
		}
	}
}

func TestAReleasedPoolWithoutARoleStaysUntilItIsReplaced(t *testing.T) {
	c, k := parse(t, "pools: [{name: win, windows: 2022, azure: {identity: system}}]"), testCluster()
	k.controlPlane.Is.Spec.Version, k.controlPlane.Is.Status.Version = "v1.34.3", "v1.34.3"
	pool := c.Pools[0]
	k.machineDeployments = append(k.machineDeployments, decode[liveDeployment](t, k.firstRevision(c, pool, testVersion).at(oneNode)))

	p, kept := plan.New(), k.standaloneFor(c, pool, testVersion)
	kept.offerRevision(c, p)
	k.requireMachines(p, pool, kept, true)
	if notes := strings.Join(p.Notes, "\n"); kept.replacesMachines() || len(p.Blockers) > 0 || !strings.Contains(notes, "azure.identityRole") {
		t.Errorf("replaced: %t, blockers: %v, notes: %s", kept.replacesMachines(), p.Blockers, notes)
	}

	pool.Azure.DiskSize = 200
	k.requireMachines(p, pool, k.standaloneFor(c, pool, testVersion), true)
	if len(p.Blockers) != 1 || !strings.Contains(p.Blockers[0].Problem, "Contributor of the whole subscription") {
		t.Errorf("blockers: %v", p.Blockers)
	}
}

func TestUserDataThatAzureWouldRefuse(t *testing.T) {
	// The keys are how many commands there are, and their size in KB.
	for size, blockers := range map[[2]int]int{{2, 8}: 0, {1, 11}: 1, {8, 8}: 1} {
		c, p := parse(t, everything), plan.New()
		c.Pools[0].PreJoinCommands = slices.Repeat([]string{"# " + strings.Repeat("a", size[1]<<10)}, size[0])
		testCluster().standaloneFor(c, c.Pools[0], testVersion).requireRoomInUserData(p)
		if len(p.Blockers) != blockers {
			t.Errorf("%d commands of %d KB give %v", size[0], size[1], p.Blockers)
		}
	}
}
