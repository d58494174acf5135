package check

import (
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

func TestAdviceFitsTheInput(t *testing.T) {
	const (
		encrypted = "'ENC[AES256_GCM,data:a+/=,iv:b,tag:c,type:str]'"
		pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers: [{name: a, image: app}]\n"
		node      = "---\n{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/os: linux}}, " +
			"spec: {taints: [{key: cattle.io/os, value: linux, effect: NoSchedule}]}}\n"
		bundle  = "---\n{apiVersion: dormer.dev/v1alpha1, kind: Bundle, version: 1, time: '2030-01-01T12:00:00Z', kubernetes: v1.34.1}\n"
		onLinux = pod + "  nodeSelector: {kubernetes.io/os: linux}\n"
	)
	for name, c := range map[string]struct{ input, says, omits string }{
		"SOPS": {
			pod + "  nodeSelector: {kubernetes.io/os: windows}\n  tolerations: [{key: " +
				encrypted + "}]\nsops: {mac: " + encrypted + "}\n", "`sops edit`", "AES256",
		},
		"a plain file":              {pod + "  nodeSelector: {kubernetes.io/os: windows}\n", "tolerations", "sops"},
		"tainted nodes in a file":   {onLinux + node, "key: cattle.io/os", "--linux-taint"},
		"tainted nodes in a bundle": {onLinux + node + bundle, "--linux-taint cattle.io/os=linux:NoSchedule", "sops"},
		"an unknown label":          {pod + "  nodeSelector: {pool: legacy, zone: '${ZONE}'}\n", "", "decision"},
	} {
		s, err := snapshot.Read(t.Context(), snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(c.input)}, snapshot.ForRules)
		if err != nil {
			t.Fatal(err)
		}
		pools := []config.Pool{{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}}
		var texts []string
		for _, f := range Run(NewInput(s, Options{Pools: pools}), placementRules).Findings {
			texts = slices.Concat(texts, []string{f.Message, f.Fix}, f.Evidence)
		}
		if text := strings.Join(texts, "\n"); !strings.Contains(text, c.says) || strings.Contains(text, c.omits) {
			t.Errorf("%s: want %q without %q, got:\n%s", name, c.says, c.omits, text)
		}
	}
}
