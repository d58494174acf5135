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

func TestInitGivesWindowsTheIdentityAndSecuritySettingsOfLinux(t *testing.T) {
	c := testCluster()
	linux := fromYAML(t, c.vms, `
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
	c.vmTemplates = append(c.vmTemplates, decode[template[vmSpec]](t, linux))
	c.machineDeployments = append(c.machineDeployments, decode[liveDeployment](t, fromYAML(t, c.deployments,
		`spec: {clusterName: prod, template: {spec: {failureDomain: "2", infrastructureRef: {name: linux}}}}`)))

	draft := platform.NewDraft(platform.DraftFlags{Pool: "win", Windows: 2022, Size: 1, InstanceType: config.DefaultInstanceType})
	if err := c.Draft(t.Context(), platform.Request{}, draft, nil); err != nil {
		t.Fatal(err)
	}
	text, err := draft.Render()
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("dormer.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	d := c.standaloneFor(cfg, cfg.Pools[0], testVersion)
	for _, field := range []string{"identity", "systemAssignedIdentityRole", "securityProfile", "osDisk.managedDisk.diskEncryptionSet"} {
		path := strings.Split("spec.template.spec."+field, ".")
		want, _ := linux.Lookup(path)
		if got, _ := d.vm.Lookup(path); asYAML(got) != asYAML(want) {
			t.Errorf("%s is %s, and %s for Linux", field, got, want)
		}
	}
	if zone, _ := d.at(oneNode).Lookup([]string{"spec", "template", "spec", "failureDomain"}); string(zone) != `"2"` {
		t.Errorf("the zone is %s", zone)
	}
}

func TestWorkersOfANewClusterDoNotGetTheControlPlanesIdentity(t *testing.T) {
	for _, workerIdentity := range []string{"", nodesIdentity + "-pull"} {
		cfg, c := parse(t, "pools: [{name: win, windows: 2022}]"), testCluster()
		cfg.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, WorkerIdentity: workerIdentity, ClientSecretName: "login"}
		objects := c.blueprint(cfg.Azure).objects()
		c.object.Object = objects[len(objects)-1]
		for _, object := range append(objects, c.standaloneFor(cfg, cfg.Pools[0], testVersion).desiredTemplates()...) {
			want := workerIdentity
			if strings.HasSuffix(object.Ref.Name, "-control-plane") {
				want = nodesIdentity
			}
			switch object.Ref.Type {
			case c.vms:
				if got := decode[template[vmSpec]](t, object).Is.Spec.Template.Spec.identity(); got != want {
					t.Errorf("%s has the identity %q, want %q", object.Ref, got, want)
				}
			case c.bootstraps:
				// Without an identity, that Secret contains the Azure provider's client secret.
				if reads := strings.Contains(string(object.JSON), "-azure-json"); reads != (want != "") {
					t.Errorf("%s has the identity %q, and reads azure.json: %t", object.Ref, want, reads)
				}
			}
		}
	}
}

func TestWindowsWithoutAnIdentityStillHasACloudConfiguration(t *testing.T) {
	cfg, c := parse(t, "pools: [{name: win, windows: 2022}]"), testCluster()
	cfg.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, ClientSecretName: "login"}
	objects := c.blueprint(cfg.Azure).objects()
	c.object.Object = objects[len(objects)-1]
	var settings struct{ UseInstanceMetadata bool }
	d := c.standaloneFor(cfg, cfg.Pools[0], testVersion)
	for _, f := range decode[template[bootstrapSpec]](t, d.bootstrap).Is.Spec.Template.Spec.Files {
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
				cfg := parse(t, "pools: [{name: win, windows: 2022, "+fields+"}]")
				cfg.Azure.New = &config.NewCluster{Version: "1.34.3", Identity: nodesIdentity, WorkerIdentity: workerIdentity}
				return cfg
			}
			plain, cfg, c := file("", ""), file(test.fields, test.workerIdentity), testCluster()
			objects := c.blueprint(plain.Azure).objects()
			c.object.Object = objects[len(objects)-1]
			store := func(d standaloneDeployment) {
				c.machineDeployments = []snapshot.Typed[liveDeployment]{decode[liveDeployment](t, d.at(oneNode))}
				c.vmTemplates = []snapshot.Typed[template[vmSpec]]{decode[template[vmSpec]](t, d.vm)}
			}
			store(c.firstRevision(plain, plain.Pools[0], testVersion))

			d, p := c.standaloneFor(cfg, cfg.Pools[0], upgraded), plan.New()
			d.offerRevision(cfg, p)
			offered := strings.Contains(strings.Join(p.Notes, " "), "`revision: 2`")
			if got := d.machine.identity(); got != test.want || d.revision != config.AzureRevision || offered != (got == nodesIdentity) {
				t.Errorf("revision %d has the identity %q, want %q; notes: %q", d.revision, got, test.want, p.Notes)
			}

			store(d)
			if c.standaloneFor(cfg, cfg.Pools[0], upgraded).replacesMachines() {
				t.Error("a second run replaces the machines again")
			}
			if got := c.standaloneFor(plain, plain.Pools[0], upgraded).machine.identity(); (got == nodesIdentity) != (test.want == nodesIdentity) {
				t.Errorf("with the first file, the next machines have the identity %q", got)
			}
		})
	}
}
