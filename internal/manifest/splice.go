package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/cluster"
)

// splice inserts text at an offset, and drops the given number of bytes there. Only an empty value such as null is ever dropped.
type splice struct {
	at, drop int
	text     string
}

// splicer computes the splices for one file. If it cannot express a change, it does nothing, and the edit then fails its verification.
type splicer struct {
	place
	layout
	text    []byte
	splices []splice
	// extended records the new value of each node, since an alias may lead to the node again.
	extended map[*yaml.Node]json.RawMessage
}

// withInsertions returns the text with the first alternative of each insertion.
func (d *fileEdit) withInsertions(insertions []Insertion) []byte {
	s := &splicer{text: d.text, extended: map[*yaml.Node]json.RawMessage{}}
	for _, g := range insertions {
		s.place = d.places[g.Item]
		at := member{value: s.root}
		for _, key := range g.Path {
			at = findMember(Resolve(at.value), key)
		}
		if at.key != nil {
			s.layout = layoutOf(s.place, d.text, at)
			s.extend(at, s.root.Style&yaml.FlowStyle != 0, At(d.items[g.Item].JSON, g.Path...), g.Alternatives[0])
		}
	}
	slices.SortStableFunc(s.splices, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	var out []byte
	done := 0
	for _, one := range s.splices {
		out = append(append(out, d.text[min(done, one.at):one.at]...), one.text...)
		done = one.at + one.drop
	}
	return append(out, d.text[done:]...)
}

func (s *splicer) insert(at int, text string) {
	s.splices = append(s.splices, splice{at: at, text: text})
}

// insertLines adds lines after the line that ends at an offset, and gives them the same line ending.
func (s *splicer) insertLines(end int, lines []string) {
	ending := s.endingAt(end)
	s.insert(end, ending+strings.Join(lines, ending))
}

func (s *splicer) endingAt(at int) string {
	return cmp.Or(string(lineEnd.Find(s.text[at:])), string(lineEnd.Find(s.text)), "\n")
}

func (s *splicer) extend(at member, inFlow bool, have, want json.RawMessage) {
	node := Resolve(at.value)
	switch {
	case Same(have, want), Same(s.extended[node], want):
	case at.value.Kind == yaml.AliasNode && node.Kind == yaml.MappingNode:
		// The anchor stays as it is. This alias becomes a mapping that merges the anchor and adds the new keys.
		start := s.offset(at.value)
		s.insert(start, "{<<: ")
		s.insert(start+len("*")+len(at.value.Value), ", "+inner(s.flow(changed(have, want)))+"}")
	case s.extended[node] != nil:
	case node.Kind == yaml.MappingNode:
		s.extended[node] = want
		s.extendMapping(node, have, want)
	case node.Kind == yaml.SequenceNode:
		s.extended[node] = want
		s.extendSequence(node, have, want)
	case node.Tag == "!!null" && node.Anchor == "" && at.key != nil:
		s.fill(at, inFlow, want)
	}
}

// changed returns the members of want that differ from those of have.
func changed(have, want json.RawMessage) json.RawMessage {
	before, after := fieldsOf(have), fieldsOf(want)
	maps.DeleteFunc(after, func(key string, value json.RawMessage) bool { return Same(before[key], value) })
	return cluster.JSON(after)
}

func (s *splicer) fill(at member, inFlow bool, want json.RawMessage) {
	key := s.offset(at.key)
	switch {
	case at.value.Value != "":
		s.splices = append(s.splices, splice{s.offset(at.value), len(at.value.Value), s.flow(want)})
	case inFlow:
		s.insert(key+bytes.IndexByte(s.text[key:], ':')+1, " "+s.flow(want))
	default:
		end, _ := endOfLine(s.text, key)
		s.insertLines(end, s.below(parseValue(want), at.key.Column-1))
	}
}

func (s *splicer) extendMapping(node *yaml.Node, have, want json.RawMessage) {
	before, added := fieldsOf(have), fieldsOf(changed(have, want))
	isFlow := node.Style&yaml.FlowStyle != 0
	for _, name := range slices.Sorted(maps.Keys(added)) {
		// A value that "<<" merges in is shared with other mappings, so it is overridden and not edited.
		if m := findMember(node, name); m.key != nil && (!m.merged || Same(s.extended[m.value], added[name])) {
			s.extend(m, isFlow, before[name], added[name])
			delete(added, name)
		}
	}
	if len(added) == 0 {
		return
	}
	// In kubectl, a key overrides a merged one only if it comes after the last "<<".
	var merge *yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			merge = pair[0]
		}
	}
	more := cluster.JSON(added)
	switch {
	case isFlow && (merge != nil || len(node.Content) == 0):
		s.appendToFlow(node, more)
	case isFlow:
		// The new keys go first, so that no existing line needs a comma.
		first := node.Content[0]
		if indent, alone := s.indentOf(first); alone {
			ending := s.endingAt(s.offset(first))
			s.insert(s.offset(first), s.spread(more, indent, ending)+","+ending+indent)
		} else {
			s.insert(s.offset(first), inner(s.flow(more))+", ")
		}
	case merge != nil:
		s.insertLines(endOfBlock(s.text, s.offset(merge), merge.Column-1), s.block(parseValue(more), merge.Column-1))
	default:
		// The new keys go first, so that they cannot become a part of a block scalar.
		s.insertLines(s.endBefore(node.Content[0].Line), s.block(parseValue(more), node.Content[0].Column-1))
	}
}

