package guard

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// unpinned is a workload that could be scheduled on a pool, and is not known to run on Windows.
type unpinned struct {
	snapshot.Workload
	// variants lists the scheduling constraints that the workload's next pod can have.
	variants []snapshot.Workload
	// byOldPods is set if the template keeps the workload off the pools, but some pods come from an older template.
	byOldPods bool
	// uncertainty says why dormer cannot assume that the workload is for Linux. It is empty if dormer can.
	uncertainty string
	// pin is the edit for a DaemonSet that is known to be for Linux. blocker is nil unless apply cannot make that edit.
	pin     cluster.Edit
	blocker *plan.Blocker
}

// isPinnable reports whether apply pins the workload automatically.
func (w unpinned) isPinnable() bool {
	return w.Ref.Type == cluster.DaemonSets && w.uncertainty == "" && w.blocker == nil
}

func (w unpinned) canScheduleOn(s *snapshot.Snapshot, nodes []*corev1.Node) bool {
	return slices.ContainsFunc(w.variants, func(variant snapshot.Workload) bool { return fitsAnyNode(s, variant, nodes) })
}

func fitsAnyNode(s *snapshot.Snapshot, w snapshot.Workload, nodes []*corev1.Node) bool {
	return slices.ContainsFunc(nodes, placement.Schedulable(s, w))
}

// unpinnedFinder checks workloads by the rules of `dormer pin`, and by where their pods run.
type unpinnedFinder struct {
	steps.Input
	nodes []*corev1.Node
	pods  map[cluster.Ref][]*snapshot.Pod
}

func newUnpinnedFinder(in steps.Input) unpinnedFinder {
	f := unpinnedFinder{Input: in, nodes: in.TargetNodes(), pods: map[cluster.Ref][]*snapshot.Pod{}}
	for _, pool := range in.Config.Pools {
		f.nodes = append(f.nodes, placement.FutureNodes(in.Snapshot, pool)...)
	}
	for i := range in.Snapshot.Pods {
		pod := &in.Snapshot.Pods[i]
		f.pods[pod.Owner] = append(f.pods[pod.Owner], pod)
	}
	return f
}

// check returns nil for a workload that needs no pin.
func (f unpinnedFinder) check(w snapshot.Workload) *unpinned {
	s := f.Snapshot
	if w.Meta.DeletionTimestamp != nil || placement.IsListed(f.Config.LeaveAlone, w.Ref) && !isClusterDNS(s, w) {
		return nil
	}
	variants := lists.Where(f.variantsOf(w), func(variant snapshot.Workload) bool { return fitsAnyNode(s, variant, f.nodes) })
	if len(variants) == 0 || slices.ContainsFunc(f.pods[w.Ref], f.showsSafePlacement) {
		return nil
	}
	found := &unpinned{Workload: w, variants: variants, byOldPods: !w.FromPod && variants[0].Pod != w.Pod}
	options := placement.FixOptions{Pools: f.Config.Pools}
	found.uncertainty = placement.DecisionReason(s, variants[0], options)
	if found.uncertainty != "" {
		// A workload that looks like a Windows one and selects no Linux node is waiting for the pool.
		fitOn := placement.Fitter(s, variants[0])
		if !slices.ContainsFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool { return fitOn(node).Selected }) {
			return nil
		}
		return found
	}
	// The OS is certain here, so a conflict can only be about the Windows build.
	verdict := placement.FixFor(s, variants[0], options)
	if verdict.OS == corev1.Windows || verdict.NeedsDecision || !placement.CanRunOnWindowsNode(s, variants[0], f.nodes) {
		return nil
	}
	if w.Ref.Type == cluster.DaemonSets {
		found.pin, found.blocker = pinOf(s, s.DaemonSet(w.Ref.Namespace, w.Ref.Name))
	}
	return found
}

// showsSafePlacement reports whether a pod shows that its workload runs on Windows, or that a webhook sends its pods to Fargate.
func (f unpinnedFinder) showsSafePlacement(pod *snapshot.Pod) bool {
	succeeded := pod.Finished && pod.Trouble == ""
	return f.Snapshot.IsWindows(pod.Node) && (pod.Ready || succeeded) ||
		strings.HasPrefix(pod.Node, "fargate-") && pod.ControllerKind != cluster.DaemonSets.Kind && !pod.Finished
}

// variantsOf lists the workload's template, and each pod that can be scheduled or recreated without that template.
func (f unpinnedFinder) variantsOf(w snapshot.Workload) []snapshot.Workload {
	var variants []snapshot.Workload
	if !w.FromPod {
		variants = append(variants, w)
	}
	if w.IsDaemon() {
		return variants
	}
	paused := w.Ref.Type == cluster.Deployments && slices.ContainsFunc(f.Snapshot.Deployments, func(d appsv1.Deployment) bool {
		return d.Spec.Paused && d.UID == w.Meta.UID
	})
	// A paused Deployment keeps its old ReplicaSet, and a CronJob's running Job keeps the template that it started with.
	hasOtherTemplate := w.FromPod || paused || w.Ref.Type == cluster.CronJobs
	for _, pod := range f.pods[w.Ref] {
		demands := pod.Demands
		if demands == nil || demands.Terminating || pod.Finished {
			continue
		}
		// A pod never moves, so one that has a node matters only if a controller would replace it.
		if pod.Node == "" || hasOtherTemplate && pod.Controller != "" {
			variant := w
			spec := *w.Pod
			spec.NodeSelector = demands.NodeSelector
			spec.Affinity = demands.Affinity
			spec.Tolerations = demands.Tolerations
			spec.RuntimeClassName = demands.RuntimeClass
			variant.Pod = &spec
			variants = append(variants, variant)
		}
	}
	return variants
}

// isClusterDNS reports whether the workload is CoreDNS.
// leaveAlone does not cover it, because it has no Windows image and every pod depends on it.
func isClusterDNS(s *snapshot.Snapshot, w snapshot.Workload) bool {
	if w.Ref.Type != cluster.Deployments {
		return false
	}
	dns := s.ClusterDNS()
	return dns != nil && snapshot.DeploymentWorkload(dns).Ref == w.Ref
}
