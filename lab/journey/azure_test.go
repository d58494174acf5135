package journey

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
)

const (
	windowsGroup = "machinedeployment " + capi.ClusterName + "-win"
	pinDiscovery = "pin/node-feature-discovery/node-feature-discovery-worker"
)

func TestAzureFromInitToRemove(t *testing.T) {
	azureFromInitToRemove(startAzure(t, capi.Options{LinuxNodeManager: true}))
}

// The lab's clean-up fails any of these if node-feature-discovery-worker was ever bound to Windows.
func azureFromInitToRemove(w *world) {
	w.part("init needs the management cluster, and copies from the Linux pool", func(w *world) {
		w.writesNowhere(func() {
			w.as(controlplane.Operator).dormer(2, "init").failsWith("name its management cluster", "--azure-cluster "+azureCluster)
			w.dormer(2, "init --azure-cluster prod").failsWith("has no Cluster default/prod", "but it has "+azureCluster)
			w.dormer(0, "init --azure-cluster "+azureCluster)
		})
		for _, copied := range []string{
			"subnet: apps", "identity: " + capi.Identity, "sshKey: " + w.Azure.SSHKey, "version: " + w.Version,
		} {
			w.edit(copied, copied)
		}
		w.write("dormer.yaml", w.FillInAzure(w.read("dormer.yaml")))
		w.edit("# tags: {owner: team-a}", `tags: {owner: "a: b, 'c'"}`)
		w.edit("    windows: 2022", nodeSettings+"    windows: 2022")
	})

	w.part("the exported objects pass strict validation", func(w *world) {
		w.writesNowhere(func() { w.dormer(0, "export manifests") })
		w.wantStrictlyValid("dormer-manifests", 3)
		text := w.read("dormer-manifests/README.md")
		if strings.Index(text, "node-feature-discovery-worker") > strings.Index(text, "kubectl apply -k management") {
			w.t.Fatalf("the pin must come before the pool:\n%s", text)
		}
		const subscription = "/subscriptions/" + capi.Subscription
		w.write("secure.yaml", strings.Replace(w.read("dormer.yaml"), "identity: "+capi.Identity, `identity: system
      identityRole: {scope: `+subscription+`/resourceGroups/images, definitionID: `+
			subscription+`/providers/Microsoft.Authorization/roleDefinitions/pull}
      diskEncryptionSet: `+subscription+`/resourceGroups/keys/providers/Microsoft.Compute/diskEncryptionSets/disks
      encryptionAtHost: true
      secureBoot: true
      vTPM: true
      zone: 1
      image: {id: `+capi.NativeImage+`}`, 1))
		w.dormer(0, "export manifests -f secure.yaml --out secure")
		w.wantStrictlyValid("secure", 3)
	})

	w.part("apply pins first, and verifies one node before the second", func(w *world) {
		w.wantStepsInOrder(pinDiscovery+" restarts", "kube-proxy/windows adds",
			"cloud-node-manager/windows adds", "pool/win adds", "verify/first adds", "pool/win/size adds", "verify adds")
		w.dormer(0, applyAll).says("not for production", "az sig image-version list-community",
			"--location westeurope", "ClusterResourceSet calico-cni-installation").omits(capi.Password)
		for _, vm := range w.windowsVMs(2, false) {
			excluded, err := os.ReadFile(vm.Host.Path(`C:\Windows\defender-exclusions.txt`))
			cloud, missing := os.ReadFile(vm.Host.Path(`C:\k\azure.json`))
			w.must(errors.Join(err, missing))
			if !strings.Contains(string(excluded), "calico-ipam.exe") || !strings.Contains(string(cloud), "useManagedIdentityExtension") {
				w.t.Fatalf("Defender excludes %q, and azure.json is %q", excluded, cloud)
			}
			if len(vm.Name) != 15 || vm.Subnet != "apps" || vm.Tags["owner"] != "a: b, 'c'" || !slices.Equal(vm.SSHKeys, []string{w.Azure.SSHKey}) {
				w.t.Fatalf("%+v", vm)
			}
		}
		w.wantPrepared(w.windowsVMs(2, false)[0])
	})

	w.part("a second apply writes nothing, although the provider has defaulted fields", func(w *world) {
		if w.manage("get azuremachinetemplates -l dormer.dev/pool -o jsonpath={.items[0].spec.template.spec.sshPublicKey}") == "" {
			w.t.Fatal("the provider made up no key")
		}
		w.writesNowhere(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	})

	w.part("check reads both clusters", func(w *world) {
		w.dormer(0, "check --fail-on warning --full").omits("capi-")
		const gate = "patch --type json kubeadmcontrolplane " + capi.ClusterName +
			`-control-plane -p [{"path":"/spec/kubeadmConfigSpec/clusterConfiguration",`
		w.manage(gate + `"op":"add","value":{"apiServer":{"extraArgs":[{"name":"feature-gates","value":"WindowsHostProcessContainers=true"}]}}}]`)
		w.dormer(1, "check").says("capi-removed-feature-gate")
		// With the workload cluster's kubeconfig, the file still works for commands that do not write.
		w.as(controlplane.Operator).dormer(0, "check").omits("capi-removed-feature-gate")
		w.manage(gate + `"op":"remove"}]`)
	})

	w.part("a smaller range deletes a machine and keeps the other", func(w *world) {
		kept := w.windowsVMs(2, false)[0].Name
		// This takes two runs, because Cluster API itself adjusts the replicas when a pool first gets autoscaler limits.
		w.edit("size: 2", "minSize: 0\n      maxSize: 2")
		w.dormer(0, "apply --yes --no-verify")
		w.edit("maxSize: 2", "maxSize: 1")
		w.wantStepsInOrder("cordon changes", "pool/win/size deletes")
		w.dormer(0, "apply --yes --no-verify")
		if w.windowsVMs(1, false)[0].Name != kept {
			w.t.Fatal("scaling replaced a machine")
		}
		w.edit("minSize: 0\n      maxSize: 1", "size: 1")
		w.dormer(0, "apply --yes --no-verify")
	})

	w.part("an image that does not exist shows the Machine's condition, and costs no node", func(w *world) {
		w.edit("# image: {id: /subscriptions/.../images/windows/versions/1.0.0}", "image: {version: 1.34.0}")
		r := w.beginOnClock("apply --yes")
		w.awaitOutputPhrase(r.run, "GalleryImageNotFound")
		// Each new phase of a Machine restarts the timeout, so one clock step may not be enough. No other wait follows.
		w.eventually(func() string {
			if r.step(pastTimeout) {
				return "it has not given up: " + r.String()
			}
			return ""
		})
		r.ends(2).failsWith("InfrastructureReady is False", "GalleryImageNotFound", "until the next apply has drained it")
		w.awaitOutput("get node "+w.windowsVMs(1, false)[0].Name+" -o jsonpath={.spec.taints[*].key}", "os "+capi.OutdatedTaint)
		w.dormer(0, "status").says("Not finished yet: pool/win.")
		w.dormer(1, "check --fail-on warning").says("capi-held-machine")
	})

	w.part("a new image rolls the pool, keeps a pod of a workload without a budget, and the old templates go", func(w *world) {
		w.edit("image: {version: 1.34.0}", "image: {id: "+capi.NSSMImage+"}")
		w.must(w.AddShopWithBudget(w.t.Context()))
		w.kubectl("", "scale deployment shop --replicas 2")
		w.awaitOutput("get deployment shop -o jsonpath={.status.replicas},{.status.readyReplicas}", "2,2")
		w.writesNowhere(func() {
			w.dormer(2, "apply --yes").failsWith("pool/win could never evict the pods of Deployment default/shop")
		})
		w.kubectl("", "delete pdb shop")
		w.wantStepsInOrder("pool/win restarts", "pool/win/clear deletes", "verify adds")

		watching, stop := context.WithCancel(w.t.Context())
		defer stop()
		fewest := w.WatchShop(watching)
		w.killRollAtItsDrain()
		w.dormer(0, "plan").says("Finish replacing the machines of pool win", "Cluster API cannot delete")
		w.dormer(0, "apply --yes").says("first new node passes verification").omits("not for production")
		stop()
		if <-fewest == 0 {
			w.t.Fatal("the Deployment had no ready pod during the roll")
		}
		w.dormer(0, "check").omits("capi-held-machine")
		w.wantPrepared(w.windowsVMs(1, true)[0])
		name := w.manage("get " + windowsGroup + " -o jsonpath={.spec.template.spec.infrastructureRef.name}")
		w.wantManaged("get azuremachinetemplates,kubeadmconfigtemplates -l dormer.dev/pool -o jsonpath={..metadata.name}", name+" "+name)
		w.edit("version: "+w.Version, "version: v1.34.0")
		w.dormer(2, "plan").failsWith("with the same image")
		w.edit("version: v1.34.0", "version: "+w.Version)
	})

	w.part("the autoscaler's size is left alone", func(w *world) {
		w.edit("size: 1", "minSize: 0\n      maxSize: 5")
		w.dormer(0, "apply --yes --no-verify")
		w.wantManaged("get "+windowsGroup+
			` -o jsonpath={.spec.replicas},{.metadata.annotations.capacity\.cluster-autoscaler\.kubernetes\.io/taints}`, "1,os=windows:NoSchedule")
		w.dormer(0, "check").omits("capi-scale-from-zero")
		w.manage("patch " + windowsGroup + ` --type merge -p {"spec":{"replicas":0}}`)
		w.writesNowhere(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
		// Neither Cluster API nor the autoscaler adjusts the replicas when the limits change.
		w.edit("minSize: 0", "minSize: 1")
		w.dormer(0, "apply --yes --no-verify")
		w.wantManaged("get "+windowsGroup+" -o jsonpath={.spec.replicas}", "1")
		w.writesNowhere(func() { w.dormer(0, "apply --yes --no-verify").says("Nothing to do") })
	})

	w.part("a smaller size deletes the machine", func(w *world) {
		w.edit("minSize: 1\n      maxSize: 5", "size: 0")
		w.awaitOutput("get deployment shop -o jsonpath={.status.readyReplicas}", "2")
		w.writesNowhere(func() { w.dormer(2, "apply --yes").failsWith("Deployment default/shop", "--allow-outage", "--force") })
		w.dormer(0, "apply --yes --no-verify --allow-outage --force")
		w.windowsVMs(0, true)
		w.kubectl("", "delete deployment shop")
	})
	w.part("remove leaves nothing", func(w *world) {
		w.dormer(0, removeAll)
		w.wantManaged(ownOnManagement, "")
		w.awaitOutput("get daemonsets,configmaps,runtimeclasses -A -l app.kubernetes.io/managed-by=dormer -o name", "")
		w.writesNowhere(func() { w.dormer(0, removeAll) })
	})
}

// killRollAtItsDrain kills an apply before its first eviction, when the old Machine is being deleted and waits for dormer.
func (w *world) killRollAtItsDrain() {
	w.t.Helper()
	const secret = "secret " + capi.ClusterName + "-kubeconfig"
	direct := w.manage("get " + secret + " -o jsonpath={.data}")
	killed := w.stuckAt(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/eviction") }).begin("apply --yes")
	w.awaitOutputPhrase(killed, "draining ")
	w.kill(killed)
	// The proxy that stuckAt has added is removed when this subtest ends.
	w.manage("patch " + secret + ` -p {"data":` + direct + "}")
}

// wantStrictlyValid has the API server and the webhooks validate an export's objects for the management cluster.
func (w *world) wantStrictlyValid(folder string, objects int) {
	w.t.Helper()
	output := w.manage("apply --dry-run=server --validate=strict -k " + filepath.Join(w.home, folder, "management"))
	if got := strings.Count(output, "created (server dry run)"); got != objects {
		w.t.Fatalf("want %d objects, got: %s", objects, output)
	}
}
