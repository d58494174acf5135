package azure

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

func fromYAML(t *testing.T, kind cluster.Kind, text string) *cluster.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	object, err := cluster.ParseObject(kind, data)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestInitGivesWindowsTheRightsAndProtectionOfLinux(t *testing.T) {
	k := testCluster()
	linux := fromYAML(t, k.vms, `
metadata: {name: linux}
spec:
  template:
    spec:
      identity: SystemAssigned
      systemAssignedIdentityRole:
        scope: `+group1+`images/providers/Microsoft.ContainerRegistry/registries/shop
        definitionID: /subscriptions/1/providers/Microsoft.Authorization/roleDefinitions/7f951dda-4ed3-4680-a7ca-43fe172d538d
      securityProfile: {encryptionAtHost: true, securityType: TrustedLaunch, uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}}
      osDisk: {osType: Linux, managedDisk: {diskEncryptionSet: {id: `+group1+`keys/providers/Microsoft.Compute/diskEncryptionSets/disks}}}
`)
	k.vmTemplates = append(k.vmTemplates, decode[template[vmSpec]](t, linux))
	k.groups = append(k.groups, decode[liveDeployment](t, fromYAML(t, k.deployments,
		`spec: {clusterName: prod, template: {spec: {failureDomain: "2", infrastructureRef: {name: linux}}}}`)))

	draft := platform.NewDraft(platform.DraftFlags{Pool: "win", Windows: 2022, Size: 1})
	if err := k.Draft(t.Context(), platform.Request{}, draft, nil); err != nil {
		t.Fatal(err)
	}
	text, err := draft.Render()
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Parse("dormer.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	g := k.newOwnGroup(c, c.Pools[0], testVersion)
	for _, field := range []string{"identity", "systemAssignedIdentityRole", "securityProfile", "osDisk.managedDisk.diskEncryptionSet"} {
		path := strings.Split("spec.template.spec."+field, ".")
		want, _ := linux.Lookup(path)
		if got, _ := g.vm.Lookup(path); asYAML(got) != asYAML(want) {
			t.Errorf("%s is %s, and %s for Linux", field, got, want)
		}
	}
	if zone, _ := g.at(oneNode).Lookup([]string{"spec", "template", "spec", "failureDomain"}); string(zone) != `"2"` {
		t.Errorf("the zone is %s", zone)
	}
}

func TestWorkersOfANewClusterLackTheControlPlanesRights(t *testing.T) {
	for _, workerIdentity := range []string{"", nodesIdentity + "-pull"} {
		c, k := parse(t, "pools: [{name: win, windows: 2022}]"), testCluster()
		c.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, WorkerIdentity: workerIdentity, ClientSecretName: "login"}
		objects := k.blueprint(c.Azure).objects()
		k.object.Object = objects[len(objects)-1]
		for _, object := range append(objects, k.newOwnGroup(c, c.Pools[0], testVersion).wantedTemplates()...) {
			want := workerIdentity
			if strings.HasSuffix(object.Ref.Name, "-control-plane") {
				want = nodesIdentity
			}
			switch object.Ref.Type {
			case k.vms:
				if got := decode[template[vmSpec]](t, object).Is.Spec.Template.Spec.identity(); got != want {
					t.Errorf("%s has the identity %q, want %q", object.Ref, got, want)
				}
			case k.bootstraps:
				// Without an identity, that Secret holds the provider's password.
				if reads := strings.Contains(string(object.JSON), "-azure-json"); reads != (want != "") {
					t.Errorf("%s has the identity %q, and reads azure.json: %t", object.Ref, want, reads)
				}
			}
		}
	}
}

func TestWindowsWithoutAnIdentityStillHasACloudConfiguration(t *testing.T) {
	c, k := parse(t, "pools: [{name: win, windows: 2022}]"), testCluster()
	c.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, ClientSecretName: "login"}
	objects := k.blueprint(c.Azure).objects()
	k.object.Object = objects[len(objects)-1]
	var settings struct{ UseInstanceMetadata bool }
	for _, f := range decode[template[bootstrapSpec]](t, k.newOwnGroup(c, c.Pools[0], testVersion).bootstrap).Is.Spec.Template.Spec.Files {
		if f.Path != "c:/k/azure.json" {
			continue
		}
		if err := yaml.UnmarshalStrict([]byte(f.Content), &settings); err != nil {
			t.Fatal(err)
		}
	}
	if !settings.UseInstanceMetadata {
		t.Error("the disk driver would ask Azure's API for the node's zone, through a client that it does not have")
	}
}

func TestAPoolKeepsTheControlPlanesIdentityUntilTheFileSaysOtherwise(t *testing.T) {
	const pull = nodesIdentity + "-pull"
	upgraded := version.MustParseSemantic("1.35.1")
	for name, test := range map[string]struct{ fields, workerIdentity, want string }{
		"an upgrade":        {want: nodesIdentity},
		"another change":    {fields: "maxPods: 20", want: nodesIdentity},
		"the revision":      {fields: "azure: {revision: 2}"},
		"the pool's own":    {fields: "azure: {identity: " + pull + "}", want: pull},
		"a worker identity": {workerIdentity: pull, want: pull},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(fields, workerIdentity string) *config.Config {
				c := parse(t, "pools: [{name: win, windows: 2022, "+fields+"}]")
				c.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, WorkerIdentity: workerIdentity}
				return c
			}
			plain, c, k := file("", ""), file(test.fields, test.workerIdentity), testCluster()
			objects := k.blueprint(plain.Azure).objects()
			k.object.Object = objects[len(objects)-1]
			store := func(g ownGroup) {
				k.groups = []snapshot.Typed[liveDeployment]{decode[liveDeployment](t, g.at(oneNode))}
				k.vmTemplates = []snapshot.Typed[template[vmSpec]]{decode[template[vmSpec]](t, g.vm)}
			}
			store(k.firstRevision(plain, plain.Pools[0], testVersion))

			g, p := k.newOwnGroup(c, c.Pools[0], upgraded), plan.New()
			g.offerRevision(c, p)
			offered := strings.Contains(strings.Join(p.Notes, " "), "`revision: 2`")
			if got := g.machine.identity(); got != test.want || g.revision != config.AzureRevision || offered != (got == nodesIdentity) {
				t.Errorf("revision %d has the identity %q, want %q; notes: %q", g.revision, got, test.want, p.Notes)
			}

			store(g)
			if k.newOwnGroup(c, c.Pools[0], upgraded).replacesMachines() {
				t.Error("a second run replaces the machines again")
			}
			if got := k.newOwnGroup(plain, plain.Pools[0], upgraded).machine.identity(); (got == nodesIdentity) != (test.want == nodesIdentity) {
				t.Errorf("with the first file, the next machines have the identity %q", got)
			}
		})
	}
}
