package manifest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"sigs.k8s.io/yaml"
)

// files maps paths to their contents.
type files map[string]string

// enter writes them into a new folder, which becomes the working one.
func (f files) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range f {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type outcome struct {
	Summary
	items []Item
}

func (o *outcome) take(item Item) func() { return func() { o.items = append(o.items, item) } }

func read(t *testing.T, paths ...string) outcome {
	t.Helper()
	var o outcome
	summary, err := Read(paths, nil, o.take)
	must(t, err)
	o.Summary = summary
	return o
}

// readText reads text as the file "f".
func readText(t *testing.T, text string) outcome {
	t.Helper()
	files{"f": text}.enter(t)
	return read(t, "f")
}

// expect compares objects, each as "Kind name file:line", and problems, each as "file:line part of its message".
func (o outcome) expect(t *testing.T, objects []string, problems ...string) {
	t.Helper()
	var got []string
	for _, item := range o.items {
		var object struct{ Metadata struct{ Name string } }
		must(t, json.Unmarshal(item.JSON, &object))
		got = append(got, fmt.Sprintf("%s %s %s", item.Kind, object.Metadata.Name, filepath.ToSlash(item.Source.String())))
	}
	if diff := cmp.Diff(objects, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("objects (-want +got):\n%.1500s", diff)
	}
	if len(o.Problems) != len(problems) {
		t.Fatalf("%d problems, starting %v; want %q", len(o.Problems), o.Problems[:min(len(o.Problems), 5)], problems)
	}
	for i, want := range problems {
		at, part, _ := strings.Cut(want, " ")
		if p := o.Problems[i]; filepath.ToSlash(p.Source.String()) != at || !strings.Contains(p.Message, part) {
			t.Errorf("problem %s %s; want %s", p.Source, p.Message, want)
		}
	}
}

func (o outcome) expectCounts(t *testing.T, files, skipped int) {
	t.Helper()
	if o.Files != files || o.Skipped != skipped {
		t.Errorf("read %d files and skipped %d, want %d and %d", o.Files, o.Skipped, files, skipped)
	}
}

// expectAs compares an item with what kubectl's own YAML library makes of text.
func expectAs(t *testing.T, item Item, text string) {
	t.Helper()
	want, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	got, err := yaml.YAMLToJSON(item.JSON)
	must(t, err)
	if !json.Valid(item.JSON) || !bytes.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", item.JSON, want)
	}
}

// pod is seven lines long.
func pod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\nspec:\n  containers:\n  - {name: main, image: café}\n"
}

// jsonPod is six lines long.
func jsonPod(name string) string {
	return `{
  "apiVersion": "v1",
  "kind": "Pod",
  "metadata": {"name": "` + name + `"},
  "spec": {"containers": [{"name": "main", "image": "café"}]}
}
`
}

