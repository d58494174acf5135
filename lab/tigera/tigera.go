// Package tigera simulates Calico's operator: its defaults, its refusals, and the pools and
// DaemonSets that it makes. What their pods do is in sim and winhost.
package tigera

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/crds"
	"dormer.dev/dormer/lab/tools"
)

//go:embed chart
var chart embed.FS

// Namespace is the operator's own, and Release the name that Helm installs it under.
const (
	Namespace = "tigera-operator"
	Release   = "calico"
)

const (
	operatorGroup = "operator.tigera.io"
	storageGroup  = "crd.projectcalico.org"
	calicoSet     = "calico-v3.32.1"
)

var kinds = []crds.CRD{
	{Set: "tigera-operator-v1.42.4", Group: operatorGroup, Version: "v1", Kind: "Installation", Plural: "installations", Status: true},
	{Group: operatorGroup, Version: "v1", Kind: "APIServer", Plural: "apiservers"},
	{Group: operatorGroup, Version: "v1", Kind: "TigeraStatus", Plural: "tigerastatuses"},
	{Set: calicoSet, Group: storageGroup, Version: "v1", Kind: "IPPool", Plural: "ippools"},
	{Set: calicoSet, Group: storageGroup, Version: "v1", Kind: "IPAMConfig", Plural: "ipamconfigs"},
	{Set: calicoSet, Group: storageGroup, Version: "v1", Kind: "FelixConfiguration", Plural: "felixconfigurations"},
	{Set: calicoSet, Optional: true, Group: storageGroup, Version: "v1", Kind: "Tier", Plural: "tiers"},
	{Set: calicoSet, Optional: true, Group: storageGroup, Version: "v1", Kind: "GlobalNetworkPolicy", Plural: "globalnetworkpolicies"},
	{Group: storageGroup, Version: "v1", Kind: "BGPPeer", Plural: "bgppeers"},
}

func resource(group, plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural}
}

var (
	installations = resource(operatorGroup, "installations")
	apiServers    = resource(operatorGroup, "apiservers")
	statuses      = resource(operatorGroup, "tigerastatuses")
	ipPools       = resource(storageGroup, "ippools")
	ipamConfigs   = resource(storageGroup, "ipamconfigs")
	configMaps    = resource("", "configmaps")
	deployments   = resource("apps", "deployments")
	daemonSets    = resource("apps", "daemonsets")
)

// Options say how Calico was installed. The zero value is the operator's defaults: one IPIP pool, and BGP.
type Options struct {
	// Values are those of the chart, as YAML or JSON.
	Values string
	// ByHelm makes it a release, in place of applied manifests.
	ByHelm bool
	// Later leaves the cluster without a network, for someone to call Install.
	Later bool
}

// ForWindows has VXLAN and no BGP, as Cluster API's Azure provider installs it, but Windows is not on.
const ForWindows = `installation: {calicoNetwork: {bgp: Disabled, ipPools: [{cidr: ` + controlplane.PodCIDR + `, encapsulation: VXLAN}]}}`

// Operator acts while a Deployment named tigera-operator exists, as the release that its image names.
type Operator struct {
	// Chart is the folder of its Helm chart.
	Chart string

	plane   *controlplane.ControlPlane
	client  dynamic.Interface
	running sync.WaitGroup
	// host and port are the last API endpoint that it read. Like the real one, it keeps them when the ConfigMap goes.
	host, port string
}

// Start creates the CRDs and keeps its files in dir. It runs until life ends.
func Start(ctx, life context.Context, plane *controlplane.ControlPlane, dir string) (*Operator, error) {
	client, err := dynamic.NewForConfig(plane.Config)
	if err := errors.Join(err, os.CopyFS(dir, chart), crds.Install(ctx, plane.Client, kinds...)); err != nil {
		return nil, err
	}
	o := &Operator{Chart: filepath.Join(dir, "chart"), plane: plane, client: client}
	changed := make(chan struct{}, 1)
	for _, watched := range []dynamic.ResourceInterface{
		client.Resource(installations), client.Resource(apiServers), client.Resource(ipPools), client.Resource(ipamConfigs),
		client.Resource(configMaps).Namespace(Namespace), client.Resource(deployments).Namespace(Namespace),
	} {
		o.running.Go(func() { watch(life, watched, changed) })
	}
	o.running.Go(func() { o.run(life, changed) })
	return o, nil
}

// Wait returns once everything has ended after life did.
func (o *Operator) Wait() { o.running.Wait() }

func watch(ctx context.Context, watched dynamic.ResourceInterface, changed chan<- struct{}) {
	for ; ctx.Err() == nil; _ = tools.Sleep(ctx, 200*time.Millisecond) {
		events, err := watched.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			continue
		}
		for range events.ResultChan() {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
}

func (o *Operator) run(ctx context.Context, changed <-chan struct{}) {
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-again:
		}
		// Slow enough that whoever does not wait for the effect is caught.
		_ = tools.Sleep(ctx, 200*time.Millisecond)
		if again = nil; o.reconcile(ctx) != nil {
			again = time.After(time.Second)
		}
	}
}

// Install installs the chart, and returns once the operator has made Calico's DaemonSet, if the values have an Installation.
func (o *Operator) Install(ctx context.Context, options Options) error {
	values := filepath.Join(o.Chart, "../chosen.yaml")
	_, err := o.plane.Kubectl(ctx, privileged(Namespace), "apply", "-f", "-")
	if err := errors.Join(err, os.WriteFile(values, []byte(options.Values), 0o600)); err != nil {
		return err
	}
	verb := map[bool]string{true: "install", false: "template"}[options.ByHelm]
	manifest, err := o.plane.Helm(ctx, verb, Release, o.Chart, "--namespace="+Namespace, "--values="+values)
	if err == nil && !options.ByHelm {
		_, err = o.plane.Kubectl(ctx, manifest, "apply", "-f", "-")
	}
	if err != nil {
		return err
	}
	err = tools.Until(ctx, func() bool {
		var is installation
		exists, err := o.get(ctx, o.client.Resource(installations), "default", &is)
		return err == nil && (!exists || is.Status.CalicoVersion != "")
	})
	if err != nil {
		complaints, _ := o.Complaints(context.WithoutCancel(ctx))
		return fmt.Errorf("waiting for the Tigera operator, which reports %q: %w", complaints, err)
	}
	return nil
}

func privileged(namespace string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: privileged}}}", namespace)
}
