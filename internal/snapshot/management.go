package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// Management is the management cluster and namespace in which Cluster API keeps this cluster's objects.
type Management struct {
	Client             *cluster.Client
	Namespace, Cluster string
}

var managementKinds = []cluster.Kind{
	cluster.MachineDeployments, cluster.Machines, cluster.KubeadmControlPlanes,
	cluster.KubeadmConfigTemplates, cluster.AzureMachineTemplates, cluster.AzureClusters,
}

// readManagement lists the kinds of Cluster API in the Cluster's namespace, without the objects of other clusters.
func (r *reader) readManagement(ctx context.Context) error {
	m := r.Management
	if m == nil {
		return nil
	}
	there := &reader{builder: r.builder, Input: Input{Client: m.Client}, skips: m.isForeign}
	if err := there.readGroups(ctx); err != nil {
		return err
	}
	for _, kind := range managementKinds {
		if !r.loads(kind) {
			continue
		}
		if err := r.recordFailure(kind, there.list(ctx, infoOf(kind), m.Namespace)); err != nil {
			return fmt.Errorf("on the management cluster, %w", err)
		}
	}
	return nil
}

func (m *Management) isForeign(data json.RawMessage) bool {
	var object struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ ClusterName string }
	}
	_ = json.Unmarshal(data, &object)
	return cmp.Or(object.Spec.ClusterName, object.Metadata.Labels["cluster.x-k8s.io/cluster-name"], m.Cluster) != m.Cluster
}
