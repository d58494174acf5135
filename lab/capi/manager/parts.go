package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

type reconciler interface {
	SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
}

type hook interface {
	SetupWebhookWithManager(ctrl.Manager) error
}

// addReconcilers adds the reconcilers, with the default values of upstream's flags.
func addReconcilers(ctx context.Context, manager ctrl.Manager, workloads clustercache.ClusterCache) (err error) {
	cached, live := manager.GetClient(), manager.GetAPIReader()
	for _, part := range []reconciler{
		&clusterclass.Reconciler{Client: cached},
		&topologycluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads},
		&topologydeployment.Reconciler{Client: cached, APIReader: live},
		&topologyset.Reconciler{Client: cached, APIReader: live},
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConnectionGracePeriod: 50 * time.Second},
		&machine.Reconciler{Client: cached, APIReader: live, ClusterCache: workloads, RemoteConditionsGracePeriod: 5 * time.Minute},
		&machineset.Reconciler{
			Client: cached, APIReader: live, ClusterCache: workloads, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		},
		&machinedeployment.Reconciler{Client: cached, APIReader: live},
		&machinehealthcheck.Reconciler{Client: cached, ClusterCache: workloads},
		// The core's cache of Secrets drops the certificates that this one reads, so it gets the client that caches no Secret.
		&kubeadmconfig.Reconciler{
			Client: cached, SecretCachingClient: cached, APIReader: live, ClusterCache: workloads, TokenTTL: kubeadmconfig.DefaultTokenTTL,
		},
	} {
		err = errors.Join(err, part.SetupWithManager(ctx, manager, controller.Options{MaxConcurrentReconciles: 10}))
	}
	return err
}

func addWebhooks(manager ctrl.Manager, workloads clustercache.ClusterCache) (err error) {
	// A reference in v1beta1 includes an API version. Upstream's function to find it is not exported,
	// but each of the lab's providers serves only one version.
	conversion.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		mapping, err := manager.GetRESTMapper().RESTMapping(kind)
		if err != nil {
			return "", err
		}
		return mapping.GroupVersionKind.GroupVersion().String(), nil
	})
	for _, part := range []hook{
		&admission.ClusterClass{Client: manager.GetClient()}, &admission.Cluster{Client: manager.GetClient(), ClusterCacheReader: workloads},
		&admission.Machine{}, &admission.MachineSet{}, &admission.MachineDeployment{}, &admission.MachineDrainRule{}, &admission.MachinePool{},
		&admission.MachineHealthCheck{}, &admission.ClusterResourceSet{}, &admission.ClusterResourceSetBinding{}, &admission.ExtensionConfig{},
		&bootstrapadmission.KubeadmConfig{}, &bootstrapadmission.KubeadmConfigTemplate{},
	} {
		err = errors.Join(err, part.SetupWebhookWithManager(manager))
	}
	return err
}
