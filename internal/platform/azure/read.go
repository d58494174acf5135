package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

var kubeadmConfig = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kubeadm-config")

// Cluster is what was read of a Cluster API cluster on Azure.
type Cluster struct {
	*Management
	ledger plan.State

	object       snapshot.Typed[liveCluster]
	azure        snapshot.Typed[liveAzureCluster]
	controlPlane snapshot.Typed[liveControlPlane]
	groups       []snapshot.Typed[liveDeployment]
	members      []snapshot.Typed[liveMachine]
	vmTemplates  []snapshot.Typed[template[vmSpec]]
	joins        []snapshot.Typed[template[liveBootstrap]]
	// reapplied names the ClusterResourceSets that may write their objects again.
	reapplied      []string
	windowsClasses []workerClass

	// The rest is of the workload cluster.

	workload    *cluster.Client
	snapshot    *snapshot.Snapshot
	serviceCIDR string
	software
	kubelet platform.KubeletSettings
}

// Read reads the platform's own facts.
func (m *Management) Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, r platform.Request) (*Cluster, error) {
	k, err := m.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	k.workload = client
	if err := s.ReadConfigMaps(ctx, client, kubeadmConfig, snapshot.KubeletConfig); err != nil {
		return nil, err
	}
	k.kubelet, err = readKubeletSettings(s)
	if err != nil {
		return nil, err
	}
	var settings struct {
		Networking struct{ ServiceSubnet string }
	}
	if stored, _ := s.ConfigMap(kubeadmConfig.Namespace, kubeadmConfig.Name); stored != nil {
		if err := yaml.Unmarshal([]byte(stored.Data["ClusterConfiguration"]), &settings); err != nil {
			return nil, fmt.Errorf("%s is not valid: %w", kubeadmConfig, err)
		}
	}
	k.serviceCIDR = cmp.Or(settings.Networking.ServiceSubnet, cmp.Or(k.object.Is.Spec.ClusterNetwork.Services.CIDRBlocks...))
	selected, err := usableNetworks(r.Networks).Read(ctx, client, s)
	if err != nil {
		return nil, err
	}
	k.software = newSoftware(selected, r.Addons)
	k.snapshot = s
	return k, nil
}

func (m *Management) readObjects(ctx context.Context) (k *Cluster, err error) {
	k = &Cluster{Management: m}
	k.object, err = get[liveCluster](ctx, m.Client, m.ref())
	if err != nil {
		return nil, err
	} else if k.object.Object == nil {
		return nil, m.absent(ctx)
	}
	spec := k.object.Is.Spec
	if spec.InfrastructureRef.Kind != m.azureClusters.Kind || spec.ControlPlaneRef.Kind != m.controlPlanes.Kind {
		return nil, fmt.Errorf("%s is made of %s and %s, and dormer adds pools to those of AzureCluster and KubeadmControlPlane; on AKS, add a Windows node pool there",
			m.ref(), cmp.Or(spec.InfrastructureRef.Kind, "no infrastructure"), cmp.Or(spec.ControlPlaneRef.Kind, "no control plane"))
	}
	note := func(failed error) { err = errors.Join(err, failed) }
	var failed error
	k.azure, failed = get[liveAzureCluster](ctx, m.Client, m.azureClusters.Named(m.Namespace, spec.InfrastructureRef.Name))
	note(failed)
	k.controlPlane, failed = get[liveControlPlane](ctx, m.Client, m.controlPlanes.Named(m.Namespace, spec.ControlPlaneRef.Name))
	note(failed)
	k.groups, failed = list[liveDeployment](ctx, m.Client, m.deployments, m.Namespace, "")
	note(failed)
	k.members, failed = list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
	note(failed)
	k.vmTemplates, failed = list[template[vmSpec]](ctx, m.Client, m.vms, m.Namespace, "")
	note(failed)
	k.joins, failed = list[template[liveBootstrap]](ctx, m.Client, m.bootstraps, m.Namespace, "")
	note(failed)
	k.ledger, failed = m.ReadState(ctx)
	return k, errors.Join(err, failed, k.readClass(ctx), k.readResourceSets(ctx))
}

func (k *Cluster) readResourceSets(ctx context.Context) error {
	sets, err := list[liveResourceSet](ctx, k.Client, k.resourceSets, k.Namespace, "")
	for _, set := range sets {
		selector, invalid := metav1.LabelSelectorAsSelector(&set.Is.Spec.ClusterSelector)
		if invalid == nil && set.Is.Spec.Strategy == "Reconcile" && selector.Matches(labels.Set(k.object.Meta.Labels)) {
			k.reapplied = append(k.reapplied, set.Ref.Name)
		}
	}
	if apierrors.IsForbidden(err) {
		// They give only a note.
		return nil
	}
	return err
}

// Describe lists what was found.
func (k *Cluster) Describe() []string {
	return []string{fmt.Sprintf("%s of Cluster API in Azure's %s", k.ref(), k.azure.Is.Spec.Location)}
}

// Inspect has nothing to ask: dormer logs in to no machine here.
func (*Cluster) Inspect(context.Context, steps.Input, *plan.Plan, int) {}

// groupOf finds a pool's MachineDeployment, whether dormer or the topology made it.
func groupOf(groups []snapshot.Typed[liveDeployment], clusterName, pool string) snapshot.Typed[liveDeployment] {
	for _, group := range groups {
		if group.Is.Spec.ClusterName == clusterName && group.Meta.Labels[config.PoolLabel] == pool {
			return group
		}
	}
	return snapshot.Typed[liveDeployment]{}
}

// nodesOf goes by nodeRef, since a Windows node's name is a shortened form of its Machine's.
func (k *Cluster) nodesOf(s *snapshot.Snapshot, pool string) (nodes []*corev1.Node) {
	group := groupOf(k.groups, k.Name, pool)
	for _, member := range k.members {
		if node := s.Node(member.Is.Status.NodeRef.Name); node != nil && group.Object != nil && member.Meta.Labels[deploymentNameLabel] == group.Ref.Name {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// templatesOf lists the templates that dormer has made for a pool.
func (k *Cluster) templatesOf(pool string) []*cluster.Object {
	return slices.DeleteFunc(k.templates(), func(o *cluster.Object) bool { return !k.isOwn(o) || o.Meta.Labels[config.PoolLabel] != pool })
}

func (k *Cluster) templates() []*cluster.Object {
	return append(objectsOf(k.vmTemplates), objectsOf(k.joins)...)
}

func (m *Management) isOwn(o *cluster.Object) bool {
	return o.IsOwn() && o.Meta.Labels[clusterLabel] == m.Name
}

// Pools lists the pools of which anything is left.
func (k *Cluster) Pools(*config.Config) []string {
	return slices.Concat(k.poolNames(), k.poolsInLedger())
}

// poolNames lists the pools of which the management cluster holds anything.
func (k *Cluster) poolNames() []string {
	var names []string
	for _, object := range append(k.templates(), objectsOf(k.groups)...) {
		if k.isOwn(object) {
			names = append(names, object.Meta.Labels[config.PoolLabel])
		}
	}
	for _, entry := range entriesOf(k.object.Object) {
		names = append(names, entry.pool())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
