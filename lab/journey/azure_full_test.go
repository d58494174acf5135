//go:build full

package journey

import (
	"testing"

	"dormer.dev/dormer/lab/capi"
)

func TestAzureOnV1beta1ManagingItself(t *testing.T) {
	w := startAzure(t, capi.Options{Old: true, SelfManaged: true, Topology: true})

	w.part("a class without a Windows worker gives a choice", func(w *world) {
		w.dormer(0, "init").says(azureCluster)
		w.writesNothing(func() { w.dormer(2, applyAll).failsWith("no Windows worker class", "standalone: true") })
	})

	w.part("a standalone pool joins under nssm", func(w *world) {
		w.configureAzure("size: 1, standalone: true, subnet: batch")
		w.dormer(0, "export manifests")
		w.wantStrictlyValid("dormer-manifests", 3)
		w.dormer(0, applyAll).says("contains the client secret").omits(capi.Password, "cloud-node-manager/windows")
		w.windowsVMs(1, true)
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	})

	w.part("remove removes the hooks of a rollout that was killed", func(w *world) {
		w.configureAzure("size: 1, standalone: true, subnet: batch, image: {version: 1.34.0}")
		killed := w.begin(applyUnprobed)
		w.awaitOutputPhrase(killed, "GalleryImageNotFound")
		w.kill(killed)
		w.dormer(0, "plan").says("Cluster API cannot delete")
		w.dormer(0, "remove --pool win --yes")
		w.windowsVMs(0, true)
		w.wantManaged(ownOnManagement, "")
	})

	w.part("a class with one gets an entry in the topology", func(w *world) {
		w.must(w.Azure.AddWindowsClass(w.t.Context()))
		w.configure("taints: [], azure: {size: 1}", "")
		w.dormer(2, "plan").failsWith("register with the taints [os=windows:NoSchedule]")
		w.configure("azure: {size: 1}", "")
		w.dormer(0, "apply --yes")
		w.windowsVMs(1, true)
		w.wantManaged("get cluster "+capi.ClusterName+" -o jsonpath={.spec.topology.workers.machineDeployments[*].class}", "windows")
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })

		w.replaceMachineOfClass()

		w.configure("azure: {size: 2}", "")
		w.dormer(0, applyUnprobed)
		first, second := w.windowsVMs(2, true)[0].Name, w.windowsVMs(2, true)[1].Name
		w.kubectl("", "cordon "+first)
		w.configure("azure: {size: 1}", "")
		w.dormer(0, applyUnprobed).says("drain/" + first)
		equal(w, "the machine that stays", w.windowsVMs(1, true)[0].Name, second)

		w.dormer(0, "remove --all --yes --no-verify")
		w.windowsVMs(0, true)
		w.wantManaged(ownOnManagement, "")
	})

	w.part("a new cluster's objects are valid in this version too", func(w *world) {
		w.dormer(0, "init --new --azure-cluster "+capi.Namespace+"/second -f second.yaml")
		w.write("second.yaml", w.FillInAzure(w.read("second.yaml")))
		w.dormer(0, "export manifests -f second.yaml --out second")
		w.wantStrictlyValid("second", 10)
	})
}

func TestAzureTopologyOnV1beta2(t *testing.T) {
	w := startAzure(t, capi.Options{SelfManaged: true, Topology: true})
	const topology = "get cluster " + capi.ClusterName + " -o jsonpath={.spec.topology}"
	before := w.manage(topology)
	w.must(w.Azure.AddWindowsClass(t.Context()))
	w.dormer(0, "init --size 0")
	w.edit("class: windows", "class: windows")

	w.manage("label cluster " + capi.ClusterName + " kustomize.toolkit.fluxcd.io/name=fleet")
	w.writesNothing(func() { w.dormer(2, applyAll).failsWith("Flux Kustomization fleet", "class: windows") })
	w.manage("label cluster " + capi.ClusterName + " kustomize.toolkit.fluxcd.io/name-")

	w.dormer(0, applyUnprobed)
	w.wantManaged("get machinedeployments -l dormer.dev/pool=win -o jsonpath={..spec.replicas}", "0")
	w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	w.dormer(0, "remove --pool win --yes")
	w.wantManaged(topology, before)
	w.wantManaged(ownOnManagement, "")

	w.part("a node whose kubelet ignores the class's taints is cordoned, with the cause", func(w *world) {
		w.giveClassNativeImage()
		w.configure("azure: {size: 1}", "")
		// The second run finds the same node.
		for range 2 {
			w.dormer(2, applyUnprobed).failsWith("registered without the taint os=windows:NoSchedule", "native kubelet service", "standalone: true")
		}
		w.awaitOutput("get nodes -l kubernetes.io/os=windows -o jsonpath={..spec.unschedulable}", "true")
		w.dormer(0, "remove --pool win --yes")
		w.windowsVMs(0, false)
	})
}
