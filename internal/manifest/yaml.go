package manifest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	// mostExpansion is roughly how many bytes aliases may add to a document.
	mostExpansion = 8 << 20
	nodeCost      = 8
	mostDepth     = 1000

	endless = "it nests too deep, or its aliases expand without end"
)

// valuesFile matches Helm values, where a repeated key can lose a node selector.
var valuesFile = regexp.MustCompile(`(?i)values[^/\\]*\.ya?ml$`)

// converter turns one chunk's nodes into JSON, as kubectl would read them.
type converter struct {
	chunk
	parsed
	budget, depth int
	// spoiled is set once the object being converted cannot be trusted.
	spoiled bool
	// repeats holds the keys already reported, which an alias may lead to again.
	repeats map[*yaml.Node]bool
	scratch []byte
}

func newConverter(c chunk) *converter {
	return &converter{chunk: c, budget: mostExpansion + 2*nodeCost*len(c.text), repeats: map[*yaml.Node]bool{}}
}

// documents reads to the end, where yaml.Unmarshal ignores whatever follows the first value.
func documents(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}

func (c chunk) parseYAML() parsed {
	c.text = asUTF8(c.text)
	nodes, err := documents(c.text)
	if err == nil {
		return c.convert(nodes)
	}
	if c.list == nil && bytes.Contains(c.text, []byte(" uid: ")) {
		// One broken item of a dump spoils no other, whatever its size.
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
		message += "; a list this large is read item by item, so an alias cannot reach into another item"
	}
	return parsed{problems: []Problem{{Source: Source{c.source.File, c.source.Line + line - 1}, Message: message}}, resembles: c.list != nil || resemblesManifest(c.text)}
}

func (c chunk) convert(nodes []*yaml.Node) parsed {
	v := newConverter(c)
	v.scratch = make([]byte, 0, len(c.text))
	for _, node := range nodes {
		v.object(node, c.list)
	}
	if v.budget < 0 {
		return parsed{problems: []Problem{{Source: v.at(nodes[0].Line), Message: endless}}, resembles: resemblesManifest(c.text)}
	}
	return v.parsed
}

func (v *converter) at(line int) Source { return Source{v.source.File, v.source.Line + line - 1} }

