package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// Management is where Cluster API keeps the objects of the cluster that is examined.
type Management struct {
	Client             *cluster.Client
	Namespace, Cluster string
}

var onManagement = []cluster.Kind{
	cluster.MachineDeployments, cluster.Machines, cluster.KubeadmControlPlanes,
	cluster.KubeadmConfigTemplates, cluster.AzureMachineTemplates, cluster.AzureClusters,
}

// readManagement lists the kinds of Cluster API in the Cluster's namespace, less what belongs to other clusters.
func (x *examiner) readManagement(ctx context.Context) error {
	m := x.Management
	if m == nil {
		return nil
	}
	there := &examiner{builder: x.builder, Input: Input{Client: m.Client}, skips: m.isForeign}
	if err := there.readGroups(ctx); err != nil {
		return err
	}
	for _, kind := range examinedKinds {
		if !slices.Contains(onManagement, kind.Kind) {
			continue
		}
		if err := there.list(ctx, kind, m.Namespace); apierrors.IsForbidden(err) {
			x.denied[kind.Named("", "")] = true
		} else if apierrors.IsNotFound(err) {
			x.unserved[kind.Kind] = true
		} else if err != nil {
			return fmt.Errorf("listing %s on the management cluster: %w", kind.Resource, err)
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

// ReadIdentity reads only which cluster it is. Its ID is empty for a user who may not read kube-system.
func ReadIdentity(ctx context.Context, client *cluster.Client) (*Snapshot, error) {
	s := newSnapshot()
	if err := s.readVersion(ctx, client); err != nil {
		return nil, err
	}
	system, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err == nil {
		s.Namespaces = []corev1.Namespace{*system}
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	return s, nil
}
