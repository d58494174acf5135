package pin

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/windows"
)

func usual() Options {
	return Options{Wish: placement.Wish{Pools: []config.Pool{{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}}}}
}

// inserted marks what a case expects to be added: «so», or ‹old›«new» for an empty value.
var inserted, dropped = regexp.MustCompile(`(?s)«(.*?)»`), regexp.MustCompile(`‹(.*?)›`)

func TestEdits(t *testing.T) {
	text, err := os.ReadFile("testdata/edits.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, one := range strings.Split(string(text), "=== ")[1:] {
		title, marked, _ := strings.Cut(one, "\n")
		t.Run(title, func(t *testing.T) {
			before := dropped.ReplaceAllString(inserted.ReplaceAllString(marked, ""), "$1")
			want := inserted.ReplaceAllString(dropped.ReplaceAllString(marked, ""), "$1")
			got, result, err := Stream(t.Context(), []byte(before), usual())
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, string(got)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if stuck := result.Workloads[0].Stuck != ""; stuck != strings.HasPrefix(title, "stuck") {
				t.Errorf("stuck is %t", stuck)
			}
		})
	}
}

func TestEvidence(t *testing.T) {
	const app, core, tolerated = "containers: [{name: a, image: 'corp/app:1.4'}]", "containers: [{name: a, image: 'mcr.microsoft.com/windows:ltsc2019'}]", " +os"
	const onWindows = "windows kubernetes.io/os=windows"
	stating := func(os corev1.OSName, release windows.Release) func(*Options) {
		return func(o *Options) { o.OS, o.Release = os, release }
	}
	registry := func(variants windows.Variants) func(*Options) {
		return func(o *Options) { o.Images = map[string]windows.Variants{"corp/app:1.4": variants} }
	}
	for _, c := range []struct {
		kind, spec, want string
		with             func(*Options)
	}{
		{"Job", app, "linux kubernetes.io/os=linux presumed", nil},
		{"Job", app, "linux kubernetes.io/os=linux", stating(corev1.Linux, 0)},
		{"Job", app, onWindows + " build=10.0.20348" + tolerated, stating(corev1.Windows, 2022)},
		{"Job", app + ", nodeSelector: {kubernetes.io/os: linux}", "linux", stating(corev1.Windows, 2022)},
		{"Job", app + ", os: {name: windows}", onWindows + tolerated, nil},
		{"Job", app + ", os: {name: windows}, tolerations: [{operator: Exists}]", onWindows, nil},
		{"Job", app + ", os: {name: windows}, nodeSelector: {team: a}", onWindows + tolerated, nil},
		{"Job", core, onWindows + " build=10.0.17763" + tolerated, nil},
		{"Job", core + ", securityContext: {windowsOptions: {hostProcess: true}}", onWindows + tolerated, stating("", 2022)},
		{"Job", app + ", runtimeClassName: windows-2022", "windows", nil},
		{"DaemonSet", app + ", runtimeClassName: windows-2022", "windows" + tolerated, nil},
		{"Job", app + ", runtimeClassName: wintun-vm", "linux kubernetes.io/os=linux presumed", nil},
		{"Job", app + ", nodeSelector: {dormer.dev/pool: win}", onWindows + tolerated, nil},
		{"Job", app + ", tolerations: [{key: os, operator: Exists}]", "conflict: it tolerates the taint os, which suggests Windows", nil},
		{"Job", app + ", runtimeClassName: windows-2022, nodeSelector: {node.kubernetes.io/windows-build: 10.0.17763}", "conflict: its selector, affinity and RuntimeClass agree on no Windows build", nil},
		{"Job", app + ", runtimeClassName: gvisor", "linux kubernetes.io/os=linux presumed", nil},
		{"Job", app, "linux kubernetes.io/os=linux", registry(windows.Variants{Linux: true})},
		{"Job", app, onWindows + " build=10.0.26100" + tolerated, registry(windows.Variants{Builds: []int{26100}})},
		{"Job", app, onWindows + tolerated, registry(windows.Variants{Builds: []int{17763, 20348}})},
		{"Job", app, "its images are built for both systems", registry(windows.Variants{Linux: true, Builds: []int{20348}})},
		{"Job", app + ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: " +
			"[{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}", "its affinity names both systems", nil},
		{"DaemonSet", app, "it is listed under leaveAlone", func(o *Options) { o.LeaveAlone = []string{"ns/a"} }},
		{"Job", app + ", os: {name: Windows}", `conflict: its spec.os is "Windows", and Kubernetes takes only linux and windows`, nil},
		{"Job", core, "conflict: its images need Windows Server 2019, and --windows says 2022", stating("", 2022)},
		{"Job", core + ", runtimeClassName: windows-2022", "conflict: its images need Windows Server 2019, and it asks for another build", nil},
		{"Job", core + ", os: {name: linux}",
			"conflict: its spec.os is linux, but its image mcr.microsoft.com/windows:ltsc2019 is one of Microsoft's Windows base images", nil},
		{"Job", app + ", os: {name: windows}, nodeSelector: {kubernetes.io/os: linux}", "conflict: it selects Linux, but its spec.os is windows", nil},
		{"Job", app, "conflict: its image corp/app:1.4 is built only for Linux, but --os says windows", func(o *Options) {
			registry(windows.Variants{Linux: true})(o)
			o.OS = corev1.Windows
		}},
		{"Job", app + ", tolerations: [{key: os, value: windows}]", "conflict: it tolerates the taint os=windows, which suggests Windows", nil},
	} {
		options := usual()
		if c.with != nil {
			c.with(&options)
		}
		group := map[string]string{"Job": "batch", "DaemonSet": "apps"}[c.kind]
		before := fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: a, namespace: ns}, spec: {template: {spec: {%s}}}}", group, c.kind, c.spec)
		after, result, err := Stream(t.Context(), []byte(before), options)
		if err != nil {
			t.Fatal(err)
		}
		w := result.Workloads[0]
		if got := describe(w.Mend); got != c.want || w.IsNeeded() == (string(after) == before) {
			t.Errorf("%s:\n got %s\nwant %s", after, got, c.want)
		}
	}
}

