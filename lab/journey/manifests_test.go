package journey

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func daemonSetOf(name string, spec corev1.PodSpec) *appsv1.DaemonSet {
	labels := map[string]string{"name": name}
	return &appsv1.DaemonSet{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		}}
}

func (w *world) asYAML(set *appsv1.DaemonSet) string {
	text, err := yaml.Marshal(set)
	w.must(err)
	return string(text)
}

func asJSON[T any](object T) string {
	text, _ := json.Marshal(object)
	return string(text) + "\n"
}
