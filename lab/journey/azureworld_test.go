package journey

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
)

const azureCluster = capi.Namespace + "/" + capi.ClusterName

// startAzure gives the user the management cluster's kubeconfig, and no file.
func startAzure(t *testing.T, options capi.Options) *world {
	t.Helper()
	w := start(t, lab.Options{Azure: &options})
	w.kubeconfig = w.Azure.Management.Kubeconfig(controlplane.Operator)
	w.must(os.Remove(filepath.Join(w.home, "dormer.yaml")))
	return w
}

// edit replaces a part of dormer.yaml, which must be there.
func (w *world) edit(old, now string) {
	w.t.Helper()
	file := w.read("dormer.yaml")
	if !strings.Contains(file, old) {
		w.t.Fatalf("%q is missing from:\n%s", old, file)
	}
	w.write("dormer.yaml", strings.Replace(file, old, now, 1))
}

// manage runs kubectl in the Cluster's namespace.
func (w *world) manage(line string) string {
	w.t.Helper()
	out, err := w.Azure.Management.Kubectl(w.t.Context(), "", strings.Fields("-n "+capi.Namespace+" "+line)...)
	w.must(err)
	return strings.Join(strings.Fields(out), " ")
}

func (w *world) wantManaged(line, want string) {
	w.t.Helper()
	if got := w.manage(line); got != want {
		w.t.Fatalf("on the management cluster, kubectl %s gives %q, want %q", line, got, want)
	}
}

// awaitManaged is like wantManaged, but waits for a controller to act.
func (w *world) awaitManaged(line, want string) {
	w.t.Helper()
	w.eventually(func() string {
		got := w.manage(line)
		if got == want {
			return ""
		}
		return fmt.Sprintf("on the management cluster, kubectl %s gives %q, want %q", line, got, want)
	})
}

// writesNowhere runs work, and fails if the audit log of either cluster shows a write.
func (w *world) writesNowhere(work func()) {
	w.t.Helper()
	managing, inLab := *w, lab.Lab{ControlPlane: w.Azure.Management}
	managing.Lab = &inLab
	managing.writesNothing(func() { w.writesNothing(work) })
}

// windowsVMs fails unless there are that many Windows VMs, each with a node that has finished joining.
func (w *world) windowsVMs(count int, nssm bool) []capi.VM {
	w.t.Helper()
	vms := slices.DeleteFunc(w.Azure.VMs(), func(vm capi.VM) bool { return vm.Host == nil })
	if len(vms) != count {
		w.t.Fatalf("want %d Windows VMs, got %+v", count, vms)
	}
	for _, vm := range vms {
		node := w.node(vm.Name)
		taints := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == capi.OutdatedTaint })
		if vm.NSSM != nssm || len(taints) != 1 || taints[0].ToString() != "os=windows:NoSchedule" ||
			node.Spec.ProviderID == "" || node.Labels["dormer.dev/pool"] != "win" {
			w.t.Fatalf("%s has nssm %t, the taints %v, the providerID %q and the labels %v",
				vm.Name, vm.NSSM, taints, node.Spec.ProviderID, node.Labels)
		}
	}
	return vms
}

// ownOnManagement lists dormer's objects in the management cluster, including the ledger and the lock.
const ownOnManagement = "get clusters,azureclusters,azureclusteridentities,kubeadmcontrolplanes," +
	"machinedeployments,azuremachinetemplates,kubeadmconfigtemplates,helmchartproxies,configmaps,leases " +
	"-l app.kubernetes.io/managed-by=dormer -o name"

// wantStepsInOrder fails unless the plan has these steps in this order, among others.
func (w *world) wantStepsInOrder(want ...string) {
	w.t.Helper()
	steps := w.steps("")
	if got := slices.DeleteFunc(slices.Clone(steps),
		func(step string) bool { return !slices.Contains(want, step) }); !slices.Equal(got, want) {
		w.t.Fatalf("want %q among the steps %q", want, steps)
	}
}

// configureAzure writes dormer.yaml with one pool, given its azure block.
func (w *world) configureAzure(pool string) {
	w.t.Helper()
	w.configure("azure: {"+pool+"}", fmt.Sprintf("azure: {cluster: %s, namespace: %s}", capi.ClusterName, capi.Namespace))
}