// endBefore returns the end of the nearest line above that is neither blank nor a comment. So a comment stays with its key.
func (s *splicer) endBefore(line int) (end int) {
	for i := line - 2; i >= 0; i-- {
		end, _ = endOfLine(s.text, s.starts[i])
		if content := bytes.TrimSpace(s.text[s.starts[i]:end]); len(content) > 0 && content[0] != '#' {
			break
		}
	}
	return end
}

// indentOf returns the text before a node on its line, and whether that text is only white space.
func (s *splicer) indentOf(node *yaml.Node) (string, bool) {
	before := string(s.text[s.starts[node.Line-1]:s.offset(node)])
	return before, strings.TrimSpace(before) == ""
}

func (s *splicer) extendSequence(node *yaml.Node, have, want json.RawMessage) {
	var before, after []json.RawMessage
	err := errors.Join(json.Unmarshal(have, &before), json.Unmarshal(want, &after))
	if err != nil || len(before) != len(node.Content) || len(after) < len(before) {
		return
	}
	isFlow := node.Style&yaml.FlowStyle != 0
	for i, item := range node.Content {
		s.extend(member{value: item}, isFlow, before[i], after[i])
	}
	switch more := cluster.JSON(after[len(before):]); {
	case len(after) == len(before):
	case isFlow:
		s.appendToFlow(node, more)
	default:
		last := s.offset(node.Content[len(node.Content)-1])
		dash := bytes.LastIndexByte(s.text[:last], '-')
		indent := dash - bytes.LastIndexAny(s.text[:dash], "\r\n") - 1
		s.insertLines(endOfBlock(s.text, last, indent), s.block(parseValue(more), indent))
	}
}

func (s *splicer) appendToFlow(node *yaml.Node, more json.RawMessage) {
	open, last := insideFlow(s.text, s.offset(node))
	if last == open || len(node.Content) == 0 {
		s.insert(open, inner(s.flow(more)))
		return
	}
	comma := ","
	if s.text[last-1] == ',' {
		comma = ""
	}
	if indent, alone := s.indentOf(node.Content[0]); alone {
		ending := s.endingAt(last)
		s.insert(last, comma+ending+indent+s.spread(more, indent, ending))
	} else {
		s.insert(last, comma+" "+inner(s.flow(more)))
	}
}
