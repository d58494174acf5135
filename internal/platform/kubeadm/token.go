package kubeadm

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrap "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/wait"
)

// joinGroup is the group that kubeadm allows to request a node certificate.
const joinGroup = "system:bootstrappers:kubeadm:default-node-token"

var tokens = cluster.Secrets.Named(metav1.NamespaceSystem, "")

// NewToken creates a bootstrap token, and waits until a host can join with it.
func (c *Cluster) NewToken(
	ctx context.Context, client *cluster.Client, waiter wait.Waiter, ttl time.Duration, labels map[string]string,
) (token string, expires time.Time, err error) {
	token, err = tokenutil.GenerateBootstrapToken()
	if err != nil {
		return "", expires, err
	}
	expires = time.Now().Add(ttl).UTC().Truncate(time.Second)
	id, secret, _ := strings.Cut(token, ".")
	meta := metav1.ObjectMeta{Name: tokenutil.BootstrapTokenSecretName(id), Labels: cluster.OwnLabels()}
	maps.Copy(meta.Labels, labels)
	object := &corev1.Secret{ObjectMeta: meta, Type: bootstrap.SecretTypeBootstrapToken, StringData: map[string]string{
		bootstrap.BootstrapTokenIDKey: id, bootstrap.BootstrapTokenSecretKey: secret,
		bootstrap.BootstrapTokenDescriptionKey:      "Made by dormer, to join Windows hosts.",
		bootstrap.BootstrapTokenExpirationKey:       expires.Format(time.RFC3339),
		bootstrap.BootstrapTokenUsageAuthentication: "true", bootstrap.BootstrapTokenUsageSigningKey: "true",
		bootstrap.BootstrapTokenExtraGroupsKey: joinGroup,
	}}
	err = cluster.Created(client.CoreV1().Secrets(tokens.Namespace).Create(ctx, object, metav1.CreateOptions{}))
	if err != nil {
		return "", expires, fmt.Errorf("creating a join token: %w", err)
	}
	if !c.publicClusterInfo {
		return token, expires, nil
	}
	return token, expires, waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		info, err := client.CoreV1().ConfigMaps(clusterInfo.Namespace).Get(ctx, clusterInfo.Name, metav1.GetOptions{})
		if err == nil && info.Data[bootstrap.JWSSignatureKeyPrefix+id] == "" {
			return wait.For("the controller manager to sign cluster-info for the join token"), nil
		}
		return wait.Done, err
	})
}

func deleteTokens(ctx context.Context, client *cluster.Client, selector string) error {
	options := metav1.ListOptions{LabelSelector: selector, FieldSelector: "type=" + string(bootstrap.SecretTypeBootstrapToken)}
	if err := client.CoreV1().Secrets(tokens.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, options); err != nil {
		return fmt.Errorf("deleting join tokens, which expire by themselves: %w", err)
	}
	return nil
}
