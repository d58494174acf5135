package aws

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

type element = awsquery.Element

func parseXML(data []byte) (*element, error) {
	var tidy func(*element)
	tidy = func(e *element) {
		e.XMLName.Space = ""
		if len(e.Children) > 0 {
			e.Text = ""
		}
		for _, child := range e.Children {
			tidy(child)
		}
	}
	root := &element{}
	err := xml.Unmarshal(data, root)
	tidy(root)
	return root, err
}

func tree(name string, children ...*element) *element {
	return &element{XMLName: xml.Name{Local: name}, Children: children}
}

// record builds an element from pairs of child names and values. A name may be a path.
func record(name string, pairs ...any) *element {
	e := tree(name)
	for pair := range slices.Chunk(pairs, 2) {
		e.At(fmt.Sprint(pair[0])).Text = fmt.Sprint(pair[1])
	}
	return e
}

// params builds a request of the query protocol from pairs of names and values.
func params(action string, pairs ...string) url.Values {
	form := url.Values{"Action": {action}}
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(pair[0], pair[1])
	}
	return form
}

// under returns the parameters whose names start with prefix, with the prefix removed.
func under(form url.Values, prefix string) url.Values {
	part := url.Values{}
	for name, values := range form {
		if rest, found := strings.CutPrefix(name, prefix); found {
			part[rest] = values
		}
	}
	return part
}

// structures reads a list such as Filter.1.Name, Filter.2.Name.
func structures(form url.Values, name string) []url.Values {
	var list []url.Values
	for {
		item := under(form, fmt.Sprintf("%s.%d.", name, len(list)+1))
		if len(item) == 0 {
			return list
		}
		list = append(list, item)
	}
}

func setValues(form url.Values, name string, list []string) {
	for i, value := range list {
		form.Set(fmt.Sprint(name, ".", i+1), value)
	}
}

// without returns a copy of form that omits the parameters whose names start with any of the prefixes.
func without(form url.Values, prefixes ...string) url.Values {
	rest := maps.Clone(form)
	maps.DeleteFunc(rest, func(name string, _ []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return rest
}

// sorted lists a map's values by key.
func sorted[V any](m map[string]V) []V {
	var list []V
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, m[key])
	}
	return list
}
