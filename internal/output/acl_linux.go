package output

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// copyACL copies the ACL of a file. The group bits of a file with an ACL are the mask of the ACL.
// Without the ACL, the whole group would get those permissions.
func copyACL(temp *os.File, path string) error {
	const largestAttribute = 64 << 10
	acl := make([]byte, largestAttribute)
	size, err := unix.Getxattr(path, aclAttribute, acl)
	switch {
	case errors.Is(err, unix.ENODATA), errors.Is(err, unix.ENOTSUP):
		// The temporary file may have inherited the default ACL of its folder.
		_ = unix.Fremovexattr(int(temp.Fd()), aclAttribute)
		return nil
	case err != nil:
		return err
	}
	return unix.Fsetxattr(int(temp.Fd()), aclAttribute, acl[:size], 0)
}
