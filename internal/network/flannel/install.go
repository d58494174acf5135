package flannel

import (
	"context"
	"net/netip"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

const (
	installStep      = "flannel/install"
	installNamespace = "kube-flannel"
	installName      = "dormer-flannel"
	componentLabel   = "app.kubernetes.io/component"
	component        = "flannel-linux"
)

// Keeps reports whether an object is part of the Linux side that dormer installed.
func (Provider) Keeps(object *cluster.Object) bool {
	return object.Meta.Labels[componentLabel] == component
}

func linuxImages(c *config.Config) artifact.Set {
	const use = "Flannel on Linux"
	return artifact.Join(
		artifact.ConfiguredImage(c, c.Images.Flannel, artifact.Image{For: use, Field: "images.flannel", Linux: true}),
		artifact.ConfiguredImage(c, c.Images.FlannelCNI, artifact.Image{For: use, Field: "images.flannelCNI", Linux: true}),
	)
}

// install adds Flannel for Linux, with a VNI and a port that Windows supports.
func install(in steps.Input, p *plan.Plan, podCIDR string) netConf {
	conf := netConf{Network: podCIDR, Backend: backend{Type: "vxlan"}}.forWindows()
	if network, err := netip.ParsePrefix(podCIDR); err != nil || !network.Addr().Is4() {
		p.Block("The cluster has no IPv4 pod CIDR, and Flannel needs one.",
			"Set networking.podSubnet for kubeadm (kubeadm init --pod-network-cidr).")
	}
	in.Ensure(p, &plan.Step{
		ID: installStep, Description: "Install Flannel on the Linux nodes", Tracking: plan.WhileRunning,
		Reason: "No node has a pod network, and network.installFlannel is set.", Action: plan.ActionFunc(awaitLinuxNodes),
		Artifacts: linuxImages(in.Config),
	}, linuxObjects(in, conf)...)
	return conf
}

// keepInstalled lists the Linux side that dormer installed, but never updates it: that would be an outage.
func keepInstalled(in steps.Input, p *plan.Plan, linux *installation, conf netConf) {
	if in.Snapshot.OwnObject(linux.ref()) == nil {
		return
	}
	p.Satisfied(installStep)
	p.Objects = append(p.Objects, linuxObjects(in, conf)...)
	if linux.container.Image != in.Config.Images.Flannel {
		p.Notef("%s runs %s, and dormer does not upgrade a running pod network. To change to %s, use kubectl set image.",
			linux.ref(), linux.container.Image, in.Config.Images.Flannel)
	}
}

// Uninstall deletes the Flannel that dormer installed, if restore asks for that.
func (f Provider) Uninstall(in steps.Input, p *plan.Plan, restore bool) {
	installed := lists.Where(in.Snapshot.Own, f.Keeps)
	if restore {
		step := &plan.Step{ID: steps.RestoreStep.ID(installStep), Description: "Delete the Flannel that dormer installed"}
		for _, object := range installed {
			if object.Ref.Type == cluster.DaemonSets {
				step.Does = append(step.Does, impact.Restart{
					DaemonSet: object.Ref, Together: true, Interrupts: "the cluster has no pod network afterwards, as before dormer installed one",
				})
			}
		}
		if step.Does == nil {
			step.Impact.Effect = plan.Deletes
		}
		steps.Delete(p, step, installed)
	} else if len(installed) > 0 {
		p.Note("The Flannel that dormer installed stays, because Linux pods use it. `dormer remove --all --restore --allow-outage` deletes it.")
	}
}

func awaitLinuxNodes(ctx context.Context, run *plan.Run) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		nodes, err := run.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return wait.Done, err
		}
		if down := steps.NotReadyLinuxNodes(&snapshot.Snapshot{Nodes: nodes.Items}); len(down) > 0 {
			return wait.For(words.List(down) + " to be Ready"), nil
		}
		return wait.Done, nil
	})
}

