package journey

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/inputs"
)

// corpus is a folder of add-ons' manifests, with the scheduler's decision for each workload. docs/testing.md gives its format.
type corpus struct {
	folder string
	// files has each manifest by its name.
	files     map[string]string
	workloads []corpusWorkload
}

// corpusWorkload is a row of expected.tsv.
type corpusWorkload struct {
	file, kind, name                               string
	forWindows, fitsUntaintedNode, fitsTaintedNode bool
}

// needsPin is true of a Linux DaemonSet that the taint does not keep off Windows.
func (c corpusWorkload) needsPin() bool {
	return c.kind == "DaemonSet" && !c.forWindows && c.fitsTaintedNode
}

const standInAddOns = "testdata/add-ons"

// corpus returns the real add-ons, or else the project's own stand-ins.
func (w *world) corpus() corpus {
	w.t.Helper()
	folder, err := inputs.Corpus.Folder()
	w.must(err)
	if folder == "" {
		w.t.Log("There is no corpus of real add-ons, so this test runs on the stand-ins in", standInAddOns)
		folder = standInAddOns
	}
	return w.readCorpus(folder)
}

func (w *world) readCorpus(folder string) corpus {
	w.t.Helper()
	folder, err := filepath.Abs(folder)
	w.must(err)
	c := corpus{folder: folder, files: map[string]string{}}
	paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	w.must(err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		w.must(err)
		c.files[filepath.Base(path)] = string(text)
	}
	table, err := os.Open(filepath.Join(folder, "expected.tsv"))
	w.must(err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	w.must(err)
	equal(w, "expected.tsv has workloads", len(rows) > 1, true)
	equal(w, "its columns", rows[0], []string{"file", "kind", "name", "meant_for", "lands_untainted", "lands_tainted"})
	for _, row := range rows[1:] {
		c.workloads = append(c.workloads, corpusWorkload{
			file: row[0], kind: row[1], name: row[2],
			forWindows: row[3] == "windows", fitsUntaintedNode: row[4] == "yes", fitsTaintedNode: row[5] == "yes",
		})
	}
	return c
}

func TestPlacementAgreesWithACorpus(t *testing.T) {
	w := withoutCluster(t)
	// The stand-ins are always checked, so that a mistake in them does not wait for a checkout that has no corpus.
	w.part("the stand-ins", func(w *world) { w.checkAgreesWith(w.readCorpus(standInAddOns)) })
	w.part("real add-ons", func(w *world) { w.checkAgreesWith(w.readCorpus(inputs.Corpus.FolderOrSkip(w.t))) })
}

func (w *world) checkAgreesWith(c corpus) {
	type located struct {
		finding
		Source struct{ File string }
	}
	// A link keeps the command line free of spaces that the folder's path may have.
	w.home = w.t.TempDir()
	w.must(os.Symlink(c.folder, filepath.Join(w.home, "corpus")))
	for _, taint := range []string{"none", "os=windows:NoSchedule"} {
		output := decode[struct{ Findings []located }](w.dormer(0, "check corpus/ -o json --fail-on never --taint "+taint))
		// Two add-ons may give a workload the same name.
		byFile := map[string][]finding{}
		for _, f := range output.Findings {
			file := filepath.Base(f.Source.File)
			byFile[file] = append(byFile[file], f.finding)
		}
		for _, one := range c.workloads {
			want := one.fitsTaintedNode
			if taint == "none" {
				want = one.fitsUntaintedNode
			}
			if (answer{Findings: byFile[one.file]}).canRunOnWindows(one.kind, one.name, one.forWindows) != want {
				w.t.Errorf("with the taint %s, check disagrees with %+v", taint, one)
			}
		}
	}
	w.t.Logf("%d workloads in %d files", len(c.workloads), len(c.files))
}

// otherAddOns run beside those that need a pin. Most have only the taint to keep them off Windows. The node exporter
// selects Linux itself, and the Windows exporter belongs on the new node. None needs a CRD, a webhook or an APIService.
var otherAddOns = []string{
	"falco.yaml", "fluent-bit.yaml", "kube-state-metrics.yaml", "reloader.yaml", "traefik.yaml",
	"prometheus-node-exporter.yaml", "prometheus-windows-exporter.yaml",
}

// addOn is a workload of the corpus that was installed.
type addOn struct {
	corpusWorkload
	namespace string
}

func (a addOn) String() string { return a.namespace + "/" + a.name }

// installAddOns installs every add-on that needs a pin, and otherAddOns.
func (w *world) installAddOns() []addOn {
	c, files := w.corpus(), slices.Clone(otherAddOns)
	if slices.ContainsFunc(files, func(file string) bool { return c.files[file] == "" }) {
		w.t.Logf("%s lacks some of %v, so the cluster runs the stand-ins", c.folder, otherAddOns)
		c, files = w.readCorpus(standInAddOns), []string{"metrics.yaml"}
	}
	for _, one := range c.workloads {
		if one.needsPin() && !slices.Contains(files, one.file) {
			files = append(files, one.file)
		}
	}
	var installed []addOn
	for _, file := range files {
		// A chart that names no namespace was rendered for one that has the file's name.
		namespace := cmp.Or(w.templatedIn(c.files[file])[0].Metadata.Namespace, strings.TrimSuffix(file, ".yaml"))
		if namespace != metav1.NamespaceDefault && namespace != metav1.NamespaceSystem {
			meta := metav1.ObjectMeta{Name: namespace}
			_, err := w.Client.CoreV1().Namespaces().Create(w.t.Context(), &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
			w.must(err)
		}
		w.kubectl(c.files[file], "create --validate=false -f - -n "+namespace)
		for _, one := range c.workloads {
			if one.file == file {
				installed = append(installed, addOn{one, namespace})
			}
		}
	}
	w.t.Logf("installed from %s: %v", c.folder, installed)
	return installed
}

// workloadOf reads an add-on's DaemonSet or Deployment.
func (w *world) workloadOf(a addOn) (metav1.ObjectMeta, *metav1.LabelSelector) {
	ctx, apps := w.t.Context(), w.Client.AppsV1()
	if a.kind == "DaemonSet" {
		set, err := apps.DaemonSets(a.namespace).Get(ctx, a.name, metav1.GetOptions{})
		w.must(err)
		return set.ObjectMeta, set.Spec.Selector
	}
	deployment, err := apps.Deployments(a.namespace).Get(ctx, a.name, metav1.GetOptions{})
	w.must(err)
	return deployment.ObjectMeta, deployment.Spec.Selector
}

// podsOf lists an add-on's pods, without those that are being deleted.
func (w *world) podsOf(a addOn) []corev1.Pod {
	_, selector := w.workloadOf(a)
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)}
	pods, err := w.Client.CoreV1().Pods(a.namespace).List(w.t.Context(), options)
	w.must(err)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// awaitRunning waits until each add-on has pods, and all of them run on the OS that it is meant for.
func (w *world) awaitRunning(addOns []addOn) {
	w.t.Helper()
	for _, a := range addOns {
		w.eventually(func() string {
			pods := w.podsOf(a)
			if len(pods) == 0 {
				return fmt.Sprint(a, " has no pods")
			}
			for _, pod := range pods {
				if pod.Status.Phase != corev1.PodRunning || (pod.Spec.NodeName == "win-1") != a.forWindows {
					return fmt.Sprintf("a pod of %s is on %q, with the status %s", a, pod.Spec.NodeName, asJSON(pod.Status))
				}
			}
			return ""
		})
	}
}

// changedAddOns lists those whose spec has been written since they were installed.
func (w *world) changedAddOns(addOns []addOn) (changed []string) {
	for _, a := range addOns {
		meta, _ := w.workloadOf(a)
		if meta.Generation > 1 {
			changed = append(changed, a.String())
		}
	}
	slices.Sort(changed)
	return changed
}

// wantMisplacedPodsNoticed binds a pod with each add-on's images to Windows. The lab recognizes a Linux pod by its
// image names, so an empty list of misplaced pods is meaningful only if the lab recognizes these.
func (w *world) wantMisplacedPodsNoticed(addOns []addOn) {
	pods := w.Client.CoreV1().Pods(metav1.NamespaceDefault)
	var want, got []string
	for _, a := range addOns {
		decoy := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "decoy-" + a.name}, Spec: corev1.PodSpec{NodeName: "win-1"}}
		for _, container := range w.podsOf(a)[0].Spec.Containers {
			decoy.Spec.Containers = append(decoy.Spec.Containers, corev1.Container{Name: container.Name, Image: container.Image})
		}
		_, err := pods.Create(w.t.Context(), decoy, metav1.CreateOptions{})
		w.must(err)
		want = append(want, metav1.NamespaceDefault+"/"+decoy.Name)
	}
	slices.Sort(want)
	w.eventually(func() string {
		got = slices.Compact(slices.Sorted(slices.Values(append(got, w.Registry.TakeMisplacedPods()...))))
		if !slices.Equal(got, want) {
			return fmt.Sprintf("the lab noticed the misplaced pods %v, want %v", got, want)
		}
		return ""
	})
	for _, a := range addOns {
		w.must(pods.Delete(w.t.Context(), "decoy-"+a.name, *metav1.NewDeleteOptions(0)))
	}
}

