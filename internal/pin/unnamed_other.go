//go:build !linux

package pin

import (
	"errors"
	"os"
)

// openUnnamed returns nil, as only Linux has such files.
func openUnnamed(string, int) *os.File { return nil }

func giveName(*os.File) error { return errors.ErrUnsupported }
