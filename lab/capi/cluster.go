package capi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/controlplane"
)

const (
	finalizer = "cluster." + coreGroup
	// This bootstrap token is valid only in the lab's workload cluster.
	joinTokenID, joinTokenSecret = "capi00", "0123456789abcdef"
)

// round is what the controllers have read in one pass.
type round struct {
	*Cloud
	cluster object[clusterSpec]
	azure   object[azureClusterSpec]
	plane   object[controlPlaneSpec]
}

// reconcile handles only the first Cluster, because the lab has only one workload control plane.
func (c *Cloud) reconcile(ctx context.Context) error {
	all, err := list[clusterSpec](ctx, c.api, clusters)
	if err != nil || len(all) == 0 || all[0].Spec.Paused {
		return err
	}
	r := &round{Cloud: c, cluster: all[0]}
	if c.options.Real {
		return r.provide(ctx)
	}
	if r.cluster.DeletionTimestamp != nil {
		return r.deleteCluster(ctx)
	}
	infrastructure := r.reconcileInfrastructure(ctx)
	plane := errors.New("waiting for the infrastructure")
	if infrastructure == nil {
		plane = r.reconcileControlPlane(ctx)
	}
	status := fmt.Sprintf(`"phase": %q, "conditions": [%s, %s]`,
		map[bool]string{true: "Provisioned", false: "Provisioning"}[infrastructure == nil],
		condition("InfrastructureReady", infrastructure), condition("ControlPlaneInitialized", plane))
	if plane == nil && !c.api.isOld() {
		status += `, "initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true}`
	}
	if err := c.setStatus(ctx, clusters, r.cluster.ObjectMeta, status); err != nil || plane != nil {
		return errors.Join(err, infrastructure, plane, r.reconcileMachines(ctx))
	}
	return errors.Join(r.reconcileCharts(ctx), r.reconcileTopology(ctx), r.reconcileDeployments(ctx), r.reconcileMachines(ctx))
}

func (r *round) reconcileInfrastructure(ctx context.Context) (err error) {
	r.azure, err = get[azureClusterSpec](ctx, r.api, azureClusters, r.cluster.Spec.InfrastructureRef.Name)
	if err != nil {
		return err
	}
	return r.once("infrastructure"+string(r.cluster.UID), "made", func() error {
		if err := r.checkNetwork(ctx); err != nil {
			return err
		}
		host, port, _ := net.SplitHostPort(r.site.ControlPlane.Endpoint)
		return r.api.merge(ctx, clusters, fmt.Sprintf(`{"metadata": {"finalizers": [%q]}, "spec": `+
			`{"controlPlaneEndpoint": {"host": %q, "port": %s}}}`, finalizer, host, port), r.cluster.Name)
	})
}

// checkNetwork returns the reason why the cluster's network cannot be created, or nil.
func (r *round) checkNetwork(ctx context.Context) error {
	network := r.cluster.Spec.ClusterNetwork
	if !slices.Equal(network.Pods.CIDRBlocks, []string{controlplane.PodCIDR}) ||
		!slices.Equal(network.Services.CIDRBlocks, []string{controlplane.ServiceCIDR}) {
		return errors.New("the lab's one workload cluster has the CIDRs " + controlplane.PodCIDR + " and " + controlplane.ServiceCIDR)
	}
	return r.logIn(ctx)
}

