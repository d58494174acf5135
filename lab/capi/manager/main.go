// Command manager runs the reconcilers and webhooks of Cluster API's core and of its kubeadm bootstrap provider.
//
// Upstream's two programs serve their webhooks on every interface, and have no flag for another address. This one listens
// on loopback alone, and dials only the servers of its two kubeconfigs. It leaves out the reconcilers of what the lab does
// not use: machine pools, ClusterResourceSets, runtime extensions and the migration of stored versions.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1alpha1 "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controllers/remote"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const name = "cluster-api-controller-manager"

func main() {
	flags := flag.NewFlagSet("manager", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the management cluster's kubeconfig")
	workload := flags.String("workload-kubeconfig", "", "the kubeconfig to use in place of each Cluster's Secret")
	serving := webhook.Options{Host: "127.0.0.1"}
	flags.IntVar(&serving.Port, "webhook-port", 0, "the webhooks' port on loopback")
	flags.StringVar(&serving.CertDir, "webhook-cert-dir", "", "the folder with tls.crt and tls.key")
	klog.InitFlags(flags)
	_ = flags.Parse(os.Args[1:])
	ctrl.SetLogger(klog.Background())
	err := run(ctrl.SetupSignalHandler(), *kubeconfig, *workload, serving)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// kubeconfigFile returns a file in place of a Cluster's kubeconfig Secret. The lab puts dormer's user into that Secret,
// gives it only dormer's roles and counts its writes, so Cluster API must connect as another user.
type kubeconfigFile struct {
	client.Reader
	path string
}

func (k kubeconfigFile) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	secret, isSecret := into.(*corev1.Secret)
	if !isSecret {
		return fmt.Errorf("%s is not a Secret", key)
	}
	content, err := os.ReadFile(k.path)
	secret.Data = map[string][]byte{"value": content}
	return err
}

func run(ctx context.Context, kubeconfig, workload string, serving webhook.Options) error {
	if kubeconfig == "" || workload == "" || serving.Port == 0 || serving.CertDir == "" {
		return errors.New("--kubeconfig, --workload-kubeconfig, --webhook-port and --webhook-cert-dir are required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = 100
	config.Burst = 200
	config.UserAgent = remote.DefaultClusterAPIUserAgent(name)
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme, clusterv1beta1.AddToScheme, clusterv1.AddToScheme,
		addonsv1beta1.AddToScheme, addonsv1.AddToScheme, bootstrapv1beta1.AddToScheme, bootstrapv1.AddToScheme,
		runtimev1alpha1.AddToScheme, runtimev1.AddToScheme)
	err = errors.Join(kinds.AddToScheme(scheme), feature.MutableGates.Set("ClusterTopology=true"))
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Cache: setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute), Client: setup.ManagerClientOptions(),
		WebhookServer: webhook.NewServer(serving), Metrics: metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	workloads, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: kubeconfigFile{manager.GetAPIReader(), workload},
		Cache:        setup.ClusterCacheCacheOptions(), Client: setup.ClusterCacheClientOptions(name, 20, 30),
	}, controller.Options{})
	if err != nil {
		return err
	}
	err = errors.Join(index.AddDefaultIndexes(ctx, manager), addReconcilers(ctx, manager, workloads), addWebhooks(manager, workloads))
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
