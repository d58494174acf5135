package manifest

import (
	"io"
	"slices"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/bounded"
)

// repeated never ends.
type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func saysTooLarge(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return !p.Harmless && strings.Contains(p.Message, "too large") })
}

// The stream fails with another message if it is read far past the limit, so no clock is needed.
func TestEndlessInputIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads very large documents")
	}
	for name, test := range map[string]struct{ start, unit string }{
		"a line":           {head + "v: ", "x"},
		"a mapping":        {head, "key: some longer value of the key\n"},
		"a sequence":       {"", "- some longer item of the sequence\n"},
		"items":            {"apiVersion: v1\nitems:\n", "- metadata: {}\n"},
		"broken documents": {"", "---\nkind: Pod\nmetadata: {}\n"},
		"a JSON string":    {`{"apiVersion": "v1", "v": "`, "x"},
		"a JSON array":     {`{"apiVersion": "v1", "v": [`, `"some longer item of the array",` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			endless := &repeated{text: strings.Repeat(test.unit, 4096)}
			rest := &io.LimitedReader{R: endless, N: 2 * FileLimit}
			summary, err := Read([]string{"-"}, io.MultiReader(strings.NewReader(test.start), rest), new(outcome).take)
			must(t, err)
			if !saysTooLarge(summary.Problems) || rest.N == 0 {
				t.Errorf("%d bytes were left, and the problems start with %v", rest.N, summary.Problems[:min(len(summary.Problems), 3)])
			}
		})
	}
}

func TestLimitsOfOneObject(t *testing.T) {
	for name, text := range map[string]string{
		"JSON just past the size": `{"apiVersion": "v1", "kind": "Pod", "v": "` + strings.Repeat("x", objectLimit) + `"}`,
		"many values in YAML":     head + "v:\n" + strings.Repeat("- a\n", maxObjectValues),
		"many values on a line":   head + "v: [" + strings.Repeat("1,", maxObjectValues) + "]\n",
		"many values in JSON":     `{"apiVersion": "v1", "kind": "Pod", "v": [` + strings.Repeat("1,", maxObjectValues) + "1]}",
	} {
		t.Run(name, func(t *testing.T) { readText(t, text).expect(t, nil, "f:1 too large") })
	}
}

func TestKustomizeHasTheLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("reads very large documents")
	}
	// Members of a gzip file are joined when it is unpacked.
	bomb := zipped(head+"v: ") + strings.Repeat(zipped(strings.Repeat("x", bounded.MiB)), 1024)
	wide := head + "v: [" + strings.Repeat("1,", maxObjectValues) + "]\n"
	for use, kustomization := range map[string]string{
		"resource":    "resources: [big.yaml]",
		"patch":       "patches: [{path: big.yaml}]",
		"generator":   "configMapGenerator: [{name: c, files: [big.yaml]}]",
		"transformer": "transformers: [big.yaml]",
	} {
		for shape, text := range map[string]string{"packed": bomb, "wide": wide} {
			t.Run(use+"/"+shape, func(t *testing.T) {
				files{"kustomization.yaml": kustomization, "big.yaml": text}.enter(t)
				if o := read(t, "kustomization.yaml"); len(o.items) > 0 || !saysTooLarge(o.Problems) {
					t.Errorf("got %d objects and %v", len(o.items), o.Problems)
				}
			})
		}
	}
}

func TestLimitsOfAFileThatIsKeptWhole(t *testing.T) {
	many := strings.Repeat("---\n"+head, maxFileValues/4)
	files{"in/many.yaml": many, "in/a.yaml": pod("a"), "in/numbers.json": "[" + strings.Repeat("1,", maxFileValues) + "1]"}.enter(t)
	items, summary, err := ReadAll([]string{"in"})
	must(t, err)
	outcome{summary, items}.expect(t, []string{"Pod a in/a.yaml:1"}, "in/many.yaml:1 too large")
	if items, problems := Parse("f", []byte(many)); len(items) > 0 || !saysTooLarge(problems) {
		t.Errorf("got %d objects and %v", len(items), problems)
	}
}