func encodeAs(e encoding.Encoding) func(string) string {
	return func(text string) string {
		encoded, _ := e.NewEncoder().String(text)
		return encoded
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func powerShell(text string) string {
	return encodeAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))(crlf(text))
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

var savedForms = map[string]func(string) string{
	"clean":               func(text string) string { return text },
	"BOM":                 func(text string) string { return "\ufeff" + text },
	"CRLF":                crlf,
	"no last line feed":   func(text string) string { return strings.TrimSuffix(text, "\n") },
	"PowerShell redirect": powerShell,
	"UTF-16BE":            encodeAs(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	"gzip":                zipped,
	"gzip of UTF-16":      func(text string) string { return zipped(powerShell(text)) },
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	a, b, jsonA, jsonB := pod("a"), pod("b"), jsonPod("a"), jsonPod("b")
	for name, test := range map[string]struct {
		text string
		a, b int
	}{
		"documents":            {a + "---\n" + b, 1, 9},
		"comments":             {"# one\n\n" + a + "# two\n--- # three\n  # four\n" + b + "# five\n", 3, 13},
		"empty documents":      {"---\n---\n" + a + "---\n\n---\n# none\n---\nnull\n---\n" + b + "---\n", 3, 17},
		"end markers":          {a + "...\n" + b + "...\n", 1, 9},
		"directive":            {"%YAML 1.2\n---\n" + a + "...\n%YAML 1.2\n---\n" + b, 3, 13},
		"sequence":             {asItem(a) + asItem(b), 1, 8},
		"List":                 {"apiVersion: v1\nitems:\n" + asItem(a) + asItem(b) + "kind: List\n", 3, 10},
		"JSON objects":         {jsonA + "\n" + jsonB, 1, 8},
		"JSON array":           {"[\n" + jsonA + ",\n" + jsonB + "]\n", 2, 9},
		"JSON arrays":          {"[" + jsonA + "]\n[]\n[" + jsonB + "]\n", 1, 9},
		"JSON List":            {`{"apiVersion": "v1", "items": [` + "\n" + jsonA + "," + jsonB + `], "kind": "List"}`, 2, 8},
		"JSON documents":       {jsonA + "---\n" + jsonB, 1, 8},
		"JSON, then YAML":      {jsonA + "---\n" + b, 1, 8},
		"JSON, then a comment": {jsonA + jsonB + "# end\n", 1, 7},
		"JSON with a comment":  {"# one\n" + jsonA + "---\n" + jsonB, 2, 9},
	} {
		for saving, save := range savedForms {
			t.Run(name+"/"+saving, func(t *testing.T) {
				o := readText(t, save(test.text))
				o.expect(t, []string{fmt.Sprint("Pod a f:", test.a), fmt.Sprint("Pod b f:", test.b)})
				o.expectCounts(t, 1, 0)
				if !t.Failed() {
					expectAs(t, o.items[0], a)
					expectAs(t, o.items[1], b)
				}
			})
		}
	}
}

func TestUnknownEncodingsAreRefused(t *testing.T) {
	for name, codec := range map[string]encoding.Encoding{
		"UTF-16BE without BOM": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE without BOM": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-32BE":             utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		"UTF-32LE":             utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		for format, text := range map[string]string{
			"YAML": pod("a"), "JSON": jsonPod("a"), "a large file": strings.Repeat(":", 2*maxObjectValues),
		} {
			t.Run(name+"/"+format, func(t *testing.T) {
				files{"a.yaml": encodeAs(codec)(text), "b.yaml": pod("b")}.enter(t)
				read(t, ".").expect(t, []string{"Pod b b.yaml:1"}, "a.yaml:1 save it as UTF-8")
				read(t, "a.yaml").expect(t, nil, "a.yaml:1 save it as UTF-8")
			})
		}
	}
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	codePage := encodeAs(charmap.Windows1252)
	for name, mark := range map[string]string{"without a byte order mark": "", "with a byte order mark": "\ufeff"} {
		t.Run(name, func(t *testing.T) {
			o := readText(t, mark+codePage("# café au lait\n")+pod("a"))
			o.expect(t, []string{"Pod a f:2"})
			expectAs(t, o.items[0], pod("a"))
			for _, line := range []string{"v: “windows”", "\u00a0\u00a0v: 1", "v:\u00a01"} {
				readText(t, mark+codePage(head+line+"\n")).expect(t, nil, "f:4 save the file as UTF-8")
			}
			// Some of these characters lie across the end of a decoder's buffer.
			long := strings.Repeat("é€😀", 10_000)
			text, err := Text([]byte(mark + long + "\xe9" + long + "\xe2\x82"))
			if err != nil || string(text) != long+notUTF8+long+notUTF8 {
				t.Errorf("got %d bytes and %v", len(text), err)
			}
		})
	}
}

func TestCarriageReturnsAloneLoseNoObject(t *testing.T) {
	items, problems := Parse("f", []byte(strings.ReplaceAll(pod("a")+"---\n"+pod("b"), "\n", "\r")))
	outcome{Summary{Problems: problems}, items}.expect(t, []string{"Pod a f:1", "Pod b f:9"})
	readText(t, strings.ReplaceAll("%YAML 1.1\n---\n"+pod("a"), "\n", "\r")).expect(t, []string{"Pod a f:3"})
}

func TestJoinedFilesEachWithAByteOrderMark(t *testing.T) {
	readText(t, "\ufeff"+pod("a")+"---\n\ufeff"+pod("b")+"\ufeff---\n"+pod("c")).expect(t, []string{"Pod a f:1", "Pod b f:9", "Pod c f:17"})
	readText(t, "\ufeff"+jsonPod("a")+"\ufeff"+jsonPod("b")).expect(t, []string{"Pod a f:1", "Pod b f:7"})
}

func TestStandardInput(t *testing.T) {
	for saving, save := range savedForms {
		t.Run(saving, func(t *testing.T) {
			var o outcome
			summary, err := Read([]string{"-"}, iotest.OneByteReader(strings.NewReader(save("# one\n"+pod("a")))), o.take)
			must(t, err)
			o.Summary = summary
			o.expect(t, []string{"Pod a (standard input):2"})
		})
	}
}
