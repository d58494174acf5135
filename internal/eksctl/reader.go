package eksctl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/config"
)

const notSupported = "dormer does not support this setting"

// reader reads the values of a ClusterConfig. It records which fields were read, so that finish can report all others.
type reader struct {
	read map[*config.Value][]string
	// origins maps a field of dormer's configuration to the value that it came from.
	origins  map[string]*config.Value
	problems []config.Problem
	failed   map[string]bool
	notes    []note
}

// note is a message for the user, with the fields that caused it.
type note struct {
	text   string
	fields []string
}

// fail records only the first problem of a field, because later ones follow from it.
func (r *reader) fail(v *config.Value, message string) {
	if !r.failed[v.Field] {
		r.failed[v.Field] = true
		r.problems = append(r.problems, config.Problem{Line: v.Line, Field: v.Field, Message: message})
	}
}

func (r *reader) note(text string, about ...*config.Value) {
	i := slices.IndexFunc(r.notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i = len(r.notes)
		r.notes = append(r.notes, note{text: text})
	}
	for _, v := range about {
		r.notes[i].fields = append(r.notes[i].fields, v.Field)
	}
}

func (r *reader) formatNotes() (notes []string) {
	for _, n := range r.notes {
		if len(n.fields) > 0 {
			n.text = strings.Join(distinct(n.fields), ", ") + ": " + n.text
		}
		notes = append(notes, n.text)
	}
	return notes
}

// entries are the values of a mapping.
func (r *reader) entries(v *config.Value) []*config.Value {
	if v.Shape != config.Mapping && v.Shape != config.Null {
		r.fail(v, `must be a mapping of "name: value" lines`)
		return nil
	}
	return v.Items
}

// field returns a field of a mapping. A missing field is a null value with the line of its parent.
func (r *reader) field(parent *config.Value, key string) *config.Value {
	r.read[parent] = append(r.read[parent], key)
	for _, v := range r.entries(parent) {
		if v.Key == key {
			return v
		}
	}
	return &config.Value{Key: key, Field: strings.TrimPrefix(parent.Field+"."+key, "."), Line: parent.Line}
}

// fieldFor is like field, and also records that the value becomes the field "to" of dormer's configuration.
func (r *reader) fieldFor(parent *config.Value, key, to string) *config.Value {
	v := r.field(parent, key)
	if v.Shape != config.Null || r.origins[to] == nil {
		r.origins[to] = v
	}
	return v
}

func (r *reader) items(v *config.Value) []*config.Value {
	if v.Shape != config.List && v.Shape != config.Null {
		r.fail(v, `must be a list, with each item on a line that starts with "- "`)
		return nil
	}
	return v.Items
}

// verbatim reads a string that may contain any character, including curly quotes.
func (r *reader) verbatim(v *config.Value) string {
	if v.Shape == config.List || v.Shape == config.Mapping {
		r.fail(v, "must be a single value, not a list or a mapping")
	}
	return v.Text
}

func (r *reader) text(v *config.Value) string {
	if strings.ContainsAny(v.Text, "‘’“”") {
		r.fail(v, v.Text+" contains a curly quote; use straight quotes or none")
	}
	return r.verbatim(v)
}

func (r *reader) texts(v *config.Value) (texts []string) {
	for _, item := range r.items(v) {
		texts = append(texts, r.text(item))
	}
	return distinct(texts)
}

// booleans lists the booleans of YAML 1.1, which eksctl accepts.
var booleans = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

func (r *reader) boolean(v *config.Value, fallback bool) bool {
	value, known := booleans[strings.ToLower(r.text(v))]
	if !known && v.Shape != config.Null {
		r.fail(v, fmt.Sprintf("%q is not allowed; use true or false", v.Text))
	}
	return value || !known && fallback
}

// number returns nil if the value is missing.
func (r *reader) number(v *config.Value) *int {
	value, err := strconv.Atoi(r.text(v))
	if err == nil && value >= 0 {
		return &value
	}
	if v.Shape != config.Null {
		r.fail(v, fmt.Sprintf("%q is not allowed; use a whole number, 0 or more", v.Text))
	}
	return nil
}

// pairs reads labels or tags, except those for which skip returns true. "to" is the field of dormer's configuration.
func (r *reader) pairs(v *config.Value, to string, skip func(*config.Value) bool) (pairs map[string]string) {
	for _, pair := range r.entries(v) {
		if !skip(pair) {
			pairs = with(pairs, pair.Key, r.text(pair))
			r.origins[to+"."+pair.Key] = pair
		}
	}
	return pairs
}

func with(pairs map[string]string, key, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[key] = value
	return pairs
}

// isBlank reports whether a value is empty, zero or false.
func isBlank(v *config.Value) bool {
	on, known := booleans[strings.ToLower(v.Text)]
	switch v.Shape {
	case config.List:
		return len(v.Items) == 0
	case config.Mapping:
		return !slices.ContainsFunc(v.Items, func(item *config.Value) bool { return !isBlank(item) })
	}
	return v.Text == "" || v.Text == "0" || known && !on
}

// refuse reports an unsupported field, unless its value is blank.
func (r *reader) refuse(v *config.Value, advice string) {
	if !isBlank(v) {
		r.fail(v, notSupported+"; "+advice)
	}
}

func (r *reader) refuseAll(parent *config.Value, keys string) {
	for key := range strings.FieldsSeq(keys) {
		r.refuse(r.field(parent, key), "remove it")
	}
}

// only reports a field whose value differs from what dormer always does.
func (r *reader) only(v *config.Value, allowed ...string) {
	text := r.text(v)
	if value, known := booleans[strings.ToLower(text)]; known {
		text = strconv.FormatBool(value)
	}
	if text != "" && !slices.ContainsFunc(allowed, func(word string) bool { return strings.EqualFold(word, text) }) {
		r.fail(v, fmt.Sprintf("dormer does not support %q; use %s, or remove it", v.Text, allowed[0]))
	}
}

// finish reports the fields of a mapping that were not read.
// unsupported lists, separated by spaces, the fields that eksctl knows and that dormer accepts only if they are blank.
func (r *reader) finish(v *config.Value, unsupported string) {
	r.refuseAll(v, unsupported)
	known := r.read[v]
	for _, entry := range r.entries(v) {
		if slices.Contains(known, entry.Key) {
			continue
		}
		message := "unknown field"
		if i := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(key, strings.TrimSpace(entry.Key)) }); i >= 0 {
			message += "; eksctl spells it " + known[i]
		} else {
			message += "; check its spelling and its indentation"
		}
		r.fail(entry, message)
	}
}

// validate runs dormer's own validation, and reports each problem at the eksctl value that caused it.
func (r *reader) validate(c *config.Config) {
	lines := map[string]int{}
	for field, v := range r.origins {
		lines[field] = v.Line
	}
	for _, problem := range c.Complete(lines) {
		field := problem.Field
		for r.origins[field] == nil {
			field = field[:max(0, strings.LastIndexAny(field, ".["))]
		}
		v := r.origins[field]
		// In a list, the item has its own line.
		i := slices.IndexFunc(v.Items, func(item *config.Value) bool {
			return v.Shape == config.List && strings.HasPrefix(problem.Message, strconv.Quote(item.Text))
		})
		if i >= 0 {
			v = v.Items[i]
		}
		r.fail(v, problem.Message)
	}
}

// distinct removes duplicates, and keeps the order.
func distinct(texts []string) (kept []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			kept = append(kept, text)
		}
	}
	return kept
}
