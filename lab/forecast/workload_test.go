package forecast

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"dormer.dev/dormer/internal/cluster"
)

const (
	windowsImage = "registry.example.com/shop:ltsc2022"
	brokenImage  = "registry.example.com/broken:ltsc2022"
	linuxImage   = "registry.example.com/agent:1"
	// trialLabel keeps the pods of a trial off the nodes of the next.
	trialLabel = "trial"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

// workload is a random workload, described briefly enough to read in a failure message.
type workload struct {
	Ref      cluster.Ref
	Replicas int
	// Admitted is how it tolerates the pool's taint, and Trait is one more property that it has.
	Admitted, Trait string
	// Budget is a field of its PodDisruptionBudget, or empty. Strategy is a field of a DaemonSet's rolling update.
	Budget, Strategy string
	Allowed, Pace    intstr.IntOrString
}

func (w workload) app() app { return app{w.Ref.Namespace, w.Ref.Name} }

func (w workload) String() string {
	return fmt.Sprintf("%s: %d replicas, %s, %s, budget %s %s, strategy %s %s",
		w.Ref, w.Replicas, w.Admitted, w.Trait, w.Budget, &w.Allowed, w.Strategy, &w.Pace)
}

// windowsWorkload returns a workload that fits the nodes. Only the first may request CPUs,
// because it is unpredictable which of several such workloads the scheduler leaves pending.
func (d dice) windowsWorkload(namespace string, index, nodes int) workload {
	kind := pick(d, cluster.Deployments, cluster.Deployments, cluster.Deployments,
		cluster.StatefulSets, cluster.StatefulSets, cluster.DaemonSets, cluster.Pods)
	w := workload{
		Ref: kind.Named(namespace, fmt.Sprint("app", index)), Replicas: pick(d, 1, 2, 2, 3, 4),
		Admitted: pick(d, "class", "class", "class", "toleration", "toleration", "any taint", "any NoSchedule"),
		Trait:    pick(d, "plain", "plain", "anti-affinity", "spread", "host port", "volume", "emptyDir", "label", "broken"),
	}
	switch {
	case kind == cluster.DaemonSets:
		w.Replicas, w.Admitted, w.Trait = nodes, pick(d, "toleration", "any taint"), pick(d, "plain", "label")
		return w
	case kind == cluster.Pods:
		w.Replicas, w.Trait = 1, "plain"
		return w
	case index == 0 && d.IntN(3) == 0:
		w.Trait, w.Replicas = "requests", 1+d.IntN(2*nodes)
	case w.Trait == "anti-affinity" || w.Trait == "host port":
		w.Replicas = min(w.Replicas, nodes)
	case w.Trait == "broken" && kind == cluster.StatefulSets:
		w.Replicas = 1
	}
	d.budget(&w, "", "", "minAvailable", "maxUnavailable")
	return w
}

// linuxDaemon tolerates every taint, and so gets a pin.
func (d dice) linuxDaemon(namespace string, index, nodes int) workload {
	w := workload{
		Ref: cluster.DaemonSets.Named(namespace, fmt.Sprint("agent", index)), Replicas: nodes, Admitted: "any taint", Trait: "linux",
		Strategy: pick(d, "maxUnavailable", "maxUnavailable", "maxUnavailable", "maxSurge", "OnDelete"),
		Pace:     intstr.Parse(pick(d, "1", "1", "2", "10%", "50%", "100%")),
	}
	if d.IntN(2) == 0 {
		w.Budget, w.Allowed = "minAvailable", intstr.FromInt(1+d.IntN(nodes))
	}
	return w
}

func (d dice) budget(w *workload, fields ...string) {
	w.Budget, w.Allowed = pick(d, fields...), intstr.Parse(pick(d, "1", "1", "1", "2", "34%", "50%"))
}

// needed is the fewest ready pods that its budget allows.
func (w workload) needed() int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&w.Allowed, w.Replicas, true)
	return map[string]int{"minAvailable": n, "maxUnavailable": w.Replicas - n}[w.Budget]
}

func (w workload) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": w.Ref.Name}}
}

