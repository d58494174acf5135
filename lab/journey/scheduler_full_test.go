//go:build full

package journey

import (
	"context"
	cryptorand "crypto/rand"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

var seed = flag.Uint64("seed", 1, "The seed of the random workloads")

// dice generates nodes and workloads from few enough values that they often match each other.
type dice struct{ *rand.Rand }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

func some[T any](d dice, maxCount int, one func() T) []T {
	var items []T
	for range d.IntN(maxCount + 1) {
		items = append(items, one())
	}
	return items
}

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}

func (d dice) node(name string, taints int) *corev1.Node {
	node := sim.NewNode(name, corev1.Windows, corev1.NodeSystemInfo{})
	node.Labels[corev1.LabelWindowsBuild] = pick(d, "10.0.17763", "10.0.20348")
	node.Labels["tier"] = pick(d, "1", "2", "3")
	node.Labels[pick(d, "zone", "disk")] = pick(d, "a", "b")
	for _, key := range []string{"os", "spot"}[:taints] {
		node.Spec.Taints = append(node.Spec.Taints,
			corev1.Taint{Key: key, Value: pick(d, "a", ""), Effect: pick(d, append(effects, corev1.TaintEffectNoSchedule)...)})
	}
	node.Status.Capacity = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1000")}
	return node
}

func (d dice) toleration() corev1.Toleration {
	t := corev1.Toleration{
		Key: pick(d, "os", "os", "spot", ""), Operator: corev1.TolerationOpExists, Effect: pick(d, append(effects, "", "")...),
	}
	if t.Key != "" && d.IntN(2) == 0 {
		t.Operator, t.Value = pick(d, corev1.TolerationOpEqual, ""), pick(d, "a", "b", "")
	}
	return t
}

// requirement names Windows, or rules Linux out, only for a Windows workload.
func (d dice) requirement(forWindows bool) corev1.NodeSelectorRequirement {
	r := func(key, operator string, values ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOperator(operator), Values: values}
	}
	os, in, exists := pick(d, corev1.LabelOSStable, "beta.kubernetes.io/os"), pick(d, "In", "NotIn"), pick(d, "Exists", "DoesNotExist")
	all := []corev1.NodeSelectorRequirement{
		r(pick(d, "zone", "disk"), in, pick(d, "a", "b")), r(pick(d, "zone", "disk"), exists),
		r("tier", pick(d, "Gt", "Lt"), "2"), r(corev1.LabelArchStable, in, "amd64", "s390x"),
		r(os, "In", "linux"), r(os, "NotIn", "windows"), r(os, "Exists"),
		r(corev1.LabelWindowsBuild, "DoesNotExist"), r(corev1.LabelWindowsBuild, "NotIn", "10.0.17763"),
	}
	if forWindows {
		all = append(all, r(os, "In", "windows"), r(os, "NotIn", "linux"),
			r(os, "In", "linux", "windows"), r(corev1.LabelWindowsBuild, "In", "10.0.20348"))
	}
	return pick(d, all...)
}

func (d dice) selector(forWindows bool) map[string]string {
	selector := map[string]string{}
	for _, r := range some(d, 2, func() corev1.NodeSelectorRequirement { return d.requirement(forWindows) }) {
		if r.Operator == corev1.NodeSelectorOpIn {
			selector[r.Key] = r.Values[0]
		}
	}
	return selector
}

func (d dice) pod(forWindows bool, node string) corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers:   []corev1.Container{{Name: "app", Image: "app:1"}},
		NodeSelector: d.selector(forWindows), Tolerations: some(d, 3, d.toleration),
	}
	terms := some(d, 2, func() corev1.NodeSelectorTerm {
		term := corev1.NodeSelectorTerm{MatchExpressions: some(d, 2, func() corev1.NodeSelectorRequirement { return d.requirement(forWindows) })}
		if d.IntN(6) == 0 {
			term.MatchFields = []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{node}},
			}
		}
		return term
	})
	if terms != nil {
		spec.Affinity = &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}},
		}
	}
	if forWindows {
		spec.OS = &corev1.PodOS{Name: corev1.Windows}
	}
	if d.IntN(3) == 0 {
		spec.RuntimeClassName = new(fmt.Sprint(node, "-", forWindows))
	}
	return spec
}

// keepReady simulates the node's kubelet until stop is called. It returns once pods can be scheduled on the node.
func (w *world) keepReady(node *corev1.Node) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	// The label distinguishes this node from an earlier one with the same name, which a cache may still have.
	const label = "lab.dormer.dev/canary"
	canary := "canary-" + strings.ToLower(cryptorand.Text())
	labeled := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, label, canary)
	_, err := w.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, labeled, metav1.PatchOptions{})
	w.must(err)
	var heartbeat sync.WaitGroup
	heartbeat.Go(func() {
		const ready = `{"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":%q}]}}`
		for ctx.Err() == nil {
			patch := fmt.Appendf(nil, ready, time.Now().Format(time.RFC3339))
			_, _ = w.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			_ = tools.Sleep(ctx, 2*time.Second)
		}
	})

	// The scheduler and the DaemonSet controller each learn in their own time that the not-ready taint is gone, and until
	// then they refuse every workload. Both know it once a DaemonSet that tolerates only the other taints has a bound pod.
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}, NodeSelector: map[string]string{label: canary}}
	for _, taint := range node.Spec.Taints {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
	}
	_, err = w.Client.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(ctx, daemonSetOf(canary, spec), metav1.CreateOptions{})
	w.must(err)
	w.eventually(func() string {
		bound := metav1.ListOptions{LabelSelector: "name=" + canary, FieldSelector: "spec.nodeName=" + node.Name}
		pods, err := w.Client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, bound)
		w.must(err)
		if len(pods.Items) == 0 {
			return node.Name + " takes no pods"
		}
		return ""
	})
	return func() {
		cancel()
		heartbeat.Wait()
	}
}

