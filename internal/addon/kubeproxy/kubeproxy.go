// Package kubeproxy runs kube-proxy on Windows, for any pod network.
package kubeproxy

import (
	"context"
	_ "embed"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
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

// Provider is kube-proxy as an addon.Provider.
type Provider struct{}

// AppliesTo is true wherever dormer sets up the pod network.
func (Provider) AppliesTo(env addon.Environment) bool { return env.Network != "" }

// Rules lists what can be wrong with kube-proxy on Windows.
func (Provider) Rules() []check.Rule { return rules }

// Artifacts lists the base image, and the kube-proxy.exe that the pod downloads if the node does not have it.
func (Provider) Artifacts(site artifact.Site) artifact.Set {
	downloads := lists.Where(windows.NodeDownloads(site.Kubernetes), func(d windows.Download) bool { return d.Name == program })
	return artifact.Join(artifact.Files(site.Config, downloads...), hostprocess.BaseImage(site.Config))
}

// Plan runs kube-proxy on the pools' nodes, with the service account of the Linux DaemonSet.
func (Provider) Plan(in steps.Input, p *plan.Plan, c addon.Cluster) {
	if c.HNS.Name == "" {
		return
	}
	linux := hostprocess.LinuxDaemonSet(in.Snapshot, func(c corev1.Container) bool { return snapshot.ContainerRuns(c, program) })
	if linux == nil || linux.Namespace != daemonSet.Namespace {
		p.Block("The cluster has no kube-proxy DaemonSet in kube-system. "+
			"Windows needs kube-proxy, and dormer runs it under that DaemonSet's service account.",
			"Install it: kubeadm init phase addon kube-proxy")
		return
	}
	// Each node fills in its own kubelet's version.
	download := in.Config.Override([]windows.Download{{Name: program, URL: windows.KubernetesURL("{version}", program)}})[0]
	settings := struct {
		Network string `json:"network"`
		URL     string `json:"url"`
		SHA256  string `json:"sha256"`
	}{c.HNS.Name, download.URL, download.SHA256}
	hostprocess.Daemon{
		Program: program, Namespace: daemonSet.Namespace, APIEndpoint: c.APIEndpoint, SyncedPoolLabel: c.SyncedPoolLabel,
		Image:          in.Config.Images.HostProcess,
		ServiceAccount: linux.Spec.Template.Spec.ServiceAccountName,
		Script:         script,
		Files: map[string]string{
			"settings.json": string(cluster.JSON(settings)), "source-vip.ps1": c.HNS.SourceVIPScript,
			hostprocess.ReconnectFile: hostprocess.ReconnectScript,
		},
		// When kube-proxy starts, it deletes all load balancers of the host. On an overlay it then sleeps before it creates any.
		RestartImpact: "on one node after another, pods have no Services and no DNS for at least 10 seconds",
		Readiness: &corev1.Probe{
			PeriodSeconds: 5, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(healthPort)}},
		},
	}.Plan(in, p, &plan.Step{
		ID: "kube-proxy/windows", Description: "Run kube-proxy on the pools' nodes",
		Reason:    "Without it, Windows pods cannot reach any Service, including DNS.",
		Artifacts: hostprocess.BaseImage(in.Config),
	})
}

// Status checks whether the pod on a node is ready.
func (Provider) Status(ctx context.Context, client *cluster.Client, node string) (wait.State, error) {
	options := metav1.ListOptions{LabelSelector: hostprocess.Selector(daemonSet), FieldSelector: "spec.nodeName=" + node}
	pods, err := client.CoreV1().Pods(daemonSet.Namespace).List(ctx, options)
	if err != nil || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return snapshot.Summarize(&pod).Ready }) {
		return wait.Done, err
	}
	return wait.For("kube-proxy on " + node), nil
}