func (w workload) template(index int) corev1.PodTemplateSpec {
	spec := corev1.PodSpec{
		NodeSelector: map[string]string{trialLabel: w.Ref.Namespace, corev1.LabelOSStable: "windows"},
		Containers:   []corev1.Container{{Name: "app", Image: windowsImage}}, TerminationGracePeriodSeconds: new(int64(0)),
	}
	switch w.Admitted {
	case "class":
		spec.RuntimeClassName = new("windows-2022")
	case "toleration":
		spec.Tolerations = []corev1.Toleration{{Key: "os", Value: "windows"}}
	case "any taint":
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	case "any NoSchedule":
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	}
	switch container := &spec.Containers[0]; w.Trait {
	case "linux":
		container.Image = linuxImage
		delete(spec.NodeSelector, corev1.LabelOSStable)
	case "broken":
		container.Image = brokenImage
	case "label":
		spec.NodeSelector["tier"] = "web"
	case "requests":
		container.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	case "host port":
		container.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: int32(8000 + index)}}
	case "anti-affinity":
		terms := []corev1.PodAffinityTerm{{LabelSelector: w.selector(), TopologyKey: corev1.LabelHostname}}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	case "spread":
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: w.selector(),
		}}
	case "emptyDir":
		spec.Volumes = []corev1.Volume{{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	case "volume":
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.Ref.Name}
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: w.selector().MatchLabels}, Spec: spec}
}

func (w workload) updateStrategy() appsv1.DaemonSetUpdateStrategy {
	switch w.Strategy {
	case "OnDelete":
		return appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}
	case "maxSurge":
		return appsv1.DaemonSetUpdateStrategy{
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: &w.Pace, MaxUnavailable: new(intstr.FromInt(0))},
		}
	case "maxUnavailable":
		return appsv1.DaemonSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: &w.Pace}}
	}
	return appsv1.DaemonSetUpdateStrategy{}
}

// create creates the workload. If it has a local volume, the volume is on the given node.
func (w workload) create(ctx context.Context, client kubernetes.Interface, index int, node string) (err error) {
	namespace, meta, options := w.Ref.Namespace, metav1.ObjectMeta{Name: w.Ref.Name}, metav1.CreateOptions{}
	template, replicas, apps := w.template(index), new(int32(w.Replicas)), client.AppsV1()
	if w.Trait == "volume" {
		if err := w.createVolume(ctx, client, node); err != nil {
			return err
		}
	}
	switch w.Ref.Type {
	case cluster.Deployments:
		spec := appsv1.DeploymentSpec{Replicas: replicas, Selector: w.selector(), Template: template}
		_, err = apps.Deployments(namespace).Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: spec}, options)
	case cluster.StatefulSets:
		policy := []appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement}[index%2]
		spec := appsv1.StatefulSetSpec{Replicas: replicas, Selector: w.selector(), Template: template, PodManagementPolicy: policy}
		_, err = apps.StatefulSets(namespace).Create(ctx, &appsv1.StatefulSet{ObjectMeta: meta, Spec: spec}, options)
	case cluster.DaemonSets:
		spec := appsv1.DaemonSetSpec{Selector: w.selector(), Template: template, UpdateStrategy: w.updateStrategy()}
		_, err = apps.DaemonSets(namespace).Create(ctx, &appsv1.DaemonSet{ObjectMeta: meta, Spec: spec}, options)
	default:
		template.Name = w.Ref.Name
		_, err = client.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, options)
	}
	if err != nil || w.Budget == "" {
		return err
	}
	spec := policyv1.PodDisruptionBudgetSpec{Selector: w.selector(), MinAvailable: &w.Allowed}
	if w.Budget == "maxUnavailable" {
		spec.MinAvailable, spec.MaxUnavailable = nil, &w.Allowed
	}
	_, err = client.PolicyV1().PodDisruptionBudgets(namespace).Create(ctx,
		&policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: spec}, options)
	return err
}

func (w workload) createVolume(ctx context.Context, client kubernetes.Interface, node string) error {
	name, size := w.Ref.Namespace+"-"+w.Ref.Name, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	onNode := []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}
	_, volume := client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: corev1.PersistentVolumeSource{
				Local: &corev1.LocalVolumeSource{Path: "/data"},
			},
			ClaimRef: &corev1.ObjectReference{Namespace: w.Ref.Namespace, Name: w.Ref.Name},
			NodeAffinity: &corev1.VolumeNodeAffinity{
				Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: onNode}}},
			},
		},
	}, metav1.CreateOptions{})
	_, claim := client.CoreV1().PersistentVolumeClaims(w.Ref.Namespace).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: w.Ref.Name},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: modes, VolumeName: name, Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
	}, metav1.CreateOptions{})
	return errors.Join(volume, claim)
}
