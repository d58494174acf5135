package verify

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

const (
	// lifetime ends the pods of a dormer that was killed.
	lifetime = 3 * time.Hour
	nobody   = 65534
)

func resourceList(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func requesting(memory string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: resourceList("5m", memory)}
}

// pod returns a probe pod. It goes through the scheduler, as the user's pods will, and meets the restricted Pod Security level.
func (s *session) pod(role string, node *corev1.Node, containers ...corev1.Container) *corev1.Pod {
	os := snapshot.OS(node)
	podSecurity := &corev1.PodSecurityContext{RunAsNonRoot: new(true)}
	var security *corev1.SecurityContext
	if os == corev1.Windows {
		podSecurity.WindowsOptions = &corev1.WindowsSecurityContextOptions{RunAsUserName: new("ContainerUser")}
	} else {
		podSecurity.RunAsUser = new(int64(nobody))
		podSecurity.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
		security = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
	for i := range containers {
		container := &containers[i]
		container.ImagePullPolicy = corev1.PullIfNotPresent
		container.SecurityContext = security
		container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	}
	meta := s.meta(role)
	// A mesh's sidecar would answer connections itself, and never end.
	maps.Copy(meta.Labels, map[string]string{
		"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none", "kuma.io/sidecar-injection": "disabled",
	})
	meta.Annotations = map[string]string{"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false"}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		OS: &corev1.PodOS{Name: os},
		// EKS gives a Windows pod an address only for this selector; affinity does not count.
		NodeSelector: placement.OSSelector(os),
		Affinity: placement.Require(corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}},
		}}),
		Tolerations:                   placement.Tolerate(append(placement.WithoutTransientTaints(node).Spec.Taints, cordon)),
		Containers:                    containers,
		SecurityContext:               podSecurity,
		RestartPolicy:                 corev1.RestartPolicyNever,
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		ActiveDeadlineSeconds:         new(int64(lifetime.Seconds())),
		TerminationGracePeriodSeconds: new(int64(1)),
	}}
}

func serviceFor(pod *corev1.Pod) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Labels: pod.Labels},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{probeLabel: pod.Name},
			Ports:    []corev1.ServicePort{{Port: serverPort}},
		},
	}
}
