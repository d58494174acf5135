package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/manifest"
)

// maxValues limits how many values YAML aliases can expand to.
const maxValues = 200_000

// reader fills a Config from YAML nodes. It exists because the libraries'
// strict modes name neither the field's path nor what would be allowed.
type reader struct {
	lines    map[string]int
	problems []Problem
	values   int
	// dir is the folder that relative file names are resolved against.
	dir string
}

func (r *reader) fail(field, message string) {
	r.problems = append(r.problems, Problem{Line: r.line(field), Field: field, Message: message})
}

// line returns the line number of a field. For a missing field, it returns that of the nearest parent.
func (r *reader) line(field string) int {
	for {
		if line, ok := r.lines[field]; ok {
			return line
		}
		field = field[:max(0, strings.LastIndexAny(field, ".["))]
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// withinBudget counts a node against maxValues, and reports whether reading may continue.
// Long text counts as several values, because each alias of it may be copied into a path or a message.
func (r *reader) withinBudget(field string, node *yaml.Node) bool {
	const bytesInValue = 128
	wasWithin := r.values < maxValues
	r.values += 1 + (len(field)+len(node.Value))/bytesInValue
	if wasWithin && r.values >= maxValues {
		r.fail(field, fmt.Sprintf("the file expands to more than %d values", maxValues))
	}
	return r.values < maxValues
}

func (r *reader) decode(node *yaml.Node, into reflect.Value, field string) {
	node = manifest.Resolve(node)
	if isNull(node) || !r.withinBudget(field, node) {
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		r.decode(node, into.Elem(), field)
	case reflect.Struct:
		r.decodeStruct(node, into, field)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, entry := range r.entries(node, field) {
			value := reflect.New(into.Type().Elem()).Elem()
			r.decode(entry.value, value, entry.field)
			into.SetMapIndex(reflect.ValueOf(entry.key), value)
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			r.fail(field, "must be a list, with each item on a line that starts with \"- \"")
			return
		}
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			name := Item(field, i)
			r.lines[name] = item.Line
			r.decode(item, into.Index(i), name)
		}
	default:
		r.decodeScalar(node, into, field)
	}
}

func (r *reader) decodeStruct(node *yaml.Node, into reflect.Value, field string) {
	// A host can be written as its address alone.
	if into.Type() == reflect.TypeFor[Host]() && node.Kind == yaml.ScalarNode {
		r.decodeScalar(node, into.FieldByName("Address"), field)
		return
	}
	var names []string
	targets := map[string]reflect.Value{}
	for declared, target := range into.Fields() {
		if name, _, _ := strings.Cut(declared.Tag.Get("json"), ","); name != "-" {
			names = append(names, name)
			targets[name] = target
		}
	}
	allowed := "allowed here: " + strings.Join(names, ", ")
	if node.Kind != yaml.MappingNode {
		r.fail(field, "must be a mapping of \"field: value\" lines; "+allowed)
		return
	}
	for _, entry := range r.entries(node, field) {
		if target, known := targets[entry.key]; known {
			r.decode(entry.value, target, entry.field)
		} else {
			r.fail(entry.field, "unknown field; "+allowed)
		}
	}
}

func (r *reader) decodeScalar(node *yaml.Node, into reflect.Value, field string) {
	isCommand := strings.Contains(field, ".preBootstrapCommands[") || strings.Contains(field, ".preJoinCommands[")
	switch {
	case node.Kind != yaml.ScalarNode && strings.Contains(field, ".taints["):
		r.fail(field, "must be a string such as "+DefaultTaint)
	case node.Kind != yaml.ScalarNode && isCommand:
		r.fail(field, `must be a string; put it in quotes, because YAML gives ": " and a leading bracket a special meaning`)
	case node.Kind != yaml.ScalarNode && into.Kind() == reflect.Bool:
		r.fail(field, "must be true or false")
	case node.Kind != yaml.ScalarNode:
		r.fail(field, "must be a single value, not a list or a mapping")
	case strings.ContainsAny(node.Value, "‘’“”") && !isCommand:
		r.fail(field, fmt.Sprintf("%s contains a curly quote; use straight quotes or none", node.Value))
	case into.Kind() == reflect.String:
		into.SetString(node.Value)
	case into.Kind() == reflect.Bool:
		var value bool
		if node.Decode(&value) != nil {
			r.fail(field, fmt.Sprintf("%q is not allowed; use true or false", node.Value))
		}
		into.SetBool(value)
	default:
		value, err := strconv.Atoi(node.Value)
		if err != nil && strings.HasSuffix(field, ".windows") {
			r.fail(field, fmt.Sprintf("%q is not allowed; %s", node.Value, AllowedReleases))
		} else if err != nil {
			r.fail(field, fmt.Sprintf("%q is not allowed; use a whole number", node.Value))
		}
		into.SetInt(int64(value))
	}
}

type entry struct {
	key, field string
	value      *yaml.Node
}

// entries lists a mapping's own keys, then those that "<<" merges in.
func (r *reader) entries(node *yaml.Node, parent string) []entry {
	var entries []entry
	seen := map[string]*yaml.Node{}
	for queue := []*yaml.Node{node}; len(queue) > 0 && r.withinBudget(parent, queue[0]); queue = queue[1:] {
		mapping := manifest.Resolve(queue[0])
		if mapping.Kind != yaml.MappingNode {
			r.fail(parent, "must be a mapping of \"name: value\" lines")
			continue
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			key, value := pair[0], manifest.Resolve(pair[1])
			field := strings.TrimPrefix(parent+"."+key.Value, ".")
			switch {
			case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				queue = append(queue, value.Content...)
			case key.Tag == "!!merge":
				queue = append(queue, value)
			case seen[key.Value] == nil:
				seen[key.Value] = key
				r.lines[field] = key.Line
				entries = append(entries, entry{key.Value, field, value})
			case mapping == node && seen[key.Value] != key:
				r.problems = append(r.problems, Problem{key.Line, field, fmt.Sprintf("is already set on line %d; keep one", seen[key.Value].Line)})
			}
		}
	}
	return entries
}
