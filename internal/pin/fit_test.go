package pin

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"dormer.dev/dormer/internal/windows"
)

// schedules is the scheduler's own verdict on labels and taints.
func schedules(pod *corev1.Pod, node *corev1.Node) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, nil, false)
	return selected && !repelled
}

// everyNode returns nodes of every OS and build, in two zones, with and without the taint of their OS. A Linux node has no build.
func everyNode(linuxTaint corev1.Taint) []*corev1.Node {
	var nodes []*corev1.Node
	for _, build := range []string{"", "10.0.17763", "10.0.20348", "10.0.26100"} {
		for _, zone := range []string{"a", "b"} {
			labels, taint := map[string]string{corev1.LabelOSStable: "linux", "zone": zone}, linuxTaint
			if build != "" {
				labels[corev1.LabelOSStable], labels[corev1.LabelWindowsBuild] = "windows", build
				taint = defaultOptions().Pools[0].NodeTaints()[0]
			}
			meta := metav1.ObjectMeta{Labels: labels}
			nodes = append(nodes, &corev1.Node{ObjectMeta: meta},
				&corev1.Node{ObjectMeta: meta, Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}})
		}
	}
	return nodes
}

func TestAPinnedWorkloadFitsExactlyTheNodesThatCouldRunIt(t *testing.T) {
	// runsOn gives the build labels of the nodes that run each image.
	runsOn := map[string][]string{
		"corp/linux:1": {""},
		"mcr.microsoft.com/windows/servercore:ltsc2019": {"10.0.17763"},
		"mcr.microsoft.com/windows/servercore:ltsc2022": {"10.0.20348", "10.0.26100"},
		"mcr.microsoft.com/windows/servercore:ltsc2025": {"10.0.26100"},
		"corp/old-and-new:1":                            {"10.0.17763", "10.0.26100"},
		"corp/every-build:1":                            {"10.0.17763", "10.0.20348", "10.0.26100"},
	}
	images := slices.Sorted(maps.Keys(runsOn))
	options := defaultOptions()
	options.Images = map[string]windows.Variants{
		"corp/linux:1": {Linux: true}, "corp/old-and-new:1": {Builds: []int{17763, 26100}}, "corp/every-build:1": {Builds: []int{17763, 20348}},
	}
	options.LinuxTaints = []corev1.Taint{{Key: "cattle.io/os", Value: "linux", Effect: corev1.TaintEffectNoSchedule}}
	nodes, s := everyNode(options.LinuxTaints[0]), &generator{Rand: rand.New(rand.NewPCG(*seed, 1))}
	pinned := map[corev1.OSName]int{}
	for range 400 {
		first := pick(s, images...)
		second := pick(s, first, pick(s, images...))
		options.Pools[0].Windows = pick(s, windows.Releases...)
		fields := slices.DeleteFunc([]string{
			fmt.Sprintf("containers: [{name: a, image: %q}], initContainers: [{name: b, image: %q}]", first, second),
			pick(s, "", "", "nodeSelector: {zone: a}", "nodeSelector: {kubernetes.io/os: windows}"),
			pick(s, "", "tolerations: [{operator: Exists}]", "tolerations: [{key: other, operator: Exists}]"),
			pick(s, "", requiring("key: zone, operator: Exists"), preferring("key: zone, operator: Exists"),
				requiring("key: zone, operator: In, values: [a]}]}, {matchExpressions: [{key: zone, operator: In, values: [b]")),
		}, func(field string) bool { return field == "" })
		before := "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {" +
			strings.Join(fields, ", ") + "}}]\n"
		after, result, err := Stream(t.Context(), []byte(before), options)
		must(t, err)
		was, is, w := podsIn(t, before)[0], podsIn(t, string(after))[0], result.Workloads[0]
		pinned[w.OS]++
		// The taints here only mark an OS, so they must not repel a workload of that OS.
		was.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		for _, node := range nodes {
			build := node.Labels[corev1.LabelWindowsBuild]
			want := slices.Contains(runsOn[first], build) && slices.Contains(runsOn[second], build) && schedules(&was, node)
			if got := schedules(&is, node); w.NeedsDecision && want || !w.NeedsDecision && got != want {
				t.Fatalf("with -seed %d, it is %q, and fits %v with the taints %v: %t\n%s",
					*seed, describe(w.Fix), node.Labels, node.Spec.Taints, got, after)
			}
		}
	}
	if pinned[corev1.Linux] == 0 || pinned[corev1.Windows] == 0 {
		t.Errorf("the workloads are too much alike: %v", pinned)
	}
}
