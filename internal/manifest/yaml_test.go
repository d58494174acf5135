package manifest

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// head is three lines long.
const head = "apiVersion: v1\nkind: Pod\nmetadata: {name: x}\n"

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	for name, body := range map[string]string{
		"booleans":            `v: [yes, No, ON, off, y, N, True, yEs, oN, "yes", 'on', !!str no, !!bool "yes"]`,
		"integers":            `v: [0644, 0o644, 0x1F, 0b11, -010, +1, 1_000, 1__0, 08, 0, "0644", 18446744073709551615, 1:30]`,
		"floats":              `v: [1.10, 1e3, .5, 1., 1_0.5, 6e30, 1.2.3, 1e, 100m]`,
		"nulls":               "v: [~, null, Null, '', 'null']\nw:",
		"timestamps":          `v: [2024-01-02, 2024-01-02T03:04:05Z, 2024-01-02 03:04:05]`,
		"keys":                `v: {80: a, 010: b, 0x10: c, 1.50: d, on: e, "off": f, 2024-01-02: g, "<<": h}`,
		"strings":             "v: [\"a\\tb\\\"\", 'C:\\dir', \"\\u00e9\", !!binary aGk=]\nw: |\n  a\n  ---\n  b\nz: >-\n  c\n  d",
		"aliases":             "v: &v {a: [1]}\nw: *v\ns: &s text\nt: [*s, *s]",
		"merge":               "v: &v {a: 1, b: 1}\nw: {<<: *v, b: 2}",
		"merge after its key": "v: &v {a: 1, b: 1}\nw: {b: 2, <<: *v}",
		"merge of several":    "u: &u {a: 1}\nv: &v {<<: *u, a: 2, b: 2}\nw: {<<: [*u, *v], c: 3}",
		"quotes in prose":     "data: {a: “b”}\nv: he said “b”\nw: '“b”'",
		"another's template":  `v: {summary: "{{ $labels.pod }} is down", name: "{{ request.object.name }}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			o := readText(t, head+body+"\n")
			o.expect(t, []string{"Pod x f:1"})
			if !t.Failed() {
				expectAs(t, o.items[0], head+body+"\n")
			}
			// An object without --- before it has no text of its own, so it is converted from its nodes.
			o = readText(t, pod("a")+head+body+"\n")
			o.expect(t, []string{"Pod a f:1", "Pod x f:8"}, "f:8 no ---")
			if !t.Failed() {
				expectAs(t, o.items[1], head+body+"\n")
			}
		})
	}
}

func TestDuplicateKeyWarnsAndTheLastCounts(t *testing.T) {
	var wide strings.Builder
	for i := range 100 {
		fmt.Fprintf(&wide, "k%d: 1, ", i)
	}
	const jsonHead = `{"apiVersion": "v1", "kind": "Pod",` + "\n"
	for name, test := range map[string]struct{ text, problem string }{
		"YAML":            {head + "spec: {a: 1}\nspec: {b: 2}\n", `f:5 "spec" repeats line 4`},
		"wide":            {head + "spec: {" + wide.String() + "\n k70: 2}\n", `f:5 "k70" repeats line 4`},
		"behind an alias": {head + "v: &v\n  a: 1\n  a: 2\nw: [*v, *v]\n", `f:6 "a" repeats line 5`},
		"Helm values":     {head + "data:\n  values.yaml: |\n    a: 1\n    a: 2\n", `f:7 "a" repeats line 6`},
		"JSON": {
			jsonHead + `"metadata": {"name": "x"}, "spec": {"a": 1},` + "\n" + `"spec": {"b": 2}}`, `f:3 "spec" repeats line 2`,
		},
		"JSON from kubectl": {
			jsonHead + `"metadata": {"name": "x", "uid": "1"}, "spec": {"a": 1},` + "\n" + `"spec": {"b": 2}}`, `f:3 "spec" repeats line 2`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := readText(t, test.text)
			o.expect(t, []string{"Pod x f:1"}, test.problem)
			if t.Failed() {
				return
			}
			if p := o.Problems[0]; !p.Harmless || !p.Duplicate {
				t.Errorf("%+v is no warning", p)
			}
			expectAs(t, o.items[0], test.text)
		})
	}
}

func TestEscapesThatOnlyJSONHas(t *testing.T) {
	o := readText(t, `{"apiVersion": "apps\/v1", "kind": "Deployment", "v": 1, "v": "\ud83d\ude00 \\/ \u003c"}`)
	o.expect(t, []string{"Deployment  f:1"}, "f:1 repeats")
	var got struct{ V string }
	must(t, json.Unmarshal(o.items[0].JSON, &got))
	if got.V != `😀 \/ <` || o.items[0].APIVersion != "apps/v1" {
		t.Errorf("got %s", o.items[0].JSON)
	}
}

func TestBrokenDocumentIsNamedAndTheOthersAreRead(t *testing.T) {
	for name, test := range map[string]struct {
		text    string
		line    int
		message string
	}{
		"indent too small":     {head + "spec:\n  a:\n    b: 1\n    c: 1\n   d: 1\n  e: 1\n", 8, "not valid YAML"},
		"indent too large":     {head + "spec:\n  a: 1\n   b: 1\n", 6, "not valid YAML"},
		"extra dash":           {head + "spec:\n  a: 1\n  b: 1\n  - c\n", 7, "not valid YAML"},
		"no colon":             {head + "spec:\n  a: 1\n  b\n  c: 1\n", 6, "not valid YAML"},
		"text after the value": {"  apiVersion: v1\n  kind: Pod\nmetadata: {name: x}\n", 3, "not valid YAML"},
		"open bracket":         {head + "v: [a, b\nw: 1\n", 4, "not valid YAML"},
		"open quote":           {head + "v: \"a\nw: 1\n", 4, "quote is not closed"},
		"open quote, another":  {head + "v: \"a\nw: 1\nz: \"b\"\n", 4, "quote is not closed"},
		"unknown alias":        {head + "v: 1\nw: *none\nz: 1\n", 5, "unknown anchor"},
		"merge of a scalar":    {head + "v:\n  <<: text\n", 1, "map merge requires"},
		"control character":    {head + "v: \x1b[0m\nw: 1\n", 4, "control characters"},
		"Windows path":         {head + "v: \"C:\\data\"\n", 4, "single quotes"},
		"tab":                  {head + "spec:\n  a: 1\n\n\n\tb: 1\n", 8, "not tabs"},
		"tab in a block":       {head + "v: |\n  a\n  b\n  c\n\td\n", 8, "not tabs"},
		"no-break indent":      {head + "spec:\n\u00a0\u00a0a: 1\n", 5, "no-break space"},
		"no-break after colon": {head + "v:\u00a01\nw: 1\n", 4, "no-break space"},
		"fence":                {head + "```\n", 4, "Markdown fence"},
		"curly value":          {head + "v: “windows”\n", 4, "curly quote"},
		"curly item":           {head + "v:\n- a\n- ‘b’\n", 6, "curly quote"},
		"curly key":            {"apiVersion: v1\n“kind”: Pod\nmetadata: {name: x}\n", 2, "curly quote"},
		"curly opening":        {head + "v: “windows\"\n", 4, "curly quote"},
		"curly closing":        {head + "v: \"windows”\nw: 1\nx: 1\nz: \"b\"\n", 4, "curly quote"},
		"Helm value":           {head + "v: {{ .Values.v }}\n", 4, "Helm template"},
		"Helm in quotes":       {head + "image: \"{{ .Values.image }}\"\n", 4, "Helm template"},
		"Helm condition":       {"{{- if .Values.on }}\n" + head + "{{- end }}\n", 1, "Helm template"},
		"Helm version":         {"apiVersion: {{ include \"v\" . }}\nkind: Pod\nmetadata: {name: x}\n", 1, "Helm template"},
		"Helm include":         {"{{ include \"all\" . }}\n", 1, "Helm template"},
		"alert, not Helm":      {head + "v: \"{{ $labels.pod }}\"\nw:\n  a: 1\n   b: 1\n", 7, "not valid YAML"},
		"kind in lower case":   {strings.Replace(head, "Pod", "pod", 1), 1, "write Pod"},
		"list in lower case":   {"apiVersion: v1\nkind: list\nitems: []\n", 1, "write List"},
		"kind with a period":   {strings.Replace(head, "Pod", "Pod.", 1), 1, "cannot be a kind"},
		"kind in full width":   {strings.Replace(head, "Pod", "Ｐｏｄ", 1), 1, "cannot be a kind"},
		"version with a space": {strings.Replace(head, "v1", "'v1 '", 1), 1, "cannot be an apiVersion"},
		"group in upper case":  {"apiVersion: Apps/v1\nkind: DaemonSet\nmetadata: {name: x}\n", 1, "lower case"},
		"wrong group":          {strings.Replace(head, "Pod", "Deployment", 1), 1, "like apps/v1"},
		"slashes":              {"// why\n" + head, 1, "// comments"},
		"no kind":              {"apiVersion: v1\nmetadata: {name: x}\n", 1, "lacks"},
		"no version":           {"kind: Pod\nmetadata: {name: x}\n", 1, "lacks"},
	} {
		for _, saving := range []string{"clean", "PowerShell redirect"} {
			t.Run(name+"/"+saving, func(t *testing.T) {
				after := fmt.Sprint("Pod b f:", 10+strings.Count(test.text, "\n"))
				o := readText(t, savedForms[saving](pod("a")+"---\n"+test.text+"---\n"+pod("b")))
				o.expect(t, []string{"Pod a f:1", after}, fmt.Sprintf("f:%d %s", 8+test.line, test.message))
				if o.Problems[0].Harmless {
					t.Error("it is marked harmless")
				}
			})
		}
		t.Run(name+"/alone", func(t *testing.T) {
			readText(t, test.text).expect(t, nil, fmt.Sprintf("f:%d %s", test.line, test.message))
		})
	}
}

