package eks

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// weighVolumes makes the deletion of a cluster's nodes need consent for the volumes that go with them, and names those that stay.
func (d *Deletion) weighVolumes(p *plan.Plan) {
	if staying := distinct(d.volumes.Items, volumeInAWS); len(staying) > 0 {
		p.Note("These volumes hold the data of PersistentVolumes. They stay, and are paid for until you delete them: " + words.List(staying) + ".")
	}
	// Where no node is left, or all are going already, there is nothing left to consent to.
	running := first(d.Groups, func(g group) bool { return g.Own && g.Sizes.Wanted > 0 && !g.isGoing() })
	if running == nil {
		return
	}
	of := impact.Object{Kind: "Cluster", Name: d.Cluster.Cluster.Name}
	d.volumes.AssessLoss(p.Step("delete/"+running.Name), of, func(volume corev1.PersistentVolume) (string, bool) {
		return "", volumeInAWS(volume) != ""
	})
}

// volumeInAWS names the EBS volume, file system or bucket that holds a volume's data, or is empty.
func volumeInAWS(volume corev1.PersistentVolume) string {
	if csi := volume.Spec.CSI; csi != nil {
		return when(strings.HasSuffix(csi.Driver, ".csi.aws.com") || strings.HasSuffix(csi.Driver, ".csi.eks.amazonaws.com"), csi.VolumeHandle)
	} else if volume.Spec.AWSElasticBlockStore != nil {
		return lastPart(volume.Spec.AWSElasticBlockStore.VolumeID)
	}
	return ""
}
