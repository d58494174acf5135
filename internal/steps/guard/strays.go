package guard

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// stray is a workload that could land on a pool, and is not known to belong there.
type stray struct {
	snapshot.Workload
	// forms lists the ways in which its next pod can ask to be placed.
	forms []snapshot.Workload
	// byOldPods is set where its template keeps it off the pools, and some of its pods are not from that template.
	byOldPods bool
	// doubt says why it cannot be presumed to be for Linux, or is empty.
	doubt string
	// pin is the edit for a DaemonSet that is not in doubt. obstacle says why apply cannot make it, or is nil.
	pin      cluster.Edit
	obstacle *plan.Blocker
}

// isPinnable reports whether apply pins it by itself.
func (w stray) isPinnable() bool {
	return w.Ref.Type == cluster.DaemonSets && w.doubt == "" && w.obstacle == nil
}

func (w stray) landsOn(s *snapshot.Snapshot, nodes []*corev1.Node) bool {
	return slices.ContainsFunc(w.forms, func(form snapshot.Workload) bool { return lands(s, form, nodes) })
}

func lands(s *snapshot.Snapshot, w snapshot.Workload, nodes []*corev1.Node) bool {
	fitOn := placement.Fitter(s, w)
	return slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return fitOn(node).Schedulable() })
}

// strayFinder judges workloads by the rules of `dormer pin`, and by what their pods show.
type strayFinder struct {
	steps.Input
	nodes []*corev1.Node
	pods  map[cluster.Ref][]*snapshot.Pod
}

func newStrayFinder(b steps.Input) strayFinder {
	f := strayFinder{Input: b, nodes: b.TargetNodes(), pods: map[cluster.Ref][]*snapshot.Pod{}}
	for _, pool := range b.Config.Pools {
		f.nodes = append(f.nodes, placement.FutureNodes(b.Snapshot, pool)...)
	}
	for i := range b.Snapshot.Pods {
		pod := &b.Snapshot.Pods[i]
		f.pods[pod.Owner] = append(f.pods[pod.Owner], pod)
	}
	return f
}

// judge returns nil for a workload that is no stray.
func (f strayFinder) judge(w snapshot.Workload) *stray {
	s := f.Snapshot
	if w.Meta.DeletionTimestamp != nil || placement.IsListed(f.Config.LeaveAlone, w.Ref) && !isClusterDNS(s, w) {
		return nil
	}
	forms := slices.DeleteFunc(f.formsOf(w), func(form snapshot.Workload) bool { return !lands(s, form, f.nodes) })
	if len(forms) == 0 || slices.ContainsFunc(f.pods[w.Ref], f.isSettled) {
		return nil
	}
	found := &stray{Workload: w, forms: forms, byOldPods: !w.FromPod && forms[0].Pod != w.Pod}
	wish := placement.FixOptions{Pools: f.Config.Pools}
	found.doubt = placement.Doubt(s, forms[0], wish)
	if found.doubt != "" {
		// With a sign of Windows and no Linux node that it selects, it is waiting for the pool.
		fitOn := placement.Fitter(s, forms[0])
		if !slices.ContainsFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool { return fitOn(node).Selected }) {
			return nil
		}
		return found
	}
	// With no doubt of the system, a conflict is about the build of Windows.
	verdict := placement.FixFor(s, forms[0], wish)
	if verdict.OS == corev1.Windows || verdict.Conflict || !placement.CanRunOnWindowsNode(s, forms[0], f.nodes) {
		return nil
	}
	if w.Ref.Type == cluster.DaemonSets {
		found.pin, found.obstacle = pinOf(s, s.DaemonSet(w.Ref.Namespace, w.Ref.Name))
	}
	return found
}

// isSettled reports whether a pod shows that its workload runs on Windows, or on Fargate, where a webhook sends each of its pods.
func (f strayFinder) isSettled(pod *snapshot.Pod) bool {
	succeeded := pod.Finished && pod.Trouble == ""
	return f.Snapshot.IsWindows(pod.Node) && (pod.Ready || succeeded) ||
		strings.HasPrefix(pod.Node, "fargate-") && pod.ControllerKind != cluster.DaemonSets.Kind && !pod.Finished
}

// formsOf lists the template, and each pod that can be scheduled, or be made again, without it.
func (f strayFinder) formsOf(w snapshot.Workload) []snapshot.Workload {
	var forms []snapshot.Workload
	if !w.FromPod {
		forms = append(forms, w)
	}
	if w.IsDaemon() {
		return forms
	}
	paused := w.Ref.Type == cluster.Deployments && slices.ContainsFunc(f.Snapshot.Deployments, func(d appsv1.Deployment) bool {
		return d.Spec.Paused && d.UID == w.Meta.UID
	})
	// A paused Deployment keeps its old ReplicaSet, and a CronJob's running Job keeps the template that it started with.
	hasOtherTemplate := w.FromPod || paused || w.Ref.Type == cluster.CronJobs
	for _, pod := range f.pods[w.Ref] {
		demands := f.Snapshot.DemandsOf(pod)
		if demands == nil || demands.Terminating || pod.Finished {
			continue
		}
		// A pod never moves, so one that has a node matters only if a controller would replace it.
		if pod.Node == "" || hasOtherTemplate && pod.Controller != "" {
			form, spec := w, *w.Pod
			spec.NodeSelector, spec.Affinity, spec.Tolerations = demands.NodeSelector, demands.Affinity, demands.Tolerations
			spec.RuntimeClassName, form.Pod = demands.RuntimeClass, &spec
			forms = append(forms, form)
		}
	}
	return forms
}

// isClusterDNS picks the one workload that leaveAlone does not cover: it has no Windows image, and every pod depends on it.
func isClusterDNS(s *snapshot.Snapshot, w snapshot.Workload) bool {
	if w.Ref.Type != cluster.Deployments {
		return false
	}
	dns := s.ClusterDNS()
	return dns != nil && snapshot.DeploymentWorkload(dns).Ref == w.Ref
}
