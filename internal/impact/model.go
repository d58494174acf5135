package impact

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

// startupGracePeriod is how long a pod without errors is assumed to be starting, since Windows containers take minutes.
// A drain waits for such a pod, so a wrong guess stops the run but causes no outage.
const startupGracePeriod = 5 * time.Minute

// model is the cluster as the operations so far have left it.
type model struct {
	s      *snapshot.Snapshot
	images *check.Portability
	nodes  []*node
	byName map[string]*node
	// futureNodes contains the nodes that an empty pool would get.
	futureNodes []*node
	workloads   []*workload
	byRef       map[cluster.Ref]*workload
	// pods contains each namespace's pods, and withAntiAffinity the pods that have a required anti-affinity.
	pods             map[string][]*pod
	withAntiAffinity []*pod
	pending          []*pod
	classes          map[string]*nodev1.RuntimeClass
	// classChanged maps each changed RuntimeClass to the last step that changed it.
	classChanged map[string]int
	budgets      map[string][]*budget
	// retries says how many more evictions each Job survives.
	retries map[types.UID]int

	// effects has an entry for each step so far.
	effects       []map[*workload]*Workload
	uncertainties []string
	unread        []cluster.Kind
}

type node struct {
	*corev1.Node
	// original is the node before the plan. It is nil for one that the plan adds.
	original *corev1.Node
	pods     []*pod
	// down is set while it is not Ready.
	down bool
	// pressures are the taints from the node's conditions, such as a full disk. The model assumes that they last for the whole run.
	pressures []corev1.Taint
	// cordoned is set while the node accepts no pods, and unavailableBefore if that was already so before the plan.
	cordoned, unavailableBefore bool
	// cordonedIn is the step that cordoned it.
	cordonedIn int
	gone       bool
	// newlyAvailable is set once a step has made the node available to pods that it did not accept before.
	newlyAvailable bool
	// changedIn is the last step that relabelled or removed it, or -1.
	changedIn int
}

type workload struct {
	ref cluster.Ref
	// template is nil for a workload that is known only by its pods.
	template *corev1.PodSpec
	pods     []*pod
	replicas int
	// ordered is set where a pod is created only once those before it are ready.
	ordered bool
	// own marks a workload that dormer created. The plan updates it to match the nodes.
	own bool
}

// pod stands for a pod and for those that replace it.
type pod struct {
	*snapshot.Demands
	workload        *workload
	namespace, name string
	controller      types.UID
	// node is nil while it is pending, and origin is its node before the plan.
	node, origin *node
	// healthy is set if it is ready wherever it runs.
	healthy bool
	// starting is set while it is in the phase Pending, in which no budget protects it.
	starting bool
	// mayReturnTo is a node that is being drained, to which the scheduler may send the pod back.
	mayReturnTo *node
	// evictedIn is the last step that evicted it, or -1.
	evictedIn int
}

func (p *pod) isReady() bool { return p.healthy && p.node != nil && !p.node.down }

func (w *workload) isDaemon() bool { return w.ref.Type.Kind == cluster.DaemonSets.Kind }
func (w *workload) isBare() bool   { return w.ref.Type == cluster.Pods }

// isStatic reports whether a kubelet runs it from a file.
func (w *workload) isStatic() bool { return w.ref.Type.Kind == cluster.Nodes.Kind }

// serves reports whether the workload is expected to have ready pods. Work that runs to completion is not.
func (w *workload) serves() bool { return !w.isBare() && !snapshot.IsBatch(w.ref.Type.Kind) }

func (w *workload) ready() int { return countReady(w.pods) }

func (w *workload) hasPendingPod() bool {
	return slices.ContainsFunc(w.pods, func(p *pod) bool { return p.node == nil })
}

func countReady(pods []*pod) int { return len(lists.Where(pods, (*pod).isReady)) }

