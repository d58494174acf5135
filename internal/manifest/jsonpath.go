package manifest

import (
	"bytes"
	"encoding/json"
	"reflect"

	"dormer.dev/dormer/internal/cluster"
)

// Same reports whether two JSON texts have the same value.
func Same(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func fieldsOf(object json.RawMessage) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || fields == nil {
		return map[string]json.RawMessage{}
	}
	return fields
}

// At returns the value at a path of a JSON object, or nil.
func At(object json.RawMessage, path ...string) json.RawMessage {
	for _, key := range path {
		object = fieldsOf(object)[key]
	}
	return object
}

// With returns a copy of a JSON object with a value at a path. A nil value deletes the key.
func With(object json.RawMessage, path []string, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	fields := fieldsOf(object)
	fields[path[0]] = With(fields[path[0]], path[1:], value)
	if fields[path[0]] == nil {
		delete(fields, path[0])
	}
	return cluster.JSON(fields)
}
