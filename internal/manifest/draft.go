package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// Insertion asks that a mapping inside an object come to hold more.
type Insertion struct {
	// Item counts the objects of the file, as Parse lists them.
	Item int
	Path []string
	// Alternatives lists what the mapping may become, best first. Each only adds keys and appends to lists.
	Alternatives []json.RawMessage
}

// draft is a file that is being edited.
type draft struct {
	text  []byte
	items []Item
	// places holds where each item stands in text.
	places []place
}

// Insert edits a file by inserting text and filling empty values, and reads the
// result again to prove that nothing else changed. It lists the items for
// which no way passed that proof, and leaves those as they were.
func Insert(data []byte, growths []Insertion) (edited []byte, failed []int, err error) {
	if bytes.HasPrefix(data, []byte(gzipMagic)) {
		return nil, nil, errors.New("it is compressed; unpack it first")
	}
	text, codec := Editable(data)
	d := &draft{text: text}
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
		if result, err := codec.NewEncoder().Bytes(d.grown(all)); err == nil && d.proves(result, all) {
			edited, accepted = result, all
		} else if half := len(batch) / 2; half > 0 {
			// Aliases come after their anchor, which can change only if they are known to want the same.
			try(batch[half:])
			try(batch[:half])
		} else if one := batch[0]; len(one.Alternatives) > 1 {
			try([]Insertion{{one.Item, one.Path, one.Alternatives[1:]}})
		} else {
			failed = append(failed, one.Item)
		}
	}
	if len(growths) > 0 {
		try(growths)
	}
	return edited, failed, nil
}

// proves reports whether a file holds exactly the objects that were asked for.
func (d *draft) proves(data []byte, growths []Insertion) bool {
	want := slices.Clone(d.items)
	for _, g := range growths {
		want[g.Item].JSON = With(want[g.Item].JSON, g.Path, g.Alternatives[0])
	}
	got, problems := Parse("", data)
	return !slices.ContainsFunc(problems, Problem.IsError) &&
		slices.EqualFunc(got, want, func(a, b Item) bool { return Same(a.JSON, b.JSON) })
}
