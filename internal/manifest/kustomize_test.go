package manifest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const placed = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  nodeSelector: {kubernetes.io/os: windows}\n"

func overlay() files {
	return files{
		"base/kustomization.yaml": "resources: [pods.yaml]\n",
		"base/pods.yaml":          pod("web") + "---\n" + pod("web-api"),
		"part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\n" +
			"kind: 'Component'\nresources: [extra.yaml]\npatches: [{path: patch.yaml}]\n",
		"part/extra.yaml":         "# one\n" + pod("extra"),
		"part/patch.yaml":         placed,
		"prod/kustomization.yaml": "namePrefix: prod-\nresources: [../base]\ncomponents: [../part]\n",
	}
}

var overlayBuilds = []string{"Pod prod-web base/pods.yaml:1", "Pod prod-web-api base/pods.yaml:9", "Pod prod-extra part/extra.yaml:2"}

func TestOverlayIsReadOnceHoweverItIsNamed(t *testing.T) {
	for _, paths := range []string{".", "prod", "prod/kustomization.yaml", "base prod part", "prod base prod", "part/patch.yaml prod"} {
		t.Run(paths, func(t *testing.T) {
			overlay().enter(t)
			o := read(t, strings.Fields(paths)...)
			o.expect(t, overlayBuilds)
			o.expectCounts(t, 6, 0)
			if !t.Failed() {
				expectAs(t, o.items[0], pod("prod-web")+"  nodeSelector: {kubernetes.io/os: windows}\n")
			}
		})
	}
}

func TestKustomizationAsPeopleSaveIt(t *testing.T) {
	for saving, save := range savedForms {
		t.Run(saving, func(t *testing.T) {
			saved := overlay()
			for path, text := range saved {
				saved[path] = save(text)
			}
			saved.enter(t)
			read(t, ".").expect(t, overlayBuilds)
		})
	}
}

func TestKustomizations(t *testing.T) {
	const k = "kustomization.yaml"
	inNamespace := func(namespace string) string { return pod("a\n  namespace: " + namespace) }
	for name, test := range map[string]struct {
		files             files
		path              string
		objects, problems []string
	}{
		"two overlays": {
			files{
				"base/" + k: "resources: [a.yaml]", "base/a.yaml": pod("a"),
				"x/" + k: "{resources: [../base], namePrefix: x-}", "y/Kustomization": "{bases: [../base], nameSuffix: -y}",
			},
			".", []string{"Pod x-a base/a.yaml:1", "Pod a-y base/a.yaml:1"}, nil,
		},
		"a file that it leaves out": {
			files{k: "resources: [a.yaml]", "a.yaml": pod("a"), "b.yaml": pod("b")}, ".", []string{"Pod a a.yaml:1", "Pod b b.yaml:1"}, nil,
		},
		"one name in two namespaces": {
			files{k: "resources: [a.yaml]", "a.yaml": inNamespace("one") + "---\n" + inNamespace("two")},
			".", []string{"Pod a a.yaml:1", "Pod a a.yaml:10"}, nil,
		},
		"a generator in a base": {
			files{
				k:           "resources: [base]",
				"base/" + k: "configMapGenerator: [{name: c, literals: [url=http://127.0.0.1], options: {disableNameSuffixHash: true}}]",
			},
			".", []string{"ConfigMap c base/kustomization.yaml:1"}, nil,
		},
		"a plugin with a URL in a comment": {
			files{
				k: "{resources: [a.yaml], transformers: [t.yaml]}", "a.yaml": pod("a"), "t.yaml": "# http://127.0.0.1/licence\n" +
					"apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: t}\nprefix: x-\nfieldSpecs: [{path: metadata/name}]\n",
			},
			".", []string{"Pod x-a a.yaml:1"}, nil,
		},
		"a data file with a template": {
			files{
				k: "{resources: [a.yaml], namePrefix: x-, generatorOptions: {disableNameSuffixHash: true}, " +
					"secretGenerator: [{name: s, files: [play.yaml]}]}",
				"a.yaml":    pod("a"),
				"play.yaml": "- ansible.builtin.debug:\n    msg: {{ greeting }}\n",
			},
			".", []string{"Pod x-a a.yaml:1", "Secret x-s kustomization.yaml:1"}, nil,
		},
		"a component alone": {overlay(), "part", []string{"Pod extra part/extra.yaml:2"}, nil},
		"a component that builds alone": {
			files{k: "kind: Component\nresources: [a.yaml]", "a.yaml": pod("a")}, ".", []string{"Pod a a.yaml:1"}, nil,
		},
		"a missing file, and a patch": {
			files{k: "{resources: [web.yaml, gone.yaml], patches: [{path: patch.yaml}]}", "web.yaml": pod("web"), "patch.yaml": placed},
			".", []string{"Pod web web.yaml:1"}, []string{k + ":1 gone.yaml"},
		},
		"a broken resource": {
			files{k: "resources: [a.yaml, b.yaml]", "a.yaml": head + "\tv: 1\n", "b.yaml": pod("b")},
			k, []string{"Pod b b.yaml:1"}, []string{k + ":1 does not build", "a.yaml:4 not tabs"},
		},
		"a broken patch": {
			files{k: "{resources: [web.yaml], patches: [{path: patch.yaml}]}", "web.yaml": pod("web"), "patch.yaml": placed + "\tv: 1\n"},
			".", []string{"Pod web web.yaml:1"}, []string{k + ":1 does not build", "patch.yaml:6 not tabs"},
		},
		"a broken kustomization": {
			files{k: "resources:\n- a.yaml\n\t- b.yaml\n", "a.yaml": pod("a")}, ".", []string{"Pod a a.yaml:1"}, []string{k + ":3 not tabs"},
		},
		"a curly quote": {
			files{k: "resources: [a.yaml]", "a.yaml": head + "v: “a”\n"}, ".", []string{"Pod x a.yaml:1"}, []string{"a.yaml:4 curly quote"},
		},
		"a duplicate key": {
			files{k: "resources: [a.yaml]", "a.yaml": head + "v: 1\nv: 2\n"}, ".",
			[]string{"Pod x a.yaml:1"}, []string{k + ":1 does not build", "a.yaml:5 repeats"},
		},
		"a cycle": {files{k: "resources: [.]"}, ".", nil, []string{k + ":1 cycle"}},
		"an alias bomb": {
			files{k: "resources: [a.yaml]", "a.yaml": head + bomb("x", "[*, *]")},
			".", nil, []string{"a.yaml:1 does not build", "a.yaml:1 without end"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.files.enter(t)
			read(t, test.path).expect(t, test.objects, test.problems...)
		})
	}
}

