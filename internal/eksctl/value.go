package eksctl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

// value is a part of a ClusterConfig. Its methods convert it, and tell the reader what was read and what is wrong.
type value struct {
	*config.Value
	reader *reader
}

// children are the entries of a mapping, or the items of a list.
func (v value) children() []value {
	return lists.Map(v.Items, func(item *config.Value) value { return value{item, v.reader} })
}

// fail records only the first problem of a field, because later ones follow from it.
func (v value) fail(message string) {
	if !v.reader.failed[v.Field] {
		v.reader.failed[v.Field] = true
		v.reader.problems = append(v.reader.problems, config.Problem{Line: v.Line, Field: v.Field, Message: message})
	}
}

// entries are the values of a mapping.
func (v value) entries() []value {
	if v.Shape != config.Mapping && v.isSet() {
		v.fail(`must be a mapping of "name: value" lines`)
		return nil
	}
	return v.children()
}

// field returns a field of a mapping. A missing field is a null value with the line of its parent.
func (v value) field(key string) value {
	v.reader.read[v.Value] = append(v.reader.read[v.Value], key)
	for _, entry := range v.entries() {
		if entry.Key == key {
			return entry
		}
	}
	return value{&config.Value{Key: key, Field: strings.TrimPrefix(v.Field+"."+key, "."), Line: v.Line}, v.reader}
}

// fieldFor is like field, and also records that the value becomes the field "to" of dormer's configuration.
func (v value) fieldFor(key, to string) value {
	entry := v.field(key)
	if entry.isSet() || v.reader.origins[to].Value == nil {
		v.reader.origins[to] = entry
	}
	return entry
}

func (v value) isSet() bool { return v.Shape != config.Null }

func (v value) items() []value {
	if v.Shape != config.List && v.isSet() {
		v.fail(`must be a list, with each item on a line that starts with "- "`)
		return nil
	}
	return v.children()
}

// verbatim reads a string that may contain any character, including curly quotes.
func (v value) verbatim() string {
	if v.Shape == config.List || v.Shape == config.Mapping {
		v.fail("must be a single value, not a list or a mapping")
	}
	return v.Text
}

func (v value) text() string {
	if strings.ContainsAny(v.Text, "‘’“”") {
		v.fail(v.Text + " contains a curly quote; use straight quotes or none")
	}
	return v.verbatim()
}

func (v value) texts() []string { return lists.Unique(lists.Map(v.items(), value.text)) }

// booleans lists the booleans of YAML 1.1, which eksctl accepts.
var booleans = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

func (v value) boolean(fallback bool) bool {
	on, known := booleans[strings.ToLower(v.text())]
	if !known && v.isSet() {
		v.fail(fmt.Sprintf("%q is not allowed; use true or false", v.Text))
	}
	return on || !known && fallback
}

// number returns nil if the value is missing.
func (v value) number() *int {
	n, err := strconv.Atoi(v.text())
	if err == nil && n >= 0 {
		return &n
	}
	if v.isSet() {
		v.fail(fmt.Sprintf("%q is not allowed; use a whole number, 0 or more", v.Text))
	}
	return nil
}

// numberOrZero returns 0 if the value is missing.
func (v value) numberOrZero() int { return ptr.Deref(v.number(), 0) }

// pairs reads labels or tags, except those for which skip returns true. "to" is the field of dormer's configuration.
func (v value) pairs(to string, skip func(value) bool) (pairs map[string]string) {
	for _, pair := range v.entries() {
		if !skip(pair) {
			pairs = with(pairs, pair.Key, pair.text())
			v.reader.origins[to+"."+pair.Key] = pair
		}
	}
	return pairs
}

func with(pairs map[string]string, key, text string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[key] = text
	return pairs
}

// isBlank reports whether a value is empty, zero or false.
func (v value) isBlank() bool {
	on, known := booleans[strings.ToLower(v.Text)]
	switch v.Shape {
	case config.List:
		return len(v.Items) == 0
	case config.Mapping:
		return !slices.ContainsFunc(v.children(), func(item value) bool { return !item.isBlank() })
	}
	return v.Text == "" || v.Text == "0" || known && !on
}

// refuse reports an unsupported field, unless its value is blank.
func (v value) refuse(advice string) {
	if !v.isBlank() {
		v.fail(notSupported + "; " + advice)
	}
}

func (v value) refuseAll(keys string) {
	for key := range strings.FieldsSeq(keys) {
		v.field(key).refuse("remove it")
	}
}

// only reports a field whose value differs from what dormer always does.
func (v value) only(allowed ...string) {
	text := v.text()
	if on, known := booleans[strings.ToLower(text)]; known {
		text = strconv.FormatBool(on)
	}
	if text != "" && !slices.ContainsFunc(allowed, func(word string) bool { return strings.EqualFold(word, text) }) {
		v.fail(fmt.Sprintf("dormer does not support %q; use %s, or remove it", v.Text, allowed[0]))
	}
}

// finishRefusing is finish for a mapping with fields that eksctl knows, and that dormer accepts only if they are blank.
// unsupported lists them, separated by spaces.
func (v value) finishRefusing(unsupported string) {
	v.refuseAll(unsupported)
	v.finish()
}

// finish reports the fields of a mapping that were not read.
func (v value) finish() {
	known := v.reader.read[v.Value]
	for _, entry := range v.entries() {
		if slices.Contains(known, entry.Key) {
			continue
		}
		if key, found := lists.Lookup(known, func(key string) bool { return strings.EqualFold(key, strings.TrimSpace(entry.Key)) }); found {
			entry.fail("unknown field; eksctl spells it " + key)
		} else {
			entry.fail("unknown field; check its spelling and its indentation")
		}
	}
}