func newModel(s *snapshot.Snapshot) *model {
	m := &model{
		s: s, images: check.NewPortability(s), byName: map[string]*node{}, byRef: map[cluster.Ref]*workload{}, pods: map[string][]*pod{},
		classes: map[string]*nodev1.RuntimeClass{}, classChanged: map[string]int{}, budgets: map[string][]*budget{},
		retries: maps.Clone(s.JobRetries),
	}
	for i := range s.RuntimeClasses {
		m.classes[s.RuntimeClasses[i].Name] = &s.RuntimeClasses[i]
	}
	for i := range s.Nodes {
		live := &s.Nodes[i]
		n := m.addNode(live)
		n.original = n.Node
		n.down = snapshot.IsNotReady(live)
		n.unavailableBefore = live.Spec.Unschedulable || check.IsLeaving(live)
		n.cordoned = n.unavailableBefore
		if !n.down {
			n.pressures = placement.PressureTaints(live)
		}
	}
	for _, known := range s.Workloads() {
		w := m.workloadOf(known.Ref)
		w.own = known.Meta.Labels[cluster.ManagedByLabel] == cluster.Manager
		if !known.FromPod && known.Meta.DeletionTimestamp == nil {
			w.template = known.Pod
		}
	}
	for _, set := range s.StatefulSets {
		m.workloadOf(cluster.StatefulSets.Named(set.Namespace, set.Name)).ordered = set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	}
	for i := range s.Pods {
		m.addPod(&s.Pods[i])
	}
	scales := s.Scales()
	for _, w := range m.workloads {
		w.replicas = len(w.pods)
		if scale, known := scales[w.ref]; known {
			w.replicas = scale.Replicas
		}
	}
	// A pod that was created a moment ago gets a node without any step.
	m.retry(func(p *pod) bool { return p.evictedIn < 0 && p.healthy && p.starting })
	return m
}

func (m *model) addNode(object *corev1.Node) *node {
	n := &node{Node: placement.WithoutTransientTaints(object), changedIn: -1}
	m.nodes = append(m.nodes, n)
	m.byName[n.Name] = n
	return n
}

func (m *model) workloadOf(ref cluster.Ref) *workload {
	if m.byRef[ref] == nil {
		m.byRef[ref] = &workload{ref: ref}
		m.workloads = append(m.workloads, m.byRef[ref])
	}
	return m.byRef[ref]
}

func (m *model) addPod(seen *snapshot.Pod) {
	on := m.byName[seen.Node]
	isProbe := seen.Own && seen.Controller == ""
	if seen.Finished || seen.Demands.Terminating || isProbe || on == nil && seen.Node != "" {
		return
	}
	w := m.workloadOf(seen.Owner)
	p := &pod{
		Demands: seen.Demands, workload: w, namespace: seen.Namespace, name: seen.Name, controller: seen.Controller, origin: on, evictedIn: -1,
	}
	w.pods = append(w.pods, p)
	m.pods[p.namespace] = append(m.pods[p.namespace], p)
	if len(antiAffinityTerms(p.Affinity)) > 0 {
		m.withAntiAffinity = append(m.withAntiAffinity, p)
	}
	faultless := seen.Trouble == ""
	p.starting = seen.Pending && (on != nil || faultless)
	if on == nil {
		// An unschedulable pod runs once a node fits it.
		p.healthy = faultless || seen.IsUnschedulable()
		m.pending = append(m.pending, p)
		return
	}
	young := m.s.Time.Sub(cmp.Or(seen.Started, p.Created)) < startupGracePeriod
	p.healthy = seen.Ready || faultless && (young || on.down)
	bind(p, on)
}

func bind(p *pod, n *node) {
	p.node = n
	p.mayReturnTo = nil
	n.pods = append(n.pods, p)
}

func unbind(p *pod) {
	p.node.pods = lists.Without(p.node.pods, p)
	p.node = nil
}

// forget removes a pod that nothing replaces.
func forget(p *pod) {
	if p.node != nil {
		unbind(p)
	}
	p.workload.pods = lists.Without(p.workload.pods, p)
}

// step is the index of the step under way.
func (m *model) step() int { return len(m.effects) - 1 }

// effectOn returns the current step's effect on a workload. Call it before the step changes the workload, so that Ready is right.
func (m *model) effectOn(w *workload) *Workload { return m.effectIn(m.step(), w) }

func (m *model) effectIn(step int, w *workload) *Workload {
	if m.effects[step][w] == nil {
		m.effects[step][w] = &Workload{Object: ObjectOf(w.ref), Ready: w.ready(), ReadyAtWorst: w.ready()}
	}
	return m.effects[step][w]
}

// dependOn records that the forecast depends on a kind, in case the user may not list it.
func (m *model) dependOn(kind cluster.Kind) {
	if m.s.Require(kind) != nil {
		m.unread = lists.AppendNew(m.unread, kind)
	}
}

func (m *model) addUncertainty(sentence string) {
	m.uncertainties = lists.AppendNew(m.uncertainties, sentence)
}
