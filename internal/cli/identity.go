package cli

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
type otherClusterError struct {
	file, wanted, server, found string
	// isPlan is set where the file is a saved plan.
	isPlan bool
}

func (e *otherClusterError) Error() string {
	fix := "correct cluster.id"
	if e.isPlan {
		fix = "make a new plan"
	}
	return fmt.Sprintf("%s is for the cluster %s, and the one at %s is %s; check --context, or %s if the cluster was rebuilt",
		e.file, e.wanted, e.server, e.found, fix)
}

var errIdentityForbidden = errors.New("you lack permission to get the namespace kube-system")

// identify compares cluster.id with the cluster that was reached. A user whose role does not show which cluster
// it is can still read and verify. That sets unidentified. Planning needs to list namespaces, and so stops by itself.
func (s *session) identify(ctx context.Context) error {
	wanted, m := s.config.Cluster.ID, s.management
	// The file of a new cluster is older than the cluster, and so is tied to the management cluster.
	mayBeManagement := m != nil && (s.config.Azure.New != nil || s.deletesCluster)
	if wanted == "" || mayBeManagement && wanted == m.ID {
		return nil
	}
	id, err := "", s.unreached
	if err == nil {
		id, err = readClusterID(ctx, s.client)
	}
	isEKSByName := s.account.Settings.New != nil
	switch {
	case err == nil && id == wanted:
		return nil
	case err == nil:
		return &otherClusterError{s.file, wanted, s.client.Config.Host, id, s.fileIsPlan}
	case mayBeManagement && m.ID == "":
		return s.cannotIdentify(wanted, errIdentityForbidden)
	case mayBeManagement:
		other := &otherClusterError{s.file, wanted, m.Client.Config.Host, m.ID, s.fileIsPlan}
		return fmt.Errorf("%w\nThat is the management cluster. The workload cluster cannot be asked: %w", other, err)
	case errors.Is(err, errIdentityForbidden), isEKSByName && s.deletesCluster:
		// For a deletion, AWS may yet show that the cluster is gone and that only its leftovers remain.
		s.unidentified = s.cannotIdentify(wanted, err)
		return nil
	case isEKSByName:
		return fmt.Errorf("%w\nIf the cluster is still to be created, take cluster.id out", s.cannotIdentify(wanted, err))
	}
	return err
}

// clusterIDIfAny is empty for a cluster that does not answer soon, as one that is to be deleted may not.
func (s *session) clusterIDIfAny(ctx context.Context) string {
	if s.unreached != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	id, _ := readClusterID(ctx, s.client)
	return id
}

func (s *session) cannotIdentify(wanted string, cause error) error {
	return fmt.Errorf("%s is for the cluster %s, and dormer cannot tell whether this is it: %w", s.file, wanted, cause)
}

// readClusterID reads the UID of kube-system, which a role may allow by get or by list.
func readClusterID(ctx context.Context, client *cluster.Client) (string, error) {
	seen, err := snapshot.ReadIdentity(ctx, client)
	if err != nil {
		return "", err
	}
	if seen.ID() != "" {
		return seen.ID(), nil
	}
	listed, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + metav1.NamespaceSystem})
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return "", err
	case err != nil || len(listed.Items) == 0:
		return "", errIdentityForbidden
	}
	return string(listed.Items[0].UID), nil
}
