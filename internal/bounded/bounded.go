// Package bounded reads input up to a limit, so that a wrong or endless file cannot exhaust memory.
package bounded

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MiB is the unit of limits.
const MiB = 1 << 20

// Error means that the input is larger than the limit.
type Error struct{ Limit int }

func (e *Error) Error() string {
	return fmt.Sprintf("it is too large: the limit is %d MiB", e.Limit/MiB)
}

// Exceeded reports whether err comes from a limit.
func Exceeded(err error) bool {
	_, exceeded := errors.AsType[*Error](err)
	return exceeded
}

type reader struct {
	in          io.Reader
	left, limit int
}

// Reader is like io.LimitReader, but fails with an *Error at the limit and does not end silently.
func Reader(in io.Reader, limit int) io.Reader { return &reader{in, limit, limit} }

func (r *reader) Read(p []byte) (int, error) {
	if r.left < 0 {
		return 0, &Error{r.limit}
	}
	n, err := r.in.Read(p[:min(len(p), r.left+1)])
	r.left -= n
	if r.left < 0 {
		return n - 1, &Error{r.limit}
	}
	return n, err
}

// ReadAll is io.ReadAll with a limit.
func ReadAll(in io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(Reader(in, limit))
	if err != nil {
		return nil, err
	}
	return data, nil
}

// ReadFile is os.ReadFile with a limit. Every error names the file.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file, limit)
	if Exceeded(err) {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}