func TestOverlayBehindALinkPointsAtRealFiles(t *testing.T) {
	tree := files{}
	for path, text := range overlay() {
		tree["deep/"+path] = text
	}
	tree.enter(t)
	link(t, "deep/prod", "current")
	o := read(t, "current")
	if len(o.items) != 3 || o.items[1].Source != (Source{RealPath("deep/base/pods.yaml"), 9}) {
		t.Errorf("got %v and %v", o.items, o.Problems)
	}
}

func TestNothingIsDownloaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const plugin = `{"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "t"}, "path": "URL/p.yaml"}`
	for name, test := range map[string]struct{ text, at string }{
		"file":          {"resources:\n- URL/a.yaml", "base/kustomization.yaml:2"},
		"repository":    {"bases:\n- URL/org/repo//base?ref=v1", "base/kustomization.yaml:2"},
		"forced git":    {"resources:\n- git::URL/org/repo", "base/kustomization.yaml:2"},
		"component":     {"components: [URL/org/repo]", "base/kustomization.yaml:1"},
		"patch":         {"patches: [{path: URL/p.yaml}]", "base/kustomization.yaml:1"},
		"generator":     {"configMapGenerator: [{name: c, files: [key=URL/f]}]", "base/kustomization.yaml:1"},
		"old env":       {"secretGenerator: [{name: c, env: URL/f}]", "base/kustomization.yaml:1"},
		"schema":        {"openapi: {path: URL/s.json}", "base/kustomization.yaml:1"},
		"plugin":        {"transformers: [plugin.json]", "base/plugin.json:1"},
		"inline plugin": {"transformers:\n- |\n  " + plugin, "base/kustomization.yaml:1"},
	} {
		t.Run(name, func(t *testing.T) {
			files{
				"kustomization.yaml":      "resources: [a.yaml, base]",
				"a.yaml":                  pod("a"),
				"base/kustomization.yaml": strings.ReplaceAll(test.text, "URL", server.URL),
				"base/plugin.json":        strings.ReplaceAll(plugin, "URL", server.URL),
			}.enter(t)
			read(t, "kustomization.yaml").expect(t, []string{"Pod a a.yaml:1"}, test.at+" dormer downloads nothing")
		})
	}
	t.Run("plugin that cannot be converted to JSON", func(t *testing.T) {
		files{
			"kustomization.yaml": "{resources: [a.yaml], transformers: [plugin.yaml]}",
			"a.yaml":             pod("a"),
			"plugin.yaml":        "{limit: .inf, " + strings.ReplaceAll(plugin[1:], "URL", server.URL),
		}.enter(t)
		read(t, "kustomization.yaml").expect(t, []string{"Pod a a.yaml:1"}, "plugin.yaml:1 does not build")
	})
	t.Run("kustomization that is a link", func(t *testing.T) {
		files{"shared.txt": "resources: [" + server.URL + "/a.yaml]"}.enter(t)
		link(t, "shared.txt", "kustomization.yaml")
		read(t, ".").expect(t, nil, "kustomization.yaml:1 dormer downloads nothing")
	})
}

func TestRemoteSpellings(t *testing.T) {
	for path, want := range map[string]bool{
		"git@127.0.0.1:org/repo": true, "git@[::1]:org/repo": true, "ssh://127.0.0.1/repo": true, "GitHub.com/org/repo": true,
		"../base": false, "app@v1.yaml": false, "https.yaml": false,
	} {
		if remote.MatchString(path) != want {
			t.Errorf("%s: remote is not %t", path, want)
		}
	}
}
