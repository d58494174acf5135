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

// ReadStart reads up to the limit, and fails with an *Error if there is more. It returns what it has read even if it fails.
func ReadStart(in io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if len(data) > limit {
		return data[:limit], &Error{limit}
	}
	return data, err
}

// ReadAll is io.ReadAll with a limit.
func ReadAll(in io.Reader, limit int) ([]byte, error) {
	data, err := ReadStart(in, limit)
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
