package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
)

// otherClusterError says that the cluster is not the one of cluster.id, or of a saved plan.
type otherClusterError struct{ error }

func (s *session) errOtherCluster(client *cluster.Client, found string) error {
	fix := "correct cluster.id"
	if s.fileIsPlan {
		fix = "make a new plan"
	}
	return otherClusterError{fmt.Errorf("%s is for the cluster %s, and the one at %s is %s; check --context, or %s if the cluster was rebuilt",
		s.File, s.config.Cluster.ID, client.Config.Host, found, fix)}
}

var errIdentityForbidden = errors.New("you lack permission to get the namespace kube-system")

// checkIdentity compares cluster.id with the cluster that was reached. If the user may not read the cluster's ID,
// it sets identityUnknown, so that they can still check and verify. Planning needs to list namespaces, and so stops by itself.
func (s *session) checkIdentity(ctx context.Context) error {
	wanted, clients := s.config.Cluster.ID, s.connection.Clients()
	// The file for a new cluster is written before the cluster exists, so it has the ID of the management cluster.
	management := clients.Management
	mayNameManagement := management != nil && clients.MayNotExist
	if wanted == "" || mayNameManagement && wanted == management.ID {
		return nil
	}
	id, err := s.readClusterID(ctx)
	switch {
	case err == nil && id == wanted:
		return nil
	case err == nil:
		return s.errOtherCluster(clients.Client, id)
	case mayNameManagement && management.ID == "":
		return s.cannotIdentify(wanted, errIdentityForbidden)
	case mayNameManagement:
		other := s.errOtherCluster(management.Client, management.ID)
		return fmt.Errorf("%w\nThat is the management cluster. The workload cluster cannot be asked: %w", other, err)
	case errors.Is(err, errIdentityForbidden), clients.MayNotExist && s.request.ClusterToDelete() != "":
		// For a deletion, the cloud may still show that the cluster is gone and that only its other resources remain.
		s.identityUnknown = s.cannotIdentify(wanted, err)
		return nil
	case clients.MayNotExist:
		return fmt.Errorf("%w\nIf the cluster does not exist yet, remove cluster.id", s.cannotIdentify(wanted, err))
	}
	return err
}

// clusterIDIfAny is empty for a cluster that does not answer soon. A cluster that is about to be deleted may be broken.
func (s *session) clusterIDIfAny(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	id, _ := s.readClusterID(ctx)
	return id
}

func (s *session) cannotIdentify(wanted string, cause error) error {
	return fmt.Errorf("%s is for the cluster %s, and dormer cannot tell whether this is it: %w", s.File, wanted, cause)
}

// readClusterID reads the UID of kube-system, which a role may allow by get or by list.
func (s *session) readClusterID(ctx context.Context) (string, error) {
	if err := s.connection.Clients().Unreachable; err != nil {
		return "", err
	}
	seen, err := snapshot.ReadIdentity(ctx, s.client())
	if err != nil {
		return "", err
	}
	if seen.ID() != "" {
		return seen.ID(), nil
	}
	listed, err := s.client().CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + metav1.NamespaceSystem})
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return "", err
	case err != nil || len(listed.Items) == 0:
		return "", errIdentityForbidden
	}
	return string(listed.Items[0].UID), nil
}
