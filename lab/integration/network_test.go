package integration

import "testing"

var flannelMove = sweep{
	files: []string{"kubeadm.yaml", "flannel.yaml"}, controllers: controllers{rollOut, runFlannel},
	do: applyToLinux(onePool), undo: removeAll, replaced: []string{"net-conf.json"},
	writes: []string{"PATCH configmaps/flannel", "DELETE pods/flannel-linux-2"},
}

func TestInterruptedWhileMovingFlannel(t *testing.T) { flannelMove.run(t) }

func TestInterruptedWhileMovingFlannelBack(t *testing.T) {
	flannelMove.reversed("PATCH configmaps/flannel", "DELETE pods/flannel-linux-2").run(t)
}

func TestInterruptedWhileUpdatingOwnObjects(t *testing.T) {
	update := flannelMove
	update.before, update.undo = apply(onePool), apply(onePool)
	update.do = apply(onePool + "kubeadm: {apiEndpoint: '127.0.3.2:6443'}")
	update.writes = []string{"PATCH configmaps/dormer-flannel-windows", "PATCH daemonsets/dormer-flannel-windows"}
	update.run(t)
}

func TestInterruptedWhileInstallingFlannel(t *testing.T) {
	sweep{
		files: []string{"kubeadm.yaml"}, controllers: controllers{rollOut, reportPodNetwork},
		do: applyToLinux(onePool + "network: {installFlannel: true}"), undo: removeAll,
		writes: []string{"PATCH clusterroles/dormer-flannel", "PATCH clusterrolebindings/dormer-flannel", "PATCH daemonsets/dormer-flannel"},
	}.run(t)
}

var calicoFields = sweep{
	files: []string{"kubeadm.yaml", "calico.yaml"}, controllers: controllers{operateCalico, rollOut},
	do: applyToLinux(onePool), undo: removeAll, replaced: []string{"ipPools", "bgp"},
	writes: []string{"PATCH installations/default", "PATCH ipamconfigs/default", "PATCH configmaps/kubernetes-services-endpoint"},
}

func TestInterruptedWhileSettingCalicosFields(t *testing.T) { calicoFields.run(t) }

func TestInterruptedWhileRestoringCalicosFields(t *testing.T) {
	writes := []string{"PATCH installations/default", "DELETE ipamconfigs/default", "DELETE configmaps/kubernetes-services-endpoint"}
	calicoFields.reversed(writes...).run(t)
}
