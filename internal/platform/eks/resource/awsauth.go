package resource

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
)

// rewriteRoles sets a role's item unless the map is done already. It leaves no trace in managedFields,
// on which a later server-side apply would stop.
func rewriteRoles(ctx context.Context, client *cluster.Client, arn, item string, done func(*inventory.RoleMap) bool) error {
	err := client.Rewrite(ctx, snapshot.AWSAuth, inventory.RolesPath, func(live *cluster.Object) (json.RawMessage, error) {
		roles, err := inventory.ParseRoleMap(inventory.DataOf(live, inventory.RolesKey))
		if err != nil || done(roles) {
			return nil, err
		}
		text, err := roles.Replace(arn, item)
		if err != nil {
			return nil, err
		}
		return cluster.JSON(text), nil
	})
	if err != nil {
		return err
	}
	return client.Disown(ctx, snapshot.AWSAuth)
}

// MapRole gives a role the item of a Windows node. The ConfigMap is never marked as dormer's, since others come to rely on it.
func MapRole(ctx context.Context, client *cluster.Client, arn string) error {
	ref := snapshot.AWSAuth
	live, err := client.Get(ctx, ref)
	if err == nil && live == nil {
		err = cluster.Created(client.CoreV1().ConfigMaps(ref.Namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}}, metav1.CreateOptions{}))
	}
	if err != nil {
		return err
	}
	return rewriteRoles(ctx, client, arn, inventory.WindowsMapping(arn), func(m *inventory.RoleMap) bool { return m.MapsAsWindows(arn) })
}

func UnmapRole(ctx context.Context, client *cluster.Client, arn string) error {
	return rewriteRoles(ctx, client, arn, "", func(m *inventory.RoleMap) bool { return m.Find(arn) == nil })
}
