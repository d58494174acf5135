package manifest

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"testing"
)

func link(t *testing.T, target, name string) {
	t.Helper()
	err := os.Symlink(target, name)
	if err != nil && runtime.GOOS == "windows" {
		t.Skipf("Windows makes links only for administrators or in Developer Mode: %v", err)
	}
	must(t, err)
}

func TestFolder(t *testing.T) {
	files{
		"a.YML": pod("a"), "b/broken.yaml": head + "\tv: 1\n", "b/c.Json": jsonPod("c"), "d.yaml.gz": zipped(pod("d")), "e.yaml.gz": "\x1f\x8b",
		"README.md": pod("no"), "empty.yaml": "", "compose.yml": "services: {}\nservices: {}\n", "other.yaml": "a: [\n",
		"package.json": `{"items": [{"name": "x"}]}`, "tsconfig.json": "{\n\"a\": 1, // why\n\"b\": 2\n}", "._a.yaml": "\x00\x01\x02\xff",
		".git/x.yaml": pod("no"), "node_modules/x.yaml": pod("no"),
	}.enter(t)
	o := read(t, ".")
	o.expect(t, []string{"Pod a a.YML:1", "Pod c b/c.Json:1", "Pod d d.yaml.gz:1"}, "b/broken.yaml:4 not tabs", "e.yaml.gz:1 cut off")
	o.expectCounts(t, 5, 7)
}

func TestNamedPaths(t *testing.T) {
	files{"d/a.yaml": pod("a"), "d/b.txt": pod("b"), ".hidden/c.yaml": pod("c"), "other.yaml": "a: [\n"}.enter(t)
	o := read(t, "d", "d/b.txt", "./d/a.yaml", "d/", ".hidden", "other.yaml")
	o.expect(t, []string{"Pod a d/a.yaml:1", "Pod b d/b.txt:1", "Pod c .hidden/c.yaml:1"}, "other.yaml:1 not valid YAML")
	o.expectCounts(t, 4, 0)
	if _, err := Read([]string{"missing"}, nil, o.take); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestHelmChart(t *testing.T) {
	template := "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n"
	files{
		"Chart.yaml": "apiVersion: v2\nname: web\n", "values.yaml": "kind: Deployment\n", "crds/plain.yaml": pod("a"),
		"templates/_helpers.tpl": "{{ define \"x\" }}", "templates/pods.yaml": template + "---\n" + template,
	}.enter(t)
	o := read(t, ".")
	o.expect(t, []string{"Pod a crds/plain.yaml:1"}, "templates/pods.yaml:4 helm template")
	o.expectCounts(t, 2, 3)
}

func TestRepeatedKeyInHelmValues(t *testing.T) {
	files{"values-prod.yaml": "operator:\n  nodeSelector: {a: b}\noperator:\n  replicas: 1\n", "values.yaml": "name: \"{{ x }}\"\n"}.enter(t)
	o := read(t, ".")
	o.expect(t, nil, "values-prod.yaml:3 repeats line 1")
	o.expectCounts(t, 1, 1)
}

func TestHelmValuesWithATemplateAreNoBrokenManifest(t *testing.T) {
	const values = "host: {{ domain }}\nextraObjects:\n  - apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: a}\n"
	files{"values.yaml": values, "values-prod.yaml": values + "host: b\n", "values-pod.yaml": pod("{{ .Values.name }}")}.enter(t)
	read(t, ".").expect(t, nil, "values-pod.yaml:4 Helm template", "values-prod.yaml:6 repeats line 1")
}

func TestLinks(t *testing.T) {
	files{"d/a.yaml": pod("a"), "elsewhere/b.yaml": pod("b")}.enter(t)
	link(t, "a.yaml", "d/again.yaml")
	link(t, "../elsewhere/b.yaml", "d/b.yaml")
	link(t, "nowhere", "d/dangling.yaml")
	link(t, ".", "d/loop")
	link(t, "d", "root")
	o := read(t, "root")
	o.expect(t, []string{"Pod a root/a.yaml:1", "Pod b root/b.yaml:1"}, "root/dangling.yaml:1 cannot be read")
	o.expectCounts(t, 2, 1)
}
