package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// place is the node of an object, with what is needed to turn its lines and columns into offsets.
type place struct {
	root *yaml.Node
	// starts has the offset of each line that was parsed.
	starts []int
	json   bool
}

func (p place) offset(node *yaml.Node) int { return p.starts[node.Line-1] + node.Column - 1 }

var (
	lineEnd = regexp.MustCompile(`\r*\n|\r`)
	escape  = regexp.MustCompile(`\\.`)
)

// locate finds the objects of a text, in the order of Parse.
func locate(text []byte) ([]place, error) {
	if !jsonStart.Match(text) {
		return locateIn(text, 0, len(text), false)
	}
	// JSON values may follow each other with nothing between, which is not YAML.
	var places []place
	spaced := bytes.ReplaceAll(text, []byte(byteOrderMark), []byte("   "))
	for decoder := json.NewDecoder(bytes.NewReader(spaced)); decoder.More(); {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			// The JSON is the first document of a YAML file.
			return locateIn(text, 0, len(text), false)
		}
		end := int(decoder.InputOffset())
		found, err := locateIn(text, end-len(value), end, true)
		if err != nil {
			return nil, err
		}
		places = append(places, found...)
	}
	return places, nil
}

// locateIn parses an ASCII copy of the text, so that the parser's columns count bytes and its lines are those of the file.
func locateIn(text []byte, from, to int, isJSON bool) ([]place, error) {
	var plain []byte
	var starts []int
	for from < to {
		if bytes.HasPrefix(text[from:], []byte(byteOrderMark)) {
			from += len(byteOrderMark)
		}
		end, next := endOfLine(text[:to], from)
		line := bytes.Clone(text[from:end])
		for i, b := range line {
			if b > '~' {
				line[i] = '_'
			}
		}
		switch {
		case isJSON:
			// YAML does not have all of JSON's escapes, such as surrogate pairs.
			line = escape.ReplaceAll(line, []byte("__"))
		case endsDocument(line):
			line = []byte("---")
		}
		plain = append(append(plain, line...), '\n')
		starts = append(starts, from)
		from = next
	}
	roots, err := Documents(plain)
	var places []place
	for _, node := range (chunk{text: plain}).convert(roots).nodes {
		places = append(places, place{node, append(starts, to), isJSON})
	}
	return places, err
}

// endOfLine returns where the line at an offset ends, and where the next line starts.
func endOfLine(text []byte, at int) (end, next int) {
	i := bytes.IndexAny(text[at:], "\r\n")
	if i < 0 {
		return len(text), len(text)
	}
	return at + i, at + i + len(lineEnd.Find(text[at+i:]))
}

// endOfBlock returns the end of the last line of the entry at an offset. indent is the indentation of the entry.
func endOfBlock(text []byte, at, indent int) int {
	last, next := endOfLine(text, at)
	for next < len(text) {
		start := next
		var end int
		end, next = endOfLine(text, start)
		switch content := bytes.TrimLeft(text[start:end], " \t"); {
		case len(content) == 0 || content[0] == '#':
		case end-start-len(content) > indent:
			last = end
		default:
			return last
		}
	}
	return last
}

// insideFlow finds the flow collection at or after an offset. It returns the offsets after its opening bracket and after its last token.
func insideFlow(text []byte, at int) (open, last int) {
	open = at + bytes.IndexAny(text[at:], "[{") + 1
	last = open
	for i, depth := open, 0; i < len(text); i++ {
		switch b := text[i]; {
		case b <= ' ':
			continue
		case b == '#' && text[i-1] <= ' ':
			i, _ = endOfLine(text, i)
			continue
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
			if depth < 0 {
				return open, last
			}
		case (b == '"' || b == '\'') && bytes.IndexByte([]byte("[{,:'"), text[last-1]) >= 0:
			for i++; i < len(text)-1 && text[i] != b; i++ {
				if b == '"' && text[i] == '\\' {
					i++
				}
			}
		}
		last = min(i+1, len(text))
	}
	return open, last
}
