package verify

import (
	"context"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	secretFile  = "/dormer-secret/value"
	scratchFile = "/dormer-scratch/file"
	// hairpinLabel makes a client the endpoint of a Service.
	hairpinLabel = "dormer.dev/probe-behind"
)

// createSecret creates a Secret with harmless content.
// It is deleted with the pod that owns it, so dormer needs only the permission to create it.
func (s *session) createSecret(ctx context.Context, owner *corev1.Pod) (name, refusal string, err error) {
	secret := &corev1.Secret{ObjectMeta: s.meta("secret"), StringData: map[string]string{path.Base(secretFile): "This is dormer's probe."}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: owner.Name, UID: owner.UID}}
	refusal, err = s.createOptional(ctx, "a probe Secret", creation(s.Client.CoreV1().Secrets(s.namespace).Create, secret))
	return secret.Name, refusal, err
}

func (r request) usesVolume() bool { return r.Path != "" }

// mounts is empty unless the request is for a file.
func (r request) mounts() []corev1.VolumeMount {
	if !r.usesVolume() {
		return nil
	}
	return []corev1.VolumeMount{{Name: r.Name, MountPath: path.Dir(r.Path)}}
}

// addToPod adds the volume or the label that the request needs to a client pod.
func (r request) addToPod(pod *corev1.Pod) {
	volume := corev1.Volume{Name: r.Name}
	switch r.Action {
	case readFile:
		volume.Secret = &corev1.SecretVolumeSource{SecretName: r.source}
	case writeFile:
		// Some policies refuse an emptyDir with no size.
		volume.EmptyDir = &corev1.EmptyDirVolumeSource{SizeLimit: new(resource.MustParse("1Mi"))}
	case hairpin:
		pod.Labels[hairpinLabel] = r.source
	}
	if r.usesVolume() {
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
}
