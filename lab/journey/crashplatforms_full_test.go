//go:build full

package journey

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
)

var calicoRemovals = []string{
	"DELETE daemonsets/dormer-kube-proxy-windows", "DELETE runtimeclasses/windows-2022", ledgerWrite, "PATCH installations/default",
	"DELETE configmaps/kubernetes-services-endpoint", "PATCH ipamconfigs/default", "DELETE configmaps/dormer-ledger",
}

func TestCrashUnderCalico(t *testing.T) {
	w := start(t, lab.Options{Calico: &tigera.Options{}})
	w.kubectl(looseIPAM, "create -f -")
	calico, before := w.calicoState(), w.steadyState()
	r := newRatchet(w)
	wantUndone := func(when string) {
		w.wantCalico(calico, sim.CalicoRouted)
		w.wantState(before, when)
	}
	w.dormer(0, applyUnprobed)
	changed, after := w.calicoState(), w.steadyState()

	r.killThroughout(removeUnprobed, calicoRemovals...)
	wantUndone("after the killed removes")
	r.killThroughout(applyUnprobed, "POST configmaps", ledgerWrite, "PATCH runtimeclasses/windows-2022", "PATCH installations/default",
		"PATCH ipamconfigs/default", "PATCH configmaps/kubernetes-services-endpoint", "PATCH daemonsets/dormer-kube-proxy-windows")
	w.wantCalico(changed, sim.CalicoVXLAN)
	w.wantState(after, "after the killed applies")
	w.dormer(0, removeUnprobed)

	for _, last := range []string{
		"POST configmaps", "PATCH installations/default", "PATCH ipamconfigs/default", "PATCH configmaps/dormer-kube-proxy-windows",
	} {
		r.killUpTo(applyUnprobed, last)
		w.dormer(0, removeUnprobed)
		wantUndone("after undoing the writes up to " + last)
	}
}

// A run that is killed after its last step leaves the Lease behind, and the next run has no work for which to take it.
func (w *world) wantOnlyTheLockOnManagement() {
	w.t.Helper()
	w.wantManaged(strings.Replace(ownOnManagement, ",leases", "", 1), "")
}

func TestCrashOnAzure(t *testing.T) {
	w := startAzure(t, capi.Options{LinuxNodeManager: true})
	w.configureAzure("size: 1, subnet: apps")
	calico, before := w.calicoState(), w.steadyState()
	r := newRatchet(w)
	poolObjects := func() int {
		return len(strings.Fields(w.manage("get azuremachinetemplates,kubeadmconfigtemplates,machinedeployments -l dormer.dev/pool -o name")))
	}

	r.killThroughout(applyUnprobed, "PATCH installations/default", "PATCH daemonsets/dormer-kube-proxy-windows",
		"PATCH azuremachinetemplates/", "PATCH kubeadmconfigtemplates/", "PATCH machinedeployments/")
	w.windowsVMs(1, false)
	w.writesNowhere(func() { w.dormer(0, applyUnprobed).says("Nothing to do") })
	w.dormer(0, "verify")

	w.configureAzure("size: 1, subnet: apps, image: {id: " + capi.NSSMImage + "}")
	r.killThroughout(applyUnprobed, "PATCH azuremachinetemplates/",
		"PATCH machines/", "PATCH machinedeployments/", "DELETE azuremachinetemplates/")
	w.windowsVMs(1, true)
	equal(w, "a group and its two templates", poolObjects(), 3)

	const removePool = "remove --pool win --yes"
	r.killThroughout(removePool, "DELETE machinedeployments/", "DELETE azuremachinetemplates/", "DELETE kubeadmconfigtemplates/")
	w.windowsVMs(0, true)
	r.killUpTo(applyUnprobed, "PATCH azuremachinetemplates/")
	equal(w, "the pool is half made", slices.Contains([]int{1, 2}, poolObjects()), true)

	r.killThroughout(removeUnprobed, "DELETE azuremachinetemplates/", "DELETE daemonsets/dormer-kube-proxy-windows",
		"DELETE runtimeclasses/windows-2022", "PATCH installations/default", "DELETE configmaps/dormer-ledger")
	w.wantOnlyTheLockOnManagement()
	equal(w, "Calico's objects", w.calicoState(), calico)
	w.wantState(before, "after the killed removes")
}

func TestCrashOfANewClusterOnAzure(t *testing.T) {
	w := startAzure(t, capi.Options{Empty: true})
	w.dormer(0, "init --new --size 1 --azure-cluster "+azureCluster)
	w.write("dormer.yaml", w.FillInAzure(w.read("dormer.yaml")))
	r := newRatchet(w)

	r.killThroughout("apply --yes --no-verify",
		"PATCH clusters/", "PATCH azureclusters/", "PATCH kubeadmcontrolplanes/", "PATCH machinedeployments/")
	w.windowsVMs(1, false)
	w.read(capi.ClusterName + ".kubeconfig")
	w.writesNowhere(func() { w.dormer(0, "apply --yes --no-verify").says("Nothing to do") })

	r.killThroughout("remove --yes --delete-cluster "+capi.ClusterName, "DELETE clusters/")
	w.wantOnlyTheLockOnManagement()
	equal(w, "VMs", len(w.Azure.VMs()), 0)
}

func TestCrashInUpgrade(t *testing.T) {
	w := start(t, lab.Options{Release: tools.Previous, Hosts: 1})
	w.dormer(0, applyUnprobed)
	w.must(w.AddShopWithBudget(t.Context()))
	w.kubectl("", "delete pdb shop")
	w.must(errors.Join(w.Upgrade(t.Context(), tools.Newest), w.UpgradeLinux(t.Context())))

	// The shop has no other node to go to.
	w.writesNothing(func() {
		w.dormer(2, "apply --yes").failsWith("Deployment default/shop, in upgrade/win-1", "--allow-outage")
	})
	newRatchet(w).killThroughout(applyAll, "PUT nodes/win-1", "POST pods/shop-", "POST services", "DELETE namespaces/dormer-verify-")
	w.wantKubelets(w.Version)
	w.settle()
	equal(w, "kube-proxy", proxyOf(w.Hosts[0]).Version, w.Version)
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	w.dormer(0, "status").omits("behind", "not finished")
}
