package recording

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

type element = awsquery.Element

// itemName is what a service calls the members of a list.
func itemName(service string) string {
	if service == "ec2" {
		return "item"
	}
	return "member"
}

// jsonOf converts an element to a JSON list, object or string. It returns nil for an empty element.
func jsonOf(service string, e *element) json.RawMessage {
	var items []json.RawMessage
	fields := map[string]json.RawMessage{}
	for _, child := range e.Children {
		switch name, value := child.XMLName.Local, jsonOf(service, child); {
		case value == nil:
		case name == itemName(service):
			items = append(items, value)
		default:
			fields[name] = value
		}
	}
	var data []byte
	switch {
	case len(items) > 0:
		data, _ = json.Marshal(items)
	case len(fields) > 0:
		data, _ = json.Marshal(fields)
	case len(e.Children) == 0 && strings.TrimSpace(e.Text) != "":
		data, _ = json.Marshal(e.Text)
	}
	return data
}

// elementOf is the reverse of jsonOf, for a value as encoding/json decodes it.
func elementOf(service, name string, value any) *element {
	e := &element{XMLName: xml.Name{Local: name}}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			e.Children = append(e.Children, elementOf(service, itemName(service), item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			e.Children = append(e.Children, elementOf(service, key, value[key]))
		}
	default:
		// A fixture may leave a number or a boolean unquoted.
		e.Text = fmt.Sprint(value)
	}
	return e
}

// nested wraps XML in the elements of a path such as "reservationSet/item".
func nested(path string, content []byte) []byte {
	for _, name := range slices.Backward(strings.Split(path, "/")) {
		content = fmt.Appendf(nil, "<%s>%s</%[1]s>", name, content)
	}
	return content
}

func encodeXML(elements []*element) []byte {
	var text bytes.Buffer
	// Every element has a name, so this cannot fail.
	_ = xml.NewEncoder(&text).Encode(elements)
	return text.Bytes()
}
