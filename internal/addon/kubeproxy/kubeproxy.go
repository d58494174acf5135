// Package kubeproxy runs kube-proxy on Windows, for any pod network.
package kubeproxy

import (
	"context"
	_ "embed"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/windows"
)

const (
	program    = "kube-proxy"
	healthPort = 10256
)

//go:embed kube-proxy.ps1
var script string

var daemonSet = hostprocess.Daemon{Program: program, Namespace: metav1.NamespaceSystem}.Ref()

// Network is what kube-proxy must know of the pod network.
type Network struct {
	// Name is that of the HNS network.
	Name string `json:"network"`
	// SourceVIP is a script that takes the HNS network as -Network and returns
	// the address that kube-proxy may use on it.
	SourceVIP string `json:"-"`
}

// Plan adds kube-proxy for the pools' nodes, under the Linux one's service account.
func Plan(b steps.Input, p *plan.Plan, apiEndpoint string, network Network) {
	linux := hostprocess.LinuxDaemonSet(b.Snapshot, func(c corev1.Container) bool { return snapshot.ContainerRuns(c, program) })
	if linux == nil || linux.Namespace != daemonSet.Namespace {
		p.Block("The cluster has no kube-proxy DaemonSet in kube-system. Windows needs kube-proxy, and dormer runs it under that one's service account.",
			"Install it: kubeadm init phase addon kube-proxy")
		return
	}
	// Each node fills in its own kubelet's version.
	download := b.Config.Override([]windows.Download{{Name: program, URL: windows.KubernetesURL("{version}", program)}})[0]
	settings := struct {
		Network
		URL    string `json:"url"`
		SHA256 string `json:"sha256"`
	}{network, download.URL, download.SHA256}
	hostprocess.Daemon{
		Program: program, Namespace: daemonSet.Namespace, APIEndpoint: apiEndpoint,
		ServiceAccount: linux.Spec.Template.Spec.ServiceAccountName,
		Script:         script,
		Files: map[string]string{
			"settings.json": string(cluster.JSON(settings)), "source-vip.ps1": network.SourceVIP, hostprocess.ReconnectFile: hostprocess.ReconnectScript,
		},
		// At its start it deletes every load balancer of the host, and on an overlay it then sleeps before it makes any.
		Cuts:      "on one node after another, pods have no Services and no DNS for at least 10 seconds",
		Readiness: &corev1.Probe{PeriodSeconds: 5, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(healthPort)}}},
	}.Plan(b, p, &plan.Step{
		ID: "kube-proxy/windows", Description: "Run kube-proxy on the pools' nodes",
		Reason: "Without it Windows pods reach no Service, and so no DNS.",
	})
}

// Await waits until dormer's kube-proxy is ready on a node.
func Await(ctx context.Context, run *plan.Run, node string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) { return Status(ctx, run.Client, node) })
}

// Status is one look of Await, for a wait that has more to watch.
func Status(ctx context.Context, client *cluster.Client, node string) (wait.State, error) {
	options := metav1.ListOptions{LabelSelector: hostprocess.Selector(daemonSet), FieldSelector: "spec.nodeName=" + node}
	pods, err := client.CoreV1().Pods(daemonSet.Namespace).List(ctx, options)
	if err != nil || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return snapshot.Summarize(&pod).Ready }) {
		return wait.Done, err
	}
	return wait.For("kube-proxy on " + node), nil
}
