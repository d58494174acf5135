//go:build unix

package pin

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func hasHardLinks(_ string, info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}

// copyAttributes copies the extended attributes of a file to a temporary file. It skips the ACL, which is copied with the mode.
func copyAttributes(temp *os.File, path string) error {
	names, err := sized(func(into []byte) (int, error) { return unix.Listxattr(path, into) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if err != nil || name == "" || name == "system.posix_acl_access" {
			continue
		}
		var value []byte
		value, err = sized(func(into []byte) (int, error) { return unix.Getxattr(path, name, into) })
		if err == nil {
			err = unix.Fsetxattr(int(temp.Fd()), name, value, 0)
		}
	}
	return err
}

// sized makes a system call twice: for the size of its result, and then for the result.
func sized(call func(into []byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	result := make([]byte, size)
	size, err = call(result)
	if err != nil {
		return nil, err
	}
	return result[:size], nil
}
