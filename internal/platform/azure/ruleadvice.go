package azure

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// isFromClass reports whether Cluster API generates the object from a ClusterClass, such as the copy of a class's template.
func isFromClass(o *cluster.Object) bool {
	return metav1.HasLabel(o.Meta, "topology.cluster.x-k8s.io/owned")
}

// howToEdit returns the end of a fix that changes an object.
func howToEdit(o *cluster.Object) string {
	if isFromClass(o) {
		return "do that in the ClusterClass and its templates, or in the Cluster's topology, since Cluster API undoes an edit of this object."
	}
	return o.Ref.Kubectl("edit")
}

// howToReplace returns the start of a fix that changes a machine template, which cannot be edited.
func howToReplace(template *cluster.Object) string {
	if isFromClass(template) {
		return "Copy the worker class's machine template under a new name, and point the ClusterClass at it. In the copy, "
	}
	// The Secret with azure.json is named after the machine template.
	return "Copy both of the pool's templates under a new name, make the bootstrap template read the Secret NEW-NAME-azure-json, " +
		"and point the MachineDeployment at them. In the machine template, "
}
