package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Insertion asks that a mapping inside an object come to hold more.
type Insertion struct {
	// Item counts the objects of the file, as Parse lists them.
	Item int
	Path []string
	// Ways lists what the mapping may become, best first. Each only adds keys and appends to lists.
	Ways []json.RawMessage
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
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return nil, nil, errors.New("it is compressed; unpack it first")
	}
	codec := exactEncoding(data)
	d := &draft{}
	d.items, _ = Parse("", data)
	d.text, err = codec.NewDecoder().Bytes(data)
	if again, _ := codec.NewEncoder().Bytes(d.text); err != nil || !bytes.Equal(again, data) {
		return nil, nil, errors.New("its encoding is damaged, so it cannot be written back as it was")
	}
	d.places, err = locate(d.text)
	if err != nil || len(d.places) != len(d.items) {
		return nil, nil, errors.Join(errors.New("its objects can be read, but not edited in this form; save them as plain YAML or JSON"), err)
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
		} else if one := batch[0]; len(one.Ways) > 1 {
			try([]Insertion{{one.Item, one.Path, one.Ways[1:]}})
		} else {
			failed = append(failed, one.Item)
		}
	}
	if len(growths) > 0 {
		try(growths)
	}
	return edited, failed, nil
}

// exactEncoding keeps a byte order mark, and stray bytes of UTF-8, as part of the text.
func exactEncoding(data []byte) encoding.Encoding {
	start := data[:min(len(data), 4)]
	switch {
	case wideEncoding(start) == nil:
		return encoding.Nop
	case string(start) == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case string(start) == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case start[0] == 0 || start[0] == 0xfe:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// proves reports whether a file holds exactly the objects that were asked for.
func (d *draft) proves(data []byte, growths []Insertion) bool {
	want := slices.Clone(d.items)
	for _, g := range growths {
		want[g.Item].JSON = With(want[g.Item].JSON, g.Path, g.Ways[0])
	}
	got, problems := Parse("", data)
	return !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Harmless }) &&
		slices.EqualFunc(got, want, func(a, b Item) bool { return Same(a.JSON, b.JSON) })
}
