package manifest

import (
	"encoding/json"
	"testing"
)

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		"apiVersion: v1\nkind: Pod\nspec:\n  containers: []\n",
		"\ufeff# a\r\napiVersion: v1\r\nkind: Pod\r\nspec: {a: 'b'} # c\r\n---\r\n---\r\napiVersion: v1\r\nkind: Pod\r\nspec:\r\n",
		"apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: Pod, spec: &s {x: 1}}\n- *a\n- {<<: *a, spec: {<<: *s}}\n",
		"apiVersion: v1\nkind: Pod\nspec:\n  text: |+\n    a\n\n  ? k\n  : !!str >-\n    b\n...\n",
		`{"apiVersion":"v1","items":[{"spec":{"a":"\"}"}},{"spec":{}}],"kind":"PodList"} {"apiVersion":"v1","kind":"Pod","spec":null}`,
		"\xff\xfea\x00:\x00 \x00b\x00", "\x1f\x8b\x08", "apiVersion: v1\nkind: {{ .Kind }}\n", "a: &a [*a]",
	} {
		f.Add([]byte(seed))
	}
}

func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		items, problems := Parse("f", data)
		for _, item := range items {
			if item.Kind == "" || item.Source.Line < 1 || !json.Valid(item.JSON) {
				t.Errorf("%+v is not an object", item)
			}
		}
		for _, problem := range problems {
			if problem.Message == "" || problem.Source.Line < 1 {
				t.Errorf("%+v does not say what or where", problem)
			}
		}
	})
}

// An edit gives the first object what was asked, or leaves it, and never touches another.
func FuzzInsert(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		before, _ := Parse("f", data)
		var spec map[string]json.RawMessage
		if len(before) == 0 || json.Unmarshal(At(before[0].JSON, "spec"), &spec) != nil || spec == nil || spec["added"] != nil {
			return
		}
		wanted := With(At(before[0].JSON, "spec"), []string{"added"}, json.RawMessage(`{"a":"b"}`))
		edited, failed, err := Insert(data, []Insertion{{Path: []string{"spec"}, Alternatives: []json.RawMessage{wanted}}})
		if err != nil {
			return
		}
		if len(failed) == 0 {
			before[0].JSON = With(before[0].JSON, []string{"spec"}, wanted)
		}
		after, _ := Parse("f", edited)
		if len(after) != len(before) {
			t.Fatalf("%d objects became %d in %q", len(before), len(after), edited)
		}
		for i := range before {
			if !Same(before[i].JSON, after[i].JSON) {
				t.Errorf("want %s, got %s from %q", before[i].JSON, after[i].JSON, edited)
			}
		}
	})
}
