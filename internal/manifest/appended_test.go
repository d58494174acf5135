package manifest

import (
	"fmt"
	"strings"
	"testing"
)

const (
	kindFirst = "kind: Pod\napiVersion: v1\nmetadata: {name: k}\n"
	oneItem   = "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: i, uid: i}}\nkind: List\nmetadata: {}\n"
)

func TestNothingIsSkippedSilently(t *testing.T) {
	for name, test := range map[string]struct {
		text              string
		objects, problems []string
	}{
		"two lists":   {oneItem + oneItem, []string{"Pod i f:3", "Pod i f:8"}, nil},
		"two objects": {pod("a") + pod("b"), []string{"Pod a f:1", "Pod b f:8"}, []string{"f:8 lose the one at line 1"}},
		"other orders": {
			pod("a") + "\n# next\n" + kindFirst + oneItem, []string{"Pod a f:1", "Pod k f:10", "Pod i f:15"}, []string{"f:10 no ---", "f:13 no ---"},
		},
		"the second states its type last": {
			oneItem + "metadata: {name: b}\nkind: Pod\napiVersion: v1\n", []string{"Pod i f:3", "Pod b f:6"}, []string{"f:6 no ---"},
		},
		"in an item of a list": {
			"apiVersion: v1\nkind: List\nitems:\n" + asItem(pod("a")+pod("b")), []string{"Pod a f:4", "Pod b f:11"}, []string{"f:11 no ---"},
		},
		"a list that was cut off, then another": {
			"apiVersion: v1\nitems:\n" + asItem(pod("a")) + asItem(pod("b")) + oneItem,
			[]string{"Pod a f:3", "Pod i f:19"}, []string{"f:10 cut off"},
		},
		"a broken list between two": {
			oneItem + strings.Replace(oneItem, "uid: i}}", "uid: i}", 1) + oneItem,
			[]string{"Pod i f:3", "Pod i f:13"}, []string{"f:8 not valid YAML"},
		},
		"the second lacks its apiVersion": {
			pod("a") + "kind: Pod\nmetadata: {name: b}\n", []string{"Pod a f:1"}, []string{"f:8 no ---", "f:8 lacks"},
		},
		"one object that states its type twice": {
			head + "apiVersion: v1\nkind: Pod\nspec: {}\n", []string{"Pod x f:1"}, []string{"f:4 repeats", "f:5 repeats"},
		},
		"items under a wrong key": {"apiVersion: v1\nkind: List\nItems:\n" + asItem(pod("a")), nil, []string{"f:1 under items"}},
		"items without dashes": {
			"apiVersion: v1\nkind: List\nitems:\n" + indent(pod("a"), "  "), nil, []string{"f:1 under items"},
		},
		"keys in capitals": {"ApiVersion: v1\nKind: Pod\nMetadata: {name: a}\n", nil, []string{"f:1 lacks"}},
		"a misspelt kind":  {"apiVersion: apps/v1\nkind: Deploymnet\nmetadata: {name: a}\n", nil, []string{"f:1 no kind"}},
		"a misspelt group": {
			"apiVersion: app/v1\nkind: Deployment\nmetadata: {name: a}\n", nil, []string{"f:1 like apps/v1"},
		},
		"documents that are no objects": {
			pod("a") + "---\nsome text\n---\nspec: {}\n", []string{"Pod a f:1"}, []string{"f:9 1 later document"},
		},
		"JSON that is no object": {jsonPod("a") + `{"spec": {}}`, []string{"Pod a f:1"}, []string{"f:7 not a Kubernetes object"}},
		"an encrypted object": {
			"apiVersion: ENC[AES256_GCM,data:a+/=,type:str]\nkind: ENC[AES256_GCM,data:b,type:str]\nmetadata: {}\n", nil, []string{"f:1 SOPS"},
		},
	} {
		t.Run(name, func(t *testing.T) { readText(t, test.text).expect(t, test.objects, test.problems...) })
	}
}

func TestRepeatedItemsAreAnError(t *testing.T) {
	o := readText(t, "apiVersion: v1\nkind: List\nitems:\n"+asItem(pod("a"))+"items:\n"+asItem(pod("b")))
	if len(o.Problems) != 1 || o.Problems[0].Harmless {
		t.Errorf("got %+v", o.Problems)
	}
}

func TestAppendingLosesNoObjectAtAnySize(t *testing.T) {
	type part struct {
		text    string
		objects int
	}
	large := sizes["large"]
	parts := map[string]part{
		"an object": {pod("a"), 1}, "kind first": {kindFirst, 1}, "a list": {oneItem, 1}, "a large list": {yamlDump(large), large},
	}
	if !testing.Short() {
		parts["a large typed list"] = part{"kind: PodList\napiVersion: v1\nitems:\n" + yamlItems(large, true), large}
		parts["many objects"] = part{strings.Repeat(pod("a")+"status: {message: "+padding+"}\n", large), large}
	}
	for firstName, first := range parts {
		for secondName, second := range parts {
			t.Run(fmt.Sprint(firstName, ", then ", secondName), func(t *testing.T) {
				text := first.text + second.text + pod("last")
				items, problems := Parse("f", []byte(text))
				if want := first.objects + second.objects + 1; len(items) != want {
					t.Fatalf("%d objects, want %d", len(items), want)
				}
				if got, want := items[len(items)-1].Source.Line, strings.Count(text, "\n")-6; got != want {
					t.Errorf("the last object is at line %d, want %d", got, want)
				}
				for _, problem := range problems {
					if !problem.Appended {
						t.Errorf("got %+v", problem)
					}
				}
			})
		}
	}
}

func TestKustomizeLosesNoAppendedList(t *testing.T) {
	files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": oneItem + oneItem}.enter(t)
	read(t, ".").expect(t, []string{"Pod i a.yaml:3", "Pod i a.yaml:8"}, "a.yaml:1 no --- between them")
}
