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

// rewriteRoles sets a role's entry unless done reports that there is no need.
// It removes dormer from managedFields, where it would cause a conflict in a later server-side apply.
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

// MapRole maps a role for Windows nodes in aws-auth. The ConfigMap is never marked as dormer's, because other tools come to rely on it.
func MapRole(ctx context.Context, client *cluster.Client, arn string) error {
	ref := snapshot.AWSAuth
	live, err := client.Get(ctx, ref)
	if err == nil && live == nil {
		err = cluster.Created(client.CoreV1().ConfigMaps(ref.Namespace).Create(ctx,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}}, metav1.CreateOptions{}))
	}
	if err != nil {
		return err
	}
	return rewriteRoles(ctx, client, arn, inventory.WindowsMapping(arn), func(m *inventory.RoleMap) bool { return m.MapsAsWindows(arn) })
}

// UnmapRole removes a role's entries from aws-auth.
func UnmapRole(ctx context.Context, client *cluster.Client, arn string) error {
	return rewriteRoles(ctx, client, arn, "", func(m *inventory.RoleMap) bool { return m.Find(arn) == nil })
}
