package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
)

// CloudOnly stands for a cluster that only its cloud is asked about, under the cloud's name for it. It holds no object.
// release is empty for one that has been deleted.
func CloudOnly(id, release string) *Snapshot {
	s := newSnapshot(nil)
	s.Server, s.GitVersion, s.Version = id, release, version.MustParseGeneric(cmp.Or(release, "0.0"))
	s.Namespaces = []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: types.UID(id)}}}
	return s
}
