package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
)

// CloudOnly returns an empty snapshot for a cluster that is known only through its cloud's API. id is the cloud's name for it, and
// release is empty if the cluster has been deleted.
func CloudOnly(id, release string) *Snapshot {
	s := newSnapshot(nil)
	s.Server, s.GitVersion, s.Version = id, release, version.MustParseGeneric(cmp.Or(release, "0.0"))
	s.Namespaces = []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: types.UID(id)}}}
	return s
}
