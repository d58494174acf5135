package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
)

// `kubectl cluster-info dump` puts containers' logs between its documents.
const (
	logsStart = "==== START logs"
	logsEnd   = "==== END logs"
)

// editedLimit is the size up to which even what a cluster stored gets the slow and thorough parser.
const editedLimit = 64 << 10

var (
	jsonStart      = regexp.MustCompile(`^(\[\s*)?\{\s*"`)
	documentMarker = regexp.MustCompile(`(?m)^(---|\.\.\.)(\s|$)`)
)

// isJSON leaves files that only start like JSON to the YAML parser, which takes more.
func isJSON(text *bufio.Reader) bool {
	start, _ := text.Peek(wholeLimit)
	trimmed := bytes.TrimSpace(start)
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return false
	}
	var first json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(trimmed))
	err := decoder.Decode(&first)
	rest := bytes.TrimSpace(trimmed[decoder.InputOffset():])
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), err == nil && (len(rest) == 0 || bytes.ContainsAny(rest[:1], "{[=")):
		return true
	case !jsonStart.Match(trimmed) || documentMarker.Match(start) || helmAction.Match(start):
		return false
	case len(start) == wholeLimit:
		return true
	}
	// What is neither is best described as broken JSON.
	_, err = documents(start)
	return err != nil
}

// syntaxError ends the reading of a document.
type syntaxError struct{ message string }

func (e *syntaxError) Error() string { return e.message }

// jsonSplitter finds where values start and end, and leaves judging them to
// encoding/json, whose own decoder is several times slower at skipping.
type jsonSplitter struct {
	in     *bufio.Reader
	at     Source
	edited bool
	emit   func(chunk)
}

// splitJSON returns where it stopped, and an error only if reading failed.
func splitJSON(at Source, in *bufio.Reader, emit func(chunk)) (Source, error) {
	start, _ := in.Peek(editedLimit)
	s := &jsonSplitter{in: in, at: at, edited: len(start) < editedLimit, emit: emit}
	start = bytes.Clone(start[:min(len(start), 4096)])
	for mended := false; ; {
		next, err := s.peek()
		switch {
		case errors.Is(err, io.EOF):
			return s.at, nil
		case err != nil:
		case s.startsWith(logsStart):
			err = s.skipLogs()
		case s.startsWith(byteOrderMark):
			_, err = in.Discard(len(byteOrderMark))
		case mended && strings.IndexByte(",]}", next) >= 0:
			// What is left of the list whose items are being read one by one.
			_, err = in.Discard(1)
		case next == '[':
			err = s.each("[", "]", s.element)
		default:
			err = s.document(nil)
		}
		if broken, ok := errors.AsType[*syntaxError](err); ok {
			emit(chunk{text: start, source: s.at, fault: broken.message})
			mended, err = true, s.skipDocument()
		} else if errors.Is(err, io.EOF) {
			emit(chunk{text: start, source: s.at, fault: cutOff})
			return s.at, nil
		}
		if err != nil {
			return s.at, err
		}
	}
}

func (s *jsonSplitter) startsWith(text string) bool {
	start, _ := s.in.Peek(len(text))
	return string(start) == text
}

