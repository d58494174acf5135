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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

var kubeadmConfig = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kubeadm-config")

// Cluster is what dormer has read about a Cluster API cluster on Azure.
type Cluster struct {
	*Management
	ledger plan.State

	object       snapshot.Typed[liveCluster]
	azureCluster snapshot.Typed[liveAzureCluster]
	controlPlane snapshot.Typed[liveControlPlane]
	// machineDeployments lists those of all Clusters in the namespace.
	machineDeployments []snapshot.Typed[liveDeployment]
	allMachines        []snapshot.Typed[liveMachine]
	vmTemplates        []snapshot.Typed[template[vmSpec]]
	bootstrapTemplates []snapshot.Typed[template[liveBootstrap]]
	// reconciledSets names the ClusterResourceSets that may apply their objects again.
	reconciledSets []string
	windowsClasses []workerClass

	// The remaining fields describe the workload cluster.

	workload    *cluster.Client
	snapshot    *snapshot.Snapshot
	serviceCIDR string
	software
	kubelet platform.KubeletSettings
}

// readCluster reads the Cluster's objects from the management cluster, and the settings of the workload cluster.
func (m *Management) readCluster(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, r platform.Request) (*Cluster, error) {
	c, err := m.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	c.workload = client
	if err := s.ReadConfigMaps(ctx, client, kubeadmConfig, snapshot.KubeletConfig); err != nil {
		return nil, err
	}
	c.kubelet, err = readKubeletSettings(s)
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
	c.serviceCIDR = cmp.Or(settings.Networking.ServiceSubnet, cmp.Or(c.object.Is.Spec.ClusterNetwork.Services.CIDRBlocks...))
	selected, err := usableNetworks(r.Networks).Read(ctx, client, s)
	if err != nil {
		return nil, err
	}
	c.software = newSoftware(selected, r.Addons)
	c.snapshot = s
	return c, nil
}

