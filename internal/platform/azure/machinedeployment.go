package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

type machineSpec struct {
	ClusterName string `json:"clusterName"`
	Version     string `json:"version"`
	Bootstrap   struct {
		ConfigRef reference `json:"configRef"`
	} `json:"bootstrap"`
	InfrastructureRef reference `json:"infrastructureRef"`
	FailureDomain     string    `json:"failureDomain,omitempty"`
}

type metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type deploymentSpec struct {
	ClusterName          string               `json:"clusterName"`
	Replicas             *int                 `json:"replicas,omitempty"`
	RevisionHistoryLimit *int                 `json:"revisionHistoryLimit,omitempty"`
	Selector             metav1.LabelSelector `json:"selector"`
	Template             struct {
		Metadata metadata    `json:"metadata"`
		Spec     machineSpec `json:"spec"`
	} `json:"template"`
}

func (m *Management) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.Namespace, Name: name, Labels: map[string]string{clusterLabel: m.Name}}
}

func (m *Management) deployment(
	meta metav1.ObjectMeta, replicas *int, kubernetes, zone string, vm, bootstrap *cluster.Object,
) *cluster.Object {
	spec := deploymentSpec{ClusterName: m.Name, Replicas: replicas}
	spec.Selector.MatchLabels = map[string]string{clusterNameLabel: m.Name, deploymentNameLabel: meta.Name}
	spec.Template.Metadata.Labels = spec.Selector.MatchLabels
	spec.Template.Spec = machineSpec{ClusterName: m.Name, Version: kubernetes, FailureDomain: zone}
	spec.Template.Spec.InfrastructureRef = referenceTo(m.deployments, vm.Ref)
	spec.Template.Spec.Bootstrap.ConfigRef = referenceTo(m.deployments, bootstrap.Ref)
	if isV1beta1(m.deployments) {
		// An old MachineSet would refer to templates that dormer has deleted.
		spec.RevisionHistoryLimit = new(0)
	}
	return own(m.deployments, meta, spec)
}

// The cluster autoscaler reads these annotations of a MachineDeployment.
const (
	minSizeAnnotation = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"
	maxSizeAnnotation = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
	labelsAnnotation  = "capacity.cluster-autoscaler.kubernetes.io/labels"
	taintsAnnotation  = "capacity.cluster-autoscaler.kubernetes.io/taints"
)

// size is the number of nodes of a pool. minSize and maxSize are equal unless the pool is autoscaled.
type size struct {
	minSize, maxSize int
	autoscaled       bool
}

var oneNode = size{minSize: 1, maxSize: 1}

func sizeOf(pool config.Pool) size {
	minSize, maxSize := pool.Azure.Sizes()
	return size{minSize, maxSize, pool.Azure.Autoscaled()}
}

// clamp returns the number between minSize and maxSize that is closest to count.
func (s size) clamp(count int) int { return min(max(count, s.minSize), s.maxSize) }

// replicas is nil for an autoscaled pool, so that apply does not undo the autoscaler's work.
func (s size) replicas() *int {
	if s.autoscaled {
		return nil
	}
	return &s.minSize
}

// annotations tell the autoscaler the min and max size, and the labels and taints of a node, which it needs to scale up from zero.
func (s size) annotations(pool config.Pool) map[string]string {
	if !s.autoscaled {
		return nil
	}
	labels := pool.NodeLabels()
	labels[corev1.LabelOSStable] = string(corev1.Windows)
	labels[corev1.LabelWindowsBuild] = pool.Windows.Build()
	annotations := map[string]string{
		minSizeAnnotation: strconv.Itoa(s.minSize),
		maxSizeAnnotation: strconv.Itoa(s.maxSize),
		labelsAnnotation:  strings.Join(config.LabelPairs(labels), ","),
	}
	if len(pool.Taints) > 0 {
		annotations[taintsAnnotation] = strings.Join(pool.Taints, ",")
	}
	return annotations
}

// standaloneDeployment is a pool for which dormer creates the MachineDeployment and both of its templates.
type standaloneDeployment struct {
	*Cluster
	pool          config.Pool
	kubernetes    string
	machine       vmSpec
	vm, bootstrap *cluster.Object
	// revision is the version of what dormer sets up on the machines.
	revision int
	// flags are the kubelet's flags.
	flags []argument
}

func (d standaloneDeployment) poolMeta(suffix string) metav1.ObjectMeta {
	meta := d.meta(d.Name + "-" + d.pool.Name + suffix)
	meta.Labels[config.PoolLabel] = d.pool.Name
	return meta
}

func (d standaloneDeployment) at(s size) *cluster.Object {
	meta := d.poolMeta("")
	meta.Annotations = s.annotations(d.pool)
	return d.deployment(meta, s.replicas(), d.kubernetes, zoneOf(d.pool), d.vm, d.bootstrap)
}

func (d standaloneDeployment) title() string                 { return d.at(oneNode).Ref.String() }
func (d standaloneDeployment) render(s size) json.RawMessage { return d.at(s).JSON }
func (d standaloneDeployment) desiredTemplates() []*cluster.Object {
	return []*cluster.Object{d.vm, d.bootstrap}
}
func (d standaloneDeployment) access() []cluster.Access {
	return d.at(oneNode).Ref.Access("get", "create", "patch")
}

func (d standaloneDeployment) stored(s size) json.RawMessage {
	if live := d.deploymentOf(d.pool.Name); live.Object != nil {
		return live.Project(d.at(s))
	}
	return nil
}

func (d standaloneDeployment) replacesMachines() bool {
	return d.machineSpecOf(d.pool.Name).templateKey() != d.templateKey()
}

func (d standaloneDeployment) templateKey() string {
	spec := machineSpec{Version: d.kubernetes, InfrastructureRef: reference{Name: d.vm.Ref.Name}}
	spec.Bootstrap.ConfigRef.Name = d.bootstrap.Ref.Name
	return spec.templateKey()
}

func (d standaloneDeployment) nodeProperties() (vmSize string, labels map[string]string) {
	return d.machine.VMSize, d.zoneLabels()
}

func (d standaloneDeployment) write(ctx context.Context, run *plan.Run, s size) error {
	return run.Client.Apply(ctx, d.at(s))
}

func (s size) String() string {
	if s.autoscaled {
		return fmt.Sprintf("between %d and %s (autoscaled)", s.minSize, words.Count(s.maxSize, "node"))
	}
	return words.Count(s.minSize, "node")
}