// linuxObjects returns the objects of the Linux side. The Namespace is left out if someone else created it.
func linuxObjects(in steps.Input, conf netConf) []*cluster.Object {
	labels := map[string]string{componentLabel: component}
	global := metav1.ObjectMeta{Name: installName, Labels: labels}
	local := metav1.ObjectMeta{Name: installName, Labels: labels, Namespace: installNamespace}
	rule := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
	}
	cni := cniList{Name: "cbr0", CNIVersion: "1.0.0", Plugins: []cniPlugin{
		{Type: "flannel", Delegate: &cniPlugin{Type: "bridge", HairpinMode: true, IsDefaultGateway: true}},
		{Type: "portmap", Capabilities: map[string]bool{"portMappings": true}},
	}}
	objects := []*cluster.Object{
		cluster.Own(cluster.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: installNamespace, Labels: map[string]string{
				componentLabel: component, podsecurity.EnforceLevelLabel: string(podsecurity.LevelPrivileged),
			},
		}}),
		cluster.Own(cluster.ServiceAccounts, &corev1.ServiceAccount{ObjectMeta: local}),
		cluster.Own(cluster.ClusterRoles, &rbacv1.ClusterRole{ObjectMeta: global, Rules: []rbacv1.PolicyRule{
			rule("pods", "get"), rule("nodes", "get", "list", "watch"), rule("nodes/status", "patch"),
		}}),
		cluster.Own(cluster.ClusterRoleBindings, &rbacv1.ClusterRoleBinding{
			ObjectMeta: global,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: cluster.ClusterRoles.Kind, Name: installName},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: installNamespace, Name: installName}},
		}),
		cluster.Own(cluster.ConfigMaps, &corev1.ConfigMap{ObjectMeta: local, Data: map[string]string{
			path.Base(defaultConfPath): string(cluster.JSON(conf)), "cni-conf.json": string(cluster.JSON(cni)),
		}}),
		cluster.Own(cluster.DaemonSets, &appsv1.DaemonSet{ObjectMeta: local, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: linuxPod(in.Config.Images.Flannel, in.Config.Images.FlannelCNI),
			},
		}}),
	}
	if in.Snapshot.Namespace(installNamespace) != nil && in.Snapshot.OwnObject(objects[0].Ref) == nil {
		return objects[1:]
	}
	return objects
}

func linuxPod(image, pluginImage string) corev1.PodSpec {
	pod := corev1.PodSpec{
		NodeSelector: placement.OSSelector(corev1.Linux), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		HostNetwork: true, PriorityClassName: "system-node-critical", ServiceAccountName: installName,
		Volumes: []corev1.Volume{hostprocess.ConfigMapVolume("config", installName)},
	}
	fromHost := func(name, hostPath string, kind corev1.HostPathType) corev1.VolumeMount {
		pod.Volumes = append(pod.Volumes,
			corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: hostPath, Type: new(kind)}}})
		return corev1.VolumeMount{Name: name, MountPath: hostPath}
	}
	settings := corev1.VolumeMount{Name: "config", MountPath: path.Dir(defaultConfPath)}
	pod.InitContainers = []corev1.Container{{
		Name: "plugin", Image: pluginImage, Command: []string{"cp", "-f", "/flannel", "/opt/cni/bin/flannel"},
		VolumeMounts: []corev1.VolumeMount{fromHost("cni-bin", "/opt/cni/bin", corev1.HostPathDirectoryOrCreate)},
	}, {
		Name: "cni-config", Image: image, Command: []string{
			"cp", "-f", settings.MountPath + "/cni-conf.json", "/etc/cni/net.d/10-flannel.conflist",
		},
		VolumeMounts: []corev1.VolumeMount{settings, fromHost("cni-config", "/etc/cni/net.d", corev1.HostPathDirectoryOrCreate)},
	}}
	mounts := []corev1.VolumeMount{
		settings, fromHost("run", "/run/flannel", corev1.HostPathDirectoryOrCreate),
		fromHost("xtables", "/run/xtables.lock", corev1.HostPathFileOrCreate),
	}
	pod.Containers = []corev1.Container{{
		Name: "flanneld", Image: image, Command: []string{"/opt/bin/flanneld", "--ip-masq", "--kube-subnet-mgr"},
		Env: []corev1.EnvVar{hostprocess.FieldVariable("NODE_NAME", "spec.nodeName")},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("50Mi")},
		},
		SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
		VolumeMounts:    mounts,
	}}
	return pod
}