func (v *converter) spoil(line int, message string) {
	if !v.spoiled {
		v.spoiled, v.problems = true, append(v.problems, Problem{Source: v.at(line), Message: message})
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// enter counts a node against the budget, and tells whether to go into it. leave must follow either way.
func (v *converter) enter(node *yaml.Node) bool {
	v.budget -= nodeCost + len(node.Value)
	v.depth++
	if v.depth > mostDepth {
		v.budget = -1
	}
	return v.budget >= 0
}

func (v *converter) leave() { v.depth-- }

type member struct {
	name       string
	key, value *yaml.Node
	merged     bool
}

func find(members []member, name string) *yaml.Node {
	if i := slices.IndexFunc(members, func(m member) bool { return m.name == name }); i >= 0 {
		return members[i].value
	}
	return &yaml.Node{}
}

// object takes a node that is an object, a list of objects, or neither.
func (v *converter) object(node *yaml.Node, list *header) {
	defer v.leave()
	if !v.enter(node) {
		return
	}
	if objects := appendedObjects(node); objects != nil {
		v.appended(objects, list)
		return
	}
	before := len(v.problems)
	v.spoiled = false
	members := v.members(node)
	version, kind, sequence := find(members, "apiVersion"), find(members, "kind"), find(members, "items")
	own := header{APIVersion: version.Value, Kind: kind.Value}
	switch {
	case node.Kind == yaml.SequenceNode:
		v.objects(node.Content, own)
		return
	case own.isList() && (sequence.Kind == yaml.SequenceNode || sequence.Tag == "!!null"):
		for i := before; i < len(v.problems); i++ {
			// The objects under the first of the two are not read.
			v.problems[i].Harmless = v.problems[i].Harmless && !strings.HasPrefix(v.problems[i].Message, `the key "items"`)
		}
		v.listed(sequence, own)
		return
	case isEncrypted(own.APIVersion) || isEncrypted(own.Kind):
		spec := v.appendValue(nil, find(members, "spec"), true)
		hidden := bytes.Contains(spec, []byte(`"containers":`)) || sequence.Kind == yaml.SequenceNode
		v.problems = append(v.problems, Problem{Source: v.at(node.Line), Message: encrypted, Harmless: true, HidesWorkload: hidden})
		v.resembles = true
		return
	case own.Kind == "List" && own.APIVersion == "v1" && slices.ContainsFunc(members, isForeignToList):
		v.spoil(node.Line, "this List does not hold its objects as a sequence under items")
		v.resembles = true
		return
	}
	items := newItem(own, list, nil, v.at(node.Line))
	has := func(key string) bool {
		return slices.ContainsFunc(members, func(m member) bool { return strings.EqualFold(strings.Trim(m.name, curlyQuotes+invisible+`"`), key) })
	}
	hasMetadata, hasType := has("metadata"), version.Kind != 0 || kind.Kind != 0 || has("apiVersion") && has("kind")
	meant := hasMetadata && (hasType || resemblesManifest(v.text)) && (list == nil || !list.cut)
	if items == nil && !meant && valuesFile.MatchString(v.source.File) {
		v.appendMembers(nil, members, true)
		v.problems = slices.DeleteFunc(v.problems, func(p Problem) bool { return !p.Duplicate })
		v.resembles = v.resembles || len(v.problems) > 0
		return
	} else if items == nil && !meant {
		// A template can make a whole object out of one action.
		v.problems = v.problems[:before]
		if v.spoiled && helmAction.Match(v.text) {
			v.spoiled = false
			v.spoil(node.Line, templateAdvice)
		} else if (node.Tag != "!!null" && node.Value != "" || len(members) > 0) && (list == nil || !list.cut) {
			v.strays = append(v.strays, v.at(node.Line))
		}
		return
	}
	v.scratch = v.appendMembers(v.scratch[:0], members, false)
	if items != nil {
		items[0].JSON = bytes.Clone(v.scratch)
	}
	if items == nil {
		v.spoil(node.Line, "this object lacks its apiVersion or its kind")
	} else if why := misspelling(items[0]); why != "" && (hasMetadata || sequence.Kind == yaml.SequenceNode) {
		if helmAction.MatchString(own.APIVersion + own.Kind) {
			why = templateAdvice
		}
		v.spoil(node.Line, why)
	}
	v.resembles = true
	if !v.spoiled {
		v.items, v.nodes = append(v.items, items...), append(v.nodes, node)
	}
}

func isEncrypted(value string) bool { return strings.HasPrefix(value, "ENC[") }

func isForeignToList(m member) bool {
	return m.name != "apiVersion" && m.name != "kind" && m.name != "metadata"
}

// listed reads the items of a list.
func (v *converter) listed(sequence *yaml.Node, list header) {
	items := sequence.Content
	v.resembles = v.resembles || list.APIVersion != ""
	list.cut = list.APIVersion != "" && list.Kind == ""
	if !list.cut {
		v.objects(items, list)
		return
	}
	// Half an object would pass for a whole one that lacks something.
	last := sequence
	if len(items) > 0 {
		items, last = items[:len(items)-1], items[len(items)-1]
	}
	v.objects(items, list)
	v.problems = append(v.problems, Problem{Source: v.at(last.Line), Message: listCutOff})
}

func (v *converter) objects(nodes []*yaml.Node, list header) {
	for _, node := range nodes {
		v.object(resolve(node), &list)
	}
}

// memberSet keeps the last value of each name.
type memberSet struct {
	members []member
	// index is made only for a mapping so wide that searching it would be slow.
	index map[string]int
}

func (s *memberSet) put(m member) (earlier member) {
	i, found := s.index[m.name]
	if s.index == nil {
		i = slices.IndexFunc(s.members, func(other member) bool { return other.name == m.name })
		found = i >= 0
	}
	if found {
		earlier, s.members[i] = s.members[i], m
		return earlier
	}
	s.members = append(s.members, m)
	if s.index != nil {
		s.index[m.name] = len(s.members) - 1
	} else if len(s.members) > 32 {
		s.index = map[string]int{}
		for i, m := range s.members {
			s.index[m.name] = i
		}
	}
	return member{}
}

// members lists a mapping's keys once each. As in kubectl the last value counts, even one that "<<" merges in.
func (v *converter) members(node *yaml.Node) []member {
	defer v.leave()
	if !v.enter(node) || node.Kind != yaml.MappingNode {
		return nil
	}
	set := memberSet{members: make([]member, 0, len(node.Content)/2)}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		v.budget -= nodeCost + len(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			// {{ x }} is a mapping whose key is a mapping.
			v.spoil(key.Line, templateAdvice)
		case key.Tag == "!!merge":
			v.merge(&set, value)
		default:
			earlier := set.put(member{name: keyName(key), key: key, value: value})
			if earlier.key != nil && !earlier.merged && !v.repeats[key] {
				v.repeats[key] = true
				message := fmt.Sprintf("the key %q repeats line %d; only the last value counts", key.Value, v.at(earlier.key.Line).Line)
				v.problems = append(v.problems, Problem{Source: v.at(key.Line), Message: message, Harmless: true, Duplicate: true})
			}
		}
	}
	return set.members
}

// merge takes one mapping or several, of which the first wins.
func (v *converter) merge(set *memberSet, value *yaml.Node) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range slices.Backward(sources) {
		if resolve(source).Kind != yaml.MappingNode {
			v.spoil(source.Line, `not valid YAML: "<<" takes a mapping or a list of mappings`)
		}
		for _, m := range v.members(resolve(source)) {
			m.merged, v.budget = true, v.budget-nodeCost
			set.put(m)
		}
	}
}

