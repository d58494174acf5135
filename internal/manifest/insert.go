package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// Insertion is a request to add fields to a mapping inside an object.
type Insertion struct {
	// Item is the index of the object among those that Parse returns for the file.
	Item int
	Path []string
	// Alternatives lists what the mapping may become, best first. Each one only adds keys and appends to lists.
	Alternatives []json.RawMessage
}

// fileEdit is a file that is being edited.
type fileEdit struct {
	text  []byte
	items []Item
	// places has the position of each item in text.
	places []place
}

// Insert edits a file by inserting text and filling in empty values. It parses the result to verify that nothing else has changed.
// If no alternative for an item passes that check, the item stays as it was and is listed in failed.
func Insert(data []byte, insertions []Insertion) (edited []byte, failed []int, err error) {
	if bytes.HasPrefix(data, []byte(gzipMagic)) {
		return nil, nil, errors.New("it is compressed; unpack it first")
	}
	text, codec := Editable(data)
	d := &fileEdit{text: text}
	d.items, _ = Parse("", data)
	d.places, err = locate(text)
	if err != nil || len(d.places) != len(d.items) {
		return nil, nil, errors.New("it cannot be written back without changing other bytes; save it as plain YAML or JSON in UTF-8")
	}
	edited = data
	var accepted []Insertion
	var try func(batch []Insertion)
	try = func(batch []Insertion) {
		all := slices.Concat(batch, accepted)
		result, err := codec.NewEncoder().Bytes(d.withInsertions(all))
		if err == nil && d.verify(result, all) {
			edited, accepted = result, all
		} else if half := len(batch) / 2; half > 0 {
			// The later half goes first. An anchor comes before its aliases, and may change only if they need the same change.
			try(batch[half:])
			try(batch[:half])
		} else if one := batch[0]; len(one.Alternatives) > 1 {
			try([]Insertion{{one.Item, one.Path, one.Alternatives[1:]}})
		} else {
			failed = append(failed, one.Item)
		}
	}
	if len(insertions) > 0 {
		try(insertions)
	}
	return edited, failed, nil
}

// verify reports whether a file contains exactly the objects that the insertions ask for.
func (d *fileEdit) verify(data []byte, insertions []Insertion) bool {
	want := slices.Clone(d.items)
	for _, g := range insertions {
		want[g.Item].JSON = With(want[g.Item].JSON, g.Path, g.Alternatives[0])
	}
	got, problems := Parse("", data)
	return !slices.ContainsFunc(problems, Problem.IsError) &&
		slices.EqualFunc(got, want, func(a, b Item) bool { return Same(a.JSON, b.JSON) })
}
