package steps

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// Volumes contains the PersistentVolumes of a cluster that will be deleted.
type Volumes struct {
	Items []corev1.PersistentVolume
	// Unread is the error that prevented reading them, or nil.
	Unread error
}

// ReadVolumes uses a short timeout, since such a cluster may not respond. client may be nil if connectErr is set.
func ReadVolumes(ctx context.Context, client *cluster.Client, connectErr error) Volumes {
	if connectErr != nil {
		return Volumes{Unread: connectErr}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	list, err := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return Volumes{Unread: err}
	}
	return Volumes{Items: list.Items}
}

// AssessLoss makes a step that deletes a cluster's machines require --force, unless all volumes are known to outlive the cluster.
// For a volume of the platform's own cloud, cloudVolume says why it is lost, or that it stays.
func (v Volumes) AssessLoss(
	step *plan.Step, clusterObject impact.Object, cloudVolume func(corev1.PersistentVolume) (lost string, stays bool),
) {
	strand := func(object impact.Object, why string) {
		step.Impact.Workloads = append(step.Impact.Workloads, impact.Workload{Object: object, Stranded: why})
		step.Impact.Consent = []string{plan.ForceFlag}
	}
	if v.Unread != nil {
		strand(clusterObject, "dormer cannot tell whether it has PersistentVolumes whose data would be lost: "+words.OneLine(v.Unread.Error()))
	}
	for _, volume := range v.Items {
		object := impact.ObjectOf(cluster.PersistentVolumes.Named("", volume.Name))
		subject := "it "
		if claim := volume.Spec.ClaimRef; claim != nil && volume.Status.Phase != corev1.VolumeReleased {
			object = impact.ObjectOf(cluster.PersistentVolumeClaims.Named(claim.Namespace, claim.Name))
			subject = "its PersistentVolume " + volume.Name + " "
		}
		switch lost, stays := cloudVolume(volume); {
		case stays:
		case lost != "":
			strand(object, subject+lost)
		case volume.Spec.Local != nil || volume.Spec.HostPath != nil:
			strand(object, subject+"is on the disk of a node, which is deleted")
		default:
			// Longhorn, Ceph or an NFS server may run in the cluster itself.
			strand(object, subject+"may be stored on the cluster's own nodes, which are deleted")
		}
	}
}
