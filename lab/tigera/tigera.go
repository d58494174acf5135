// Package tigera simulates Calico's operator: its defaults, its validation, and the IP pools and
// DaemonSets that it creates. The packages sim and winhost simulate their pods.
package tigera

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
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
	v1Group       = "crd.projectcalico.org"
	v3Group       = "projectcalico.org"
	v1Set         = "calico-v3.32.1"
	v3Set         = "calico-api-v3.32.1"
)

var (
	operatorKinds = []crds.CRD{
		{Set: "tigera-operator-v1.42.4", Group: operatorGroup, Version: "v1", Kind: "Installation", Plural: "installations", Status: true},
		{Group: operatorGroup, Version: "v1", Kind: "APIServer", Plural: "apiservers"},
		{Group: operatorGroup, Version: "v1", Kind: "TigeraStatus", Plural: "tigerastatuses"},
	}
	v1Kinds = []crds.CRD{
		{Set: v1Set, Group: v1Group, Version: "v1", Kind: "IPPool", Plural: "ippools"},
		{Set: v1Set, Group: v1Group, Version: "v1", Kind: "IPAMConfig", Plural: "ipamconfigs"},
		{Set: v1Set, Group: v1Group, Version: "v1", Kind: "FelixConfiguration", Plural: "felixconfigurations"},
		{Set: v1Set, Optional: true, Group: v1Group, Version: "v1", Kind: "Tier", Plural: "tiers"},
		{Set: v1Set, Optional: true, Group: v1Group, Version: "v1", Kind: "GlobalNetworkPolicy", Plural: "globalnetworkpolicies"},
		{Group: v1Group, Version: "v1", Kind: "IPAMBlock", Plural: "ipamblocks"},
		{Group: v1Group, Version: "v1", Kind: "BGPPeer", Plural: "bgppeers"},
	}
	v3Kinds = []crds.CRD{
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "IPPool", Plural: "ippools"},
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "IPAMConfiguration", Plural: "ipamconfigurations"},
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "FelixConfiguration", Plural: "felixconfigurations"},
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "Tier", Plural: "tiers"},
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "GlobalNetworkPolicy", Plural: "globalnetworkpolicies"},
		{Set: v3Set, Group: v3Group, Version: "v3", Kind: "IPAMBlock", Plural: "ipamblocks"},
		{Group: v3Group, Version: "v3", Kind: "BGPPeer", Plural: "bgppeers"},
	}
)

func resource(group, plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural}
}

var (
	installations = resource(operatorGroup, "installations")
	apiServers    = resource(operatorGroup, "apiservers")
	statuses      = resource(operatorGroup, "tigerastatuses")
	configMaps    = resource("", "configmaps")
	services      = resource("", "services")
	nodes         = resource("", "nodes")
	deployments   = resource("apps", "deployments")
	daemonSets    = resource("apps", "daemonsets")
)

// storage is the group in which Calico keeps its objects.
func (o *Operator) storage() schema.GroupVersion {
	if o.v3 {
		return schema.GroupVersion{Group: v3Group, Version: "v3"}
	}
	return schema.GroupVersion{Group: v1Group, Version: "v1"}
}

func (o *Operator) stored(plural string) dynamic.ResourceInterface {
	return o.client.Resource(o.storage().WithResource(plural))
}

// IPAMResource is the plural name of the kind that has strictAffinity, which differs between the two API groups.
func (o *Operator) IPAMResource() string {
	if o.v3 {
		return "ipamconfigurations"
	}
	return "ipamconfigs"
}

// Options say how Calico was installed. The zero value is the operator's defaults: one IPIP pool, and BGP.
type Options struct {
	// Values are those of the chart, as YAML or JSON.
	Values string
	// ByHelm installs it as a Helm release, instead of applying manifests.
	ByHelm bool
	// Later leaves the cluster without a pod network until Install is called.
	Later bool
	// V3CRDs keeps Calico's objects in projectcalico.org/v3, with no API server of Calico's, as a new 3.33 does.
	V3CRDs bool
}

// ForWindows has VXLAN and no BGP, as Cluster API's Azure provider installs Calico. It does not enable the Windows dataplane.
const ForWindows = `installation: {calicoNetwork: {bgp: Disabled, ipPools: [{cidr: ` + controlplane.PodCIDR + `, encapsulation: VXLAN}]}}`

// Operator is active while a Deployment named tigera-operator exists. It behaves like the version in that Deployment's image.
type Operator struct {
	// Chart is the folder of its Helm chart.
	Chart string

	plane   *controlplane.ControlPlane
	client  dynamic.Interface
	running sync.WaitGroup
	v3      bool
	// host and port start as the address of the kubernetes Service, which the real operator reads from its environment.
	// They then take the ConfigMap's values, even empty ones, and keep them if the ConfigMap is deleted.
	host, port string
}

// Start creates the CRDs and keeps its files in dir. It runs until life ends.
func Start(ctx, life context.Context, plane *controlplane.ControlPlane, dir string, v3 bool) (*Operator, error) {
	kinds := v1Kinds
	if v3 {
		kinds = v3Kinds
	}
	client, err := dynamic.NewForConfig(plane.Config)
	if err := errors.Join(err, os.CopyFS(dir, chart), crds.Install(ctx, plane.Client, slices.Concat(operatorKinds, kinds)...)); err != nil {
		return nil, err
	}
	o := &Operator{Chart: filepath.Join(dir, "chart"), plane: plane, client: client, v3: v3}
	o.host = netip.MustParsePrefix(controlplane.ServiceCIDR).Addr().Next().String()
	o.port = "443"
	changed := make(chan struct{}, 1)
	for _, watched := range []dynamic.ResourceInterface{
		client.Resource(installations), client.Resource(apiServers), o.stored("ippools"), o.stored(o.IPAMResource()),
		client.Resource(configMaps).Namespace(Namespace), client.Resource(deployments).Namespace(Namespace),
	} {
		o.running.Go(func() { watch(life, watched, "", changed) })
	}
	o.running.Go(func() { watch(life, client.Resource(nodes), uncordoned, changed) })
	o.running.Go(func() { o.run(life, changed) })
	return o, nil
}

// Wait waits for everything to stop. Call it after life has ended.
func (o *Operator) Wait() { o.running.Wait() }

// watch reports every change or, with a field selector, only what enters or leaves it.
func watch(ctx context.Context, watched dynamic.ResourceInterface, selector string, changed chan<- struct{}) {
	for ; ctx.Err() == nil; _ = tools.Sleep(ctx, 200*time.Millisecond) {
		events, err := watched.Watch(ctx, metav1.ListOptions{ResourceVersion: "0", FieldSelector: selector})
		if err != nil {
			continue
		}
		for event := range events.ResultChan() {
			if selector != "" && event.Type == apiwatch.Modified {
				continue
			}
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
		// This delay makes a test fail if dormer does not wait for the operator.
		_ = tools.Sleep(ctx, 200*time.Millisecond)
		again = nil
		if o.reconcile(ctx) != nil {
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
		var install installation
		exists, err := o.get(ctx, o.client.Resource(installations), "default", &install)
		return err == nil && (!exists || install.Status.CalicoVersion != "")
	})
	if err != nil {
		messages, _ := o.DegradedMessages(context.WithoutCancel(ctx))
		return fmt.Errorf("waiting for the Tigera operator, which reports %q: %w", messages, err)
	}
	return nil
}

func privileged(namespace string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: privileged}}}",
		namespace)
}