func describe(m placement.Mend) string {
	text := string(m.OS) + m.Why
	if os := m.Selector[corev1.LabelOSStable]; os != "" {
		text += " kubernetes.io/os=" + os
	}
	if build := m.Selector[corev1.LabelWindowsBuild]; build != "" {
		text += " build=" + build
	}
	for _, toleration := range m.Tolerations {
		text += " +" + toleration.Key
	}
	if m.Presumed {
		text += " presumed"
	}
	if m.Conflict {
		text = "conflict: " + text
	}
	return text
}

const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      containers: [{name: a, image: app}]\n"

func folder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o640))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKustomizations(t *testing.T) {
	overlay := func(field string) string {
		return "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {template: {spec: {" + field + "}}}\n"
	}
	const patched = "resources: [../base]\npatches: [{path: patch.yaml}]\nnamePrefix: x-\n"
	folder(t, map[string]string{
		"one/base/kustomization.yaml": "resources: [a.yaml]", "one/base/a.yaml": deployment,
		"one/prod/kustomization.yaml": patched, "one/prod/patch.yaml": overlay("priorityClassName: high"),
		"one/chart/templates/a.yaml":  "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Values.name }}\n",
		"two/base/kustomization.yaml": "resources: [a.yaml]", "two/base/a.yaml": deployment,
		"two/prod/kustomization.yaml": patched, "two/prod/patch.yaml": overlay("priorityClassName: high"),
		"two/win/kustomization.yaml": patched, "two/win/patch.yaml": overlay("runtimeClassName: windows-2022"),
		"only/base/kustomization.yaml": "resources: [a.yaml]", "only/base/a.yaml": deployment,
		"only/win/kustomization.yaml": patched, "only/win/patch.yaml": overlay("os: {name: windows}"),
		"lost/base/kustomization.yaml": "resources: [a.yaml]", "lost/base/a.yaml": deployment,
		"lost/prod/kustomization.yaml": patched, "lost/prod/patch.yaml": overlay("nodeSelector: {disk: ssd}"),
	})
	if result, err := Files(t.Context(), []string{"one/prod/patch.yaml"}, usual()); err != nil || len(result.Files) > 0 || !strings.Contains(fmt.Sprint(result.Notes), "is a patch") {
		t.Errorf("a patch by itself gives %+v, %v", result, err)
	}
	for path, want := range map[string]string{
		"one": "one/base/a.yaml", "one/prod": "a kustomization takes it from outside", "two": "the kustomizations that use it place it in different ways",
		"only": "the kustomizations that use it", "lost": "the kustomizations that use it",
	} {
		result, err := Files(t.Context(), []string{path}, usual())
		must(t, err)
		got := result.Workloads[0].Stuck
		for _, file := range result.Files {
			got += filepath.ToSlash(file.Path)
		}
		if !strings.HasPrefix(got, want) || strings.Count(got, ".yaml") != strings.Count(want, ".yaml") {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestWriting(t *testing.T) {
	folder(t, map[string]string{"in/a.yaml": deployment, "in/z.yaml": deployment, "elsewhere.yaml": deployment})
	must(t, os.Symlink("../elsewhere.yaml", "in/link.yaml"))
	result, err := Files(t.Context(), []string{"in"}, usual())
	must(t, err)
	wantPinned := func(want bool) {
		t.Helper()
		for _, name := range []string{"in/a.yaml", "elsewhere.yaml"} {
			text, _ := os.ReadFile(name)
			if info, _ := os.Stat(name); strings.Contains(string(text), "linux") != want || info.Mode() != 0o640 {
				t.Errorf("%s has the mode %v, and holds:\n%s", name, info.Mode(), text)
			}
		}
		if left, _ := filepath.Glob("in/.*"); left != nil {
			t.Errorf("%v was left behind", left)
		}
	}
	must(t, os.WriteFile("in/z.yaml", []byte(deployment+"# saved meanwhile\n"), 0o640))
	if err := Write(result.Files); err == nil || !strings.Contains(err.Error(), "changed since it was read") {
		t.Errorf("got %v", err)
	}
	wantPinned(false)
	must(t, os.WriteFile("in/z.yaml", []byte(deployment), 0o640))
	must(t, Write(result.Files))
	wantPinned(true)
}

func TestBadInputIsRefusedWhole(t *testing.T) {
	for content, want := range map[string]string{
		deployment + "\t- x\n":                                  "bad.yaml:8: not valid YAML",
		deployment + "      nodeSelector: linux\n":              "bad.yaml:1: in this Deployment, nodeSelector is a string",
		deployment + "      priority: {{ .Values.priority }}\n": "--chart",
	} {
		folder(t, map[string]string{"good.yaml": deployment, "bad.yaml": content})
		if _, err := Files(t.Context(), []string{"good.yaml", "bad.yaml"}, usual()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
