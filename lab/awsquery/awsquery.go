// Package awsquery reads the requests and responses of AWS's query protocol, for the simulation and for the recordings.
package awsquery

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"
)

// Element is a generic XML element, so that the lab can edit a response and keep the fields that it does not know.
type Element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*Element `xml:",any"`
}

// All finds the elements at a path such as "tagSet/item".
func (e *Element) All(path string) []*Element {
	name, rest, deeper := strings.Cut(path, "/")
	var found []*Element
	for _, child := range e.Children {
		switch {
		case child.XMLName.Local != name:
		case deeper:
			found = append(found, child.All(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

// Texts lists the texts of the elements at a path.
func (e *Element) Texts(path string) []string {
	var texts []string
	for _, found := range e.All(path) {
		texts = append(texts, found.Text)
	}
	return texts
}

// Get returns the text of the first element at a path, or "".
func (e *Element) Get(path string) string { return append(e.Texts(path), "")[0] }

// At returns the first element at a path, and creates it if there is none.
func (e *Element) At(path string) *Element {
	for name := range strings.SplitSeq(path, "/") {
		if len(e.All(name)) == 0 {
			e.Children = append(e.Children, &Element{XMLName: xml.Name{Local: name}})
		}
		e = e.All(name)[0]
	}
	return e
}

// Values reads a request's list such as ImageId.1, ImageId.2.
func Values(form url.Values, name string) []string {
	var list []string
	for i := 1; form.Has(fmt.Sprint(name, ".", i)); i++ {
		list = append(list, form.Get(fmt.Sprint(name, ".", i)))
	}
	return list
}
