//go:build full

package journey

import (
	"testing"

	"dormer.dev/dormer/lab/capi"
)

func TestRealClusterAPIFromInitToRemove(t *testing.T) {
	azureFromInitToRemove(startAzure(t, capi.Options{Real: true, LinuxNodeManager: true}))
}

func TestRealClusterAPIMakesANewCluster(t *testing.T) {
	newClusterOnAzure(startAzure(t, capi.Options{Real: true, Empty: true}))
}

func TestRealClusterAPIWithAClusterClass(t *testing.T) {
	poolInTopology(startAzure(t, capi.Options{Real: true, SelfManaged: true, Topology: true}))
}

func TestSimulatedClusterAPIWithAClusterClass(t *testing.T) {
	poolInTopology(startAzure(t, capi.Options{SelfManaged: true, Topology: true}))
}

func poolInTopology(w *world) {
	const topology = "get cluster " + capi.ClusterName + " -o jsonpath={.spec.topology}"
	const replicas = "get machinedeployments -l dormer.dev/pool=win -o jsonpath={..spec.replicas}"
	before := w.manage(topology)
	w.must(w.Azure.AddWindowsClass(w.t.Context()))

	w.part("an entry in the topology gives a node", func(w *world) {
		w.configure("azure: {size: 1}", "")
		w.dormer(0, applyAll).says("checks pass")
		w.windowsVMs(1, true)
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
		// The finding is about the copy of the class's template, where an edit would not last.
		w.dormer(0, "check").says("capi-no-cloud-taint", "fleet/"+capi.ClusterName+"-win-", "do that in the ClusterClass").
			omits("kubectl -n fleet edit")
	})

	w.part("a Machine that is replaced while dormer is not running gets kube-proxy", func(w *world) {
		w.replaceMachineOfClass()
	})

	w.part("the autoscaler's limits take the place of the size", func(w *world) {
		w.configure("azure: {minSize: 2, maxSize: 3}", "")
		w.dormer(0, applyUnprobed)
		w.wantManaged(replicas, "2")
		w.windowsVMs(2, true)
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	})

	w.part("a smaller size deletes the machine that dormer has drained", func(w *world) {
		vms := w.windowsVMs(2, true)
		w.kubectl("", "cordon "+vms[0].Name)
		w.configure("azure: {minSize: 0, maxSize: 1}", "")
		w.dormer(0, applyUnprobed).says("drain/" + vms[0].Name)
		equal(w, "the machine that stays", w.windowsVMs(1, true)[0].Name, vms[1].Name)
		w.configure("azure: {size: 1}", "")
		w.dormer(0, applyUnprobed)
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	})

	w.part("another worker class replaces the machine", func(w *world) {
		old := w.windowsVMs(1, true)[0].Name
		w.must(w.Azure.CopyWindowsClass(w.t.Context(), "larger", "Standard_D8s_v3"))
		w.configure("azure: {size: 1, class: larger}", "")
		w.dormer(0, applyUnprobed).says("draining " + old)
		equal(w, "the VM's size", w.windowsVMs(1, true)[0].Size, "Standard_D8s_v3")
		w.writesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	})

	w.part("remove deletes the entry", func(w *world) {
		w.dormer(0, removeUnprobed)
		w.windowsVMs(0, true)
		w.wantManaged(topology, before)
		w.wantManaged(ownOnManagement, "")
		w.awaitManaged("get azuremachinetemplates,kubeadmconfigtemplates -l topology.cluster.x-k8s.io/deployment-name -o name", "")
	})
}
