package placement

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

const tolerant = "tolerations: [{operator: Exists}], "

var (
	pool = []*corev1.Node{FutureNode(config.Pool{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}, "")}
	seen = &snapshot.Snapshot{RuntimeClasses: []nodev1.RuntimeClass{{
		ObjectMeta: metav1.ObjectMeta{Name: "windows"},
		Scheduling: &nodev1.Scheduling{NodeSelector: OSSelector(corev1.Windows), Tolerations: Tolerate(pool[0].Spec.Taints)},
	}}}
)

func workload(tb testing.TB, kind cluster.Kind, spec string) snapshot.Workload {
	tb.Helper()
	w := snapshot.Workload{Ref: kind.Named("a", "b"), Meta: &metav1.ObjectMeta{}, Pod: &corev1.PodSpec{}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), w.Pod); err != nil {
		tb.Fatal(err)
	}
	return w
}

// requiring takes terms of one expression each.
func requiring(expressions ...string) string {
	for i, expression := range expressions {
		expressions[i] = "{matchExpressions: [{" + expression + "}]}"
	}
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
		strings.Join(expressions, ", ") + "]}}}"
}

var canRunOnWindows = map[string]bool{
	"":       false,
	tolerant: true,
	"tolerations: [{effect: NoSchedule, operator: Exists}]":                                      true,
	"tolerations: [{effect: NoExecute, operator: Exists}]":                                       false,
	"tolerations: [{key: os, value: linux}]":                                                     false,
	tolerant + "nodeSelector: {kubernetes.io/arch: amd64}":                                       true,
	tolerant + "nodeSelector: {kubernetes.io/arch: arm64}":                                       false,
	tolerant + "nodeSelector: {beta.kubernetes.io/os: linux}":                                    false,
	tolerant + "nodeSelector: {kubernetes.io/os: windows}":                                       false,
	tolerant + "os: {name: linux}":                                                               true,
	tolerant + "securityContext: {windowsOptions: {hostProcess: false}}":                         true,
	tolerant + "securityContext: {windowsOptions: {hostProcess: true}}":                          false,
	tolerant + "containers: [{image: mcr.microsoft.com/windows/nanoserver:ltsc2022}]":            false,
	tolerant + "containers: [{image: example.com/sliding-windows-counter:1}]":                    true,
	tolerant + requiring("key: kubernetes.io/os, operator: NotIn, values: [windows]"):            false,
	tolerant + requiring("key: kubernetes.io/os, operator: In, values: [linux, windows]"):        false,
	tolerant + requiring("key: type, operator: NotIn, values: [fargate]"):                        true,
	tolerant + requiring("key: kubernetes.io/os, operator: In, values: [linux]", withoutGPU):     true,
	tolerant + "nodeSelector: {kubernetes.io/arch: amd64}, " + requiring(withoutGPU, withoutGPU): true,
}

const withoutGPU = "key: gpu, operator: DoesNotExist"

func TestWhichDaemonSetsCanRunOnWindows(t *testing.T) {
	for spec, want := range canRunOnWindows {
		if got := CanRunOnWindowsNode(seen, workload(t, cluster.DaemonSets, spec), pool); got != want {
			t.Errorf("{%s}: CanRunOnWindowsNode is %t, want %t", spec, got, want)
		}
	}
}

func TestAHintExemptsNothingAndNeedsADecision(t *testing.T) {
	const named, running = "containers: [{image: 'example.com:5000/compiler:1-windows'}]", "containers: [{image: app, command: [app.exe]}]"
	for _, c := range []struct {
		spec                        string
		readyOnLinux, needsDecision bool
	}{
		{named, false, true}, {named, true, false}, {running, false, true}, {running, true, true}, {"containers: [{image: app}]", false, false},
		{"containers: [{image: app, workingDir: /Windows}]", false, true},
	} {
		w := workload(t, cluster.DaemonSets, tolerant+c.spec)
		s := &snapshot.Snapshot{
			Nodes: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "linux", Labels: OSSelector(corev1.Linux)}}},
			Pods:  []snapshot.Pod{{Owner: w.Ref, Node: "linux", Ready: c.readyOnLinux}},
		}
		if reason := DecisionReason(s, w, FixOptions{}); !CanRunOnWindowsNode(s, w, pool) || (reason != "") != c.needsDecision {
			t.Errorf("%+v: CanRunOnWindowsNode is %t, and the reason is %q", c, CanRunOnWindowsNode(s, w, pool), reason)
		}
	}
}

func TestALabelIsKnownByALinuxNodeOrAReadyPod(t *testing.T) {
	w := workload(t, cluster.DaemonSets, "nodeSelector: {pool: legacy}, containers: [{image: app}]")
	for _, c := range []struct {
		pool                            string
		ready, hintsOnly, needsDecision bool
	}{
		{pool: "other", needsDecision: true}, {pool: "legacy"}, {pool: "other", ready: true}, {pool: "other", hintsOnly: true},
	} {
		labels := map[string]string{corev1.LabelOSStable: "linux", "pool": c.pool}
		s := &snapshot.Snapshot{
			Nodes: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "linux", Labels: labels}}},
			Pods:  []snapshot.Pod{{Owner: w.Ref, Node: "linux", Ready: c.ready}},
		}
		if reason := DecisionReason(s, w, FixOptions{HintsOnly: c.hintsOnly}); (reason != "") != c.needsDecision {
			t.Errorf("%+v: the reason is %q", c, reason)
		}
	}
}

func TestEveryPinKeepsOffWindowsAndOnLinux(t *testing.T) {
	linux := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}},
	}
	for spec, canRun := range canRunOnWindows {
		for _, pin := range LinuxPins(workload(t, cluster.DaemonSets, spec).Pod) {
			pinned := workload(t, cluster.DaemonSets, spec)
			if err := yaml.Unmarshal(cluster.Edit{Path: pin.Path, After: pin.Value}.MergePatch(), pinned.Pod); err != nil {
				t.Fatal(err)
			}
			if canRun && (FitOn(seen, pinned, pool[0]).Schedulable() || !FitOn(seen, pinned, linux).Schedulable()) {
				t.Errorf("{%s}: the pin of %v does not keep the pod on Linux", spec, pin.Path)
			}
			if strings.Contains(spec, "nodeSelector: ") && pin.Path[0] == "nodeSelector" {
				t.Errorf("{%s}: an existing nodeSelector was changed", spec)
			}
		}
	}
}

func TestARuntimeClassHelpsAllButDaemonSets(t *testing.T) {
	for kind, lockedOut := range map[cluster.Kind]bool{cluster.Deployments: false, cluster.DaemonSets: true} {
		if got := LockedOutBy(seen, workload(t, kind, "runtimeClassName: windows"), pool) != nil; got != lockedOut {
			t.Errorf("%s: locked out is %t", kind.Kind, got)
		}
	}
}