func TestMainJobBesideRealAddOns(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	all := w.installAddOns()
	var linux []addOn
	var wantPinned, keptOffByTaint []string
	for _, a := range all {
		if a.forWindows {
			continue
		}
		linux = append(linux, a)
		if a.needsPin() {
			wantPinned = append(wantPinned, a.String())
		} else if a.fitsUntaintedNode {
			keptOffByTaint = append(keptOffByTaint, a.kind)
		}
	}
	slices.Sort(wantPinned)
	slices.Sort(keptOffByTaint)
	equal(w, "some DaemonSets tolerate the taint", len(wantPinned) > 0, true)
	equal(w, "the kinds that only the taint keeps off", slices.Compact(keptOffByTaint), []string{"DaemonSet", "Deployment"})
	w.awaitRunning(linux)
	w.settle()
	before := w.steadyState()

	w.part("init and plan", func(w *world) {
		w.dormer(0, "init --force --host win-1")
		w.write("dormer.yaml", w.read("dormer.yaml")+w.Settings())
		var planned []string
		for _, step := range w.steps("") {
			pin, isPin := strings.CutPrefix(step, "pin/")
			if !isPin {
				continue
			}
			name, effect, _ := strings.Cut(pin, " ")
			planned = append(planned, name)
			// Multus is part of the pod network, so restarting it needs --allow-outage.
			equal(w, "the pin of "+name+" is an outage", effect == "outage", name == "kube-system/kube-multus-ds")
		}
		slices.Sort(planned)
		equal(w, "the pins of the plan", planned, wantPinned)
	})
	w.part("without the taint, the refusal lists what the scheduler would put on Windows", func(w *world) {
		w.write("untainted.yaml", "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools: [{name: win, windows: 2022, taints: []}]\n")
		refusal := w.dormer(2, "plan --offline -f untainted.yaml").stderr.String()
		for _, a := range linux {
			listed := strings.Contains(refusal, "- "+a.kind+" "+a.String()+"\n") || strings.Contains(refusal, "- "+a.kind+" "+a.String()+" (")
			equal(w, a.String()+" is listed", listed, a.fitsUntaintedNode && a.kind != "DaemonSet")
		}
	})
	w.part("apply and verify", func(w *world) {
		w.dormer(0, applyUnprobed)
		equal(w, "the add-ons that were changed", w.changedAddOns(all), wantPinned)
		w.awaitRunning(all)
		for _, a := range linux {
			if a.needsPin() {
				equal(w, "the system that "+a.name+" selects", w.podsOf(a)[0].Spec.NodeSelector[corev1.LabelOSStable], "linux")
			}
		}
		w.dormer(0, "verify").says("checks pass")
	})
	w.part("a second apply writes nothing", func(w *world) {
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	})
	w.part("no Linux pod was bound to Windows", func(w *world) {
		equal(w, "misplaced pods", w.Registry.TakeMisplacedPods(), nil)
		w.wantMisplacedPodsNoticed(linux)
	})
	w.part("remove restores the add-ons", func(w *world) {
		w.dormer(0, removeAll)
		w.wantState(before, "after remove")
		w.awaitRunning(linux)
	})
}

// canRunOnWindows reports whether check says that a workload can be scheduled on Windows. The input has at most one Windows node.
func (a answer) canRunOnWindows(kind, name string, forWindows bool) bool {
	has := func(rules ...string) bool {
		return slices.ContainsFunc(a.Findings, func(f finding) bool {
			return f.Object.Kind == kind && f.Object.Name == name && slices.Contains(rules, f.Rule)
		})
	}
	return has("may-land-on-windows") || forWindows && !has("locked-out-of-windows", "placement-contradicts-itself")
}