// logIn simulates the Azure provider's login with the AzureCluster's identity.
func (r *round) logIn(ctx context.Context) error {
	identity, err := get[identitySpec](ctx, r.api, identities, r.azure.Spec.IdentityRef.Name)
	switch is, allowed := identity.Spec, identity.Spec.AllowedNamespaces; {
	case err != nil:
		return err
	case allowed == nil || len(allowed.List) > 0 && !slices.Contains(allowed.List, Namespace):
		return errors.New("AzureClusterIdentity list of allowed namespaces doesn't include current cluster namespace")
	case is.TenantID != Tenant || is.ClientID != ClientID || r.azure.Spec.SubscriptionID != Subscription:
		return errors.New("AADSTS700016: the application was not found in the directory")
	case is.Type != "ServicePrincipal":
		return nil
	}
	secret, err := r.api.client.CoreV1().Secrets(Namespace).Get(ctx, identity.Spec.ClientSecret.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return problemIf(string(secret.Data["clientSecret"]) != Password, "AADSTS7000215: invalid client secret provided")
}

// reconcileControlPlane creates one machine, whatever the number of replicas, and cannot upgrade it.
func (r *round) reconcileControlPlane(ctx context.Context) (err error) {
	r.plane, err = get[controlPlaneSpec](ctx, r.api, controlPlanes, r.cluster.Spec.ControlPlaneRef.Name)
	if err != nil {
		return err
	}
	if len(r.machines) == 0 {
		from := machineSpec{
			ClusterName: r.cluster.Name, Version: r.plane.Spec.Version,
			InfrastructureRef: cmp.Or(r.plane.Spec.MachineTemplate.InfrastructureRef, r.plane.Spec.MachineTemplate.Spec.InfrastructureRef),
		}
		if err := r.addMachine(ctx, "", from); err != nil {
			return err
		}
	}
	first := r.machines[0]
	if first.node == nil {
		return cmp.Or(first.problem(), errors.New("waiting for the first machine"))
	}
	if !r.bootstrapped {
		if err := r.bootstrapCluster(ctx, first.node.Name); err != nil {
			return err
		}
		r.bootstrapped = true
	}
	return r.setStatus(ctx, controlPlanes, r.plane.ObjectMeta, `"version": `+encode(r.site.ControlPlane.Version))
}

func (r *round) bootstrapCluster(ctx context.Context, node string) error {
	workload := r.site.ControlPlane
	if err := workload.Bootstrap(ctx, node); err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(workload.Kubeconfig(controlplane.Operator))
	if err != nil {
		return err
	}
	meta := metav1.ObjectMeta{Name: r.cluster.Name + "-kubeconfig"}
	if r.options.Real {
		meta.OwnerReferences = r.ownedBy(controlPlanes, r.plane.ObjectMeta)
	}
	err = r.api.put(ctx, secrets, meta, `"type": "cluster.x-k8s.io/secret", "data": {"value": `+encode(kubeconfig)+`}`)
	// The real bootstrap provider makes a token for each Machine.
	if err != nil || r.options.Real {
		return err
	}
	_, err = workload.Client.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + joinTokenID}, Type: corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"token-id": joinTokenID, "token-secret": joinTokenSecret, "usage-bootstrap-signing": "true", "usage-bootstrap-authentication": "true",
			"auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
		},
	}, metav1.CreateOptions{})
	return err
}

// deleteCluster deletes the objects that the Cluster owns. An AzureClusterIdentity and a HelmChartProxy have no owner, and stay.
func (r *round) deleteCluster(ctx context.Context) (err error) {
	r.azure, err = get[azureClusterSpec](ctx, r.api, azureClusters, r.cluster.Spec.InfrastructureRef.Name)
	if err != nil {
		return err
	}
	if err := r.logIn(ctx); err != nil {
		return err
	}
	if len(r.machines) > 0 {
		return r.deleteMachine(ctx, r.machines[len(r.machines)-1])
	}
	for _, owned := range []kind{deployments, controlPlanes, bootstraps, vmTemplates, azureClusters} {
		err = errors.Join(err, r.api.request("DELETE", owned).Do(ctx).Error())
	}
	return errors.Join(err, r.collectSecrets(ctx), r.api.delete(ctx, secrets, r.cluster.Name+"-kubeconfig"),
		r.api.merge(ctx, clusters, `{"metadata": {"finalizers": null}}`, r.cluster.Name))
}
