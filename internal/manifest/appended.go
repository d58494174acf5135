package manifest

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Outputs that were joined with >> have no --- between them.
// YAML reads them as one mapping with repeated keys, and keeps only the last value of each.

// topKey matches a line that starts with a key of the document itself.
var topKey = regexp.MustCompile(`^["']?([A-Za-z]\w*)["']?:(?:\s|$)`)

// objectStarts takes the keys of a mapping, and returns the index of each key that starts another object.
func objectStarts(keys []string) (starts []int) {
	seen := map[string]bool{}
	hasBody := func() bool { return seen["metadata"] || seen["items"] }
	// second is the index at which the key metadata was last repeated.
	second := 0
	for i, key := range keys {
		if key == "metadata" && seen[key] {
			second = i
		}
		if seen[key] && hasBody() && (key == "apiVersion" || key == "kind" || key == keys[0]) {
			starts, seen = append(starts, i), map[string]bool{}
		}
		seen[key] = true
	}
	if len(starts) > 0 && !hasBody() {
		if last := len(starts) - 1; seen["apiVersion"] && seen["kind"] && second > 0 && (last == 0 || second > starts[last-1]) {
			// This is another object, whose type comes after its metadata.
			return append(starts[:last], second)
		}
		// This is one object that states its type twice, as some charts render it.
		return starts[:len(starts)-1]
	}
	return starts
}

// appendedObjects cuts a mapping into the objects that it was joined from. It returns nil for anything else.
func appendedObjects(node *yaml.Node) (objects []*yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	keys := make([]string, 0, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		keys = append(keys, pair[0].Value)
	}
	starts := objectStarts(keys)
	if len(starts) == 0 || !slices.Contains(keys, "kind") {
		return nil
	}
	from := 0
	for _, to := range append(starts, len(keys)) {
		object := *node
		object.Content = node.Content[2*from : 2*to]
		object.Line, object.Column = object.Content[0].Line, object.Content[0].Column
		objects, from = append(objects, &object), to
	}
	return objects
}

// appended reads each of the objects, and warns about the missing ---. Joined lists get no warning, since nobody applies a dump.
func (c chunk) appended(objects []*yaml.Node) (all parsed) {
	isList := func(object *yaml.Node) bool { return findMember(object, "items").key != nil }
	for i, object := range objects {
		if i > 0 && (!isList(object) || !isList(objects[i-1])) {
			earlier := c.at(objects[i-1].Line).Line
			message := fmt.Sprintf("another object starts here with no --- before it, so kubectl would lose the one at line %d", earlier)
			all.problems = append(all.problems,
				Problem{Source: c.at(object.Line), Message: message, Harmless: true, Duplicate: true, Appended: true})
		}
		data, err := nodeToJSON(object)
		all.add(c.converted(object, data, err))
	}
	return all
}