// appendMembers is told with prose that it is inside text of the user's own, where anything may stand.
func (v *converter) appendMembers(out []byte, members []member, prose bool) []byte {
	out = append(out, '{')
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		key := m.name
		switch {
		case !prose && (key == "name" || key == "image") && templateAction.MatchString(m.value.Value):
			v.spoil(m.value.Line, templateAdvice)
		case !prose && isCurlyQuoted(m.key):
			v.spoil(m.key.Line, curlyAdvice)
		case m.key.Style == 0 && startsWithAny(key, invisible):
			v.spoil(m.key.Line, invisibleAdvice)
		case prose && key == "values.yaml" && m.value.Style == yaml.LiteralStyle:
			v.embeddedDuplicates(m.value)
		}
		out = v.appendValue(append(appendString(out, key), ':'), m.value, prose || key == "annotations" || key == "data" || key == "status" || key == "stringData")
	}
	return append(out, '}')
}

func startsWithAny(text, letters string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return first >= utf8.RuneSelf && strings.ContainsRune(letters, first)
}

func isCurlyQuoted(node *yaml.Node) bool {
	last, _ := utf8.DecodeLastRuneInString(node.Value)
	return node.Style == 0 && startsWithAny(node.Value, curlyQuotes) && strings.ContainsRune(curlyQuotes+`"'`, last)
}

// embeddedDuplicates looks into Helm values that a ConfigMap carries.
func (v *converter) embeddedDuplicates(text *yaml.Node) {
	if v.repeats[text] {
		return
	}
	v.repeats[text] = true
	roots, _ := documents([]byte(text.Value))
	inner := newConverter(chunk{text: []byte(text.Value), source: v.at(text.Line + 1)})
	for _, root := range roots {
		inner.appendValue(nil, root, true)
	}
	v.problems = append(v.problems, slices.DeleteFunc(inner.problems, func(p Problem) bool { return !p.Duplicate })...)
}

func (v *converter) appendValue(out []byte, node *yaml.Node, prose bool) []byte {
	node = resolve(node)
	defer v.leave()
	switch {
	case !v.enter(node):
		return out
	case node.Kind == yaml.MappingNode:
		return v.appendMembers(out, v.members(node), prose)
	case node.Kind != yaml.SequenceNode:
		if !prose && isCurlyQuoted(node) {
			v.spoil(node.Line, curlyAdvice)
		}
		return appendScalar(out, node)
	}
	out = append(out, '[')
	for i, item := range node.Content {
		if i > 0 {
			out = append(out, ',')
		}
		out = v.appendValue(out, item, prose)
	}
	return append(out, ']')
}

// literal is the JSON for a scalar that is no string, or empty.
// Kubernetes reads YAML 1.1, which has more words for true and false.
func literal(node *yaml.Node) string {
	if node.Style == 0 || node.Tag == "!!bool" {
		switch node.Value {
		case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON", "y", "Y":
			return "true"
		case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", "n", "N":
			return "false"
		}
	}
	switch node.Tag {
	case "!!null":
		return "null"
	case "!!int", "!!float":
		digits := strings.ReplaceAll(node.Value, "_", "")
		if number, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return strconv.FormatInt(number, 10)
		}
		if number, err := strconv.ParseUint(digits, 0, 64); err == nil {
			return strconv.FormatUint(number, 10)
		}
		if number, err := strconv.ParseFloat(digits, 64); err == nil && math.Abs(number) <= math.MaxFloat64 {
			text, _ := json.Marshal(number)
			return string(text)
		}
	}
	return ""
}

// keyName spells a key as kubectl does, for which "on" is "true" and "010" is "8".
func keyName(key *yaml.Node) string { return cmp.Or(literal(key), key.Value) }

func appendScalar(out []byte, node *yaml.Node) []byte {
	if text := literal(node); text != "" {
		return append(out, text...)
	}
	if node.Tag == "!!binary" {
		if data, err := base64.StdEncoding.DecodeString(node.Value); err == nil {
			return appendString(out, strings.ToValidUTF8(string(data), "\ufffd"))
		}
	}
	return appendString(out, node.Value)
}

func appendString(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text)
	return append(out, quoted...)
}
