package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"dormer.dev/dormer/internal/bounded"
)

const byteOrderMark = "\ufeff"

// decode undoes gzip, UTF-16 and UTF-32, drops a byte order mark, and makes every line end in a line feed.
// It also gives the size of a buffer that holds the whole text, or wholeLimit of it.
func decode(in io.Reader) (io.Reader, int, error) {
	raw, size := bufio.NewReader(in), wholeLimit
	if held, inMemory := in.(*bytes.Reader); inMemory {
		// Decoding makes three bytes of one at most.
		size = min(size, 3*held.Len()+1)
	}
	if start, _ := raw.Peek(2); string(start) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, 0, err
		}
		raw, size = bufio.NewReader(unzipped), wholeLimit
	}
	start, _ := raw.Peek(4)
	if wide := wideEncoding(start); wide != nil {
		raw = bufio.NewReader(wide.NewDecoder().Reader(raw))
	}
	if start, _ := raw.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = raw.Discard(len(start))
	}
	in = raw
	switch start, _ := raw.Peek(raw.Size()); {
	case bytes.Contains(start, []byte("\r\r\n")):
		// CRLF that was written in text mode once more. The parser would count each line twice.
		in = transform.NewReader(raw, runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })))
	case !bytes.Contains(start, []byte("\n")) && bytes.Count(start, []byte("\r")) > 1:
		in = returnsAsFeeds{raw}
	}
	return in, size, nil
}

// wideEncoding goes by the byte order mark, or else by the zeros beside ASCII. It returns nil for UTF-8.
func wideEncoding(start []byte) encoding.Encoding {
	has := func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }
	switch {
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case has("\xff\xfe"), len(start) == 4 && start[0] != 0 && start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case has("\xfe\xff"), len(start) == 4 && start[0] == 0 && start[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

type returnsAsFeeds struct{ io.Reader }

func (r returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// Text is a file's content as UTF-8, however it was saved. What cannot be decoded stays as it is.
// It fails only if the text is larger than FileLimit.
func Text(data []byte) ([]byte, error) {
	decoded, _, err := decode(bytes.NewReader(data))
	var text []byte
	if err == nil {
		text, err = bounded.ReadAll(decoded, FileLimit)
	}
	switch {
	case err == nil:
		return asUTF8(text), nil
	case bounded.Exceeded(err):
		return nil, err
	}
	return data, nil
}

// ReadText reads a file, and gives its Text. Every error names the file.
func ReadText(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path, FileLimit)
	if err != nil {
		return nil, err
	}
	text, err := Text(data)
	if err != nil {
		return nil, &fs.PathError{Op: "unpack", Path: path, Err: err}
	}
	return text, nil
}

// asUTF8 takes stray bytes for Windows-1252, in which Notepad and Word save curly quotes.
func asUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		letter, size := utf8.DecodeRune(text)
		if letter == utf8.RuneError && size == 1 {
			letter = charmap.Windows1252.DecodeByte(text[0])
		}
		out, text = utf8.AppendRune(out, letter), text[size:]
	}
	return out
}

// readLine's result lasts until the next read. Of a long line it keeps just over pieceLimit, and past FileLimit it gives up.
func readLine(in *bufio.Reader) ([]byte, error) {
	line, err := in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for size := len(line); errors.Is(err, bufio.ErrBufferFull); {
		if size > FileLimit {
			return line, errAbandoned
		}
		var more []byte
		more, err = in.ReadSlice('\n')
		size += len(more)
		if len(line) <= pieceLimit {
			line = append(line, more...)
		}
	}
	return line, err
}
