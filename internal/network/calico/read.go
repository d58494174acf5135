package calico

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/snapshot"
)

const namespace = "calico-system"

var (
	linuxAgentRef   = cluster.DaemonSets.Named(namespace, "calico-node")
	windowsAgentRef = cluster.DaemonSets.Named(namespace, "calico-node-windows")
	proxyConfigRef  = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kube-proxy")
	apiServiceRef   = cluster.Services.Named(metav1.NamespaceDefault, "kubernetes")
)

type configMap struct{ Data map[string]string }

type felixConfig struct {
	Spec struct {
		VXLANPort, VXLANVNI          int
		BPFEnabled, WireguardEnabled bool
		VXLANEnabled                 *bool
	}
}

// state is what the operator acts on. A missing object's Object is nil.
type state struct {
	kinds        store
	installation snapshot.Typed[installation]
	ipam         snapshot.Typed[ipamConfig]
	endpoint     snapshot.Typed[configMap]
	ipPools      []snapshot.Typed[ipPool]
}

func get[T any](ctx context.Context, client *cluster.Client, ref cluster.Ref, into *snapshot.Typed[T]) error {
	object, err := client.Get(ctx, ref)
	if err == nil {
		*into, err = snapshot.Decode[T](object)
	}
	return err
}

// list returns no objects, and no error, for a kind that this release of Calico does not have.
func list[T any](ctx context.Context, client *cluster.Client, kind cluster.Kind, into *[]snapshot.Typed[T]) error {
	objects, err := client.List(ctx, kind.Named("", ""), "")
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("listing Calico's %s: %w", kind.Resource, err)
	}
	for _, object := range objects {
		typed, err := snapshot.Decode[T](object)
		if err != nil {
			return err
		}
		*into = append(*into, typed)
	}
	return nil
}

func readState(ctx context.Context, client *cluster.Client, kinds store) (s state, err error) {
	s.kinds = kinds
	err = errors.Join(get(ctx, client, installationRef, &s.installation), get(ctx, client, kinds.ipamRef(), &s.ipam),
		get(ctx, client, endpointRef, &s.endpoint), list(ctx, client, kinds.ipPools, &s.ipPools))
	return s, err
}

// Read reads Calico's objects. It sends no request to a cluster that shows no sign of Calico.
// It adds the Calico objects that dormer created to s.Own, so call it once for a snapshot.
func (*Provider) Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot) (_ network.Provider, err error) {
	cal := &Provider{linuxAgent: s.DaemonSet(namespace, linuxAgentRef.Name), operator: deployment(s, "tigera-operator")}
	if network.WellKnown(s) != network.Calico && cal.operator == nil {
		return cal, nil
	}
	var tier snapshot.Typed[struct{}]
	kinds := storeOf(s)
	cal.state, err = readState(ctx, client, kinds)
	noBlocks := list(ctx, client, kinds.blocks, &cal.blocks)
	if apierrors.IsForbidden(noBlocks) {
		cal.blocksDenied, noBlocks = true, nil
	}
	err = errors.Join(err, noBlocks, get(ctx, client, kinds.felixRef(), &cal.felix), get(ctx, client, proxyConfigRef, &cal.proxy),
		get(ctx, client, kinds.tierRef(), &tier), list(ctx, client, kinds.peers, &cal.peers), list(ctx, client, kinds.policies, &cal.policies),
		get(ctx, client, apiServiceRef, &cal.apiService), get(ctx, client, cal.installation.Is.dnsService(), &cal.dnsService))
	if err != nil {
		return nil, err
	}
	// These are in the order of their creation, because a policy must be deleted before its tier.
	objects := []*cluster.Object{cal.ipam.Object, tier.Object}
	for _, policy := range cal.policies {
		objects = append(objects, policy.Object)
	}
	s.Own = append(s.Own, lists.Where(objects, isOwn)...)
	return cal, nil
}

// isOwn reports whether an object exists and dormer created it.
func isOwn(object *cluster.Object) bool { return object != nil && object.IsOwn() }

// hasInstallation reports whether the cluster has the operator's Installation.
func (cal *Provider) hasInstallation() bool { return cal.installation.Object != nil }

func deployment(s *snapshot.Snapshot, name string) *appsv1.Deployment {
	return lists.Find(s.Deployments, func(d *appsv1.Deployment) bool { return d.Name == name })
}

func (s state) pools() []pool { return poolsOf(s.kinds, s.installation, s.ipPools) }
