package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dormer.dev/dormer/internal/bounded"
)

const (
	byteOrderMark = "\ufeff"
	gzipMagic     = "\x1f\x8b"
)

// decode unpacks gzip, and turns bytes into valid UTF-8 text.
func decode(in io.Reader) (io.Reader, error) {
	raw := bufio.NewReader(in)
	in = raw
	if start, _ := raw.Peek(len(gzipMagic)); string(start) == gzipMagic {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
		in = unzipped
	}
	// After a UTF-8 byte order mark, BOMOverride skips its fallback. So the UTF-8 decoder comes after it, and sees every file.
	return transform.NewReader(in, transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())), nil
}

// Text returns the content of a file as UTF-8. The file is UTF-8, or UTF-16 with a byte order mark, and may be compressed with gzip.
// A byte that is not UTF-8 becomes U+FFFD.
func Text(data []byte) ([]byte, error) {
	decoded, err := decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return bounded.ReadAll(decoded, FileLimit)
}

// ReadText reads a file and returns its Text. Every error names the file.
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

// Editable returns the text in which a file is edited, and the encoding that turns this text into exactly the same file.
// Only UTF-16 is converted. Any other file is edited as bytes, which keeps a byte order mark and any byte that is not UTF-8.
func Editable(data []byte) ([]byte, encoding.Encoding) {
	text, _ := Text(data)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.UseBOM)
		if encoded, _ := utf16.NewEncoder().Bytes(text); bytes.Equal(encoded, data) {
			return text, utf16
		}
	}
	return data, encoding.Nop
}

// readLine returns a line that is valid until the next read. It cuts a long line just after objectLimit, and gives up after FileLimit.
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
		if len(line) <= objectLimit {
			line = append(line, more...)
		}
	}
	return line, err
}
