// Package terraform writes formatted HCL. It escapes all text, so that nothing a user wrote is interpreted.
package terraform

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// delimiter encloses a reference within text. It is random, so that no user's text can contain it, and it is never written to a file.
var delimiter = "ref" + rand.Text()

// Refer returns text that stands for an expression's value, alone or within other text.
func Refer(expression string) string { return delimiter + expression + delimiter }

// IsReference reports whether text contains a result of Refer.
func IsReference(text string) bool { return strings.Contains(text, delimiter) }

// File is one .tf file.
type File struct{ blocks []*Block }

// Block is a resource, or any other block.
type Block struct {
	comment, head, address string
	items                  []fmt.Stringer
}

type line string

func (l line) String() string { return string(l) + "\n" }

// Block adds a block at the top level.
func (f *File) Block(head string) *Block {
	b := &Block{head: head}
	f.blocks = append(f.blocks, b)
	return b
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Resource adds a resource whose name is the parts, joined with underscores.
func (f *File) Resource(kind string, parts ...string) *Block {
	name := notInName.ReplaceAllString(strings.Join(parts, "_"), "_")
	if !hclsyntax.ValidIdentifier(name) {
		name = "_" + name
	}
	b := f.Block(fmt.Sprintf("resource %q %q", kind, name))
	b.address = kind + "." + name
	return b
}

// String returns the file, formatted as by `terraform fmt`.
func (f *File) String() string {
	blocks := lists.Map(f.blocks, (*Block).String)
	return string(hclwrite.Format([]byte(strings.Join(blocks, "\n"))))
}

func (b *Block) String() string {
	var text strings.Builder
	if b.comment != "" {
		text.WriteString("# " + b.comment + "\n")
	}
	text.WriteString(b.head + " {\n")
	for i, item := range b.items {
		if i > 0 && (isBlock(item) || isBlock(b.items[i-1])) {
			text.WriteString("\n")
		}
		text.WriteString(item.String())
	}
	return text.String() + "}\n"
}

func isBlock(item fmt.Stringer) bool {
	_, nested := item.(*Block)
	return nested
}

// Address names a resource in expressions.
func (b *Block) Address() string { return b.address }

// Ref returns text that stands for an attribute of a resource.
func (b *Block) Ref(attribute string) string { return Refer(b.address + "." + attribute) }

// Comment puts one line above the block.
func (b *Block) Comment(text string) *Block {
	b.comment = words.OneLine(text)
	return b
}

// Block adds a nested block, and returns it.
func (b *Block) Block(head string) *Block {
	nested := &Block{head: head}
	b.items = append(b.items, nested)
	return nested
}

// Expression sets an attribute to an HCL expression, which must not contain a user's text.
func (b *Block) Expression(name, expression string) *Block {
	b.items = append(b.items, line(name+" = "+expression))
	return b
}

// Text sets an attribute, unless the text is empty.
func (b *Block) Text(name, text string) *Block {
	if text == "" {
		return b
	}
	return b.Expression(name, Quote(text))
}

// Texts sets a list, unless it is empty.
func (b *Block) Texts(name string, texts []string) *Block {
	return b.list(name, lists.Map(texts, Quote))
}

func (b *Block) list(name string, items []string) *Block {
	const longest = 80
	if len(items) == 0 {
		return b
	}
	if short := strings.Join(items, ", "); len(short) <= longest {
		return b.Expression(name, "["+short+"]")
	}
	return b.Expression(name, "[\n"+strings.Join(items, ",\n")+",\n]")
}

// Number sets an attribute.
func (b *Block) Number(name string, n int) *Block { return b.Expression(name, strconv.Itoa(n)) }

// Bool sets an attribute.
func (b *Block) Bool(name string, on bool) *Block { return b.Expression(name, strconv.FormatBool(on)) }

// Map sets tags or labels, unless there are none.
func (b *Block) Map(name string, values map[string]string) *Block {
	if len(values) == 0 {
		return b
	}
	entries := b.Block(name + " =")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries.Expression(Quote(key), Quote(values[key]))
	}
	return b
}

// JSON sets an attribute to a document, which must be valid.
func (b *Block) JSON(name, document string) *Block {
	var value ctyjson.SimpleJSONValue
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		panic(err)
	}
	return b.Expression(name, "jsonencode("+string(hclwrite.TokensForValue(value.Value).Bytes())+")")
}

// Script sets an attribute to base64encode of the text, as a heredoc if possible. Empty text sets nothing.
func (b *Block) Script(name, text string) *Block {
	if text == "" {
		return b
	}
	isUnprintable := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if !strings.HasSuffix(text, "\n") || strings.ContainsFunc(text, isUnprintable) {
		return b.Expression(name, "base64encode("+Quote(text)+")")
	}
	end := "EOT"
	for strings.Contains(text, end) {
		end += "_"
	}
	return b.Expression(name, "base64encode(<<"+end+"\n"+template(text, templateEscaper.Replace)+end+"\n)")
}

// After sets depends_on.
func (b *Block) After(others ...*Block) *Block {
	return b.list("depends_on", lists.Map(others, (*Block).Address))
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// Quote returns the HCL expression for text.
func Quote(text string) string {
	if parts := strings.Split(text, delimiter); len(parts) == 3 && parts[0] == "" && parts[2] == "" {
		return parts[1]
	}
	return `"` + template(text, func(plain string) string {
		literal := hclwrite.TokensForValue(cty.StringVal(plain)).Bytes()
		return string(literal[1 : len(literal)-1])
	}) + `"`
}

// template interpolates the references in text, and escapes the rest.
func template(text string, escape func(string) string) string {
	parts := strings.Split(text, delimiter)
	for i, part := range parts {
		switch {
		case i%2 == 1:
			parts[i] = "${" + part + "}"
		case i+1 < len(parts) && strings.HasSuffix(part, "$"):
			// A trailing $ would escape the interpolation that follows.
			plain := strings.TrimRight(part, "$")
			parts[i] = escape(plain) + `${"` + part[len(plain):] + `"}`
		default:
			parts[i] = escape(part)
		}
	}
	return strings.Join(parts, "")
}