// skipDocument goes on to the next line on which a document can start.
func (s *jsonSplitter) skipDocument() error {
	for skipped := 0; skipped <= FileLimit; {
		line, err := readLine(s.in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.at.Line++
		skipped += len(line)
		if s.startsWith("{") || s.startsWith(logsStart) {
			return nil
		}
	}
	return errAbandoned
}

// invalidJSON is given the text from the fault on.
func invalidJSON(why string, rest []byte) string {
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	switch {
	case bytes.ContainsAny(line, curlyQuotes):
		why += curlyHint
	case bytes.HasPrefix(line, []byte("/")):
		why += "; JSON has no comments"
	case bytes.HasPrefix(line, []byte(noBreakSpace)):
		why += noBreakHint
	}
	return "not valid JSON: " + why
}

func (s *jsonSplitter) unexpected(wanted string) error {
	rest, _ := s.in.Peek(80)
	return &syntaxError{invalidJSON("expected "+strings.Join(strings.Split(wanted, ""), " or "), rest)}
}

// peek returns the next byte that is not white space.
func (s *jsonSplitter) peek() (byte, error) {
	for {
		switch next, err := s.in.ReadByte(); {
		case next == '\n':
			s.at.Line++
		case err != nil:
			return 0, err
		case next > ' ':
			return next, s.in.UnreadByte()
		}
	}
}

// take consumes the next byte, which must be one of wanted.
func (s *jsonSplitter) take(wanted string) (byte, error) {
	next, err := s.peek()
	if err != nil {
		return 0, err
	} else if strings.IndexByte(wanted, next) < 0 {
		return 0, s.unexpected(wanted)
	}
	return s.in.ReadByte()
}

func (s *jsonSplitter) skipLogs() error {
	for {
		line, err := readLine(s.in)
		if err == nil {
			s.at.Line++
		}
		if bytes.Contains(line, []byte(logsEnd)) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// each calls member for every member of the object or array that starts here.
func (s *jsonSplitter) each(open, end string, member func() error) error {
	if _, err := s.take(open); err != nil {
		return err
	}
	if next, err := s.peek(); err != nil || next == end[0] {
		_, err = s.take(end)
		return err
	}
	for next := byte(','); next == ','; {
		err := member()
		if err == nil {
			next, err = s.take("," + end)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// element reads a member of a bare array, which may be a whole dump.
func (s *jsonSplitter) element() error {
	next, err := s.peek()
	switch {
	case err != nil:
	case next == '{':
		err = s.document(&header{})
	default:
		_, err = s.value(nil)
	}
	return err
}

func (s *jsonSplitter) items(list header, waiting *backlog) error {
	return s.each("[", "]", func() error {
		if _, err := s.peek(); err != nil {
			return err
		}
		item := chunk{source: s.at, json: true, edited: s.edited, list: &list}
		var err error
		item.text, err = s.value(make([]byte, 0, 4096))
		switch {
		case err != nil:
		case waiting.isFull():
			*waiting, err = backlog{}, &syntaxError{tooLarge}
		case list.Kind != "" && list.APIVersion != "" || waiting.isEmpty() && leadingHeader.Match(item.text[:min(len(item.text), 200)]):
			s.emit(item)
		default:
			waiting.add(item)
		}
		return err
	})
}

// document emits an object or, if it is a list, its items. within may be nil.
func (s *jsonSplitter) document(within *header) error {
	whole := chunk{source: s.at, json: true, edited: s.edited, list: within, text: []byte("{")}
	var (
		own      header
		waiting  backlog
		hasItems bool
	)
	line := s.at.Line
	err := s.each("{", "}", func() error {
		if next, err := s.peek(); err != nil {
			return err
		} else if next != '"' {
			return s.unexpected(`"`)
		}
		key, err := s.value(nil)
		if err == nil {
			_, err = s.take(":")
		}
		if err != nil {
			return err
		}
		if next, _ := s.peek(); string(key) == `"items"` && next == '[' && own.isList() {
			hasItems, whole.text = true, append(whole.text, `"items":[],`...)
			return s.items(own, &waiting)
		}
		// Its line breaks are put back, so that lines can be counted.
		whole.text = append(append(append(whole.text, bytes.Repeat([]byte("\n"), min(s.at.Line-line, pieceLimit))...), key...), ':')
		start := len(whole.text)
		whole.text, err = s.value(whole.text)
		if value := whole.text[start:]; err == nil && len(value) < 200 {
			own.set(string(bytes.Trim(key, `"`)), string(bytes.Trim(value, `"`)))
		}
		whole.text, line = append(whole.text, ','), s.at.Line
		return err
	})
	own.cut = err != nil
	waiting.release(own, s.emit)
	// What is left of a list shows that the file is a manifest, even if it had no items.
	whole.text = append(bytes.TrimSuffix(whole.text, []byte(",")), '}')
	if err == nil && (!hasItems || own.Kind != "") {
		s.emit(whole)
	}
	return err
}

// value appends the next value, without white space but for its line breaks.
func (s *jsonSplitter) value(text []byte) ([]byte, error) {
	depth, quoted, escaped, start := 0, false, false, len(text)
	for _, err := s.peek(); ; _, err = s.in.Peek(1) {
		if err != nil {
			return text, err
		} else if len(text) > pieceLimit {
			return text, &syntaxError{tooLarge}
		}
		block, _ := s.in.Peek(s.in.Buffered())
		for i, b := range block {
			switch {
			case quoted && b == '\n':
				_, _ = s.in.Discard(i)
				return text, &syntaxError{invalidJSON("a quote is not closed", text[max(start, bytes.LastIndexByte(text, '\n')+1):])}
			case quoted:
				quoted, escaped = escaped || b != '"', !escaped && b == '\\'
			case b == ' ' || b == '\t' || b == '\r':
				continue
			case depth == 0 && (b == ',' || b == '}' || b == ']' || b == '\n'):
				_, err = s.in.Discard(i)
				return text, err
			case b == '\n':
				s.at.Line++
			case b == '"':
				quoted = true
			case b == '{' || b == '[':
				depth++
			case b == '}' || b == ']':
				depth--
			}
			text = append(text, b)
			if depth == 0 && !quoted && (b == '"' || b == '}' || b == ']') {
				_, err = s.in.Discard(i + 1)
				return text, err
			}
		}
		if _, err := s.in.Discard(len(block)); err != nil {
			return text, err
		}
	}
}

// kubectl writes these two first, which spares reading the rest for them.
var leadingHeader = regexp.MustCompile(`^\{\s*"apiVersion":"([^"]+)",\s*"kind":"([^"]+)"`)

func (c chunk) parseJSON() parsed {
	// What people write can repeat a key, which only the YAML parser shows. What a cluster stored cannot.
	thorough := c.edited || !bytes.Contains(c.text, []byte(`"uid":`))
	var own header
	if match := leadingHeader.FindSubmatch(c.text[:min(len(c.text), 200)]); match != nil && !thorough {
		own = header{APIVersion: string(match[1]), Kind: string(match[2])}
	} else if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(c.text, &own)); ok {
		offset := max(syntax.Offset-1, 0)
		at := Source{c.source.File, c.source.Line + bytes.Count(c.text[:offset], []byte("\n"))}
		return parsed{problems: []Problem{{Source: at, Message: invalidJSON(syntax.Error(), c.text[offset:])}}, resembles: resemblesManifest(c.text)}
	}
	items := newItem(own, c.list, c.text, c.source)
	if items == nil && own == (header{}) {
		return parsed{strays: []Source{c.source}}
	}
	if thorough || items == nil || own.Kind != "" && own.isList() || misspelling(items[0]) != "" {
		if nodes, err := documents(jsonAsYAML(c.text)); err == nil {
			return c.convert(nodes)
		}
	}
	return parsed{items: items}
}

var jsonEscape = regexp.MustCompile(`\\(u[dD][89abAB]..\\u....|.)`)

// jsonAsYAML respells the escapes that only JSON has.
func jsonAsYAML(text []byte) []byte {
	return jsonEscape.ReplaceAllFunc(asUTF8(text), func(escape []byte) []byte {
		var letter string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &letter) != nil {
			return escape
		}
		return []byte(letter)
	})
}
