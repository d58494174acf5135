// Package hostprocess runs a node's own official binaries as DaemonSets on
// Microsoft's nearly empty base image, started by a script in a ConfigMap.
package hostprocess

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const (
	nameLabel       = "app.kubernetes.io/name"
	filesAnnotation = "dormer.dev/files"
	accountFolder   = `C:\var\run\secrets\kubernetes.io\serviceaccount`
)

// Daemon is one program on every node of the pools.
type Daemon struct {
	// Program is the container's name, and part of the DaemonSet's.
	Program        string
	Namespace      string
	ServiceAccount string
	// APIEndpoint is the API server's own address, because a Windows host cannot reach a ClusterIP.
	APIEndpoint string
	Image       string
	// SyncedPoolLabel, if set, marks the pools' nodes that the platform adds without config.PoolLabel.
	SyncedPoolLabel string
	// Script is run with NODE_NAME set, and NODE_IP if the script uses it. Files and "kubeconfig" are in the same folder.
	Script    string
	Files     map[string]string
	Env       []corev1.EnvVar
	Readiness *corev1.Probe
	// RestartImpact, if set, says what the other pods of a node lose while the program restarts there.
	RestartImpact string
}

// BaseImage is the nearly empty image in which a Daemon runs a program of the host.
func BaseImage(c *config.Config) artifact.Set {
	return artifact.ConfiguredImage(c, c.Images.HostProcess, artifact.Image{For: "the Windows DaemonSets", Field: "images.hostProcess"})
}

func (d Daemon) name() string { return "dormer-" + d.Program + "-windows" }

// Ref refers to the DaemonSet.
func (d Daemon) Ref() cluster.Ref { return cluster.DaemonSets.Named(d.Namespace, d.name()) }

// Plan adds step unless the DaemonSet is up to date, and blocks the plan if its pods could not run.
func (d Daemon) Plan(in steps.Input, p *plan.Plan, step *plan.Step) {
	if problem, fix := check.HostProcessBlocker(in.Snapshot, d.Namespace); problem != "" {
		p.Block(problem, fix)
	}
	d.SyncedPoolLabel = d.syncedLabel(in)
	for _, conflict := range d.conflictsOn(in.Snapshot, in.TargetNodes()) {
		p.Block(fmt.Sprintf("%s would run a second %s on the pools' nodes.", conflict, d.Program),
			fmt.Sprintf("Delete it, or give it a node affinity that excludes nodes with the label %s.", config.PoolLabel))
	}
	d.withEgress(in.Config).ensure(in, p, step)
}

func (d Daemon) manifests() manifests {
	// The script is named after the program, so that the pod's command line shows what it runs.
	script := d.Program + ".ps1"
	files := map[string]string{script: d.Script, "kubeconfig": d.kubeconfig()}
	maps.Copy(files, d.Files)
	labels := map[string]string{nameLabel: d.name()}
	meta := metav1.ObjectMeta{Namespace: d.Namespace, Name: d.name(), Labels: labels}
	env := []corev1.EnvVar{FieldVariable("NODE_NAME", "spec.nodeName")}
	// A pod that asks for it cannot start before the cloud provider has given the node an address.
	if strings.Contains(d.Script, "NODE_IP") {
		env = append(env, FieldVariable("NODE_IP", "status.hostIP"))
	}
	pod := scriptPod(d.name(), corev1.Container{
		Name: d.Program, Image: d.Image, Command: powerShell(script), Env: append(env, d.Env...),
		ReadinessProbe: d.Readiness, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	})
	pod.Affinity = d.affinity()
	pod.PriorityClassName = "system-node-critical"
	pod.ServiceAccountName = d.ServiceAccount
	return manifests{
		files: corev1.ConfigMap{ObjectMeta: meta, Data: files},
		set: appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				// The script reads its files once, so new files need new pods.
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{filesAnnotation: digestOf(files)}},
				Spec:       pod,
			},
		}},
	}
}

// scriptPod runs a container as SYSTEM on a Windows host, with the files of a ConfigMap at /dormer.
func scriptPod(configMap string, container corev1.Container) corev1.PodSpec {
	container.VolumeMounts = []corev1.VolumeMount{{Name: "files", MountPath: "/dormer"}}
	return corev1.PodSpec{
		OS:           &corev1.PodOS{Name: corev1.Windows},
		NodeSelector: placement.OSSelector(corev1.Windows),
		Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		HostNetwork:  true,
		SecurityContext: &corev1.PodSecurityContext{
			WindowsOptions: &corev1.WindowsSecurityContextOptions{HostProcess: new(true), RunAsUserName: new(`NT AUTHORITY\SYSTEM`)},
		},
		Containers: []corev1.Container{container},
		Volumes:    []corev1.Volume{ConfigMapVolume("files", configMap)},
	}
}

// ConfigMapVolume returns a volume that has the files of a ConfigMap.
func ConfigMapVolume(name, configMap string) corev1.Volume {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
}

// FieldVariable returns an environment variable that has the value of a field of the pod.
func FieldVariable(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
}

// powerShell is the command that runs a script of the volume at /dormer.
func powerShell(script string) []string {
	return []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", `C:\dormer\` + script}
}

// kubeconfig has drive letters, without which Windows takes the paths as relative.
func (d Daemon) kubeconfig() string {
	const name = "default"
	return cluster.YAML(cluster.JSON(clientcmd.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Clusters: []clientcmd.NamedCluster{
			{Name: name, Cluster: clientcmd.Cluster{Server: "https://" + d.APIEndpoint, CertificateAuthority: accountFolder + `\ca.crt`}},
		},
		AuthInfos: []clientcmd.NamedAuthInfo{{Name: name, AuthInfo: clientcmd.AuthInfo{TokenFile: accountFolder + `\token`}}},
		Contexts:  []clientcmd.NamedContext{{Name: name, Context: clientcmd.Context{Cluster: name, AuthInfo: name}}},
	}))
}

// Selector returns the label selector for the pods of a Daemon's DaemonSet.
func Selector(ref cluster.Ref) string { return nameLabel + "=" + ref.Name }

// LinuxDaemonSet finds the DaemonSet that runs a program on Linux, or returns nil.
func LinuxDaemonSet(s *snapshot.Snapshot, runs func(corev1.Container) bool) *appsv1.DaemonSet {
	var found *appsv1.DaemonSet
	for i := range s.DaemonSets {
		set := &s.DaemonSets[i]
		if !slices.ContainsFunc(set.Spec.Template.Spec.Containers, runs) ||
			placement.IntentOf(s, snapshot.DaemonSetWorkload(set)) == placement.ForWindows {
			continue
		}
		// Old manifests have one for each architecture, most of them without pods.
		if found == nil || set.Status.DesiredNumberScheduled > found.Status.DesiredNumberScheduled {
			found = set
		}
	}
	return found
}
