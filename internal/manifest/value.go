package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// valuesFile matches Helm values, where a repeated key can lose a node selector.
var valuesFile = regexp.MustCompile(`(?i)values[^/\\]*\.ya?ml$`)

// value is a document or an item of a list, from YAML or JSON. It may not be a Kubernetes object.
type value struct {
	header
	json   json.RawMessage
	fields map[string]json.RawMessage
	source Source
	// list is nil for a document.
	list *header
	// problems were found in its text.
	problems []Problem
}

func newValue(data json.RawMessage, source Source, list *header) value {
	v := value{json: data, fields: fieldsOf(data), source: source, list: list}
	v.APIVersion, v.Kind = stringOf(v.fields["apiVersion"]), stringOf(v.fields["kind"])
	return v
}

// stringOf returns a JSON string without its quotes, nothing for null, and any other value as it is written.
func stringOf(data json.RawMessage) (text string) {
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

func (v value) hasItems() bool { return bytes.HasPrefix(v.fields["items"], []byte("[")) }

func (v value) isList() bool {
	return v.mayBeList() && (v.hasItems() || string(v.fields["items"]) == "null")
}

// hasKey also finds a key that has the wrong case, or the wrong characters around it.
func (v value) hasKey(name string) bool {
	for key := range v.fields {
		if strings.EqualFold(strings.Trim(key, curlyQuotes+invisible+notUTF8+`"`), name) {
			return true
		}
	}
	return false
}

// hasOtherKeys reports whether there is a key that an empty list does not have.
func (v value) hasOtherKeys() bool {
	for key := range v.fields {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			return true
		}
	}
	return false
}

func (v value) item() Item {
	item := Item{APIVersion: v.APIVersion, Kind: v.Kind, JSON: v.json, Source: v.source}
	if v.list != nil {
		item.List = cmp.Or(v.list.Kind, "List")
		// The items of a PodList do not say that they are pods.
		if kind := strings.TrimSuffix(v.list.Kind, "List"); v.Kind == "" || v.Kind == kind {
			item.APIVersion, item.Kind = cmp.Or(v.APIVersion, v.list.APIVersion), kind
		}
	}
	return item
}

// object returns a value that is not a list as an item, or says why it is not one.
func (c chunk) object(v value) parsed {
	item := v.item()
	var reason string
	switch {
	case isEncrypted(v.APIVersion) || isEncrypted(v.Kind):
		isWorkload := bytes.Contains(v.fields["spec"], []byte(`"containers":`)) || v.hasItems()
		return parsed{problems: []Problem{{Source: v.source, Message: encrypted, Harmless: true, HidesWorkload: isWorkload}}, isManifest: true}
	case v.Kind == "List" && v.APIVersion == "v1" && v.hasOtherKeys():
		reason = "this List must have its objects in a sequence under items"
	case item.APIVersion == "" || item.Kind == "":
		hasType := v.fields["apiVersion"] != nil || v.fields["kind"] != nil || v.hasKey("apiVersion") && v.hasKey("kind")
		if !v.hasKey("metadata") || !hasType && !resemblesManifest(c.text) || v.isInTruncatedList() {
			return v.nonObject()
		}
		reason = "this object lacks its apiVersion or its kind; add the missing key"
	case v.hasKey("metadata") || v.hasItems():
		reason = typeMistake(item)
		if reason != "" && helmAction.MatchString(v.APIVersion+v.Kind) {
			reason = templateAdvice
		}
	}
	result := parsed{problems: v.problems, isManifest: true}
	switch {
	case slices.ContainsFunc(v.problems, Problem.IsError):
	case reason != "":
		result.problems = append(result.problems, Problem{Source: v.source, Message: reason})
	default:
		result.items = []Item{item}
	}
	return result
}

func (v value) isInTruncatedList() bool { return v.list != nil && v.list.truncated }

// nonObject handles a value that is not meant to be a Kubernetes object.
func (v value) nonObject() parsed {
	switch {
	case valuesFile.MatchString(v.source.File):
		duplicates := slices.DeleteFunc(v.problems, Problem.IsError)
		return parsed{problems: duplicates, isManifest: len(duplicates) > 0}
	case slices.Contains([]string{"null", `""`, "{}"}, string(v.json)), v.isInTruncatedList():
		return parsed{}
	}
	return parsed{nonObjects: []Source{v.source}}
}

func isEncrypted(value string) bool { return strings.HasPrefix(value, "ENC[") }

func duplicateKey(key string, at Source, earlierLine int) Problem {
	message := fmt.Sprintf("the key %q repeats line %d; only the last value counts", key, earlierLine)
	return Problem{Source: at, Message: message, Harmless: true, Duplicate: true}
}
