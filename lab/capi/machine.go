package capi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"dormer.dev/dormer/lab/sim"
)

const uninitializedTaint = "node." + coreGroup + "/uninitialized"

// machine is a Machine and its VM.
type machine struct {
	// group is the name of the MachineDeployment. It is empty for a control plane machine.
	name, group string
	spec        machineSpec

	// vm is nil until Azure has created it. Until then, bootstrapErr or azureErr gives the reason.
	vm                     *VM
	bootstrapErr, azureErr error
	// failure is set if the VM fails to boot.
	failure atomic.Pointer[error]
	stop    context.CancelFunc
	running sync.WaitGroup

	node  *corev1.Node
	ready bool

	annotations map[string]string
	// hasNodeRef stays set once the Machine has had a node.
	deleting, hasNodeRef bool
}

func (m *machine) problem() error {
	if failure := m.failure.Load(); failure != nil {
		return *failure
	}
	return errors.Join(m.bootstrapErr, m.azureErr)
}

// lettersFor returns a suffix that looks as random as Cluster API's but is the same in every run, so that recordings keep their names.
func lettersFor(owner string, number int) string {
	return rand.SafeEncodeString(fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, owner, number))))
}

func (r *round) addMachine(ctx context.Context, group string, from machineSpec) error {
	r.machineCount++
	letters := lettersFor(group, r.machineCount)
	m := &machine{name: group + "-" + letters[:5] + "-" + letters[5:10], group: group, spec: from, stop: func() {}}
	meta := metav1.ObjectMeta{Labels: map[string]string{clusterNameLabel: r.cluster.Name, deploymentNameLabel: group}}
	if group == "" {
		m.name = r.plane.Name + "-" + letters[:5]
		delete(meta.Labels, deploymentNameLabel)
	}
	meta.Name, meta.Finalizers = m.name, []string{machineFinalizer}
	err := r.api.put(ctx, machines, meta,
		fmt.Sprintf(`"spec": {"clusterName": %q, "version": %q, "bootstrap": {"dataSecretName": %q}, "infrastructureRef": %s}`,
			r.cluster.Name, from.Version, m.name, r.api.reference(azureMachines, m.name)))
	if err == nil {
		r.machines = append(r.machines, m)
	}
	return err
}

func (r *round) reconcileMachines(ctx context.Context) error {
	nodes, err := r.site.ControlPlane.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, m := range r.machines {
		if m.vm == nil {
			r.provision(ctx, m)
		}
		m.findNode(nodes.Items)
		err = errors.Join(err, m.problem(), r.reportMachine(ctx, m))
	}
	return err
}

func (m *machine) findNode(nodes []corev1.Node) {
	m.node, m.ready = nil, false
	for i := range nodes {
		if m.vm != nil && nodes[i].Name == m.vm.Name {
			m.node = &nodes[i]
		}
	}
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// reportMachine updates a Machine's status. Like Cluster API, it matches a node only by its providerID.
func (r *round) reportMachine(ctx context.Context, m *machine) (err error) {
	phase := "Provisioning"
	nodeRef := ""
	health := errors.New("waiting for a Node with the Machine's providerID")
	switch {
	case m.node != nil && m.node.Spec.ProviderID == "" && m.vm.Host == nil:
		err = r.initializeLinux(ctx, m.node)
	case m.node != nil && m.node.Spec.ProviderID == sim.AzureProviderID(m.vm.Name):
		phase = "Running"
		nodeRef = fmt.Sprintf(`, "nodeRef": {"name": %q}`, m.node.Name)
		err = r.adoptNode(ctx, m)
		m.hasNodeRef = true
		m.ready = err == nil && isReady(m.node)
		health = problemIf(!m.ready, "the node is not Ready")
	case m.vm != nil:
		phase = "Provisioned"
	}
	if err != nil {
		return err
	}
	if m.deleting {
		phase = "Deleting"
	}
	return r.setStatus(ctx, machines, metav1.ObjectMeta{Name: m.name}, fmt.Sprintf(`"phase": %q, "conditions": [%s, %s, %s]%s`, phase,
		condition(r.api.pick("BootstrapReady", "BootstrapConfigReady"), m.bootstrapErr),
		condition("InfrastructureReady", m.problem()), condition("NodeHealthy", health), nodeRef))
}

// adoptNode annotates a node with its Machine, and removes Cluster API's uninitialized taint.
func (r *round) adoptNode(ctx context.Context, m *machine) error {
	return r.once("claim"+m.name, "done", func() error {
		node := m.node.DeepCopy()
		for key, value := range map[string]string{"cluster-name": r.cluster.Name, "cluster-namespace": Namespace, "machine": m.name} {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, coreGroup+"/"+key, value)
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint })
		_, err := r.site.ControlPlane.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return errors.Join(err, r.api.merge(ctx, machines, fmt.Sprintf(`{"spec": {"providerID": %q}}`, node.Spec.ProviderID), m.name))
	})
}

// initializeLinux does the work of cloud-node-manager once its pod runs on the node. On Windows, its stand-in does that work.
func (r *round) initializeLinux(ctx context.Context, node *corev1.Node) error {
	client := r.site.ControlPlane.Client
	pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + node.Name})
	if err != nil || !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return strings.Contains(pod.Spec.Containers[0].Image, sim.AzureNodeManager)
	}) {
		return err
	}
	return sim.InitializeAzureNode(ctx, client, node.Name)
}
