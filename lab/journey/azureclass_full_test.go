//go:build full

package journey

import (
	"slices"
	"strings"

	"dormer.dev/dormer/lab/capi"
)

// replaceMachineOfClass deletes the pool's one Machine, as a health check would, and waits for kube-proxy on its successor.
func (w *world) replaceMachineOfClass() {
	w.t.Helper()
	old := w.windowsVMs(1, true)[0].Name
	group := w.manage("get machinedeployments -l dormer.dev/pool=win -o jsonpath={.items[0].metadata.name}")
	w.manage("delete machines --wait=false -l cluster.x-k8s.io/deployment-name=" + group)
	var successor string
	w.eventually(func() string {
		vms := slices.DeleteFunc(w.Azure.VMs(), func(vm capi.VM) bool { return vm.Host == nil })
		if len(vms) != 1 || vms[0].Name == old {
			return "the Machine is not replaced"
		}
		successor = vms[0].Name
		return ""
	})
	w.awaitOutput("get pods -n kube-system -l app.kubernetes.io/name=dormer-kube-proxy-windows --field-selector spec.nodeName="+successor+
		" -o jsonpath={..containerStatuses[*].ready}", "true")
	w.dormer(0, applyUnprobed).says("node/" + successor)
}

// giveClassNativeImage recreates the worker class's machine template, because it is immutable.
func (w *world) giveClassNativeImage() {
	w.t.Helper()
	const template = "azuremachinetemplate class-windows"
	spec := strings.Replace(w.manage("get "+template+" -o jsonpath={.spec}"), capi.NSSMImage, capi.NativeImage, 1)
	w.manage("delete " + template)
	object := `{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureMachineTemplate",
		"metadata": {"name": "class-windows"}, "spec": ` + spec + `}`
	_, err := w.Azure.Management.Kubectl(w.t.Context(), object, "-n", capi.Namespace, "create", "-f", "-")
	w.must(err)
}
