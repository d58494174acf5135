package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/lists"
)

// YAML is parsed twice. kubectl's own library gives the values, and a tree of nodes gives the lines.

var leadingAPIVersion = regexp.MustCompile(`^ +apiVersion: `)

// Documents returns the root of each document before the first error.
// It reads to the end, whereas yaml.Unmarshal ignores whatever follows the first value.
func Documents(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}

// storedItem reads an item of a dump without the tree of nodes, which takes almost as long as the values do.
// It returns no item if the text has anything that needs the tree: a mistake, a repeated key, an alias or a character that is not ASCII.
func (c chunk) storedItem() parsed {
	isStored := c.list != nil && leadingAPIVersion.Match(c.text) && bytes.Contains(c.text, []byte(" uid: "))
	if !isStored || bytes.ContainsFunc(c.text, func(r rune) bool { return r == '*' || r > unicode.MaxASCII }) {
		return parsed{}
	}
	// Under a key, a line with too little indentation shows as another key. Otherwise the library would ignore it.
	data, err := kubeyaml.YAMLToJSONStrict(append([]byte("item:\n"), c.text...))
	outer := fieldsOf(data)
	v := newValue(outer["item"], c.source, c.list)
	if err != nil || len(outer) != 1 || v.isList() {
		return parsed{}
	}
	return c.object(v)
}

func (c chunk) parseYAML() parsed {
	if stored := c.storedItem(); len(stored.items) > 0 {
		return stored
	}
	roots, err := Documents(c.text)
	if err == nil {
		return c.convert(roots)
	}
	if c.list == nil && bytes.Contains(c.text, []byte(" uid: ")) {
		// A small dump is cut up too, so that one broken item does not hide the others.
		var all parsed
		s := &yamlSplitter{current: c, emit: func(item chunk) { all.add(item.parse()) }}
		s.emitAppended()
		s.startList()
		if s.list != nil || len(s.current.text) < len(c.text) {
			s.endDocument(0)
			if len(all.problems) > 0 {
				return all
			}
		}
	}
	line, message := SyntaxProblem(c.text, err)
	if at := templateLine(c.text, line); at > 0 {
		line, message = at, templateAdvice
	} else if c.list != nil && strings.Contains(message, "unknown anchor") {
		message += "; a list this large is read item by item, so an alias cannot refer to another item"
	}
	return c.failure(c.at(line), message)
}

// convert reads the objects of the documents that were parsed from the chunk.
func (c chunk) convert(roots []*yaml.Node) (all parsed) {
	if err := checkExpansion(roots, len(c.text)); err != nil {
		return c.failure(c.at(roots[0].Line), err.Error())
	}
	for _, root := range roots {
		var data json.RawMessage
		var err error
		if len(roots) == 1 {
			data, err = kubeyaml.YAMLToJSON(c.text)
		} else {
			data, err = nodeToJSON(root)
		}
		all.add(c.converted(root, data, err))
	}
	return all
}

// converted takes a node with the result of its conversion to JSON.
func (c chunk) converted(node *yaml.Node, data json.RawMessage, err error) parsed {
	if err == nil {
		return c.value(node, data)
	}
	if c.list == nil && valuesFile.MatchString(c.source.File) && findMember(node, "kind").key == nil {
		return value{source: c.at(node.Line), problems: c.lint(node)}.nonObject()
	}
	if c.list == nil && !resemblesManifest(c.text) && !helmAction.Match(c.text) {
		return parsed{nonObjects: []Source{c.at(node.Line)}}
	}
	// The library's error has no line.
	if problem, found := lists.Lookup(c.lint(node), Problem.IsError); found {
		return c.failure(problem.Source, problem.Message)
	}
	return c.failure(c.at(node.Line), "not valid YAML: "+errorLine.ReplaceAllString(err.Error(), ""))
}

// value reads an object, a list of objects, or something else.
func (c chunk) value(node *yaml.Node, data json.RawMessage) parsed {
	if objects := appendedObjects(node); objects != nil {
		return c.appended(objects)
	}
	if node.Kind == yaml.SequenceNode {
		return c.items(node.Content, data, header{})
	}
	v := newValue(data, c.at(node.Line), c.list)
	if v.isList() {
		return c.listItems(node, v)
	}
	v.problems = c.lint(node)
	result := c.object(v)
	if len(result.items) > 0 {
		result.nodes = []*yaml.Node{node}
	}
	return result
}

func (c chunk) listItems(node *yaml.Node, list value) parsed {
	result := parsed{problems: c.duplicateKeys(node), isManifest: list.APIVersion != ""}
	for i, problem := range result.problems {
		// The objects under the first of the two keys are not read.
		result.problems[i].Harmless = !strings.HasPrefix(problem.Message, `the key "items"`)
	}
	last := Resolve(findMember(node, "items").value)
	nodes := last.Content
	list.truncated = list.APIVersion != "" && list.Kind == ""
	if list.truncated && len(nodes) > 0 {
		// Half an object would look like a whole one that lacks some fields.
		nodes, last = nodes[:len(nodes)-1], nodes[len(nodes)-1]
	}
	result.add(c.items(nodes, list.fields["items"], list.header))
	if list.truncated {
		result.problems = append(result.problems, Problem{Source: c.at(last.Line), Message: listCutOff})
	}
	return result
}

func (c chunk) items(nodes []*yaml.Node, array json.RawMessage, list header) (all parsed) {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items)
	c.list = &list
	c.depth++
	for i, item := range items[:min(len(items), len(nodes))] {
		if c.depth > maxListDepth {
			return parsed{problems: []Problem{{Source: c.at(nodes[i].Line), Message: tooDeep}}, isManifest: resemblesManifest(c.text)}
		}
		all.add(c.value(Resolve(nodes[i]), item))
	}
	return all
}

// nodeToJSON converts a node that has no text of its own.
func nodeToJSON(node *yaml.Node) (json.RawMessage, error) {
	text, err := yaml.Marshal(standalone(node))
	if err != nil {
		return nil, err
	}
	return kubeyaml.YAMLToJSON(text)
}

// standalone copies a node without aliases, comments and block scalars, which the encoder does not always write faithfully.
func standalone(node *yaml.Node) *yaml.Node {
	node = Resolve(node)
	clone := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Content: lists.Map(node.Content, standalone)}
	if node.Kind == yaml.ScalarNode && (node.Style != 0 || strings.Contains(node.Value, "\n")) {
		clone.Style = yaml.DoubleQuotedStyle | node.Style&yaml.TaggedStyle
	}
	return clone
}

// Resolve returns the node that an alias refers to, and any other node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// member is a key of a mapping with its value. It is merged if it comes from another mapping through "<<".
type member struct {
	key, value *yaml.Node
	merged     bool
}

// findMember finds where the value of a key is written. As in kubectl, the last one counts. The key is nil if there is none.
func findMember(mapping *yaml.Node, name string) member {
	for i := len(mapping.Content) - 2; i >= 0 && mapping.Kind == yaml.MappingNode; i -= 2 {
		key, value := Resolve(mapping.Content[i]), mapping.Content[i+1]
		if key.Value == name {
			return member{key: key, value: value}
		}
		if key.Tag != "!!merge" {
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			if m := findMember(Resolve(source), name); m.key != nil {
				return member{key: m.key, value: Resolve(m.value), merged: true}
			}
		}
	}
	return member{value: &yaml.Node{}}
}
