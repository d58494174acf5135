//go:build full

package journey

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/inputs"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

// binds counts the pods with such placement that the scheduler binds to a cluster's one Windows node.
func (w *world) binds(specs []corev1.PodSpec, taints ...corev1.Taint) (count int) {
	ctx, node := w.t.Context(), sim.NewNode("node-1", corev1.Windows, corev1.NodeSystemInfo{})
	node.Labels[corev1.LabelWindowsBuild], node.Spec.Taints = "10.0.20348", taints
	node.Status.Capacity = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1000")}
	_, err := w.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	w.must(err)
	stop := w.keepReady(node)
	defer stop()
	var names []string
	for i, spec := range specs {
		pod := &corev1.Pod{
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "a", Image: "a"}}, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, OS: spec.OS,
			},
		}
		pod.Name = fmt.Sprint("p", i)
		if spec.Affinity != nil {
			pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
		}
		pod.Labels, names = map[string]string{"name": pod.Name}, append(names, pod.Name)
		_, err := w.Client.CoreV1().Pods("default").Create(ctx, pod, metav1.CreateOptions{})
		w.must(err)
	}
	for _, bound := range w.bound("default", names) {
		if bound {
			count++
		}
	}
	w.must(w.Client.CoreV1().Pods("default").DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	w.must(w.Client.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}))
	return count
}

// pinsForTheScheduler submits the files' workloads to the scheduler before pin --write, and again after it.
func (w *world) pinsForTheScheduler(files map[string]string, isForWindows func(corev1.PodSpec) bool) {
	w.home = w.t.TempDir()
	for name, text := range files {
		w.write(name, text)
	}
	w.dormer(1, "pin . --exit-code").says("Only presumed to be for Linux", "Nothing was written")
	w.dormer(0, "pin . --write")
	w.dormer(0, "pin . --write --exit-code").says("No file needs an edit")
	var linux, windows [2][]corev1.PodSpec
	for name, text := range files {
		rest := strings.SplitAfter(text, "\n")
		for line := range strings.Lines(w.read(name)) {
			// An empty value that was filled starts as it did.
			if len(rest) > 0 && (line == rest[0] || strings.HasSuffix(rest[0],
				" {}\n") && strings.HasPrefix(line, strings.TrimSuffix(rest[0], "}\n"))) {
				rest = rest[1:]
			}
		}
		equal(w, "the lines of "+name+" from the first that changed", strings.Join(rest, ""), "")
		after := w.templatedIn(w.read(name))
		for i, before := range w.templatedIn(text) {
			sort := &linux
			if isForWindows(before.Spec.Template.Spec) {
				sort = &windows
			}
			sort[0], sort[1] = append(sort[0], before.Spec.Template.Spec), append(sort[1], after[i].Spec.Template.Spec)
		}
	}
	taint := corev1.Taint{Key: "os", Value: "windows", Effect: corev1.TaintEffectNoSchedule}
	misplaced, accepted := w.binds(linux[0]), w.binds(windows[0], taint)
	w.t.Logf("before: %d of %d Linux workloads bound without the taint, and %d of %d Windows ones with it",
		misplaced, len(linux[0]), accepted, len(windows[0]))
	equal(w, "there was something to fix", misplaced > 0 && accepted < len(windows[0]), true)
	equal(w, "Linux workloads on Windows", w.binds(linux[1]), 0)
	equal(w, "Windows workloads past the taint", w.binds(windows[1], taint), len(windows[1]))
}

func TestPinnedFilesSatisfyTheScheduler(t *testing.T) {
	t.Parallel()
	plane, err := controlplane.Start(t.Context(), t.TempDir(), controlplane.Options{Release: tools.Newest})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	w, d := &world{Lab: &lab.Lab{ControlPlane: plane}, t: t, home: t.TempDir()}, dice{rand.New(rand.NewPCG(*seed, 1))}
	w.awaitOutput("get serviceaccounts -o name", "serviceaccount/default")
	w.part("random", func(w *world) {
		files := map[string]string{}
		for i := range 80 {
			spec := d.pod(false, "node-1")
			spec.RuntimeClassName = nil
			if i%4 == 0 {
				spec.Affinity = nil
				spec.NodeSelector = pick(d, nil, map[string]string{corev1.LabelArchStable: "amd64"}, map[string]string{corev1.LabelOSStable: "windows"})
				spec.Containers[0].Image = "mcr.microsoft.com/windows/" + pick(d, "nanoserver:ltsc2022", "servercore")
			} else if len(spec.NodeSelector) > 0 || spec.Affinity != nil ||
				slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "os" }) {
				// An unknown label or a toleration for an OS would need a decision. The scheduler ignores this field.
				spec.OS = &corev1.PodOS{Name: corev1.Linux}
			}
			files[fmt.Sprint(i, ".yaml")] = w.asYAML(daemonSetOf(fmt.Sprint("w", i), spec))
		}
		w.pinsForTheScheduler(files, func(spec corev1.PodSpec) bool { return strings.Contains(spec.Containers[0].Image, "server") })
	})
	w.part("corpus", func(w *world) {
		selectsWindows := func(spec corev1.PodSpec) bool { return spec.NodeSelector[corev1.LabelOSStable] == "windows" }
		w.pinsForTheScheduler(w.corpus().files, selectsWindows)
	})
}

// Public charts are not in this repository. docs/performance.md says how its figures are derived from this test.
func TestPinOnAFolderOfCharts(t *testing.T) {
	folder := inputs.Charts.FolderOrSkip(t)
	w := &world{t: t, home: t.TempDir()}
	charts, err := filepath.Glob(filepath.Join(folder, "*", "Chart.yaml"))
	w.must(err)
	equal(w, "there are charts", len(charts) > 0, true)
	for _, file := range charts {
		r := w.begin("pin -o json --kube-version 1.34.0 --chart " + filepath.Dir(file))
		_ = r.cmd.Wait()
		if r.cmd.ProcessState.ExitCode() > 1 {
			t.Errorf("%s", r)
			continue
		}
		output, outcomes := decode[pinAnswer](r), map[string]int{}
		var left []string
		for _, one := range output.Workloads {
			outcomes[one.Outcome]++
			if one.Outcome != "pinned" && one.Outcome != "already-pinned" {
				left = append(left, one.Object.Kind+" "+one.Object.Name)
			}
		}
		w.write("pin.yaml", output.Chart.Values)
		w.write("rendered.yaml", w.helmIn(tools.Common, "template release --kube-version 1.34.0 -f pin.yaml "+filepath.Dir(file)))
		var misplaced []string
		for _, f := range decode[answer](w.dormer(0, "check rendered.yaml -o json --fail-on never --taint none")).Findings {
			if name := f.Object.Kind + " " + f.Object.Name; f.Rule == "may-land-on-windows" && !slices.Contains(left, name) {
				misplaced = append(misplaced, name)
			}
		}
		equal(w, "what Helm renders unpinned of "+output.Chart.Name, misplaced, nil)
		t.Logf("%s %s: %v in %.1f s of CPU; left: %v", output.Chart.Name, output.Chart.Version,
			outcomes, (r.cmd.ProcessState.UserTime() + r.cmd.ProcessState.SystemTime()).Seconds(), left)
	}
}