func TestCustomKindMayShareABuiltInName(t *testing.T) {
	readText(t, "apiVersion: serving.example/v1\nkind: Service\nmetadata: {name: x}\n").expect(t, []string{"Service x f:1"})
}

func TestBrokenJSONStopsAtItsFirstError(t *testing.T) {
	for name, test := range map[string]struct {
		old, broken string
		line        int
		message     string
	}{
		"no comma":        {`"Pod",`, `"Pod"`, 4, "not valid JSON"},
		"no comma inside": {`"main",`, `"main"`, 5, "not valid JSON"},
		"open quote":      {`"x"`, `"x`, 4, "quote is not closed"},
		"curly closing":   {`"x"`, `"x”`, 4, "curly quote"},
		"curly quotes":    {`"x"`, `“x”`, 4, "curly quote"},
		"curly key":       {`"kind"`, `“kind”`, 3, "curly quote"},
		"comment":         {`"Pod",`, `"Pod", // why`, 3, "no comments"},
		"last comma":      {`"main"`, `"main",}`, 5, "not valid JSON"},
		"no colon":        {`"spec":`, `"spec"`, 5, "not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			broken := strings.Replace(jsonPod("x"), test.old, test.broken, 1)
			readText(t, broken).expect(t, nil, fmt.Sprintf("f:%d %s", test.line, test.message))
			readText(t, jsonPod("a")+broken+jsonPod("b")).expect(t, []string{"Pod a f:1"}, fmt.Sprintf("f:%d %s", 6+test.line, test.message))
		})
	}
}

