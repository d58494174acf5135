package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/windows"
)

// signAnnotation records a sign of Windows before redaction drops the commands, variables and probes that show it. It is set only in
// snapshots and bundles, and quotes nothing but a container's name.
const signAnnotation = "dormer.dev/windows-sign"

func noteWindowsSign(meta *metav1.ObjectMeta, spec *corev1.PodSpec) {
	if sign := (Workload{Pod: spec, Annotations: meta.Annotations}).WindowsSign(); sign != "" {
		metav1.SetMetaDataAnnotation(meta, signAnnotation, sign)
	}
}

// WindowsSign says what in the workload's commands, paths or options suggests Windows. It is empty if nothing does.
func (w Workload) WindowsSign() string {
	if sign := w.Annotations[signAnnotation]; sign != "" {
		return sign
	}
	return cmp.Or(windows.HintInPod(w.Pod), windows.HintInAnnotations(w.Annotations))
}
