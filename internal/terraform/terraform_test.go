package terraform

import (
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var unchanged = function.New(&function.Spec{
	Params: []function.Parameter{{Type: cty.String}}, Type: function.StaticReturnType(cty.String),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
})

// HCL's own parser must read back exactly what was given, alone and on both sides of a reference.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		`say "hi" \n`, "${file(\"/etc/passwd\")}", "$${x}", "$$${x}", "%{ if true }",
		"%%{", "$(whoami) `id`", "cost: $", "$$", "%", "naïve 日本語 🙂",
		"EOT\nEOT_\n  EOT", "a\r\nb", "\x00\x1b[31m", "  indented\n\n\tline", "}\nresource \"x\" \"y\" {", "\u2028", "# not a comment",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || text == "" {
			return
		}
		var file File
		around := text + Refer("known") + text
		file.Resource("kind", text).Comment(text).Text("alone", text).Text("around", around).Script("script", around+"\n").Map("map",
			map[string]string{text: text})
		parsed, problems := hclsyntax.ParseConfig([]byte(file.String()), "main.tf", hcl.InitialPos)
		if problems.HasErrors() {
			t.Fatalf("%v in\n%s", problems, &file)
		}
		blocks := parsed.Body.(*hclsyntax.Body).Blocks
		if len(blocks) != 1 || len(blocks[0].Body.Attributes) != 4 || !hclsyntax.ValidIdentifier(blocks[0].Labels[1]) {
			t.Fatalf("the text changed the structure of\n%s", &file)
		}
		scope := &hcl.EvalContext{
			Variables: map[string]cty.Value{"known": cty.StringVal("|")}, Functions: map[string]function.Function{"base64encode": unchanged},
		}
		for name, want := range map[string]cty.Value{
			"alone": cty.StringVal(text), "around": cty.StringVal(text + "|" + text), "script": cty.StringVal(text + "|" + text + "\n"),
			"map": cty.ObjectVal(map[string]cty.Value{text: cty.StringVal(text)}),
		} {
			if got, problems := blocks[0].Body.Attributes[name].Expr.Value(scope); problems.HasErrors() || !got.RawEquals(want) {
				t.Errorf("%s is %#v (%v), want %#v, in\n%s", name, got, problems, want, &file)
			}
		}
	})
}
