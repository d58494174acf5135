package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
)

// layout writes new values in the style of the lines around them.
type layout struct {
	// quoted is set for JSON.
	quoted bool
	// step is one level of indentation, and dash is the indentation of a list's dashes under their key.
	step string
	dash int
}

func layoutOf(p place, text []byte, at member) layout {
	l := layout{quoted: p.json || at.key.Style == yaml.DoubleQuotedStyle && p.root.Style&yaml.FlowStyle != 0, step: "  "}
	mapping := Resolve(at.value)
	if len(mapping.Content) == 0 || mapping.Kind != yaml.MappingNode {
		return l
	}
	if first := mapping.Content[0]; first.Line > at.key.Line && first.Column > at.key.Column {
		end := p.offset(first)
		if step := string(text[end-first.Column+at.key.Column : end]); strings.TrimSpace(step) == "" {
			l.step = step
		}
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if key, value := pair[0], pair[1]; value.Kind == yaml.SequenceNode && value.Style == 0 && value.Anchor == "" {
			l.dash = max(value.Column-key.Column, 0)
		}
	}
	return l
}

// parseValue keeps the order of keys. A value that does not parse becomes an empty node, and the edit then fails its verification.
func parseValue(value json.RawMessage) *yaml.Node {
	if roots, _ := Documents(value); len(roots) > 0 {
		return roots[0]
	}
	return &yaml.Node{}
}

// inner returns a flow collection without its brackets.
func inner(flow string) string { return flow[1 : len(flow)-1] }

func (l layout) flow(value json.RawMessage) string { return l.inline(parseValue(value)) }

var plainWord = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// needsNoQuotes is false for words such as "no", which Kubernetes does not read as a string.
func needsNoQuotes(text string) bool {
	data, _ := kubeyaml.YAMLToJSON([]byte(text))
	return plainWord.MatchString(text) && bytes.HasPrefix(data, []byte(`"`))
}

func (l layout) inline(node *yaml.Node) string {
	parts := lists.Map(node.Content, l.inline)
	switch {
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Kind == yaml.MappingNode:
		var pairs []string
		for pair := range slices.Chunk(parts, 2) {
			pairs = append(pairs, pair[0]+": "+pair[1])
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	case node.Tag != "!!str" && node.Value != "":
		return node.Value
	case !l.quoted && needsNoQuotes(node.Value):
		return node.Value
	}
	return string(cluster.JSON(node.Value))
}

// spread returns the entries of a collection, each on its own line. The first line has no indentation.
func (l layout) spread(value json.RawMessage, indent, ending string) string {
	var out bytes.Buffer
	if !l.quoted || json.Indent(&out, value, "", l.step) != nil {
		return inner(l.flow(value))
	}
	return strings.ReplaceAll(strings.TrimSpace(inner(out.String())), "\n"+l.step, ending+indent)
}

// block returns the lines of a mapping or a list in block style.
func (l layout) block(node *yaml.Node, indent int) []string {
	var lines []string
	space := strings.Repeat(" ", indent)
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			own := []string{l.inline(item)}
			if len(item.Content) > 0 {
				own = l.block(item, indent+2)
			}
			own[0] = space + "- " + strings.TrimLeft(own[0], " ")
			lines = append(lines, own...)
		}
		return lines
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := space + l.inline(pair[0]) + ":"; len(pair[1].Content) == 0 {
			lines = append(lines, key+" "+l.inline(pair[1]))
		} else {
			lines = append(append(lines, key), l.below(pair[1], indent)...)
		}
	}
	return lines
}

// below returns the lines of a value whose key has the given indentation.
func (l layout) below(node *yaml.Node, indent int) []string {
	if node.Kind == yaml.SequenceNode {
		return l.block(node, indent+l.dash)
	}
	return l.block(node, indent+len(l.step))
}
