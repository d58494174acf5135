// Package placement answers three questions about a workload: which operating system it is for, which nodes it can be scheduled on, and
// which edit fixes that.
package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// These labels are deprecated, but kubelets still set them.
const (
	BetaOSLabel   = "beta.kubernetes.io/os"
	BetaArchLabel = "beta.kubernetes.io/arch"
)

// FutureNode returns a node of the pool as it will register. name may be empty.
func FutureNode(pool config.Pool, name string) *corev1.Node {
	name = cmp.Or(name, "a new node of pool "+pool.Name)
	all := labels.Merge(pool.NodeLabels(), labels.Set{
		corev1.LabelOSStable: string(corev1.Windows), BetaOSLabel: string(corev1.Windows),
		corev1.LabelArchStable: "amd64", BetaArchLabel: "amd64",
		corev1.LabelWindowsBuild: pool.Windows.Build(), corev1.LabelHostname: name,
	})
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: all}, Spec: corev1.NodeSpec{Taints: pool.NodeTaints()}}
}

// RuntimeClass returns the class whose pods select the nodes of a Windows release and tolerate their taints.
func RuntimeClass(release windows.Release, taints []corev1.Taint) *nodev1.RuntimeClass {
	selector := OSSelector(corev1.Windows)
	selector[corev1.LabelWindowsBuild] = release.Build()
	return &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: release.RuntimeClass()},
		Handler:    windows.ProcessIsolationHandler,
		Scheduling: &nodev1.Scheduling{NodeSelector: selector, Tolerations: Tolerate(taints)},
	}
}

// Fit says whether the pods of a workload can be scheduled on a node.
type Fit struct {
	// Selected is true if the selector, the affinity and nodeName match the node.
	Selected bool
	// Taint is a taint of the node that keeps the pods off, or nil.
	Taint *corev1.Taint
}

// Schedulable reports whether a pod could be bound to the node.
func (f Fit) Schedulable() bool { return f.Selected && f.Taint == nil }

// FitOn applies the rules of the scheduler and the DaemonSet controller. It ignores resources and other pods, which change all the time.
func FitOn(s *snapshot.Snapshot, workload snapshot.Workload, node *corev1.Node) Fit {
	return Fitter(s, workload)(node)
}

// Fitter is FitOn for many nodes: it reads the workload once.
func Fitter(s *snapshot.Snapshot, workload snapshot.Workload) func(*corev1.Node) Fit {
	spec := WithClass(workload.Pod, s.ClassOf(workload.Pod))
	for key, value := range workload.Pod.NodeSelector {
		if spec.NodeSelector[key] != value {
			// The class selects another value, so admission rejects the pod.
			return func(*corev1.Node) Fit { return Fit{} }
		}
	}
	if workload.IsDaemon() {
		// The controller picks nodes before admission merges a RuntimeClass in, so the class's
		// tolerations come too late. Its selector still keeps the pod from being bound.
		spec.Tolerations = slices.Concat(workload.Pod.Tolerations, daemonTolerations(spec.HostNetwork))
	}
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	bound, tolerations := spec.NodeName, spec.Tolerations
	skipsScheduler := bound != "" && !workload.IsDaemon()
	return func(node *corev1.Node) Fit {
		// An affinity that does not parse matches nothing, for the scheduler too.
		selected, _ := required.Match(node)
		fit := Fit{Selected: selected && (bound == "" || bound == node.Name)}
		for i := range node.Spec.Taints {
			taint := &node.Spec.Taints[i]
			repels := taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && !skipsScheduler
			if repels && !scheduling.TolerationsTolerateTaint(klog.Background(), tolerations, taint, true) {
				fit.Taint = taint
				break
			}
		}
		return fit
	}
}

// Schedulable returns a test for the nodes on which the workload's pods can be scheduled.
func Schedulable(s *snapshot.Snapshot, workload snapshot.Workload) func(*corev1.Node) bool {
	fitOn := Fitter(s, workload)
	return func(node *corev1.Node) bool { return fitOn(node).Schedulable() }
}

// daemonTolerations are the ones that the DaemonSet controller adds to every pod.
func daemonTolerations(hostNetwork bool) []corev1.Toleration {
	taints := []corev1.Taint{
		{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule},
	}
	for _, key := range pressures {
		if key != corev1.TaintNodeNetworkUnavailable || hostNetwork {
			taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	return Tolerate(taints)
}

// Tolerate returns the tolerations for exactly these taints.
func Tolerate(taints []corev1.Taint) []corev1.Toleration {
	var tolerations []corev1.Toleration
	for _, taint := range taints {
		toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}
		if taint.Value == "" {
			toleration.Operator = corev1.TolerationOpExists
		}
		tolerations = lists.AppendNew(tolerations, toleration)
	}
	return tolerations
}

// WithoutTransientTaints returns the node without the taints that Kubernetes adds and removes as node conditions change.
func WithoutTransientTaints(node *corev1.Node) *corev1.Node {
	transient := append([]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable}, pressures...)
	stable := *node
	stable.Spec.Taints = lists.Where(node.Spec.Taints, func(t corev1.Taint) bool { return !slices.Contains(transient, t.Key) })
	return &stable
}

var pressures = []string{
	corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable,
}

// PressureTaints lists the taints for node conditions that keep new pods off a node which is Ready and not cordoned.
func PressureTaints(node *corev1.Node) []corev1.Taint {
	return lists.Where(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(pressures, t.Key) })
}

// Untolerated lists all taints of a node that keep a workload off.
func Untolerated(s *snapshot.Snapshot, workload snapshot.Workload, node *corev1.Node) []corev1.Taint {
	return lists.Where(node.Spec.Taints, func(taint corev1.Taint) bool {
		return FitOn(s, workload, &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}}).Taint != nil
	})
}
