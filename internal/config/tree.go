package config

import (
	"fmt"
	"maps"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/manifest"
)

// maxDepth stops the expansion of an alias that contains itself.
const maxDepth = 32

// Shape is the YAML type of a Value.
type Shape int

// The shapes of a value.
const (
	Null Shape = iota
	Scalar
	List
	Mapping
)

// Value is a part of another tool's file, with its aliases and merge keys resolved.
type Value struct {
	// Key is empty for an item of a list. Field is the whole path, for messages.
	Key, Field string
	Line       int
	Shape      Shape
	Text       string
	Items      []*Value
}

// ParseTree reads YAML or JSON as Parse does, but accepts any fields.
// On an error it also returns the part that it could read, which may be nil.
func ParseTree(name string, data []byte) (*Value, error) {
	root, problem := onlyDocument(data)
	if problem != nil {
		return nil, &Error{File: name, Problems: []Problem{*problem}}
	}
	r := &reader{lines: map[string]int{"": root.Line}}
	tree := r.tree(root, "", "", 0)
	if len(r.problems) > 0 {
		return tree, &Error{File: name, Problems: r.problems}
	}
	return tree, nil
}

func (r *reader) tree(node *yaml.Node, key, field string, depth int) *Value {
	value := &Value{Key: key, Field: field, Line: r.line(field)}
	node = manifest.Resolve(node)
	switch {
	case isNull(node) || !r.withinBudget(field, node):
	case depth == maxDepth:
		r.fail(field, fmt.Sprintf("is nested more than %d deep", maxDepth))
		r.values = maxValues
	case node.Kind == yaml.MappingNode:
		value.Shape = Mapping
		for _, entry := range r.entries(node, field) {
			value.Items = append(value.Items, r.tree(entry.value, entry.key, entry.field, depth+1))
		}
	case node.Kind == yaml.SequenceNode:
		value.Shape = List
		for i, item := range node.Content {
			name := Item(field, i)
			r.lines[name] = item.Line
			value.Items = append(value.Items, r.tree(item, "", name, depth+1))
		}
	default:
		value.Shape, value.Text = Scalar, node.Value
	}
	return value
}

// Complete validates a configuration that was translated from another format, and sets its defaults.
// lines maps each field to the line that it came from.
func (c *Config) Complete(lines map[string]int) []Problem {
	r := &reader{lines: map[string]int{"": 1}}
	maps.Copy(r.lines, lines)
	r.validate(c)
	c.setDefaults()
	return r.problems
}
