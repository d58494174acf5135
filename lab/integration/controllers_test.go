package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// controllers simulate the controllers that the test server lacks. Each finishes all its work in one call.
type controllers []func(ctx context.Context) error

func (all controllers) act(ctx context.Context) error {
	for _, controller := range all {
		if err := controller(ctx); err != nil {
			return err
		}
	}
	return nil
}

var linuxNodes = []string{"linux-1", "linux-2"}

// rollOut reports each DaemonSet's new template as running.
func rollOut(ctx context.Context) error {
	return rollOutUnless(func(*appsv1.DaemonSet) bool { return false })(ctx)
}

func rollOutUnless(crashes func(*appsv1.DaemonSet) bool) func(context.Context) error {
	return func(ctx context.Context) error {
		sets, err := server.Client.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, set := range sets.Items {
			if set.Status.ObservedGeneration == set.Generation {
				continue
			}
			pods := int32(len(linuxNodes))
			if set.Spec.Template.Spec.NodeSelector[corev1.LabelOSStable] == "windows" {
				pods = 0
			}
			set.Status = appsv1.DaemonSetStatus{ObservedGeneration: set.Generation, DesiredNumberScheduled: pods}
			if !crashes(&set) {
				set.Status.UpdatedNumberScheduled, set.Status.NumberAvailable = pods, pods
			}
			_, err := server.Client.AppsV1().DaemonSets(set.Namespace).UpdateStatus(ctx, &set, metav1.UpdateOptions{})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

const flannelPod = `
kind: Pod
apiVersion: v1
metadata:
  name: flannel-%s
  namespace: kube-flannel
  labels: {app: flannel}
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: flannel, uid: %s, controller: true}]
spec:
  nodeName: %[1]s
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  containers: [{name: flannel, image: flannel}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`

// runFlannel replaces Flannel's pods. A pod reads the ConfigMap when it starts, and reports the VNI on its node.
func runFlannel(ctx context.Context) error {
	for _, node := range linuxNodes {
		pod, err := get[struct{}](ctx, "Pod kube-flannel/flannel-"+node)
		if err == nil && pod == nil {
			err = startFlannel(ctx, node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func startFlannel(ctx context.Context, node string) error {
	set, err := get[appsv1.DaemonSet](ctx, "DaemonSet kube-flannel/flannel")
	if err != nil {
		return err
	}
	settings, err := get[corev1.ConfigMap](ctx, "ConfigMap kube-flannel/flannel")
	if err != nil {
		return err
	}
	var conf struct{ Backend struct{ VNI int } }
	if err := json.Unmarshal([]byte(settings.Data["net-conf.json"]), &conf); err != nil {
		return err
	}
	report := fmt.Sprintf(`metadata: {annotations: {flannel.alpha.coreos.com/backend-data: '{"VNI":%d}'}}`, max(conf.Backend.VNI, 1))
	return errors.Join(create(ctx, fmt.Sprintf(flannelPod, node, set.UID)), patch(ctx, "Node "+node, report))
}

// reportPodNetwork makes the Linux nodes Ready only while the Flannel that dormer installs is there.
func reportPodNetwork(ctx context.Context) error {
	set, err := get[struct{}](ctx, "DaemonSet kube-flannel/dormer-flannel")
	status := `{conditions: [{type: Ready, status: "True"}]}`
	if set == nil {
		status = `{conditions: [{type: Ready, status: "False", reason: KubeletNotReady, message: NetworkPluginNotReady}]}`
	}
	for _, node := range linuxNodes {
		err = errors.Join(err, patchStatus(ctx, "Node "+node, status))
	}
	return err
}

type installation struct {
	Spec struct {
		WindowsNodes  *struct{}
		CalicoNetwork struct {
			BGP, WindowsDataplane string
			IPPools               []struct{ Encapsulation string }
		}
	}
}

// operateCalico passes the Installation and the API server's address on to the pool and to calico-node.
func operateCalico(ctx context.Context) error {
	is, err := get[installation](ctx, "Installation default")
	if err != nil {
		return err
	}
	network := is.Spec.CalicoNetwork
	if network.WindowsDataplane == "HNS" && is.Spec.WindowsNodes == nil {
		err = patchAt(ctx, urlOf("Installation default"), "operator", "spec: {windowsNodes: {cniBinDir: /opt/cni/bin}}")
	}
	modes := "spec: {ipipMode: Always, vxlanMode: Never}"
	if network.IPPools[0].Encapsulation == "VXLAN" {
		modes = "spec: {ipipMode: Never, vxlanMode: Always}"
	}
	backend := "bird"
	if network.BGP == "Disabled" {
		backend = "vxlan"
	}
	return errors.Join(err, patch(ctx, "IPPool default", modes), configureCalicoNode(ctx, backend))
}

// configureCalicoNode keeps the last address if the ConfigMap is gone, as the real operator does.
func configureCalicoNode(ctx context.Context, backend string) error {
	endpoint, err := get[corev1.ConfigMap](ctx, "ConfigMap tigera-operator/kubernetes-services-endpoint")
	if err != nil {
		return err
	}
	sets := server.Client.AppsV1().DaemonSets("calico-system")
	set, err := sets.Get(ctx, "calico-node", metav1.GetOptions{})
	if err != nil {
		return err
	}
	env := set.Spec.Template.Spec.Containers[0].Env
	before := fmt.Sprint(env)
	env[0].Value = backend
	if endpoint != nil {
		env[1].Value, env[2].Value = endpoint.Data[env[1].Name], endpoint.Data[env[2].Name]
	}
	if fmt.Sprint(env) == before {
		return nil
	}
	_, err = sets.Update(ctx, set, metav1.UpdateOptions{FieldManager: installer})
	return err
}
