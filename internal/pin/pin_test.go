package pin

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/windows"
)

func defaultOptions() Options {
	return Options{
		FixOptions: placement.FixOptions{Pools: []config.Pool{{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}}},
	}
}

// inserted marks what a case expects to be added: «so», or ‹old›«new» for an empty value.
var inserted, dropped = regexp.MustCompile(`(?s)«(.*?)»`), regexp.MustCompile(`‹(.*?)›`)

// editParts is Stream for objects that show only the fields that matter, which Stream would treat as patches.
func editParts(t *testing.T, text string, options Options) ([]byte, []*Workload) {
	t.Helper()
	items, _ := manifest.Parse("f", []byte(text))
	_, workloads, err := NewAnalyzer(t.Context(), items, options)
	must(t, err)
	return edit([]byte(text), items, workloads), workloads
}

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
			got, workloads := editParts(t, before, defaultOptions())
			if diff := cmp.Diff(want, string(got)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if stuck := workloads[0].SkipReason != ""; stuck != strings.HasPrefix(title, "stuck") {
				t.Errorf("stuck is %t", stuck)
			}
		})
	}
}

func TestEvidence(t *testing.T) {
	const app = "containers: [{name: a, image: 'corp/app:1.4'}]"
	const core = "containers: [{name: a, image: 'mcr.microsoft.com/windows:ltsc2019'}]"
	const tolerated = " +os"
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
		{
			"Job", app + ", runtimeClassName: windows-2022, nodeSelector: {node.kubernetes.io/windows-build: 10.0.17763}",
			"conflict: its selector, affinity and RuntimeClass together allow no Windows build", nil,
		},
		{"Job", app + ", runtimeClassName: gvisor", "linux kubernetes.io/os=linux presumed", nil},
		{"Job", app, "linux kubernetes.io/os=linux", registry(windows.Variants{Linux: true})},
		{"Job", app, onWindows + " build=10.0.26100" + tolerated, registry(windows.Variants{Builds: []int{26100}})},
		{"Job", app, onWindows + tolerated, registry(windows.Variants{Builds: []int{17763, 20348}})},
		{"Job", app, "its images are built for both Linux and Windows", registry(windows.Variants{Linux: true, Builds: []int{20348}})},
		{"Job", app + ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: " +
			"[{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}", "its affinity names both Linux and Windows", nil},
		{"DaemonSet", app, "it is listed under leaveAlone", func(o *Options) { o.LeaveAlone = []string{"ns/a"} }},
		{"Job", app + ", os: {name: Windows}", `conflict: its spec.os is "Windows", and Kubernetes accepts only linux and windows`, nil},
		{"Job", core, "conflict: its images need Windows Server 2019, but --windows says 2022", stating("", 2022)},
		{"Job", core + ", runtimeClassName: windows-2022", "conflict: its images need Windows Server 2019, but it selects another build", nil},
		{"Job", core + ", os: {name: linux}",
			"conflict: its spec.os is linux, but its image mcr.microsoft.com/windows:ltsc2019 is one of Microsoft's Windows base images", nil},
		{
			"Job", app + ", os: {name: windows}, nodeSelector: {kubernetes.io/os: linux}",
			"conflict: it selects Linux, but its spec.os is windows", nil,
		},
		{"Job", app, "conflict: its image corp/app:1.4 is built only for Linux, but --os says windows", func(o *Options) {
			registry(windows.Variants{Linux: true})(o)
			o.OS = corev1.Windows
		}},
		{"Job", app + ", tolerations: [{key: os, value: windows}]", "conflict: it tolerates the taint os=windows, which suggests Windows", nil},
	} {
		options := defaultOptions()
		if c.with != nil {
			c.with(&options)
		}
		group := map[string]string{"Job": "batch", "DaemonSet": "apps"}[c.kind]
		before := fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: a, namespace: ns}, spec: {template: {spec: {%s}}}}",
			group, c.kind, c.spec)
		after, workloads := editParts(t, before, options)
		w := workloads[0]
		if got := describe(w.Fix); got != c.want || w.IsNeeded() == (string(after) == before) {
			t.Errorf("%s:\n got %s\nwant %s", after, got, c.want)
		}
	}
}

func describe(m placement.Fix) string {
	text := string(m.OS) + m.Reason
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
	if m.NeedsDecision {
		text = "conflict: " + text
	}
	return text
}