func TestJSONTemplatesAreRecognized(t *testing.T) {
	readText(t, jsonPod("{{ .Release.Name }}")).expect(t, nil, "f:4 Helm template")
	bare := strings.Replace(jsonPod("x"), `"café"`, "{{ .Values.image | quote }}", 1)
	readText(t, bare).expect(t, nil, "f:5 Helm template")

	annotated := strings.Replace(jsonPod("x"), `"x"`, `"x", "annotations": {"name": "{{ .Values.name }}"}`, 1)
	readText(t, annotated).expect(t, []string{"Pod x f:1"})
	alert := strings.Replace(jsonPod("x"), `"main",`, `"{{ $labels.pod }}"`, 1)
	readText(t, alert).expect(t, nil, "f:5 not valid JSON")
}

func TestJSONFromOtherPrograms(t *testing.T) {
	o := readText(t, `{"apiVersion": "v1", "kind": "Pod", "port": 80.0, "size": 9007199254740993}`)
	if got := string(o.items[0].JSON); !strings.Contains(got, `"port":80,"size":9007199254740993`) {
		t.Errorf("got %s", got)
	}
	readText(t, "// exported today\n"+jsonPod("a")).expect(t, nil, "f:1 // comments")
}

func TestBrokenItemOfAJSONListHasItsLine(t *testing.T) {
	list := func(items string) string {
		return `{"apiVersion": "v1", "items": [` + "\n" + items + `], "kind": "List"}`
	}
	withoutKind := strings.Replace(jsonPod("x"), `"kind"`, `"sort"`, 1)
	readText(t, list(jsonPod("a")+","+withoutKind)).expect(t, []string{"Pod a f:2"}, "f:8 lacks")
	withoutComma := strings.Replace(jsonPod("x"), `"main",`, `"main"`, 1)
	readText(t, list(jsonPod("a")+","+withoutComma+","+jsonPod("b"))).expect(t, []string{"Pod a f:2"}, "f:12 not valid JSON")
	readText(t, list(jsonPod("a")+jsonPod("b"))).expect(t, []string{"Pod a f:2"}, "f:8 not valid JSON")
}