// bound waits for the scheduler's decision on each workload, and lists those that were bound to the node.
func (w *world) bound(namespace string, admitted []string) map[string]bool {
	verdicts := map[string]bool{}
	w.eventually(func() string {
		pods, err := w.Client.CoreV1().Pods(namespace).List(w.t.Context(), metav1.ListOptions{})
		w.must(err)
		for _, pod := range pods.Items {
			if len(pod.Status.Conditions) > 0 {
				verdicts[pod.Labels["name"]] = pod.Spec.NodeName != ""
			}
		}
		sets, err := w.Client.AppsV1().DaemonSets(namespace).List(w.t.Context(), metav1.ListOptions{})
		w.must(err)
		for _, set := range sets.Items {
			if set.Status.ObservedGeneration > 0 && set.Status.DesiredNumberScheduled == 0 {
				verdicts[set.Name] = false
			}
		}
		if open := slices.IndexFunc(admitted, func(name string) bool { _, decided := verdicts[name]; return !decided }); open >= 0 {
			return "nothing was decided for " + admitted[open]
		}
		return ""
	})
	return verdicts
}

func TestPlacementAgreesWithTheScheduler(t *testing.T) {
	t.Parallel()
	plane, err := controlplane.Start(t.Context(), t.TempDir(), controlplane.Options{Release: tools.Newest})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	w, d := &world{Lab: &lab.Lab{ControlPlane: plane}, t: t, home: t.TempDir()}, dice{rand.New(rand.NewPCG(*seed, 0))}
	outcomes := map[string]int{}
	for round := range 6 {
		w.part(fmt.Sprint("node ", round), func(w *world) { w.schedule(d, d.node(fmt.Sprint("win-", round), round%3), outcomes) })
	}
	t.Log(outcomes)
	equal(w, "sorts of outcome", len(outcomes), 8)
}

// schedule submits random workloads to the scheduler, with one node, and gives check the same workloads as a file.
func (w *world) schedule(d dice, node *corev1.Node, outcomes map[string]int) {
	ctx, namespace := w.t.Context(), node.Name
	node.APIVersion, node.Kind = "v1", "Node"
	file := asJSON(node)
	for _, forWindows := range []bool{false, true} {
		file += asJSON(nodev1.RuntimeClass{
			TypeMeta:   metav1.TypeMeta{APIVersion: "node.k8s.io/v1", Kind: "RuntimeClass"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(node.Name, "-", forWindows)},
			Handler:    "any", Scheduling: &nodev1.Scheduling{
				NodeSelector: d.selector(forWindows), Tolerations: []corev1.Toleration{d.toleration()},
			},
		})
	}
	w.kubectl(file, "create -f -")
	w.kubectl("", "create namespace "+namespace)
	w.awaitOutput("get serviceaccounts -o name -n "+namespace, "serviceaccount/default")
	stop := w.keepReady(node)
	defer stop()

	var pods []*corev1.Pod
	var admitted []string
	for i := range 100 {
		name := fmt.Sprint("w", i)
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"name": name}}
		pod := &corev1.Pod{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: pick(d, "Pod", "DaemonSet")}, ObjectMeta: meta, Spec: d.pod(i%2 == 0, node.Name),
		}
		options := metav1.CreateOptions{}
		pods = append(pods, pod)
		if pod.Kind == "Pod" {
			file += asJSON(pod)
		} else {
			set := &appsv1.DaemonSet{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: pod.Kind}, ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: meta.Labels}, Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: pod.Spec},
			}}
			_, err := w.Client.AppsV1().DaemonSets(namespace).Create(ctx, set, options)
			w.must(err)
			file, options.DryRun = file+asJSON(set), []string{metav1.DryRunAll}
		}
		if _, err := w.Client.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: pod.Spec}, options); err == nil {
			admitted = append(admitted, name)
		} else if !strings.Contains(err.Error(), "conflict: runtimeClass") {
			w.must(err)
		}
	}
	bound := w.bound(namespace, admitted)
	w.write("all.json", file)
	output := decode[answer](w.dormer(0, "check all.json -o json --fail-on never"))
	for _, pod := range pods {
		forWindows := pod.Spec.OS != nil
		outcomes[fmt.Sprintf("%s,windows=%t,bound=%t", pod.Kind, forWindows, bound[pod.Name])]++
		if output.canRunOnWindows(pod.Kind, pod.Name, forWindows) != bound[pod.Name] {
			w.t.Errorf("with -seed %d, bound is %t for the %s %s on %s", *seed, bound[pod.Name],
				pod.Kind, asJSON(pod.Spec), strings.Join(strings.SplitN(file, "\n", 4)[:3], "\n"))
		}
	}
	w.kubectl("", "-n "+namespace+" delete daemonsets --all --wait=false")
	w.must(w.Client.CoreV1().Pods(namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	w.kubectl("", "delete node "+node.Name)
}
