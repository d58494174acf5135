package journey

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
)

func TestANewClusterOnAzure(t *testing.T) {
	newClusterOnAzure(startAzure(t, capi.Options{Empty: true}))
}

func newClusterOnAzure(w *world) {
	const kubeconfig = capi.ClusterName + ".kubeconfig"

	w.part("without a management cluster it says how to make one", func(w *world) {
		w.dormer(2, "init --new --azure-cluster prod --kubeconfig "+w.Kubeconfig(controlplane.Lab)).
			failsWith("does not serve Cluster", "kind create cluster", "dkp create bootstrap")
	})

	w.part("bad input is refused before any write", func(w *world) {
		w.writesNowhere(func() {
			w.dormer(0, "init --new --size 1 --azure-cluster "+azureCluster)
			w.dormer(2, "apply --yes").failsWith("azure.new.location: is missing")
			w.write("dormer.yaml", w.FillInAzure(w.read("dormer.yaml")))
			w.edit("# tags: {owner: team-a}", "tags: {expiration: 8h}")
			w.edit("# clientSecretName: "+capi.LoginSecret, "clientSecretName: "+capi.Password)
			w.dormer(2, "apply --yes").omits(capi.Password).failsWith("never the password itself")
			w.edit(capi.Password, "no-such-secret")
			w.write(kubeconfig, "mine")
			w.dormer(2, "apply --yes").failsWith("create secret generic", kubeconfig+" exists")
			w.edit("no-such-secret", capi.LoginSecret)
			w.must(os.Remove(filepath.Join(w.home, kubeconfig)))
			w.dormer(2, "verify").failsWith("has no Cluster")
			w.dormer(0, "export manifests")
		})
		w.wantStrictlyValid("dormer-manifests", 10)
	})

	w.part("a run that stops halfway is finished by a saved plan", func(w *world) {
		w.dormer(0, "apply --yes --until cluster/create")
		w.wantStepsInOrder("cluster/control-plane adds", "cluster/add-ons adds", "cluster/linux adds", "windows adds")
		w.dormer(0, "plan --out new.plan")
		applied := w.dormer(0, "apply --yes --plan new.plan").says("azuredisk-csi-driver", "kubeconfig is in")
		w.windowsVMs(1, false)
		for _, vm := range w.Azure.VMs() {
			if vm.Tags["expiration"] != "8h" {
				w.t.Fatalf("%+v lacks the tag", vm)
			}
		}
		info, err := os.Stat(filepath.Join(w.home, kubeconfig))
		w.must(err)
		if info.Mode().Perm() != 0o600 {
			w.t.Fatalf("the kubeconfig has the mode %s", info.Mode())
		}
		w.dormer(0, "status --kubeconfig "+kubeconfig).says("win")
		_, token, _ := strings.Cut(w.read(kubeconfig), "token: ")
		for _, secret := range []string{capi.Password, strings.TrimSpace(token)} {
			applied.omits(secret)
			if strings.Contains(w.read("new.plan")+w.read("dormer.yaml"), secret) {
				w.t.Fatal("a credential is in the plan or the file")
			}
		}
	})

	w.part("a second apply writes nothing, and the Linux side is not changed", func(w *world) {
		w.writesNowhere(func() {
			w.dormer(0, "apply --yes").says("Nothing to do").omits("no longer describes")
			w.edit("linux:\n      size: 2", "linux:\n      size: 4")
			w.dormer(0, "apply --yes").says("Nothing to do", "no longer describes MachineDeployment")
		})
	})

	w.part("the cluster is deleted only when it is named", func(w *world) {
		w.writesNowhere(func() {
			w.dormer(0, "remove --all --dry-run").says("The cluster itself stays").omits("cluster/delete")
			w.dormer(2, "remove --yes --delete-cluster other").failsWith("the configuration is for " + azureCluster)
			w.dormer(0, "remove --out removal.plan --delete-cluster "+capi.ClusterName)
		})
		w.dormer(0, "remove --yes --plan removal.plan")
		w.wantManaged(ownOnManagement, "")
		if len(w.Azure.VMs()) > 0 {
			w.t.Fatalf("VMs are left: %+v", w.Azure.VMs())
		}
		w.awaitManaged("get secrets -o name", "secret/"+capi.LoginSecret)
	})
}