func (m *Management) readObjects(ctx context.Context) (c *Cluster, err error) {
	c = &Cluster{Management: m}
	c.object, err = get[liveCluster](ctx, m.Client, m.ref())
	if err != nil {
		return nil, err
	}
	if c.object.Object == nil {
		return nil, m.notFoundError(ctx)
	}
	spec := c.object.Is.Spec
	if spec.InfrastructureRef.Kind != m.azureClusters.Kind || spec.ControlPlaneRef.Kind != m.controlPlanes.Kind {
		return nil, fmt.Errorf("%s uses %s and %s, but dormer supports only AzureCluster with KubeadmControlPlane; "+
			"for an AKS cluster, add a Windows node pool in AKS",
			m.ref(), cmp.Or(spec.InfrastructureRef.Kind, "no infrastructure"), cmp.Or(spec.ControlPlaneRef.Kind, "no control plane"))
	}
	var azureErr, planeErr, deploymentsErr, machinesErr, vmErr, bootstrapErr, ledgerErr error
	c.azureCluster, azureErr = get[liveAzureCluster](ctx, m.Client, m.azureClusters.Named(m.Namespace, spec.InfrastructureRef.Name))
	c.controlPlane, planeErr = get[liveControlPlane](ctx, m.Client, m.controlPlanes.Named(m.Namespace, spec.ControlPlaneRef.Name))
	c.machineDeployments, deploymentsErr = list[liveDeployment](ctx, m.Client, m.deployments, m.Namespace, "")
	c.allMachines, machinesErr = list[liveMachine](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
	c.vmTemplates, vmErr = list[template[vmSpec]](ctx, m.Client, m.vms, m.Namespace, "")
	c.bootstrapTemplates, bootstrapErr = list[template[liveBootstrap]](ctx, m.Client, m.bootstraps, m.Namespace, "")
	c.ledger, ledgerErr = m.ReadState(ctx)
	return c, errors.Join(azureErr, planeErr, deploymentsErr, machinesErr, vmErr, bootstrapErr, ledgerErr,
		c.readClass(ctx), c.readResourceSets(ctx))
}

func (c *Cluster) readResourceSets(ctx context.Context) error {
	sets, err := list[liveResourceSet](ctx, c.Client, c.resourceSets, c.Namespace, "")
	for _, set := range sets {
		selector, invalid := metav1.LabelSelectorAsSelector(&set.Is.Spec.ClusterSelector)
		if invalid == nil && set.Is.Spec.Strategy == "Reconcile" && selector.Matches(labels.Set(c.object.Meta.Labels)) {
			c.reconciledSets = append(c.reconciledSets, set.Ref.Name)
		}
	}
	if apierrors.IsForbidden(err) {
		// ClusterResourceSets are needed only for a note, so dormer can work without them.
		return nil
	}
	return err
}

// Describe lists what was found.
func (c *Cluster) Describe() []string {
	return []string{fmt.Sprintf("%s of Cluster API in the Azure region %s", c.ref(), c.azureCluster.Is.Spec.Location)}
}

// Inspect does nothing, because dormer does not log in to machines on Azure.
func (*Cluster) Inspect(context.Context, steps.Input, *plan.Plan, int) {}

// deploymentOf returns a pool's MachineDeployment, whether dormer or the topology created it. Its Object is nil if there is none.
func (c *Cluster) deploymentOf(pool string) snapshot.Typed[liveDeployment] {
	return findDeployment(c.machineDeployments, c.Name, pool)
}

// machineSpecOf returns the current Machine template of a pool's MachineDeployment, or the zero value.
func (c *Cluster) machineSpecOf(pool string) machineSpec {
	return c.deploymentOf(pool).Is.Spec.Template.Spec
}

// vmOf returns the spec of the AzureMachineTemplate that a Machine refers to, or the zero value.
func (c *Cluster) vmOf(machines machineSpec) vmSpec {
	return findByName(c.vmTemplates, machines.InfrastructureRef.Name).Is.Spec.Template.Spec
}

func findDeployment(deployments []snapshot.Typed[liveDeployment], clusterName, pool string) snapshot.Typed[liveDeployment] {
	return lists.First(deployments, func(d snapshot.Typed[liveDeployment]) bool {
		return d.Is.Spec.ClusterName == clusterName && d.Meta.Labels[config.PoolLabel] == pool
	})
}

// nodesOf finds a pool's nodes by nodeRef, because a Windows node's name is a shortened form of its Machine's name.
func (c *Cluster) nodesOf(s *snapshot.Snapshot, pool string) []*corev1.Node {
	if c.deploymentOf(pool).Object == nil {
		return nil
	}
	return nodesOn(s, c.machinesOf(pool))
}

// templatesOf lists the templates that dormer has created for a pool.
func (c *Cluster) templatesOf(pool string) []*cluster.Object {
	return lists.Where(c.templates(), func(o *cluster.Object) bool { return c.isOwn(o) && o.Meta.Labels[config.PoolLabel] == pool })
}

func (c *Cluster) templates() []*cluster.Object {
	return append(objectsOf(c.vmTemplates), objectsOf(c.bootstrapTemplates)...)
}

// poolObjects lists the templates and the MachineDeployments of all pools in the namespace, whoever created them.
func (c *Cluster) poolObjects() []*cluster.Object {
	return append(c.templates(), objectsOf(c.machineDeployments)...)
}

func (m *Management) isOwn(o *cluster.Object) bool {
	return o.IsOwn() && o.Meta.Labels[clusterLabel] == m.Name
}

// Pools lists the pools that still have an object or a ledger entry.
func (c *Cluster) Pools(*config.Config) []string {
	return slices.Concat(c.poolNames(), c.poolsInLedger())
}

// poolNames lists the pools that have an object or a topology entry on the management cluster.
func (c *Cluster) poolNames() []string {
	var names []string
	for _, object := range c.poolObjects() {
		if c.isOwn(object) {
			names = append(names, object.Meta.Labels[config.PoolLabel])
		}
	}
	for _, entry := range entriesOf(c.object.Object) {
		names = append(names, entry.pool())
	}
	slices.Sort(names)
	return lists.Without(slices.Compact(names), "")
}