// bomb returns YAML whose aliases double the value first forty times. Each * in step stands for the previous value.
func bomb(first, step string) string {
	text := "a0: &a0 " + first + "\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%d %s\n", i+1, i+1, strings.ReplaceAll(step, "*", fmt.Sprint("*a", i)))
	}
	return text
}

func TestHostileDocumentsTakeLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("reads very large documents")
	}
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	for name, test := range map[string]struct{ text, problem string }{
		"aliases":       {head + bomb("x", "[*, *]"), "f:1 without end"},
		"a long string": {head + bomb(strings.Repeat("x", 100_000), "[*, *]"), "f:1 without end"},
		"merges":        {head + bomb("{k: 1}", "{<<: [*, *]}"), "f:1 without end"},
		"duplicates":    {head + bomb("{k: 1, k: 2}", "[*, *]"), "f:1 without end"},
		"items": {
			"apiVersion: v1\nkind: List\n" + bomb("{apiVersion: v1, kind: Pod}", "[*, *]") + "items: *a40\n", "f:1 without end",
		},
		"a cycle":            {head + "v: &v " + nested(5000, "*v") + "\n", "f:1 without end"},
		"a merge of itself":  {head + "v: &v {<<: *v}\n", "f:1 without end"},
		"deep YAML":          {head + "v: " + nested(50_000, "") + "\n", "f:4 depth"},
		"deep JSON":          {`{"apiVersion": "v1", "kind": "Pod", "v": ` + nested(50_000, "") + "}\n", "f:1 depth"},
		"an endless mapping": {head + strings.Repeat("key: value value\n", objectLimit/16), "f:1 too large"},
		"an endless string":  {`{"apiVersion": "v1", "v": "` + strings.Repeat("x", objectLimit+2*splitSize) + "\"}\n", "f:1 too large"},
	} {
		t.Run(name, func(t *testing.T) {
			files{"f": test.text, "g": pod("a")}.enter(t)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			o := read(t, "f", "g")
			runtime.ReadMemStats(&after)
			o.expect(t, []string{"Pod a g:1"}, test.problem)
			if total := (after.TotalAlloc - before.TotalAlloc) >> 20; total > 400 {
				t.Errorf("allocated %d MiB in all", total)
			}
		})
	}
}
